"""The forecast model as its users hold it."""

from collections.abc import Mapping
from typing import Any, Self

from clearwell.durations import Duration
from clearwell.forecasting.forecaster import Forecaster
from clearwell.forecasting.limits import LimitOption, StandardOption, limits_for
from clearwell.forecasting.request import Names, Request, as_names, require_workers, targets_in
from clearwell.forecasting.results import Forecast
from clearwell.forecasting.reuse import forecast_again, require_target
from clearwell.learning.recipes import AUTO
from clearwell.output import PathLike
from clearwell.tables import Data, as_samples


class ForecastModel(Forecaster):
    """A fitted forecaster for one target at one station, which can be saved and used on new readings."""

    def predict(
        self,
        data: Data,
        *,
        target: Names | None = None,
        horizon: Duration | None = None,
        station: str | None = None,
        sample_type: str | None = None,
        step: Duration | None = None,
        known_ahead: Names = (),
        limit: LimitOption = None,
        standard: StandardOption = "gb3838",
        below: bool | None = None,
        threshold: float = 0.5,
        action: str = "",
        recipe: str = AUTO,
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
        workers: int | None = None,
        scheduler: str | None = None,
        save: PathLike | None = None,
    ) -> Forecast[Self]:
        """Forecast from new readings. The keywords are those of `clearwell.forecast`.

        The model keeps its own `recipe`, `settings`, `step`, `seed` and `known_ahead`; a note names any that differ.
        """
        require_workers(workers, scheduler)
        request = Request(horizon, station, sample_type, step, known_ahead, recipe, settings, seed)
        samples = as_samples(data)
        targets = targets_in(samples, as_names(target) or self.target)
        require_target(self, targets)
        limits = limits_for(samples, targets, limit, standard, below, threshold, action)
        result = forecast_again(self, samples, request, limits.get(self.target))
        if save is not None:
            self.save(save)
        return result
