"""Reading a log back: its cycles as a table, its events in words, and records to learn from.

Times are Unix seconds. A period includes both its ends, and either may be None.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from clearwell.dosing.live.actions import DOUBTS
from clearwell.dosing.live.config import Config, conversions
from clearwell.dosing.live.description import describe, sources_of
from clearwell.dosing.live.exported import Export, Source
from clearwell.dosing.live.log import Entry, Plain, reading, runs_between, runs_in, spans
from clearwell.dosing.live.replaying import replay
from clearwell.dosing.live.wording import Names, event_text, request_text, service_text
from clearwell.dosing.model import DoseModel
from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.tables import read

__all__ = ["Event", "cycle_rows", "cycles_between", "description", "events_between", "export", "replay", "span"]

_KINDS = {"raised": "alarm", "cleared": "alarm", "ack": "alarm", "mode": "mode"}  # the rest are about a dose


class Event(NamedTuple):
    """`kind` is alarm, mode, dose, refusal or service. Without `loops`, it concerns the whole plant."""

    time: float
    kind: str
    loops: tuple[str, ...]
    by: str
    text: str
    is_abnormal: bool


def span(log: Path) -> tuple[float, float]:
    """The times of the first entry and the last."""
    _path, _first, last = next(spans(log))
    _path, first, _last = next(spans(log, oldest_first=True))
    return first, last


def description(log: Path, until: float | None = None) -> Plain:
    """The plant as it was at that time, or at the log's end, in the form that the status gives it."""
    in_force = (path for path, first, _last in spans(log) if until is None or first <= until)
    path = next(in_force, None) or next(spans(log, oldest_first=True))[0]
    with reading(path) as database:
        runs = list(runs_in(path, database))
        if not runs:
            raise InputError(_("{file} is damaged, or is not a dosing log.", file=path.name))
        begun = [run for run in runs if until is None or run.began <= until]
        return describe(*(begun[-1] if begun else runs[0]).setup())


def _headers(config: Config, models: Mapping[str, DoseModel], flow_of: str | None) -> dict[str, str]:
    """The signal under each header that `dose fit` understands."""
    headers = {name: name for model in models.values() for name in model.curve.names if name != "flow"}
    for name, loop in config.loops.items():
        if loop.applied:
            headers[f"{name} dose (mg/L)"] = loop.applied
        outlet = "settled turbidity (NTU)" if models[name].chemical == "coagulant" else "residual ozone (mg/L)"
        headers[f"{name}: {outlet}" if outlet in headers else outlet] = loop.outlet
        if "flow" in models[name].curve.names and flow_of in (None, name):
            headers.setdefault("flow (m3/h)", loop.flow or "flow")
    return headers


def _advice_header(loop: str) -> str:
    return f"{loop} advised dose (mg/L)"


def cycle_rows(log: Path, since: float | None, until: float | None, flow_of: str | None = None) -> Iterator[Plain]:
    """Each cycle's time, its good readings in the models' units, and its advice."""
    for run in runs_between(log, since, until):
        config, models = run.setup()
        changes, headers = conversions(config, models), _headers(config, models, flow_of)
        sources = {name: sources_of(loop, models[name]) for name, loop in config.loops.items()}
        for entry in run.entries():
            if not (loops := entry.output.get("loops")):
                continue
            bad = {
                sources[name].get(item)
                for name, loop in loops.items()
                for item, fault in loop.get("faults", {}).items()
                if fault != "unfamiliar"  # water that the model has not met is what a new fit needs
            }
            row = {"time": entry.time}
            for header, signal in headers.items():
                if signal not in bad and (value := _good_value(entry.input[signal])) is not None:
                    row[header] = value * changes[signal].factor + changes[signal].offset
            yield row | {_advice_header(name): loop["dose"] for name, loop in loops.items()}


def _good_value(logged: float | list | None) -> float | None:
    if not isinstance(logged, list):
        return logged
    value, is_good, _age = logged  # one that was too old has the fault "stale"
    return value if is_good else None


def cycles_between(log: Path, since: float | None, until: float | None) -> pd.DataFrame:
    return pd.DataFrame(cycle_rows(log, since, until))


def means_of(rows: Iterable[Plain], every: int) -> pd.DataFrame:
    """Over `every` seconds, by the start of each period in UTC."""
    sums: dict[int, dict[str, tuple[float, int]]] = {}
    for row in rows:
        bucket = sums.setdefault(int(row.pop("time") // every) * every, {})
        for header, value in row.items():
            total, count = bucket.get(header, (0, 0))
            bucket[header] = total + value, count + 1
    means = [{header: total / count for header, (total, count) in bucket.items()} for bucket in sums.values()]
    return pd.DataFrame(means).round(5).set_axis(pd.to_datetime(list(sums), unit="s"))


def export(log: Path, every: int = 60, loop: str | None = None) -> Export:
    """The log as means over `every` seconds, in UTC. The flow is that of `loop`, or else of the first loop."""
    table = means_of(cycle_rows(log, None, None, loop), every)
    if not len(table):
        raise InputError(_("{file} holds no cycles yet.", file=log.name))
    if loop is not None and _advice_header(loop) not in table:
        loops = Names(description(log)).typed_loops
        raise InputError(_("There is no loop {name!r}. The loops are: {names}.", name=loop, names=loops))
    samples = read(table)
    samples.source = log.name
    read_so = {field.name: getattr(samples, field.name) for field in fields(samples)}
    return Export(**read_so, sources=_sources(log, loop))


def _sources(log: Path, flow_of: str | None) -> dict[str, Source]:
    """What is under each header, by the newest plant file that had it."""
    sources: dict[str, Source] = {}
    for run in runs_between(log, None, None):
        config, models = run.setup()
        names = Names(describe(config, models))
        sources |= {header: Source(names, signal) for header, signal in _headers(config, models, flow_of).items()}
        sources |= {_advice_header(loop): Source(names, loop, is_advice=True) for loop in config.loops}
    return sources


def events_between(log: Path, since: float | None, until: float | None) -> list[Event]:
    """All that happened apart from routine cycles, in the order written."""
    found: list[Event] = []
    for run in runs_between(log, since, until):
        names = Names(describe(*run.setup()))
        for entry in run.entries(notable=True):
            found += _events_of(entry, names)
    return found


def _events_of(entry: Entry, names: Names) -> Iterator[Event]:
    given, outcome = entry.input, entry.output
    if entry.kind == "request":
        is_refused = "refused" in outcome and outcome["refused"] not in DOUBTS  # a question is not a refusal
        kind = "refusal" if is_refused else _KINDS.get(given["action"], "dose")
        subject = f"signal:{given['subject']}" if given["action"] == "confirm" else given["subject"]
        text = request_text(given, outcome, names)
        yield Event(entry.time, kind, names.loops_of(subject), given["by"], text, is_refused)
    elif text := service_text(entry.kind, given):
        yield Event(entry.time, "service", (), "", text, entry.kind == "crash")
    for event in outcome.get("events", ()):
        loops = (event["loop"],) if "loop" in event else names.loops_of(event["alarm"])
        is_abnormal = event["event"] not in ("cleared", "taken")
        yield Event(entry.time, _KINDS.get(event["event"], "dose"), loops, "", event_text(event, names), is_abnormal)
