import numpy as np
import pandas as pd
import pytest

import clearwell
from clearwell.examples.station import simulated_station


@pytest.fixture(scope="session")
def station():
    return clearwell.read(simulated_station(days=420)).table[["time", "Rain (mm)", "turbidity", "codmn", "do"]]


@pytest.fixture(scope="session")
def fitted(station):
    return clearwell.forecast(station.iloc[:360], "codmn", 3, limit=5)


@pytest.fixture(scope="session")
def replayed(station):
    return clearwell.backtest(station, "codmn", 3, start=fitted_until(station), limit=5)


def fitted_until(station):
    return station.iloc[:360].dropna(subset="codmn")["time"].iloc[-1]


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))


@pytest.fixture(scope="session")
def river():
    """Simulated daily permanganate index, wandering around 3.5 mg/L. Under 100 days, nothing is trained."""

    def make(days=90, seed=0, start="2024-01-01"):
        rng, level = np.random.default_rng(seed), [0.0]
        for _day in range(days - 1):
            level.append(0.85 * level[-1] + rng.normal(0, 0.06))
        return pd.DataFrame({"time": pd.date_range(start, periods=days), "codmn": (3.5 * np.exp(level)).round(2)})

    return make
