import json
from inspect import signature
from math import inf, nan

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clearwell import InputError, dosing
from clearwell.dosing import Controller, Signal

ALUM = {"setpoint": 1.5, "limits": (5, 80), "dead_time": "90min", "lag": "60min"}


class Bench:
    """Feeds a controller readings that flicker as real ones do."""

    def __init__(self, model, period=60, **options):
        self.controller, self.period, self.time = Controller(model, **ALUM | options), period, 0

    def run(self, minutes, turbidity=30, outlet=1.5, **more):
        decisions = []
        for _ in range(max(round(minutes * 60 / self.period), 1)):
            self.time += self.period
            flicker = 1 + 1e-4 * (self.time // self.period % 2)
            raw, seen = (
                (value * flicker if isinstance(value, int | float) else value) for value in (turbidity, outlet)
            )
            decisions.append(self.controller.step(self.time, {"turbidity": raw, "temp": 18}, seen, **more))
        return decisions


READINGS = st.one_of(
    st.floats(0.5, 300),
    st.floats(),
    st.sampled_from([None, 0, -1, "text", 1e300, Signal(30, False), Signal(30, True, 9999)]),
)
STEPS = st.lists(
    st.tuples(
        st.sampled_from([10, 10, 60, 900, 0, -500, 1e6, 1e15, nan, inf]),
        READINGS,
        READINGS,
        READINGS,
        READINGS,
        st.integers(1, 6),
    ),
    min_size=1,
    max_size=25,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(STEPS, st.sampled_from(["alum", "ozone"]), st.sampled_from([0, "1h"]))
def test_no_inputs_break_the_limits_or_the_rate_limit(models, steps, loop, delay):
    controller, time, before = Controller(models[loop], **ALUM, rate_limit=0.5, delay=delay), 0, None
    for gap, turbidity, outlet, flow, applied, repeats in steps:
        for _ in range(repeats):
            now, time = time + gap, time + gap if np.isfinite(gap) else time
            decision = controller.step(now, {"turbidity": turbidity, "temp": flow}, outlet, flow, applied)
            assert 5 <= decision.dose <= 80
            assert 0.8 - 1e-9 <= decision.trim <= 1.5 + 1e-9
            assert (
                before is None
                or abs(decision.dose - before) <= 0.5 * (max(gap, 0) if np.isfinite(gap) else 0) / 60 + 0.005
            )
            assert "feed-forward" in decision.reason
            before = decision.dose
            controller.restore(json.loads(json.dumps(controller.state, allow_nan=False)))


def test_a_high_outlet_needs_more_coagulant_but_less_ozone(models):
    assert Bench(models["alum"]).run(60, outlet=2.5)[-1].trim > 1.05
    assert Bench(models["ozone"], limits=(0.3, 6)).run(60, outlet=2.5)[-1].trim < 0.95
    with pytest.raises(InputError, match="chemical"):
        Controller(models["alum"].model_copy(update={"chemical": None}), **ALUM)


def test_the_sampling_period_hardly_matters(models):
    trims = [Bench(models["alum"], period).run(120, outlet=2)[-1].trim for period in (5, 60, 600)]
    assert trims == pytest.approx([trims[0]] * 3, rel=0.01)


def test_the_feed_forward_waits_for_its_delay(models):
    bench = Bench(models["alum"], delay="1h")
    calm = bench.run(5)[-1].dose
    doses = [decision.dose for decision in bench.run(70, turbidity=45)]
    assert doses[57] == pytest.approx(calm, rel=0.01)
    assert doses[63] == pytest.approx(models["alum"].dose_for({"turbidity": 45, "temp": 18}), rel=0.01)


def test_a_restored_controller_carries_on_identically(models):
    first, second = (
        Bench(models["ozone"], delay="30min", mixing="9min"),
        Bench(models["ozone"], delay="30min", mixing="9min"),
    )
    first.run(50, turbidity=40, outlet=2, flow=900)
    second.controller.restore(json.loads(json.dumps(first.controller.state)))
    second.time = first.time
    assert first.run(50, turbidity=50, flow=1000) == second.run(50, turbidity=50, flow=1000)


def test_timestamps_work_as_seconds_do(models):
    controller = Controller(models["alum"], **ALUM, rate_limit=0.5)
    times = [
        pd.Timestamp("2024-01-01"),
        np.datetime64("2024-01-01T00:01"),
        pd.Timestamp("2024-01-01 00:02").to_pydatetime(),
    ]
    doses = [controller.step(time, {"turbidity": 30 + 10 * at}, 1.5).dose for at, time in enumerate(times)]
    assert np.diff(doses).tolist() == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("time", [600, None, nan, "x"])
def test_a_clock_that_stands_still_is_an_alarm_and_hands_control_back(models, time):
    bench = Bench(models["alum"])
    bench.run(10)
    first, *_between, last = (bench.controller.step(time, {"turbidity": 30, "temp": 18}, 1.5) for _ in range(3))
    assert [(each.alarms, each.in_control) for each in (first, last)] == [((), True), (("clock",), False)]
    after = bench.run(10)[-1]
    assert (after.alarms, after.in_control) == ((), True)


def test_a_misspelt_input_is_missed_and_one_that_is_left_out_is_not(models):
    def alarms(raw):
        controller = Controller(models["alum"], **ALUM)
        return [controller.step(60 * minute, raw, 1.5) for minute in range(3)][-1].alarms

    assert alarms({"turbidity": 30, "tmp": 18}) == ("signal:temp",)
    assert alarms({"turbidity": 30}) == alarms(pd.Series({"turbidity": 30, "temp": 18, "ph": 7})) == ()


@pytest.mark.parametrize(
    ("reading", "fault"),
    [
        (nan, "missing"),
        (Signal(None, False), "status"),
        (Signal(90, False), "status"),
        (Signal(90, True, 999), "stale"),
        (-5, "range"),
        (400, "spike"),
    ],
)
def test_a_bad_raw_signal_holds_the_feed_forward(models, reading, fault):
    bench = Bench(models["alum"])
    before = bench.run(9)[-1]
    after = bench.run(2, turbidity=reading)[-1]
    assert (after.feed_forward, after.faults, after.in_control) == (before.feed_forward, {"turbidity": fault}, True)
    assert "bad signal: turbidity" in after.reason


def dose_for(models, turbidity, within=0.02):
    return pytest.approx(models["alum"].dose_for({"turbidity": turbidity, "temp": 18}), rel=within)


def test_a_step_is_held_until_a_person_confirms_it(models):
    bench = Bench(models["alum"])
    bench.run(5)
    with pytest.raises(InputError, match="no step"):
        bench.controller.confirm("turbidity")
    held = bench.run(600, turbidity=150)[-1]
    assert (held.dose, held.faults, held.alarms) == (dose_for(models, 30), {"turbidity": "step"}, ("signal:turbidity",))
    bench.controller.confirm("turbidity")
    after = bench.run(60, turbidity=150)[-1]
    assert (after.dose, after.alarms) == (dose_for(models, 150), ())


@pytest.mark.parametrize("way_back", [[30], [120, 90, 70, 55, 45, 38, 33, 30]])
def test_a_step_that_goes_back_or_fades_needs_no_person(models, way_back):
    bench = Bench(models["alum"])
    bench.run(5)
    bench.run(30, turbidity=150)
    decisions = [decision for turbidity in [*way_back, 30] for decision in bench.run(5, turbidity)]
    assert [decision.dose for decision in decisions] == [dose_for(models, 30, 0.03)] * len(decisions)
    assert decisions[-1].faults == {}


def test_a_front_that_keeps_climbing_is_believed(models):
    bench = Bench(models["alum"], rate_limit=1000)
    bench.run(5)
    for turbidity in (60, 110, 170, 200):
        bench.run(1, turbidity)
    after = bench.run(60, 210)
    assert (after[-1].dose, {decision.alarms for decision in after}) == (dose_for(models, 210), {()})


def test_a_step_in_the_outlet_holds_the_trim_and_still_raises_its_alarm(models):
    bench = Bench(models["alum"])
    bench.run(30)
    after = bench.run(120, outlet=6)[-1]
    assert (after.trim, set(after.alarms)) == (pytest.approx(1, abs=0.01), {"signal:outlet", "outlet_high"})


def test_a_sensor_that_flickered_is_frozen_in_minutes_and_one_that_never_did_is_flat_in_hours(models):
    lively, still = Bench(models["alum"]), Bench(models["alum"])
    lively.run(30)
    assert lively.run(13, turbidity=Signal(30))[-1].alarms == ("signal:turbidity",)
    assert still.run(115, turbidity=Signal(30))[-1].alarms == ()
    assert still.run(10, turbidity=Signal(30))[-1].faults == {"turbidity": "flat"}


def test_steady_water_does_not_hand_control_back(models):
    bench = Bench(models["alum"])
    bench.run(30)
    assert bench.run(100, Signal(30), Signal(1.5))[-1].in_control


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("setpoint", -1),
        ("setpoint", "1.5"),
        ("alarm_above", 1),
        ("lag", "soon"),
        ("gain", nan),
        ("limits", (80, 5)),
        ("limits", 80),
        ("trim", (1.1, 1.5)),
    ],
)
def test_a_wrong_setting_is_refused_by_name_and_changes_nothing(models, name, value):
    controller = Controller(models["alum"], **ALUM)
    before = dict(controller.settings)
    with pytest.raises(InputError, match=name):
        controller.change(**{name: value})
    assert controller.settings == before


