"""Running many tasks on this machine's cores, or on a Dask cluster. One that kills its worker fails alone."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from joblib import cpu_count
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from clearwell.forecasting.clusters import Box, client_at

_Task = TypeVar("_Task")
_Done = TypeVar("_Done")
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Workers(NamedTuple):
    submit: Callable[[Callable[[Any], Any], Any], Future]
    size: int
    deaths: tuple[type[BaseException], ...] = ()


class WorkerDiedError(Exception):
    pass


def _at_once(work: Callable[[Any], Any], task: Any) -> Future:
    future: Future = Future()
    future.set_result(work(task))
    return future


HERE = Workers(_at_once, 1)


@contextmanager
def processes(count: int | None = None) -> Iterator[Workers]:
    count = count or cpu_count()

    def started() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(count, initializer=_end_with, initargs=(os.getpid(),), env=_ONE_THREAD)

    pool = started()

    def submit(work: Callable[[Any], Any], task: Any) -> Future:
        nonlocal pool
        try:
            return pool.submit(work, task)
        except BrokenProcessPool:
            pool = started()
            return pool.submit(work, task)

    try:
        yield Workers(submit, count, (BrokenProcessPool,))
    finally:
        pool.shutdown(kill_workers=True)


def _end_with(parent: int) -> None:
    """A worker must not outlive a round that was killed."""

    def follow() -> None:
        if os.name == "nt":
            import _winapi

            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)  # type: ignore[attr-defined]
            _winapi.WaitForSingleObject(handle, _winapi.INFINITE)  # type: ignore[attr-defined]
        else:
            while os.getppid() == parent:
                time.sleep(1)
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    with client_at(address) as client:
        from distributed import KilledWorker

        executor = client.get_executor(pure=False)

        def submit(work: Callable[[Any], Any], task: Any) -> Future:
            return executor.submit(_unboxed, work, Box(task))

        yield Workers(submit, max(sum(client.nthreads().values()), 2), (KilledWorker,))


def _unboxed(work: Callable[[Any], Any], box: Box) -> Any:
    return work(box.task)


def each_done(
    work: Callable[[_Task], _Done], tasks: Iterable[_Task], workers: Workers
) -> Iterator[tuple[_Task, _Done | WorkerDiedError]]:
    """In any order. Tasks that died together are tried again one at a time, to find the one at fault."""
    waiting, running, suspects = iter(tasks), dict[Future, _Task](), []
    while True:
        room = 2 * workers.size - len(running)  # so that memory does not grow with the tasks
        running |= {workers.submit(work, task): task for task in islice(waiting, room)}
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            task = running.pop(future)
            if isinstance(future.exception(), workers.deaths):
                suspects.append(task)
            else:
                yield task, future.result()
        if suspects:
            wait(running)
            suspects += [running.pop(each) for each in list(running) if isinstance(each.exception(), workers.deaths)]
            for task in suspects:
                alone = workers.submit(work, task)
                yield task, WorkerDiedError() if isinstance(alone.exception(), workers.deaths) else alone.result()
            suspects = []
