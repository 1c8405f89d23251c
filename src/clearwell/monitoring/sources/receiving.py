"""Readings that are sent to the API. They are on the disk before they are read, so a refusal loses none."""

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
from clearwell.tables.options import require_size

_MOST_HELD = 5000


class HeldError(InputError):
    """They are kept, and wait for a person."""


def receive(database: Database, source: KeptSource, records: Sequence[Mapping[str, Any]]) -> list[Imported]:
    require_size(source.name, len(records), len({name for record in records for name in record}))
    if not any(records):
        return []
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
