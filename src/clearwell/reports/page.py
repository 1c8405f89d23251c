"""A result as HTML: its answer, then the chart, then the detail."""

from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs

from clearwell.messages import _
from clearwell.reports.titles import column_title, table_title
from clearwell.results import Result, as_texts

_MOST_ROWS = 200


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("clearwell.reports"), autoescape=True, trim_blocks=True
    )
    environment.globals["_"] = _
    return environment


def asset(name: str) -> str:
    return files("clearwell.reports").joinpath("templates", name).read_text(encoding="utf-8")


def _parts(result: Result, figures: list[Figure]) -> dict[str, Any]:
    tables = [
        {
            "title": table_title(name),
            "headers": [column_title(str(column)) for column in table.columns],
            "numeric": [kind.kind in "iuf" for kind in table.dtypes],
            "rows": as_texts(table.head(_MOST_ROWS)).to_numpy(object).tolist(),
            "more": max(len(table) - _MOST_ROWS, 0),
        }
        for name, table in {"table": result.table, **result.details}.items()
        if not table.empty
    ]
    return {"result": result, "figures": [figure.to_json() for figure in figures], "tables": tables}


def body(result: Result, figures: list[Figure]) -> str:
    return _templates().get_template("result.html").render(_parts(result, figures))


def page(result: Result, figures: list[Figure]) -> str:
    scripts = [get_plotlyjs(), asset("charts.js")] if figures else []
    return (
        _templates()
        .get_template("page.html")
        .render(_parts(result, figures), style=asset("style.css"), scripts=scripts)
    )
