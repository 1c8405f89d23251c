"""What a replay says of a log that has been changed, and of a mistake of our own."""

import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from clearwell import InputError
from clearwell.dosing.live import history, log
from clearwell.dosing.live.supervisor import Supervisor
from clearwell.messages import speaking


@pytest.fixture
def changed(works, tmp_path):
    """Change a copy of a log whose entries are a start, two cycles, two requests for auto, cycles and a stop."""
    works.start().go_auto().stop()

    def change(statement):
        copy = shutil.copyfile(works.log, tmp_path / "日志")
        with closing(sqlite3.connect(copy)) as database, database:
            database.executescript("DROP TRIGGER no_update; DROP TRIGGER no_delete;")
            database.execute(statement)
        return copy

    return change


def setting(column, path, value, entry=6):
    return f"UPDATE entries SET {column} = json_set({column}, '{path}', {value}) WHERE id = {entry}"


CHANGES = [
    (setting("output", "$.loops.alum.dose", 70.0), "Coagulant: dose (mg/L)", "70.0"),
    (setting("output", "$.loops.ozone.mode", "'shadow'"), "Ozone: mode", "shadow"),
    (setting("output", "$.loops.alum.limits", "json_array('rate')"), "what held the dose back", "at the rate limit"),
    (setting("output", "$.loops.alum.faults", "json_object('temp', 'flat')"), "Raw-water temperature", "flat line"),
    (setting("output", "$.loops.alum", 5), "Coagulant: a dose was decided", "no"),
    (setting("output", '$.command."dose:alum"', 9.5), "Coagulant: dose sent", "9.5"),
    (setting("output", "$.command", "NULL"), "A command was sent", "no"),
    (setting("output", "$.new", "'advisory'", entry=4), "after the request", "advisory"),
    (setting("output", "$.refused", "'limits'", entry=4), "The request was refused", "yes"),
    (setting("output", "$.events", "json_array()", entry=8), "An alarm that the log lacks", "–"),
    (
        setting("output", "$.events", "json_array(json_object('event', 'raised'))"),
        "only the log",
        "an alarm was raised",
    ),
    (setting("output", "$.note", 1), "Another part", ""),
    (setting("input", "$.turbidity", "json_array(1)"), "Its input has been changed", ""),
    (setting("input", '$."plc:heartbeat"', "NULL"), "Its input has been changed", ""),
    (setting("input", "$.subject", "NULL", entry=4), "Its input has been changed", ""),
    (setting("input", "$.state.modes", 1, entry=1), "Its input has been changed", ""),
    (setting("input", "$.state.controllers.alum.dose", "'much'", entry=1), "Its input has been changed", ""),
    ("UPDATE entries SET input = json_remove(input, '$.temp') WHERE id = 6", "Its input has been changed", ""),
    ("UPDATE entries SET kind = 'other' WHERE id = 6", "Its input has been changed", ""),
    ("UPDATE entries SET models = 'a b' WHERE id = 6", "other models", ""),
    ("DELETE FROM entries WHERE id = 1", "Entries before it are missing", ""),
]


def test_each_change_is_put_into_words_in_both_languages(changed):
    for statement, words, logged in CHANGES:
        replay = history.replay(changed(statement))
        first = replay.listings[0].table.iloc[0]
        assert (words in first["difference"], first["logged"]) == (True, logged), statement
        with speaking("zh"):
            assert set(re.findall(r"[A-Za-z_]+", repr(replay))) <= {"mg", "L", "PLC", "UTC"}, statement


def test_the_table_keeps_both_sides_whole_for_programs(changed):
    replay = history.replay(changed(CHANGES[0][0]))
    assert replay.headline.startswith("1 entry differs from its replay")
    assert list(replay.table)[:5] == ["file", "entry", "utc", "logged", "replayed"]
    assert '"dose": 70.0' in replay.table["logged"][0]


def test_a_log_that_cannot_be_replayed_at_all_is_named(changed):
    for statement, words in (
        (setting("input", "$.config.period", "'soon'", entry=1), "copy of the plant file has been changed"),
        (setting("input", "$.revision", "'two'", entry=1), "is damaged"),
        ("UPDATE entries SET input = 'null' WHERE id = 6", "is damaged"),
    ):
        with pytest.raises(InputError, match=words):
            history.replay(changed(statement))


@pytest.mark.parametrize("mistake", [KeyError, TypeError, ValueError, sqlite3.ProgrammingError])
def test_a_mistake_of_ours_is_not_blamed_on_the_log(works, mistake):
    def fail(*_arguments):
        raise mistake("ours")

    works.start().stop()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Supervisor, "_decide", fail)
        with pytest.raises(mistake, match="ours"):
            history.replay(works.log)


def test_a_log_that_is_only_locked_is_not_called_damaged(changed, monkeypatch):
    copy, connect = changed("PRAGMA journal_mode = DELETE"), sqlite3.connect
    with closing(connect(copy)) as blocker, monkeypatch.context() as patch:
        blocker.execute("BEGIN EXCLUSIVE")
        patch.setattr(sqlite3, "connect", lambda path: connect(path, timeout=0))
        with pytest.raises(InputError, match="another program has locked it"), log.reading(copy):
            pytest.fail("it was read")
