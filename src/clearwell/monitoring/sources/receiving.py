"""Readings that are sent to the API. They are on the disk before they are read, so a refusal loses none."""

import re
import secrets
import time
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.monitoring.archive.adding import Imported
from clearwell.monitoring.database import Database, StorageError, call_for_round, one
from clearwell.monitoring.sources.polling import read_source, received_folder
from clearwell.monitoring.sources.taking import KeptSource
from clearwell.monitoring.words import said
from clearwell.output import whole_file
from clearwell.tables import words
from clearwell.tables.options import require_size

_MOST_HELD = 5000


class HeldError(InputError):
    """They are kept, and wait for a person."""


def receive(database: Database, source: KeptSource, records: Sequence[Mapping[str, Any]]) -> list[Imported]:
    require_size(source.name, len(records), len({name for record in records for name in record}))
    if not any(records):
        return []
    _require_plain(source, records)
    folder = received_folder(database, source)
    with database.faults_named():
        folder.mkdir(parents=True, exist_ok=True)
        if sum(1 for _file in folder.iterdir()) >= _MOST_HELD:
            raise InputError(_("Too much from this source is set aside already, so these readings were not kept."))
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}.csv"
    try:
        with whole_file(folder / name) as draft:
            pd.DataFrame(records, dtype=object).to_csv(draft, index=False, encoding="utf-8-sig")
    except InputError as error:
        raise StorageError(str(error)) from None
    reading = read_source(database, source)
    with database.writing() as db:
        trouble = one(db, "SELECT trouble FROM source_files WHERE source = ? AND name = ?", source.name, name)
        call_for_round(db)
    if trouble:
        raise HeldError(said(trouble))
    return reading.imports


def _require_plain(source: KeptSource, records: Sequence[Mapping[str, Any]]) -> None:
    """What a reader would guess at in a person's table is a fault in a program's rows."""
    roles = words.columns_by_role(names := list({name: None for record in records for name in record}))
    keys = [names[at] for role in ("time", "station") for at in roles.get(role, [])[:1]]
    for number, record in enumerate(records, start=1):
        faulty = [name for name in keys if record.get(name) in (None, "")]
        faulty += [name for name, value in record.items() if _is_unclear(value, source.corrections.decimal)]
        faulty += [
            names[at]
            for at in roles.get("time", [])[:1]
            if not re.search(r"\d\D+\d|^\d{8,14}$", str(record.get(names[at])))
        ]
        if faulty:
            value = record.get(faulty[0])
            raise InputError(
                _(
                    "Row {number}: {name} cannot be {value!r}. Nothing was kept.",
                    number=number,
                    name=faulty[0],
                    value=value,
                )
            )


def _is_unclear(value: Any, decimal: str | None) -> bool:
    return isinstance(value, bool) or (not decimal and bool(re.fullmatch(r"[<>]?\d+,\d+", str(value))))
