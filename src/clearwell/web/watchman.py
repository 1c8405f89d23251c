"""Keeping the monitor's two processes alive, from the moment that it has something to watch."""

import logging
import threading
from multiprocessing.process import BaseProcess
from pathlib import Path

from clearwell.monitoring import schema
from clearwell.monitoring.database import Database, StorageError, one
from clearwell.web import processes

_LOOK_SECONDS, _SECONDS_AFTER_DEATH = 1, 5
_log = logging.getLogger(__name__)


def is_monitored(folder: Path) -> bool:
    if not (folder / schema.FILE).is_file():
        return False
    with Database(folder).reading() as db:
        return bool(one(db, "SELECT 1 FROM places UNION ALL SELECT 1 FROM sources UNION ALL SELECT 1 FROM rules"))


class Watchman:
    def __init__(self, folder: Path, every: float, scheduler: str | None) -> None:
        self._folder, self._stopping = folder, threading.Event()
        self._work: dict[str, object] = {"keep_judging": every, "keep_training": scheduler}
        self._running: dict[str, BaseProcess] = {}
        self._thread = threading.Thread(target=self._keep_going, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """The monitor loses nothing by being killed."""
        self._stopping.set()
        self._thread.join()
        for process in self._running.values():
            processes.kill(process)

    def _keep_going(self) -> None:
        while not self._stopping.wait(_LOOK_SECONDS):
            try:
                if self._running or self._has_work():
                    self._take_turn()
            except Exception:  # a locked database or a full disk passes
                _log.exception("The monitor will be started again.")
                self._stopping.wait(_SECONDS_AFTER_DEATH)

    def _has_work(self) -> bool:
        try:
            return is_monitored(self._folder)
        except StorageError:  # its own process tells people of that
            return True

    def _take_turn(self) -> None:
        for name, argument in self._work.items():
            if name in self._running and (self._running[name].is_alive() or self._stopping.wait(_SECONDS_AFTER_DEATH)):
                continue
            self._running[name] = processes.start(f"clearwell.monitoring.service:{name}", self._folder, argument)
