"""What a column beside the results says of each: beyond the method's range, or not to be used."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clearwell.tables import words
from clearwell.tables.cells import parse_cell
from clearwell.tables.grid import distinct_cells
from clearwell.tables.hints import cell_hints, header_hints, scheme_of
from clearwell.tables.quality_codes import good_qualities, is_quality_code

REJECTED, MAINTENANCE = "rejected", "maintenance"
_MOST_CODES = 40  # a column with more distinct cells is no list of codes
_YES, _NO = ("y", "yes", "true", "1", "是"), ("n", "no", "false", "0", "否")
_HJ_212 = {"n", "f", "m", "s", "d", "c", "t", "b"}  # N is normal; the others are faults, maintenance and the like
_LABORATORY = {"", "=", "u", "uj", "j", "b", "e", "r", "l"}
_STORET = {"k", "l", "u", "j", "a", "e", "q"}
# For a header that asks a question: the answers that mean something, and what they mean.
_ANSWERS = {"undetected": (_YES, "<"), "detected": (_NO, "<"), "doubted": (_YES, REJECTED), "valid": (_NO, REJECTED)}


@dataclass(frozen=True)
class Qualifiers:
    """`meanings` has "<", ">", `REJECTED`, `MAINTENANCE` or "" for each distinct cell, or None if it is not known."""

    codes: np.ndarray
    meanings: list[str | None]
    note: str = ""

    def rows(self, meaning: str | None) -> np.ndarray:
        return np.array([own == meaning for own in self.meanings], bool)[self.codes]

    @property
    def say_something(self) -> bool:
        return any(self.meanings)

    @property
    def are_all_known(self) -> bool:
        return None not in self.meanings


def names_qualifiers(header: str) -> bool:
    return scheme_of(header) is not None or any(
        header_hints(kind, header) for kind in ("qualifier", "quality", *_ANSWERS)
    )


def read_qualifiers(header: str, column: pd.Series, values: pd.Series) -> Qualifiers:
    """`values` are the results that the column qualifies."""
    codes, distinct = distinct_cells(column)
    cells = [cell.lower() for cell in distinct]
    said = set(cells) - {""}
    if (scheme := scheme_of(header)) is not None:
        return Qualifiers(codes, [_by_scheme(scheme, cell) for cell in cells])
    for question, (answers, meaning) in _ANSWERS.items():
        if header_hints(question, header) and said & {*_YES, *_NO}:
            known = dict.fromkeys(("", *_YES, *_NO), "") | dict.fromkeys(answers, meaning)
            return Qualifiers(codes, list(map(known.get, cells)))
    if header_hints("quality", header) and said and all(map(is_quality_code, said)):
        is_good, note = good_qualities(header, codes, cells, values)
        return Qualifiers(codes, ["" if good else REJECTED for good in is_good], note)
    if ("n" in said or header_hints("hj_212", header)) and len(said) == len(cells) and said <= _HJ_212:
        return Qualifiers(codes, ["" if cell == "n" else REJECTED for cell in cells])
    if "k" in said and said <= _STORET:  # where an L is more, not less
        return Qualifiers(codes, [{"k": "<", "l": ">"}.get(cell) or _meaning(cell) for cell in cells])
    return Qualifiers(codes, list(map(_meaning, cells)))


def _by_scheme(scheme: dict[str, str], cell: str) -> str | None:
    return next((meaning for code, meaning in scheme.items() if re.fullmatch(code, cell)), None) if cell else ""


def _meaning(cell: str) -> str | None:
    """A cell may hold several codes, as in USGS's "A:<"."""
    whole = _one_meaning(cell)
    codes = re.split(r"[:,;]\s*|\s", cell)
    if whole is not None or max(map(len, codes)) > 3:
        return whole
    meanings = list(map(_one_meaning, codes))
    for gravest in (REJECTED, "<", ">", None):
        if gravest in meanings:
            return gravest
    return ""


def _one_meaning(code: str) -> str | None:
    if sign := qualifier_sign(code):
        return sign
    if cell_hints("bad", code):
        return REJECTED
    if words.says("out_of_service", code):
        return MAINTENANCE
    return "" if not code or cell_hints("good", code) else None


def qualifier_sign(text: str) -> str:
    """Turn a qualifier cell into "<", ">" or ""."""
    text = text.strip().lower()
    cell = parse_cell(text)
    says_not_detected = cell.value == 0 and cell.qualifier == "<"
    if says_not_detected or re.fullmatch(r"[<＜≤]=?w?|l|uj?|lt|bdl|less than|小于|.*below.*limit.*", text):
        return "<"
    return ">" if re.fullmatch(r"[>＞≥]=?|gt|greater than|大于|.*above.*limit.*", text) else ""


def holds_signs(cells: Sequence[str]) -> bool:
    """Whether a column's distinct cells are qualifiers, whatever its header. A U among U and D may be upstream."""
    if len(cells) > _MOST_CODES or any(re.search(r"\d", cell) for cell in cells):
        return False
    lowered = {cell.lower() for cell in cells}
    has_plain_sign = any(qualifier_sign(cell) for cell in lowered - _LABORATORY)
    has_laboratory_codes = lowered <= _LABORATORY and bool(lowered & {"", "="}) and bool(lowered & {"u", "uj"})
    return has_plain_sign or has_laboratory_codes


def holds_qualities(cells: Sequence[str]) -> bool:
    """Whether a column's distinct cells are a historian's Good and Bad."""
    said = [cell.lower() for cell in cells[: _MOST_CODES + 1] if cell]
    if len(cells) <= _MOST_CODES and any(cell_hints("refused", cell) for cell in said):
        return True
    are_known = all(_one_meaning(cell) is not None for cell in said)
    return are_known and any(cell.startswith(("good", "bad")) for cell in said)
