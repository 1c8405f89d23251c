import re
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from markupsafe import escape
from playwright.sync_api import expect

import clearwell
from clearwell.listings import Listing
from clearwell.messages import speaking
from clearwell.reports import grid
from clearwell.reports.page import body, chart_words, scripts, split_body, styles
from clearwell.reports.page import page as whole_page

STORED = Path(__file__).parents[1] / "data/stored/1/web/jobs/98ae9348e6340168/body.html"


@pytest.fixture
def opened(page, tmp_path):
    expect.set_options(timeout=30_000)

    def open_report(result):
        clearwell.report(result, tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        page.locator(".tabulator-cell").first.wait_for()
        return page

    return open_report


def column(page, at):
    return page.locator(f".tabulator-cell[tabulator-field=column{at}]")


def sort_by(page, at):
    page.locator(".tabulator-col-title button").nth(at).click()


def test_the_answer_comes_first_then_charts_tables_and_notes(result_of, stations):
    empty = Listing("Nothing", pd.DataFrame({"a": []}), {})
    text = body(result_of(stations(), empty), [go.Figure(), go.Figure()])
    before, after = split_body(text)
    assert before + after == text
    assert re.findall('The answer|A remark|class="chart"|Stations', before) == [
        "The answer",
        "A remark",
        *['class="chart"'] * 2,
    ]
    assert re.findall('class="chart"|Stations|Nothing|A note', after) == ["Stations", "A note"]
    assert "`" not in text


def test_cells_are_in_words_and_colours_and_text_stays_text(opened, result_of, stations):
    page = opened(result_of(stations()))
    expect(page.locator(".tabulator-row").first.locator(".tabulator-cell")).to_have_text(
        ["张家港", "2024-01-13", ">V", "0.00004", "25.0%", "2030", "3", "yes", "A lake", "<0.01"]
    )
    expect(column(page, 2).first).to_have_css("background-color", "rgb(229, 50, 45)")
    titles = page.locator(".tabulator-col-title").all_inner_texts()
    assert (titles[3], titles[9]) == ("Mercury (mg/L)", "<b>lab</b>")
    expect(column(page, 0).last).to_have_text("</script><img src=x onerror=alert(1)>")
    assert page.locator("img, b, .tabulator-page").count() == 0


def test_each_column_sorts_in_its_own_order_with_blanks_last(opened, result_of, stations):
    with speaking("zh"):
        page = opened(result_of(stations()))
    sort_by(page, 3)
    expect(column(page, 3)).to_have_text(["0.00004", "9.5", "1,200", ""])
    sort_by(page, 3)
    expect(column(page, 3)).to_have_text(["1,200", "9.5", "0.00004", ""])
    sort_by(page, 2)
    expect(column(page, 2)).to_have_text(["II", "IV", re.compile("劣"), ""])
    sort_by(page, 9)
    expect(column(page, 9)).to_have_text(["<0.01", "0.25", "0.5", "10"])
    sort_by(page, 0)
    expect(column(page, 0).filter(has_text=re.compile("[安张]"))).to_have_text(["安庆", "张家港"])


def test_a_whole_network_can_be_paged_searched_and_printed_on_a_phone(opened, page, result_of, network, tmp_path):
    page.set_viewport_size({"width": 390, "height": 800})
    with speaking("zh"):
        opened(result_of(network))
    assert (tmp_path / "report.html").stat().st_size < 4_000_000
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert not re.search(
        "[a-z]", re.sub('<[^>]*?(?:title="([^"]*)"[^>]*)?>', r"\1", page.inner_html(".tabulator-footer"))
    )
    expect(page.locator(".goes-on")).to_have_count(1)
    page.click("[data-page=last]")
    expect(column(page, 0).last).to_have_text("断面235")
    page.fill("[type=search]", "断面２００ 2023-")
    expect(page.locator(".count")).to_have_text("找到 12 行，共 8,968 行")
    expect(column(page, 0)).to_have_text(["断面200"] * 12)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    headers = page.locator(".printed th").all_text_contents()
    assert (len(set(headers)), page.locator(".printed table").last.locator("tbody tr").count()) == (60, 12)
    page.fill("[type=search]", "nowhere")
    expect(page.locator(".tabulator-placeholder")).to_have_text("没有符合搜索条件的行。")
    page.fill("[type=search]", "")
    expect(page.locator(".count")).to_have_text("共 8,968 行")


def test_past_the_limit_a_page_says_so_and_does_not_grow(result_of):
    table = pd.DataFrame({"n": np.arange(1_000_000)})
    text = body(result_of(Listing("Long", table, {})), [])
    assert "Only the first 50,000 of 1,000,000 rows" in text
    assert len(text) < 1_000_000
    wide = grid.grid(Listing("Wide", pd.DataFrame(np.zeros((5000, 300), int)), {}))
    assert (wide.rows, len(wide.columns), len(wide.left_out)) == (4000, 250, 2)


def test_the_grid_works_where_no_inline_script_may_run(page, result_of, stations):
    policy = {"Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'"}
    around = '<meta charset="utf-8"><link rel="stylesheet" href="/app.css">'
    around += f'<body data-chart-words="{escape(chart_words())}">'
    served = {
        "result": (f'{around}{body(result_of(stations()), [])}<script src="/app.js"></script>', "text/html"),
        "home": (f'{around}<script src="/app.js"></script>', "text/html"),
        "app.js": (scripts(), "text/javascript"),
        "app.css": (styles(), "text/css"),
    }

    def answer(route):
        content, kind = served[route.request.url.rpartition("/")[2]]
        route.fulfill(body=content, content_type=kind, headers=policy)

    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.route("http://127.0.0.1/*", answer)
    page.goto("http://127.0.0.1/home")
    assert page.evaluate("CHART_SETTINGS.locale") == "page"
    page.goto("http://127.0.0.1/result")
    page.fill("[type=search]", "1200")
    expect(column(page, 0)).to_have_text(["=1+1"])
    assert complaints == []


def test_a_body_stored_by_the_last_release_still_shows(page, tmp_path):
    before, after = split_body(STORED.read_text(encoding="utf-8"))
    assert ("<table" in before, "<table" in after, "data-figure" in before) == (False, True, True)
    (tmp_path / "old.html").write_text(whole_page(before + after), encoding="utf-8")
    page.goto((tmp_path / "old.html").as_uri())
    expect(page.locator(".chart .main-svg").first).to_be_visible()
    expect(page.locator("table").first).to_be_visible()


def test_a_charts_toolbar_and_picture_are_in_chinese(opened, result_of, stations):
    with speaking("zh"):
        page = opened(result_of(stations(), figures=[go.Figure(go.Scatter(y=[1, 2]))]))
    tips = page.locator(".modebar-btn").evaluate_all("all => all.map(one => one.dataset.title + one.ariaLabel)")
    assert len(tips) == 4
    assert not re.search("[a-z]", "".join(tips))
    with page.expect_download() as download:
        page.locator(".modebar-btn").first.dispatch_event("click")
    assert download.value.suggested_filename == "图表.svg"
    expect(page.locator(".notifier-note").last).to_contain_text("图表.svg")
    assert not re.search("[a-z]", page.inner_text(".plotly-notifier").replace(".svg", ""))
