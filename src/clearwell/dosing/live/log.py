"""The log's files, and reading any period of them.

A log is `dosing.sqlite`, then `dosing.part0002.sqlite` and so on. No file is ever renamed, so no reader is in the way.
Each holds runs: a start entry, with all that is needed to replay what follows it, then entries in order of time.
"""

import json
import re
import sqlite3
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from clearwell.dosing.live.config import Config
from clearwell.dosing.model import DoseModel
from clearwell.errors import InputError
from clearwell.file_faults import fault_reason, is_out_of_reach
from clearwell.messages import _

SCHEMA = 2
APPLICATION = 0x436C7744  # tells our files from other SQLite databases
_NOTABLE = """(kind NOT IN ('cycle', 'fault') OR output LIKE '%"event":%')"""

Plain = dict[str, Any]


class Entry(NamedTuple):
    """`models` has the start of each loop's model hash.

    `kind` is start, cycle, fault, request or stop, which the supervisor decided; crash; or unlogged, for events that
    happened while the log could not be written.
    """

    id: int
    time: float
    kind: str
    models: list[str]
    input: Plain
    output: Plain


def short_hash(model: DoseModel) -> str:
    return model.fingerprint[:16]


def utc_text(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")


def part_path(log: Path, number: int) -> Path:
    return log if number == 1 else log.with_name(f"{log.stem}.part{number:04}{log.suffix}")


def first_part(path: Path) -> Path:
    """The name of the log that a file belongs to."""
    return path.with_name(re.sub(r"\.part\d{4,}(?=(\.[^.]*)?$)", "", path.name)) if path.name else path


def parts(log: Path) -> dict[int, Path]:
    """The files that are there, by number and oldest first. Any of them may have been moved to an archive."""
    pattern = re.compile(rf"{re.escape(log.stem)}\.part(\d{{4,}}){re.escape(log.suffix)}", re.IGNORECASE)
    found = {1: log} if log.is_file() else {}
    for path in log.parent.glob("*.part*"):
        if match := pattern.fullmatch(path.name):
            found[int(match[1])] = path
    return dict(sorted(found.items()))


def is_blank(database: sqlite3.Connection) -> bool:
    """A service that is killed as it begins a file leaves it so."""
    return not database.execute("SELECT 1 FROM sqlite_master").fetchone()


def schema_of(database: sqlite3.Connection, path: Path) -> int:
    if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION:
        raise InputError(_("{file} is not a dosing log.", file=path.name))
    if (version := database.execute("PRAGMA user_version").fetchone()[0]) > SCHEMA:
        raise InputError(
            _(
                "{file} has schema {version}, newer than the {ours} that this Clearwell reads. Upgrade Clearwell.",
                file=path.name,
                version=version,
                ours=SCHEMA,
            )
        )
    return int(version)


@contextmanager
def _damage_named(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.ProgrammingError, sqlite3.InterfaceError):  # our own mistakes
        raise
    except (sqlite3.Error, json.JSONDecodeError) as error:
        if isinstance(error, sqlite3.Error) and is_out_of_reach(error):  # people are told to move a damaged log away
            raise InputError(_("{path} cannot be opened: {reason}.", path=path, reason=fault_reason(error))) from error
        raise InputError(_("{file} is damaged, or is not a dosing log.", file=path.name)) from error


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One file of a log."""
    if not path.is_file():
        raise InputError(_("There is no file {path}. Check its name and folder.", path=path))
    with _damage_named(path), closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA query_only = ON")
        if not is_blank(database):
            schema_of(database, path)
        yield database


def entries(database: sqlite3.Connection, where: str = "1", *values: Any) -> Iterator[Entry]:
    rows = database.execute(f"SELECT * FROM entries WHERE {where} ORDER BY id", values)
    for number, utc, kind, models, given, outcome in rows:
        yield Entry(number, _seconds(utc), kind, models.split(), _plain(given), _plain(outcome))


def _plain(text: str) -> Plain:
    content = json.loads(text)
    if not isinstance(content, dict):
        raise sqlite3.DataError("an entry's input and output are JSON objects")
    return content


def last_id(database: sqlite3.Connection) -> int:
    if is_blank(database):
        return 0
    return database.execute("SELECT max(id) FROM entries").fetchone()[0] or 0


def _seconds(utc: str) -> float:
    return datetime.fromisoformat(utc).timestamp()


def time_at(database: sqlite3.Connection, number: int) -> float:
    return _seconds(database.execute("SELECT utc FROM entries WHERE id >= ? LIMIT 1", [number]).fetchone()[0])


def setup_at(database: sqlite3.Connection, start: Entry) -> tuple[Config, dict[str, DoseModel]]:
    """The plant file and the models that a start entry names."""
    changed = InputError(_("The log's copy of the plant file has been changed, or a later version wrote it."))
    try:
        config = Config.model_validate(start.input.get("config"))
    except ValidationError as error:
        raise changed from error
    if len(config.loops) != len(start.models):
        raise changed
    models = {}
    for name, wanted in zip(config.loops, start.models, strict=True):
        row = database.execute("SELECT model FROM models WHERE hash = ?", [wanted]).fetchone()
        models[name] = _stored_model(row[0] if row else "null", wanted)
    return config, models


@lru_cache(maxsize=32)  # a service that keeps restarting leaves a run a minute, all with the same models
def _stored_model(text: str, wanted: str) -> DoseModel:
    model = DoseModel.from_content(json.loads(text), wanted)
    if short_hash(model) != wanted:
        raise InputError(_("The log's copy of the model {hash} has been changed.", hash=wanted))
    return model


class Run(NamedTuple):
    """The entries `ids` of one run. It can be read while its file is open."""

    path: Path
    database: sqlite3.Connection
    start_id: int
    ids: range

    @property
    def began(self) -> float:
        return time_at(self.database, self.start_id)

    def setup(self) -> tuple[Config, dict[str, DoseModel]]:
        with _damage_named(self.path):
            return setup_at(self.database, next(entries(self.database, "id = ?", self.start_id)))

    def entries(self, notable: bool = False) -> Iterator[Entry]:
        where = f"id BETWEEN ? AND ? AND {_NOTABLE if notable else 1}"
        with _damage_named(self.path):
            yield from entries(self.database, where, self.ids[0], self.ids[-1])


def runs_in(path: Path, database: sqlite3.Connection) -> Iterator[Run]:
    if not (last := last_id(database)):
        return
    # The first test is needless, but it lets SQLite use the index.
    rows = database.execute("SELECT id FROM entries WHERE kind != 'cycle' AND kind = 'start' ORDER BY id")
    starts = [number for (number,) in rows]
    edges = [1, *starts[1:], last + 1]
    for place, start in enumerate(starts):
        if ids := range(edges[place], min(edges[place + 1], last + 1)):  # a run may have begun since `last` was read
            yield Run(path, database, start, ids)


def spans(log: Path, oldest_first: bool = False) -> Iterator[tuple[Path, float, float]]:
    """Each file that has entries, newest first, with the times of its first and its last."""
    paths, is_empty = list(parts(log).values()) or [log], True
    for path in paths if oldest_first else reversed(paths):
        with reading(path) as database:
            if not (last := last_id(database)):
                continue
            span = time_at(database, 1), time_at(database, last)
        is_empty = False
        yield path, *span
    if is_empty:
        raise InputError(_("{file} is damaged, or is not a dosing log.", file=log.name))


def runs_between(log: Path, since: float | None, until: float | None) -> Iterator[Run]:
    """Every run that reaches into a period, cut to it by bisection. Both ends are included, and either may be None."""
    paths = []
    for path, first, last in spans(log):
        paths.append(path)
        if since is not None and first < since <= last:
            break
    for path in reversed(paths):
        with reading(path) as database:
            for run in runs_in(path, database):
                ids, time_of = run.ids, partial(time_at, database)
                if since is not None:
                    ids = ids[bisect_left(ids, since, key=time_of) :]
                if until is not None:
                    ids = ids[: bisect_right(ids, until, key=time_of)]
                if ids:
                    yield run._replace(ids=ids)


def entries_between(log: Path, since: float | None, until: float | None, notable: bool = False) -> Iterator[Entry]:
    """A period's entries, in the order written. With `notable`, cycles and faults without an event are left out."""
    for run in runs_between(log, since, until):
        yield from run.entries(notable)
