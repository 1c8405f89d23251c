"""Recomputing a log's decisions from its inputs."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from clearwell import progress
from clearwell.dosing.live.description import describe
from clearwell.dosing.live.differences import Difference, differences_listing, is_same
from clearwell.dosing.live.inputs import Inputs
from clearwell.dosing.live.log import (
    Entry,
    Plain,
    entries,
    last_id,
    part_path,
    parts,
    reading,
    setup_at,
    spans,
    utc_text,
)
from clearwell.dosing.live.names import Names
from clearwell.dosing.live.supervisor import REVISION, Supervisor
from clearwell.errors import InputError
from clearwell.listings import Listing
from clearwell.messages import _, listed, ngettext
from clearwell.results import Result

_MOST_SHOWN = 20
_UNDECIDED = ("crash", "unlogged")  # entries that only report


@dataclass(repr=False)
class Replay(Result):
    """`table` lists the first entries that came out differently.

    Of the `cycles`, those that another revision of the logic decided are `unchecked`: neither verified nor different.
    """

    kind = "drawn"

    cycles: int = 0
    unchecked: int = 0
    differences: int = 0
    found: list[Difference] = field(default_factory=list)
    other_revisions: list[Plain] = field(default_factory=list)  # stretches of entries
    missing: list[str] = field(default_factory=list)  # files

    @property
    def headline(self) -> str:
        checked = self.cycles - self.unchecked
        if self.differences:
            return ngettext(
                "{n} entry differs from its replay, in {cycles:,} cycles.",
                "{n} entries differ from their replay, in {cycles:,} cycles.",
                self.differences,
                cycles=checked,
            )
        if self.unchecked and not checked:
            return _("Nothing was verified: another version decided all {cycles:,} cycles.", cycles=self.cycles)
        if self.unchecked:
            return _(
                "{checked:,} of {cycles:,} cycles replay as logged. The others were not verified.",
                checked=checked,
                cycles=self.cycles,
            )
        return _("All {cycles:,} cycles, and every change and alarm, replay as logged.", cycles=self.cycles)

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(map(_row, self.found))

    @property
    def listings(self) -> list[Listing]:
        return [differences_listing(self.found)]

    @property
    def notes(self) -> list[str]:
        return []

    @property
    def remarks(self) -> list[str]:
        texts = []
        if self.differences > len(self.found):
            texts.append(_("Only the first {n} entries that differ are listed.", n=len(self.found)))
        for stretch in self.other_revisions:
            if stretch["revision"] < REVISION:
                texts.append(_("{file}: an earlier version decided entries {first} to {last}.", **stretch))
            else:
                texts.append(_("{file}: a later version decided entries {first} to {last}.", **stretch))
        if self.other_revisions:
            texts.append(_("Only the version that decided an entry can replay it."))
        if self.missing:
            texts.append(_("These files of the log are not in its folder: {names}.", names=listed(self.missing)))
        return texts

    @property
    def facts(self) -> Mapping[str, Any]:
        return {"cycles": self.cycles, "unchecked": self.unchecked, "differences": self.differences}


def _row(difference: Difference) -> Plain:
    entry = difference.entry
    return {
        "file": difference.file,
        "entry": entry.id,
        "utc": utc_text(entry.time),
        "logged": json.dumps(entry.output, ensure_ascii=False),
        "replayed": json.dumps(difference.replayed, ensure_ascii=False),
        "flaws": ", ".join(difference.flaws),
    }


def replay(log: Path) -> Replay:
    """Recompute every entry from its logged input: in all of a log's files, or in the one later part that is named."""
    result, present = Replay(), parts(log)
    paths = [path for path, _first, _last in spans(log, oldest_first=True)]
    result.missing = [part_path(log, number).name for number in range(1, max(present)) if number not in present]
    for place, path in enumerate(paths):
        with reading(path) as database:
            total = last_id(database)
            for entry in _replay_file(path, database, result):
                if entry.id % 2000 == 0:
                    progress.report(_("Replaying"), (place + min(entry.id / total, 1)) / len(paths))
    return result


class _Rerun:
    """One run of the service, decided again."""

    def __init__(self, database: sqlite3.Connection, start: Entry) -> None:
        config, models = setup_at(database, start)
        self.names = Names(describe(config, models))
        self._supervisor, self._inputs = Supervisor(config, models), Inputs(config)

    def outcome(self, entry: Entry) -> Plain | None:
        """None for an input that no service can have logged. Any other error is ours, and is not caught."""
        if not self._inputs.admit(entry):
            return None
        try:
            return self._supervisor.handle(entry.time, entry.kind, entry.input)
        except InputError:
            if entry.kind != "start":
                raise
            return None  # a controller has refused its state


def _replay_file(path: Path, database: sqlite3.Connection, result: Replay) -> Iterator[Entry]:
    rerun, revision, hashes, previous = None, REVISION, None, 0
    for entry in entries(database):
        if entry.kind == "start":
            revision, hashes = _revision_of(entry), entry.models
            rerun = _Rerun(database, entry) if revision == REVISION else None
        if entry.kind == "cycle":
            result.cycles += 1
        flaws = []
        if entry.id != previous + 1:
            flaws.append("gap")
        if hashes not in (None, entry.models):
            flaws.append("models")

        outcome: Plain | None = entry.output
        if revision != REVISION:
            _pass_over(result, path, entry, revision)
        elif entry.kind not in _UNDECIDED:
            outcome = rerun.outcome(entry) if rerun else None
        if outcome is None:
            flaws.append("input" if rerun else "no_start")

        if flaws or not is_same(entry.output, outcome):
            result.differences += 1
            if len(result.found) < _MOST_SHOWN:
                result.found.append(Difference(path.name, entry, outcome, flaws, rerun.names if rerun else None))
        if entry.kind == "start" and outcome is None:
            rerun = None
        previous = entry.id
        yield entry


def _revision_of(start: Entry) -> int:
    revision = start.input.get("revision", 1)
    if not isinstance(revision, int):
        raise sqlite3.DataError("a revision is a whole number")
    return revision


def _pass_over(result: Replay, path: Path, entry: Entry, revision: int) -> None:
    if entry.kind == "cycle":
        result.unchecked += 1
    stretches = result.other_revisions
    continued = {"file": path.name, "revision": revision, "last": entry.id - 1}
    if stretches and continued.items() <= stretches[-1].items():
        stretches[-1]["last"] = entry.id
    else:
        stretches.append(continued | {"first": entry.id, "last": entry.id})
