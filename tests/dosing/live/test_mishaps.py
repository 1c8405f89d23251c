"""Random shifts, in which anything may fail at any moment."""

import random
from collections import Counter

import pytest

from clearwell.dosing.live import log_writer
from clearwell.dosing.live.handshake import AUTOMATIC
from clearwell.dosing.live.links import LinkError
from clearwell.dosing.live.log import entries_between


def without_log(works, chance):
    with works.log_read_only():
        if chance.random() < 0.5:
            works.ask("mode", "ozone", "advisory")
        works.cycles(chance.randrange(3))
    works.cycles(1)


def accept(works, _chance):
    works.ask("mode", "alum", "advisory")
    if works.service.supervisor.decisions:
        works.ask("accept", "alum", round(works.decision().dose, 1), insist=True)


def auto(works, chance):
    works.ask("mode", chance.choice(["alum", "ozone"]), "auto")


def restart(works, chance):
    chance.choice([works.kill, works.stop])()
    works.start(0)


def link(works, chance):
    works.wire.mend()
    if chance.random() < 0.4:
        setattr(works.wire, chance.choice(["read_fault", "write_fault"]), LinkError("unreachable"))


def plc(works, chance):
    works.plc.is_in_local = chance.random() < 0.3
    works.plc.bad = set(chance.sample(["turbidity", "settled", "temp", "alum_applied"], chance.randrange(3)))


def acknowledge(works, _chance):
    works.ask("ack", "all")


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_done_unlogged_and_nothing_is_dropped_unsaid(works, monkeypatch, seed):
    monkeypatch.setattr(log_writer, "MOST_ENTRIES", 60)
    chance = random.Random(seed)
    works.start()
    for _turn in range(90):
        chance.choice([without_log, accept, accept, auto, auto, restart, link, plc, acknowledge])(works, chance)
        works.cycles(chance.randrange(3))
    works.stop()

    in_auto, commands, doses, open_alarms = set(), [], Counter(), set()
    for entry in entries_between(works.log, None, None):
        if entry.kind == "request" and "new" in entry.output:
            action, subject = entry.input["action"], entry.input["subject"]
            if action == "accept":
                doses[entry.output["new"]] += 1
            elif action == "ack":
                open_alarms.clear()
            elif entry.output["new"] == "auto":
                in_auto.add(subject)
            else:
                in_auto.discard(subject)
        for event in entry.output.get("events", ()):
            if event["event"] == "mode":
                in_auto.remove(event["loop"])
            elif event["event"] == "raised":
                open_alarms.add(event["alarm"])
            elif "dose" in event:
                doses[event["dose"]] -= 1
        if command := entry.output.get("command"):
            commands.append(command)
            assert {loop for loop in ("alum", "ozone") if command[f"mode:{loop}"] == AUTOMATIC} == in_auto
    assert works.wire.written and all(command in commands for command in works.wire.written)
    assert (in_auto, set(doses.values())) == (set(), {0})
    assert open_alarms == {alarm["alarm"] for alarm in works.status["alarms"] if not alarm["acknowledged_by"]}
