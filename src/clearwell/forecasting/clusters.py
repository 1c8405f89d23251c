"""Reaching a Dask cluster."""

from typing import Any

from clearwell.errors import InputError
from clearwell.messages import _


def client_at(address: str) -> Any:
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise InputError(
            _('`scheduler` needs the extra "cluster". In Clearwell\'s folder, run: pip install ".[cluster]"')
        ) from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(_("There is no Dask scheduler at {address}. Check `scheduler`.", address=address)) from None


class Box:
    """Dask looks inside tuples and dataclasses for tasks of its own."""

    def __init__(self, task: Any) -> None:
        self.task = task