def test_a_change_leaves_the_other_settings_and_knows_its_names(models):
    controller = Controller(models["alum"], **ALUM | {"alarm_above": 4})
    controller.change(setpoint=1)
    assert (controller.setpoint, controller.alarm_above) == (1, 4)
    controller.change(alarm_above=None)
    assert controller.alarm_above == 2
    with pytest.raises(TypeError, match="set_point"):
        controller.change(set_point=2)
    assert list(signature(Controller.change).parameters) == list(signature(Controller.__init__).parameters)


def test_a_state_of_another_layout_is_refused(models):
    controller = Controller(models["alum"], **ALUM)
    for state in ({"time": 0, "watches": {}}, controller.state | {"trim": "none"}):
        with pytest.raises(InputError, match="not a state"):
            controller.restore(state)


def test_a_state_of_another_chemical_is_refused(models):
    with pytest.raises(InputError, match="another chemical"):
        Controller(models["ozone"], **ALUM).restore(Controller(models["alum"], **ALUM).state)


@pytest.mark.parametrize(("factor", "alarms"), [(0.5, ("trim_cap",)), (0.8, ()), (1.5, ()), (2, ("trim_cap",))])
def test_taking_over_a_dose_that_the_trim_cannot_keep_up_is_told_at_once(models, factor, alarms):
    in_use = factor * models["alum"].dose_for({"turbidity": 30, "temp": 18})
    bench = Bench(models["alum"])
    decisions = bench.run(1, applied=in_use) + bench.run(30, outlet=1.4)
    assert {decision.alarms for decision in decisions} == {alarms}


