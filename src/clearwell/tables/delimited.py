"""Text with one row a line, into cells."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.tables.grid import Sheet, as_text, row_place
from clearwell.tables.options import require_size

_SEPARATORS = ("\t", ";", "|", ",", "，")  # on a tie the earlier wins, since commas also mark decimals
_SAMPLE_BYTES = 100_000
_SPACES = r"(?<=\S)(?:(?<!\d) +(?![ (（\[])| +(?![ (（\[]|\d{1,2}:\d\d))"


def read_delimited(path: Path, content: bytes) -> Sheet:
    """Read UTF-8 into categorical columns, so that later work is done once for each distinct cell."""
    if not content or content.isspace():
        raise InputError(_("{file} is empty.", file=path.name))
    if content.startswith(b"sep="):  # Excel's hint
        content = content[len("sep=;") :]
    separator, width = _separator(content)
    if separator == "，":
        content, separator = content.replace("，".encode(), b","), ","
    elif width == 1:  # columns lined up with spaces; a clock time stays with its date, and a unit with its name
        content = re.sub(_SPACES, "\t", content.decode("utf-8")).encode("utf-8")
        separator, width = _separator(content)
    if not content.endswith((b"\n", b"\r")):
        content += b"\n"
    lines = int(np.count_nonzero(np.frombuffer(content, np.uint8) == content[-1]))
    require_size(path.name, lines, width)

    table, odd_lines = _parse(content, separator, width, threads=True)
    if odd_lines:  # only a single thread can number them
        table, odd_lines = _parse(content, separator, width, threads=False)
    numbers = np.delete(np.arange(1, len(table) + len(odd_lines) + 1), np.array(list(odd_lines), int) - 1)
    cells = pd.DataFrame(
        dict(enumerate(map(_categories, table.columns))),
        index=numbers if odd_lines else pd.RangeIndex(1, len(table) + 1),
        copy=False,
    )
    field_counts = None
    if odd_lines:
        rows = [_fields(path, number, line, separator) for number, line in odd_lines.items()]
        require_size(path.name, lines, max(map(len, rows)))
        cells = pd.concat([cells.apply(as_text), pd.DataFrame(rows, index=list(odd_lines), dtype="str")])
        cells = cells.fillna("").sort_index().astype("category")
        field_counts = pd.concat(
            [pd.Series(width, index=numbers), pd.Series(map(len, rows), index=list(odd_lines))]
        ).sort_index()
    if len(cells) < lines:
        _refuse_swallowed_lines(path, cells, separator, width)
    return Sheet(path.name, path.stem, cells, separator, field_counts)


def _parse(content: bytes, separator: str, width: int, *, threads: bool) -> tuple[pa.Table, dict[int, str]]:
    """Return the lines that have `width` fields, and the others by their number."""
    odd_lines: dict[int, str] = {}

    def keep_aside(line: Any) -> str:
        odd_lines[line.number] = line.text
        return "skip"

    names, quoted = [str(column) for column in range(width)], b'"' in content
    # With quotation marks, one cell may run on to the end of the file.
    block_size = len(content) + 1 if quoted or not threads else max(len(content) // 4, 1 << 20)
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=threads, block_size=block_size),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False, invalid_row_handler=keep_aside
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))),
        )
    except pa.ArrowInvalid as error:
        raise InputError(_("The file is not a table of text: {reason}", reason=error)) from None
    return table, odd_lines


def _categories(column: pa.ChunkedArray) -> pd.Categorical:
    encoded = column.combine_chunks()
    codes, distinct = pd.factorize(pd.array(pc.utf8_trim_whitespace(encoded.dictionary), dtype="str"))
    indices = encoded.indices.to_numpy()
    if len(distinct) < len(codes):  # trimming made some cells alike
        indices = codes[indices]
    return pd.Categorical.from_codes(indices, distinct, validate=False)


def _separator(content: bytes) -> tuple[str, int]:
    """Return the separator that splits the most lines alike, and into how many fields."""
    best, most_lines = ("\t", 1), 0
    text = content[:_SAMPLE_BYTES].decode("utf-8", "ignore")
    for separator in _SEPARATORS:
        lines = islice(csv.reader(io.StringIO(text, newline=""), delimiter=separator), 300)
        for width, count in Counter(len(line) for line in lines if len(line) > 1).most_common(1):
            if count > most_lines:
                best, most_lines = (separator, width), count
    return best


def _fields(path: Path, number: int, line: str, separator: str) -> list[str]:
    try:
        return [field.strip() for field in next(csv.reader(io.StringIO(line, newline=""), delimiter=separator))]
    except csv.Error:
        raise _unclosed_quote(path, number) from None


def _refuse_swallowed_lines(path: Path, cells: pd.DataFrame, separator: str, width: int) -> None:
    whole_line = rf"[\r\n](?:[^\r\n]*{re.escape(separator)}){{{min(max(width - 1, 1), 50)}}}"
    for _position, column in cells.items():
        if (swallowed := as_text(column).str.contains(whole_line)).any():
            raise _unclosed_quote(path, swallowed.idxmax())


def _unclosed_quote(path: Path, row: int) -> InputError:
    place = row_place(path.name, row)
    return InputError(
        _('{place}: a cell runs on over the next lines. Close or remove its quotation mark (").', place=place)
    )
