"""The monitor's records as tables."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from clearwell.forecasting.results import Skill
from clearwell.listings import Heading
from clearwell.messages import _, listed, ngettext
from clearwell.monitoring.archive.adding import Imported
from clearwell.monitoring.archive.extracts import Archive, Place
from clearwell.monitoring.clock import SiteClock
from clearwell.monitoring.database import Db, one
from clearwell.monitoring.description import Rule
from clearwell.monitoring.results import Summary, table_of
from clearwell.monitoring.rules import rules_in
from clearwell.monitoring.sources.polling import trouble_text, troubles_of
from clearwell.monitoring.telling.alerts import ALERTS
from clearwell.monitoring.telling.recipients import addressees
from clearwell.monitoring.telling.wording import headline_of, words_of
from clearwell.monitoring.track import tracks
from clearwell.monitoring.words import said

_MOST_LINES, _MOST_ROWS = 20, 100_000


def of_imports(done: Sequence[Imported]) -> Summary:
    counts = {name: sum(getattr(each, name) for each in done) for name in ("new", "changed", "repeated")}
    numbers = [each.number for each in done if each.number is not None]
    text = _("Readings: {new:,} new, {changed:,} changed, {repeated:,} repeated.", **counts)
    if numbers:
        text += " " + _("Import {numbers}.", numbers=listed(numbers))
    table = pd.DataFrame([{"import": each.number, **{name: getattr(each, name) for name in counts}} for each in done])
    notes = list(dict.fromkeys(note for each in done for note in each.notes))
    return Summary(_("Imports"), text, table, counts | {"imports": numbers}, notes=notes, brief=())


def imports(db: Db, most: int = _MOST_ROWS) -> Summary:
    clock = SiteClock.of(db)
    rows = [
        dict(row)
        | {"number": row["id"], "added": clock.at_wall(row["wall"]), "last_time": row["last"]}
        | {"undone": row["undone_wall"] and clock.at_wall(row["undone_wall"])}
        for row in db.execute(
            "SELECT id, wall, source, name, by, first, last, new, changed, repeated, undone_wall FROM imports "
            "ORDER BY id DESC LIMIT ?",
            (most,),
        )
    ]
    columns = ["number", "added", "source", "name", "by", "first", "last_time", "new", "changed", "repeated", "undone"]
    return Summary(_("Imports"), _("The imports, the newest first."), table_of(rows, columns, clock))


def history(archive: Archive, places: Sequence[Place], target: str | None, first: int, last: int) -> Summary:
    """The readings that have had another value, with every value."""
    rows = archive.db.execute(
        """
        WITH chosen AS (
            SELECT earlier.* FROM earlier WHERE time BETWEEN :first AND :last AND series IN (
                SELECT id FROM series WHERE place IN (SELECT value FROM json_each(:places))
                AND coalesce(:target, name) = name
            )
        )
        SELECT station, sample_type, series.name AS target, time, value, coalesce(flag, '') AS flag, is_current,
            import, imports.source, imports.name, by, wall, undone_wall
        FROM (
            SELECT series, time, value, flag, import, 0 AS is_current FROM chosen UNION ALL
            SELECT series, time, value, flag, import, 1 FROM readings
            WHERE (series, time) IN (SELECT series, time FROM chosen)
        ) AS own
        JOIN series ON series.id = own.series JOIN places ON places.id = place JOIN imports ON imports.id = import
        ORDER BY time DESC, series.id, import LIMIT :most
        """,
        {
            "places": json.dumps([p.id for p in places]),
            "target": target,
            "first": first,
            "last": last,
            "most": _MOST_ROWS,
        },
    )
    clock = archive.clock
    shown = [
        dict(row)
        | {"is_current": bool(row["is_current"]), "added": clock.at_wall(row["wall"])}
        | {"undone": row["undone_wall"] and clock.at_wall(row["undone_wall"])}
        for row in rows
    ]
    columns = ["station", "sample_type", "target", "time", "value", "flag", "is_current", "import", "source", "name"]
    table = table_of(shown, [*columns, "by", "added", "undone"], clock)
    text = _("The readings that have been corrected or taken back.") if shown else _("No reading has been corrected.")
    return Summary(_("Earlier values"), text, table)


def limit_text(rule: Rule) -> str:
    if isinstance(rule.limit, float):
        return f"{'≥' if rule.below else '≤'} {rule.limit:g}"
    return rule.limit or ""


def rules(db: Db, text: str | None = None) -> Summary:
    rows = [
        rule.model_dump()
        | {"number": number, "limit": limit_text(rule), "horizon": str(rule.horizon or ""), "action": rule.action or ""}
        | {"stations": listed(rule.station) or _("all")}
        | {"watched": one(db, "SELECT count(*) FROM watches WHERE rule = ?", number)}
        for number, rule in rules_in(db).items()
    ]
    columns = ["number", "target", "limit", "horizon", "stations", "sample_type", "watched", "action"]
    table = table_of(rows, columns, SiteClock())
    return Summary(_("Rules"), text or ngettext("{n} rule.", "{n} rules.", len(rows)), table)


def of_rule(db: Db, number: int, earlier: Rule | None) -> Summary:
    """What came of setting it."""
    every = rules_in(db)
    rule, text = every[number], _("Rule {number} is set.", number=number)
    if earlier and earlier.limit != rule.limit:
        text = _(
            "Rule {number} is changed. Its limit was {limit}.", number=number, limit=limit_text(earlier) or _("none")
        )
    result = replace(rules(db, text), totals={"rule": number})
    if rule.limit is None:
        result.lines.append(_("Its rule has no limit, so it only forecasts."))
    if others := [key for key, other in every.items() if key != number and other.target == rule.target]:
        result.lines.append(_("These rules for the same indicator stay: {numbers}.", numbers=listed(others)))
    return result


def sources(db: Db) -> Summary:
    clock, rows, lines = SiteClock.of(db), [], []
    for row in db.execute("SELECT * FROM sources ORDER BY rowid").fetchall():
        options, troubles = json.loads(row["options"]), troubles_of(db, row["name"])
        where = options.get({"folder": "folder", "database": "url", "dosing-log": "plant"}.get(row["kind"], ""), "")
        rows.append(
            dict(row)
            | {"where": where, "looked_at": row["read_wall"] and clock.at_wall(row["read_wall"])}
            | {
                "last_time": one(
                    db, "SELECT max(last) FROM imports WHERE source = ? AND undone_wall IS NULL", row["name"]
                )
            }
            | {"trouble": trouble_text(troubles)}
        )
        lines += [_("{title}: {value}", title=row["name"], value=said(each)) for each in troubles[:_MOST_LINES]]
    columns = ["name", "kind", "where", "looked_at", "last_time", "trouble"]
    text = ngettext("{n} source.", "{n} sources.", len(rows))
    return Summary(_("Sources"), text, table_of(rows, columns, clock), lines=lines, brief=columns[:-1])


def recipients(db: Db) -> Summary:
    rows = [
        each.options.model_dump() | {"address": each.shown, "stations": listed(each.options.station) or _("all")}
        for each in addressees(db)
    ]
    table = table_of(rows, ["name", "address", "language", "about", "stations", "digest"], SiteClock())
    return Summary(_("Recipients"), ngettext("{n} recipient.", "{n} recipients.", len(rows)), table)


def notices(db: Db, most: int = _MOST_ROWS) -> Summary:
    clock = SiteClock.of(db)
    rows = [
        dict(row) | {"sent": row["sent_wall"] and clock.at_wall(row["sent_wall"]), "trouble": said(row["trouble"])}
        for row in db.execute("SELECT * FROM outbox ORDER BY sent_wall IS NULL DESC, id DESC LIMIT ?", (most,))
    ]
    waiting = one(db, "SELECT count(*) FROM outbox WHERE sent_wall IS NULL")
    table = table_of(rows, ["created", "recipient", "title", "sent", "tries", "trouble"], clock)
    return Summary(_("Notices"), _("Notices not delivered yet: {n:,}.", n=waiting), table, {"undelivered": waiting})


def alerts(db: Db, stations: Sequence[str], only_open: bool) -> Summary:
    found = db.execute(
        f"{ALERTS} WHERE (:stations = '[]' OR station IN (SELECT value FROM json_each(:stations))) "
        "AND (NOT :only_open OR cleared IS NULL) ORDER BY alerts.id",
        {"stations": json.dumps(list(stations)), "only_open": only_open},
    ).fetchall()
    rows = [
        {name: row[name] or "" for name in ("station", "sample_type", "source", "comment")}
        | {name: row[name] for name in ("target", "kind", "level", "raised", "cleared", "acknowledged")}
        | {"number": row["id"], "by": row["acknowledged_by"] or "", "text": words_of(row)}
        for row in found
    ]
    brief = ["number", "station", "sample_type", "target", "kind", "level", "raised", "cleared", "by"]
    table = table_of(rows, [*brief, "acknowledged", "comment", "source", "text"], SiteClock.of(db))
    standing = [row for row in found if row["cleared"] is None]
    text = _("Alerts: {n:,}, of which {open:,} are open.", n=len(rows), open=len(standing))
    return Summary(_("Alerts"), text, table, {"open": len(standing)}, alert_lines(standing), brief=brief)


def alert_lines(standing: Sequence) -> list[str]:
    lines = [
        _("No. {number}. {alert}", number=alert["id"], alert=headline_of(alert)) + _(".") + " " + words_of(alert)
        for alert in standing[:_MOST_LINES]
    ]
    if len(standing) > _MOST_LINES:
        lines.append(_("More open alerts: {n:,}.", n=len(standing) - _MOST_LINES))
    return lines


def forecasts(archive: Archive, places: Sequence[Place], target: str | None, first: int, last: int) -> Summary:
    parts = [
        track.table.assign(station=track.place.station, sample_type=track.place.sample_type, target=track.target)
        for track in tracks(archive, places, target, first, last)
    ]
    whole = pd.concat(parts).sort_values("issued", kind="stable") if parts else pd.DataFrame()
    columns = ["station", "sample_type", "target", "issued", "time", "step", "forecast", "lower", "upper", "observed"]
    table = table_of(whole, [*columns, "origin", "p_exceed", "p_any", "state"], archive.clock)
    text = _(
        "Forecasts as issued: {n:,}, of which {scored:,} have their reading.",
        n=len(table),
        scored=table["observed"].count(),
    )
    return Summary(_("Forecasts"), text, table, brief=columns)


def scorecard(archive: Archive, places: Sequence[Place], target: str | None, first: int, last: int) -> Summary:
    rows = [
        track.place._asdict()
        | {"target": track.target, "horizon": track.step.text(len(track.issues[-1].table))}
        | track.scores()
        for track in tracks(archive, places, target, first, last)
    ]
    counts = ["crossings", "told", "false_alarms", "quiet_origins"]
    columns = ["station", "sample_type", "target", "horizon", *Skill.__dataclass_fields__, *counts, "lead_hours"]
    table = table_of(rows, columns, archive.clock).astype(dict.fromkeys(counts, "Int64"))
    scored = table[table["forecasts"] > 0]
    if scored.empty:
        return Summary(_("Scorecard"), _("No issued forecast has its reading yet."), table, {"forecasts": 0})
    facts: dict[str, Any] = {name: int(table[name].sum()) for name in ("forecasts", *counts)}
    facts["ratio"] = scored["ratio"].median()
    facts["coverage"] = (scored["coverage"] * scored["forecasts"]).sum() / scored["forecasts"].sum()
    facts["lead_hours"] = (table["lead_hours"] * table["told"]).sum() / facts["told"] if facts["told"] else None
    text = _(
        "Of {forecasts:,} issued forecasts, the error was typically {ratio:.2f} times that of repeating the last "
        "reading, and the 90% range held {coverage:.0%}. Crossings told beforehand: {told:,} of {crossings:,}. "
        "False alarms: {false_alarms:,} of the {quiet_origins:,} times when no crossing followed.",
        **facts,
    )
    return Summary(_("Scorecard"), text, table, facts, own_headings={"told": Heading(_("Told beforehand"))})
