"""Work in a process of its own, so that it can be cancelled, cannot slow the pages, and gives its memory back."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker
from multiprocessing.process import BaseProcess
from pkgutil import resolve_name


def start(function: str, *arguments: object) -> BaseProcess:
    """`function` is given by name, so that its slow imports come after the process has stopped heeding Ctrl+C."""
    process = multiprocessing.get_context("spawn").Process(target=_enter, args=(function, *arguments))
    with _deaf_to_ctrl_c():
        process.start()
    return process


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """A process inherits this, so a Ctrl+C cannot interrupt even Python's own start. Windows has no such thing."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # its first start would undo the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _enter(function: str, *arguments: object) -> None:
    # The server gets these too, and ends the work itself. Dying first would look like a failure of the work.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=_end_with_server, daemon=True).start()
    resolve_name(function)(*arguments)


def _end_with_server() -> None:
    """Work must not outlive a server that was killed, since the next server will do it again."""
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)


def kill(process: BaseProcess) -> None:
    process.kill()
    process.join()
