"""Reading a model's next file as its first was read."""

import os
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any, Self

import pandas as pd
from pydantic import Field

from clearwell.errors import InputError
from clearwell.learning.stored import Stored
from clearwell.messages import _
from clearwell.tables import Data, ReadOptions, Samples, as_samples, headers_in, read
from clearwell.tables.corrections import meanings_by_position
from clearwell.tables.date_orders import UnsettledOrderError
from clearwell.water.headings import indicator_name
from clearwell.water.spelling import squash


def require_same_unit(source: str, name: str, unit: str, ours: str) -> None:
    """Of a column in the next file, and as the model knows it. Either may be unstated."""
    if unit and ours and squash(unit) != squash(ours):
        raise InputError(
            _(
                "{file} has {name} in {unit}, and the model in {ours}. Correct it with `columns`, or fit again.",
                file=source,
                name=indicator_name(name),
                unit=unit,
                ours=ours,
            )
        )


class KeptCorrections(Stored):
    """Those that hold for every file of a kind. A year or a sheet belongs to one file."""

    columns: dict[str, str] = Field(default_factory=dict)
    date_order: str | None = None  # given or proved; a few new rows cannot prove it again
    decimal: str | None = None
    timezone: str | None = None
    encoding: str | None = None

    @classmethod
    def of(cls, samples: Samples) -> Self:
        given = samples.corrections
        return cls(
            columns=dict(given.columns),
            date_order=given.date_order or samples.date_order,
            decimal=given.decimal,
            timezone=given.timezone,
            encoding=given.encoding,
        )

    def updated(self, newer: Self) -> Self:
        given = {name: value for name, value in newer if value}
        return self.model_copy(update=given | {"columns": self.columns | newer.columns})

    def read(self, data: Data, given: ReadOptions | None = None) -> Samples:
        """Corrections `given` for this file come first. `Samples` have been read already, and stay as they are."""
        if isinstance(data, Samples):
            return data
        own = given or ReadOptions()
        options = replace(
            own,
            decimal=own.decimal or self.decimal,
            timezone=own.timezone or self.timezone,
            encoding=own.encoding or self.encoding,
        )
        options = replace(options, columns=self._columns_in(data, options) | dict(own.columns))
        with suppress(UnsettledOrderError):
            return as_samples(data) if options == ReadOptions() else read(data, **asdict(options))
        return read(data, **asdict(replace(options, date_order=self.date_order)))

    def _columns_in(self, data: Any, options: ReadOptions) -> dict[str, str]:
        """The corrections of the headers that these files have."""
        if not self.columns:
            return {}
        if isinstance(data, pd.DataFrame):
            headers = [str(name) for name in (*data.columns, *data.index.names)]
        else:
            paths = [data] if isinstance(data, str | os.PathLike) else data
            headers = [header for path in paths for header in headers_in(path, options)]
        return {
            name: meaning
            for name, meaning in self.columns.items()
            if name not in options.columns and meanings_by_position(headers, {name: meaning})
        }
