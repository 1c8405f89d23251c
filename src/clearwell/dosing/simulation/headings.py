"""A simulation's tables as people read them."""

import pandas as pd

from clearwell.dosing.simulation.plant import Plant, setting_titles
from clearwell.learning.headings import settings_listing
from clearwell.listings import Heading, Listing, coded
from clearwell.messages import _


def scheme_titles() -> dict[str, str]:
    return {"feedback": _("Feedback alone"), "paper": _("The paper's score"), "clearwell": "Clearwell"}


def outlet_headings() -> dict[str, Heading]:
    """What each loop controls."""
    return {"alum": Heading(_("Settled turbidity"), "NTU"), "ozone": Heading(_("Residual ozone"), "mg/L")}


def _measure_headings(unit: str, integral_unit: str) -> dict[str, Heading]:
    return {
        "loop": Heading(_("Loop"), words=coded({"alum": _("alum"), "ozone": _("ozone")})),
        "scheme": Heading(_("Scheme"), words=coded(scheme_titles())),
        "iae": Heading(_("Integrated absolute error"), integral_unit),
        "peak": Heading(_("Highest outlet"), unit),
        "share_above_2_ntu": Heading(_("Time above 2 NTU"), format="share"),
        "mean_dose": Heading(_("Mean dose"), "mg/L"),
        "share_error_cut": Heading(_("Error cut"), format="share"),
    }


def loop_listings(measures: pd.DataFrame) -> list[Listing]:
    """One for each loop, since their outlets have different units."""
    return [
        Listing(
            _("{outlet}, by scheme", outlet=outlet.title),
            measures[measures["loop"] == loop].drop(columns="loop").dropna(axis=1, how="all"),
            _measure_headings(outlet.unit, f"{outlet.unit}·h"),
        )
        for loop, outlet in outlet_headings().items()
    ]


def both_loops_listing(measures: pd.DataFrame) -> Listing:
    return Listing(_("Results"), measures, _measure_headings("NTU; mg/L", "NTU·h; mg/L·h"))


def plant_listing(plant: Plant) -> Listing:
    headings = {name: Heading(title) for name, title in setting_titles().items()}
    return settings_listing(_("The simulated plant"), plant.model_dump(exclude_none=True), headings)


def traces_listing(traces: pd.DataFrame) -> Listing:
    headings = {
        "hour": Heading(_("Time"), "h"),
        "turbidity": Heading(_("True raw turbidity"), "NTU"),
        "measured_turbidity": Heading(_("Measured raw turbidity"), "NTU"),
    }
    doses = {"alum": Heading(_("Alum dose"), "mg/L"), "ozone": Heading(_("Ozone dose"), "mg/L")}
    for loop, outlet in outlet_headings().items():
        for scheme, title in scheme_titles().items():
            for part, heading in (("dose", doses[loop]), ("outlet", outlet)):
                both = _("{scheme}: {quantity}", scheme=title, quantity=heading.title)
                headings[f"{loop}_{scheme}_{part}"] = Heading(both, heading.unit)
    return Listing(_("Every step"), traces, headings)
