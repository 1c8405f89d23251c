import io
import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from sqlalchemy import create_engine

from clearwell import InputError
from clearwell.dosing.live import history

HEAD = "time,station,NH3-N (mg/L),DO\n"


@pytest.fixture
def drop(monitor, tmp_path):
    """Write a file in a watched folder, do a round, and return the ammonia in the archive."""
    (folder := tmp_path / "inbox").mkdir()
    monitor.add_source("folder", "Loggers", folder=folder)

    def write(name, content, age=0):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        os.utime(folder / name, (time.time() - age,) * 2)
        monitor.update()
        return monitor.readings().table.get("nh3n", pd.Series()).tolist()

    write.folder = folder
    return write


def troubles(monitor):
    return monitor.alerts(only_open=True).table.query("kind == 'source'")["text"].tolist()


def test_a_growing_file_never_gives_half_a_number(monitor, drop):
    assert drop("a.csv", "") == drop("a.csv", HEAD) == drop("a.csv", HEAD + "2024-05-01,A,0.") == []
    first = HEAD + "2024-05-01,A,0.25,8\n"
    assert drop("a.csv", first + "2024-05-02,A,1") == drop("a.csv", first + "2024-05-02,A,1", age=100) == [0.25]
    assert drop("a.csv", first + "2024-05-02,A,12.5,8") == [0.25]
    assert "Still being written" in str(monitor.update())
    assert drop("a.csv", first + "2024-05-02,A,12.5,8", age=100) == [0.25, 12.5]
    assert (troubles(monitor), len(monitor.history().table)) == ([], 0)


def test_half_a_workbook_waits_and_one_that_stays_so_is_an_alert(monitor, drop):
    pd.read_csv(io.StringIO(HEAD + "2024-05-01,A,0.25,8\n")).to_excel(book := io.BytesIO(), index=False)
    assert (drop("a.xlsx", book.getvalue()[:2000]), drop("~$a.xlsx", "x", age=100), troubles(monitor)) == ([], [], [])
    drop("a.xlsx", book.getvalue()[:2000], age=100)
    assert "a.xlsx" in troubles(monitor)[0]
    assert (drop("a.xlsx", book.getvalue()), troubles(monitor)) == ([0.25], [])


def test_a_replaced_file_corrects_but_does_not_undo_a_correction_from_elsewhere(monitor, drop):
    drop("a.csv", HEAD + "2024-05-01,A,0.2,8\n")
    assert drop("a.csv", HEAD + "2024-05-01,A,0.3,8\n") == [0.3]
    assert drop("a.csv", HEAD + "2024-05-01,A,0.2,8\n") == [0.2]
    monitor.add(pd.DataFrame({"time": ["2024-05-01"], "station": "A", "nh3n": 0.5}))
    assert drop("a.csv", HEAD + "2024-05-01,A,0.2,8\n2024-05-02,A,0.4,8\n") == [0.5, 0.4]


@pytest.mark.parametrize(
    ("head", "row", "named", "value"),
    [
        (HEAD.replace("mg/L", "µg/L"), "300,8", "g/L, and was in mg/L", 0.3),
        (HEAD.replace(",DO", ""), "0.3", "Missing columns: Dissolved oxygen", 0.3),
        (HEAD.replace("DO", "DO,pH"), "0.3,8,7", "New columns: pH", 0.3),
    ],
)
def test_a_change_is_set_aside_until_it_is_accepted_and_other_files_go_on(monitor, drop, head, row, named, value):
    drop("1.csv", HEAD + "2024-05-01,A,0.2,8\n")
    assert drop("2.csv", f"{head}2024-05-02,A,{row}\n") == [0.2]
    assert drop("sub/3.csv", HEAD + "2024-05-03,A,0.4,\n") == [0.2, 0.4]
    assert (named in troubles(monitor)[0], monitor.update().facts["state"]) == (True, "unknown")
    monitor.accept("Loggers")
    assert (drop("4.csv", f"{head}2024-05-04,A,{row}\n"), troubles(monitor)) == ([0.2, value, 0.4, value], [])


def test_a_folder_remembers_its_order_of_dates(monitor, drop):
    drop("1.csv", HEAD + "31/03/2024,A,0.2,8\n")
    drop("2.csv", HEAD + "01/04/2024,A,0.3,8\n")
    assert monitor.readings().table["time"].dt.month.tolist() == [3, 4]


