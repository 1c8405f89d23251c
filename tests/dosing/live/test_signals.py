"""The controllers' alarms as the service raises them, and signals that step."""

from copy import deepcopy

import pytest

from clearwell import InputError
from clearwell.dosing.live import restart
from clearwell.dosing.live.log import entries_between


@pytest.fixture
def stepped(works):
    """In auto, with the raw turbidimeter reading five times the truth."""
    works.start(30).go_auto()
    works.wire.factors["turbidity"] = 5
    works.cycles(20)
    assert (works.status["faults"], works.status["to_confirm"]) == ({"turbidity": "step"}, ["turbidity"])
    return works


def test_a_bad_signal_that_two_loops_share_is_one_alarm_and_leaves_neither(works):
    works.start().go_auto().plc.bad.add("temp")
    works.cycles(6)
    assert all("temp" in works.decision(loop).faults for loop in ("alum", "ozone"))
    assert (works.alarms, len(works.events("raised")), works.modes) == ({"signal:temp": True}, 1, {"auto"})
    assert (works.status["signals"]["temp"], works.status["faults"]) == (None, {"temp": "status"})


def test_a_controllers_alarm_is_named_for_its_loop(works):
    works.start().go_auto().wire.factors["alum_applied"] = 0.8
    works.cycles(90)
    assert works.alarms == {"pump_low:alum": True}
    assert "Alarm: Coagulant: The dosing pump gives less" in works.said[-1]


def test_a_loop_that_its_model_hands_back_does_not_blame_the_signals(works):
    works.start().go_auto()
    *_earlier, last = entries_between(works.log, None, None)
    supervisor = deepcopy(works.service.supervisor)
    supervisor.handshake.awaiting = None  # the same readings come again, from before that command
    supervisor.controllers["alum"].take_over(70)
    events = supervisor.handle(last.time + 1, "cycle", last.input)["events"]
    assert [event["cause"] for event in events if event.get("loop") == "alum"] == ["model"]


def test_alarms_that_come_while_the_log_is_away_are_kept(works):
    works.start()
    with works.log_read_only():
        works.plc.bad.add("temp")
        works.cycles(5)
        works.plc.bad.clear()
        works.cycles(40)
    works.cycles(1)
    works.kill()
    assert works.start().alarms["signal:temp"] is False


def test_confirming_a_step_frees_it_in_every_loop(stepped):
    held = stepped.decision().feed_forward
    assert "confirmed the new level of Raw turbidity" in stepped.send("confirm", "turbidity")
    with pytest.raises(InputError, match="no step"):
        stepped.send("confirm", "turbidity")
    stepped.cycles(2)
    assert [stepped.decision(loop).faults for loop in ("alum", "ozone")] == [{}, {}]
    assert stepped.decision().feed_forward > 1.5 * held


@pytest.mark.parametrize("seconds", [10, restart.SHORT_STOP - 20])
def test_a_step_stays_held_over_a_short_stop(stepped, seconds):
    held = stepped.decision().feed_forward
    stepped.kill()
    stepped.wait(seconds)
    stepped.start(12)
    assert (stepped.status["to_confirm"], stepped.alarms["signal:turbidity"]) == (["turbidity"], True)
    assert stepped.decision().feed_forward < 1.5 * held


def long_stop(works, _models):
    works.began += restart.SHORT_STOP + 10


def new_settings(works, _models):
    works.edit("\noutlet =", "\ngain = 2\noutlet =")


def new_models(works, models):
    for name, model in models.items():
        model.model_copy(update={"anchor": 1.01}).save(works.folder / f"{name}.json")


@pytest.mark.parametrize("change", [long_stop, new_settings, new_models])
def test_a_step_is_not_silently_believed_by_a_new_controller(stepped, models, change):
    stepped.kill()
    change(stepped, models)
    stepped.start(10).kill()
    stepped.start(10).ask("mode", "alum", "advisory")
    assert (stepped.status["to_confirm"], stepped.alarms["signal:turbidity"]) == (["turbidity"], True)
    for request in (("mode", "alum", "auto"), ("accept", "alum", stepped.decision().dose), ("jar_test", "alum", 30.0)):
        with pytest.raises(InputError, match="Raw turbidity stepped before the restart"):
            stepped.send(*request, insist=True)
    stepped.send("confirm", "turbidity")
    stepped.cycles(8)
    assert (stepped.status["to_confirm"], stepped.alarms["signal:turbidity"]) == ([], False)


def test_a_step_that_ends_during_a_long_stop_needs_no_confirming(stepped):
    stepped.kill()
    long_stop(stepped, None)
    stepped.wire.factors.clear()
    stepped.start(8)
    assert (stepped.status["to_confirm"], stepped.alarms["signal:turbidity"]) == ([], False)
