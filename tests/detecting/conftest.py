import numpy as np
import pandas as pd
import pytest

START = pd.Timestamp("2025-03-01")


class Sonde:
    """Simulated readings, changed by the day: `sonde.add("do", -3, 12, 12.5)` lowers oxygen for half of day 12."""

    def __init__(self, days=16, step="15min", seed=0):
        self.rng = rng = np.random.default_rng(seed)
        time = pd.date_range(START, START + pd.Timedelta(days=days), freq=step, inclusive="left")
        self.day = ((time - START) / pd.Timedelta(days=1)).to_numpy()
        sun, n = np.sin(2 * np.pi * self.day), len(time)
        self.table = pd.DataFrame(
            {
                "time": time,
                "temp": 15 + 1.5 * sun + rng.normal(0, 0.05, n),
                "ph": 7.8 + 0.1 * sun + rng.normal(0, 0.015, n),
                "do": 8.5 + 0.8 * sun + rng.normal(0, 0.06, n),
                "conductivity": 400 + 6 * sun + rng.normal(0, 1.5, n),
                "turbidity": 8 * np.exp(rng.normal(0, 0.06, n)),
                "nh3n": 0.3 * np.exp(rng.normal(0, 0.05, n)),
                "free_chlorine": 0.6 + rng.normal(0, 0.015, n),
            }
        ).round(dict.fromkeys(["temp", "ph", "do", "conductivity", "turbidity", "nh3n", "free_chlorine"], 3))

    def at(self, day):
        return START + pd.Timedelta(days=day).round("s")

    def during(self, first, last=np.inf):
        return (self.day >= first - 1e-9) & (self.day < last - 1e-9)

    def add(self, name, change, first, last=np.inf):
        self.table.loc[self.during(first, last), name] += change
        return self

    def set(self, name, value, first, last=np.inf):
        self.table.loc[self.during(first, last), name] = value
        return self

    def spill(self, first, last=np.inf, size=1.0):
        return self.add("nh3n", 0.9 * size, first, last).add("do", -3 * size, first, last)

    def drop(self, first, last):
        kept = ~self.during(first, last)
        self.table, self.day = self.table[kept].copy(), self.day[kept]
        return self


@pytest.fixture(scope="session")
def sonde():
    return Sonde
