"""The tables of `dose status`, `dose check` and `dose export`, as people read them."""

import re

import pytest

import clearwell
from clearwell.dosing.live import check, history, link_faults
from clearwell.dosing.live.config import Setup
from clearwell.dosing.live.overview import Overview
from clearwell.dosing.live.tags import Reading
from clearwell.messages import speaking

UNITS = {"mg", "L", "NTU", "m", "h", "C", "PLC", "UTC"}


def latin_words(result):
    """In Chinese: in the terminal, and in every listing."""
    with speaking("zh"):
        texts = [repr(result)]
        for listing in result.listings:
            texts += [listing.title, *(listing.heading(name).text for name in listing.table)]
            texts += [cell for column in listing.texts() for cell in column]
    return set(re.findall(r"[A-Za-z_]+", " ".join(texts))) - UNITS


def test_a_status_lists_its_loops_readings_and_alarms(works):
    works.edit("Demo plant", "一水厂")
    works.start().go_auto().plc.bad.add("temp")
    works.cycles(6)
    with works.log_locked():
        works.cycles(1)
    works.cycles(1)
    loops, readings, alarms = Overview.of(works.log).listings
    assert list(loops.table["loop"]) == ["Coagulant", "Ozone"]
    assert readings.table.set_index("signal")["problem"]["Raw-water temperature"] == "✕ bad status"
    assert "[another program has locked it]" in alarms.table["text"].iloc[-1]
    with speaking("zh"):
        assert latin_words(Overview.of(works.log)) == set()


def test_a_check_shows_no_key_but_the_tags_of_the_plant_file(works):
    works.edit("Demo plant", "一水厂")
    works.edit("temp = {", 'temp = { table = "input",')
    setup = Setup.load(works.plant)
    works.plc.scan()
    readings = {name: Reading(works.plc.tags.get(name, 0)) for name in setup.config.tags}
    readings["residual"] = Reading(-5, "bad_counts", "-32768")
    with speaking("zh"):
        result = check._judged(setup, readings)
        assert "混凝剂：" in repr(result)
    tags = " ".join(tag.key for tag in setup.config.tags.values())
    assert latin_words(result) <= {*re.findall(r"[a-z_]+", tags), "type", "counts"}
    assert "broken wire" in result.listings[0].table.set_index("signal")["problem"]["Residual ozone"]


@pytest.mark.parametrize("detail", ["TimeoutError", "ConnectionResetError: [Errno 104] Connection reset by peer"])
def test_the_systems_usual_complaints_about_a_link_are_translated(detail):
    with speaking("zh"):
        assert re.findall("[a-z]+", link_faults.explained("unreachable", detail)[0]) == []


@pytest.mark.parametrize("language", ["en", "zh"])
def test_an_export_says_what_each_column_holds_and_its_workbook_keeps_the_headers(works, tmp_path, language):
    export = history.export(works.start(12).log, every=10)
    holds = export.on_screen.table.set_index("header")["holds"]
    assert holds["alum dose (mg/L)"] == "Coagulant dose in use"
    assert latin_words(export) <= set(re.findall("[a-z]+", " ".join([*holds.index, works.log.name])))
    with speaking(language):
        clearwell.write(export, tmp_path / "records.xlsx")
    assert list(clearwell.read(tmp_path / "records.xlsx").table) == list(export.table)
