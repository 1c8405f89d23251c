"""The limit that a forecast warns of."""

from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, PlainSerializer

from clearwell.messages import _
from clearwell.tables.described import Column
from clearwell.tables.settings_files import limits_under_header
from clearwell.water.standards import Limit, Standard


@dataclass(frozen=True)
class WarningLimit:
    """The range that the target should stay in, and the chance of leaving it that calls for action."""

    low: float
    high: float
    threshold: float = 0.5
    action: str = ""
    unit: str = ""
    # Where the range comes from a standard: its class, its title, and the water that it is for.
    grade: str | None = None
    standard: str | None = None
    water: str | None = None

    @classmethod
    def one_sided(cls, value: float, is_minimum: bool, unit: str) -> Self:
        return cls(value, np.inf, unit=unit) if is_minimum else cls(-np.inf, value, unit=unit)

    def with_advice(self, threshold: float | None, action: str | None) -> Self:
        """None leaves either as it is."""
        return replace(
            self,
            threshold=self.threshold if threshold is None else float(threshold),
            action=self.action if action is None else action,
        )

    @property
    def is_minimum(self) -> bool:
        return bool(self.high == np.inf)

    def crossed(self, values: Any) -> Any:
        return (values < self.low) | (values > self.high)

    @property
    def text(self) -> str:
        if np.isfinite([self.low, self.high]).all():
            return _("outside {low:g} to {high:g}", low=self.low, high=self.high)
        if self.high < np.inf:
            return _("above {high:g}", high=self.high)
        return _("below {low:g}", low=self.low)

    @property
    def description(self) -> str:
        """With its unit, and the class and standard that it came from."""
        text = f"{self.text} {self.unit}".strip()
        if self.standard is None:
            return text
        title = standard_title(self.standard, self.water)
        if self.grade == "pass":
            return _("{range}, the limit in {standard}", range=text, standard=title)
        return _("{range}, the limit of class {grade} in {standard}", range=text, grade=self.grade, standard=title)

    def remark(self, name: str) -> str:
        return _(
            "Limit: {name} crosses it when {range}. A chance of {threshold:g}% makes a warning.",
            name=name,
            range=self.description,
            threshold=100 * self.threshold,
        )


def _without_infinity(limit: WarningLimit) -> dict[str, Any]:
    return {name: value for name, value in asdict(limit).items() if value not in (np.inf, -np.inf)}


def _with_both_sides(stored: Any) -> Any:
    return {"low": -np.inf, "high": np.inf} | stored if isinstance(stored, dict) else stored


# As a model file holds it, since JSON has no infinity.
StoredLimit = Annotated[WarningLimit, BeforeValidator(_with_both_sides), PlainSerializer(_without_infinity)]


def standard_title(title: str, water: str | None) -> str:
    """The limits for lakes differ from those for rivers under one title."""
    return _("{standard} for lakes and reservoirs", standard=title) if water == "lake" else title


def limits_of(target: Column, rules: Standard, sample_type: str | None = None) -> list[Limit]:
    """In the column's own unit. There are several where they differ by sample type, and none is named."""
    by_item = {**rules.limits, **rules.beside}
    if not target.measures:
        by_type = by_item.get(target.name, {})
        return [by_type[sample_type]] if sample_type and sample_type in by_type else list(by_type.values())
    by_type = limits_under_header(rules, target)
    if by_type:
        return list(by_type.values())
    by_type = by_item.get(target.measures, {})
    stage = "finished" if target.stage == "effluent" else target.stage
    limits = [by_type[stage]] if stage in by_type else by_type.values()
    return [Limit(target.in_own_unit(limit.low), target.in_own_unit(limit.high)) for limit in limits]
