"""How large an error to expect at each origin and step. Past errors are compared in this unit."""

from typing import Self

import numpy as np

from clearwell.forecasting import simple
from clearwell.forecasting.features import Design
from clearwell.learning.stored import Array, Stored
from clearwell.series.grid import Series
from clearwell.series.history import ahead, lagged, latest, smoothed

# Fixed, since a few months of held-out errors hold too few storms to fit them.
_WEIGHTS = {"roughness": 1.0, "changes": 0.5, "rise": 0.2, "height": 0.1, "disagreement": 0.3, "rain": 0.35}
_LARGEST_SIGN = 15  # times its mean
_STORM = 1.5  # times the usual scale. Beyond it, errors grow faster than their signs
_STORM_POWER, _MOST_STORM = 0.55, 3

Signs = dict[str, np.ndarray]


def signs_of(series: Series, design: Design, origins: np.ndarray, answers: np.ndarray) -> Signs:
    """What goes with large errors, each as [origin, step]. `answers` are all the members', the trained ones last."""
    transformed, trained = design.transform.apply(series.values), answers[:, :, len(simple.NAMES) :]
    forecast = trained.mean(axis=2)
    changes = np.nan_to_num(smoothed(np.abs(transformed - lagged(latest(transformed), 1)), 24))
    signs = {
        "roughness": design.roughness(series)[origins, None],
        "changes": changes[origins, None],
        "rise": np.maximum(forecast - answers[:, :, simple.LAST], 0),
        "height": np.maximum(forecast - answers[:, :, simple.MEDIAN], 0),
        "disagreement": trained.std(axis=2),
    }
    coming = [ahead(series.others[name], origins, forecast.shape[1]) / usual for name, usual in design.rains.items()]
    if coming:
        signs["rain"] = np.sqrt(np.maximum(np.nancumsum(np.nansum(coming, axis=0), axis=1), 0))
    return {name: np.broadcast_to(sign, forecast.shape) for name, sign in signs.items()}


class ErrorScale(Stored):
    usual: dict[str, Array]  # each sign's mean at each step

    @classmethod
    def suited_to(cls, signs: Signs) -> Self:
        means = {name: sign.mean(axis=0) for name, sign in signs.items()}
        return cls(usual={name: mean for name, mean in means.items() if (mean > 0).all()})

    def of(self, signs: Signs) -> np.ndarray:
        """About 1 in usual times."""
        parts = [np.minimum(signs[name] / usual, _LARGEST_SIGN) for name, usual in self.usual.items()]
        scale = np.average(parts, axis=0, weights=[_WEIGHTS[name] for name in self.usual])
        return scale * np.clip(scale / _STORM, 1, _MOST_STORM) ** _STORM_POWER
