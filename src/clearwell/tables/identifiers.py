"""Which of a file's own columns tell one sample from another."""

import re

import pandas as pd

from clearwell.tables import words
from clearwell.tables.described import KEYS, Column
from clearwell.tables.flags import SUFFIX

ID_WORDS = re.compile(
    r"(?:^|[\W_])(?:id|no|nr|code|serial|index|number|uuid)\.?$|^unnamed|编号|序号|编码|代码|单号", re.IGNORECASE
)
_REMARK_WORDS = re.compile(
    r"remark|comment|note|description|weather|observ|analyst|operator|备注|说明|描述|情况|天气|结论|人员?$",
    re.IGNORECASE,
)
_CODE = r"(?=.*\d)[\w#/.-]{1,40}"
_NAME = r"[^\s,;.!?，；。！？]{1,16}(?: [^\s,;.!?]{1,16}){0,2}"
_JUDGED_ROWS = 1000


def identifies(column: Column, values: pd.Series) -> bool:
    if column.key or column.name.endswith(SUFFIX) or not values.notna().any():
        return False
    if column.role in (*KEYS, "id", "station_code", "water_body", "area", "depth"):
        return True
    if column.role or column.unit:
        return False
    some = values.dropna().iloc[:_JUDGED_ROWS]
    is_text = values.dtype.kind == "O"
    if words.names_a_number(column.header):
        return is_text or _are_whole(some)
    if ID_WORDS.search(column.header):  # an "index" or a "number" may be measured, too
        return some.is_unique and (is_text or _are_whole(some))
    if not is_text or _REMARK_WORDS.search(column.header):
        return False
    return _look_like_names(some.astype("str")) and values.notna().mean() > 0.9


def _are_whole(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf" and not (values % 1).any()


def _look_like_names(texts: pd.Series) -> bool:
    """Codes, or short names that all differ. A lone word differs from nothing, so it shows nothing."""
    if not texts.is_unique:
        return False
    if all(re.fullmatch(_CODE, text) for text in texts):
        return True
    return len(texts) > 1 and all(re.fullmatch(_NAME, text) for text in texts)
