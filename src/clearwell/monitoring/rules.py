"""Standing rules, and the watches that they make: one for each place, target and horizon."""

import re
from dataclasses import replace
from datetime import timedelta

import pandas as pd

from clearwell.durations import duration_seconds
from clearwell.errors import InputError
from clearwell.forecasting.limit_options import LimitOptions
from clearwell.forecasting.limits import WarningLimit, limits_of
from clearwell.messages import _, listed
from clearwell.monitoring.archive.catalogue import (
    HAS_READINGS,
    column_named,
    columns_in,
    is_empty,
    sample_type_named,
    station_key,
    stations_named,
)
from clearwell.monitoring.archive.extracts import Archive, Place
from clearwell.monitoring.clock import FOREVER, NEVER, SiteClock
from clearwell.monitoring.database import Db, Row, judge_all_again, one
from clearwell.monitoring.description import BY_REGISTER, Rule
from clearwell.monitoring.settings import Entry, register_of, settings_of, standard_for
from clearwell.series.steps import Step
from clearwell.tables import Samples, read
from clearwell.tables.described import Column
from clearwell.tables.words import sample_type_of
from clearwell.water.headings import indicator_name
from clearwell.water.indicators import LOW_IS_BAD
from clearwell.water.standards import standard_named

_ROUTINE = ("codmn", "nh3n", "tp", "do", "ph")  # what an automatic station is graded on
_PLACES_TRIED, _READINGS_TRIED = 20, 500


def rules_in(db: Db) -> dict[int, Rule]:
    rows = db.execute("SELECT id, options FROM rules ORDER BY id")
    return {number: Rule.model_validate_json(options) for number, options in rows}


def reach_of(rule: Rule) -> str:
    """Its horizon, the same however it was written.

    >>> [reach_of(Rule(target="do", horizon=horizon)) for horizon in ("1d", "24 小时", "6", None)]
    ['86400s', '86400s', '6', '']
    """
    if rule.horizon is None:
        return ""
    if re.fullmatch(r"\s*[-+]?\d{1,9}\s*", str(rule.horizon)):
        return str(int(rule.horizon))
    return f"{duration_seconds(rule.horizon, '`horizon`')}s"


def as_text(duration: object) -> object:
    return f"{duration.total_seconds():.0f}s" if isinstance(duration, timedelta) else duration


def _slot_of(rule: Rule) -> str:
    """A floor for pH or chlorine does not take the place of its ceiling."""
    is_floor = rule.below and rule.target not in LOW_IS_BAD
    return f"{reach_of(rule)} floor" if is_floor else reach_of(rule)


def _identity(rule: Rule) -> tuple[object, ...]:
    stations = frozenset(map(station_key, rule.station))
    return rule.target, _slot_of(rule), stations, rule.sample_type, rule.limit == BY_REGISTER


def set_rule(db: Db, asked: Rule) -> tuple[int, Rule | None]:
    """Return its number, and the rule for the same stations, target and horizon whose place it took.

    Without advice of its own, it keeps that one's.
    """
    rule = _checked(db, asked)
    for number, earlier in rules_in(db).items():
        if _identity(earlier) == _identity(rule):
            rule = rule.model_copy(update={"action": earlier.action if rule.action is None else rule.action})
            if earlier != rule:
                db.execute("UPDATE rules SET options = ? WHERE id = ?", (rule.model_dump_json(), number))
                _after_change(db)
            return number, earlier
    number = one(db, "INSERT INTO rules (options) VALUES (?) RETURNING id", rule.model_dump_json())
    _after_change(db)
    return number, None


def remove_rule(db: Db, number: int) -> None:
    if not db.execute("DELETE FROM rules WHERE id = ?", (number,)).rowcount:
        raise InputError(_("There is no rule {number}.", number=number))
    _after_change(db)


def _after_change(db: Db) -> None:
    match_watches(db)
    judge_all_again(db)


