"""Reading a watched folder, in which half-written, growing and replaced files are normal."""

import codecs
import os
import re
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from clearwell.errors import InputError
from clearwell.file_faults import fault_reason
from clearwell.messages import _
from clearwell.monitoring.archive.adding import Imported, Origin
from clearwell.monitoring.archive.intake import no_station
from clearwell.monitoring.database import Database
from clearwell.monitoring.description import FILE_NAME, FOLDER_NAME
from clearwell.monitoring.sources.taking import KeptSource, keep_file, mark_taken, set_aside
from clearwell.monitoring.words import RefusedError, contained, worded
from clearwell.tables import NamedFile, Samples
from clearwell.tables.options import MAX_FILE_BYTES

MOST_FILES = 100_000
_ENDINGS = (".csv", ".tsv", ".txt", ".dat", ".rdb", ".xls", ".xlsx", ".xlsm", ".ods", ".parquet", ".htm", ".html")
_NOT_TEXT = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1")
_LONGEST_HEADER = 5000  # bytes
_BEING_WRITTEN = 60  # seconds since its last change
_COPY_MARK = re.compile(r"(?:\s*(?:[(（]\d{1,3}[)）]|[-_ ]+(?:副本|copy)))+$", re.IGNORECASE)
_DATE_IN_NAME = re.compile(
    r"(?<!\d)(?:19|20)\d\d(?:[-_.年]?(?:0[1-9]|1[0-2])|[-.年][1-9])(?:[-_.月]?\d\d?日?|月)?(?:[-_T ]?\d{2,6})?(?!\d)"
)


@dataclass
class Reading:
    """What came of one look at a source."""

    imports: list[Imported] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)  # files that are still being written


def read_folder(database: Database, source: KeptSource, folder: Path, *, is_ours: bool = False) -> Reading:
    """Oldest first, so that a later file corrects an earlier one. In a folder that `is_ours`, a file goes once read."""
    files = sorted(_files_in(folder), key=lambda found: (found[1].st_mtime_ns, found[0]))
    with database.reading() as db:
        seen = dict(db.execute("SELECT name, stamp FROM source_files WHERE source = ?", (source.name,)).fetchall())
        is_first = not is_ours and not db.execute("SELECT 1 FROM imports WHERE source = ?", (source.name,)).fetchone()
    reading, names = Reading(), set()
    for path, status in files:
        names.add(name := path.relative_to(folder).as_posix())
        is_fresh = not is_ours and abs(time.time() - status.st_mtime) < _BEING_WRITTEN
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ino}"
        if seen.get(name) == stamp:
            continue
        if is_fresh and seen.get(name) == f"{stamp} unfinished":
            reading.unfinished.append(name)
            continue
        file = _File(database, source, path, name, stamp, is_fresh, is_first, is_ours, name in seen)
        try:
            file.read_into(reading)
        except RefusedError as refusal:
            if is_fresh and file.may_be_unfinished:
                reading.unfinished.append(name)
            else:
                with database.writing() as db:
                    set_aside(db, source.name, name, stamp if file.was_opened else "", refusal, file.samples)
        if reading.imports and not source.corrections.date_order:
            source = source.refreshed(database)
    if gone := seen.keys() - names:
        with database.writing() as db:
            db.executemany(
                "DELETE FROM source_files WHERE source = ? AND name = ?", [(source.name, each) for each in gone]
            )
    return reading


def _files_in(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    def refuse(error: OSError) -> None:
        raise InputError(_("{path} cannot be opened: {reason}.", path=error.filename, reason=fault_reason(error)))

    count = 0
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith((".", "$"))]
        count += len(names)
        if count > MOST_FILES:
            raise InputError(
                _("{path} holds over {most:,} files. Move the old ones out.", path=folder, most=MOST_FILES)
            )
        for name in names:
            if name.lower().endswith(_ENDINGS) and not name.startswith((".", "~")):
                try:
                    yield Path(parent, name), Path(parent, name).stat()
                except FileNotFoundError:  # it was moved away just now
                    continue


