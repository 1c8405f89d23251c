"""`grade`."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from clearwell.errors import InputError
from clearwell.grading.cautions import cautions_about
from clearwell.grading.classes import Measured, Rules, with_sums
from clearwell.grading.indices import TROPHIC, trophic_columns
from clearwell.grading.periods import Assessed
from clearwell.grading.register import looked_up, read_register, register_name
from clearwell.grading.results import Grades
from clearwell.grading.verdicts import labelled, verdict_columns
from clearwell.messages import _, listed
from clearwell.output import PathLike
from clearwell.parameters import mentions, parameter
from clearwell.tables import Data, Samples, as_samples
from clearwell.tables.blocks import is_blank
from clearwell.tables.grid import where_distinct
from clearwell.tables.options import column_as
from clearwell.tables.settings_files import find_standard
from clearwell.tables.words import sample_type_of
from clearwell.water.headers import parse_header
from clearwell.water.indicators import indicators
from clearwell.water.spelling import squash
from clearwell.water.standards import Limit, Standard, standard_named
from clearwell.water.units import conversion


def grade(
    data: Data,
    standard: Standard | PathLike | pd.DataFrame = "gb3838",
    *,
    lake: str | Sequence[str] = (),
    register: PathLike | pd.DataFrame | None = None,
    period: str | None = None,
    sample_type: str | None = None,
    recipe: str | None = None,
    seed: int = 0,
) -> Grades:
    """Grade each sample by a built-in standard, or by a table of the user's own limits.

    `lake` names the stations that are lakes or reservoirs; a `register` can say that too, with each station's city,
    basin and target. `period`, "month" or "year", sets the summaries in `.details`. `sample_type`, "finished" or
    "tap", stands for rows that give none. A `recipe` adds `network_grade`, which has no legal standing.
    """
    samples = as_samples(data)
    table = samples.table
    with _about("standard"):
        chosen = _in_units_as_read(find_standard(standard), samples)
    _require_period(samples, period)
    _require_known_cod(samples, chosen)
    with _about("register"):
        entries = None if register is None else read_register(register, chosen)
    rules = _rules(samples, chosen, [lake] if isinstance(lake, str) else lake, entries, sample_type)
    also = standard_named(chosen.also) if chosen.also else None

    names = {key: name for key in _items_used(chosen, also) if (name := _column_for(samples, key))}
    cautions = cautions_about(samples, chosen, entries, list(names.values()))
    blank = is_blank(table)
    measured = with_sums({key: _measured(table, name, blank) for key, name in names.items()}, chosen)
    classed = {key: rules.classify(key, measured[key]) for key in chosen.limits if key in measured}
    keys = table.filter(["time", "station", "sample_type"]).reset_index(drop=True)
    columns = verdict_columns(chosen, measured, classed, len(table))
    columns |= {
        f"{key}_class": labelled(chosen, rules.classify(key, measured[key], "beside").rank)
        for key in chosen.beside
        if key in measured
    }
    if also:
        source_rules = replace(rules, river=also, lake=also)
        columns |= {
            f"{key}_class": labelled(also, source_rules.classify(key, measured[key]).rank)
            for key in also.limits
            if key in measured
        }
    columns |= trophic_columns({key: item.values for key, item in measured.items()})
    if chosen.water:
        columns["water"] = pd.Categorical.from_codes(rules.is_lake.astype(np.int8), ["river", "lake"])
    if recipe:
        from clearwell.grading.network import network_grades

        columns["network_grade"] = network_grades(rules, {key: measured[key] for key in classed}, recipe, seed)
        cautions.append(
            _("The network's grade (1 is class I) weighs all indicators together. It has no legal standing.")
        )
    identifiers = _identifiers(samples, taken=columns)
    return Grades(
        table=pd.DataFrame(identifiers | columns, copy=False).set_axis(table.index),
        notes=samples.provenance,
        cautions=cautions,
        samples=samples,
        identifiers=list(identifiers),
        assessed=Assessed(keys, measured, classed, rules),
        period=period,
        register=entries,
        register_name=None if register is None else register_name(register),
    )


@contextmanager
def _about(name: str) -> Iterator[None]:
    """Say which parameter gave the file that is at fault, since a grading takes up to three."""
    try:
        yield
    except InputError as error:
        if any(mention.name == name for mention in mentions(str(error))):
            raise
        raise InputError(_("{option}: {problem}", option=parameter(name), problem=error)) from None


def _require_period(samples: Samples, period: str | None) -> None:
    if period is None:
        return
    if period not in ("month", "year"):
        raise InputError(
            _(
                "Samples cannot be summed up by {text!r}. Give {month} or {year}.",
                text=period,
                month=parameter("period", "month"),
                year=parameter("period", "year"),
            )
        )
    try:
        samples.require_time()
    except InputError as error:
        raise InputError(_("{problem} Or grade each sample alone, without `period`.", problem=error)) from None


def _items_used(standard: Standard, also: Standard | None) -> list[str]:
    keys = [*standard.limits, *standard.beside]
    if also:
        keys += also.limits
    if standard.water:
        keys += TROPHIC
    return list(dict.fromkeys(keys))


def _identifiers(samples: Samples, taken: Collection[str]) -> dict[str, pd.Series]:
    """A column of the user's that has the name of one of ours is numbered, as the reader numbers a repeated header."""
    found: dict[str, pd.Series] = {}
    for name, column in samples.identifiers.reset_index(drop=True).items():
        free, number = str(name), 1
        while free in taken or free in found:
            number += 1
            free = f"{name} #{number}"
        found[free] = column
    return found