def set_rules_by_register(db: Db, register: dict[str, Entry]) -> list[int]:
    """For the routine indicators that the archive has; for all of them while it is empty."""
    if not any(entry.target for entry in register.values()):
        return []
    standard, columns = standard_named(settings_of(db).standard), columns_in(db)
    targets = [key for key in _ROUTINE if key in standard.limits and (key in columns or not columns)]
    made = {rule.target: number for number, rule in rules_in(db).items() if rule.limit == BY_REGISTER}
    numbers = [made.get(key) or set_rule(db, Rule(target=key, limit=BY_REGISTER))[0] for key in targets]
    match_watches(db)
    return numbers


def _checked(db: Db, rule: Rule) -> Rule:
    """With the archive's own names. While that is empty, any station or known indicator may yet come."""
    if (reach := reach_of(rule)) and int(reach.removesuffix("s")) < 1:
        raise InputError(_("{option} must be at least one step.", option="`horizon`"))
    if rule.standard and rule.limit is None:
        raise InputError(_('`standard` says only where a class is from. Give `limit` too, such as `limit="pass"`.'))
    learnt_from(rule, SiteClock.of(db))
    if rule.step:
        Step.named(rule.step)
    if rule.standard:
        rule = rule.model_copy(update={"standard": standard_named(rule.standard).key})
    if is_empty(db):
        samples = _stand_in(rule.target)
        sample_type = rule.sample_type and (sample_type_of(rule.sample_type) or rule.sample_type)
        rule = rule.model_copy(update={"target": samples.readings[0], "sample_type": sample_type})
        return _with_direction(db, rule, samples, Place(0, "", sample_type or ""))
    column, archive = column_named(db, rule.target), Archive(db)
    sample_type = sample_type_named(db, rule.sample_type) if rule.sample_type else None
    stations = stations_named(db, rule.station)
    rule = rule.model_copy(update={"target": column.name, "station": stations, "sample_type": sample_type})
    places = [place for place in archive.places(stations, sample_type) if column.name in archive.series_at(place)]
    lacking = sorted(set(stations) - {place.station for place in places})
    if lacking or not places or not column.is_reading:
        raise InputError(
            _(
                "The archive has no numbers for {name} at {stations}.",
                name=indicator_name(column.name),
                stations=listed(lacking or stations) or _("any station"),
            )
        )
    extracts = []
    for place in places[:_PLACES_TRIED]:
        first = archive.last_times(place, FOREVER, _READINGS_TRIED, [column.name])[0]
        extracts.append(archive.extract(place, int(first), names=[column.name]))
    return _with_direction(db, rule, archive.samples(extracts), places[0])


def _stand_in(target: str) -> Samples:
    samples = read(pd.DataFrame({"time": pd.date_range("2024-01-01", periods=2), target: [7.0, 7.5]}))
    if not any(column.holds for column in samples.columns):
        raise InputError(_("{name!r} is no known indicator. Add readings that have it first.", name=target))
    return samples


def _with_direction(db: Db, rule: Rule, samples: Samples, place: Place) -> Rule:
    """Which way is bad is settled now, so that it never turns with the readings."""
    LimitOptions(rule.limit, "gb3838", rule.below, rule.threshold, rule.action)
    if rule.limit == BY_REGISTER:
        if not any(entry.target for entry in register_of(db).values()):
            raise InputError(_("No register with target classes has been loaded."))
        return rule
    limit = limit_for(rule, samples, place, Entry(), settings_of(db).standard)
    if limit is None or limit.standard:
        return rule.model_copy(update={"limit": limit and limit.grade, "below": None})
    indicator = samples.column(rule.target).indicator
    if (
        indicator
        and not indicator.range[0] <= (edge := limit.low if limit.is_minimum else limit.high) <= indicator.range[1]
    ):
        raise InputError(_("{name} cannot be {limit:g}. Check `limit`.", name=indicator.name, limit=edge))
    return rule.model_copy(update={"limit": limit.low if limit.is_minimum else limit.high, "below": limit.is_minimum})


