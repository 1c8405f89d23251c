"""An operator's commands, in a browser, to the service running against the simulated plant."""

import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect

from clearwell.dosing.control.alarm_rules import CLEAR_AFTER
from clearwell.dosing.live.overview import Overview


def loop_of(works, key="alum"):
    return Overview.of(works.plant_file).loops[key]


def answer(page, *words, button=".primary"):
    """Check that the open question has these words, and answer it."""
    for word in words:
        expect(page.locator("dialog[open]")).to_contain_text(word)
    expect(page.locator("#console")).not_to_have_attribute("aria-busy", "true")
    page.click(f"dialog {button}")


def told(page, text):
    expect(page.locator("#notice")).to_contain_text(text)
    expect(page.locator("#console")).not_to_have_attribute("aria-busy", "true")


def fields_of(page, form, **more):
    return page.eval_on_selector(form, "form => Object.fromEntries(new FormData(form))") | more


def sender(console):
    """Posts a form as this browser would, where no script could stop it."""
    cookies = {cookie["name"]: cookie["value"] for cookie in console.page.context.cookies()}

    def send(fields):
        options = {"cookies": cookies, "follow_redirects": True, "trust_env": False, "timeout": 60}
        return httpx.post(f"{console.url}/console", data=fields, **options).text

    return send


def test_an_analyst_watches_the_plant_and_is_offered_no_command(console):
    console.accounts.set_roles("夜班", ["analyst"])
    page = console.open()
    expect(page.locator("#invitation")).to_contain_text("as an operator")
    assert (page.locator("#loop-alum").count(), page.locator("#live button").count()) == (1, 0)


