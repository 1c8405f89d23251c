"""Killing the process, a full disk, two updates at once and a clock that jumps lose no reading and no alert."""

import errno
import itertools
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pandas as pd
import pytest

import clearwell
from clearwell import InputError

# The process ends without any clean-up, just before its nth commit.
KILLED_UPDATE = """
import itertools, os, sqlite3, sys
import clearwell
commits, connect = itertools.count(1), sqlite3.connect
def doomed(*arguments, **options):
    db = connect(*arguments, **options)
    db.set_trace_callback(lambda sql: sql == "COMMIT" and next(commits) == int(sys.argv[3]) and os._exit(9))
    return db
sqlite3.connect = doomed
clearwell.Monitor(sys.argv[1]).update(now=sys.argv[2])
"""


@pytest.fixture
def waiting(site, mail, tmp_path):
    """A site with a crossing in a file that no round has read yet."""
    (inbox := tmp_path / "inbox").mkdir()
    site.monitor.add_source("folder", "Loggers", folder=inbox)
    mail.serve(site.monitor)
    site.monitor.add_recipient("Duty", "duty@example.org", digest=False)
    site.rows([1.3, 1.4]).to_csv(inbox / "new.csv", index=False, encoding="utf-8")
    return site


def assert_nothing_lost(monitor, mail, letters=(1,)):
    assert monitor.readings().table["nh3n"].tolist()[89:][1:] == [1.3, 1.4]
    assert monitor.alerts().table.query("kind == 'limit'")["level"].tolist() == ["crossed"]
    assert sum("Beyond the limit" in letter.body for letter in mail.messages) in letters
    assert len(monitor.imports().table) == 2


def test_a_kill_before_any_commit_loses_nothing(waiting, mail, tmp_path):
    for commit in itertools.count(1):
        folder = shutil.copytree(waiting.monitor.database.folder, tmp_path / str(commit))
        mail.messages.clear()
        status = subprocess.run([sys.executable, "-c", KILLED_UPDATE, folder, str(waiting.now), str(commit)]).returncode
        (monitor := clearwell.Monitor(folder)).update(now=waiting.now)
        assert_nothing_lost(monitor, mail, letters=(1, 2))
        if status != 9:
            break
    assert (status, commit > 6) == (0, True)


@pytest.mark.parametrize("spare_pages", [0, 2, 4])
def test_a_full_disk_is_told_and_loses_nothing(waiting, mail, monkeypatch, spare_pages):
    monitor, connect = waiting.monitor, sqlite3.connect
    with closing(connect(monitor.database.folder / "monitor.sqlite")) as db:
        db.execute("VACUUM")
        most = db.execute("PRAGMA page_count").fetchone()[0] + spare_pages

    def cramped(*arguments, **options):
        db = connect(*arguments, **options)
        db.execute(f"PRAGMA max_page_count = {most}")
        return db

    monitor.watch("nh3n", "12h", limit=1.0, action="Call the lab. " * 35)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="the disk is full"):
        patch.setattr(sqlite3, "connect", cramped)
        monitor.watch("do", "12h", limit=5)
        waiting.update()
    assert mail.messages[-1].subject == "The monitor cannot run"
    waiting.update()
    assert_nothing_lost(monitor, mail)
    assert monitor.alerts().table.query("kind == 'source'").empty


def test_updates_at_once_tell_each_thing_once(waiting, mail):
    folder = waiting.monitor.database.folder
    command = [sys.executable, "-m", "clearwell", "monitor", "update", "--data", folder, "--now", str(waiting.now)]
    others = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _process in range(2)]
    while all(other.poll() is None for other in others) and not mail.messages:
        time.sleep(0.05)
    assert [other.wait() for other in others] == [0, 0]
    assert_nothing_lost(waiting.monitor, mail)


def test_updates_in_threads_tell_each_thing_once(waiting, mail):
    with ThreadPoolExecutor(4) as pool:
        states = list(pool.map(lambda _turn: waiting.update().table["state"].tolist(), range(4)))
    assert states == [["warning"]] * 4
    assert_nothing_lost(waiting.monitor, mail)
    assert not waiting.monitor.forecasts().table.duplicated(["origin", "step"]).any()


@pytest.mark.parametrize("days", [-400, -5, 30, 4000])
def test_a_clock_that_jumps_loses_nothing(site_of, mail, tmp_path, monkeypatch, days):
    site = site_of(end=pd.Timestamp.now().floor("h") - pd.Timedelta(hours=8))
    mail.serve(site.monitor)
    site.monitor.add_recipient("Duty", "duty@example.org", digest=False)
    site.monitor.add(site.rows([1.3, 1.4]))
    wrong = time.time() + days * 86400
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: wrong)
        assert site.monitor.update(now="now").table["state"].tolist() == ["unknown"]
    assert site.monitor.update(now="now").table["state"].tolist() == ["warning"]
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: wrong)
        site.monitor.update(now="now")
    site.monitor.update(now="now")
    assert_nothing_lost(site.monitor, mail)
    assert set(site.monitor.alerts(only_open=True).table["kind"]) <= {"limit", "event"}
    assert site.alerts("limit")["cleared"].isna().all()


def test_a_crossing_that_passes_while_the_clock_is_far_ahead_is_still_told(site):
    site.monitor.add(site.rows([1.5, 1.6, None, None]))
    site.update(days=4000)
    site.update()
    assert site.alerts("limit")["level"].tolist() == ["crossed"]


def test_a_monitor_that_has_stopped_shows_nothing_as_clear(site_of, monkeypatch):
    monitor = site_of(end=pd.Timestamp.now().floor("h")).monitor
    assert monitor.update(now="now").facts["state"] == "clear"
    later = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert (monitor.status().facts["state"], "has not run since" in str(monitor.status())) == ("unknown", True)


def test_a_backup_made_during_imports_holds_whole_ones(site, tmp_path):
    stop = threading.Event()

    def keep_adding():
        while not stop.is_set():
            site.monitor.add(site.rows([None] * 50))

    (thread := threading.Thread(target=keep_adding)).start()
    try:
        for number in range(5):
            site.monitor.backup(tmp_path / f"copy{number}")
            copy = clearwell.Monitor(tmp_path / f"copy{number}")
            assert 2 * len(copy.readings().table) == copy.imports().table["new"].sum()
    finally:
        stop.set()
        thread.join()
    assert len(copy.forecasts().table) == 3
    with pytest.raises(InputError, match="exists already"):
        site.monitor.backup(tmp_path / "copy0")


def test_a_folder_that_cannot_even_be_opened_is_told(waiting, mail, run, monkeypatch):
    def no_room(db, *_steps):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("clearwell.monitoring.database.upgrade", no_room)
    assert run("monitor", "update", "--data", waiting.monitor.database.folder)[0] == 2
    assert [letter.subject for letter in mail.messages] == ["The monitor cannot run"]
