import numpy as np
import pandas as pd
import pytest

import clearwell
from clearwell.grading.periods import status_of_shares


def periods(frame, **options):
    return clearwell.grade(frame, **options).details["periods"]


def test_a_period_is_graded_on_means_with_ph_as_hydrogen_ions():
    row = periods(
        pd.DataFrame({"time": ["2024-01-03", "2024-01-20"], "nh3n": [0.2, 1.6], "ph": [6, 8], "tp": [0.01, None]})
    ).iloc[0]
    assert (row["period"], row["grade"], row["samples"], row["tp_count"]) == ("2024-01", "III", 2, 1)
    assert (row["nh3n"], row["ph"]) == pytest.approx((0.9, 6.2967), abs=1e-4)


def test_halved_detection_limits_do_not_spoil_a_period():
    row = periods(pd.DataFrame({"time": ["2024-01-03", "2024-01-20"], "hg": ["<0.001", "0.00004"]})).iloc[0]
    assert (row["grade"], row["uncertain"], row["hg"]) == ("I", "hg", pytest.approx(0.00027))


def test_a_mean_does_not_excuse_failed_drinking_water():
    frame = pd.DataFrame({"time": ["2024-01-03", "2024-01-20"], "turbidity": [0.1, 1.5]})
    assert periods(frame, standard="gb5749")["grade"].tolist() == ["fail"]


def test_thin_periods_are_provisional():
    frame = pd.DataFrame({"time": pd.date_range("2023-01-01", "2024-02-05"), "ph": 7.0})
    assert periods(frame)["provisional"].tolist() == [False] * 13 + [True]
    assert periods(frame, period="year")["provisional"].tolist() == [False, True]


def test_the_monthly_report(saved):
    names = list("abcdefg")
    register = saved(
        "断面名称,城市,流域,水体类型,水质目标\n"
        + "".join(
            f"{name},市,{'大河' if name < 'f' else '小湖'},{'河流' if name < 'f' else '湖库'},Ⅲ类\n" for name in names
        )
    )
    levels = {"2023-03-05": [0.1] * 7, "2024-02-05": [0.45] * 7, "2024-03-05": [0.1, 0.1, 0.1, 0.1, 0.45, 0.02, 0.12]}
    frame = pd.concat(pd.DataFrame({"time": time, "station": names, "tp": values}) for time, values in levels.items())
    result = clearwell.grade(frame, register=register, period="month")
    march = result.details["periods"].query("period == '2024-03'")
    assert march["grade"].tolist() == ["II"] * 4 + [">V", "II", "V"]
    assert march["meets_target"].tolist() == [True] * 4 + [False, True, False]
    assert march["previous_change"].tolist() == ["better"] * 4 + ["same", "better", "better"]
    assert march["last_year_change"].tolist() == ["same"] * 4 + ["worse", "better", "worse"]
    basins = result.details["basins"].query("period == '2024-03'")
    assert basins[["basin", "status", "share_good"]].to_numpy().tolist() == [
        ["大河", "good", 0.8],
        ["小湖", "lightly polluted", 0.5],
    ]
    assert list(result.details) == ["periods", "basins", "cities", "ccme"]
    titles = ["By station and period", "By basin", "By city", "Each sample", "CCME water quality index"]
    assert [listing.title for listing in result.listings] == titles
    assert "Station register: data.csv." in result.remarks


def test_status_by_shares():
    good, worst = np.array([[0.9, 0], [0.75, 0.25], [0.7, 0.1], [0.7, 0.2], [0.6, 0.4], [0.5, 0.4]]).T
    assert [text.split()[0] for text in status_of_shares(good, worst)] == [
        "excellent",
        "good",
        "lightly",
        "moderately",
        "moderately",
        "heavily",
    ]


def test_trophic_level():
    frame = pd.DataFrame(
        {"叶绿素a(mg/m3)": [10, 60], "tp": [0.05, 0.2], "tn": [1, 3], "透明度(cm)": [100, 30], "codmn": [4, 8]}
    )
    table = clearwell.grade(frame, "gb3838-lake").table
    by_hand = 0.2663 * 50.006 + 0.1879 * 45.709 + 0.179 * 54.53 + 0.1834 * 51.18 + 0.1834 * 37.979
    assert table["tli"][0] == pytest.approx(by_hand, abs=0.05)
    assert table["trophic_state"].tolist() == ["mesotrophic", "moderately eutrophic"]


def test_the_ccme_worked_example(shared):
    example = shared / "files/public/ccme-example.csv"
    row = clearwell.grade(example, standard=example).details["ccme"].iloc[0]
    assert row[["tests", "failures", "f1", "f2", "f3"]].tolist() == pytest.approx([103, 4, 20, 3.88, 2.78], abs=0.005)
    assert row["wqi"] == pytest.approx(88.1, abs=0.05)


def test_a_station_may_be_missing_from_a_register_file_whose_cells_repeat(saved):
    register = saved("station,city,basin\nA,North,East\nB,North,East\n", "register.csv")
    result = clearwell.grade(saved("date,station,nh3n\n2024-01-13,A,0.1\n2024-01-13,C,0.8\n"), register=register)
    assert result.details["periods"]["city"].tolist() == ["North", ""]
