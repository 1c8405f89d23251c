"""Results and limits as laboratories write them."""

import pytest

import clearwell


@pytest.mark.parametrize("text", ["多不可计", "无法计数", "TNTC", "too numerous to count"])
def test_a_plate_with_too_many_colonies_to_count_fails(saved, text):
    table = clearwell.grade(saved(f"样品编号,菌落总数(CFU/mL),浊度\nA1,{text},0.3\nA2,12,0.3\n"), "gb5749").table
    assert table["grade"].tolist() == ["fail", "pass"]


@pytest.mark.parametrize("header", ["限值", "标准限值", "标准值", "limit"])
def test_one_column_of_limits_says_which_way_each_goes(saved, header):
    limits = saved(f"项目,{header},单位\n氨氮,≤0.5,mg/L\n溶解氧,≥6,mg/L\npH,6~9,\n", "limits.csv")
    data = saved("nh3n,do,ph\n0.4,8,7\n0.6,8,7\n0.4,5,7\n0.4,8,5.9\n0.4,8,9.1\n")
    assert clearwell.grade(data, limits).table["limiting"].tolist() == ["", "nh3n", "do", "ph", "ph"]


def test_a_bare_limit_on_oxygen_is_a_minimum(saved):
    limits = saved("项目,限值\n氨氮,0.5\n溶解氧,6\n", "limits.csv")
    assert clearwell.grade(saved("nh3n,do\n0.4,8\n0.6,5\n"), limits).table["limiting"].tolist() == ["", "nh3n, do"]


def test_a_sign_that_contradicts_its_column_of_limits_is_refused(saved):
    with pytest.raises(clearwell.InputError, match="row 2"):
        clearwell.grade(saved("do\n8\n"), saved("indicator,min,max\ndo,≥5,≥6\n", "limits.csv"))


def test_tap_water_graded_as_a_river_says_so_in_its_headline(saved):
    data = saved("样品类型,浊度,氨氮\n出厂水,3,0.1\n末梢水,2,0.1\n")
    assert '`standard="gb5749"`' in clearwell.grade(data).headline
    assert "`standard" not in clearwell.grade(data, "gb5749").headline


def test_a_period_that_fails_on_one_sample_says_why_its_mean_is_within_the_limit(saved):
    result = clearwell.grade(saved("date,浊度\n2024-01-03,0.2\n2024-01-13,1.5\n"), "gb5749", period="month")
    assert result.details["periods"][["grade", "turbidity"]].to_numpy().tolist() == [["fail", 0.85]]
    assert any("any one of its samples" in remark for remark in result.remarks)


def test_a_limit_under_the_laboratorys_own_name_follows_that_columns_correction(saved):
    samples = clearwell.read(saved("Blei (µg/L),pH\n12,7\n4,7\n"), columns={"Blei (µg/L)": "pb"})
    limits = saved("indicator,max,unit\nBlei,5,µg/L\n", "limits.csv")
    assert clearwell.grade(samples, limits).table["grade"].tolist() == ["fail", "pass"]


def test_a_limit_may_be_that_nothing_is_found(saved):
    limits = saved("项目,限值\n总大肠菌群,不得检出\n", "limits.csv")
    data = saved("总大肠菌群(MPN/100mL),pH\n未检出,7\n2,7\n")
    assert clearwell.grade(data, limits).table["grade"].tolist() == ["pass", "fail"]
