"""What the monitor's methods return, and the titles of their columns."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from clearwell.forecasting.alerts import state_names
from clearwell.forecasting.headings import headings as forecast_headings
from clearwell.listings import Heading, Listing, coded
from clearwell.messages import _
from clearwell.monitoring.clock import SiteClock
from clearwell.monitoring.description import BY_REGISTER, SOURCE_TITLES
from clearwell.monitoring.findings import kind_titles, level_titles
from clearwell.results import Result
from clearwell.tables.wording import flag_names, key_headings
from clearwell.water.headings import grade_heading, indicator_name, indicator_names

_TIMES = ("time", "issued", "origin", "raised", "cleared", "acknowledged", "first", "last_time", "added", "undone")
_MORE_TIMES = ("since", "until", "created", "sent", "looked_at")


@dataclass(repr=False)
class Summary(Result):
    """A table with a sentence on it. A terminal shows the columns of `brief`, where those are given."""

    kind = "drawn"

    title: str
    sentence: str
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    totals: Mapping[str, Any] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    brief: Collection[str] | None = None
    own_headings: Mapping[str, Heading] = field(default_factory=dict)

    @property
    def headline(self) -> str:
        return self.sentence

    @property
    def facts(self) -> Mapping[str, Any]:
        return self.totals

    @property
    def remarks(self) -> list[str]:
        return self.lines

    @property
    def listings(self) -> list[Listing]:
        return [Listing(self.title, self.table, {**headings(), **self.own_headings})]

    @property
    def on_screen(self) -> Listing:
        listing = self.listings[0]
        return listing if self.brief is None else replace(listing, table=self.table.filter(self.brief))

    def __repr__(self) -> str:
        return "\n".join(filter(None, super().__repr__().split("\n")))


def table_of(rows: Iterable[Mapping[str, Any]] | pd.DataFrame, columns: list[str], clock: SiteClock) -> pd.DataFrame:
    """With times as the site's own. The sample type is left out where no row has one."""
    table = (
        rows.reindex(columns=columns) if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows), columns=columns)
    )
    if "sample_type" in table and not table["sample_type"].fillna("").ne("").any():
        table = table.drop(columns="sample_type")
    times = {name: clock.local(table[name].to_numpy(float)) for name in (*_TIMES, *_MORE_TIMES) if name in table}
    return table.assign(**times).reset_index(drop=True)


def headings() -> dict[str, Heading]:
    titles = {
        "rule": _("Rule"),
        "source": _("Source"),
        "name": _("Name"),
        "text": _("What it says"),
        "issued": _("Issued"),
        "raised": _("Raised"),
        "cleared": _("Cleared"),
        "acknowledged": _("Acknowledged"),
        "by": _("By"),
        "comment": _("Comment"),
        "added": _("Added"),
        "undone": _("Undone"),
        "first": _("From"),
        "last_time": _("Latest reading"),
        "new": _("New"),
        "changed": _("Changed"),
        "repeated": _("Repeated"),
        "value": _("Value"),
        "is_current": _("Current"),
        "horizon": _("How far ahead"),
        "action": _("Advice"),
        "stations": _("Stations"),
        "watched": _("Stations watched"),
        "where": _("Where"),
        "looked_at": _("Last looked at"),
        "trouble": _("Trouble"),
        "address": _("Address"),
        "digest": _("Daily digest"),
        "recipient": _("Recipient"),
        "title": _("Title"),
        "created": _("Written"),
        "sent": _("Delivered"),
        "tries": _("Tries"),
        "since": _("From"),
        "until": _("Until"),
        "lead_hours": _("Mean lead (hours)"),
        "false_alarms": _("False alarms"),
    }
    return {
        **forecast_headings(""),
        **key_headings(),
        **{name: Heading(title) for name, title in titles.items()},
        "number": Heading(_("No."), format="plain"),
        "import": Heading(_("Import"), format="plain"),
        "target": Heading(_("Indicator"), words=indicator_name),
        "state": Heading(_("State"), words=coded(state_names())),
        "kind": Heading(_("Kind"), words=coded({**kind_titles(), **{k: _(t) for k, t in SOURCE_TITLES.items()}})),
        "level": Heading(_("Level"), words=coded(level_titles())),
        "limit": Heading(_("Limit"), words=coded({BY_REGISTER: _("each station's target class")})),
        "language": Heading(_("Language"), words=coded({"zh": _("Chinese"), "en": _("English")})),
        "about": Heading(_("What to tell"), words=coded(about_titles())),
        "grade": grade_heading(_("Grade")),
        "limiting": Heading(_("Limiting items"), words=indicator_names),
        "flag": Heading(_("Flags"), words=flag_names),
    }


def about_titles() -> dict[str, str]:
    return {"all": _("Everything"), "water": _("The water only"), "equipment": _("The equipment only")}