def _in_units_as_read(standard: Standard, samples: Samples) -> Standard:
    """A limit may go by a header that the user has corrected to an indicator, whose values were then converted."""
    limits = {}
    for name, limit in standard.limits.items():
        column = None if name in indicators() else samples.find(name)
        if column is None or column.indicator is None:
            limits[name] = limit
            continue
        unit = parse_header(name).unit or column.file_unit or column.indicator.unit
        change = conversion(unit, column.indicator.unit)
        if change is None or column.key in standard.limits:
            raise InputError(_("Write the limit for {name} once, as {indicator}.", name=name, indicator=column.label))
        low, high = (side * change.factor + change.offset for side in (limit[""].low, limit[""].high))
        limits[column.indicator.key] = {"": Limit(low, high)}
    return replace(standard, limits=limits)


def _column_for(samples: Samples, key: str) -> str | None:
    if key in indicators():
        return key if any(column.key == key for column in samples.columns) and key in samples.table else None
    column = samples.find(key)
    return column.name if column and column.is_reading else None


def _measured(table: pd.DataFrame, name: str, blank: np.ndarray) -> Measured:
    measured = Measured.of(table, name)
    return replace(measured, values=np.where(blank, np.nan, measured.values)) if blank.any() else measured


def _require_known_cod(samples: Samples, standard: Standard) -> None:
    header = samples.unsure_cod
    if header and {"cod", "codmn"} & set(standard.limits):
        raise InputError(
            _(
                "{file}: {name!r} is mostly under 10 mg/L, so it may be the permanganate index and not dichromate COD, "
                "and the two grade differently. Say which with {codmn} or {cod}.",
                file=samples.source,
                name=header,
                codmn=column_as("codmn", header),
                cod=column_as("cod", header),
            )
        )


def _rules(
    samples: Samples, standard: Standard, lakes: Sequence[str], register: pd.DataFrame | None, sample_type: str | None
) -> Rules:
    table = samples.table
    is_lake = np.full(len(table), standard.water == "lake")
    stations: Any = table["station"] if "station" in table else pd.Series("", table.index, "str")
    if register is not None and "station" not in table:
        raise InputError(
            _(
                "{file} names no stations to look up in `register`. Name their column with {option}.",
                file=samples.source,
                option=column_as("station"),
            )
        )
    if lakes and "station" not in table:
        raise InputError(
            _(
                "{file} names no stations for `lake` to choose from. If it is all from a lake, give {option}.",
                file=samples.source,
                option=parameter("standard", "gb3838-lake"),
            )
        )
    if register is not None:
        water = looked_up(register, stations)["water"]
        is_lake = np.where(water == "", is_lake, water == "lake")
    for name in lakes:
        if not (named := where_distinct(stations, lambda station, name=name: squash(station) == squash(name))).any():  # type: ignore[misc]
            raise InputError(
                _(
                    "{file} has no {wish!r} for {option}. It has: {names}.",
                    file=samples.source,
                    wish=name,
                    option="`lake`",
                    names=listed(stations.unique(), 30),
                )
            )
        is_lake |= named
    if sample_type and sample_type_of(sample_type) not in ("finished", "tap"):
        raise InputError(_("`sample_type` is finished water or tap water, not {text!r}.", text=sample_type))
    types = table["sample_type"] if "sample_type" in table else pd.Series("", table.index, "str")
    if not standard.water:
        types = types.mask(types == "", stations if sample_type is None else sample_type)  # a point may be named 出厂水
        return Rules(standard, standard, np.zeros(len(table), bool), types)
    family = standard.key.removesuffix("-lake")
    return Rules(standard_named(family), standard_named(f"{family}-lake"), is_lake, types)
