"""The finished tasks of a batch, kept on disk until all are done, so that an interrupted run resumes."""

import hashlib
import json
import os
import shutil
import time
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from clearwell.durations import DAY
from clearwell.errors import InputError
from clearwell.forecasting.folders import SeriesKey
from clearwell.forecasting.limits import WarningLimit
from clearwell.forecasting.tasks import Batch, Outcome
from clearwell.messages import language
from clearwell.output import whole_file
from clearwell.series.upstream import read_upstream
from clearwell.tables import Samples
from clearwell.tables.selection import given_time
from clearwell.tables.settings_files import find_standard

_KEPT_SECONDS = 7 * DAY  # for a run that was never resumed
_SUMMARY = b"clearwell"  # the key, in a Parquet file's metadata, of all but the table


class Checkpoints:
    """A folder named after everything that the answer depends on, so that only the same run resumes from it."""

    def __init__(self, samples: Samples, batch: Batch) -> None:
        cache = Path(os.environ.get("LOCALAPPDATA") or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        self.folder = cache / "clearwell" / "unfinished" / _fingerprint(samples, batch)
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for old in self.folder.parent.iterdir():
                if old != self.folder and old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    shutil.rmtree(old)

    def read(self, key: SeriesKey) -> Outcome | None:
        """None where the task has yet to run, or its file is damaged."""
        try:
            with (self.folder / key.file_stem).open("rb") as file:
                stored = pq.read_table(file)
        except (OSError, pa.ArrowInvalid):
            return None
        summary = json.loads(stored.schema.metadata[_SUMMARY])
        limit = summary.pop("limit")
        return Outcome(key, stored.to_pandas(), limit=WarningLimit(**limit) if limit else None, **summary)

    def write(self, outcome: Outcome) -> None:
        summary = {
            "overview_row": outcome.overview_row,
            "notes": outcome.notes,
            "limit": asdict(outcome.limit) if outcome.limit else None,
            "reason": outcome.reason,
        }
        table = pa.Table.from_pandas(outcome.table)
        table = table.replace_schema_metadata(table.schema.metadata | {_SUMMARY: json.dumps(summary)})
        # Where the folder cannot be written the batch still runs, but cannot resume.
        with suppress(InputError), whole_file(self.folder / outcome.key.file_stem) as draft:
            pq.write_table(table, draft)

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def _fingerprint(samples: Samples, batch: Batch) -> str:
    models = []
    if batch.model_folder:
        models = sorted((file.name, file.stat().st_mtime_ns) for file in batch.model_folder.iterdir())
    # A register or a table of limits may have been edited under the same name, and "now" moves on.
    upstream = None if batch.register is None else read_upstream(batch.register, samples)
    given = (batch, find_standard(batch.limit_options.standard), upstream, given_time(batch.request.now, samples))
    digest = hashlib.sha256(repr((version("clearwell"), language(), given, samples.columns, models)).encode())
    digest.update(pd.util.hash_pandas_object(samples.table, index=False).to_numpy().tobytes())
    return digest.hexdigest()[:24]
