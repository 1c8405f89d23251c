"""Checking what the user asked for, and finding it in their table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from clearwell.durations import DAY, Duration
from clearwell.errors import InputError
from clearwell.learning.rereading import KeptCorrections
from clearwell.messages import _
from clearwell.series.grid import Series
from clearwell.series.steps import MAX_HORIZON
from clearwell.tables import Samples
from clearwell.tables.selection import Names, as_names, numeric_column


@dataclass(frozen=True)
class Request:
    """Which series to forecast, how far, and by what; `forecast` explains each."""

    horizon: Duration | None
    station: str | None
    sample_type: str | None
    step: Duration | None
    known_ahead: Names
    recipe: str
    settings: Mapping[str, Any] | None
    seed: int
    now: Any = None
    corrections: KeptCorrections = field(default_factory=KeptCorrections)  # how the table was read

    def __post_init__(self) -> None:
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(_("`seed` takes a whole number from 0 up."))
        if not isinstance(self.recipe, str):
            raise InputError(_("`recipe` takes a recipe's name."))
        if not isinstance(self.settings, Mapping | None):
            raise InputError(_("`settings` takes names, each with its value."))

    def inputs_ahead(self, samples: Samples) -> list[str]:
        return [numeric_column(samples, name).name for name in as_names(self.known_ahead)]

    def steps(self, series: Series) -> int:
        """The horizon in steps. By default a day for sub-daily readings, a week for daily ones, and else 3 steps."""
        cycles = series.step.cycles
        default = min(cycles[0], 96) if cycles and series.step.length <= DAY else 3
        steps = default if self.horizon is None else series.step.count(self.horizon)
        if steps > MAX_HORIZON:
            raise InputError(
                _(
                    "The horizon is {steps:,} steps of {step}; the limit is {most}. Shorten `horizon`, or give a "
                    "longer `step`.",
                    steps=steps,
                    step=series.step.text(),
                    most=MAX_HORIZON,
                )
            )
        return steps


def targets_in(samples: Samples, target: Names | None) -> list[str]:
    """The table's own names for the targets, each once."""
    wanted = as_names(target)
    if not wanted:
        raise InputError(_("Say what to forecast with `target`."))
    names = [numeric_column(samples, name).name for name in wanted]
    samples.require_time()
    return list(dict.fromkeys(names))


def require_workers(workers: int | None, scheduler: str | None) -> None:
    if workers is not None and (not isinstance(workers, Integral) or workers < 1):
        raise InputError(_("`workers` takes a whole number from 1 up."))
    if not isinstance(scheduler, str | None):
        raise InputError(_("`scheduler` takes an address, such as 127.0.0.1:8786."))
