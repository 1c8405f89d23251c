"""Reading a log back: replaying it, and turning it into records to learn from."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from math import isclose
from pathlib import Path
from typing import Any

import pandas as pd

from clearwell import progress
from clearwell.dosing.live.config import Config, conversions
from clearwell.dosing.live.inbox import done_text
from clearwell.dosing.live.log import Entry, entries, reading, short_hash, utc_text
from clearwell.dosing.live.service import event_text
from clearwell.dosing.live.supervisor import Supervisor
from clearwell.dosing.model import DoseModel
from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.results import Result
from clearwell.tables import Samples, read

_MOST_DIFFERENCES = 20


@dataclass(repr=False)
class Replay(Result):
    """`table` lists the first entries that came out differently."""

    kind = "drawn"

    table: pd.DataFrame
    cycles: int
    differences: int
    notes: list[str]

    @property
    def headline(self) -> str:
        if self.differences:
            return _(
                "{n:,} entries differ from their replay, in {cycles:,} cycles.", n=self.differences, cycles=self.cycles
            )
        return _("All {cycles:,} cycles, and every change and alarm, replay as logged.", cycles=self.cycles)


def _started(database: sqlite3.Connection, start: Entry) -> tuple[Config, dict[str, DoseModel]]:
    config, models = Config(**start.input["config"]), {}
    for name, wanted in zip(config.loops, start.models, strict=True):
        row = database.execute("SELECT model FROM models WHERE hash = ?", [wanted]).fetchone()
        models[name] = DoseModel.from_content(json.loads(row[0]) if row else None, wanted)
        if short_hash(models[name]) != wanted:
            raise InputError(_("The log's copy of the model {hash} has been changed.", hash=wanted))
    return config, models


def replay(log: Path) -> Replay:
    """Recompute every entry from its logged input."""
    supervisor, hashes, cycles, count, found = None, [], 0, 0, []
    outcome: dict[str, Any]
    with reading(log) as database:
        total = database.execute("SELECT max(id) FROM entries").fetchone()[0]
        for expected_id, entry in enumerate(entries(database), start=1):
            if entry.kind == "start":
                supervisor, hashes, outcome = (
                    Supervisor(*_started(database, entry), entry.input["anchors"]),
                    entry.models,
                    {},
                )
            else:
                try:
                    outcome = supervisor.handle(entry.time, entry.kind, entry.input) if supervisor else {"start": None}
                except (KeyError, TypeError, ValueError):
                    outcome = {"input": None}
            cycles += entry.kind == "cycle"
            if (entry.id, entry.models) != (expected_id, hashes) or not _same(entry.output, outcome):
                count += 1
                logged, replayed = (json.dumps(side, ensure_ascii=False) for side in (entry.output, outcome))
                found += [{"entry": entry.id, "utc": utc_text(entry.time), "logged": logged, "replayed": replayed}] * (
                    count <= _MOST_DIFFERENCES
                )
            if entry.id % 2000 == 0:
                progress.report(_("Replaying"), entry.id / total)
    return Replay(pd.DataFrame(found), cycles, count, [])


def _same(logged: Any, replayed: Any) -> bool:
    """Another machine's arithmetic may differ in the last logged digit."""
    if isinstance(logged, dict) and isinstance(replayed, dict):
        return logged.keys() == replayed.keys() and all(_same(logged[key], replayed[key]) for key in logged)
    if isinstance(logged, float) and isinstance(replayed, float):
        return isclose(logged, replayed, abs_tol=1.5e-5)
    return bool(logged == replayed)


def _cycle_rows(database: sqlite3.Connection, after: int, flow_of: str | None = None) -> Iterator[dict[str, Any]]:
    """Each cycle's good readings, in the models' units and under headers that `dose fit` understands."""
    first = database.execute(
        "SELECT max(id) FROM entries WHERE kind != 'cycle' AND kind = 'start' AND id <= ?", [after]
    ).fetchone()[0]
    for entry in entries(database, "id = ? OR id > ?", first or 0, after):
        if entry.kind == "start":
            config, models = _started(database, entry)
            changes = conversions(config, models)
            headers = {name: name for model in models.values() for name in model.curve.names if name != "flow"}
            for name, loop in config.loops.items():
                outlet = "settled turbidity (NTU)" if models[name].chemical == "coagulant" else "residual ozone (mg/L)"
                headers |= {
                    f"{name} dose (mg/L)": loop.applied,
                    f"{name}: {outlet}" if outlet in headers else outlet: loop.outlet,
                }
                if "flow" in models[name].curve.names and flow_of in (None, name):
                    headers.setdefault("flow (m3/h)", loop.flow or "flow")
        elif "loops" in entry.output:
            loops = entry.output["loops"]
            bad = {
                config.loops[name].outlet if item == "outlet" else item
                for name, loop in loops.items()
                for item in loop.get("faults", ())
            }
            row = {"time": entry.time}
            for header, signal in headers.items():
                if signal not in bad and isinstance(value := entry.input[signal], int | float):
                    row[header] = value * changes[signal].factor + changes[signal].offset
            yield row | {f"{name} advised dose (mg/L)": loop["dose"] for name, loop in loops.items()}


def recent_cycles(log: Path, count: int) -> pd.DataFrame:
    with reading(log) as database:
        last = database.execute("SELECT max(id) FROM entries").fetchone()[0] or 0
        return pd.DataFrame(_cycle_rows(database, last - count))


def export(log: Path, every: int = 60, loop: str | None = None) -> Samples:
    """The log as means over `every` seconds, in UTC. The flow is that of `loop`, or else of the first loop."""
    sums: dict[int, dict[str, list[float]]] = {}
    with reading(log) as database:
        for row in _cycle_rows(database, 0, loop):
            bucket = sums.setdefault(int(row.pop("time") // every) * every, {})
            for header, value in row.items():
                total = bucket.setdefault(header, [0, 0])
                total[:] = total[0] + value, total[1] + 1
    if not sums:
        raise InputError(_("{file} holds no cycles yet.", file=log.name))
    table = pd.DataFrame(
        [{header: total / count for header, (total, count) in bucket.items()} for bucket in sums.values()]
    )
    samples = read(table.round(5).set_axis(pd.to_datetime(list(sums), unit="s")))
    samples.source = log.name
    return samples


def recent_events(log: Path, count: int) -> list[tuple[float, str]]:
    """People's actions, newest first, and the alarms and mode changes among the latest day's entries."""
    with reading(log) as database:
        last = database.execute("SELECT max(id) FROM entries").fetchone()[0] or 0
        found = list(entries(database, """id > ? AND (kind = 'request' OR output LIKE '%"event":%')""", last - 9000))
    texts = [(entry.time, done_text(entry.input, entry.output)) for entry in found if entry.kind == "request"]
    texts += [(entry.time, event_text(event)) for entry in found for event in entry.output.get("events", ())]
    return sorted(texts, key=lambda item: item[0])[::-1][:count]
