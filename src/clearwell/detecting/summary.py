"""How a place and its sensors stand, in words."""

from collections.abc import Callable, Sequence

import numpy as np

from clearwell.detecting.episodes import Episode
from clearwell.detecting.expecting import LEAST_DAYS, LEAST_READINGS
from clearwell.detecting.records import Record
from clearwell.detecting.sentences import Clock, amount_text, sentence
from clearwell.detecting.standing import Standing, Why, conditions, shifts
from clearwell.detecting.state import Kind
from clearwell.messages import _, listed
from clearwell.water.headings import indicator_name

_MOST_EPISODES = 3


def standing_text(standing: Standing, clock: Clock, context: Callable[[Episode], str]) -> str:
    texts = []
    if standing.episodes:
        first, *others = standing.episodes[:_MOST_EPISODES]
        texts += [_opened(first, sentence(first, clock)), "" if first.is_fault else context(first)]
        texts += [sentence(other, clock) for other in others]
    if standing.why or not texts:
        texts.append(_why_text(standing, clock))
    return " ".join(filter(None, texts))


def _opened(episode: Episode, text: str) -> str:
    if episode.kind == Kind.JUMP:
        return _("Unconfirmed: {sentence}", sentence=text)
    if episode.kind in (Kind.MAINTENANCE, Kind.CALIBRATION):
        return _("Set aside: {sentence}", sentence=text)
    if episode.is_fault:
        return _("Sensor fault: {sentence}", sentence=text)
    return _("An event is going on: {sentence}", sentence=text)


def _why_text(standing: Standing, clock: Clock) -> str:
    time = clock(standing.time) if np.isfinite(standing.time) else ""
    match standing.why:
        case Why.LEARNING:
            return _(
                "Cannot tell: the record is too short to learn from. That takes {days} days and {n} readings.",
                days=LEAST_DAYS,
                n=LEAST_READINGS,
            )
        case Why.OLD:
            return _("Cannot tell how it is now: nothing has been read since {time}.", time=time)
        case Why.ALONE:
            return _(
                "Cannot tell how it is now: the last row, of {time}, may be misdated. Check its date.",
                time=time,
            )
        case Why.AHEAD:
            return _("Cannot tell: some rows are dated after `now`, and were not judged. Check the clock and its zone.")
        case Why.UNDATED:
            return _("Cannot tell how it is now: the last rows have no time, and were not judged.")
        case Why.TOO_LATE:
            return _("Cannot tell: some readings came too late to be judged. Run the whole record without `model`.")
        case Why.EARLIER:
            return _(
                "Cannot tell: these rows are before the model's last, of {time}, so none was judged. Check them.",
                time=time,
            )
        case Why.REPEATED:
            return _(
                "Cannot tell how it is now: the last rows all have the time {time}. Check the logger's clock.",
                time=time,
            )
        case Why.NO_SENSOR:
            return _("Cannot tell: no sensor that has been learnt was read at {time}.", time=time)
    return _("No event or fault is going on at {time}.", time=time)


def sensor_texts(records: Sequence[Record], unused: list[str], unread: list[str]) -> list[str]:
    by_condition: dict[str, dict[str, None]] = {}
    for record in records:
        for channel, condition in conditions(record).items():
            group = condition if condition in ("context", "learning", "constant", "retired") else "watched"
            name = channel.title
            if group in ("learning", "constant", "retired") and len(records) > 1:
                name += _(" ({names})", names=record.place.title)
            by_condition.setdefault(group, {})[name] = None
    by_condition["unused"] = dict.fromkeys(map(indicator_name, unused))
    by_condition["unread"] = dict.fromkeys(map(indicator_name, unread))
    by_condition["shifted"] = dict.fromkeys(_shift_texts(records))
    names = {group: listed(found, 20) for group, found in by_condition.items()}.get
    texts = {
        "shifted": _(
            "These have not come back, and are now judged from their new level: {names}.", names=names("shifted")
        ),
        "watched": _("Watched: {names}.", names=names("watched")),
        "learning": _("Not watched yet, for want of readings: {names}.", names=names("learning")),
        "constant": _(
            "Watched, though they have not changed for days and may be stuck: {names}.", names=names("constant")
        ),
        "retired": _("No longer watched, after a month without readings: {names}.", names=names("retired")),
        "unread": _("Not watched, since they have no readings: {names}.", names=names("unread")),
        "context": _("Taken as context only: {names}.", names=names("context")),
        "unused": _("Not used: {names}. `sensors` and `context` change that.", names=names("unused")),
    }
    return [text for group, text in texts.items() if names(group)]


def _shift_texts(records: Sequence[Record]) -> list[str]:
    return [
        _(
            "{name} (from {usual} to {value})",
            name=" ".join(filter(None, [record.place.title, channel.title])),
            usual=amount_text(former, channel.unit),
            value=amount_text(level, channel.unit),
        )
        for record in records
        for channel, (former, level) in shifts(record).items()
    ]
