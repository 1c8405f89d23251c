"""Modes, alarms and commands around the controllers. It is pure, so a log of its inputs replays exactly.

Inputs and outputs are plain data, as the log holds them.
"""

from collections.abc import Mapping
from math import isclose, nan
from typing import Any

from clearwell.dosing.decision import Decision
from clearwell.dosing.live.alarms import Alarms
from clearwell.dosing.live.config import Config, conversions
from clearwell.dosing.model import DoseModel
from clearwell.dosing.signals import Signal, as_number
from clearwell.errors import InputError

MODES = ("shadow", "advisory", "auto")
NO_COMMAND, ONCE, AUTOMATIC = range(3)  # what a loop's mode tag tells the PLC
_STALE_AFTER = 2.5  # seconds in which a clock that counts seconds must move
_ADVICE_TOLERANCE = 0.05
_WRAP = 2**32

Plain = dict[str, Any]


class Supervisor:
    def __init__(self, config: Config, models: Mapping[str, DoseModel], anchors: Mapping[str, float]) -> None:
        self.config = config
        self.controllers = {name: loop.controller(models[name]) for name, loop in config.loops.items()}
        for name, controller in self.controllers.items():
            controller.restore(controller.state | {"anchor": anchors.get(name, 1)})
        self.modes: dict[str, str] = dict.fromkeys(config.loops, config.start_mode)
        self.alarms = Alarms()
        self.decisions: dict[str, Decision] = {}  # empty while the link is down
        self.signals: dict[str, Signal] = {}
        self._conversions = conversions(config, dict(models))
        self._accepted: dict[str, float] = {}
        self._awaiting: dict[str, float] | None = None  # a command not yet read back
        self._our_sequences: set[float] | None = None
        self._sequence = self._heartbeat = 0
        self._clock: tuple[float, float] = (nan, nan)  # the PLC's, and our time when it last moved

    def handle(self, time: float, kind: str, given: Plain) -> Plain:
        """Take one input, and return what follows from it: decisions, a command, alarm events, mode changes."""
        if kind == "cycle":
            return self._cycle(
                time,
                {
                    name: Signal(*reading) if isinstance(reading, list) else Signal(reading)
                    for name, reading in given.items()
                },
            )
        if kind == "fault":
            return self._fault(time, given["cause"])
        return self._request(given)

    def _fault(self, time: float, cause: str) -> Plain:
        self.decisions, self._awaiting = {}, None
        self._accepted.clear()
        events = self.alarms.update(time, {"log" if cause == "log" else "link": (cause, 0)}, is_complete=False)
        return {"events": events + self._leave_auto(list(self.modes), cause)}

    def _leave_auto(self, loops: list[str], cause: str) -> list[Plain]:
        left = [name for name in loops if self.modes[name] == "auto"]
        self.modes |= dict.fromkeys(left, "shadow")
        return [{"event": "mode", "loop": name, "old": "auto", "new": "shadow", "cause": cause} for name in left]

    def _cycle(self, time: float, tags: dict[str, Signal]) -> Plain:
        plc = {name: as_number(signal.value) for name, signal in tags.items() if ":" in name}
        if plc["plc:clock"] != self._clock[0]:
            self._clock = (plc["plc:clock"], time)
        elif abs(time - self._clock[1]) > _STALE_AFTER:
            return self._fault(time, "stale")
        conditions: dict[str, tuple[str, float]] = {}
        events = []
        if cause := self._handshake_fault(plc):
            conditions["command"], events = (cause, 0), self._leave_auto(list(self.modes), cause)
        self.signals = {
            name: tags[name]._replace(value=as_number(tags[name].value) * change.factor + change.offset)
            for name, change in self._conversions.items()
        }
        for name in self.controllers:
            self.decisions[name] = self._decide(name, time, conditions)
            if not self.decisions[name].in_control:
                events += self._leave_auto([name], "signals")
        outcome: Plain = {"loops": {name: self._logged(name) for name in self.decisions}}
        if events := self.alarms.update(time, conditions) + events:
            outcome["events"] = events
        if command := self._command(plc):
            outcome["command"] = command
        return outcome

    def _handshake_fault(self, plc: dict[str, float]) -> str:
        sent, self._awaiting = self._awaiting, None
        # 0 is a PLC that has just restarted.
        is_foreign = self._our_sequences is not None and plc["plc:sequence"] not in {*self._our_sequences, 0}
        self._our_sequences = {plc["plc:sequence"], self._sequence}
        if is_foreign:
            return "writer"
        if sent is None:
            return ""
        is_whole = all(
            isclose(plc[name], value, rel_tol=1e-6 if name.startswith("dose") else 0) for name, value in sent.items()
        )
        return "" if is_whole and plc["plc:accepted"] == sent["plc:sequence"] else "readback"

    def _applied(self, name: str) -> float:
        signal = self.signals[self.config.loops[name].applied]
        return as_number(signal.value) if signal.good else nan

    def _decide(self, name: str, time: float, conditions: dict[str, tuple[str, float]]) -> Decision:
        loop, controller, is_auto = self.config.loops[name], self.controllers[name], self.modes[name] == "auto"
        sources = {item: item for item in controller.model.curve.names} | {
            "flow": loop.flow or "flow",
            "outlet": loop.outlet,
        }
        raw = {item: self.signals[item] for item in controller.model.curve.names if item != "flow"}
        outlet = self.signals[loop.outlet]
        decision = controller.step(
            time, raw, outlet, self.signals.get(sources["flow"]), self._applied(name), advising=not is_auto
        )
        faults = {sources[item]: fault for item, fault in decision.faults.items()} | (
            {} if self._applied(name) >= 0 else {loop.applied: "status"}
        )
        for signal, fault in faults.items():
            conditions[f"signal:{signal}"] = (fault, 0 if not decision.in_control else 300 if fault == "spike" else 20)
        threshold = (loop.alarm_above or 2 * loop.setpoint) * (0.9 if self.alarms.is_active(f"outlet:{name}") else 1)
        for cause, holds, wait in (
            ("jar_test", decision.needs_jar_test, 0),
            ("trim", is_auto and "trim" in decision.limits and not decision.needs_jar_test, 3600),
            ("high", "high" in decision.limits, 300),
            ("outlet", "outlet" not in decision.faults and as_number(outlet.value) > threshold, 300),
        ):
            if holds:
                conditions[f"{cause}:{name}"] = (cause, wait)
        return decision

    def _logged(self, name: str) -> Plain:
        decision = self.decisions[name]
        numbers = {key: round(getattr(decision, key), 5) for key in ("dose", "feed_forward", "trim", "score")}
        remarks = {
            "limits": list(decision.limits),
            "faults": decision.faults,
            "needs_jar_test": decision.needs_jar_test,
        }
        remarks["handed_back"] = not decision.in_control
        return {"mode": self.modes[name], **numbers, **{key: value for key, value in remarks.items() if value}}

    def _command(self, plc: dict[str, float]) -> dict[str, float] | None:
        """Nothing at all is written unless a loop is in auto, or a person has accepted its advice."""
        doses = {name: (ONCE, dose) for name, dose in self._accepted.items()}
        doses |= {name: (AUTOMATIC, self.decisions[name].dose) for name, mode in self.modes.items() if mode == "auto"}
        self._accepted.clear()
        if not doses:
            return None
        self._sequence = int(max(plc["plc:sequence"], plc["plc:accepted"], self._sequence)) % (_WRAP - 1) + 1
        self._heartbeat = (int(plc["plc:heartbeat"]) + ("auto" in self.modes.values())) % _WRAP
        command: dict[str, float] = {"plc:sequence": self._sequence, "plc:heartbeat": self._heartbeat}
        command["plc:expires"] = (int(plc["plc:clock"]) + self.config.expiry) % _WRAP
        for name, loop in self.config.loops.items():
            mode, dose = doses.get(name, (NO_COMMAND, self.decisions[name].dose))
            command |= {f"mode:{name}": mode, f"dose:{name}": min(max(round(dose, 5), loop.limits[0]), loop.limits[1])}
        self._awaiting, self._our_sequences = command, {plc["plc:sequence"], self._sequence}
        return command

    def _request(self, request: Plain) -> Plain:
        """A person's action. The outcome has the old and the new value, or the code of why it was refused."""
        action, name, value = request["action"], request["subject"], request["value"]
        if action == "ack":
            return {"new": "acknowledged"} if self.alarms.acknowledge(name, request["by"]) else {"refused": "no_alarm"}
        if name not in self.modes:
            return {"refused": "no_loop"}
        decision, controller = self.decisions.get(name), self.controllers[name]
        if action == "mode":
            return self._change_mode(name, value, decision)
        if decision is None or "feed_forward_held" in decision.limits:
            return {"refused": "no_readings"}
        dose, (low, high) = as_number(value), controller.limits
        if not low <= dose <= high:
            return {"refused": "limits"}
        if action == "accept":
            if self.modes[name] != "advisory":
                return {"refused": "not_advisory"}
            if not isclose(dose, decision.dose, rel_tol=_ADVICE_TOLERANCE):
                return {"refused": "advice_changed"}
            self._accepted[name] = dose
            return {"old": round(self._applied(name), 5) if self._applied(name) >= 0 else None, "new": dose}
        try:
            controller.jar_test(dose)
        except InputError:
            return {"refused": "far_from_model"}
        return {"old": round(decision.feed_forward, 5), "new": dose, "anchor": round(controller.state["anchor"], 6)}

    def _change_mode(self, name: str, mode: str, decision: Decision | None) -> Plain:
        if mode not in MODES:
            return {"refused": "no_mode"}
        if mode == "auto" and self.modes[name] != "auto":
            if not self.config.allow_auto:
                return {"refused": "auto_not_allowed"}
            if decision is None or not decision.in_control or not self._applied(name) >= 0:
                return {"refused": "no_readings"}
            self.controllers[name].take_over(self._applied(name))
        self._accepted.pop(name, None)
        old, self.modes[name] = self.modes[name], mode
        return {"old": old, "new": mode}
