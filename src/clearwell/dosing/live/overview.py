"""A running service's status, in words."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from clearwell.dosing.decision import Decision
from clearwell.dosing.live import inbox
from clearwell.dosing.live.alarms import explained
from clearwell.messages import _
from clearwell.results import Result


@dataclass(repr=False)
class Overview(Result):
    kind = "drawn"

    status: dict[str, Any]

    @classmethod
    def of(cls, plant: Path) -> "Overview":
        return cls(inbox.status(plant))

    @property
    def is_current(self) -> bool:
        return not self.status["is_stale"] and self.status["has_readings"]

    @property
    def headline(self) -> str:
        status = self.status
        name = _("{name} (simulated)", name=status["name"]) if status["simulated"] else status["name"]
        when = datetime.fromtimestamp(round(status.get("read_at", status["time"]))).astimezone().isoformat(" ")
        if status["is_stale"]:
            return _("{name}: the service is not running. These values are stale, from {time}.", name=name, time=when)
        if not status["has_readings"]:
            return _("{name}: there are no fresh readings. These values are stale, from {time}.", name=name, time=when)
        return _("{name} at {time}.", name=name, time=when)

    @property
    def loops(self) -> list[dict[str, Any]]:
        rows, signals = [], self.status["signals"]
        for name, setup in self.status["setup"].items():
            row = {"loop": name, "mode": inbox.mode_text(self.status["modes"][name])}
            row |= {
                "applied": signals.get(setup["applied"]),
                "outlet": signals.get(setup["outlet"]),
                "setpoint": setup["setpoint"],
            }
            if last := self.status.get("loops", {}).get(name):
                decision = Decision(
                    **{key: last[key] for key in ("dose", "feed_forward", "trim", "score")},
                    limits=tuple(last.get("limits", ())),
                    faults=last.get("faults", {}),
                    in_control="handed_back" not in last,
                    needs_jar_test="needs_jar_test" in last,
                )
                row |= {"advice": decision.dose, "score": decision.score, "reason": decision.reason}
            rows.append(row)
        return rows

    @property
    def alarms(self) -> list[dict[str, Any]]:
        return [
            alarm | dict(zip(("text", "action"), explained(alarm["alarm"], alarm["cause"]), strict=True))
            for alarm in self.status["alarms"]
        ]

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.loops)

    @property
    def notes(self) -> list[str]:
        return []

    @property
    def remarks(self) -> list[str]:
        return [
            _("Alarm {name}: {cause} {action}", name=alarm["alarm"], cause=alarm["text"], action=alarm["action"])
            + _(" (cleared)") * (not alarm["active"])
            + _(" (acknowledged by {name})", name=alarm["acknowledged_by"]) * bool(alarm["acknowledged_by"])
            for alarm in self.alarms
        ]
