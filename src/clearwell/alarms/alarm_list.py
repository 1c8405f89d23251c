"""The life of an alarm: pending, raised, then cleared and acknowledged in either order."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple


class Condition(NamedTuple):
    """Something that is wrong now. It becomes an alarm once it has lasted `wait` seconds without a break."""

    cause: str
    wait: float = 0
    detail: str = ""


@dataclass
class Alarm:
    cause: str
    detail: str
    since: float
    last_seen: float
    is_active: bool = True
    acknowledged_by: str = ""

    def clears(self, now: float, clear_after: float) -> bool:
        """Take in that its condition is absent now. A clock that is set back starts the wait anew."""
        self.last_seen = min(self.last_seen, now)
        if not self.is_active or now - self.last_seen < clear_after:
            return False
        self.is_active = False
        return True


class AlarmList:
    """An alarm clears after `clear_after` seconds without its condition, so a fault that flickers is one alarm.

    It stays listed until it has both cleared and been acknowledged.

    >>> alarms = AlarmList(clear_after=60)
    >>> alarms.update(0, {"link": Condition("unreachable")})
    [{'alarm': 'link', 'cause': 'unreachable', 'event': 'raised'}]
    >>> alarms.update(30, {}), alarms.update(60, {})
    ([], [{'alarm': 'link', 'cause': 'unreachable', 'event': 'cleared'}])
    """

    def __init__(self, clear_after: float) -> None:
        self._clear_after = clear_after
        self._pending: dict[str, float] = {}  # since when each condition has waited
        self._alarms: dict[str, Alarm] = {}

    def update(
        self, now: float, conditions: Mapping[str, Condition], *, is_complete: bool = True
    ) -> list[dict[str, str]]:
        """Take in the present conditions by their alarms' names, and return the events that follow.

        Unless `is_complete`, nothing is known of the other alarms, and they stay as they are.
        """
        events = []
        for name, condition in conditions.items():
            if self._raises(name, condition, now):
                events.append(self._event(name, "raised"))
        if is_complete:
            self._pending = {name: since for name, since in self._pending.items() if name in conditions}
            for name, alarm in self._alarms.items():
                if name not in conditions and alarm.clears(now, self._clear_after):
                    events.append(self._event(name, "cleared"))
        self._drop_finished()
        return events

    def recur(self, now: float, name: str, condition: Condition) -> list[dict[str, str]]:
        """Take in a failure that has just happened. An acknowledgement covered only the failures before it."""
        if name in self._alarms and self._alarms[name].acknowledged_by:
            del self._alarms[name]
        return self.update(now, {name: condition}, is_complete=False)

    def _raises(self, name: str, condition: Condition, now: float) -> bool:
        if self.is_active(name):
            alarm = self._alarms[name]
            alarm.cause, alarm.detail, alarm.last_seen = condition.cause, condition.detail, now
            return False
        since = min(self._pending.pop(name, now), now)  # a clock that is set back must not put an alarm off
        if now - since < condition.wait:
            self._pending[name] = since
            return False
        self._alarms[name] = Alarm(condition.cause, condition.detail, since, last_seen=now)
        return True

    def _drop_finished(self) -> None:
        for name, alarm in list(self._alarms.items()):
            if alarm.acknowledged_by and not alarm.is_active:
                del self._alarms[name]

    def _event(self, name: str, event: str) -> dict[str, str]:
        return self._described(name) | {"event": event}

    def _described(self, name: str) -> dict[str, Any]:
        alarm = self._alarms[name]
        described = {"alarm": name, "cause": alarm.cause}
        if alarm.detail:
            described["detail"] = alarm.detail
        return described

    def acknowledge(self, name: str, person: str) -> bool:
        """Acknowledge one alarm, or "all". Return whether there was any."""
        alarms = [alarm for key, alarm in self._alarms.items() if name in (key, "all")]
        for alarm in alarms:
            alarm.acknowledged_by = alarm.acknowledged_by or person
        self._drop_finished()
        return bool(alarms)

    @property
    def active(self) -> dict[str, str]:
        """The cause of each alarm that is raised and has not cleared."""
        return {name: alarm.cause for name, alarm in self._alarms.items() if alarm.is_active}

    def is_active(self, name: str) -> bool:
        return name in self._alarms and self._alarms[name].is_active

    def listed(self) -> list[dict[str, Any]]:
        return [
            self._described(name)
            | {"since": alarm.since, "active": alarm.is_active, "acknowledged_by": alarm.acknowledged_by}
            for name, alarm in self._alarms.items()
        ]

    @property
    def state(self) -> dict[str, Any]:
        """All that the list remembers, as plain data that JSON can hold."""
        return {"pending": dict(self._pending), "raised": {name: asdict(alarm) for name, alarm in self._alarms.items()}}

    def restore(self, state: Mapping[str, Any]) -> None:
        self._pending = dict(state["pending"])
        self._alarms = {name: Alarm(**fields) for name, fields in state["raised"].items()}
