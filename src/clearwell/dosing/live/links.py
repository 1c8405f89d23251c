"""The one interface to a plant, and what its two protocols have in common."""

import asyncio
import os
import traceback
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from typing import Protocol

from clearwell.dosing.live.config import Config
from clearwell.dosing.live.settings import OpcUa
from clearwell.dosing.live.tags import SIGNAL_FLAWS, Reading, Tag
from clearwell.dosing.signals import Signal

# In multiples of `link.timeout`, which is for one request.
OPENING, _READING, _WRITING = 4, 4, 3
_LONGEST_DETAIL, _MOST_TAGS_NAMED = 300, 3


class LinkError(Exception):
    """`cause` is a code that `link_faults.explained` puts into words.

    `detail` names the tag or the library's complaint. It goes into the log, so it is in no language and has no secret.
    """

    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(cause, detail)
        self.cause, self.detail = cause, detail


class Connection(Protocol):
    """Opened anew after any failure. Tags go by their names in `Config.tags`."""

    async def open(self) -> None:
        """Connect, within `OPENING` times the timeout."""

    async def read(self) -> dict[str, Reading]: ...

    async def write(self, values: Mapping[str, float]) -> None: ...

    async def close(self) -> None: ...


class Link:
    """Puts a deadline on every call, and connects again after any failure.

    A write that fails here may still land later, so it is never repeated. Only its expiry, which the PLC checks, makes
    that safe.
    """

    def __init__(self, config: Config, folder: Path) -> None:
        protocol = import_module(f"clearwell.dosing.live.{config.link.protocol}")
        self._connection: Connection = protocol.Connection(config, folder)
        self._settings, self._tags = config.link, config.tags
        self._is_open = False

    async def survey(self) -> dict[str, Reading]:
        """Every tag's value or flaw. It raises only if the PLC cannot be asked at all."""
        async with self._closed_on_failure(when_lost="unreachable"):
            if not self._is_open:
                await self._connection.open()
                self._is_open = True
            async with asyncio.timeout(_READING * self._settings.timeout):
                return await self._connection.read()

    async def read(self) -> dict[str, Signal]:
        """The tags for one cycle. A flaw that is more than one bad signal is a fault of the link."""
        readings = await self.survey()
        for reading in readings.values():
            if reading.flaw and reading.flaw not in SIGNAL_FLAWS:
                await self.close()  # what is learnt on connecting may have changed once the flaw is mended
                raise LinkError(reading.flaw, _naming(reading.flaw, readings, self._tags))
        return {name: Signal(reading.value, not reading.flaw) for name, reading in readings.items()}

    async def write(self, values: Mapping[str, float]) -> None:
        async with self._closed_on_failure(when_lost="write"), asyncio.timeout(_WRITING * self._settings.timeout):
            await self._connection.write(values)

    async def close(self) -> None:
        self._is_open = False
        await asyncio.gather(asyncio.wait_for(self._connection.close(), 1), return_exceptions=True)

    @asynccontextmanager
    async def _closed_on_failure(self, when_lost: str) -> AsyncIterator[None]:
        try:
            yield
        except Exception as error:
            # Both libraries raise kinds that they do not document, and the service must go on watching the water. So
            # even a mistake of ours is a fault of the link: "unexpected", with its place and a request to report it.
            await self.close()
            if isinstance(error, LinkError):
                raise
            if isinstance(error, OSError):  # a timeout is one
                raise LinkError(when_lost, self._described(error)) from error
            origin = traceback.extract_tb(error.__traceback__)[-1]
            detail = f"{self._described(error)} ({Path(origin.filename).name}:{origin.lineno})"
            raise LinkError("unexpected", detail) from error

    def _described(self, error: Exception) -> str:
        """A library's own words, but never the password, in any of the ways that Python would print it."""
        text = str(error)
        if isinstance(self._settings, OpcUa) and (password := os.environ.get(self._settings.password_env)):
            for form in (repr(os.fsencode(password))[2:-1], ascii(password)[1:-1], repr(password)[1:-1], password):
                text = text.replace(form, "***")
        text = " ".join(text.split())[:_LONGEST_DETAIL]
        return f"{type(error).__name__}: {text}".removesuffix(": ")


def _naming(flaw: str, readings: Mapping[str, Reading], tags: Mapping[str, Tag]) -> str:
    """The tags that have a flaw, as in `plc.heartbeat @ ns=2;s=Beat: Int16`."""
    flawed = [name for name, reading in readings.items() if reading.flaw == flaw]
    places: dict[str, list[str]] = {}
    for name in flawed[:_MOST_TAGS_NAMED]:
        places.setdefault(readings[name].evidence, []).append(f"{tags[name].key} @ {tags[name].address}")
    texts = [f"{', '.join(named)}: {evidence}".removesuffix(": ") for evidence, named in places.items()]
    if len(flawed) > _MOST_TAGS_NAMED:
        texts.append(f"+{len(flawed) - _MOST_TAGS_NAMED}")
    return "; ".join(texts)
