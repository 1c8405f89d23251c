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
from clearwell.tables.grid import Sheet, row_place
from clearwell.tables.options import require_size

_SEPARATORS = ("\t", ";", "|", ",", "，")  # on a tie the earlier wins, since commas also mark decimals
_SAMPLE_CHARACTERS = 100_000


def read_delimited(path: Path, text: str) -> Sheet:
    if not text or text.isspace():
        raise InputError(_("{file} is empty.", file=path.name))
    text = re.sub(r"\Asep=.(?=[\r\n])", "", text)
    separator, width = _separator(text)
    if separator == "，":
        text, separator = text.replace("，", ","), ","
    elif width == 1:  # columns lined up with spaces; a clock time stays with its date, and a unit with its name
        text = re.sub(r"(?<=\S)(?:(?<!\d) +(?![ (（\[])| +(?![ (（\[]|\d{1,2}:\d\d))", "\t", text)
        separator, width = _separator(text)
    lines = max(text.count("\n"), text.count("\r"))
    require_size(path.name, lines, width)

    odd_lines: dict[int, str] = {}

    def keep_aside(line: Any) -> str:
        odd_lines[line.number] = line.text
        return "skip"

    names = [str(column) for column in range(width)]
    content = (text + "\n").encode("utf-8")
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        # Only a single thread numbers the lines that it keeps aside.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=keep_aside
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    numbers = np.delete(np.arange(1, len(table) + len(odd_lines) + 1), np.array(list(odd_lines), int) - 1)
    trimmed = {at: pd.array(pc.utf8_trim_whitespace(column), dtype="str") for at, column in enumerate(table.columns)}
    cells, field_counts = pd.DataFrame(trimmed, index=numbers), pd.Series(width, index=numbers)
    if odd_lines:
        rows = [_fields(path, number, line, separator) for number, line in odd_lines.items()]
        require_size(path.name, lines, max(map(len, rows)))
        cells = pd.concat([cells, pd.DataFrame(rows, index=list(odd_lines), dtype="str")]).fillna("").sort_index()
        field_counts = pd.concat([field_counts, pd.Series(map(len, rows), index=list(odd_lines))]).sort_index()
    if len(cells) < lines:
        _refuse_swallowed_lines(path, cells, separator, width)
    return Sheet(path.name, path.stem, cells, separator, field_counts)


def _separator(text: str) -> tuple[str, int]:
    """Return the separator that splits the most lines alike, and into how many fields."""
    best = (0, "\t", 1)
    for separator in _SEPARATORS:
        lines = islice(csv.reader(io.StringIO(text[:_SAMPLE_CHARACTERS], newline=""), delimiter=separator), 300)
        for width, count in Counter(len(line) for line in lines if len(line) > 1).most_common(1):
            if count > best[0]:
                best = (count, separator, width)
    return best[1:]


def _fields(path: Path, number: int, line: str, separator: str) -> list[str]:
    try:
        return [field.strip() for field in next(csv.reader(io.StringIO(line, newline=""), delimiter=separator))]
    except csv.Error:
        raise _unclosed_quote(path, number) from None


def _refuse_swallowed_lines(path: Path, cells: pd.DataFrame, separator: str, width: int) -> None:
    whole_line = rf"[\r\n](?:[^\r\n]*{re.escape(separator)}){{{min(max(width - 1, 1), 50)}}}"
    for _position, column in cells.items():
        if (swallowed := column.str.contains(whole_line)).any():
            raise _unclosed_quote(path, swallowed.idxmax())


def _unclosed_quote(path: Path, row: int) -> InputError:
    place = row_place(path.name, row)
    return InputError(
        _('{place}: a cell runs on over the next lines. Close or remove its quotation mark (").', place=place)
    )
