"""Real rivers, which are wilder than any that was simulated."""

import numpy as np
import pytest

import clearwell


@pytest.mark.parametrize("name", ["pty", "tg"])
def test_what_is_expected_keeps_near_what_is_read(shared, name):
    (record,) = clearwell.detect(shared / f"bench/data/{name}.csv").records
    for values, expected in zip(record.feed.rows.values, record.verdicts.expected, strict=True):
        assert -0.1 * np.nanmax(values) < np.nanmin(expected) < np.nanmax(expected) < 2 * np.nanmax(values)


def test_no_station_of_a_real_river_is_put_on_the_wrong_side_of_another(shared):
    downstream = ["tony-grove", "water-lab", "main-street", "mendon"]
    links = clearwell.detect(shared / "bench/data/logan-network.parquet").model.links
    assert links
    for link in links:
        if "blacksmith-fork" in (link.above, link.below):  # a tributary, which joins above the last
            assert (link.above, link.below) == ("blacksmith-fork", "mendon")
        else:
            assert downstream.index(link.above) < downstream.index(link.below)


def test_a_pulse_is_an_event_until_it_has_mostly_passed(shared):
    samples = clearwell.read(
        shared / "events/data/river-waterlab.parquet", columns={"event": "ignore", "fault": "ignore"}
    )
    episodes = clearwell.detect(samples).episodes
    pulse = episodes[episodes["start"].between("2019-02-10 22:00", "2019-02-11 01:00")].iloc[0]
    assert str(pulse["end"]) > "2019-02-11 02:00"
    assert pulse["context"] == ""


def test_ammonia_far_over_any_recent_day_is_told_in_a_rough_month(shared):
    table = clearwell.read(shared / "bench/data/tg.csv").table.filter(["time", "ph", "do", "nh3n"])
    is_spill = table["time"].between("2023-02-20", "2023-02-20 20:00")
    states = clearwell.detect(table.assign(nh3n=table["nh3n"] + 5 * is_spill)).table["state"]
    assert set(states[is_spill][1:]) == {"event"}