def test_what_the_trim_added_behind_a_stuck_pump_is_dropped_when_it_moves_again(models):
    bench = Bench(models["alum"])
    dose = before = bench.run(1)[-1].dose
    for minute in range(60):
        dose = bench.run(1, applied=dose * (1 + 0.01 * (minute % 2)))[-1].dose
    dose = bench.run(400, outlet=2.3, applied=before)[-1].dose
    for _ in range(20):
        dose = bench.run(1, outlet=2.3, applied=dose * 1.001)[-1].dose
    assert dose < 1.2 * before


def test_a_meter_that_moves_again_does_not_bring_back_the_trim_that_a_jar_test_cleared(models):
    bench = Bench(models["alum"])
    dose = frozen = bench.run(1, applied=15)[-1].dose
    for minute in range(60):
        dose = bench.run(1, applied=dose * (1 + 0.01 * (minute % 2)))[-1].dose
    assert bench.run(300, outlet=1.15, applied=frozen)[-1].faults == {"applied": "frozen"}
    bench.controller.jar_test(12)
    dose = bench.run(60, outlet=1.15, applied=frozen)[-1].dose
    assert bench.run(1, outlet=1.15, applied=dose)[-1].trim <= 1


def test_a_dose_near_the_advice_is_far_if_the_trim_could_not_keep_it_up():
    at_its_cap = dosing.Decision(dose=8, feed_forward=10, trim=0.8, score=0.5, reach=(8, 15))
    assert [at_its_cap.is_far_from(dose) for dose in (7, 9)] == [True, False]


def test_a_flow_meter_that_creeps_at_rest_still_shows_a_stop(models):
    bench, least = Bench(models["alum"]), next(item.range[0] for item in models["alum"].inputs if item.name == "flow")
    bench.run(30, flow=1000)
    assert bench.run(10, flow=0.08 * least)[-1].alarms == ("flow_stopped",)


def test_a_model_on_another_basis_is_not_followed_away_from_the_dose_in_use(models):
    as_oxide = models["alum"].model_copy(update={"anchor": 0.17})
    last = Bench(as_oxide).run(120, applied=12)[-1]
    assert (last.dose, last.in_control, last.alarms) == (12, False, ("model_mismatch",))
    advice = Bench(as_oxide).run(1, applied=12, advising=True)[-1]
    assert (advice.is_far_from(12), advice.alarms) == (True, ("model_mismatch",))


def test_advice_stays_near_a_persons_dose_and_says_nothing_of_the_pump(models):
    last = Bench(models["alum"]).run(900, outlet=2.5, applied=12, advising=True)[-1]
    assert (last.dose, last.alarms) == (pytest.approx(13.2, rel=0.02), ())