@dataclass
class _File:
    database: Database
    source: KeptSource
    path: Path
    name: str
    stamp: str
    is_fresh: bool
    is_first: bool
    is_ours: bool
    was_seen: bool
    was_opened: bool = False
    may_be_unfinished: bool = True
    samples: Samples | None = None

    def read_into(self, reading: Reading) -> None:
        content = contained(self._content)
        whole = finished_part(content, self.is_fresh)
        self.was_opened = True
        if has_no_rows(content):
            with self.database.writing() as db:
                keep_file(db, self.source.name, self.name, self.stamp, None)
            return
        self.may_be_unfinished = content.startswith(_NOT_TEXT) or whole.count(b"\n") < 3 or len(whole) < len(content)
        with self.database.faults_named(), tempfile.TemporaryDirectory() as scratch:
            # A copy, since the reader opens a file more than once and this one may change meanwhile.
            (copy := Path(scratch, "table")).write_bytes(whole)
            self.samples = samples = contained(partial(self.source.read, NamedFile(self.path.name, copy)))
        self.may_be_unfinished = False
        is_cut = len(whole) < len(content)
        reading.imports.append(contained(partial(self._take, samples, is_cut)))
        if is_cut and self.is_fresh:
            reading.unfinished.append(self.name)
        if self.is_ours and not reading.imports[-1].undated:
            self.path.unlink(missing_ok=True)

    def _content(self) -> bytes:
        try:
            with self.path.open("rb") as file:
                return file.read(MAX_FILE_BYTES + 1)  # the reader refuses one that is too large
        except OSError as error:
            raise InputError(
                _("{path} cannot be opened: {reason}.", path=self.name, reason=fault_reason(error))
            ) from None

    def _take(self, samples: Samples, is_cut: bool) -> Imported:
        origin = Origin("" if self.is_ours else self.name, self.source.name, repeats_itself=self.was_seen)
        stamp = f"{self.stamp} unfinished" if is_cut and self.is_fresh else self.stamp
        with self.database.writing() as db:
            imported = self.source.take(
                db, samples, origin, self._station(samples), is_first=self.is_first, is_long=self.is_ours
            )
            mark_taken(db, self.source.name, self.name, stamp, samples, imported.undated, is_history=self.is_first)
            if is_cut and not self.is_fresh:
                keep_file(db, self.source.name, self.name, stamp, worded(self._cut_text))
        return imported

    def _cut_text(self) -> str:
        return _(
            "{file}: its last line stops short, and was left out. If it is whole, end it with a line break.",
            file=self.name,
        )

    def _station(self, samples: Samples) -> str | None:
        """Files of several stations that name none would be taken for corrections of each other."""
        given = self.source.options.get("station")
        if "station" in samples.table:
            return given if samples.table["station"].eq("").any() and given not in (FILE_NAME, FOLDER_NAME) else None
        if given in (FILE_NAME, FOLDER_NAME):
            return station_in(self.path.stem if given == FILE_NAME else self.path.parent.name)
        if given:
            return given
        raise no_station(self.name)


def station_in(name: str) -> str:
    """Only the last date is taken out, since a station's own number may look like a year.

    >>> [station_in(name) for name in ("W12_2024-06-30", "取水口2024年6月", "20240630 Weir 2", "2024-06")]
    ['W12', '取水口', 'Weir 2', '2024-06']
    >>> [station_in(name) for name in ("站点2001_202701", "S200101_20270102", "1号站_2024.3 - 副本 (1)")]
    ['站点2001', 'S200101', '1号站']
    """
    dates = [found for at in range(len(name)) if (found := _DATE_IN_NAME.match(name, at))]
    if not dates:
        return name
    last = dates[-1]
    parts = name[: last.start()], _COPY_MARK.sub("", name[last.end() :])
    return " ".join(filter(None, (part.strip(" _-") for part in parts))) or name


def has_no_rows(content: bytes) -> bool:
    r"""An export of a period with no samples is nothing, or its header alone.

    >>> has_no_rows(b""), has_no_rows(b"time,nh3n\r\n"), has_no_rows(b"2024-05-01,0.2\n"), has_no_rows(b"a\n1\n")
    (True, True, False, False)
    """
    line = content.strip(b"\r\n ")
    return len(line) < _LONGEST_HEADER and not re.search(rb"[\x00-\x08\r\n]|\d\.\d|\d{4}", line)


def finished_part(content: bytes, is_fresh: bool) -> bytes:
    r"""A last line with no end may stop in the middle of a number. It counts once it has rested and has all its cells.

    >>> finished_part(b"a,b\n1,2\n3,4", is_fresh=True), finished_part(b"a,b\n1,2\n3,4", is_fresh=False)
    (b'a,b\n1,2\n', b'a,b\n1,2\n3,4')
    >>> finished_part(b"a,b,c\n1,2,3\n4,5", is_fresh=False)
    b'a,b,c\n1,2,3\n'
    """
    if content.startswith(_NOT_TEXT) or len(content) > MAX_FILE_BYTES:
        return content
    end_of_line = "\n".encode("utf-16-le") if content.startswith(codecs.BOM_UTF16_LE) else b"\n"
    lines, found, last = content.rpartition(end_of_line)
    if not found or not last.strip():
        return content
    line_before = lines.rpartition(end_of_line)[2]
    separator = max((b",", b"\t", b";"), key=line_before.count)
    is_short = 0 < last.count(separator) < line_before.count(separator)  # one with no separator is no row
    is_cut = is_short or re.search(rb"(\d\.|\0\0)\Z", last[-2:])
    return content if not is_fresh and not is_cut else lines + found
