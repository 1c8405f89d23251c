import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clearwell
from clearwell.water.standards import standard_named


def graded(standard="gb3838", **cells):
    return clearwell.grade(pd.DataFrame([cells]), standard).table.iloc[0]


@pytest.mark.parametrize(
    ("standard", "cells", "grade", "limiting", "uncertain"),
    [
        ("gb3838", {"nh3n": 1.0, "do": 7.5}, "III", "nh3n", ""),
        ("gb3838", {"nh3n": 1.0001}, "IV", "nh3n", ""),
        ("gb3838", {"cod": 15, "Hg (ug/L)": 0.05}, "I", "", ""),
        ("gb3838", {"do": np.float32(1.99), "ph": 9.01}, ">V", "ph, do", ""),
        ("gb3838", {"tp": np.float32(0.1)}, "II", "tp", ""),
        ("gb3838", {"ph": 6, "tn": 9, "fecal_coliform": 1e6, "temp": 35, "fe": 5}, "I", "", ""),
        ("gb3838", {"tn": 9}, "", "", ""),
        ("gb3838-lake", {"tp": 0.06}, "IV", "tp", ""),
        ("gb3838", {"hg": "<0.001", "nh3n": 0.3}, "II", "nh3n", "hg"),
        ("gb3838", {"hg": "<0.00004", "cr6": "未检出"}, "I", "", ""),
        ("gb3838", {"codmn": ">15"}, ">V", "codmn", ""),
        ("gb3838", {"codmn": ">6"}, "IV", "codmn", "codmn"),
        ("gb3838", {"do": "<0.5"}, ">V", "do", ""),
        ("gb3838", {"do": 123, "ph": 7}, "I", "", ""),
        ("gb3838-source", {"fe": 0.31}, "fail", "fe", ""),
        ("gb14848", {"ph": 6.2, "fe": 0.25}, "IV", "ph", ""),
        ("gb14848", {"hardness": 9000}, "V", "hardness", ""),
        ("gb14848", {"las": 0.01}, "II", "las", ""),
        ("gb14848", {"苯(μg/L)": 10, "嗅和味": "无"}, "III", "benzene", ""),
        ("gb14848", {"gross_alpha": 9, "肉眼可见物": "无"}, "IV", "gross_alpha", ""),
        ("gb14848", {"肉眼可见物": "少量泥沙"}, "V", "visible", ""),
        ("gb5749", {"总大肠菌群": "<2", "臭和味": "无异臭、异味", "ph": 8.5}, "pass", "", ""),
        ("gb5749", {"总大肠菌群": "检出"}, "fail", "total_coliform", ""),
        ("gb5749", {"free_chlorine": 0.1, "sample_type": "出厂水"}, "fail", "free_chlorine", ""),
        ("gb5749", {"free_chlorine": 0.1, "sample_type": "管网末梢水"}, "pass", "", ""),
        ("gb5749", {"free_chlorine": 0.1}, "pass", "", "free_chlorine"),
        ("gb5749", {"free_chlorine": "<0.02"}, "fail", "free_chlorine", ""),
        ("gb5749", {"chloroform": 0.04, "bromodichloromethane": 0.04}, "fail", "thm", ""),
        ("gb5749", {"Nitrate (mg/L as NO3)": 40}, "pass", "", ""),
    ],
)
def test_rules(standard, cells, grade, limiting, uncertain):
    row = graded(standard, **cells)
    assert (row["grade"], row["limiting"], row["uncertain"]) == (grade, limiting, uncertain)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.sampled_from(["gb3838", "gb3838-lake", "gb14848"]), st.integers(0, 10**6))
def test_the_grade_is_the_worst_class_by_a_plain_lookup(name, seed):
    standard, rng = standard_named(name), np.random.default_rng(seed)
    keys = rng.choice(
        [key for key, limit in standard.limits.items() if key not in ("ph", "do") and limit[""].high[1] > 0],
        4,
        replace=False,
    )
    tops = {key: standard.limits[key][""].high for key in keys}
    table = pd.DataFrame(
        {key: rng.choice(top[top < np.inf], 9) * rng.choice([0.5, 1, 1.01], 9) for key, top in tops.items()}
    )
    expected = [max(sum(row[key] > top for top in tops[key]) for key in keys) for _, row in table.iterrows()]
    assert clearwell.grade(table, name).table["grade"].tolist() == [standard.labels[rank] for rank in expected]