def test_advice_is_the_models_alone_while_the_dose_in_use_is_unknown(models):
    assert Bench(models["alum"]).run(900, outlet=0.7, advising=True)[-1].dose == dose_for(models, 30)


@pytest.mark.parametrize(("factor", "is_far"), [(0.72, True), (0.85, False), (1.25, False), (1.4, True)])
def test_advice_does_not_start_from_the_dose_in_use_and_may_be_far_from_it(models, factor, is_far):
    in_use = factor * models["alum"].dose_for({"turbidity": 30, "temp": 18})
    assert Bench(models["alum"]).run(5, applied=in_use, advising=True)[-1].is_far_from(in_use) == is_far


def test_a_stop_in_stages_leaves_no_doubt_about_the_flow(models):
    bench = Bench(models["alum"])
    before = bench.run(30, flow=1000)[-1].dose
    for flow in (450, 0, 0, 100, 150, 220, 330, 480, 700, 1000, 1000):
        bench.run(4, flow=flow)
    after = bench.run(60, flow=1000)[-1]
    assert (after.dose, after.alarms) == (pytest.approx(before, rel=0.01), ())


def test_a_jar_test_does_not_move_the_score(models):
    bench = Bench(models["alum"])
    before = bench.run(5)[-1]
    bench.controller.jar_test(25)
    assert bench.run(60)[-1].score == before.score


def test_a_bad_outlet_holds_the_trim_and_both_hand_control_back(models):
    bench = Bench(models["alum"])
    before = bench.run(30, outlet=2)[-1]
    assert bench.run(60, outlet=None)[-1].trim == pytest.approx(before.trim)
    lost = bench.run(5, turbidity=None, outlet=None)[-1]
    assert (lost.in_control, lost.dose) == (False, pytest.approx(before.dose, rel=1e-3))


@pytest.mark.parametrize("change", ["model", "gain", "mode", "recovery", "restart"])
def test_no_change_bumps_the_dose(models, change):
    bench, turbidity = Bench(models["alum"], period=10, rate_limit=1000), 30
    before = bench.run(40, outlet=2.5)[-1].dose
    if change == "model":
        bench.controller.change(models["alum"].model_copy(update={"anchor": 1.9}))
    elif change == "gain":
        bench.controller.change(gain=0.5)
    elif change == "mode":
        bench.controller.take_over(before := 30)
    elif change == "recovery":
        before, turbidity = bench.run(30, turbidity=None, outlet=2.5)[-1].dose, 60
    else:
        bench.controller = Controller(models["alum"], **ALUM, rate_limit=1000)
    doses = [decision.dose for decision in bench.run(1, turbidity, 2.5, applied=before)]
    assert np.abs(np.diff(np.log([before, *doses]))).max() < 0.02


def test_the_trim_does_not_wind_up_against_a_limit_or_a_stuck_pump(models):
    assert Bench(models["alum"], limits=(5, 12)).run(600, outlet=2.5)[-1].trim < 1.15
    assert Bench(models["alum"]).run(600, outlet=2.5, applied=12)[-1].dose < 1.15 * 12


def test_it_stops_and_asks_for_a_jar_test_when_more_does_not_help(models):
    bench = Bench(models["alum"], trim=(0.8, 3))
    decisions = bench.run(1200, outlet=2.2)
    assert "jar test" in decisions[-1].reason
    assert decisions[-1].trim == pytest.approx(decisions[-300].trim, rel=1e-3)
    assert decisions[-1].trim < 1.7
    bench.controller.jar_test(10)
    after = bench.run(60)[-1]
    assert (after.needs_jar_test, after.dose) == (False, pytest.approx(10, rel=0.03))


@pytest.mark.parametrize("gain", [0.7, 2, 5])
def test_it_settles_a_plant_with_other_physics(models, gain):
    bench, outlet = Bench(models["alum"], period=300), 1.5
    right = 1.2 * models["alum"].dose_for({"turbidity": 30, "temp": 18})
    pipe = [right] * 18
    for _ in range(12 * 72):
        pipe.append(bench.run(5, outlet=outlet)[-1].dose)
        outlet += (1.5 * (right / pipe.pop(0)) ** gain - outlet) / 12
    assert outlet == pytest.approx(1.5, rel=0.02)


def test_in_a_simulated_storm_it_beats_tuned_feedback():
    result = dosing.simulate(hours=30, period="2min", settings={"exponent": 0.5}, seed=3)
    cuts = result.table.set_index(["loop", "scheme"])["share_error_cut"]
    assert cuts["alum", "clearwell"] > max(0.6, cuts["alum", "paper"])
    assert "simulated" in result.headline