def test_files_that_name_no_station_are_never_merged_on_a_guess(monitor, drop):
    drop("W1_2024-05-01.csv", "time,nh3n\n2024-05-01,0.2\n", age=200)
    assert drop("W2_2024-05-01.csv", "time,nh3n\n2024-05-01,0.9\n", age=100) == []
    monitor.add_source("folder", "Loggers", folder=drop.folder, station="{file}")
    monitor.update()
    assert (monitor.readings().table["station"].tolist(), troubles(monitor)) == (["W1", "W2"], [])


def test_a_folder_that_is_gone_is_an_alert_and_other_sources_go_on(monitor, drop, tmp_path):
    (share := tmp_path / "share").mkdir()
    monitor.add_source("folder", "Share", folder=share)
    share.rmdir()
    assert drop("a.csv", HEAD + "2024-05-01,A,0.2,8\n") == [0.2]
    assert "share cannot be opened" in troubles(monitor)[0]
    monitor.remove_source("Share")
    monitor.update()
    assert troubles(monitor) == []


@pytest.fixture
def lims(postgres):
    engine = create_engine(postgres, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql("DROP TABLE IF EXISTS results")
        connection.exec_driver_sql("CREATE TABLE results (sampled timestamptz, site text, nh3n numeric)")
        connection.exec_driver_sql(
            "INSERT INTO results VALUES ('2024-04-01 08:00+08', '甲', 0.2), ('2024-05-01 08:00+08', '甲', 0.3)"
        )
        yield connection.exec_driver_sql
    engine.dispose()


def test_postgresql_is_read_from_where_it_was_left_with_its_late_corrections(monitor, postgres, lims):
    monitor.configure(timezone="UTC+8")
    query = "SELECT sampled AS time, site AS station, nh3n FROM results WHERE sampled > :since;"
    monitor.add_source("database", "LIMS", url=postgres, query=query)
    assert monitor.update().facts["new"] == 2
    lims("UPDATE results SET nh3n = 0.35 WHERE nh3n = 0.3; INSERT INTO results VALUES ('2024-05-02 00:00Z', '甲', 0.4)")
    assert [monitor.update().facts[name] for name in ("new", "repeated")] == [1, 2]
    table = monitor.readings().table
    assert (table["nh3n"].tolist(), set(table["time"].dt.hour), len(monitor.imports().table)) == (
        [0.2, 0.35, 0.4],
        {8},
        2,
    )
    lims("ALTER TABLE results RENAME nh3n TO ammonia")
    monitor.update()
    assert 'column "nh3n" does not exist' in troubles(monitor)[0]


def test_postgresql_itself_refuses_a_write_that_hides_in_a_function(monitor, postgres, lims):
    lims("CREATE OR REPLACE FUNCTION wipe() RETURNS int AS 'DELETE FROM results; SELECT 1' LANGUAGE sql")
    monitor.add_source("database", "LIMS", url=postgres, query="SELECT wipe()")
    monitor.update()
    assert ("read-only transaction" in troubles(monitor)[0], lims("SELECT count(*) FROM results").scalar()) == (True, 2)


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM t",
        "SELECT 1; COMMIT; DROP TABLE t",
        "WITH x AS (DELETE FROM t RETURNING *) SELECT * FROM x",
        "SELECT * INTO u FROM t",
        "SELECT 1 /* a */ UPDATE t SET a = 1",
    ],
)
def test_a_query_that_could_write_is_refused(monitor, query):
    with pytest.raises(InputError, match="only reads"):
        monitor.add_source("database", "LIMS", url="sqlite:///x.db", query=query)


def test_sqlite_is_read_and_a_mistyped_file_is_not_made(monitor, tmp_path):
    query = "SELECT * FROM t WHERE time > :since AND item != 'update; 08:00'"
    monitor.add_source("database", "LIMS", url=f"sqlite:///{tmp_path / 'lims.db'}", query=query, station="A")
    monitor.update()
    assert (len(troubles(monitor)), (tmp_path / "lims.db").exists()) == (1, False)
    with closing(sqlite3.connect(tmp_path / "lims.db")) as db:
        rows = {"time": "2024-05-01 08:00:00", "item": ["氨氮", "总磷"], "result": ["0.2", "<0.01"]}
        pd.DataFrame(rows).to_sql("t", db, index=False)
    assert (monitor.update().facts["new"], troubles(monitor)) == (2, [])
    assert monitor.readings().table["tp_flag"].tolist() == ["<"]


