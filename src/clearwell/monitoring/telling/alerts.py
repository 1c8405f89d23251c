"""One alert for each episode: raised, made worse, acknowledged and cleared."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from clearwell.alarms import Alarm
from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.monitoring.clock import NEVER
from clearwell.monitoring.database import Db, Row, one
from clearwell.monitoring.findings import LEVELS, Calm, Finding, Near, Wrong
from clearwell.monitoring.words import Words, stored, worded

ALERTS = "SELECT alerts.*, key, station, sample_type FROM alerts LEFT JOIN places ON places.id = place"
_LONGEST_NAME, _LONGEST_COMMENT = 80, 500


@dataclass(frozen=True)
class Alerts:
    """Those of one place, or of one source. `revised_from` is the earliest time whose readings have changed."""

    db: Db
    now: int
    place: int | None = None
    source: str | None = None
    revised_from: int | None = None

    def open(self) -> list[Row]:
        query = "SELECT * FROM alerts WHERE cleared IS NULL AND place IS ? AND source IS ?"
        return self.db.execute(query, (self.place, self.source)).fetchall()

    def take_in(self, findings: Iterable[Finding]) -> None:
        by_name: dict[tuple[str, str], list[Finding]] = defaultdict(list)
        for finding in findings:
            by_name[finding.kind, finding.target].append(finding)
        standing = {(alert["kind"], alert["target"]): alert for alert in self.open()}
        for name, own in by_name.items():
            wrongs = [finding for finding in own if isinstance(finding, Wrong) and not self._was_told(finding)]
            alert = standing.get(name)
            if wrongs:
                if alert and (later := [wrong for wrong in wrongs if alert["seen"] < wrong.apart_from]):
                    self.clear(alert, {})
                    alert, wrongs = None, later
                gravest = max(wrongs, key=lambda wrong: (LEVELS.index(wrong.level), wrong.size, wrong.at))
                seen = max(finding.at for finding in own if not isinstance(finding, Calm))
                if alert:
                    self._go_on(alert, gravest, seen)
                else:
                    self._raise(gravest, seen)
            elif alert:
                self._ease(alert, own)

    def _was_told(self, wrong: Wrong) -> bool:
        if not wrong.is_past:
            return False
        query = "SELECT max(seen) FROM alerts WHERE place = ? AND kind = ? AND target = ? AND cleared IS NOT NULL"
        seen = one(self.db, query, self.place, wrong.kind, wrong.target)
        return seen is not None and wrong.at <= seen

    def _raise(self, wrong: Wrong, seen: int) -> None:
        number = one(
            self.db,
            "INSERT INTO alerts (place, source, kind, target, level, size, words, raised, began, seen) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            *(self.place, self.source, wrong.kind, wrong.target, wrong.level, wrong.size, stored(wrong.words)),
            *(self.now, wrong.at, seen),
        )
        self._log(number, "raised", wrong.words)

    def _go_on(self, alert: Row, wrong: Wrong, seen: int) -> None:
        """An acknowledgement covered only what had been told by then."""
        self.db.execute("UPDATE alerts SET seen = max(seen, ?) WHERE id = ?", (seen, alert["id"]))
        rise = LEVELS.index(wrong.level) - LEVELS.index(alert["level"])
        is_again = alert["began"] < wrong.again_from
        if rise > 0 or (rise == 0 and (wrong.size >= alert["size"] + 1 or is_again)):
            self.db.execute(
                "UPDATE alerts SET level = ?, size = ?, words = ?, began = ?, latest = NULL, acknowledged = NULL, "
                "acknowledged_by = NULL, comment = NULL WHERE id = ?",
                (wrong.level, wrong.size, stored(wrong.words), wrong.at if is_again else alert["began"], alert["id"]),
            )
            self._log(alert["id"], "worse", wrong.words)
        elif rise == 0:
            if self.source is not None:  # a file that is mended makes room for the next to be told
                self.db.execute("UPDATE alerts SET size = min(size, ?) WHERE id = ?", (wrong.size, alert["id"]))
            self.db.execute(
                "UPDATE alerts SET words = ?, latest = NULL WHERE id = ?", (stored(wrong.words), alert["id"])
            )
        else:
            self._note(alert, wrong.words)

    def _note(self, alert: Row, words: Words) -> None:
        if words:
            self.db.execute("UPDATE alerts SET latest = ? WHERE id = ?", (stored(words), alert["id"]))

    def _ease(self, alert: Row, findings: list[Finding]) -> None:
        if near := max((each for each in findings if isinstance(each, Near)), key=lambda each: each.at, default=None):
            self.db.execute("UPDATE alerts SET seen = max(seen, ?) WHERE id = ?", (near.at, alert["id"]))
            self._note(alert, near.words)
            return
        calms = [finding for finding in findings if isinstance(finding, Calm)]
        if not calms:
            return
        calm = max(calms, key=lambda each: each.needed)
        if calm.is_dropped:
            self.clear(alert, calm.words, "dropped")
        elif self._is_revised(alert) and calm.last_wrong < alert["began"]:
            self.clear(alert, worded(lambda: _("The readings behind it have been corrected or taken back.")))
            self.db.execute("UPDATE alerts SET seen = ? WHERE id = ?", (NEVER, alert["id"]))
        elif (alert["kind"], alert["level"]) == ("limit", "crossed") and calm.last_wrong < alert["began"]:
            self.clear(
                alert, worded(lambda: _("Its rule has changed, and the readings are inside the new limit.")), "dropped"
            )
        elif Alarm(alert["level"], "", alert["began"], max(alert["seen"], calm.since)).clears(calm.at, calm.needed):
            self.clear(alert, calm.words)
        else:
            self.db.execute("UPDATE alerts SET seen = min(seen, ?) WHERE id = ?", (calm.at, alert["id"]))
            self._note(alert, calm.words)

    def _is_revised(self, alert: Row) -> bool:
        return self.revised_from is not None and self.revised_from <= alert["seen"]

    def clear(self, alert: Row, words: Words, change: str = "cleared") -> None:
        """The clock may have gone back, but it cannot have cleared before it was raised."""
        statement = "UPDATE alerts SET cleared = max(raised, :now) WHERE id = :id"
        self.db.execute(statement, {"now": self.now, "id": alert["id"]})
        self._log(alert["id"], change, words)

    def drop(self, alert: Row) -> None:
        self.clear(alert, worded(lambda: _("It is no longer watched. That does not mean that it is over.")), "dropped")

    def _log(self, number: int, change: str, words: Words) -> None:
        statement = "INSERT INTO alert_log (alert, time, change, words, notice) VALUES (?, ?, ?, ?, 'due')"
        self.db.execute(statement, (number, self.now, change, stored(words)))


def open_alerts(db: Db) -> list[Row]:
    return sorted(db.execute(f"{ALERTS} WHERE cleared IS NULL"), key=gravity)


def gravity(alert: Row) -> tuple[int, int]:
    return -LEVELS.index(alert["level"]), alert["id"]


def acknowledge(db: Db, numbers: Collection[int], by: str, comment: str, now: int, seen: int | None = None) -> None:
    """`seen` is the last entry of the log that the person's page showed."""
    by, comment = by.strip(), comment.strip()
    if not 0 < len(by) <= _LONGEST_NAME or len(comment) > _LONGEST_COMMENT:
        raise InputError(_("Give your name, and a comment of at most {n} characters.", n=_LONGEST_COMMENT))
    for number in numbers:
        if one(db, "SELECT 1 FROM alerts WHERE id = ?", number) is None:
            raise InputError(_("There is no alert {number}.", number=number))
        if seen is not None and one(
            db, "SELECT 1 FROM alert_log WHERE alert = ? AND id > ? AND change = 'worse'", number, seen
        ):
            raise InputError(
                _("Alert {number} has become worse since this page was shown. Read it again.", number=number)
            )
        db.execute(
            "UPDATE alerts SET acknowledged = ?, acknowledged_by = ?, comment = ? WHERE id = ?",
            (now, by, comment, number),
        )
        db.execute(
            "INSERT INTO alert_log (alert, time, change, words, by) VALUES (?, ?, 'acknowledged', ?, ?)",
            (number, now, stored(worded(lambda: comment)), by),
        )
