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
