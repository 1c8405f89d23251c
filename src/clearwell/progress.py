"""How long work tells a front door what it is doing. Silent unless somebody listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float | None], None]

_listener: ContextVar[Listener | None] = ContextVar("clearwell_progress", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Call `listener(text, share_done)` for each report made inside the block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def muted() -> AbstractContextManager[None]:
    """For the parts of a larger work, whose own stages would make its bar jump."""
    return listening(lambda _text, _share: None)


def report(text: str, share_done: float | None = None) -> None:
    if listener := _listener.get():
        listener(text, share_done)


@contextmanager
def share(first: float, last: float) -> Iterator[None]:
    """Count the work inside the block as this part of the whole."""
    outer = _listener.get()

    def scaled(text: str, done: float | None) -> None:
        if outer:
            outer(text, first + (done or 0) * (last - first))

    with listening(scaled):
        yield
