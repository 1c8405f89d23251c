"""How a logged entry differs from its replay, in words.

The logged side may hold anything, since someone may have changed it. What has no words is shown as it is.
"""

import json
from collections.abc import Iterator, Mapping
from math import isclose
from typing import Any, NamedTuple

import pandas as pd

from clearwell.dosing.decision import limit_texts
from clearwell.dosing.live.actions import MODES
from clearwell.dosing.live.handshake import AUTOMATIC, NO_COMMAND, ONCE
from clearwell.dosing.live.log import Entry, Plain, utc_text
from clearwell.dosing.live.names import Names, mode_text
from clearwell.dosing.live.wording import alarm_text, event_text
from clearwell.dosing.signals import fault_texts
from clearwell.listings import Heading, Listing
from clearwell.messages import _, listed

Line = tuple[str, str, str]  # what differs, as logged, as replayed
_ABSENT = "–"
_USUAL = {"make_up": 1.0, "stand_in": 1.0, "needs_jar_test": False, "handed_back": False}  # which the log leaves out


class Difference(NamedTuple):
    """`flaws` are those of the entry as a whole: gap, models, no_start or input. The last two leave no `replayed`."""

    file: str
    entry: Entry
    replayed: Plain | None
    flaws: list[str]
    names: Names | None


def is_same(logged: Any, replayed: Any) -> bool:
    """Another machine's arithmetic may differ in the last logged digit."""
    if isinstance(logged, dict) and isinstance(replayed, dict):
        return logged.keys() == replayed.keys() and all(is_same(logged[key], replayed[key]) for key in logged)
    if isinstance(logged, float) and isinstance(replayed, float):
        return isclose(logged, replayed, abs_tol=1.5e-5)
    return bool(logged == replayed)


def differences_listing(differences: list[Difference]) -> Listing:
    headings = {
        "file": Heading(_("File")),
        "entry": Heading(_("Entry"), format="plain"),
        "utc": Heading(_("Time"), "UTC"),
        "difference": Heading(_("What differs")),
        "logged": Heading(_("In the log")),
        "replayed": Heading(_("In the replay")),
    }
    rows = []
    for difference in differences:
        place = (difference.file, difference.entry.id, utc_text(difference.entry.time)[:19].replace("T", " "))
        lines = list(_lines(difference)) or [(_("Another part of the entry"), "", "")]
        rows += [(*place, *line) for line in lines]
    return Listing(_("Differences"), pd.DataFrame(rows, columns=list(headings)), headings)


def _lines(difference: Difference) -> Iterator[Line]:
    flaws = {
        "gap": _("Entries before it are missing"),
        "models": _("It names other models than its run began with"),
        "no_start": _("Its run's start is missing or changed"),
        "input": _("Its input has been changed, and cannot be replayed"),
    }
    for flaw in difference.flaws:
        yield flaws[flaw], "", ""
    logged, replayed, names = difference.entry.output, difference.replayed, difference.names
    if replayed is None or names is None:
        return
    for loop in names.setup:
        yield from _loop_lines(loop, _part(logged, "loops", loop), _part(replayed, "loops", loop), names)
    yield from _command_lines(_part(logged, "command"), _part(replayed, "command"), names)
    yield from _answer_lines(logged, replayed)
    yield from _event_lines(logged.get("events", []), replayed.get("events", []), names)


def _part(outcome: Any, *keys: str) -> Plain:
    for key in keys:
        outcome = outcome.get(key)
        if not isinstance(outcome, dict):
            return {}
    return outcome


def _compared(logged: Plain, replayed: Plain, key: str, title: str, words: Mapping[Any, str]) -> Iterator[Line]:
    if not is_same(logged.get(key), replayed.get(key)):
        yield title, _text(logged.get(key), words), _text(replayed.get(key), words)


def _text(value: Any, words: Mapping[Any, str]) -> str:
    if value is None:
        return _ABSENT
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, list):
        return listed(_text(item, words) for item in value)
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return words.get(value, str(value))


def _mode_words() -> dict[str, str]:
    return {mode: mode_text(mode) for mode in MODES}


