"""The queue of jobs."""

import logging
import threading
from multiprocessing.process import BaseProcess

from clearwell.descriptions import Job
from clearwell.errors import InputError
from clearwell.messages import _, language, speaking
from clearwell.web import processes
from clearwell.web.requests import require_files
from clearwell.web.store import Row, Store

_AT_ONCE, _MOST_WAITING = 2, 50
_TURN_SECONDS, _SECONDS_AFTER_FAULT = 0.15, 2
_log = logging.getLogger(__name__)


class Runner:
    """The queue is the jobs table, so it outlives the server. A job that a restart cut short runs again."""

    def __init__(self, store: Store) -> None:
        self._store, self._stopping, self._lock = store, threading.Event(), threading.Lock()
        self._running: dict[str, BaseProcess] = {}
        self._thread = threading.Thread(target=self._keep_going, daemon=True)

    def start(self) -> None:
        self._store.run("UPDATE jobs SET state = 'waiting', message = '', progress = NULL WHERE state = 'running'")
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()
        for process in self._running.values():
            processes.kill(process)

    def submit(self, request: Job, owner: str | None) -> str:
        if len(self._store.run("SELECT id FROM jobs WHERE state = 'waiting'")) >= _MOST_WAITING:
            raise InputError(_("Too many jobs are waiting. Try again when some have finished."))
        values = request.model_dump()
        title = self._store.file(values["file"])["name"] if values.get("file") is not None else ""
        require_files(self._store, request)
        return self._store.add_job(title, values, language(), owner)

    def cancel(self, key: str) -> None:
        with self._lock:
            self._store.end_job(self._store.job(key)["id"], "cancelled")
            if process := self._running.pop(key, None):
                processes.kill(process)

    def delete(self, key: str) -> None:
        self.cancel(key)
        self._store.delete_job(key)

    def _keep_going(self) -> None:
        while not self._stopping.wait(_TURN_SECONDS):
            try:
                with self._lock:
                    self._take_turn()
            except Exception:  # a locked database or a full disk passes, and the queue must outlast it
                _log.exception("The queue of jobs will try again.")
                self._stopping.wait(_SECONDS_AFTER_FAULT)

    def _take_turn(self) -> None:
        self._running = {key: process for key, process in self._running.items() if process.is_alive()}
        for job in self._store.run("SELECT * FROM jobs WHERE state = 'running'"):
            if job["id"] not in self._running:  # its process died, or never started
                self._fail(job)
        room = _AT_ONCE - len(self._running)
        for job in self._store.run("SELECT id FROM jobs WHERE state = 'waiting' ORDER BY created LIMIT ?", room):
            self._store.run("UPDATE jobs SET state = 'running' WHERE id = ?", job["id"])
            self._running[job["id"]] = processes.start("clearwell.web.worker:run", self._store.folder, job["id"])

    def _fail(self, job: Row) -> None:
        with speaking(job["language"]):
            reason = _("The job stopped unexpectedly. The server's window may say why.")
        self._store.end_job(job["id"], "failed", reason)
