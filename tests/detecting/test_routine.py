"""Episodes that a user marks as routine."""

import pandas as pd
import pytest

import clearwell


def backwashed(sonde, days=(8, 10.3, 12.6)):
    made = sonde(20)
    for day in days:
        made.add("turbidity", 40, day, day + 0.06).add("conductivity", 40, day, day + 0.06)
    return made


def kinds(result):
    return result.episodes["kind"].tolist()


def test_their_like_raises_no_alarm_and_the_marked_rows_keep_their_state(sonde):
    made = backwashed(sonde)
    plain, marked = clearwell.detect(made.table), clearwell.detect(made.table, routine="2025-03-09 00:00")
    assert (kinds(plain), kinds(marked)) == (["event"] * 3, ["routine"] * 3)
    assert marked.table[made.during(0, 9)].equals(plain.table[made.during(0, 9)])
    assert set(marked.table["state"][made.during(9)]) == {"normal"}
    assert marked.facts["events"] == 0


@pytest.mark.parametrize(
    "changes",
    [{"turbidity": 80, "conductivity": 80}, {"turbidity": 40, "conductivity": 40, "nh3n": 0.5}, {"conductivity": -40}],
    ids=["larger", "another sensor", "the other way"],
)
def test_they_hide_no_other_event(sonde, changes):
    made = backwashed(sonde)
    for name, change in changes.items():
        made.add(name, change, 16, 16.06)
    assert kinds(clearwell.detect(made.table, routine=made.at(8))) == ["routine"] * 3 + ["event"]


def test_one_that_goes_on_far_longer_is_told(sonde):
    made = backwashed(sonde).add("turbidity", 40, 16, 17).add("conductivity", 40, 16, 17)
    last = clearwell.detect(made.table, routine=made.at(8)).episodes.iloc[-1]
    assert last["kind"] == "event"
    assert made.at(16.1) < last["announced"] < made.at(16.2)


def test_a_model_takes_a_mark_on_yesterdays_event_and_keeps_it(sonde):
    made = backwashed(sonde)
    model = clearwell.detect(made.table[made.during(0, 9)]).model
    second = model.predict(made.table[made.during(9, 11)], routine="2025-03-09 00:30")
    third = second.model.predict(made.table[made.during(11)])
    assert kinds(second) == kinds(third) == ["routine"]


def test_a_mark_on_no_event_or_on_several_is_refused(sonde):
    table = backwashed(sonde).table
    with pytest.raises(clearwell.InputError, match=r"no event at 2025-03-09 09:00.*began at: 2025-03-09 00:00"):
        clearwell.detect(table, routine="2025-03-09 09:00")
    both = pd.concat([table.assign(station=name) for name in "AB"])
    with pytest.raises(clearwell.InputError, match="A, B each have an event"):
        clearwell.detect(both, routine="2025-03-09 00:00")
    episodes = clearwell.detect(both, routine="B=2025-03-09 00:00").episodes
    assert episodes.groupby("station")["kind"].agg(set).to_dict() == {"A": {"event"}, "B": {"routine"}}


def test_an_event_that_is_marked_while_it_goes_on_stays_one_until_it_ends(sonde):
    made = sonde().spill(15.9)
    result = clearwell.detect(made.table, routine=made.at(15.95))
    assert (kinds(result), result.facts["events"]) == (["event"], 1)
    assert any("once it has ended" in note for note in result.notes)


def test_one_that_comes_for_most_of_every_day_is_told(sonde):
    made = backwashed(sonde, [8, *(12 + at * 0.125 for at in range(40))])
    assert "event" in kinds(clearwell.detect(made.table, routine=made.at(8)))


def test_no_chlorine_at_all_is_never_routine(sonde):
    made = sonde().add("free_chlorine", -0.5, 8, 8.07).set("free_chlorine", 0, 12, 12.06)
    assert kinds(clearwell.detect(made.table, routine=made.at(8))) == ["routine", "unsettled"]
