"""The queue of jobs."""

import threading
from multiprocessing.process import BaseProcess
from typing import Any

from clearwell.errors import InputError
from clearwell.messages import _, language, speaking
from clearwell.web import worker
from clearwell.web.store import Store

_AT_ONCE, _MOST_WAITING, _MOST_TRIES = 2, 50, 2


class Runner:
    """The queue is the jobs table, so it outlives the server. A job that a restart cut short runs once more."""

    def __init__(self, store: Store) -> None:
        self._store, self._stopping, self._lock = store, threading.Event(), threading.Lock()
        self._running: dict[str, BaseProcess] = {}
        self._thread = threading.Thread(target=self._keep_going, daemon=True)

    def start(self) -> None:
        for job in self._store.run("SELECT * FROM jobs WHERE state = 'running'"):
            if job["tries"] < _MOST_TRIES:
                self._store.run("UPDATE jobs SET state = 'waiting', message = '' WHERE id = ?", job["id"])
            else:
                self._fail(job["id"])
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()
        for process in self._running.values():
            process.kill()
            process.join()

    def submit(self, job: Any) -> str:
        if len(self._store.run("SELECT id FROM jobs WHERE state = 'waiting'")) >= _MOST_WAITING:
            raise InputError(_("Too many jobs are waiting. Try again when some have finished."))
        return self._store.add_job(self._store.file(job.file)["name"] if job.file else "", job.model_dump(), language())

    def cancel(self, key: str) -> None:
        with self._lock:
            self._store.end_job(self._store.job(key)["id"], "cancelled")
            if process := self._running.pop(key, None):
                process.kill()
                process.join()

    def delete(self, key: str) -> None:
        self.cancel(key)
        self._store.delete_job(key)

    def _keep_going(self) -> None:
        while not self._stopping.wait(0.15):
            with self._lock:
                for key in [key for key, process in self._running.items() if not process.is_alive()]:
                    del self._running[key]
                    self._fail(key)  # does nothing to a job that has ended by itself
                for job in self._store.run(
                    "SELECT id FROM jobs WHERE state = 'waiting' ORDER BY created LIMIT ?",
                    _AT_ONCE - len(self._running),
                ):
                    self._store.run("UPDATE jobs SET state = 'running', tries = tries + 1 WHERE id = ?", job["id"])
                    self._running[job["id"]] = worker.start(self._store, job["id"])

    def _fail(self, key: str) -> None:
        with speaking(self._store.job(key)["language"]):
            self._store.end_job(key, "failed", _("The job stopped unexpectedly. The server's window may say why."))
