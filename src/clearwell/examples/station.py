"""A simulated river intake."""

import numpy as np
import pandas as pd

from clearwell.messages import _


def _echo(shocks: np.ndarray, kept: float) -> np.ndarray:
    """Each shock fades by the factor `kept` a day."""
    return np.convolve(shocks, kept ** np.arange(120))[: len(shocks)]


def simulated_station(days: int = 1096, seed: int = 0) -> pd.DataFrame:
    """Daily readings with seasons, storms that wash in organic matter a day later, a weekly discharge, and gaps."""
    rng = np.random.default_rng(seed)
    time = pd.date_range("2022-07-01", periods=days)
    summer = -np.cos(2 * np.pi * (time.day_of_year.to_numpy() - 20) / 365.25)
    depths = rng.exponential(14, days)
    rain = np.where(rng.random(days) < 0.17 + 0.1 * summer, depths, 0)
    runoff = _echo(np.r_[0, rain[:-1]], 0.72) / 30
    temperature = 17 + 10 * summer + _echo(rng.normal(0, 0.5, days), 0.8)
    discharge = np.where(time.day_of_week < 5, 0.35, 0)  # on working days

    def noise(size: float) -> np.ndarray:
        return np.exp(rng.normal(0, size, days) + _echo(rng.normal(0, size / 2, days), 0.9))

    table = pd.DataFrame(
        {
            "Date": time,
            "Station": _("Simulated intake"),
            "Rain (mm)": rain.round(1),
            "Water temperature (°C)": temperature.round(1),
            "pH": (7.7 + 0.2 * summer - 0.1 * runoff + rng.normal(0, 0.05, days)).round(2),
            "Dissolved oxygen (mg/L)": ((13.2 - 0.24 * temperature - 0.5 * runoff) * noise(0.025)).round(1),
            "Turbidity (NTU)": ((14 + 45 * runoff) * noise(0.1)).round(1),
            "CODMn (mg/L)": ((3.5 + 0.7 * summer + 1.3 * runoff + discharge) * noise(0.035)).round(2),
            "Ammonia-N (mg/L)": ((0.3 - 0.12 * summer + 0.25 * runoff) * noise(0.12)).round(3),
        }
    )
    readings = table.columns[3:]
    table[readings] = table[readings].mask((rng.random((days, len(readings))) < 0.02) & (time < time[-5])[:, None])
    return table
