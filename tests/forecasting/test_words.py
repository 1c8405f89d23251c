import re

import numpy as np
import pandas as pd
import pytest

import clearwell
from clearwell.messages import speaking
from clearwell.parameters import reworded
from clearwell.reports.files import figures
from clearwell.water.headings import GRADE_COLOURS


@pytest.fixture(scope="module")
def works():
    """Two works with raw and finished water. The last ammonia reading is a non-detect, and then it stops."""
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=50)
    parts = [
        pd.DataFrame({"日期": days, "站点": station, "水样类型": kind}).assign(
            **{
                "氨氮(mg/L)": [*rng.uniform(1, 1.4, 48).round(2).astype(str), "<0.02", ""],
                "浊度(NTU)": rng.uniform(5, 9, 50).round(1),
                "溶解氧(mg/L)": rng.uniform(7, 9, 50).round(1),
            }
        )
        for station in ("东厂", "西厂")
        for kind in ("原水", "出厂水")
    ]
    return pd.concat([*parts, parts[0].head(2).assign(站点="新厂")], ignore_index=True)


CASES = [
    (job, target, options)
    for job in (clearwell.forecast, clearwell.backtest)
    for target, options in [
        ("nh3n", {"station": "东厂", "limit": "III", "standard": "gb3838-lake"}),
        ("nh3n", {"limit": "pass", "standard": "gb5749"}),
        (["nh3n", "do", "turbidity"], {"limit": "III"}),
        (["turbidity", "nh3n"], {"station": "东厂", "limit": "pass", "standard": "gb5749"}),
        ("do", {}),
    ]
]


@pytest.mark.parametrize(("job", "target", "options"), CASES)
def test_chinese_shows_no_key_and_every_column_has_a_heading(works, job, target, options):
    with speaking("zh"):
        result = job(works, target, 2, sample_type="raw", **options)
        texts = [str(result), *result.notes]
        for listing in result.listings:
            assert set(listing.table) <= set(listing.headings)
            texts += [listing.title, *(listing.heading(name).text for name in listing.table)]
            texts += [cell for column in listing.texts() for cell in column]
        for figure in figures(result):
            layout = figure.layout
            texts += [layout.title.text, layout.xaxis.title.text, layout.yaxis.title.text]
            texts += [trace.name for trace in figure.data]
            texts += [name for trace in figure.data if trace.type == "bar" for name in trace.y]
    words = re.findall("[A-Za-z]+", reworded(" ".join(texts), lambda _mention: "参数"))
    assert set(words) <= {"mg", "L", "NTU", "GB", "Brier", "I", "II", "III", "IV", "V"}


@pytest.mark.parametrize("job", [clearwell.forecast, clearwell.backtest])
@pytest.mark.parametrize("target", ["do", ["do", "nh3n"]])
def test_a_result_names_its_station_sample_type_and_limit(works, job, target):
    result = job(works, target, 2, station="东厂", sample_type="原水", limit="III", standard="gb3838-lake")
    sentences = " ".join([result.headline, *result.remarks])
    assert "at 东厂 (Raw water)" in sentences
    assert "below 5 mg/L, the limit of class III in GB 3838-2002 for lakes and reservoirs" in sentences
    assert (result.facts["station"], result.facts["sample_type"]) == ("东厂", "raw")
    assert set(result.table["sample_type"]) == {"raw"}


def test_values_are_listed_with_their_unit(works):
    options = {"horizon": 2, "sample_type": "raw"}
    (one,) = clearwell.forecast(works, "turbidity", station="东厂", **options).listings
    assert {one.heading(name).unit for name in ("forecast", "lower", "upper")} == {"NTU"}
    by_step, every = clearwell.backtest(works, "turbidity", station="东厂", **options).listings
    assert (by_step.heading("mae").unit, every.heading("observed").unit) == ("NTU", "NTU")
    assert clearwell.forecast(works, "turbidity", **options).listings[0].heading("worst_forecast").unit == "NTU"


def test_several_targets_are_listed_with_a_unit_column_and_grades_beside_their_values(works):
    result = clearwell.forecast(works, ["turbidity", "nh3n"], 2, sample_type="raw", limit="III")
    overview, grades, every, left_out = result.listings
    for listing in (overview, every):
        units = dict(zip(listing.table["target"], listing.table["unit"], strict=True))
        assert units == {"turbidity": "NTU", "nh3n": "mg/L"}
    assert overview.table["station"].tolist() == result.overview["station"].tolist()
    assert grades.heading("grade").colours == GRADE_COLOURS
    assert grades.table["nh3n_forecast"].tolist() == result.table.query("target == 'nh3n'")["forecast"].tolist()
    assert set(left_out.table["station"]) == {"新厂"}
    assert "Without a limit, and so never warned of: Turbidity." in result.remarks
