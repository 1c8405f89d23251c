"""From the options that set a limit, and the limit that a saved model has, to the one that holds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from typing import TypeAlias

import numpy as np
import pandas as pd

from clearwell.errors import InputError
from clearwell.forecasting.limits import WarningLimit, limits_of
from clearwell.messages import _, listed
from clearwell.output import PathLike
from clearwell.parameters import parameter
from clearwell.tables.described import Column
from clearwell.tables.samples import Samples
from clearwell.tables.settings_files import find_standard
from clearwell.tables.suggestions import likely_keys
from clearwell.water.headings import indicator_name
from clearwell.water.indicators import BAD_EITHER_WAY, LOW_IS_BAD
from clearwell.water.spelling import squash
from clearwell.water.standards import Standard

LimitOption = float | str | Mapping[str, float | str] | None
StandardOption: TypeAlias = Standard | PathLike | pd.DataFrame

_NEARLY_ALL = 0.75
_FAR_OVER_STANDARDS = 10


@dataclass(frozen=True)
class LimitOptions:
    """As `forecast` takes them. None is an option that was not given."""

    limit: LimitOption
    standard: StandardOption
    below: bool | None
    threshold: float | None
    action: str | None

    def __post_init__(self) -> None:
        if self.threshold is not None and (not isinstance(self.threshold, Real) or not 0 < self.threshold < 1):
            raise InputError(_("`threshold` is a chance between 0 and 1, such as 0.3."))
        if not isinstance(self.below, bool | np.bool_ | None):
            raise InputError(_("`below` takes yes or no."))
        if not isinstance(self.action, str | None):
            raise InputError(_("`action` takes text."))

    def by_target(self, samples: Samples, targets: list[str]) -> dict[str, float | str]:
        """The number or class given for each target. A class covers every target that the standard limits."""
        if self.limit is None:
            return {}
        if isinstance(self.limit, Mapping):
            given = {samples.column(name).name: value for name, value in self.limit.items()}
            if strays := [name for name in given if name not in targets]:
                raise InputError(_("`limit` names {name}, which is not a target.", name=indicator_name(strays[0])))
            return {name: given[name] for name in targets if given.get(name) is not None}
        if len(targets) == 1:
            return {targets[0]: self.limit}
        if _number(self.limit) is not None:
            raise InputError(_("With several targets, give `limit` as a class, or as one number for each target."))
        rules = find_standard(self.standard)
        limited = [name for name in targets if limits_of(samples.column(name), rules)]
        return dict.fromkeys(limited or targets, self.limit)

    def among(self, samples: Samples, targets: list[str], name: str) -> "LimitOptions":
        """As they hold for one of several targets. `below` is meant for those whose direction is open, if any is."""
        open_ones = [target for target in targets if not _has_direction(samples.column(target))]
        return replace(self, below=None) if open_ones and name not in open_ones else self

    def resolved(
        self,
        samples: Samples,
        name: str,
        given: float | str | None,
        sample_type: str | None,
        saved: WarningLimit | None,
    ) -> WarningLimit | None:
        """The limit for one target. Whatever is not given stays as it was `saved`."""
        if given is not None:
            limit = self._range(samples, samples.column(name), given, sample_type, saved)
        elif saved and saved.standard is None and self.below is not None:
            limit = WarningLimit.one_sided(saved.low if saved.is_minimum else saved.high, self.below, saved.unit)
        elif saved:
            limit = saved
        else:
            return None
        if saved:
            limit = limit.with_advice(saved.threshold, saved.action)
        return limit.with_advice(self.threshold, self.action)

    def _range(
        self, samples: Samples, target: Column, given: float | str, sample_type: str | None, saved: WarningLimit | None
    ) -> WarningLimit:
        value = _number(given)
        if value is None:
            return _of_class(target, str(given), find_standard(self.standard), sample_type)
        _require_unit_of_readings(target, value)
        if self.below is not None:
            below = bool(self.below)
        elif saved and saved.standard is None and target.holds not in BAD_EITHER_WAY:
            below = saved.is_minimum
        else:
            below = _low_is_bad(target, value, samples.table[target.name])
        return WarningLimit.one_sided(value, below, target.unit)


def _number(limit: object) -> float | None:
    """None for other text, which may be a class."""
    if isinstance(limit, str):
        try:
            value = float(limit)
        except ValueError:
            return None
    elif isinstance(limit, Real | Decimal) and not isinstance(limit, bool):
        value = float(limit)
    else:
        value = np.nan
    if not np.isfinite(value):
        raise InputError(_("`limit` takes a number or a class, such as 6 or III."))
    return value


def _require_unit_of_readings(target: Column, value: float) -> None:
    """A column in µg/L is read in mg/L, and a limit that was meant in the file's unit would never be reached."""
    if not target.key or not target.file_unit or squash(target.file_unit) == squash(target.unit):
        return
    limits = [limit for name in ("gb3838", "gb5749") for limit in limits_of(target, find_standard(name))]
    if limits and value > _FAR_OVER_STANDARDS * max(max(limit.high) for limit in limits):
        raise InputError(
            _(
                "{name} is in {file_unit} in the file, and is read in {unit}. Give `limit` in {unit}: {limit:g} is far "
                "above any standard's.",
                name=indicator_name(target.name),
                file_unit=target.file_unit,
                unit=target.unit,
                limit=value,
            )
        )


def _has_direction(target: Column) -> bool:
    return bool(target.holds) and target.holds not in ("temp", *BAD_EITHER_WAY)


def _low_is_bad(target: Column, value: float, readings: pd.Series) -> bool:
    if target.holds in BAD_EITHER_WAY:
        return bool(value < target.in_own_unit(BAD_EITHER_WAY[target.holds]))
    if _has_direction(target):
        return target.holds in LOW_IS_BAD
    may_have_a_floor = any(key in (*LOW_IS_BAD, *BAD_EITHER_WAY) for key in likely_keys(target)[:1])
    if may_have_a_floor or (readings.dropna() > value).mean() >= _NEARLY_ALL:
        raise InputError(
            _(
                "Nothing says which way is bad for {name}. Give {below} if it must stay above {limit:g}, or {above} if "
                "it must stay under.",
                name=indicator_name(target.name),
                limit=value,
                below=parameter("below", value=True),
                above=parameter("below", value=False),
            )
        )
    return False


def _of_class(target: Column, label: str, rules: Standard, sample_type: str | None) -> WarningLimit:
    rank = rules.rank_of(label)
    if rank is None or rank == len(rules.classes):
        raise _no_such_class(rules)
    limits = limits_of(target, rules, sample_type)
    if not limits:
        raise InputError(
            _(
                "{standard} has no limit for {name}. Give `limit` as a number, or name the indicator with `columns`.",
                standard=rules.title,
                name=indicator_name(target.name),
            )
        )
    return WarningLimit(
        low=float(max(limit.low[rank] for limit in limits)),
        high=float(min(limit.high[rank] for limit in limits)),
        unit=target.unit,
        grade=rules.classes[rank],
        standard=rules.title,
        water=rules.water or None,
    )


def _no_such_class(rules: Standard) -> InputError:
    if list(rules.classes) == ["pass"]:
        return InputError(
            _('{standard} has no classes. Give `limit="pass"` for its limit, or a number.', standard=rules.title)
        )
    return InputError(
        _(
            "`limit` takes a number, or a class of {standard}: {classes}.",
            standard=rules.title,
            classes=listed(rules.classes),
        )
    )
