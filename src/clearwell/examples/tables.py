"""Simulated tables for a newcomer to try."""

import pandas as pd

from clearwell.dosing.simulation.plant import Plant
from clearwell.dosing.simulation.water import simulated_records
from clearwell.examples.sewage import simulated_city
from clearwell.examples.station import simulated_station
from clearwell.messages import _


def example_table(name: str) -> tuple[str, pd.DataFrame]:
    """A title and a table: the "city", the "plant", or else the station."""
    if name == "city":
        return _("Simulated city"), simulated_city(first=1997)
    if name == "plant":
        return _("Simulated dosing records"), simulated_records(Plant()).rename(columns={"flow": "flow (m3/h)"})
    return _("Simulated intake"), simulated_station()
