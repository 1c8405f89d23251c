"""Episodes in plain words."""

from collections.abc import Callable, Sequence

from clearwell.detecting.episodes import Episode, Part
from clearwell.detecting.river import Course
from clearwell.detecting.roles import Channel
from clearwell.detecting.state import Doubt, Kind, Nature
from clearwell.durations import DAY, HOUR
from clearwell.listings import number_text
from clearwell.messages import N_, _, listed
from clearwell.water.indicators import indicators

Clock = Callable[[float], str]  # from seconds of standard time to the user's own time
_MANIFOLD = 2  # from here on, a rise is given as a multiple
_MOST_STATIONS = 3


def span_text(seconds: float) -> str:
    """
    >>> span_text(900), span_text(5 * 3600), span_text(200_000)
    ('15 min', '5 h', '2.3 days')
    """
    if seconds < 1.5 * HOUR:
        return _("{n:g} min", n=round(seconds / 60))
    if seconds < 2 * DAY:
        return _("{n:g} h", n=round(seconds / HOUR, 1))
    return _("{n:g} days", n=round(seconds / DAY, 1))


def amount_text(value: float, unit: str, digits: int = 3) -> str:
    text = number_text(value, digits)
    return f"{text.rstrip('0').rstrip('.') if '.' in text else text} {unit}".strip()


def _in_sentence(channel: Channel) -> str:
    """An indicator's name loses its capital; a header stays as the user wrote it."""
    title = channel.title
    return title[0].lower() + title[1:] if channel.name in indicators() and title[1:2].islower() else title


def _names(parts: Sequence[Part]) -> str:
    return listed(_in_sentence(part.channel) for part in parts)


def _reading_text(part: Part) -> str:
    value, unit = part.value or 0.0, part.channel.unit
    if part.bound < 0:
        return "<" + amount_text(2 * value, unit)
    return (">" if part.bound else "") + amount_text(value, unit)


def _movement(part: Part, name: str) -> str:
    value, unit = part.value or 0.0, part.channel.unit
    blanks = {"name": name, "value": _reading_text(part), "change": amount_text(abs(part.change), unit, 2)}
    is_amount = part.channel.nature not in (Nature.TEMPERATURE, Nature.PH) and part.expected > 0
    if part.doubt == Doubt.AT_ZERO:
        return _("{name} fell from {usual} to {value}", usual=amount_text(part.expected, unit, 2), **blanks)
    if is_amount and _MANIFOLD <= value / part.expected < 1000:
        return _(
            "{name} rose to {times} times its usual level (to {value})",
            times=amount_text(value / part.expected, "", 2),
            **blanks,
        )
    if part.change > 0:
        return _("{name} rose by {change} (to {value})", **blanks)
    return _("{name} fell by {change} (to {value})", **blanks)


def _movements(parts: Sequence[Part]) -> str:
    texts = [_movement(part, _in_sentence(part.channel) if at else part.channel.title) for at, part in enumerate(parts)]
    if len(texts) == 1:
        return texts[0]
    return _("{first} and {last}", first=_(", ").join(texts[:-1]), last=texts[-1])


def _verdict(event: Episode) -> str:
    if event.kind == Kind.ROUTINE:
        return _("it is like an episode marked as routine")
    if not event.is_unsettled:
        return (
            _("the sensors agree")
            if len(event.moved) > 1
            else _("no other sensor shows it, but it is large and has lasted")
        )
    if any(part.is_at_standard for part in event.moved):
        return _("that is also what a probe reads in a calibration standard, so ask who was there, or test a sample")
    return {
        Doubt.AT_ZERO: _("the readings cannot tell a real loss from a failed sensor, so test a sample now"),
        Doubt.AFTER_GAP: _(
            "it came after a gap, so the readings cannot tell the water from a calibration; test a sample"
        ),
        Doubt.HELD: _(
            "it stands still, so the readings cannot tell the end of the range from a stuck sensor; test a sample"
        ),
        Doubt.ONE_READING: _(
            "one reading cannot tell the water from a spike, and the next is hours away; test a sample"
        ),
    }[event.parts[0].doubt]


