"""The command, the report and the simulated spills."""

import json

import pandas as pd
import pytest

import clearwell
from clearwell.messages import speaking
from clearwell.reports.files import figures


def test_a_scheduled_run_fails_on_an_event_since_the_last_even_if_it_is_over(sonde, run, saved):
    made = sonde(18).spill(15.2, 15.4).set("do", 0, 17.5)
    statuses = []
    for at, (first, last) in enumerate([(0, 15), (15, 16), (16, 17), (17, 18)]):
        saved(made.table[made.during(first, last)].to_csv(index=False))
        model = ["--model", "m.json"] if at else []
        statuses.append(
            run("detect", "data.csv", *model, "--save", "m.json", "--out", "states.csv", "--fail-on-event")[0]
        )
    assert statuses == [0, 3, 0, 4]


def test_the_report_has_one_time_axis_with_bands_and_shading_and_few_points(sonde):
    made = sonde(40, "1min").spill(30, 30.02).set("turbidity", 0, 20, 21)
    overview, close_up = figures(clearwell.detect(made.table))
    assert len({trace.yaxis for trace in overview.data}) == 7
    assert {trace.xaxis for trace in overview.data} == {None}
    assert sum(trace.fill == "tonexty" for trace in overview.data) == 7
    assert [(shape.x0, shape.yref) for shape in overview.layout.shapes] == [
        ("2025-03-31 00:00", "paper"),
        ("2025-03-21 00:00", "y5 domain"),
    ]
    assert max(len(trace.x) for trace in overview.data) < 2500
    assert "2025-03-31 00:00" in close_up.layout.title.text


def test_simulated_spills_are_labelled_and_change_no_state(sonde, tmp_path):
    table = sonde(30, "1h").table
    result = clearwell.detect(table, spills=True)
    pd.testing.assert_frame_equal(result.table, clearwell.detect(table).table)
    noticed = result.details["simulated_spills"].set_index(["sensors", "size"])["noticed"]
    assert noticed["nh3n", 0.5] < 0.5
    assert noticed["nh3n", 8] == 1
    assert all("imulated" in figure.layout.title.text for figure in figures(result)[1:])
    for ending in ("html", "svg", "xlsx"):
        clearwell.write(result, tmp_path / f"spills.{ending}")


def test_a_record_with_no_room_for_a_spill_says_so(sonde):
    assert "no quiet stretch" in repr(clearwell.detect(sonde(2).table, spills=True))


def test_codes_stay_and_sentences_change_with_the_language(sonde, tmp_path):
    with speaking("zh"):
        result = clearwell.detect(sonde().spill(15.5).set("turbidity", 0, 12).table)
        clearwell.write(result, tmp_path / "result.json")
    file = json.loads((tmp_path / "result.json").read_text(encoding="utf-8"))
    assert "氨氮升至" in file["headline"]
    assert (file["state"], [episode["kind"] for episode in file["episodes"]]) == ("event", ["zero", "event"])


def test_a_header_stays_text_in_the_report(sonde, tmp_path):
    made = sonde()
    made.table = made.table.rename(columns={"nh3n": "<img src=x onerror=alert(1)> {x}"})
    clearwell.report(clearwell.detect(made.add(made.table.columns[6], 3, 15).table), tmp_path / "r.html")
    assert "<img src=x" not in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"flow": 1.5}, "no water quality to watch"), ({f"probe {at}x": 1.5 for at in range(61)}, "the limit is 60")],
)
def test_a_table_that_cannot_be_watched_is_refused(columns, message):
    with pytest.raises(clearwell.InputError, match=message):
        clearwell.detect(pd.DataFrame({"time": pd.date_range("2025-01-01", periods=5)} | columns))


@pytest.mark.parametrize(
    ("header", "condition"),
    [
        *(
            (header, "watched")
            for header in (
                "二泵房余氯(mg/L)",
                "取水泵站电导率(μS/cm)",
                "泵房TOC",
                "加药后pH",
                "Pump 2 turbidity",
                "ORP",
                "Inflow TOC",
                "Outflow ammonia (mg/L)",
                "Post-dose pH",
                "Flow cell ORP",
                "Rainbow Creek EC",
            )
        ),
        *(
            (header, "context")
            for header in (
                "1号泵频率",
                "加氯量(kg/h)",
                "Chlorine dose",
                "FIT-101",
                "Inflow (m3/h)",
                "清水池液位",
                "Pump 2",
            )
        ),
    ],
)
def test_what_a_header_measures_counts_for_more_than_its_place(sonde, header, condition):
    made = sonde(5)
    result = clearwell.detect(made.table[["time", "temp"]].assign(**{header: made.table["ph"]}))
    assert result.details["sensors"]["condition"].iloc[-1] == condition


def test_a_sensor_with_no_reading_at_all_is_named(sonde, saved):
    result = clearwell.detect(saved(sonde(5).table.assign(nh3n="---").to_csv(index=False)))
    assert "Not watched, since they have no readings: Ammonia nitrogen." in result.remarks


@pytest.mark.parametrize("now", ["2025年3月6日 00:10", "2025年3月6日0时10分", "2025/3/6 0:10"])
def test_a_time_is_taken_as_it_is_typed(sonde, now):
    assert clearwell.detect(sonde(5).table, now=now).facts["state"] == "normal"


def test_a_reading_beyond_the_range_keeps_its_sign(sonde):
    made = sonde()
    made.table["nh3n"] = made.table["nh3n"].astype(str)
    assert "(to >10 mg/L)" in clearwell.detect(made.set("nh3n", ">10", 15.9).table).headline
