"""The service on the simulated plant, wired straight to its PLC's memory, so that hours of it take a moment."""

import asyncio
import socket
import sqlite3
from contextlib import closing, contextmanager

import pytest

from clearwell.dosing import Signal
from clearwell.dosing.live import history, inbox
from clearwell.dosing.live.config import Setup
from clearwell.dosing.live.links import LinkError
from clearwell.dosing.live.log import entries_between, parts
from clearwell.dosing.live.service import Service
from clearwell.dosing.simulation.plant import Plant
from clearwell.dosing.simulation.plc import Plc
from clearwell.examples.live_plant import plant_file

NEW_YEAR = 1_735_689_600


class Wire:
    """In the place of a `Link`. `factors` scale what signals read."""

    def __init__(self, plc):
        self.plc, self.tags = plc, ()
        self.factors, self.written = {}, []
        self.read_fault = self.write_fault = None

    async def read(self):
        if self.read_fault:
            raise self.read_fault
        values = {name: self.plc.tags[name] * self.factors.get(name, 1) for name in self.tags}
        return {name: Signal(value, name not in self.plc.bad) for name, value in values.items()}

    async def write(self, values):
        if self.write_fault:
            raise self.write_fault
        self.written.append(dict(values))
        self.plc.tags |= values
        self.plc.take_command()

    async def close(self):
        """There is no connection."""

    def cut(self):
        self.read_fault = LinkError("unreachable")

    def mend(self):
        self.read_fault = self.write_fault = None


class Works:
    def __init__(self, folder, runner, port):
        self.folder, self._runner = folder, runner
        self.plant, self.log = folder / "plant.toml", folder / "logs" / "dosing.sqlite"
        self.log.parent.mkdir()
        self.plant.write_text('log = "logs/dosing.sqlite"\n' + plant_file("modbus", port), encoding="utf-8")
        self.plc = Plc(Plant())
        self.wire, self.said, self.service = Wire(self.plc), [], None
        self.began = NEW_YEAR

    def edit(self, old, new):
        text = self.plant.read_text(encoding="utf-8")
        assert old in text
        self.plant.write_text(text.replace(old, new), encoding="utf-8")

    def now(self):
        return self.began + self.plc.tags["plc:clock"]

    def start(self, cycles=2, say=None):
        setup = Setup.load(self.plant)
        service = Service(setup, clock=self.now, say=say or self.said.append)
        service._link, self.wire.tags = self.wire, setup.config.tags
        self.service = self._runner.run(service.__aenter__())
        self.cycles(cycles)
        return self

    def stop(self, error=None):
        service, self.service = self.service, None
        self._runner.run(service.__aexit__(None, error, None))

    def kill(self):
        """As the system does: the files and locks are let go, and nothing more is written."""
        service, self.service = self.service, None
        service._held.close()

    def cycles(self, count):
        for _ in range(count):
            self._runner.run(self.service.cycle())
            self.plc.scan()

    def wait(self, seconds):
        """Let the plant run without the service."""
        for _ in range(seconds // 10):
            self.plc.scan()

    def ask(self, action, subject, value=None, **more):
        return self.service.request({"by": "operator", "action": action, "subject": subject, "value": value, **more})

    def go_auto(self):
        for loop in ("alum", "ozone"):
            assert self.ask("mode", loop, "auto").get("new") == "auto"
        self.cycles(2)
        assert self.plc.following == {"alum", "ozone"}
        return self

    def accept_advice(self):
        self.ask("mode", "alum", "advisory")
        dose = round(self.decision().dose, 1)
        assert self.ask("accept", "alum", dose).get("new") == dose
        return dose

    def decision(self, loop="alum"):
        return self.service.supervisor.decisions[loop]

    def through_inbox(self, call, *arguments, **options):
        """Make a call that waits for the service's answer, and return or raise what it does."""

        async def serve():
            asking = asyncio.ensure_future(asyncio.to_thread(call, *arguments, **options))
            while not asking.done():
                self.service.answer_requests()
                await asyncio.sleep(0.01)
            return asking.result()

        return self._runner.run(serve())

    def send(self, *request, **options):
        return self.through_inbox(inbox.ask, self.plant, "operator", *request, **options)

    @contextmanager
    def log_read_only(self):
        """Permissions do not bind an administrator, so SQLite itself is told."""
        connect = sqlite3.connect

        def for_reading(path, **more):
            return connect(f"{path.as_uri()}?mode=ro", uri=True, **more)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sqlite3, "connect", for_reading)
            self.service._recorder._log._database.execute("PRAGMA query_only = ON")
            yield

    @contextmanager
    def log_locked(self):
        with closing(sqlite3.connect(max(parts(self.log).items())[1])) as blocker:
            blocker.execute("BEGIN EXCLUSIVE")
            yield

    @property
    def status(self):
        return inbox.status(self.log)

    @property
    def modes(self):
        return set(self.status["modes"].values())

    @property
    def alarms(self):
        """Each listed alarm, and whether it is active."""
        return {alarm["alarm"]: alarm["active"] for alarm in self.status["alarms"]}

    def events(self, *kinds):
        logged = (event for entry in entries_between(self.log, None, None) for event in entry.output.get("events", ()))
        return [event for event in logged if event["event"] in kinds]

    @property
    def texts(self):
        return [event.text for event in history.events_between(self.log, None, None)]


@pytest.fixture
def works(tmp_path_factory, models, monkeypatch):
    """Whatever a test does, its log must replay afterwards."""
    folder = tmp_path_factory.mktemp("works")
    monkeypatch.setenv("PROGRAMDATA", str(tmp_path_factory.mktemp("spare")))
    for name, model in models.items():
        model.save(folder / f"{name}.json")
    with asyncio.Runner() as runner, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # a port of our own, on which nothing listens
        yield (works := Works(folder, runner, deaf.getsockname()[1]))
        if works.service:
            works.stop()
    if parts(works.log):
        assert history.replay(works.log).differences == 0
