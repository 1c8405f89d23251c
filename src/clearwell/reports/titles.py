"""A table as people read it, with indicators by name and codes in their language."""

import pandas as pd

from clearwell.listings import Listing
from clearwell.messages import _, listed
from clearwell.titles import code_title, fixed_column_title
from clearwell.water.indicators import indicators

_LISTS_OF_KEYS = (
    "limiting",
    "uncertain",
    "main_pollutants",
    "flagged",
    "not_measured",
    "left_out",
    "outside_range",
    "missing",
    "input",
    "target",
)
_CODES = ("grade", "water", "warning", "recipe", "member", "method", "loop", "scheme", "sample_type")


def column_title(name: str) -> str:
    if indicator := indicators().get(name):
        return f"{indicator.name} ({indicator.shown_unit})" if indicator.shown_unit else indicator.name
    key, _joint, part = name.rpartition("_")
    if key in indicators() and part in ("class", "multiple", "count", "flag"):
        parts = {"class": _("class"), "multiple": _("multiple"), "count": _("readings"), "flag": _("flag")}
        return f"{indicators()[key].name}: {parts[part]}"
    return fixed_column_title(name)


def for_people(table: pd.DataFrame) -> pd.DataFrame:
    texts = pd.DataFrame(dict(zip(table, Listing("", table, {}).texts(), strict=True)))
    for name in texts:
        if name in _LISTS_OF_KEYS:
            texts[name] = [
                listed((indicators()[key].name if key in indicators() else key for key in text.split(", ")), 8)
                for text in texts[name]
            ]
        elif name in _CODES or str(name).endswith(("_grade", "_class")):
            texts[name] = texts[name].map(code_title)
    return texts.set_axis([column_title(str(name)) for name in texts], axis=1)