def _fault_text(fault: Episode, start: str) -> str:
    texts = {
        Kind.JUMP: N_("A jump in {names} at {start}, to {value} from about {usual}; the next readings will settle it."),
        Kind.SPIKE: N_("A lone spike in {names} at {start}: {value} against about {usual}."),
        Kind.SILENT: N_("No reading of {names} after {start}."),
        Kind.STUCK: N_("Readings of {names} were stuck at {value} from {start}."),
        Kind.NOISE: N_("Readings of {names} turned noisy from {start}."),
        Kind.CALIBRATION: N_(
            "A step in {names} from {usual} to {value} at {start}, after a break, was taken for a calibration. "
            "If there was none, test a sample."
        ),
        Kind.UNUSABLE: N_("Readings of {names} were error codes, unreadable or out of range from {start}."),
        Kind.ZERO: N_("Readings of {names} were dead at zero from {start}."),
        Kind.OUT_OF_WATER: N_("Out of the water from {start}: the sensors for {names}."),
        Kind.MAINTENANCE: N_("Readings of {names} were marked as maintenance from {start}."),
    }
    return _(
        texts[fault.kind],
        names=_names(fault.parts),
        start=start,
        value=listed(amount_text(part.value or 0.0, part.channel.unit, 4) for part in fault.parts),
        usual=listed(amount_text(part.expected, part.channel.unit) for part in fault.parts),
    )


def sentence(episode: Episode, clock: Clock) -> str:
    if episode.is_fault:
        return _fault_text(episode, clock(episode.start))
    return _(
        "{changes} from {start}; {verdict}.",
        changes=_movements(episode.moved),
        start=clock(episode.start),
        verdict=_verdict(episode),
    )


def context_text(event: Episode, clock: Clock) -> str:
    texts = []
    for part in event.context:
        if part.channel.nature == Nature.RAIN:
            texts.append(_("There was rain, last at {time}.", time=clock(part.at)))
        else:
            texts.append(_("At about that time, {change}.", change=_movement(part, part.channel.title)))
    if stayed := [part for part in event.moved if part.is_adopted]:
        texts.append(
            _(
                "When it ended, there had been no return in {names}; the new level was taken as the usual one.",
                names=_names(stayed),
            )
        )
    return " ".join(dict.fromkeys(texts))


def course_text(event: Episode, course: Course, clock: Clock) -> str:
    texts = []
    for seen in course.upstream[:_MOST_STATIONS]:
        if seen.start is not None:
            texts.append(
                _(
                    "The same change passed {station}, upstream, {span} earlier.",
                    station=seen.station,
                    span=span_text(event.start - seen.start),
                )
            )
        elif seen.was_watching:
            texts.append(_("No such change was noticed upstream at {station}.", station=seen.station))
        else:
            texts.append(_("Upstream, {station} was not watching for it then.", station=seen.station))
    for seen in course.downstream[:_MOST_STATIONS]:
        if seen.start is not None:
            texts.append(
                _("It reached {station}, downstream, at {time}.", station=seen.station, time=clock(seen.start))
            )
        elif seen.expected is not None:
            texts.append(
                _("It is due downstream at {station} at about {time}.", station=seen.station, time=clock(seen.expected))
            )
        else:
            texts.append(
                _(
                    "{station} lies downstream; the readings do not show how long water takes to get there.",
                    station=seen.station,
                )
            )
    for seen in course.elsewhere[:_MOST_STATIONS]:
        texts.append(
            _(
                "A like change began at {station} at {time}; `register` can say whether that is upstream.",
                station=seen.station,
                time=clock(seen.start or 0.0),
            )
        )
    return " ".join(texts)
