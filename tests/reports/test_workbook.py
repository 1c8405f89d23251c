from dataclasses import replace
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

import clearwell
from clearwell.listings import Listing
from clearwell.messages import speaking
from clearwell.reports.workbook import write_workbook


@pytest.fixture
def written(tmp_path):
    def write(result, **options):
        write_workbook(result, tmp_path / "result.xlsx", **options)
        return openpyxl.load_workbook(tmp_path / "result.xlsx")

    return write


def test_it_opens_on_the_answer_and_programs_get_the_main_table(written, result_of, stations, tmp_path):
    book = written(result_of(stations(), replace(stations(), title="More")))
    assert (book.sheetnames, book.active.title) == (["Stations", "Summary", "More"], "Summary")
    assert [sheet.title for sheet in book if sheet.sheet_view.tabSelected] == ["Summary"]
    texts = [cell.value for cell in book.active["A"] if cell.value]
    assert [text.split()[1] for text in texts if "." in text] == ["answer.", "remark", "note"]
    assert "`" not in "".join(texts)
    assert book.active["A1"].alignment.wrap_text
    first = pd.read_excel(tmp_path / "result.xlsx", engine="openpyxl")
    assert first["Mercury (mg/L)"].dropna().tolist() == [0.00004, 1200, 9.5]


def test_numbers_stay_numbers_and_codes_become_words(written, result_of, stations):
    sheet = written(result_of(stations()))["Stations"]
    assert [(cell.value, cell.number_format) for cell in sheet[2]] == [
        ("张家港", "General"),
        (datetime(2024, 1, 13), "yyyy-mm-dd"),
        (">V", "General"),
        (0.00004, "#,##0.00000"),
        (0.25, "0.0%"),
        (2030, "0"),
        (3, "0"),
        ("yes", "General"),
        ("A lake", "General"),
        ("<0.01", "General"),
    ]
    assert [cell.value for cell in sheet["J"]] == ["<b>lab</b>", "<0.01", 0.5, "10", 0.25]
    assert [cell.value for cell in sheet[4]][1:4] == [None, None, None]
    assert (sheet["A3"].value, sheet["A3"].data_type) == ("=1+1", "s")
    assert "`" not in sheet["I5"].value
    assert [cell.fill.fgColor.rgb for cell in sheet["C"][1:]] == ["FFE5322D", "FF3D9BE9", "00000000", "FFF5D90A"]


def test_values_that_excel_would_spoil(written, result_of):
    table = pd.DataFrame(
        {
            "time": pd.to_datetime(["2024-01-13 08:30+08:00"]),
            "old": pd.to_datetime(["1850-01-01"]),
            "barcode": [1234567890123456789],
            "tiny": [1e-15],
            "unknown": pd.array([None], "Int64"),
            "=A1": ["#N/A"],
        }
    )
    sheet = written(result_of(Listing("Odd", table, {})))["Odd"]
    expected = [datetime(2024, 1, 13, 8, 30), "1850-01-01", "1234567890123456789", 1e-15, None, "#N/A"]
    assert [cell.value for cell in sheet[2]] == expected
    assert (sheet["D2"].number_format, sheet["F1"].data_type, sheet["F2"].data_type) == ("0.00E+00", "s", "s")


def test_the_header_and_the_identifying_columns_stay_in_view_and_on_each_page(written, result_of, network):
    with speaking("zh"):
        book = written(result_of(network.head(80)))
    sheet = book["Network"]
    assert book.active.title == "摘要"
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("C2", "A1:BH81")
    assert (sheet.print_title_rows, sheet.print_title_cols) == ("$1:$1", "$A:$B")
    assert (sheet["C1"].value, sheet["C1"].font.b, sheet["C1"].alignment.wrap_text) == (
        "高锰酸盐指数0 (mg/L)",
        True,
        True,
    )
    assert sheet.column_dimensions["C"].width >= 2 * len("高锰酸盐指数")
    assert sheet.row_dimensions[1].height > 30
    assert sheet.sheet_properties.pageSetUpPr.fitToPage
    assert [cell.value for cell in sheet["C"][1:]] == network.table["value0"][:80].tolist()


def test_a_row_is_tall_enough_for_its_wrapped_text(written, result_of):
    long = "很长的说明文字，" * 14
    book = written(result_of(Listing("Long", pd.DataFrame({"a": [1, 2], "b": ["short", long]}), {}), notes=[long]))
    assert book["Long"]["B3"].alignment.wrap_text
    assert book["Long"].row_dimensions[2].height is None
    assert book["Long"].row_dimensions[3].height > 60
    assert book.active.row_dimensions[book.active.max_row].height > 45


def test_sheet_names_are_legal_and_distinct(written, result_of, stations):
    titles = ["a/b: [c]?", "summary", "x" * 40, "X" * 40, "History", "'", ""]
    names = written(result_of(*(replace(stations(), title=title) for title in titles))).sheetnames
    assert names == [
        "a b c",
        "Summary",
        "summary (2)",
        "x" * 30 + "…",
        "X" * 26 + "… (2)",
        "History (2)",
        "’",
        "Results",
    ]


def test_a_result_with_no_rows_has_its_answer(written, result_of, stations):
    assert written(result_of(stations().head(0))).sheetnames == ["Summary"]


def test_a_table_that_is_too_large_points_to_the_csv(written, result_of, stations, tmp_path):
    result = result_of(Listing("Long", pd.DataFrame({"n": np.arange(1_048_576)}), {}), stations())
    book = written(result, most_cells=100)
    assert "CSV" in book["Long"]["A1"].value
    assert (book["Long"].max_row, book["Stations"].max_row) == (1, 5)
    with pytest.raises(clearwell.InputError, match=r"Write a \.csv"):
        clearwell.write(result, tmp_path / "long.xlsx")
