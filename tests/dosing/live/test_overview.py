"""What a person reads of a running service must be true now, also before an alarm and after its cause."""

import pytest

from clearwell.dosing.live.overview import Overview
from clearwell.dosing.live.wording import typed_hints


def seen(works):
    return Overview.of(works.log)


@pytest.mark.parametrize(("factor", "mark"), [(0, "▼"), (0.7, "▼"), (1.4, "▲")])
def test_a_pump_that_is_off_its_command_is_marked_before_its_alarm(works, factor, mark):
    works.start().go_auto().wire.factors["alum_applied"] = factor
    works.cycles(3)
    overview = seen(works)
    assert (works.alarms, overview.level, overview.loops["alum"].applied.mark[0]) == ({}, "notable", mark)


def test_the_mark_and_the_alarms_words_follow_a_recovery_at_once(works):
    works.start().go_auto().wire.factors["alum_applied"] = 0.7
    works.plc.bad.add("temp")
    works.cycles(40)
    assert [alarm["text"].endswith("Not at present.") for alarm in seen(works).active_alarms] == [False, False]
    works.wire.factors.clear()
    works.plc.bad.clear()
    works.cycles(3)
    overview = seen(works)
    assert overview.loops["alum"].applied.mark == ""
    assert [alarm["text"].endswith("Not at present.") for alarm in overview.active_alarms] == [True, True]


def test_advice_is_no_copy_of_the_dose_in_use_and_a_wide_gap_is_marked(works):
    works.wire.factors["alum_applied"] = 1.5
    loop = seen(works.start(6)).loops["alum"]
    assert loop.advice == pytest.approx(loop.decision.feed_forward, rel=0.03)
    assert (loop.applied.mark, seen(works).level) == ("▲ far above the advice", "notable")


def test_a_jar_test_is_the_advice_at_once_and_after_a_restart_with_new_settings(works):
    dose = round(1.2 * works.start().decision().dose, 1)
    works.ask("mode", "alum", "advisory")
    works.ask("jar_test", "alum", dose)
    works.cycles(1)
    assert works.ask("accept", "alum", dose).get("new") == dose
    works.kill()
    works.edit("limits = [5, 80]", "limits = [5, 70]")
    assert works.start().decision().dose == pytest.approx(dose, rel=0.04)


def test_a_confirmed_step_is_dosed_at_the_rate_limit(works):
    works.start(30).go_auto().wire.factors["turbidity"] = 3
    works.cycles(20)
    works.ask("confirm", "turbidity")
    works.cycles(36)
    assert works.decision().dose == pytest.approx(works.decision().needed, rel=0.01)


def test_without_a_log_the_readings_are_not_called_stale_and_no_command_is_offered(works):
    works.start()
    with works.log_locked():
        works.cycles(1)
        overview = seen(works)
    assert (overview.is_well, overview.is_current, typed_hints(overview.status)) == (False, True, [])
    assert overview.headline.endswith("cannot write its log, and sets no dose.")


def test_a_jar_test_does_not_slow_a_dose_that_is_on_its_way_there(works):
    works.start(30).go_auto().wire.factors["turbidity"] = 4
    works.cycles(20)
    works.ask("confirm", "turbidity")
    works.cycles(3)
    works.ask("jar_test", "alum", round(0.9 * works.decision().needed, 1))
    works.cycles(40)
    assert "easing" not in works.decision().limits
    assert works.decision().dose == pytest.approx(works.decision().needed, rel=0.03)


def test_a_flow_that_has_just_come_back_is_not_called_stopped(works):
    works.start().go_auto().wire.factors |= {"flow": 0, "contactor_flow": 0}
    works.cycles(30)
    assert "the flow has stopped" in seen(works).headline
    works.wire.factors.clear()
    works.cycles(3)
    assert "the flow is back" in seen(works).headline


def test_a_link_that_is_back_is_not_said_to_be_down(works):
    works.start().wire.cut()
    works.cycles(1)
    assert "Not at present" not in seen(works).alarms[0]["text"]
    works.wire.mend()
    works.cycles(1)
    assert "Not at present" in seen(works).headline


def test_the_status_table_tells_a_command_from_advice(works):
    works.start().ask("mode", "alum", "auto")
    assert ["commanded" in cell for cell in seen(works).listings[0].table["advice"]] == [True, False]
