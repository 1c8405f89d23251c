"""How people reach a running service: a small database beside its log, for their requests and its status.

Whoever may write that file may operate the plant. The command line and the web console both come this way.
"""

import json
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from math import isfinite
from pathlib import Path
from typing import Any

from clearwell.dosing.live.config import read_config
from clearwell.errors import InputError
from clearwell.messages import _

_PATIENCE = 20  # seconds; a request that waits longer is withdrawn, and never acts later


def log_path(plant: Path) -> Path:
    """A running service is named by its plant file or by its log."""
    return plant.parent / read_config(plant).log if plant.suffix.lower() == ".toml" else plant


def _inbox_path(log: Path) -> Path:
    return log.with_name(log.name + ".inbox")


class Inbox:
    """The service's end. Nothing in it needs to outlive the service, so it starts empty."""

    def __init__(self, log: Path) -> None:
        self._database = sqlite3.connect(_inbox_path(log), timeout=0.5, isolation_level=None)
        self._database.executescript(
            """PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
            DROP TABLE IF EXISTS requests; DROP TABLE IF EXISTS status;
            CREATE TABLE requests (id INTEGER PRIMARY KEY AUTOINCREMENT, until REAL, request TEXT, taken, outcome TEXT);
            CREATE TABLE status (id INTEGER PRIMARY KEY, status TEXT);"""
        )

    def answer(self, handle: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        waiting = "SELECT id, request FROM requests WHERE taken IS NULL AND until > ? ORDER BY id"
        for number, request in self._database.execute(waiting, [time.time()]).fetchall():
            if self._database.execute("UPDATE requests SET taken = 1 WHERE id = ?", [number]).rowcount:
                self._database.execute(
                    "UPDATE requests SET outcome = ? WHERE id = ?", [json.dumps(handle(json.loads(request))), number]
                )

    def publish(self, status: dict[str, Any]) -> None:
        self._database.execute("REPLACE INTO status VALUES (1, ?)", [json.dumps(status | {"published": time.time()})])

    def close(self) -> None:
        self._database.close()


@contextmanager
def _visiting(plant: Path) -> Iterator[sqlite3.Connection]:
    path = _inbox_path(log_path(plant))
    try:
        if not path.is_file():
            raise sqlite3.OperationalError
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            yield database
    except sqlite3.Error:
        raise InputError(
            _("No dosing service for {file} can be reached. Start it with: clearwell dose run", file=plant.name)
        ) from None


def status(plant: Path) -> dict[str, Any]:
    """The service's last word. `is_stale` means that it has stopped, or hangs."""
    with _visiting(plant) as database:
        if not (row := database.execute("SELECT status FROM status").fetchone()):
            raise sqlite3.OperationalError
    latest = json.loads(row[0])
    return latest | {"is_stale": latest["stopped"] or time.time() - latest["published"] > 2 * latest["period"] + 10}


def ask(plant: Path, by: str, action: str, subject: str, value: str | float | None = None) -> str:
    """Have the service do something in a person's name, and say what it did.

    `action` is mode, accept or jar_test, with a loop as its `subject`; or ack, with an alarm's name or "all".
    """
    if not 0 < len(by.strip()) <= 80 or action not in ("mode", "accept", "jar_test", "ack"):
        raise InputError(_("An action needs the name of the person who takes it. Give --by."))
    if isinstance(value, float) and not isfinite(value):
        raise InputError(_refusal("limits"))
    if status(plant)["is_stale"]:
        raise InputError(_("The dosing service is not running, so nothing was changed."))
    request, until = (
        json.dumps({"by": by.strip(), "action": action, "subject": subject, "value": value}),
        time.time() + _PATIENCE,
    )
    with _visiting(plant) as database:
        number = database.execute("INSERT INTO requests (until, request) VALUES (?, ?)", [until, request]).lastrowid
        try:
            while not (
                row := database.execute(
                    "SELECT outcome FROM requests WHERE id = ? AND outcome IS NOT NULL", [number]
                ).fetchone()
            ):
                if time.time() > until + 2:
                    raise InputError(_("The dosing service did not answer. Check its status before you try again."))
                time.sleep(0.05)
        finally:
            database.execute("DELETE FROM requests WHERE id = ?", [number])
    outcome = json.loads(row[0])
    if "refused" in outcome:
        raise InputError(_refusal(outcome["refused"]))
    return done_text(json.loads(request), outcome)


def done_text(request: dict[str, Any], outcome: dict[str, Any]) -> str:
    blanks = {"name": request["subject"], "by": request["by"], "new": outcome.get("new")}
    if "refused" in outcome:
        return _("A request of {by} was refused: {reason}", by=request["by"], reason=_refusal(outcome["refused"]))
    if request["action"] == "mode":
        return _(
            "{by} set {name} to {mode}.", by=request["by"], name=request["subject"], mode=mode_text(outcome["new"])
        )
    return {
        "accept": _("{by} accepted {new} mg/L for {name}.", **blanks),
        "jar_test": _("{by} entered a jar test of {new} mg/L for {name}.", **blanks),
        "ack": _("{by} acknowledged the alarm {name}.", **blanks),
    }[request["action"]]


def mode_text(mode: str) -> str:
    return {"shadow": _("shadow"), "advisory": _("advisory"), "auto": _("auto")}[mode]


def _refusal(code: str) -> str:
    return {
        "no_alarm": _("There is no such alarm."),
        "no_loop": _("There is no such loop."),
        "no_mode": _("The modes are shadow, advisory and auto."),
        "auto_not_allowed": _("The plant file does not allow auto. Set allow_auto = true there, and restart."),
        "no_readings": _("That needs a working link and good readings."),
        "limits": _("That dose is outside the loop's limits."),
        "not_advisory": _("Advice can be accepted only in advisory mode."),
        "advice_changed": _("That is not the present advice. Look at it again."),
        "far_from_model": _("That dose is over three times, or under a third of, the model's. Check it."),
        "log": _("The log cannot be written, so nothing was changed."),
    }[code]