def test_a_dosing_log_gives_its_finished_periods_once(monitor, tmp_path, monkeypatch):
    monkeypatch.setattr("clearwell.monitoring.sources.polling._LOG_MEANS", 60)
    log = Path(shutil.copy(Path(__file__).parents[1] / "data/stored/1/dosing-events.sqlite", tmp_path))
    monitor.configure(timezone="UTC+8")
    monitor.add_source("dosing-log", "Works", plant=log)
    assert [monitor.update().facts["new"] > 0 for _round in range(2)] == [True, False]
    ours, exported = monitor.readings().table, history.export(log).table[:-1]
    assert (ours["time"] - pd.Timedelta(hours=8)).tolist() == exported["time"].tolist()
    pd.testing.assert_series_equal(ours["turbidity"], exported["turbidity"])


def test_a_new_row_whose_time_cannot_be_read_is_an_alert_until_it_is_accepted(monitor, drop):
    rows = HEAD + "".join(f"2024-05-{day} 08:00,A,0.2,8\n" for day in range(10, 20))
    drop("a.csv", rows)
    rows += "2024-05-2O 08:00,A,9.9,8\n"
    drop("a.csv", rows)
    assert "a.csv: rows whose time cannot be read" in troubles(monitor)[0]
    monitor.accept("Loggers")
    assert (drop("a.csv", rows + "2024-05-21 08:00,A,0.3,8\n")[-1], troubles(monitor)) == (0.3, [])


def test_a_station_whose_newest_readings_are_set_aside_is_not_clear(site_of, drop):
    site = site_of("A", "B")
    drop("1.csv", site.rows([None]).to_csv(index=False))
    drop("2.csv", site.rows([2900], ["A"]).rename(columns={"nh3n": "氨氮(μg/L)"}).to_csv(index=False))
    assert site.update().table.set_index("station")["state"].to_dict() == {"A": "unknown", "B": "clear"}


def test_a_mistyped_year_in_a_database_makes_it_skip_nothing(monitor, tmp_path):
    today = pd.Timestamp.now().normalize()

    def insert(time, value):
        with closing(sqlite3.connect(tmp_path / "lims.db")) as db:
            pd.DataFrame({"time": [str(time)], "nh3n": value}).to_sql("t", db, index=False, if_exists="append")
        return monitor.update().facts["new"]

    query = "SELECT * FROM t WHERE time > :since"
    assert "lims.db" in str(
        monitor.add_source("database", "LIMS", url=f"sqlite:///{tmp_path / 'lims.db'}", query=query).remarks
    )
    assert [insert(today + pd.Timedelta(days=days), 0.2) for days in (-40, 9000, -10)] == [1, 1, 1]


@pytest.mark.parametrize("trouble", ["garbled", "undated", "gone"])
def test_a_station_whose_feed_is_broken_is_not_clear(site_of, drop, trouble):
    site = site_of("A", "B")
    rows = site.rows([None] * 6, ["A"]).to_csv(index=False)
    site.monitor.add(site.rows([None], ["B"]))
    drop("1.csv", rows)
    assert set(site.update().table["state"]) == {"clear"}
    if trouble == "gone":
        drop.folder.rename(drop.folder.with_name("moved"))
    else:
        drop("1.csv", rows + "2024-13-45 99:00:00,A,3.0,8\n" if trouble == "undated" else b"\x00\x01\x02" * 50, age=100)
    assert site.update().table.set_index("station")["state"].to_dict() == {"A": "unknown", "B": "clear"}


def test_an_export_with_no_rows_is_no_trouble_and_a_mere_touch_no_import(monitor, drop):
    drop("empty.csv", HEAD, age=100)
    for age in (300, 200):
        drop("a.csv", HEAD + "2024-05-01,A,0.2,8\n", age=age)
    assert (troubles(monitor), len(monitor.imports().table)) == ([], 1)


def test_a_last_line_with_no_end_is_taken_or_told_once_it_has_rested(monitor, drop):
    first = HEAD + "2024-05-01,A,0.25,8\n"
    assert drop("a.csv", first + "2024-05-02,A,3.5", age=100) == [0.25]
    assert "its last line stops short" in troubles(monitor)[0]
    assert (drop("a.csv", first + "2024-05-02,A,3.5,-", age=100), troubles(monitor)) == ([0.25, 3.5], [])
