"""From the indicators' classes to each row's grade, and the columns that explain it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from clearwell.grading.classes import NONE, Classed, Measured
from clearwell.messages import _
from clearwell.tables.grid import as_text
from clearwell.water.standards import Standard

_MAIN_POLLUTANTS = 3


def overall_rank(classed: Mapping[str, Classed], rows: int) -> np.ndarray:
    return np.max([np.full(rows, NONE, np.int8), *(item.rank for item in classed.values())], axis=0)


def labelled(standard: Standard, ranks: np.ndarray) -> Any:
    return pd.Categorical.from_codes(ranks + 1, ["", *standard.labels], validate=False)


def verdict_columns(
    standard: Standard, measured: Mapping[str, Measured], classed: Mapping[str, Classed], rows: int
) -> dict[str, Any]:
    rank = overall_rank(classed, rows)
    present = {key: item.rank != NONE for key, item in classed.items()}
    deciding = {key: present[key] & (item.rank == rank) for key, item in classed.items()}
    flagged = {key: rows_ & measured[key].doubtful for key, rows_ in deciding.items()}
    uncertain = {key: item.worst > rank for key, item in classed.items()}
    count = np.sum([np.zeros(rows, np.int16), *present.values()], axis=0, dtype=np.int16)
    doubts = [np.any([np.zeros(rows, bool), *masks.values()], axis=0) for masks in (flagged, uncertain)]
    columns = {
        "grade": labelled(standard, rank),
        "limiting": _named_where({key: mask & (rank > 0) for key, mask in deciding.items()}, rows),
        "uncertain": _named_where(uncertain, rows),
        "verdict": _spelled([rank, count, *doubts], lambda row: verdict_text(standard, *row)),
        "main_pollutants": _main_pollutants(standard, classed, rows),
        "flagged": _named_where(flagged, rows),
        "not_measured": _named_where({key: ~present.get(key, np.zeros(rows, bool)) for key in standard.items}, rows),
    }
    columns |= {name: as_text(pd.Series(columns[name])).array for name in ("grade", "limiting", "uncertain")}
    if any(measured[key].left_out.any() for key in classed):
        columns["left_out"] = _named_where({key: measured[key].left_out for key in classed}, rows)
    columns |= {f"{key}_class": labelled(standard, item.rank) for key, item in classed.items()}
    for key, item in classed.items():
        if (exceeding := item.multiple > 0).any():
            columns[f"{key}_multiple"] = np.where(exceeding, item.multiple.astype(float).round(5), np.nan)
    return columns


def grade_text(label: str) -> str:
    return {"pass": _("pass"), "fail": _("fail"), ">V": _("worse than V")}.get(label) or _("class {label}", label=label)


def verdict_text(standard: Standard, rank: int, count: int, flagged: bool, uncertain: bool) -> str:
    if rank == NONE:
        return ""
    text = _(
        "{grade} on {count} of {total} items",
        grade=grade_text(standard.labels[rank]),
        count=count,
        total=len(standard.items),
    )
    return text + flagged * _("; rests on a flagged reading") + uncertain * _("; not confirmed")


def _spelled(parts: Sequence[np.ndarray], spell: Callable[[list[Any]], str]) -> Any:
    """Write one text for each distinct combination of `parts`, which are small numbers from -1 up."""
    codes, room = np.zeros(len(parts[0]), np.int64), 1
    for part in parts:
        if (size := int(part.max(initial=0)) + 2) > 2 or part.dtype != bool or part.any():
            if room * size >= 2**62:
                codes = pd.factorize(codes)[0]
                room = int(codes.max()) + 1
            codes, room = codes * size + part + 1, room * size
    codes, distinct = pd.factorize(codes)
    examples = np.zeros(len(distinct), int)
    examples[codes] = np.arange(len(codes))
    texts = [spell(list(row)) for row in zip(*(part[examples].tolist() for part in parts), strict=True)]
    renumbered, distinct = pd.factorize(pd.array(texts, "str"))
    return pd.Categorical.from_codes(renumbered.astype(np.int32)[codes], distinct, validate=False)


def _named_where(masks: Mapping[str, np.ndarray], rows: int) -> Any:
    """For each row, the keys whose mask holds there."""
    varying = {key: mask for key, mask in masks.items() if mask.any() and not mask.all()}
    always = {key for key, mask in masks.items() if key not in varying and mask.any()}

    def spell(row: list[bool]) -> str:
        chosen = always | {key for key, holds in zip(varying, row, strict=False) if holds}
        return ", ".join(key for key in masks if key in chosen)

    return _spelled([*varying.values(), np.zeros(rows, bool)], spell)


def _main_pollutants(standard: Standard, classed: Mapping[str, Classed], rows: int) -> Any:
    """At most three items beyond the reference class: toxic ones first, then by class, then by multiple."""
    reference = standard.labels.index(standard.reference)
    keys = [key for key, item in classed.items() if (item.rank > reference).any()]
    failing = np.flatnonzero(overall_rank(classed, rows) > reference)
    scores = np.zeros((len(failing), len(keys) + 1), np.float32)
    for at, key in enumerate(keys, start=1):
        rank, multiple = classed[key].rank[failing], np.nan_to_num(classed[key].multiple[failing])
        scores[:, at] = (rank > reference) * (10 * (key in standard.toxic) + rank + multiple / (1 + multiple))
    places = np.zeros((_MAIN_POLLUTANTS, rows), np.int16)
    for place in places:
        place[failing] = scores.argmax(axis=1)
        scores[np.arange(len(failing)), place[failing]] = 0
    return _spelled(list(places), lambda row: ", ".join(keys[at - 1] for at in row if at))
