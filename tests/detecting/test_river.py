"""Several stations: what passed upstream, and when it is due downstream."""

import pandas as pd
import pytest

import clearwell
from clearwell.examples.sondes import simulated_sondes

BRIDGE, INTAKE = "Simulated bridge", "Simulated intake"
REGISTER = pd.DataFrame({"station": ["Low"], "upstream": ["High"]})


@pytest.fixture(scope="module")
def river():
    return simulated_sondes()


def events(result):
    return result.episodes[result.episodes["kind"] == "event"].set_index("station")


def test_the_readings_alone_show_which_station_is_upstream(river):
    found = events(clearwell.detect(river))
    assert found.loc[INTAKE, "upstream"] == BRIDGE
    assert found.loc[INTAKE, "context"] == f"The same change passed {BRIDGE}, upstream, 5 h earlier."
    assert found.loc[BRIDGE, "due_downstream"] == found.loc[INTAKE, "start"]


def test_a_saved_model_says_when_a_spill_is_due_and_then_that_it_passed_upstream(river):
    night, morning = river["Time"] >= "2025-06-20", river["Time"] > "2025-06-20 03:30"
    first = clearwell.detect(river[~night]).model.predict(river[night & ~morning])
    assert f"It is due downstream at {INTAKE} at about 2025-06-20 07:30." in first.headline
    noon = river["Time"] > "2025-06-20 07:40"
    last = first.model.predict(river[morning & ~noon]).model.predict(river[noon])
    assert events(last).loc[INTAKE, "upstream"] == BRIDGE


def pair(high, low):
    return pd.concat([high.table.assign(station="High"), low.table.assign(station="Low")])


def test_a_source_between_two_stations(sonde):
    found = events(clearwell.detect(pair(sonde(seed=1), sonde().spill(12, 12.2)), register=REGISTER))
    assert found.loc["Low", "context"] == "No such change was noticed upstream at High."


@pytest.mark.parametrize("blind", [lambda made: made.drop(10, 13), lambda made: made.set("nh3n", 0, 10, 13)])
def test_a_station_that_was_not_watching_clears_nothing(sonde, blind):
    found = events(clearwell.detect(pair(blind(sonde(seed=1)), sonde().spill(12, 12.2)), register=REGISTER))
    assert found.loc["Low", "context"] == "Upstream, High was not watching for it then."


def test_an_earlier_spill_gives_the_travel_time_where_the_readings_do_not(sonde):
    table = pair(sonde(seed=1).spill(8, 8.2).spill(15.9), sonde().spill(8.25, 8.45))
    first, second = events(clearwell.detect(table, register=REGISTER)).loc["High"].itertuples()
    assert "It reached Low, downstream, at 2025-03-09 06:00." in first.context
    assert second.due_downstream - second.start == pd.Timedelta("6h")


def test_unrelated_stations_are_not_called_upstream(sonde):
    found = events(clearwell.detect(pair(sonde(seed=1).spill(12, 12.2), sonde().spill(12.25, 12.45))))
    assert found["upstream"].tolist() == ["", ""]
    assert found.loc["Low", "context"].startswith("A like change began at High at 2025-03-13 00:00")
