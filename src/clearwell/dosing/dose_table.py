"""The operator's dose table, and a plant's columns as people read them."""

from dataclasses import dataclass

import pandas as pd

from clearwell.learning.headings import SEPARATOR, column_heading, series_names
from clearwell.learning.predictions import Predictions
from clearwell.listings import Heading
from clearwell.messages import _


def plant_heading(name: str, flow_unit: str = "") -> Heading:
    """For a column of `plant_samples`, which names two of them itself."""
    if name == "flow":
        return Heading(_("Flow"), flow_unit)
    if name == "settled turbidity":
        return Heading(_("Settled turbidity"), "NTU")
    return column_heading(name)


def series_notes(table: pd.DataFrame) -> list[str]:
    """Name the station and the sample type that a plant's records were narrowed to."""
    if names := series_names(table):
        return [_("The records are those of {series}.", series=SEPARATOR.join(names))]
    return []


def plant_name(name: str) -> str:
    return plant_heading(name).title


def dose_headings() -> dict[str, Heading]:
    return {
        "turbidity": Heading(_("Raw turbidity"), "NTU"),
        "prediction": Heading(_("Dose"), "mg/L"),
        "lower": Heading(_("90% range from"), "mg/L"),
        "upper": Heading(_("90% range to"), "mg/L"),
        "score": Heading(_("Raw-water score")),
        "kg_per_hour": Heading(_("Chemical used"), "kg/h"),
        "dose_from": Heading(_("Dose from"), "mg/L"),
        "dose_to": Heading(_("Dose to"), "mg/L"),
        "beyond_records": Heading(_("Beyond the records")),
    }


@dataclass(repr=False)
class DoseTable(Predictions):
    flow_unit: str

    def input_heading(self, name: str) -> Heading:
        return plant_heading(name, self.flow_unit)

    def answer_headings(self) -> dict[str, Heading]:
        return dose_headings()
