"""The default planning model. It explains growth and not level, since nothing that saturates can extrapolate.

    growth of sewage = own growth + sum of elasticity x growth of each driver        (growth is a change of log)

A few years cannot settle the elasticities, so they start from what each kind of driver usually does.
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import lsq_linear
from scipy.special import stdtrit

from clearwell.water.spelling import data_file

DAMPING = 0.9  # growth that no scenario vouches for fades by this factor a year
_OWN_GROWTH = 0.02, 0.03  # before the history is seen: its mean and standard deviation
_USUAL_NOISE, _NOISE_YEARS = 0.03, 2
_SUDDEN, PHASE_IN_YEARS = 0.04, 10
_OWN_DRIFT = 0.004  # how far own growth wanders in a year


@cache
def _kinds() -> dict[str, Any]:
    return data_file("clearwell.planning", "drivers.toml")


def kind_of(header: str) -> str | None:
    text = header.lower()
    return next(
        (
            name
            for name, kind in _kinds().items()
            if re.search(kind["pattern"], text) and not re.search(kind.get("not", "$^"), text)
        ),
        None,
    )


def yearly_growth(levels: pd.DataFrame | pd.Series) -> Any:
    """The mean change of log per year since the row before; the index is the year."""
    return np.log(levels).diff().div(levels.index.to_series().diff(), axis=0).iloc[1:]


def typical_growth(levels: pd.Series) -> tuple[float, float]:
    """Recent growth with jumps cut back, and how much it varies from year to year."""
    growth = yearly_growth(levels.dropna()).to_numpy()[-10:]
    if not len(growth):
        return 0.0, _USUAL_NOISE
    middle = np.median(growth)
    spread = 1.48 * np.median(np.abs(growth - middle))
    return float(
        np.average(np.clip(growth, middle - spread, middle + spread), weights=0.8 ** np.arange(len(growth))[::-1])
    ), float(spread)


def sudden_steps(path: pd.Series, past: pd.Series) -> pd.Series:
    """By year, the part of a reported total's growth that fits neither its past nor the rest of its path."""
    growth = yearly_growth(path)
    if not _kinds().get(kind_of(str(path.name)) or "", {}).get("reported"):
        return 0 * growth
    usual = typical_growth(past)[0]
    steady = pd.Series([usual, *growth, growth.iloc[-1]]).rolling(3, center=True).median().to_numpy()[1:-1]
    return (growth - steady).where((growth - steady).abs() > _SUDDEN, 0)


def faded(years: np.ndarray) -> np.ndarray:
    """How many years of today's growth `years` years of fading growth add up to."""
    return DAMPING * (1 - DAMPING**years) / (1 - DAMPING)


@dataclass(frozen=True)
class Growth:
    coefficients: pd.Series  # own growth, then each driver's elasticity
    covariance: np.ndarray
    noise: float
    years: int
    drivers: pd.DataFrame

    @classmethod
    def fit(cls, sewage: pd.Series, drivers: pd.DataFrame) -> Self:
        y = yearly_growth(sewage).to_numpy()
        x = np.column_stack([np.ones(len(y)), yearly_growth(drivers.loc[sewage.index]).fillna(0)])
        prior, spread, lowest, highest = _priors(sewage, drivers)
        weight = 0.92 ** (sewage.index[-1] - sewage.index[1:]).to_numpy()  # old years describe another city
        coefficients = prior
        for _round in range(12):
            errors = y - x @ coefficients
            scatter = 1.48 * np.median(np.abs(errors))
            noise = np.sqrt((len(y) * scatter**2 + _NOISE_YEARS * _USUAL_NOISE**2) / (len(y) + _NOISE_YEARS))
            # A jump, such as a change in how sewage is counted, must not be taken for growth.
            root = np.sqrt(weight * 1.25 / (1 + np.square(errors / noise) / 4)) / noise
            system = np.vstack([x * root[:, None], np.diag(1 / spread)])
            coefficients = lsq_linear(system, np.r_[y * root, prior / spread], (lowest, highest), method="bvls").x
        # Jumps do come again, so the interval allows for them in part.
        noise = np.sqrt(0.5 * noise**2 + 0.5 * np.mean(np.minimum(errors**2, 9 * noise**2)))
        return cls(
            pd.Series(coefficients, ["", *drivers]), np.linalg.inv(system.T @ system), float(noise), len(y), drivers
        )

    def project(self, last: float, drivers: pd.DataFrame, doubt: pd.DataFrame) -> pd.DataFrame:
        """Roll forward from the first row of `drivers`. `doubt` is the variance of each driver's log."""
        lead = (drivers.index - drivers.index[0]).to_numpy()
        changes = np.log(drivers / drivers.iloc[0]).fillna(0)
        for name, path in drivers.items():
            steps = sudden_steps(path, self.drivers[name])
            waited = drivers.index.to_numpy()[:, None] - steps.index.to_numpy() + 1
            pending = np.where(waited > 0, np.maximum(1 - waited / PHASE_IN_YEARS, 0), 0) @ steps.fillna(0).to_numpy()
            changes[name] -= pending
            doubt = doubt.assign(**{str(name): doubt[name] + pending**2})  # the step may be real after all
        moves = np.column_stack([faded(lead), changes])
        centre = np.log(last) + moves @ self.coefficients.to_numpy()
        variance = lead * self.noise**2 + np.einsum("yi,ij,yj->y", moves, self.covariance, moves)
        variance += _OWN_DRIFT**2 * lead**3 / 3 + doubt.to_numpy() @ np.square(self.coefficients.to_numpy()[1:])
        return with_interval(centre, np.sqrt(np.maximum.accumulate(variance)), self.years + _NOISE_YEARS, drivers.index)


def with_interval(log_centre: np.ndarray, deviation: np.ndarray, freedom: int, years: pd.Index) -> pd.DataFrame:
    half = stdtrit(freedom, 0.95) * deviation
    logs = {"forecast": log_centre, "lower": log_centre - half, "upper": log_centre + half}
    return np.exp(pd.DataFrame(logs, years)).iloc[1:]


def _priors(sewage: pd.Series, drivers: pd.DataFrame) -> np.ndarray:
    """Rows of mean, standard deviation, lowest and highest, for own growth and then each driver."""
    kinds = [kind_of(name) for name in drivers]
    rows: list[tuple[float, ...]] = [(*_OWN_GROWTH, -np.inf, np.inf)]
    for name, kind in zip(drivers, kinds, strict=True):
        if kind is None:  # all that is known of it is whether it has moved with the sewage or against it
            along = np.cov(np.log(sewage), np.log(drivers[name].loc[sewage.index]))[0, 1] >= 0
            mean, spread, sign = 0.0, 0.3 / np.sqrt(kinds.count(None)), 1 if along else -1
        else:
            mean, sign = _kinds()[kind]["elasticity"] / kinds.count(kind), _kinds()[kind]["sign"]
            # A total of water used already holds the growth of the population.
            mean *= 0.6 if kind == "population" and {"domestic_use", "water_use"} & set(kinds) else 1
            spread = 0.1 + 0.3 * mean
        rows.append((mean, spread, *((0.2 * mean, 1.5) if sign > 0 else (-1.5, 0))))
    return np.array(rows).T