def limit_for(rule: Rule, samples: Samples, place: Place, entry: Entry, site_standard: str) -> WarningLimit | None:
    if rule.standard:
        standard = standard_for(rule.standard, entry, "", "")
    else:
        stage = samples.column(rule.target).stage
        standard = standard_for(site_standard, entry, place.station, stage or place.sample_type)
    given = entry.target if rule.limit == BY_REGISTER else rule.limit
    options = LimitOptions(given, standard, rule.below, rule.threshold, rule.action)
    # The unit was checked when the rule was made, and other files have come since.
    columns = [column._replace(file_unit="") if rule.below is not None else column for column in samples.columns]
    return options.resolved(replace(samples, columns=columns), rule.target, given, place.sample_type or None, None)


def learnt_from(rule: Rule, clock: SiteClock) -> int:
    return clock.moment(rule.learn_from, "`learn_from`") if rule.learn_from else NEVER


def match_watches(db: Db) -> None:
    """For one target and horizon, a rule that names the station comes first, then the register's, then one for all."""
    rules, register, columns = rules_in(db), register_of(db), columns_in(db)
    site = settings_of(db).standard
    wanted: dict[tuple[int, str, str], int] = {}
    for number, rule in sorted(rules.items(), key=lambda item: _precedence(item[1])):
        stations, reach = set(map(station_key, rule.station)), _slot_of(rule)
        measuring = db.execute(
            "SELECT places.* FROM places JOIN series ON place = places.id "
            f"WHERE name = ? AND is_water AND {HAS_READINGS}",
            (rule.target,),
        )
        for row in measuring:
            if (stations and row["key"] not in stations) or rule.sample_type not in (None, row["sample_type"]):
                continue
            entry = register.get(row["key"], Entry())
            if rule.limit != BY_REGISTER or _has_target(columns[rule.target], Place.of(row), entry, site):
                wanted[row["id"], rule.target, reach] = number
    known = {tuple(row[1:4]): row for row in db.execute("SELECT id, place, target, reach, rule, recipe FROM watches")}
    for key in [*wanted, *(known.keys() - wanted.keys())]:
        _assign(db, key, known.get(key), wanted.get(key), rules)


def _assign(db: Db, key: tuple[int, str, str], watch: Row | None, number: int | None, rules: dict[int, Rule]) -> None:
    """A watch that loses its rule keeps the record of its forecasts."""
    recipe = None if number is None else rules[number].model_dump_json(include={"step", "seed", "learn_from"})
    if watch is None:
        statement = "INSERT INTO watches (place, target, reach, rule, recipe) VALUES (?, ?, ?, ?, ?)"
        db.execute(statement, (*key, number, recipe))
    elif watch["recipe"] != recipe:
        db.execute("DELETE FROM models WHERE watch = ?", (watch["id"],))
        db.execute(
            "UPDATE watches SET rule = ?, recipe = ?, training = training + 1, is_due = 1, failed_at = NULL, "
            "failure = NULL WHERE id = ?",
            (number, recipe, watch["id"]),
        )
    elif watch["rule"] != number:
        db.execute("UPDATE watches SET rule = ? WHERE id = ?", (number, watch["id"]))
    else:
        return
    db.execute("UPDATE places SET revision = revision + 1 WHERE id = ?", key[:1])


def _precedence(rule: Rule) -> tuple[bool, bool, bool, int]:
    return bool(rule.station), bool(rule.sample_type), rule.limit == BY_REGISTER, -len(rule.station)


def _has_target(column: Column, place: Place, entry: Entry, site: str) -> bool:
    standard = standard_named(standard_for(site, entry, place.station, place.sample_type))
    return entry.target in standard.classes and bool(limits_of(column, standard))
