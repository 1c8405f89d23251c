"""Two simulated stations on one river, with a spill that passes both and a sensor that dies."""

import numpy as np
import pandas as pd

from clearwell.messages import _

_DAYS, _A_DAY = 21, 96
_TRAVEL = 20  # readings
_SPILL_AT, _DEAD_FROM, _DEAD_UNTIL = 19 * _A_DAY + 9, 12 * _A_DAY + 40, 14 * _A_DAY + 36


def simulated_sondes(seed: int = 0) -> pd.DataFrame:
    """Three weeks of readings every 15 minutes. Water takes five hours from the bridge to the intake."""
    rng = np.random.default_rng(seed)
    count = _DAYS * _A_DAY
    time = pd.date_range("2025-06-01", periods=count, freq="15min")
    sun = -np.cos(2 * np.pi * (np.arange(count) / _A_DAY - 0.15))

    def drift(size: float, kept: float) -> np.ndarray:
        shocks = rng.normal(0, size * np.sqrt(1 - kept**2), count + _TRAVEL + 399)
        return np.convolve(shocks, kept ** np.arange(400), "valid")

    salts, ammonia, silt, flow = drift(8, 0.98), drift(0.06, 0.98), drift(0.1, 0.97), drift(0.03, 0.99)
    hours = np.clip(np.arange(count + _TRAVEL) - _TRAVEL - _SPILL_AT, 0, None) / 4
    spill = (hours / 1.5) ** 2 * np.exp(2 - hours / 0.75)

    def station(name: str, water: slice, dilution: float) -> pd.DataFrame:
        sewage = dilution * spill[water]
        return pd.DataFrame(
            {
                "Time": time,
                "Station": name,
                "Water temperature (°C)": (21 + 1.5 * sun + rng.normal(0, 0.04, count)).round(2),
                "pH": (7.8 + 0.15 * sun - 0.05 * sewage + rng.normal(0, 0.01, count)).round(2),
                "Dissolved oxygen (mg/L)": (7.9 + 0.8 * sun - 3 * sewage + rng.normal(0, 0.05, count)).round(2),
                "Conductivity (µS/cm)": (420 + salts[water] + 70 * sewage + rng.normal(0, 0.6, count)).round(1),
                "Turbidity (NTU)": (14 * np.exp(silt[water] + rng.normal(0, 0.03, count))).round(1),
                "Ammonia-N (mg/L)": (0.25 * np.exp(ammonia[water] + rng.normal(0, 0.02, count)) + 0.8 * sewage).round(
                    3
                ),
                "Flow (m3/s)": (32 * np.exp(flow[water])).round(1),
            }
        )

    bridge = station(_("Simulated bridge"), slice(_TRAVEL, None), 1.0)
    intake = station(_("Simulated intake"), slice(count), 0.8)
    intake.loc[_DEAD_FROM:_DEAD_UNTIL, "Dissolved oxygen (mg/L)"] = 0.0
    return pd.concat([bridge, intake], ignore_index=True)
