import re

import pandas as pd
import pytest

import clearwell
from clearwell.messages import speaking
from clearwell.reports.samples import figures

NUMBERED = {
    "wide": "日期,{id},pH,备注,空\n2024-01-13,{a},7,天气晴,\n2024-01-14,{b},8,有雨,\n",
    "long": "日期,{id},项目,结果\n2024-01-13,{a},pH,7\n2024-01-13,{a},DO,5\n2024-01-14,{b},pH,8\n2024-01-14,{b},DO,6\n",
    "long, written once": "日期,{id},项目,结果\n2024-01-13,{a},pH,7\n,,DO,5\n2024-01-14,{b},pH,8\n,,DO,6\n",
    "long, undated": "{id},项目,结果\n{a},pH,7\n,DO,5\n{b},pH,8\n,DO,6\n",
    "transposed": "日期,2024-01-13,2024-01-14\n{id},{a},{b}\npH,7,8\nDO,5,6\n",
}


@pytest.mark.parametrize("layout", NUMBERED)
@pytest.mark.parametrize(
    ("header", "a", "b"), [("样品编号", "007", "008"), ("Lab ref", "101", "102"), ("Sample ID", "12L", "13")]
)
def test_sample_numbers_identify_their_rows(saved, layout, header, a, b):
    samples = clearwell.read(saved(NUMBERED[layout].format(id=header, a=a, b=b)))
    own = samples.identifiers.drop(columns="time", errors="ignore")
    assert own.astype(str).to_dict("list") == {header: [a, b]}
    assert samples.table["ph"].tolist() == [7, 8]
    assert samples.unrecognised == []


def test_remarks_and_measured_indices_identify_nothing():
    frame = pd.DataFrame(
        {
            "Bottle": ["B-1", "B-2"],
            "Seen": ["Foam on the surface, brown.", "Clear"],
            "Comment": ["ok", "late"],
            "Langelier index": [0.3, 0.5],
            "Job no": [None, None],
            "pH": 7.0,
        }
    )
    assert list(clearwell.read(frame).identifiers) == ["Bottle"]


def test_a_column_of_numbers_in_one_file_and_codes_in_another_is_text(saved):
    days = range(1, 15)
    numbers = saved("date,Batch,pH\n" + "".join(f"2024-01-{day:02},{day},7\n" for day in days), "a.csv")
    codes = saved("date,Batch,pH\n" + "".join(f"2024-02-{day:02},QL-{day},7\n" for day in days), "b.csv")
    samples = clearwell.read([numbers, codes])
    assert (samples.readings, samples.identifiers["Batch"].iloc[[0, -1]].tolist()) == (["ph"], ["1", "QL-14"])


def test_a_report_has_its_sample_number_above_the_table(saved):
    text = "样品编号：0042  采样日期：2024-06-03\n序号,检测项目,检测结果\n1,pH,7.2\n2,铁,0.1\n"
    assert clearwell.read(saved(text)).identifiers.drop(columns="time").to_dict("list") == {"样品编号": ["0042"]}


def test_two_samples_of_one_day_do_not_mix_and_two_bottles_do(saved):
    text = (
        "日期,序号,样品编号,项目,结果\n2024-01-13,1,A1,pH,7\n2024-01-13,1,A2,pH,8\n2024-01-13,2,A2,DO,5\n"
        "2024-01-14,1,B1,pH,6\n2024-01-14,2,B2,DO,4\n"
    )
    table = clearwell.read(saved(text)).table.drop(columns="time").fillna(0)
    assert table.to_numpy().tolist() == [["A1", 7, 0], ["A2", 8, 5], ["B1, B2", 6, 4]]


def test_the_doubt_about_a_low_cod_survives_filtering_and_saving(tmp_path):
    samples = clearwell.read(pd.DataFrame({"COD (mg/L)": [8.0, 7.0, 30.0]}))
    assert (samples.unsure_cod, samples.table.attrs) == ("COD (mg/L)", {})
    clearwell.write(samples, tmp_path / "clean.csv")
    for data in (samples.table.tail(1), tmp_path / "clean.csv"):
        assert clearwell.read(data).unsure_cod == "cod"
    for key in ("cod", "codmn"):
        settled = clearwell.read(samples.table, columns={"cod": key})
        assert (settled.unsure_cod, list(settled.table)) == (None, [key])


def test_chinese_shows_no_keys(saved):
    text = (
        "日期,水样类型,站点情况,氨氮,COD,溶解氧,溶氧,硬度(mmol/L),未知\n2024-01-13,原水,维护,<0.2,5,8,8,2,1\n"
        "2024-01-14,出厂水,正常,故障,6,7,7,2,1\n平均,,,,,,,,\n"
    )
    with speaking("zh"):
        samples = clearwell.read(saved(text, "水.csv"), columns={"未知": "pb (µg/L)"}, date_order="ymd", timezone="+8")
        shown = [repr(samples), *samples.notes, *samples.provenance]
        for listing in samples.listings:
            shown += [listing.title, *(listing.heading(name).text for name in listing.table)]
            shown += [cell for cells in listing.texts() for cell in cells]
        shown += [trace.name for figure in figures(samples) for trace in figure.data]
    words = set(re.findall("[A-Za-z]{2,}", re.sub("`.*?`", "", " ".join(shown))))
    assert words == {"COD", "UTC", "csv", "mg", "mmol"}
