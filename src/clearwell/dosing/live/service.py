"""The running service: read, decide, log, and only then write."""

import asyncio
import hashlib
import sqlite3
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from importlib.metadata import version
from math import isfinite
from pathlib import Path
from typing import Any, Self

from filelock import FileLock

from clearwell.dosing.live.alarms import explained
from clearwell.dosing.live.config import Setup
from clearwell.dosing.live.inbox import Inbox
from clearwell.dosing.live.links import Link, LinkError
from clearwell.dosing.live.log import Log, utc_text
from clearwell.dosing.live.supervisor import Plain, Supervisor
from clearwell.dosing.signals import Signal, as_number
from clearwell.errors import InputError
from clearwell.messages import _


class Service:
    """Use it as `async with Service(setup) as service`. `say` gets one line for each alarm and change of mode."""

    def __init__(
        self,
        setup: Setup,
        log: Path | None = None,
        clock: Callable[[], float] = time.time,
        say: Callable[[str], Any] = print,
    ) -> None:
        self._setup, self._clock, self._say = setup, clock, say
        self._log = Log(log or setup.folder / setup.config.log, setup.models)
        self._link = Link(setup.config, setup.folder)
        self._anchors: dict[str, float] = {}
        self._log_failed_at: float | None = None
        self._last: Plain = {}
        self.cycles = 0

    async def __aenter__(self) -> Self:
        with ExitStack() as held:
            self._hold_locks(held)
            held.callback(self._log.close)
            try:
                self._anchors = self._log.anchors()
                self._start_afresh()
                self._log.append(self._now(), "start", self._start_input(), {})
                self._inbox = Inbox(self._log.path)
            except (sqlite3.Error, OSError) as error:
                raise InputError(_("{path} cannot be written: {reason}.", path=self._log.path, reason=error)) from None
            held.callback(self._inbox.close)
            self._held = held.pop_all()
        self._publish()
        return self

    async def __aexit__(self, *_error: object) -> None:
        with self._held:
            self._publish(stopped=True)
            await self._link.close()

    def _hold_locks(self, held: ExitStack) -> None:
        endpoint = self._setup.config.endpoint.lower().replace("localhost", "127.0.0.1")
        by_plant = Path(tempfile.gettempdir(), f"clearwell-{hashlib.sha256(endpoint.encode()).hexdigest()[:16]}.lock")
        if not self._log.path.parent.is_dir():
            raise InputError(
                _("{path} cannot be written. Give a file name in a folder that exists.", path=self._log.path)
            )
        for path in (by_plant, self._log.path.with_name(self._log.path.name + ".lock")):
            try:
                held.enter_context(FileLock(path, timeout=0, mode=0o666))
            except OSError:  # the library's Timeout is one
                raise InputError(_("Another service is already running for this plant or this log.")) from None

    def _now(self) -> float:
        return round(self._clock(), 3)  # as the log keeps it

    def _start_afresh(self) -> None:
        self.supervisor = Supervisor(self._setup.config, self._setup.models, self._anchors)

    def _start_input(self) -> Plain:
        return {
            "version": version("clearwell"),
            "config": self._setup.config.model_dump(mode="json"),
            "anchors": self._anchors,
        }

    def _record(self, kind: str, given: Plain) -> Plain | None:
        """Decide and log.

        If the log fails, the decision is void: None is returned, and the loops start again in shadow.
        """
        now = self._now()
        try:
            if self._log_failed_at is not None:
                self._start_afresh()
                self._log.append(now, "start", self._start_input(), {})
                self._log.append(now, "fault", {"cause": "log"}, self.supervisor.handle(now, "fault", {"cause": "log"}))
                self._log_failed_at = None
            outcome = self.supervisor.handle(now, kind, given)
            self._log.append(now, kind, given, outcome)
        except (sqlite3.Error, OSError):
            self._start_afresh()
            events = self.supervisor.handle(self._log_failed_at or now, "fault", {"cause": "log"})["events"]
            self._announce(now, events if self._log_failed_at is None else [])
            self._log_failed_at = self._log_failed_at or now
            return None
        self._announce(now, outcome.get("events", []))
        return outcome

    def _announce(self, now: float, events: list[Plain]) -> None:
        for event in events:
            self._say(f"{utc_text(now)[:19]}Z {event_text(event)}")

    async def cycle(self) -> None:
        try:
            tags = await self._link.read()
            outcome = self._record("cycle", {name: _plain(signal, ":" in name) for name, signal in tags.items()})
            if outcome and "loops" in outcome:
                self._last = {"read_at": self._now(), "loops": outcome["loops"]}
            if outcome and "command" in outcome:
                await self._link.write(outcome["command"])
        except LinkError as error:
            self._record("fault", {"cause": error.cause})
        self.cycles += 1
        self._publish()

    def request(self, request: Plain) -> Plain:
        outcome = self._record("request", request) or {"refused": "log"}
        if "anchor" in outcome:
            self._anchors = self._anchors | {request["subject"]: outcome["anchor"]}
        self._publish()
        return outcome

    def answer_requests(self) -> None:
        with suppress(sqlite3.Error):  # control must not stop for want of the inbox
            self._inbox.answer(self.request)

    def _publish(self, stopped: bool = False) -> None:
        config, supervisor = self._setup.config, self.supervisor
        status = {
            "name": config.name,
            "simulated": config.simulated,
            "period": config.period,
            "time": self._now(),
            "stopped": stopped,
        }
        status |= {
            "modes": supervisor.modes,
            "has_readings": bool(supervisor.decisions),
            "alarms": supervisor.alarms.listed(),
        }
        status["signals"] = {
            name: _finite(signal.value) if signal.good else None for name, signal in supervisor.signals.items()
        }
        status["setup"] = {
            name: loop.model_dump(include={"setpoint", "limits", "outlet", "applied"})
            | {"chemical": self._setup.models[name].chemical}
            for name, loop in config.loops.items()
        }
        with suppress(sqlite3.Error):
            self._inbox.publish(status | self._last)

    async def run(
        self, cycles: int | None = None, pace: float | None = None, between: Callable[[], Awaitable[None]] | None = None
    ) -> None:
        """Cycle every `pace` seconds, by default the plant file's period, and answer requests in between."""
        pace, due = self._setup.config.period if pace is None else pace, time.monotonic()
        while cycles is None or self.cycles < cycles:
            await self.cycle()
            due = max(due + pace, time.monotonic())  # a late cycle is not made up for
            self.answer_requests()
            while self.cycles != cycles and (wait := due - time.monotonic()) > 0:
                await asyncio.sleep(min(wait, 0.1))
                self.answer_requests()
            if between:
                await between()


def _finite(value: Any) -> float | None:
    return number if isfinite(number := as_number(value)) else None


def _plain(signal: Signal, is_exact: bool) -> Any:
    """A reading as the log holds it: the bare value if all is well. Seven digits are all that a PLC's float has."""
    value = _finite(signal.value)
    if value is not None:
        value = int(value) if is_exact and value.is_integer() else float(f"{value:.7g}")
    return value if signal.good and signal.age < 1 else [value, signal.good, round(signal.age)]


def event_text(event: Plain) -> str:
    if event["event"] == "mode":
        return _("{loop} left auto and is in shadow.", loop=event["loop"])
    cause, action = explained(event["alarm"], event["cause"])
    if event["event"] == "cleared":
        return _("Cleared: {cause}", cause=cause)
    return _("Alarm {name}: {cause} {action}", name=event["alarm"], cause=cause, action=action)