def _loop_lines(loop: str, logged: Plain, replayed: Plain, names: Names) -> Iterator[Line]:
    def of_loop(text: str) -> str:
        return _("{loop}: {text}", loop=names.loop(loop), text=text)

    if not logged or not replayed:
        if logged or replayed:
            yield of_loop(_("a dose was decided")), _text(bool(logged), {}), _text(bool(replayed), {})
        return
    pump_words = {"low": _("▼ below its command"), "high": _("▲ above its command"), "dead": _("gives nothing")}
    parts: dict[str, tuple[str, Mapping[str, str]]] = {
        "mode": (_("mode"), _mode_words()),
        "dose": (_("dose (mg/L)"), {}),
        "feed_forward": (_("feed-forward (mg/L)"), {}),
        "trim": (_("trim factor"), {}),
        "score": (_("raw-water score"), {}),
        "make_up": (_("factor for the pump"), {}),
        "stand_in": (_("factor by the outlet alone"), {}),
        "limits": (_("what held the dose back"), limit_texts()),
        "pump": (_("the pump"), pump_words),
        "needs_jar_test": (_("a jar test is needed"), {}),
        "handed_back": (_("control handed back"), {}),
    }
    for key, (title, words) in parts.items():
        yield from _compared(_USUAL | logged, _USUAL | replayed, key, of_loop(title), words)
    for item, signal in names.setup[loop]["sources"].items():
        title = of_loop(_("fault of {name}", name=names.signal(signal)))
        yield from _compared(_part(logged, "faults"), _part(replayed, "faults"), item, title, fault_texts())


def _command_lines(logged: Plain, replayed: Plain, names: Names) -> Iterator[Line]:
    if bool(logged) != bool(replayed):
        yield _("A command was sent to the PLC"), _text(bool(logged), {}), _text(bool(replayed), {})
        return
    kinds = {NO_COMMAND: _("no command"), ONCE: _("one dose"), AUTOMATIC: mode_text("auto")}
    for loop in names.setup:
        name = names.loop(loop)
        yield from _compared(logged, replayed, f"dose:{loop}", _("{loop}: dose sent (mg/L)", loop=name), {})
        yield from _compared(logged, replayed, f"mode:{loop}", _("{loop}: kind of command", loop=name), kinds)
    counters = {
        "plc:sequence": _("The command's number"),
        "plc:heartbeat": _("The command's heartbeat"),
        "plc:expires": _("The command's expiry"),
    }
    for key, title in counters.items():
        yield from _compared(logged, replayed, key, title, {})


def _answer_lines(logged: Plain, replayed: Plain) -> Iterator[Line]:
    if ("refused" in logged) != ("refused" in replayed):
        yield _("The request was refused"), _text("refused" in logged, {}), _text("refused" in replayed, {})
        return
    if logged.get("refused") != replayed.get("refused"):
        yield _("The reason for refusing the request"), "", ""
        return
    titles = {
        "old": _("The value before the request"),
        "new": _("The value after the request"),
        "anchor": _("The jar test's factor"),
        "advice": _("The advice that the request was judged by (mg/L)"),
        "in_use": _("The dose in use that the request was judged by (mg/L)"),
        "model": _("The model's dose that the request was judged by (mg/L)"),
    }
    words = _mode_words() | {"acknowledged": _("acknowledged")}
    for key, title in titles.items():
        yield from _compared(logged, replayed, key, title, words)


def _event_lines(logged: Any, replayed: list[Plain], names: Names) -> Iterator[Line]:
    if not isinstance(logged, list):
        logged = [logged]
    kinds = {
        "raised": _("an alarm was raised"),
        "cleared": _("an alarm cleared"),
        "mode": _("a loop left auto"),
        "taken": _("an accepted dose was taken"),
        "cancelled": _("an accepted dose was cancelled"),
        "unconfirmed": _("an accepted dose was not confirmed"),
    }
    for event in logged:
        if event not in replayed:
            kind = event.get("event") if isinstance(event, dict) else event
            yield _("An event that only the log has"), _text(kind, kinds), _ABSENT
    for event in replayed:
        if event in logged:
            continue
        if event["event"] == "raised":  # without its action, which is long and no longer due
            yield _("An alarm that the log lacks"), _ABSENT, alarm_text(event, names)[0]
        else:
            yield _("An event that the log lacks"), _ABSENT, event_text(event, names)
