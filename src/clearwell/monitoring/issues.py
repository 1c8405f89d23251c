"""Forecasts as they were issued. None is changed afterwards."""

from typing import Any, NamedTuple, Self

import numpy as np

from clearwell.forecasting.results import Forecast
from clearwell.monitoring.clock import as_seconds
from clearwell.monitoring.database import Db
from clearwell.series.standard_time import StandardTime

VALUES = ("forecast", "lower", "upper", "p_exceed", "p_any")
STEP = np.dtype([("time", "<i8"), *((name, "<f8") for name in VALUES)])


class Issue(NamedTuple):
    """A row of the table `forecasts`. `last` is the reading at its origin."""

    watch: int
    issued: int
    origin: int
    last: float
    state: str
    low: float | None
    high: float | None
    step: str
    waits: bool
    steps: bytes

    @classmethod
    def of(cls, watch: int, now: int, origin: int, result: Forecast[Any], standard_time: StandardTime) -> Self:
        steps = np.zeros(len(result.table), STEP)
        steps["time"] = as_seconds(standard_time.from_local(result.table["time"]))
        for name in VALUES:
            steps[name] = result.table.get(name, np.nan)
        low, high = (result.limit.low, result.limit.high) if result.limit else (None, None)
        step = result.model.step.model_dump_json(exclude_defaults=True)
        last = result.newest.sound_value
        return cls(watch, now, origin, last, result.state, low, high, step, result.model.waits, steps.tobytes())

    @property
    def table(self) -> np.ndarray:
        return np.frombuffer(self.steps, STEP)

    def says_the_same_as(self, other: Self) -> bool:
        """It is from the same reading, for the same times and limit, and has the same state."""
        return self[2:7] == other[2:7] and self.table["time"][0] == other.table["time"][0]


def latest_issue(db: Db, watch: int) -> Issue | None:
    query = "SELECT * FROM forecasts WHERE watch = ? ORDER BY issued DESC, origin DESC LIMIT 1"
    row = db.execute(query, (watch,)).fetchone()
    return Issue(*row) if row else None


def keep_issue(db: Db, issue: Issue) -> None:
    """Unless it is no news."""
    latest = latest_issue(db, issue.watch)
    if latest and issue.says_the_same_as(latest):
        return
    db.execute(f"INSERT OR IGNORE INTO forecasts VALUES ({', '.join('?' * len(issue))})", issue)
