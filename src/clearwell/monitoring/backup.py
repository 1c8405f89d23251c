"""A consistent copy of the data folder, made while it is in use."""

import secrets
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from clearwell.errors import InputError
from clearwell.file_faults import fault_reason
from clearwell.messages import _
from clearwell.monitoring.database import Database
from clearwell.monitoring.sources.polling import RECEIVED

_FOLDERS = ("files", "jobs", RECEIVED)


def back_up(database: Database, target: Path) -> None:
    """It appears whole or not at all, and has no password or webhook in it."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(_("{path} exists already. Name a new folder for the backup.", path=target))
    if target.resolve().is_relative_to(database.folder):
        raise InputError(_("A backup must lie outside the data folder."))
    draft = target.resolve().with_name(f".{secrets.token_hex(4)}.draft")
    try:
        draft.mkdir(mode=0o700, parents=True)
        # Before and after the databases, for the files that are deleted or added in between.
        _copy_files(database.folder, draft)
        for path in database.folder.glob("*.sqlite"):
            with (
                closing(sqlite3.connect(path, timeout=60)) as live,
                closing(sqlite3.connect(draft / path.name)) as copy,
            ):
                live.backup(copy)
        _copy_files(database.folder, draft)
        if target.exists():
            target.rmdir()
        draft.rename(target)
    except (OSError, sqlite3.Error) as error:
        raise InputError(_("{path} cannot be written: {reason}.", path=target, reason=fault_reason(error))) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _copy_files(folder: Path, draft: Path) -> None:
    for path in (path for name in _FOLDERS for path in (folder / name).rglob("[!.]*")):
        copy = draft / path.relative_to(folder)
        with suppress(FileNotFoundError):
            if path.is_file() and not (copy.exists() and copy.stat().st_mtime_ns == path.stat().st_mtime_ns):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(path, copy)
