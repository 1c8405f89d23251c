"""Opening a file, by what it holds and not by its name: many an .xls is really HTML or text."""

import re
from pathlib import Path

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.tables.delimited import read_delimited
from clearwell.tables.grid import Account, Sheet
from clearwell.tables.options import MAX_FILE_BYTES, ReadOptions, require_size
from clearwell.tables.workbooks import read_html, read_workbook


def open_file(path: Path, options: ReadOptions, account: Account) -> list[Sheet] | pd.DataFrame:
    content = _content(path)
    if content.startswith(b"PAR1"):
        return _read_parquet(path, content)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(path.name, content, options.sheet, account)
    text = _decode(path, content, options.encoding).lstrip("\ufeff")
    del content
    if re.match(r"\s*<(?:[!?]|html|table|meta|head|body|style|div)", text, re.IGNORECASE):
        return read_html(path, text)
    return [read_delimited(path, text)]


def _content(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise InputError(_("There is no file {path}. Check its name and folder.", path=path))
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(
                _("{file} is over the limit of {mb:,} MB. Split it.", file=path.name, mb=MAX_FILE_BYTES // 10**6)
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(_("{path} cannot be opened: {reason}.", path=path, reason=error.strerror)) from None


def _decode(path: Path, content: bytes, encoding: str | None) -> str:
    if encoding:
        try:
            return content.decode(encoding)
        except (LookupError, UnicodeError):
            raise InputError(
                _("{file} cannot be read as {encoding}. Check --encoding.", file=path.name, encoding=encoding)
            ) from None
    # Left unrestricted, the library takes Chinese tables for Korean or Polish.
    match = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "gb18030", "cp1252"], threshold=1)
    if (best := match.best()) is None or "\x00" in (text := str(best)):
        raise InputError(
            _(
                "{file} is neither a workbook nor text in a usual encoding. If it is text, give --encoding.",
                file=path.name,
            )
        )
    return text


def _read_parquet(path: Path, content: bytes) -> pd.DataFrame:
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        require_size(path.name, file.metadata.num_rows, file.metadata.num_columns)
        return file.read().to_pandas()
    except (pa.ArrowException, OSError):
        raise InputError(_("{file} is a damaged Parquet file. Export it again.", file=path.name)) from None
