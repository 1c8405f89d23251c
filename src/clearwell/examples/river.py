"""A simulated river of six stations, with a storm, a spill and a sensor that dies."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from clearwell.messages import _

HOURS_BEFORE = 30 * 24  # of history, when the story has reached the spill
STORM = HOURS_BEFORE - 110
_HOURS = HOURS_BEFORE + 366 * 24
_TRAVEL = 3  # hours from each station to the next
_SPILL, _SPILL_BELOW = HOURS_BEFORE - 4, 2  # it enters above the third station
_DEAD_FROM, _DEAD_UNTIL, _DEAD_AT = HOURS_BEFORE - 20, HOURS_BEFORE + 48, 1
_COURSE = [
    (-0.08, -0.015),
    (0.0, 0.0),
    (0.07, -0.035),
    (0.155, -0.02),
    (0.21, -0.075),
    (0.3, -0.09),
]  # degrees from the first


def station_names() -> list[str]:
    return [
        _("Headwater"),
        _("Upper weir"),
        _("Mill bridge"),
        _("Town reach"),
        _("Waterworks intake"),
        _("River mouth"),
    ]


def simulated_register() -> pd.DataFrame:
    names = station_names()
    east, north = np.array(_COURSE).T
    return pd.DataFrame(
        {
            "station": names,
            "target": "III",
            "upstream": ["", *names[:-1]],
            "longitude": 118 + east,
            "latitude": 30 + north,
        }
    )


def simulated_river(start: pd.Timestamp, seed: int = 0) -> pd.DataFrame:
    """Hourly readings from `start`, for a year after the spill."""
    rng = np.random.default_rng(seed)
    lead = _TRAVEL * len(_COURSE)
    hours = np.arange(-lead, _HOURS)

    def drift(size: float, kept: float) -> np.ndarray:
        return lfilter([size * np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=len(hours)))

    def pulse(at: int, rise: float) -> np.ndarray:
        since = np.clip(hours - at, 0, None) / rise
        return since**2 * np.exp(2 - 2 * since)

    salts, ammonia, silt, oxygen = drift(9, 0.97), drift(0.12, 0.96), drift(0.15, 0.95), drift(0.2, 0.97)
    storm, spill = pulse(STORM, 7), pulse(_SPILL - _TRAVEL * _SPILL_BELOW, 4)
    time = start + pd.to_timedelta(np.arange(_HOURS), unit="h")
    sun = -np.cos(2 * np.pi * (time.hour.to_numpy() - 4) / 24)
    stations = []
    for at, name in enumerate(station_names()):
        water = slice(lead - _TRAVEL * at, len(hours) - _TRAVEL * at)
        rain, sewage = storm[water], spill[water] * 0.88**at * (at >= _SPILL_BELOW)
        noise = rng.normal(size=(5, _HOURS))
        readings = {
            "temp": (18 + 1.2 * sun - 1.5 * rain + 0.05 * noise[0]).round(1),
            "do": (8.2 + 0.7 * sun + oxygen[water] - 0.1 * at - 2.2 * sewage + 0.05 * noise[1]).round(2),
            "conductivity": (380 + 12 * at + salts[water] - 90 * rain + 110 * sewage + noise[2]).round(),
            "turbidity": (12 * np.exp(silt[water] + 0.04 * noise[3]) + 170 * rain).round(1),
            "nh3n": ((0.22 + 0.02 * at) * np.exp(ammonia[water] + 0.03 * noise[4]) + 0.15 * rain + 2 * sewage).round(3),
        }
        if at == _DEAD_AT:
            readings["do"][_DEAD_FROM:_DEAD_UNTIL] = 0
        stations.append(pd.DataFrame({"time": time, "station": name, **readings}))
    return pd.concat(stations).sort_values("time", kind="stable", ignore_index=True)
