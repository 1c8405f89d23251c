"""A log of several files, and reading periods of it."""

import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from clearwell import InputError, dosing
from clearwell.dosing.live import history, inbox, log, log_writer
from clearwell.dosing.live.log import entries_between, part_path, parts
from clearwell.durations import DAY


@pytest.fixture
def small_files(monkeypatch):
    monkeypatch.setattr(log_writer, "MOST_ENTRIES", 12)


def test_a_roll_over_changes_no_dose_and_loses_nothing(works, small_files, tmp_path):
    works.start().wire.cut()
    works.cycles(1)
    works.wire.mend()
    works.cycles(1)
    anchor = works.ask("jar_test", "alum", 13.0)["anchor"]
    works.go_auto().cycles(44)
    assert len(parts(works.log)) >= 5
    assert (works.modes, works.alarms, works.events("mode")) == ({"auto"}, {"link": False}, [])
    assert inbox.status(part_path(works.log, 3))["modes"] == works.status["modes"]
    sequences = [command["plc:sequence"] for command in works.wire.written]
    assert sequences == list(range(1, 47))

    assert len(history.cycles_between(works.log, None, None)) == history.replay(works.log).cycles == 49
    assert len(history.export(works.log, every=10).table) == 49
    works.stop()
    alone = [
        history.replay(shutil.copyfile(path, tmp_path / f"{number}.db")) for number, path in parts(works.log).items()
    ]
    assert (sum(replay.cycles for replay in alone), sum(replay.differences for replay in alone)) == (49, 0)

    for path in list(parts(works.log).values())[:-1]:
        path.unlink()  # archived
    works.start()
    assert works.service.supervisor.controllers["alum"].state["anchor"] == pytest.approx(anchor)
    assert "link" in works.alarms
    assert "dosing.part0002.sqlite" in history.replay(works.log).remarks[0]


def test_the_controllers_go_on_exactly_through_a_roll_over(works, small_files):
    works.start().go_auto().cycles(40)
    first, *later = entries_between(works.log, None, None)
    unbroken = type(works.service.supervisor)(*works.service._setup[:2])
    for entry in (first, *(entry for entry in later if entry.kind != "start")):
        assert unbroken.handle(entry.time, entry.kind, entry.input) == entry.output


def test_a_file_is_closed_after_thirty_days_even_while_it_is_being_read(works):
    works.start()
    reader = entries_between(works.log, None, None)
    next(reader)
    works.began += 30 * DAY
    works.cycles(2)
    assert (list(parts(works.log)), works.alarms) == ([1, 2], {})
    assert len(list(reader)) == 2


KILLED_MID_ROLL = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.executescript("PRAGMA journal_mode = WAL; PRAGMA cache_size = 1;" + sys.argv[2])
database.execute("INSERT INTO models VALUES ('half', ?)", ["x" * 100_000])
os._exit(1)
"""


@pytest.mark.parametrize("moment", ["opened", "half written"])
def test_a_kill_in_the_middle_of_a_roll_over_loses_nothing(works, moment):
    anchor = works.start().ask("jar_test", "alum", 13.0)["anchor"]
    works.go_auto().kill()
    part_path(works.log, 2).touch()
    if moment == "half written":
        command = [sys.executable, "-c", KILLED_MID_ROLL, part_path(works.log, 2), log_writer._TABLES]
        subprocess.run(command, check=False)
        assert part_path(works.log, 2).stat().st_size
    assert history.replay(works.log).cycles == 4
    works.start()
    assert works.service.supervisor.controllers["alum"].state["anchor"] == pytest.approx(anchor)
    assert (works.alarms, list(parts(works.log)), history.replay(works.log).cycles) == ({"restart": True}, [1, 2], 6)


def test_any_period_has_just_its_entries_though_the_clock_is_set_back(works, small_files):
    chance = random.Random(0)
    works.start(7)
    works.began -= 35
    works.cycles(30)
    works.kill()
    works.began += 1000
    works.start(20)
    everything = list(entries_between(works.log, None, None))
    assert "The computer's clock was set back." in works.texts
    assert history.span(works.log) == (everything[0].time, everything[-1].time)
    for _period in range(60):
        since, until = sorted(chance.choice(everything).time + chance.choice([-1, 0, 1]) for _end in range(2))
        wanted = [entry for entry in everything if since <= entry.time <= until]
        assert list(entries_between(works.log, since, until)) == wanted


def test_a_start_or_a_short_period_reads_no_more_of_a_long_log(works, monkeypatch):
    work, connect = [], sqlite3.connect

    def counting(*arguments, **options):
        database = connect(*arguments, **options)
        database.set_progress_handler(lambda: work.append(1), 10)
        return database

    def steps_of(call):
        work.clear()
        with monkeypatch.context() as patch:
            patch.setattr(sqlite3, "connect", counting)
            call()
        return len(work)

    def start_and_read():
        works.start(0).stop()
        assert len(history.cycles_between(works.log, works.now() - 50, None)) == 5

    works.start(10).stop()
    short = steps_of(start_and_read)
    works.start(200).stop()
    assert steps_of(start_and_read) < 1.8 * short


def test_replay_shows_a_deleted_entry_once(works, tmp_path):
    works.start(6).wire.cut()
    works.cycles(5)
    works.stop()
    with closing(sqlite3.connect(copy := shutil.copyfile(works.log, tmp_path / "copy.sqlite"))) as database, database:
        database.execute("DROP TRIGGER no_delete")
        database.execute("DELETE FROM entries WHERE id = 10")
    assert list(history.replay(copy).table["entry"]) == [11]


def test_a_bad_reading_is_not_exported(works):
    works.start().plc.bad.add("flow")
    works.cycles(2)
    assert list(history.cycles_between(works.log, None, None)["flow (m3/h)"].isna()) == [False, False, True, True]
    with pytest.raises(InputError, match="no loop 'lime'"):
        history.export(works.log, loop="lime")


def test_an_export_that_is_shorter_than_the_travel_time_is_refused_for_that(works):
    samples = history.export(works.start(30).log, every=10)
    with pytest.raises(InputError, match=r"no reading \d+ min after.*`travel_time`"):
        dosing.fit(samples, "alum dose (mg/L)", "coagulant")


def test_water_that_the_model_has_not_met_is_exported(works):
    works.wire.factors["flow"] = 2
    assert works.start().status["faults"] == {"flow": "unfamiliar"}
    assert history.export(works.log).table["flow (m3/h)"].min() > 1700


@pytest.mark.parametrize("content", [b"", b"time,ntu\n" * 100])
def test_a_file_that_is_no_log_is_named(tmp_path, content):
    (path := tmp_path / "notes.sqlite").write_bytes(content)
    with pytest.raises(InputError, match=r"notes\.sqlite is damaged, or is not a dosing log"):
        history.replay(path)


def test_a_newer_schema_is_refused(works, tmp_path):
    works.start().stop()
    with closing(sqlite3.connect(copy := shutil.copyfile(works.log, tmp_path / "copy.sqlite"))) as database:
        database.execute(f"PRAGMA user_version = {log.SCHEMA + 1}")
    with pytest.raises(InputError, match="Upgrade Clearwell"):
        history.export(copy)
