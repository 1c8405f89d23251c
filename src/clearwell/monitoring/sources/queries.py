"""Reading from the user's database, and never writing to it."""

import re
import threading
from concurrent.futures import Future
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd

from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.monitoring.words import RefusedError, worded

MOST_ROWS = 2_000_000
_PATIENCE = 120  # seconds
_QUOTED_OR_COMMENT = re.compile(r"'(?:[^'\\]|'')*'|\"[^\"\\]*\"|`[^`]*`|--[^\n]*|/\*(?!!).*?\*/", re.DOTALL)
_WRITING = re.compile(
    r";|\b(?:insert|update|delete|merge|drop|alter|create|truncate|grant|revoke|exec|execute|call|commit|into)\b",
    re.IGNORECASE,
)
_READ_ONLY = {
    "postgresql": "SET TRANSACTION READ ONLY",
    "oracle": "SET TRANSACTION READ ONLY",
    "mysql": "START TRANSACTION READ ONLY",
    "mariadb": "START TRANSACTION READ ONLY",
    "sqlite": "PRAGMA query_only = ON",
}


def checked_query(query: str) -> str:
    """The database enforces this too, where it can be told to. SQL Server cannot."""
    query = query.strip().rstrip(";").strip()
    bare = _QUOTED_OR_COMMENT.sub(" ", query).strip()
    if not re.match(r"\(*\s*(select|with)\b", bare, re.IGNORECASE) or _WRITING.search(bare):
        raise InputError(
            _("`query` must be one SELECT that only reads. Quote a column that has a name such as UPDATE.")
        )
    return query


def parsed_url(text: str) -> Any:
    if not find_spec("sqlalchemy"):
        raise InputError(_('A database needs the extra "sql". In Clearwell\'s folder, run: pip install ".[sql]"'))
    from sqlalchemy import make_url
    from sqlalchemy.exc import ArgumentError

    try:
        url = make_url(text.strip())
        url.get_dialect().import_dbapi()
    except ImportError as error:
        raise InputError(_("The database's driver, {name}, is not installed.", name=error.name)) from None
    except (ArgumentError, ValueError):
        raise InputError(
            _("`url` is no database address. Write it like postgresql+psycopg://user:password@host/name.")
        ) from None
    if "@" in (url.host or ""):  # the rest of the password would be shown as the host
        raise InputError(_("In `url`, write an @ in the password as %40."))
    if url.get_backend_name() == "sqlite":
        return url.set(database=str(Path(url.database or "").resolve()))
    return url


def shown_url(url: Any) -> str:
    """Without the user, the password and the options, which may hold one."""
    return url._replace(username=None, password=None, query={}).render_as_string()


def fetched(text: str, query: str, since: datetime) -> pd.DataFrame:
    """In a thread, so that a server that hangs cannot hold up the other sources."""
    url, answer = parsed_url(text), Future[pd.DataFrame]()
    if url.get_backend_name() == "sqlite" and not Path(url.database).is_file():  # connecting would make one
        raise InputError(_("There is no file {path}. Check its name and folder.", path=url.database))

    def fetch() -> None:
        try:
            answer.set_result(_rows(url, query, since))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=fetch, daemon=True).start()
    try:
        table = answer.result(_PATIENCE)
    except Exception as error:
        if not answer.done():
            raise RefusedError(
                worded(lambda: _("The database did not answer within {n} seconds.", n=_PATIENCE))
            ) from None
        detail = _without_secrets(str(getattr(error, "orig", error)), url)
        raise RefusedError(worded(lambda: _("The database could not be read: {detail}", detail=detail))) from None
    if len(table) > MOST_ROWS:
        raise InputError(
            _("The query gives over {most:,} rows. Narrow it, and add older readings as files.", most=MOST_ROWS)
        )
    return table


def _rows(url: Any, query: str, since: datetime) -> pd.DataFrame:
    from sqlalchemy import NullPool, create_engine, text

    with create_engine(url, poolclass=NullPool).connect() as connection:  # it ends in a rollback
        if statement := _READ_ONLY.get(url.get_backend_name()):
            connection.exec_driver_sql(statement)
        if url.get_backend_name() == "postgresql":
            connection.exec_driver_sql(f"SET LOCAL statement_timeout = {_PATIENCE * 1000}")
        values = {"since": since.isoformat(" ") if url.get_backend_name() == "sqlite" else since}
        rows = connection.execution_options(stream_results=True).execute(
            text(query), values if ":since" in query else {}
        )
        table = pd.DataFrame.from_records(rows.fetchmany(MOST_ROWS + 1), columns=list(rows.keys()), coerce_float=True)
    for at, (_name, column) in enumerate(table.items()):
        first = column.dropna().head(1).tolist()
        if column.dtype == object and first and isinstance(first[0], datetime) and first[0].tzinfo:
            table.isetitem(at, pd.to_datetime(column, utc=True))  # its offset changes with summer time
    return table


def _without_secrets(message: str, url: Any) -> str:
    options = [value for values in url.normalized_query.values() for value in values if len(value) > 3]
    inner = [found for option in options for found in re.findall(r"(?i)(?:pwd|password)=([^;]+)", option)]
    for secret in filter(None, [url.password, *options, *inner]):
        message = message.replace(secret, "***")
    return " ".join(message.split())[:300]
