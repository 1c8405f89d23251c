"""Putting the user's own columns beside a result's."""

from collections.abc import Collection, Iterable

import pandas as pd

from clearwell.listings import Heading
from clearwell.tables import Samples
from clearwell.tables.wording import key_headings


def row_keys(samples: Samples) -> pd.DataFrame:
    """What identifies each row, the station and the time first."""
    keys = samples.identifiers
    first = [name for name in ("station", "time") if name in keys]
    return keys[[*first, *keys.columns.drop(first)]]


def row_key_headings(names: Iterable[str]) -> dict[str, Heading]:
    return {name: Heading(name, format="plain") for name in names} | key_headings()


def free_names(names: Collection[str], taken: Collection[str]) -> dict[str, str]:
    """A user's column may have the name of one of the result's, and must not replace it.

    >>> free_names(["id", "score", "score_"], ["score"])
    {'id': 'id', 'score': 'score__', 'score_': 'score_'}
    """
    freed = {}
    for name in names:
        free = name
        while free in taken or (free != name and free in names):
            free += "_"
        freed[name] = free
    return freed
