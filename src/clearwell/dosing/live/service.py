"""The running service: read, decide, log, and only then write."""

import asyncio
import hashlib
import tempfile
import time
import traceback
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from math import isfinite
from pathlib import Path
from typing import Any, Self

from filelock import FileLock

from clearwell.dosing.live.config import Setup
from clearwell.dosing.live.description import describe
from clearwell.dosing.live.inbox import Inbox
from clearwell.dosing.live.links import Link, LinkError
from clearwell.dosing.live.log import Plain, utc_text
from clearwell.dosing.live.log_writer import LogError
from clearwell.dosing.live.outbox import Outbox
from clearwell.dosing.live.recorder import Recorder
from clearwell.dosing.live.status import Board, beside
from clearwell.dosing.live.supervisor import Supervisor
from clearwell.dosing.live.wording import Names, event_text
from clearwell.dosing.signals import Signal, as_number
from clearwell.errors import InputError
from clearwell.file_faults import detail_text, fault_reason
from clearwell.messages import _


class Service:
    """Use it as `async with Service(setup) as service`. `say` gets a line for each event, and may block or fail."""

    def __init__(
        self,
        setup: Setup,
        log: Path | None = None,
        clock: Callable[[], float] = time.time,
        say: Callable[[str], Any] = print,
    ) -> None:
        self._setup, self._clock, self._say = setup, clock, say
        self._log = log or setup.folder / setup.config.log
        self._link = Link(setup.config, setup.folder)
        self._description = describe(setup.config, setup.models)
        self._names = Names(self._description)
        self._recorder = Recorder(setup, self._log, self._announce)
        self._last: Plain = {}
        self.cycles = 0

    @property
    def supervisor(self) -> Supervisor:
        return self._recorder.supervisor

    async def __aenter__(self) -> Self:
        with ExitStack() as held:
            self._hold_locks(held)
            self._board, self._outbox = Board(self._log), Outbox(self._say)
            held.callback(self._outbox.close)
            held.callback(self._recorder.close)
            try:
                self._recorder.start(self._now())
            except LogError as error:
                reason = detail_text(str(error))
                raise InputError(_("{path} cannot be written: {reason}.", path=self._log, reason=reason)) from error
            self._inbox = Inbox(self._log)
            self._publish()
            self._held = held.pop_all()
        return self

    async def __aexit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        """However it ends, nothing more is written to the PLC, whose watchdog then takes control back."""
        with self._held:
            try:
                if isinstance(error, Exception):  # a cancellation or Ctrl+C is not one
                    self._crash(error)
                else:
                    self._recorder.record(self._now(), "stop", {})
                    self._publish("stopped")
            finally:
                await self._link.close()

    def _crash(self, error: Exception) -> None:
        detail = _storable(f"{type(error).__name__}: {error}".splitlines()[0][:500])
        self._recorder.crash(self._now(), detail, _storable("".join(traceback.format_exception(error))))
        self._publish("crashed", detail)

    def _hold_locks(self, held: ExitStack) -> None:
        endpoint = self._setup.config.endpoint.lower().replace("localhost", "127.0.0.1")
        by_plant = Path(tempfile.gettempdir(), f"clearwell-{hashlib.sha256(endpoint.encode()).hexdigest()[:16]}.lock")
        if not self._log.parent.is_dir():
            raise InputError(_("{path} cannot be written. Give a file name in a folder that exists.", path=self._log))
        # A reader of the status may hold the log's lock for an instant.
        self._log_lock = FileLock(beside(self._log, "lock"), timeout=0.5, mode=0o666)
        for lock in (FileLock(by_plant, timeout=0, mode=0o666), self._log_lock):
            try:
                held.enter_context(lock)
            except TimeoutError:
                raise InputError(_("Another service is already running for this plant or this log.")) from None
            except OSError as error:
                message = _("{path} cannot be written: {reason}.", path=lock.lock_file, reason=fault_reason(error))
                raise InputError(message) from error
        self._lock_identity = Path(self._log_lock.lock_file).stat().st_ino

    def _mend_lock(self) -> None:
        """Readers know by the lock that the service lives, so it is taken again if its file was deleted."""
        path = Path(self._log_lock.lock_file)
        with suppress(OSError):
            if path.parent.is_dir() and not (path.exists() and path.stat().st_ino == self._lock_identity):
                self._lock_identity = -1
                self._log_lock.release()
                self._log_lock.acquire()
                self._lock_identity = path.stat().st_ino

    def _now(self) -> float:
        return round(self._clock(), 3)  # as the log keeps it

    def _announce(self, now: float, events: list[Plain]) -> None:
        for event in events:
            self._outbox(f"{utc_text(now)[:19]}Z {event_text(event, self._names)}")

    async def cycle(self) -> None:
        try:
            tags = await self._link.read()
        except LinkError as error:
            self._recorder.record(self._now(), "fault", {"cause": error.cause, "detail": error.detail})
        else:
            await self._act({name: _plain(signal, ":" in name) for name, signal in tags.items()})
        self.cycles += 1
        self._mend_lock()
        self._inbox.mend()
        self._publish()

    async def _act(self, readings: Plain) -> None:
        outcome = self._recorder.record(self._now(), "cycle", readings)
        if "loops" in outcome:
            self._last = {"read_at": self._now(), "loops": outcome["loops"]}
        if "command" not in outcome:
            return
        try:
            await self._link.write(outcome["command"])
        except LinkError as error:
            self._recorder.record(self._now(), "fault", {"cause": error.cause, "detail": error.detail, "writing": True})

    def request(self, request: Plain) -> Plain:
        outcome = self._recorder.request(self._now(), request)
        self._publish()
        return outcome

    def answer_requests(self) -> None:
        self._inbox.answer(self.request)

    def _publish(self, state: str = "running", failure: str = "") -> None:
        config, supervisor = self._setup.config, self.supervisor
        values = supervisor.values
        status = {
            "state": state,
            "failure": failure,
            "time": self._now(),
            # Seconds of silence that are no hang: a missed cycle, or the link's deadlines for a read and a write.
            "patience": config.period + max(config.period + 10, 11 * config.link.timeout + 2),
            "can_log": self._recorder.can_log,
            "has_readings": bool(supervisor.decisions),
            "modes": supervisor.modes,
            "alarms": [{"detail": ""} | alarm for alarm in supervisor.alarms.listed()],
            "subsiding": supervisor.subsiding,
            "signals": {name: values.get(name) for name in supervisor.signals},
            "faults": {name: "status" for name in supervisor.signals if name not in values} | supervisor.faults,
            "to_confirm": [*supervisor.held, *supervisor.steps.unconfirmed],
            "accepted": supervisor.handshake.single_doses | supervisor.accepted,
        }
        self._board.publish(self._description | status | self._last)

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


def _storable(text: str) -> str:
    """An exception's text may hold a file name that is not Unicode."""
    return text.encode("utf-8", "replace").decode("utf-8")


def _plain(signal: Signal, is_exact: bool) -> Any:
    """A reading as the log holds it: the bare value if all is well. Seven digits are all that a PLC's float has."""
    number, value = as_number(signal.value), None
    if isfinite(number):
        value = int(number) if is_exact and number.is_integer() else float(f"{number:.7g}")
    return value if signal.good and signal.age < 1 else [value, signal.good, round(signal.age)]