def test_an_operator_signs_in_and_takes_a_loop_from_shadow_to_auto_and_back(works, console):
    page = console.open(signed_in=False)
    assert page.locator("#live").count() == 0
    page.fill("[name=name]", "夜班")
    page.fill("[name=password]", "a long password")
    page.click(".primary")
    alum, loop = page.locator("#loop-alum"), loop_of(works)
    alum.get_by_text("Switch to advisory").click()
    told(page, re.compile(f"Done.*夜班.*{re.escape(loop.title)}.*advisory"))

    dose = float(alum.locator(".accept button").get_attribute("value"))
    alum.locator(".accept button").click()
    answer(page, loop.title, f"{dose:g} mg/L is sent to the PLC once", loop.applied.text)
    told(page, "accepted")
    works.cycles(3)
    assert works.plc.doses["alum"] == pytest.approx(dose)

    alum.get_by_text("Switch to auto").click()
    answer(page, loop.title, loop_of(works).applied.text, "by itself")
    told(page, "auto")
    expect(alum.locator(".mode")).to_have_text("auto")
    expect(alum.get_by_text("Switch to auto")).to_be_focused()

    alum.get_by_text("Switch to shadow").click()
    expect(page.locator("dialog [value=no]")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    page.reload()
    assert (page.locator("dialog").count(), works.mode("alum")) == (0, "auto")
    alum.get_by_text("Switch to shadow").click()
    answer(page, f"Take {loop.title} out of auto?", "hold the last dose", " mg/L")
    expect(alum.locator(".mode")).to_have_text("shadow")

    works.plc.bad.add("temp")
    works.cycles(20)
    console.refresh()
    page.get_by_text("Acknowledge", exact=True).click()
    told(page, "acknowledged")
    expect(page.locator("#events")).to_contain_text("夜班 acknowledged")
    assert [action for action, _value in works.requests()] == ["mode", "accept", "mode", "mode", "ack"]


def test_a_jar_test_is_asked_about_and_pointedly_when_far_from_the_advice(works, console):
    page, loop = console.open(), loop_of(works)
    page.fill("#jar-alum", "999")
    page.press("#jar-alum", "Enter")
    told(page, re.compile("Refused.*999.*5.*80"))
    expect(page.locator("#jar-alum")).to_have_value("999")

    page.fill("#jar-alum", "31")
    page.press("#jar-alum", "Enter")
    expect(page.locator("dialog.pointed")).to_be_visible()
    answer(page, loop.title, "31 mg/L", f"{loop.advice:.3g}", button="[value=no]")
    expect(page.locator("dialog")).to_have_count(0)
    works.cycles(1)
    assert loop_of(works).advice < 20

    page.fill("#jar-alum", "13")
    page.press("#jar-alum", "Enter")
    answer(page, loop.title, "13 mg/L", "The advice will move")
    told(page, re.compile("Done.*13"))
    expect(page.locator("#jar-alum")).to_have_value("")

    page.fill("#jar-alum", "25")
    page.press("#jar-alum", "Enter")
    answer(page, "▲", "25 mg/L")
    told(page, re.compile("Done.*25"))


def test_a_reading_held_on_a_step_can_be_confirmed(works, console):
    works.cycles(30)
    works.cycles(20, {"turbidity": 4})
    page, before = console.open(), loop_of(works)
    reading = Overview.of(works.plant_file).readings["turbidity"]
    page.locator("#reading-turbidity").get_by_text("Confirm this reading").click()
    answer(page, reading.title, reading.text, before.title, f"{before.advice:.1f} mg/L", "will follow it")
    told(page, "Done")
    works.cycles(30, {"turbidity": 4})
    console.refresh()
    expect(page.locator("#reading-turbidity .mark")).to_have_count(0)
    assert loop_of(works).advice > 1.1 * before.advice


def test_a_refused_command_stays_refused_on_reload_back_and_forward(works, console):
    works.plc.bad |= {"turbidity", "settled"}
    works.cycles(20)
    page = console.open("/")
    page.goto(f"{console.url}/console")
    first = fields_of(page, "#mode-alum", value="auto")
    page.click("#loop-alum [value=auto]")
    expect(page.locator("dialog")).to_be_visible()
    second = fields_of(page, "dialog form", answer="yes")
    answer(page)
    told(page, "Refused")
    works.plc.bad.clear()
    works.cycles(20)
    for move in (page.reload, page.go_back, page.go_forward):
        move()
    told(page, "Refused")
    assert "Refused" in sender(console)(second)
    sender(console)(first)
    assert (works.mode("alum"), works.requests()) == ("shadow", [("mode", "auto")])
    works.ask("mode", "alum", "auto")  # it would have been granted
    assert works.mode("alum") == "auto"


def test_a_double_click_acts_and_logs_once(works, console):
    page = console.open()
    page.dblclick("#loop-alum [value=advisory]")
    told(page, "Done")
    page.click("#loop-alum .accept button")
    expect(page.locator("dialog")).to_be_visible()
    send = sender(console)
    with ThreadPoolExecutor() as threads:
        for fields in (fields_of(page, "#mode-ozone", value="advisory"), fields_of(page, "dialog form", answer="yes")):
            assert all("Done" in reply for reply in threads.map(send, [fields] * 3))
    assert [action for action, _value in works.requests()] == ["mode", "mode", "accept"]


def test_a_command_does_not_act_on_a_state_that_its_operator_never_saw(works, console, monkeypatch):
    page = console.open()
    send, seen_in_shadow = sender(console), fields_of(page, "#mode-alum", value="advisory")
    works.ask("mode", "alum", "auto")
    assert "is now in auto, which your page did not show" in send(seen_in_shadow)
    assert works.mode("alum") == "auto"

    page.click("#loop-ozone [value=auto]")
    expect(page.locator("dialog")).to_be_visible()
    works.plc.bad.add("temp")
    works.cycles(20)
    answer(page)
    told(page, "changed while you were asked")

    old_alarm = fields_of(page, "#alarms form")
    works.plc.bad.clear()
    works.cycles((CLEAR_AFTER + 120) // 10)
    works.plc.bad.add("temp")
    works.cycles(20)
    assert "raised anew" in send(old_alarm)

    monkeypatch.setattr("clearwell.web.commands.FRESH_SECONDS", 0)
    assert "too old" in send(fields_of(page, "#mode-ozone", value="advisory"))
    assert works.requests() == [("mode", "auto")]


@pytest.mark.parametrize(("button", "fate"), [(".accept button", "cancelled"), ("[value=auto]", "left auto")])
def test_done_is_taken_back_when_the_plc_refuses_the_command(works, console, button, fate):
    works.ask("mode", "alum", "advisory")
    page = console.open()
    page.click(f"#loop-alum {button}")
    answer(page)
    told(page, "Done")
    works.plc.is_in_local = True
    works.cycles(3)
    console.refresh()
    told(page, re.compile(f"Refused.*{fate}.*did not accept"))


def test_leaving_auto_says_that_the_held_dose_makes_up_for_a_weak_pump(works, console):
    works.ask("mode", "alum", "auto")
    works.cycles(30, {"alum_applied": 0.7})
    page = console.open()
    page.click("#loop-alum [value=shadow]")
    answer(page, "for a weak pump")
