"""The forecast model as its users hold it."""

from collections.abc import Mapping
from typing import Any, Self

from clearwell.durations import Duration
from clearwell.forecasting.forecaster import Forecaster
from clearwell.forecasting.limit_options import LimitOption, LimitOptions, StandardOption
from clearwell.forecasting.matching import require_target, target_for
from clearwell.forecasting.observing import Observer, Register
from clearwell.forecasting.request import Request, require_workers, targets_in
from clearwell.forecasting.results import Forecast
from clearwell.forecasting.reuse import forecast_again, ignored_notes
from clearwell.learning.recipes import AUTO
from clearwell.learning.rereading import KeptCorrections
from clearwell.output import PathLike
from clearwell.tables import Data
from clearwell.tables.selection import Names, as_names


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
        register: Register = None,
        limit: LimitOption = None,
        standard: StandardOption = "gb3838",
        below: bool | None = None,
        threshold: float | None = None,
        action: str | None = None,
        now: Any = None,
        recipe: str = AUTO,
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
        workers: int | None = None,
        scheduler: str | None = None,
        save: PathLike | None = None,
    ) -> Forecast[Self]:
        """Forecast from new readings, with or without the old. The keywords are those of `clearwell.forecast`.

        The limit and its advice are the model's, unless given. It keeps its own `recipe`, `settings`, `step`, `seed`
        and `known_ahead`; a note names any that differ. The result's model, which `save` writes, has taken in the
        readings.
        """
        require_workers(workers, scheduler)
        options = LimitOptions(limit, standard, below, threshold, action)
        samples = self.corrections.read(data)
        corrections = KeptCorrections.of(samples)
        request = Request(horizon, station, sample_type, step, known_ahead, recipe, settings, seed, now, corrections)
        if as_names(target):
            require_target(self, samples, targets_in(samples, target))
        name = target_for(self, samples).name
        observations = Observer(samples, request).for_model(station or None, self)
        given = options.by_target(samples, [name]).get(name)
        own_limit = options.resolved(samples, name, given, observations.sample_type, self.limit)
        notes = samples.provenance + ignored_notes(self, samples, request, register is not None)
        result = forecast_again(self, observations, request, own_limit, notes)
        if save is not None:
            result.model.save(save)
        return result

    def update(self, data: Data) -> Self:
        """The model once it has taken in new readings. Nothing is trained again."""
        return self.predict(data).model
