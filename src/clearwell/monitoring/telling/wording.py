"""Alerts as a notice words them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from clearwell.messages import _, listed, ngettext
from clearwell.monitoring.clock import SiteClock
from clearwell.monitoring.description import DESCRIBED
from clearwell.monitoring.findings import kind_titles, level_titles
from clearwell.monitoring.words import place_title, said
from clearwell.reports.wording import in_titles
from clearwell.water.headings import indicator_name

ENDINGS = ("cleared", "dropped")
MOST_IN_FULL = 8  # the rest are named by their kind
_MOST_NAMED = 30


def subject_of(alert: Any) -> str:
    if alert["source"] is not None:
        return _("Source “{name}”", name=alert["source"])
    return place_title(alert["station"], alert["sample_type"])


def what_of(alert: Any) -> str:
    """Such as "Beyond the limit (Ammonia nitrogen)"."""
    title = level_titles()[alert["level"]] if alert["kind"] in ("limit", "grade") else kind_titles()[alert["kind"]]
    if alert["target"] and alert["kind"] != "rule":
        return title + _(" ({names})", names=indicator_name(alert["target"]))
    return title


def words_of(alert: Any) -> str:
    """What was told at its worst must not pass for how it stands now."""
    if not alert["latest"] or alert["cleared"] is not None:
        return said(alert["words"])
    return _("Now: {now} At its worst: {before}", now=said(alert["latest"]), before=said(alert["words"]))


def headline_of(alert: Any, change: str = "raised") -> str:
    return _with_change(_("{title}: {value}", title=subject_of(alert), value=what_of(alert)), change)


def _with_change(text: str, change: str) -> str:
    if change == "worse":
        return _("Worse. {alert}", alert=text)
    if change == "dropped":
        return _("No longer watched. {alert}", alert=text)
    return _("Cleared. {alert}", alert=text) if change == "cleared" else text


def text_of(alert: Any, change: str, clock: SiteClock) -> str:
    lines = [_("No. {number}. {alert}", number=alert["id"], alert=headline_of(alert, change))]
    if change in ENDINGS:
        lines.append(said(alert["told"]) or _("It is over. It was raised on {time}.", time=clock.text(alert["raised"])))
    else:
        lines.append(in_titles(words_of(alert), *DESCRIBED))
    if alert["acknowledged_by"]:
        lines.append((_("Acknowledged by {name}.", name=alert["acknowledged_by"]) + " " + alert["comment"]).strip())
    return "\n".join(lines)


def title_of(changes: Sequence[tuple[Any, str]]) -> str:
    first = headline_of(*changes[0])
    if len(changes) == 1:
        return first
    return ngettext("{alert}, and {n} more", "{alert}, and {n} more", len(changes) - 1, alert=first)


def paragraphs_of(changes: Sequence[tuple[Any, str]], clock: SiteClock) -> list[str]:
    """`changes` are alerts with what has become of them, the gravest first."""
    paragraphs = [text_of(alert, change, clock) for alert, change in changes[:MOST_IN_FULL]]
    groups: dict[str, list[str]] = defaultdict(list)
    for alert, change in changes[MOST_IN_FULL:]:
        groups[_with_change(what_of(alert), change)].append(subject_of(alert))
    for title, names in groups.items():
        paragraphs.append(
            _("{title}, {n:,} more: {names}", title=title, n=len(names), names=listed(names, _MOST_NAMED))
        )
    return paragraphs
