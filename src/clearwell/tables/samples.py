"""`Samples`: a clean table, and the account of how it was read."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from clearwell.errors import InputError
from clearwell.listings import Heading, Listing, coded, terminal_text, time_text
from clearwell.messages import _, listed, ngettext
from clearwell.results import Result
from clearwell.tables import words
from clearwell.tables.flags import DOUBTFUL, LEFT_OUT, SUFFIX, Flags
from clearwell.tables.grid import Skipped
from clearwell.tables.options import column_as
from clearwell.titles import code_title
from clearwell.water.headers import parse_header
from clearwell.water.indicators import Indicator, indicators
from clearwell.water.spelling import squash

UNSURE_COD = "unsure_cod"  # in a table's attrs
ID_WORDS = re.compile(
    r"(?:^|[\W_])(?:id|no|nr|code|serial|index|number|uuid)\.?$|^unnamed|编号|序号|编码|代码|单号", re.IGNORECASE
)


class Column(NamedTuple):
    name: str  # in the table
    header: str  # in the file
    key: str | None = None
    unit: str = ""
    file_unit: str = ""
    is_reading: bool = False
    assumed_unit: bool = False
    not_read_as: str | None = None  # the indicator that it resembles, but could not be taken for
    may_be_codmn: bool = False
    assumed_basis: bool = False

    @property
    def indicator(self) -> Indicator | None:
        return indicators()[self.key] if self.key else None

    @property
    def label(self) -> str:
        """The name for people, with the unit."""
        if self.indicator is None:
            return self.name
        return f"{self.indicator.name} ({self.unit})" if self.unit else self.indicator.name


@dataclass(repr=False)
class Samples(Result):
    """One row per sample in `table`.

    `notes` says what was dropped or assumed, and `skipped` lists every row left out.
    """

    kind = "samples"

    table: pd.DataFrame
    source: str
    columns: list[Column]
    notes: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    yearless: str | None = None

    @property
    def readings(self) -> list[str]:
        return [column.name for column in self.columns if column.is_reading and column.name in self.table]

    def find(self, name: str) -> Column | None:
        """Look a column up by its name, its header in the file, or any spelling of its indicator."""
        name, columns = str(name), [column for column in self.columns if column.name in self.table]
        indicator = parse_header(name).indicator
        for matches in (
            [column for column in columns if name == column.name],
            [column for column in columns if name == column.header],
            [column for column in columns if squash(name) in (squash(column.name), squash(column.header))],
            [column for column in columns if indicator and indicator.key == column.key],
        ):
            if len(matches) == 1:
                return matches[0]
        return None

    def column(self, name: str) -> Column:
        if (found := self.find(name)) is None:
            names = [c.name if c.header in (c.name, "") else f"{c.name} [{c.header}]" for c in self.columns]
            text = _(
                "{file} has no column {name!r}. Its columns are: {names}.",
                file=self.source,
                name=name,
                names=listed(names, 80),
            )
            raise InputError(
                " ".join([text, *(note for note in self.notes if "`columns" in note or f" {name}." in note)])
            )
        return found

    def require_time(self) -> None:
        if "time" in self.table and self.table["time"].notna().any():
            return
        if self.yearless:
            raise InputError(
                _(
                    "{file}: the dates under {header!r} have no year. Give it with `year`.",
                    file=self.source,
                    header=self.yearless,
                )
            )
        raise InputError(
            _("{file} has no column of dates. Name it with {option}.", file=self.source, option=column_as("time"))
        )

    @property
    def brief(self) -> str:
        """What was dropped or assumed, in one line; empty if nothing was."""
        remarks = (
            self.notes
            if len(self.notes) <= 2
            else [self.notes[0], ngettext("{n} more note.", "{n} more notes.", len(self.notes) - 1)]
        )
        return (
            _("Reading {file}: {remarks} See: clearwell check", file=self.source, remarks=" ".join(remarks))
            if remarks
            else ""
        )

    @property
    def provenance(self) -> list[str]:
        """The notes that a job's result takes over from its input, as a list of its own."""
        return [self.brief] if self.brief else []

    @property
    def identifiers(self) -> pd.DataFrame:
        """What tells each row from the others: its time, station and sample type, and the file's own numbers."""
        own = [column.name for column in self.columns if column.name in self.table and self._identifies(column)]
        return self.table.filter(list(dict.fromkeys(["time", "station", "sample_type", *own])))

    def _identifies(self, column: Column) -> bool:
        if column.key or column.name.endswith(SUFFIX):
            return False
        role = words.role_of(column.header)
        if role:
            return role[0] in ("id", "station_code", "water_body", "area", "depth")
        values = self.table[column.name]
        return bool(ID_WORDS.search(column.header)) or (values.dtype.kind == "O" and values.dropna().is_unique)

    @property
    def identifier_headings(self) -> dict[str, Heading]:
        return {name: Heading(name, format="plain") for name in self.identifiers} | key_headings()

    @property
    def overview(self) -> pd.DataFrame:
        """One row per column: what it was taken for, and what it holds."""
        rows = []
        for column in self.columns:
            values, flags = self.table[column.name], Flags.of(self.table, column.name)
            counts = Counter({word: int(flags.has(word).sum()) for word in ("<", ">", *LEFT_OUT, *DOUBTFUL)})
            converted = column.file_unit and column.unit and squash(column.file_unit) != squash(column.unit)
            rows.append(
                {
                    "header": column.header,
                    "read_as": column.name if column.key or column.name != column.header else "",
                    "unit": f"{column.file_unit} -> {column.unit}" if converted else column.unit,
                    "values": int(values.notna().sum()),
                    "gaps": int(values.isna().sum()),
                    "lowest": values.min() if column.is_reading else None,
                    "highest": values.max() if column.is_reading else None,
                    "flags": ", ".join(f"{code_title(word)} {count}" for word, count in (+counts).items()),
                }
            )
        return pd.DataFrame(rows)

    @property
    def headline(self) -> str:
        parts = [ngettext("{n} sample", "{n} samples", len(self.table))]
        if "station" in self.table:
            parts.append(ngettext("{n} station", "{n} stations", self.table["station"].nunique()))
        if "time" in self.table and self.table["time"].notna().any():
            first, last = map(time_text, self.table["time"].agg(["min", "max"]))
            parts.append(_("{first} to {last}", first=first, last=last))
        return f"{self.source}: {listed(parts)}"

    @property
    def remarks(self) -> list[str]:
        """The usual spacing of each series' samples, and the gaps in it."""
        if "time" not in self.table:
            return []
        rows = self.table.filter(["time", "station", "sample_type"]).sort_values("time", ignore_index=True)
        keys = [key for key in ("station", "sample_type") if key in rows]
        spacing = (rows.groupby(keys)["time"].diff() if keys else rows["time"].diff()).dropna()
        repeats, spacing = int((spacing == pd.Timedelta(0)).sum()), spacing[spacing > pd.Timedelta(0)]
        texts = [_("Samples that repeat an earlier one's time: {n:,}.", n=repeats)] if repeats else []
        if len(spacing):
            usual = spacing.median()
            gaps = spacing[spacing > 1.6 * usual]
            texts.append(_("Usual step: {step}. Gaps in time: {n:,}.", step=_span_text(usual), n=len(gaps)))
            if len(gaps):
                end = time_text(rows["time"][gaps.idxmax()])
                texts.append(_("The longest gap is {span}, up to {time}.", span=_span_text(gaps.max()), time=end))
        return texts

    @property
    def shown(self) -> pd.DataFrame:
        return self.overview

    @property
    def details(self) -> Mapping[str, pd.DataFrame]:
        skipped = pd.DataFrame(self.skipped, columns=list(Skipped._fields))
        return {"columns": self.overview, "skipped": skipped.sort_values(["place", "row"], ignore_index=True)}

    def __repr__(self) -> str:
        skipped = (
            [_("Skipped rows:"), terminal_text(Listing("", self.details["skipped"], {}), 40)] if self.skipped else []
        )
        return "\n".join([self.headline, terminal_text(Listing("", self.overview, {}), 200), *self.remarks, *skipped])


def key_headings() -> dict[str, Heading]:
    """For the three columns that the reader itself names."""
    types = {
        "raw": _("Raw water"),
        "settled": _("Settled water"),
        "finished": _("Finished water"),
        "tap": _("Tap water"),
        "blank": _("Blank"),
        "qc": _("Quality control"),
    }
    return {
        "time": Heading(_("Time")),
        "station": Heading(_("Station")),
        "sample_type": Heading(_("Sample type"), words=coded(types)),
    }


def _span_text(span: pd.Timedelta) -> str:
    hours = span / pd.Timedelta(hours=1)
    if hours < 1:
        return _("{n:g} min", n=round(60 * hours, 2))
    return _("{n:g} h", n=round(hours, 1)) if hours < 24 else _("{n:g} d", n=round(hours / 24, 1))
