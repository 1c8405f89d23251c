"""Sorting a plant's columns into raw water, flow, doses and outlets."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.tables import Data, Samples, as_samples
from clearwell.tables.described import Column
from clearwell.water.headers import parse_header
from clearwell.water.spelling import plain

_RAW = re.compile(
    r"\b(?:raw|intake|inlet|source)(?:[ _]water)?(?:\b|_)[ _:-]*|[ _]raw$|原水|源水|进水|进厂水?", re.IGNORECASE
)
_FLOW = re.compile(r"flow|^q\b|流量|水量", re.IGNORECASE)
_DOSE = re.compile(
    r"dos(?:e|age|ing)|alum(?!in)|\bpac\b|coagulant|ozone|\bo3\b|polymer|lime|chlorine|pump|set.?point|score|投加|加药|矾|臭氧|混凝剂|加氯|设定",
    re.IGNORECASE,
)
_TREATED = re.compile(
    r"outlet|settled|residual|effluent|filtered water|finished|treated|clarified|沉后|出水|出厂|滤后|待滤|余",
    re.IGNORECASE,
)
_OZONE = re.compile(r"ozone|o3|臭氧|^residual\W*(?:mg/l\W*)?$", re.IGNORECASE)
_CUBIC_METRES_AN_HOUR = {
    r"万(?:m3|吨|t|立方米)/(?:d|日|天)": 1e4 / 24,
    r"(?:m3|t|吨|立方米)[/_](?:h|小?时)": 1,
    r"(?:m3|t|吨|立方米)[/_](?:d|日|天)": 1 / 24,
    r"m3[/_]s": 3600,
    r"\bl/s": 3.6,
    r"\bml/d|\bmld\b": 1000 / 24,
    r"\bmgd\b": 157.7255,
}


def plant_samples(data: Data) -> Samples:
    """Read records so that "Raw turbidity" is `turbidity`, and a flow is `flow`, in m³/h where it names its unit."""
    samples = as_samples(data)
    table, columns = samples.table.copy(), list(samples.columns)
    if (
        "sample_type" in table
        and {"raw", "settled"} <= set(table["sample_type"])
        and {"time", "turbidity"} <= set(table)
    ):
        settled = table[table["sample_type"] == "settled"].groupby("time")["turbidity"].mean()
        table = table[table["sample_type"] == "raw"].join(settled.rename("settled turbidity"), on="time")
        columns.append(Column("settled turbidity", "settled turbidity", unit="NTU", is_reading=True))
    for at, column in enumerate(columns):
        if not column.is_reading or column.key or _TREATED.search(column.header):
            continue
        header = parse_header(_RAW.sub("", column.header))
        if header.indicator and header.conversion and header.indicator.key not in table and not is_dose(column):
            key, (low, high) = header.indicator.key, header.indicator.range
            values = table.pop(column.name) * header.conversion.factor + header.conversion.offset
            table[key] = values.where(values.between(low, high))
            columns[at] = column._replace(name=key, key=key, unit=header.indicator.shown_unit)
        elif _FLOW.search(column.header) and not is_dose(column) and (column.name == "flow" or "flow" not in table):
            factor, table["flow"] = flow_factor(column.header), table.pop(column.name)
            if factor:
                table["flow"] *= factor
            unit = "m³/h"
            if not factor and re.search(r"[(（\[/]", column.header):  # it names a unit that is not known
                unit = column.unit or "?"
            columns[at] = column._replace(name="flow", unit=unit, assumed_unit=not factor)
    return replace(samples, table=table, columns=columns)


def flow_factor(text: str) -> float | None:
    """The factor to m³/h from the unit that a header names."""
    return next((size for unit, size in _CUBIC_METRES_AN_HOUR.items() if re.search(unit, plain(text).lower())), None)


def is_dose(column: Column) -> bool:
    return bool(_DOSE.search(column.header.replace("_", " "))) and not _TREATED.search(column.header)


def raw_water(samples: Samples) -> list[Column]:
    """What is known before dosing. A dose or a treated water's reading is a result, and must never be an input."""
    return [
        column
        for column in samples.columns
        if column.is_reading and not is_dose(column) and not _TREATED.search(column.header)
    ]


def outlet_column(samples: Samples, chemical: str) -> Column | None:
    treated = [column for column in samples.columns if column.is_reading and _TREATED.search(column.header)]
    if chemical == "ozone":
        found = [column for column in treated if _OZONE.search(column.header)]
    else:
        found = [
            column
            for column in treated
            if re.search(r"turb|ntu|浊|^(?:outlet|settled)$|coagulant|alum", column.header.lower())
            and not re.search("滤后|出厂|finished|filtered", column.header.lower())
        ]
    if len(found) > 1:
        raise InputError(_("{file} has several outlet columns. Choose one with `outlet`.", file=samples.source))
    return found[0] if found else None


def shifted(table: pd.DataFrame, name: str, seconds: float) -> np.ndarray:
    """A column as it was `seconds` after each row. Rows further apart than that, such as jar tests, keep their own."""
    if not seconds or "time" not in table or table["time"].isna().any() or table["time"].duplicated().mean() > 0.2:
        return table[name].to_numpy(float)
    spacing, offset = table["time"].diff().median(), pd.Timedelta(seconds=seconds)
    wanted = pd.DataFrame({"time": (table["time"] + offset).dt.as_unit("us")})
    return pd.merge_asof(wanted, table[["time", name]], direction="nearest", tolerance=spacing / 2)[name].to_numpy(
        float
    )
