from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest

from clearwell.listings import Heading, Listing, coded
from clearwell.messages import _
from clearwell.results import Result
from clearwell.water.headings import grade_heading


@dataclass(repr=False)
class Listed(Result):
    kind = "drawn"

    tables: list
    figures: list = field(default_factory=list)
    notes: list = field(default_factory=lambda: ["A note on `seed`."])
    headline = "The answer."

    @property
    def remarks(self):
        return ["A remark on `seed`."]

    @property
    def table(self):
        return self.tables[0].table

    @property
    def listings(self):
        return self.tables


@pytest.fixture
def result_of():
    """Make a result from listings."""
    return lambda *listings, **more: Listed(list(listings), **more)


@pytest.fixture
def stations():
    """Make a listing with a column of every sort, in the language being spoken."""

    def listing():
        table = pd.DataFrame(
            {
                "station": ["张家港", "=1+1", "安庆", "</script><img src=x onerror=alert(1)>"],
                "time": pd.to_datetime(["2024-01-13", "2024-01-14", None, "2023-12-01"]),
                "grade": [">V", "II", "", "IV"],
                "hg": [0.00004, 1200.0, np.nan, 9.5],
                "share": [0.25, 1.0, 0.0, np.inf],
                "year": [2030.0, 2035.0, np.nan, 2040.0],
                "count": [3, 20, 100, 1],
                "met": [True, False, True, False],
                "water": ["lake", "lake", "lake", "Give `seed`.\x07"],
                "<b>lab</b>": ["<0.01", 0.5, "10", 0.25],
            },
            index=[7, 7, 2, 1],
        )
        headings = {
            "station": Heading(_("Station")),
            "grade": grade_heading(_("Grade")),
            "hg": Heading("Mercury", "mg/L"),
            "share": Heading("Share", format="share"),
            "year": Heading("Year", format="plain"),
            "water": Heading("Water", words=coded({"lake": "A lake"})),
        }
        return Listing("Stations", table, headings)

    return listing


@pytest.fixture
def network():
    """236 stations by 38 months, in 60 columns."""
    random, rows = np.random.default_rng(0), 236 * 38
    months = pd.period_range("2021-01", periods=38, freq="M").astype(str)
    table = {"station": np.repeat([f"断面{n:03}" for n in range(236)], 38), "month": np.tile(months, 236)}
    headings = {}
    for n in range(29):
        table[f"value{n}"] = random.lognormal(0, 1, rows).round(3)
        table[f"class{n}"] = random.choice(["I", "II", "III", "IV", "V", ">V"], rows)
        headings |= {f"value{n}": Heading(f"高锰酸盐指数{n}", "mg/L"), f"class{n}": grade_heading(f"类别{n}")}
    return Listing("Network", pd.DataFrame(table), headings)
