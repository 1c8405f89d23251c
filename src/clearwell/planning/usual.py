"""The planner's usual figure, and the design flow."""

import re

import pandas as pd

from clearwell.planning.growth import kind_of
from clearwell.water.spelling import plain

_MULTIPLES = {
    r"亿|1e8|10\^?8": 1e8,
    r"百万|million|1e6|10\^?6": 1e6,
    r"万|1e4|10\^?4|10,?000": 1e4,
    r"千|thousand|1e3|10\^?3|1,?000": 1e3,
}


def multiple_in(header: str) -> float:
    """The factor that a header puts on its unit.

    >>> multiple_in("污水量(万m³)"), multiple_in("Population (thousand)"), multiple_in("sewage (m3)")
    (10000.0, 1000.0, 1.0)
    """
    text = plain(header).lower()
    return next((factor for pattern, factor in _MULTIPLES.items() if re.search(pattern, text)), 1.0)


def is_sewage(header: str) -> bool:
    return kind_of(header) is None and (
        is_peak(header) or bool(re.search("sewage|waste.?water|污水|废水", header.lower()))
    )


def is_peak(header: str) -> bool:
    return bool(re.search("peak|max|最高|最大|高峰", header.lower()))


def is_daily(header: str) -> bool:
    return is_peak(header) or bool(re.search(r"/ ?d\b|/ ?day|per.day|daily|_d$|m3d|日", plain(header).lower()))


def names_volume_unit(header: str) -> bool:
    return bool(re.search(r"m3|吨|立方米|方\)|(?:\b|\d)t\b|tonnes?", plain(header).lower()))


def usual_daily_flow(drivers: pd.DataFrame, coefficient: float) -> pd.Series | None:
    """Population x litres per head and day x discharge coefficient, in m³ a day. None where a unit is in doubt."""
    people, per_head = ([name for name in drivers if kind_of(name) == kind] for kind in ("population", "per_head"))
    if len(people) != 1 or len(per_head) != 1:
        return None
    persons, litres = drivers[people[0]] * multiple_in(people[0]), drivers[per_head[0]]
    if persons.min() < 3000 or not litres.between(30, 1000).all() or names_volume_unit(per_head[0]):
        return None
    return persons * litres / 1000 * coefficient


def with_planning_figures(
    path: pd.DataFrame, name: str, drivers: pd.DataFrame, coefficient: float, peaking: float | None
) -> pd.DataFrame:
    days = 1 if is_daily(name) else 365
    if (daily := usual_daily_flow(drivers, coefficient)) is not None and not is_peak(name):
        if names_volume_unit(name):
            path["usual"] = daily * days / multiple_in(name)
        else:
            path["usual_m3_per_day"] = daily
    if peaking:
        factor = 1 if is_peak(name) else peaking  # a peak day is not peaked again
        path["design_flow"] = path["forecast"] / days * factor
    return path
