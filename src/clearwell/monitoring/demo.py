"""A monitor on the simulated river, which goes on as the clock does."""

import threading
import time
from itertools import pairwise
from pathlib import Path

import pandas as pd

from clearwell import progress
from clearwell.errors import InputError
from clearwell.examples.river import HOURS_BEFORE, STORM, simulated_register, simulated_river, station_names
from clearwell.messages import _, language, speaking
from clearwell.monitoring import schema
from clearwell.monitoring.database import keep, kept
from clearwell.monitoring.monitor import Monitor
from clearwell.output import write_csv

_HOURS_A_ROUND, _LAST_HOURS = 10, 4  # in the replay; the last hours each have a round
_LOOK_SECONDS = 20


class SimulatedSite:
    def __init__(self, folder: Path) -> None:
        if folder.is_dir() and any(folder.iterdir()) and not self._is_ours(folder):
            raise InputError(_("{path} is in use. Give the simulated river a folder of its own.", path=folder))
        self.monitor, self._inbox = Monitor(folder), folder / "inbox"
        start = pd.Timestamp.now().floor("h") - pd.Timedelta(hours=HOURS_BEFORE)
        with self.monitor.database.writing() as db:
            story = kept(db, "is_simulated") or {"start": start.isoformat(), "language": language()}
            keep(db, "is_simulated", story)
        self._start, self._language = pd.Timestamp(story["start"]), story["language"]
        with speaking(self._language):
            self._river = simulated_river(self._start)

    @staticmethod
    def _is_ours(folder: Path) -> bool:
        if not (folder / schema.FILE).is_file():
            return False
        with Monitor(folder).database.reading() as db:
            return bool(kept(db, "is_simulated"))

    def _hour(self, count: int) -> pd.Timestamp:
        return self._start + pd.Timedelta(hours=count)

    def _between(self, after: pd.Timestamp, until: pd.Timestamp) -> pd.DataFrame:
        return self._river[(self._river["time"] > after) & (self._river["time"] <= until)]

    def set_up(self) -> None:
        """Load the history, and run the rounds of the last days, so that the storm has its alerts and its scores."""
        monitor, first = self.monitor, STORM - _HOURS_A_ROUND
        if len(monitor.sources().table):
            return
        with speaking(self._language):
            monitor.add(self._between(self._hour(-1), self._hour(first)))
            monitor.register(simulated_register())
            advice = _("Raise the alum dose, and check the settled water.")
            monitor.watch("turbidity", "12h", limit=60, station=station_names()[4], action=advice)
        with progress.share(0, 0.6):
            monitor.update(now=self._hour(first))
        hours = [
            *range(first, HOURS_BEFORE - _LAST_HOURS, _HOURS_A_ROUND),
            *range(HOURS_BEFORE - _LAST_HOURS, HOURS_BEFORE + 1),
        ]
        for done, (before, hour) in enumerate(pairwise(hours)):
            progress.report(_("Running the last days' rounds"), 0.6 + 0.4 * done / len(hours))
            with progress.muted():
                monitor.add(self._between(self._hour(before), self._hour(hour)))
                monitor.update(now=self._hour(hour), train=False)
        self._inbox.mkdir(exist_ok=True)
        monitor.add_source("folder", _("Simulated loggers"), folder=self._inbox)

    def deliver(self) -> None:
        """Each day's file grows by the hour, as a logger's does."""
        now = pd.Timestamp.now()
        for day, rows in self._between(self._hour(HOURS_BEFORE), now).groupby(self._river["time"].dt.date):
            path = self._inbox / f"simulated-{day}.csv"
            if not path.exists() or pd.Timestamp.fromtimestamp(path.stat().st_mtime) < rows["time"].max():
                write_csv(rows, path)

    def keep_delivering(self) -> None:
        def loop() -> None:
            while True:
                time.sleep(_LOOK_SECONDS)
                self.deliver()

        self.deliver()
        threading.Thread(target=loop, daemon=True).start()
