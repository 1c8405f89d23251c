"""Bringing a SQLite database up to this version's schema."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from clearwell.errors import InputError
from clearwell.messages import _


def upgrade(database: sqlite3.Connection, steps: Sequence[str], shown_as: Path) -> None:
    """Step n takes it from version n to n + 1. They are one transaction, so a crash or a second process is safe."""
    if (version := _version(database)) > len(steps):
        raise InputError(
            _(
                "{file} has schema {version}, newer than the {ours} that this Clearwell reads. Upgrade Clearwell.",
                file=shown_as,
                version=version,
                ours=len(steps),
            )
        )
    database.execute("PRAGMA journal_mode = WAL")
    if version == len(steps):
        return
    database.execute("BEGIN IMMEDIATE")
    for step in steps[_version(database) :]:
        for statement in step.split(";"):
            database.execute(statement)
    database.execute(f"PRAGMA user_version = {len(steps)}")
    database.commit()


def _version(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]