def test_limits_match_the_transcribed_tables(shared):
    for name, file in [
        ("gb3838", "gb3838-2002-table1.csv"),
        ("gb14848", "gbt14848-2017-table1.csv"),
        ("gb5749", "gb5749-2022-routine.csv"),
    ]:
        standard, table = (
            standard_named(name),
            pd.read_csv(shared / "standards" / file).query("direction == 'max' and key != 'tp_lake'"),
        )
        for _, row in table.iterrows():
            printed = pd.to_numeric(row.filter(regex="class_|limit"), errors="coerce").to_numpy()[
                : len(standard.classes)
            ]
            ours = (standard.limits | standard.beside)[row["key"]][""].high * (1000 if row["unit"] == "μg/L" else 1)
            assert ours[~np.isnan(printed)] == pytest.approx(printed[~np.isnan(printed)]), (name, row["key"])
    assert [len(standard_named(name).items) for name in ("gb3838", "gb14848", "gb5749")] == [21, 39, 43]


def test_multiples_and_main_pollutants():
    row = graded(nh3n=2.5, cod=35, tp=0.39, do=4, pb=0.06, tn=3, mn=0.2)
    assert row["main_pollutants"] == "pb, nh3n, tp"
    assert (row["nh3n_multiple"], row["cod_multiple"]) == (1.5, 0.75)
    assert "do_multiple" not in row
    assert (row["do_class"], row["tn_class"], row["mn_class"]) == ("IV", ">V", "fail")


def test_a_partial_or_flagged_verdict_says_so():
    result = clearwell.grade(pd.DataFrame({"ph": [7.0], "turbidity": 0.3, "turbidity_flag": "stuck"}), "gb5749")
    assert result.table["verdict"][0] == "pass; measured 2 of the standard's 43 items; rests on a flagged reading"
    assert result.table["verdict"][0] in result.headline
    assert len(result.table["not_measured"][0].split(", ")) == 41


def test_flags_survive_filtering_and_rows_line_up():
    table = clearwell.read(pd.DataFrame({"hg": ["0.002", "<0.001", "<0.001"], "ph": 7})).table.iloc[1:]
    table.loc[7] = {"hg": np.nan, "hg_flag": "", "ph": np.nan}
    assert clearwell.grade(table).table["grade"].to_dict() == {1: "I", 2: "I", 7: ""}


def test_a_low_bare_cod_is_asked_about():
    frame = pd.DataFrame({"COD (mg/L)": [8.0, 7.0]})
    for data in (frame, clearwell.read(frame).table.head(1)):
        with pytest.raises(clearwell.InputError, match="permanganate"):
            clearwell.grade(data)
    grades = [
        clearwell.grade(clearwell.read(frame, columns={"COD (mg/L)": key})).table["grade"][0]
        for key in ("cod", "codmn")
    ]
    assert grades == ["I", "IV"]


def test_lakes_are_chosen_per_station():
    frame = pd.DataFrame({"station": ["Bridge", "Tai"], "tp": 0.08})
    result = clearwell.grade(frame, lake=["tai"])
    assert result.table[["grade", "water"]].to_numpy().tolist() == [["II", "river"], ["IV", "lake"]]
    with pytest.raises(clearwell.InputError, match="Bridge, Tai"):
        clearwell.grade(frame, lake="Chao")


def test_own_limits(saved):
    limits = saved("指标,下限,上限,单位\n铅,,5,μg/L\npH,6.5,8,\nFlow,,100,\n", "limits.csv")
    table = clearwell.grade(pd.DataFrame({"pb": [0.005, 0.006], "ph": 7, "Flow": [100, 101]}), limits).table
    assert table[["grade", "limiting"]].to_numpy().tolist() == [["pass", ""], ["fail", "pb, Flow"]]
    with pytest.raises(clearwell.InputError, match="row 2"):
        clearwell.grade(pd.DataFrame({"ph": [7]}), saved("indicator,min,max\npH,9,6\n", "bad.csv"))


def test_grading_a_file_does_not_load_the_learning_libraries(saved):
    path = saved("date,pH\n2024-01-13,7\n")
    code = (
        "import sys\nfrom clearwell.cli import main\ntry: main()\nfinally: print({'numba', 'sklearn'} & "
        "set(sys.modules))"
    )
    command = [sys.executable, "-c", code, "grade", path, "--out", path.with_suffix(".html")]
    assert subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout.endswith("set()\n")
