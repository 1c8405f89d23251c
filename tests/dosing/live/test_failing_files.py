"""The service when its log, inbox, status or console fails."""

import random
import shutil
import sqlite3
import sys
import threading
import time
from contextlib import closing, contextmanager

import pytest
from filelock import FileLock

from clearwell import InputError
from clearwell.dosing.live import inbox, log_writer
from clearwell.dosing.live.status import beside


@contextmanager
def locked(works):
    with works.log_locked():
        yield


@contextmanager
def disk_full(works):
    """No file can grow past its first kilobytes, which is as the system's limit on a file's size has it."""
    resource = pytest.importorskip("resource", reason="Windows has no limit on a file's size to set")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def folder_gone(works):
    if sys.platform == "win32":  # though Wine would
        pytest.skip("Windows moves no folder that has an open file")
    away = works.log.parent.rename(works.folder / "away")
    yield
    away.rename(works.log.parent)


@contextmanager
def read_only(works):
    with works.log_read_only():
        yield


@pytest.mark.parametrize(
    ("failure", "reason"),
    [(locked, "has locked it"), (disk_full, "the disk"), (folder_gone, "its folder"), (read_only, "it is read-only")],
)
def test_without_a_log_the_status_is_true_and_no_alarm_is_forgotten(works, failure, reason):
    works.start().wire.cut()
    works.cycles(1)
    works.wire.mend()
    works.cycles(7)
    works.go_auto()
    sent = len(works.wire.written)
    with failure(works):
        works.cycles(1)
        works.plc.tags["plc:sequence"] += 50
        works.cycles(1)
        status = works.status
        assert (status["state"], status["can_log"], works.modes) == ("running", False, {"shadow"})
        assert works.alarms == {"link": False, "log": True, "writer": True}
        with pytest.raises(InputError, match="log cannot be written"):
            works.send("mode", "alum", "auto")
    works.cycles(8)
    assert (works.status["can_log"], works.modes, len(works.wire.written)) == (True, {"shadow"}, sent)
    assert works.alarms == {"link": False, "log": False, "writer": False}
    assert [event["alarm"] for event in works.events("raised")] == ["link", "log", "writer"]
    assert [event["cause"] for event in works.events("mode")] == ["log", "log"]
    assert any(reason in text for text in works.texts)
    assert "set Coagulant to auto" in works.send("mode", "alum", "auto")


def test_a_request_that_cannot_be_logged_is_undone(works):
    works.start()
    with works.log_locked():
        assert works.ask("jar_test", "alum", 14.0) == {"refused": "log"}
    works.cycles(1)
    assert works.service.supervisor.controllers["alum"].state["anchor"] == 1


@pytest.mark.skipif(sys.platform == "win32", reason="Windows deletes no file that is open")
def test_a_deleted_log_is_begun_again_with_the_anchors_and_alarms(works):
    anchor = works.start().ask("jar_test", "alum", 14.0)["anchor"]
    shutil.rmtree(works.log.parent)
    works.cycles(1)
    works.log.parent.mkdir()
    works.cycles(1)
    assert (works.status["state"], works.status["can_log"]) == ("running", True)
    assert "log cannot be written" in works.texts[0]
    works.kill()
    works.start()
    assert works.service.supervisor.controllers["alum"].state["anchor"] == pytest.approx(anchor)
    assert "log" in works.alarms


def test_a_service_does_not_start_without_its_log(works):
    works.start().go_auto().kill()
    with works.log_locked(), pytest.raises(InputError, match="cannot be written: another program has locked it"):
        works.start()
    with FileLock(beside(works.log, "lock")):  # as while the next one tries
        assert works.modes == {"stopped"}
    assert works.start().status["state"] == "running"


def test_another_database_is_not_taken_for_the_log(works):
    with closing(sqlite3.connect(works.log)) as database:
        database.execute("CREATE TABLE samples (ntu)")
    before = works.log.read_bytes()
    with pytest.raises(InputError, match="not a dosing log"):
        works.start()
    assert works.log.read_bytes() == before
    works.log.unlink()


def test_a_dose_that_is_not_a_number_is_never_logged(works):
    works.start()
    with pytest.raises(ValueError, match="Out of range"):
        works.service._recorder._log.append(log_writer.Record(works.now(), "cycle", {}, {"dose": float("nan")}))


def test_a_silent_service_is_hung_and_not_in_auto(works, monkeypatch):
    works.start().go_auto()
    later = time.time() + 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert (works.status["state"], works.status["is_stale"], works.modes) == ("hung", True, {"stopped"})


def deleted(path):
    path.unlink()


def overwritten(path):
    path.write_bytes(random.Random(0).randbytes(9000))


def emptied(path):
    path.write_bytes(b"")


def torn(path):
    content = path.read_bytes()
    path.write_bytes(content[:200] + b"\xff" * (len(content) - 200))


@pytest.mark.parametrize("is_running", [False, True])
@pytest.mark.parametrize("damage", [deleted, overwritten, emptied, torn])
def test_a_damaged_inbox_or_status_is_made_anew(works, damage, is_running):
    works.start().send("mode", "alum", "advisory")
    if not is_running:
        works.stop()
    endings = ["inbox", "status"]
    if sys.platform != "win32":  # there the lock's file cannot be touched while it is held, and goes when it is not
        endings.append("lock")
    for ending in endings:
        damage(beside(works.log, ending))
    assert works.status["is_stale"]
    if is_running:
        works.service.answer_requests()
        works.cycles(1)
    else:
        works.start()
    assert works.send("mode", "alum", "auto") == "operator set Coagulant to auto."


def test_a_locked_inbox_is_left_alone_and_control_goes_on(works):
    works.start().send("mode", "alum", "auto", key="kept")
    with closing(sqlite3.connect(beside(works.log, "inbox"))) as blocker:
        blocker.execute("BEGIN EXCLUSIVE")
        works.cycles(1)
        works.service.answer_requests()
    assert len(works.wire.written) == 1
    assert "to auto" in inbox.ask(works.plant, "operator", "mode", "alum", "auto", key="kept")


def test_a_blocked_console_stalls_neither_the_loop_nor_its_end(works):
    freed, heard = threading.Event(), []
    works.start(say=lambda text: (freed.wait(), heard.append(text))).go_auto()
    works.wire.cut()
    works.cycles(3)
    works.stop()
    assert (works.alarms, heard) == ({"link": True}, [])
    freed.set()


def test_a_closed_console_is_ignored(works):
    def say(_text):
        raise BrokenPipeError

    works.start(say=say).wire.cut()
    works.cycles(2)
    assert works.alarms == {"link": True}
