import numpy as np
import pandas as pd
import pytest

import clearwell


@pytest.fixture
def monitor(tmp_path):
    return clearwell.Monitor(tmp_path / "数据")


class Site:
    """Simulated four-hourly stations with one rule. Their history is too short to train on, so a round is quick."""

    def __init__(self, monitor, stations=("A",), rows=90, end="2024-06-01", step="4h"):
        self.step = pd.Timedelta(step)
        self.monitor, self.stations, self._rng = monitor, stations, np.random.default_rng(0)
        self.now = pd.Timestamp(end) - rows * self.step
        monitor.add(self.rows([None] * rows))
        monitor.watch("nh3n", "12h", limit=1.0, action="Call the lab.")
        self.update()

    def rows(self, values, stations=None):
        """The next readings of ammonia; None is an ordinary one."""
        times = self.now + self.step * np.arange(1, len(values) + 1)
        self.now = times[-1]
        rows = [
            (time, station, self._usual(0.3, 0.02) if value is None else value, self._usual(8, 0.2))
            for time, value in zip(times, values, strict=True)
            for station in stations or self.stations
        ]
        return pd.DataFrame(rows, columns=["time", "station", "nh3n", "do"])

    def _usual(self, level, spread):
        return round(level + self._rng.uniform(-spread, spread), 3)

    def update(self, **later):
        return self.monitor.update(now=self.now + pd.Timedelta(**later or {"hours": 0}))

    def feed(self, *values, stations=None):
        """A round for each. Return the last state."""
        for value in values:
            self.monitor.add(self.rows([value], stations))
            state = self.update().table["state"].iloc[0]
        return state

    def alerts(self, kind=None):
        table = self.monitor.alerts().table
        return table if kind is None else table[table["kind"] == kind].reset_index(drop=True)


@pytest.fixture
def site_of(monitor):
    return lambda *stations, **options: Site(monitor, stations or ("A",), **options)


@pytest.fixture
def site(site_of):
    return site_of()
