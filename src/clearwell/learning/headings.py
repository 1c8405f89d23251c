"""A model's columns, methods and measures as people read them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from clearwell.learning.recipes import recipe_title, setting_choices, setting_titles
from clearwell.listings import Heading, Listing, coded
from clearwell.messages import _
from clearwell.tables.wording import key_headings
from clearwell.water.headers import parse_header
from clearwell.water.headings import indicator_heading

SEPARATOR = " · "  # between a target and the series that it is of


def column_heading(name: str) -> Heading:
    """Any column but an indicator or one of the reader's own goes by its header, which holds its unit."""
    return key_headings().get(name) or indicator_heading(name)


def column_name(name: str) -> str:
    return column_heading(name).title


def column_unit(name: str) -> str:
    """
    >>> column_unit("nh3n"), column_unit("Rain (mm)"), column_unit("ph")
    ('mg/L', 'mm', '')
    """
    return column_heading(name).unit or parse_header(name).unit


def series_names(table: pd.DataFrame) -> list[str]:
    """The station and the sample type, where all rows share one."""
    return [
        label_text(key, table[key].iloc[0])
        for key in ("station", "sample_type")
        if key in table and table[key].nunique() == 1 and table[key].ne("").all() and table[key].notna().all()
    ]


def label_text(target: str, label: Any) -> str:
    """
    >>> label_text("polluted", True), label_text("sample_type", "raw"), label_text("class", 2.0)
    ('yes', 'Raw water', '2')
    """
    return Listing("", pd.DataFrame({"label": [label]}), {"label": label_heading("", target)}).texts()[0][0]


def label_heading(title: str, target: str) -> Heading:
    return Heading(title, format="plain", words=column_heading(target).words)


def value_heading(title: str, target: str, is_label: bool) -> Heading:
    """For a column of the target's own values."""
    return label_heading(title, target) if is_label else Heading(title, column_unit(target))


def method_title(method: str) -> str:
    """A search or a descent, by the name that its curve records."""
    choices = setting_choices()
    searches, descents = choices["search"], choices["descent"]
    titles = {
        "RandomSearch": searches["random"],
        "Swarm": searches["swarm"],
        "Genetic": searches["genetic"],
        "Momentum": descents["plain"],  # with or without momentum
        "ABPM": descents["abpm"],
        "LevenbergMarquardt": descents["lm"],
        "LBFGS": descents["lbfgs"],
    }
    return titles[method]


def entry_title(name: str) -> str:
    """What a row of errors is of: a recipe, the naive answer, or a search in an equal comparison."""
    choices = setting_choices()
    titles = {
        "naive": _("naive answer"),
        "random": choices["search"]["random"],
        "genetic": choices["search"]["genetic"],
        "genetic, adaptive": _("adaptive genetic algorithm"),
    }
    for rule, words in choices["inertia"].items():
        titles[f"swarm, {rule}"] = _("particle swarm, inertia {rule}", rule=words)
    return titles.get(name) or recipe_title(name)


def measure_headings(unit: str) -> dict[str, Heading]:
    return {
        "recipe": Heading(_("Recipe"), words=entry_title),
        "mae": Heading(_("Mean absolute error"), unit),
        "mape": Heading(_("Mean relative error"), format="share"),
        "rmse": Heading(_("Root mean square error"), unit),
        "r2": Heading("R²"),
        "largest_error": Heading(_("Largest error"), unit),
        "largest_relative_error": Heading(_("Largest relative error"), format="share"),
        "share_wrong": Heading(_("Share wrong"), format="share"),
    }


def setting_headings() -> dict[str, Heading]:
    titles = setting_titles()
    headings = {name: Heading(title) for name, title in titles.items()}
    headings |= {name: Heading(titles[name], words=coded(words)) for name, words in setting_choices().items()}
    return headings | {"variance": Heading(titles["variance"], format="share")}


def settings_listing(title: str, settings: Mapping[str, Any], headings: Mapping[str, Heading]) -> Listing:
    """A row for each setting, whose value is shown as its own heading says."""
    one_row = Listing("", pd.DataFrame([settings]), headings)
    table = pd.DataFrame(
        {"setting": [headings[name].text for name in settings], "value": [cells[0] for cells in one_row.texts()]}
    )
    return Listing(title, table, {"setting": Heading(_("Setting")), "value": Heading(_("Value"))})


def _encoded_name(name: str) -> str:
    """An input of numbers, or one category of an input of text.

    >>> _encoded_name("do"), _encoded_name("rainy = True"), _encoded_name("sample_type = tap")
    ('Dissolved oxygen', 'rainy = yes', 'Sample type = Tap water')
    """
    column, is_category, category = name.partition(" = ")
    if not is_category:
        return column_name(name)
    label = {"True": True, "False": False}.get(category, category)
    return f"{column_name(column)} = {label_text(column, label)}"


def component_listings(tables: Mapping[str, pd.DataFrame]) -> list[Listing]:
    """The tables of `Components`."""
    inputs = {"input": Heading(_("Input"), words=_encoded_name)}
    variances = {
        "component": Heading(_("Component"), format="plain"),
        "eigenvalue": Heading(_("Eigenvalue")),
        "share_variance": Heading(_("Share of variance"), format="share"),
        "share_cumulative": Heading(_("Together"), format="share"),
        "kept": Heading(_("Kept")),
    }
    correlations, loadings = tables["correlations"], tables["loadings"]
    # The user may have a column called "input" too.
    correlations = correlations.set_axis(["input", *(f"with {name}" for name in correlations.columns[1:])], axis=1)
    others = {f"with {name}": Heading(_encoded_name(name)) for name in correlations["input"]}
    components = {name: Heading(_("Component {n}", n=n)) for n, name in enumerate(loadings.columns[1:], 1)}
    return [
        Listing(_("Eigenvalues"), tables["eigenvalues"], variances),
        Listing(_("Loadings"), loadings, inputs | components),
        Listing(_("Correlations"), correlations, inputs | others),
    ]
