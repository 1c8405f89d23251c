"""What a person sets in the monitor, described once for the command line and the pages."""

from typing import Annotated, Literal

from pydantic import Field

from clearwell.descriptions import Option, Options, Seed
from clearwell.forecasting.description import Below, Horizon, TimeStep
from clearwell.messages import N_
from clearwell.tables.description import STANDARDS, SampleType

BY_REGISTER = "target"  # as a limit: each station's target class
FILE_NAME, FOLDER_NAME = "{file}", "{folder}"  # as a station: what a watched file or its folder is called

Name = Annotated[str, Field(min_length=1, max_length=80), Option(N_("Name"), flag="NAME")]
Stations = Annotated[
    list[str], Option(N_("Stations"), N_("Choose none for all, those yet to come too."), metavar="NAME", pick="station")
]
_StationOfRows = Annotated[
    str | None, Option(N_("Station"), N_("For readings that do not name their station."), metavar="NAME")
]


class Rule(Options):
    target: Annotated[str, Option(N_("What to watch"), metavar="COLUMN", pick="number")]
    limit: Annotated[
        float | str | None,
        Option(N_("Limit to warn at"), N_("A number such as 1.0, or a class such as III."), metavar="LIMIT"),
    ] = None
    horizon: Horizon = None
    action: Annotated[str | None, Field(max_length=500), Option(N_("Advice to show with a warning"))] = None
    station: Stations = []
    sample_type: SampleType = None
    below: Below = None
    standard: Annotated[
        str | None,
        Option(
            N_("Standard"),
            N_("The standard that a class belongs to."),
            STANDARDS,
            metavar="NAME",
            empty=N_("That of the site"),
            is_advanced=True,
        ),
    ] = None
    threshold: Annotated[
        float | None,
        Option(
            N_("Chance that makes a warning"), N_("Between 0 and 1; usually 0.5."), metavar="CHANCE", is_advanced=True
        ),
    ] = None
    step: TimeStep = None
    learn_from: Annotated[
        str | None,
        Option(
            N_("Use readings from"),
            N_("A date such as 2024-06-01, where a new sensor or intake has changed the level for good."),
            metavar="DATE",
            is_advanced=True,
        ),
    ] = None
    seed: Seed = 0


class Source(Options):
    name: Name


class FolderSource(Source):
    folder: Annotated[
        str, Option(N_("Folder"), N_("On the server. The folders in it are read too."), flag="FOLDER", metavar="PATH")
    ]
    station: Annotated[
        str | None,
        Option(
            N_("Station"),
            N_("For files that do not name their station. {{file}} or {{folder}} takes it from that one's name."),
            metavar="NAME",
        ),
    ] = None


class DatabaseSource(Source):
    url: Annotated[
        str,
        Option(N_("Database address"), N_("Such as postgresql+psycopg://user:password@host/name."), is_secret=True),
    ]
    query: Annotated[
        str,
        Field(max_length=20_000),
        Option(N_("Query"), N_("One SELECT. In it, :since stands for a week before the newest reading so far.")),
    ]
    station: _StationOfRows = None


class DosingLogSource(Source):
    plant: Annotated[str, Option(N_("Plant file or log"), N_("Of a dosing service on the server."), flag="PLANT")]
    station: Annotated[str | None, Option(N_("Station"), N_("By default, the source's name."), metavar="NAME")] = None


class ApiSource(Source):
    station: _StationOfRows = None


SOURCES: dict[str, type[Source]] = {
    "folder": FolderSource,
    "database": DatabaseSource,
    "dosing-log": DosingLogSource,
    "api": ApiSource,
}
SOURCE_TITLES = {
    "folder": N_("Watched folder"),
    "database": N_("Database query"),
    "dosing-log": N_("Dosing log"),
    "api": N_("Readings sent to the API"),
    "by-hand": N_("Added by hand"),
}


class Recipient(Options):
    name: Name
    address: Annotated[
        str,
        Option(
            N_("Address"),
            N_("An email address; or the webhook of a WeCom, DingTalk or Feishu group's robot; or any other webhook."),
            flag="ADDRESS",
            is_secret=True,
        ),
    ]
    language: Annotated[
        Literal["zh", "en"] | None,
        Option(N_("Language"), choices={"zh": N_("Chinese"), "en": N_("English")}, empty=N_("The one in use now")),
    ] = None
    about: Annotated[
        Literal["all", "water", "equipment"],
        Option(
            N_("What to tell"),
            choices={"all": N_("Everything"), "water": N_("The water only"), "equipment": N_("The equipment only")},
        ),
    ] = "all"
    digest: Annotated[
        bool,
        Option(N_("Daily digest"), choices={"true": N_("yes"), "false": N_("no")}, flag="--digest/--no-digest"),
    ] = True
    station: Stations = []
    signing_key: Annotated[
        str | None,
        Option(N_("Signing key"), N_("Of a DingTalk robot that signs its messages."), is_secret=True, is_advanced=True),
    ] = None


class MailServer(Options):
    host: Annotated[
        str,
        Field(pattern=r"^[\w.-]+$"),
        Option(N_("Mail server"), N_("Its name alone, without the port."), flag="HOST"),
    ]
    sender: Annotated[str, Option(N_("Sender's address"), metavar="ADDRESS")]
    security: Annotated[
        Literal["ssl", "starttls", "none"],
        Option(N_("Encryption"), choices={"ssl": "SSL", "starttls": "STARTTLS", "none": N_("None")}),
    ] = "ssl"
    port: Annotated[
        int | None,
        Field(ge=1, le=65535),
        Option(N_("Port"), N_("By default 465, 587 or 25, by the encryption."), metavar="N"),
    ] = None
    user: Annotated[str | None, Option(N_("User name"), N_("By default, the sender's address."))] = None
    password: Annotated[
        str | None, Option(N_("Password"), N_("Some providers call it an authorisation code."), is_secret=True)
    ] = None


class Settings(Options):
    timezone: Annotated[
        str | None,
        Option(N_("Time zone"), N_("Of the site, and of times that name none. Such as UTC+8."), metavar="ZONE"),
    ] = None
    standard: Annotated[
        Literal["gb3838", "gb3838-lake", "gb3838-source", "gb14848", "gb5749"],
        Option(N_("Standard"), N_("To grade by. Finished and tap water go by GB 5749."), STANDARDS, metavar="NAME"),
    ] = "gb3838"
    silent_after: Annotated[
        str | None,
        Option(N_("Silence that is an alert"), N_("Such as 30h. By default, it follows each station's own rhythm.")),
    ] = None
    alarms_a_month: Annotated[
        float,
        Field(ge=0.25, le=30),
        Option(N_("Events a month"), N_("About how many a station's ordinary ups and downs may raise."), metavar="N"),
    ] = 4
    retrain: Annotated[str, Option(N_("Train again every"), N_("A duration such as 30d."))] = "30d"
    digest_hour: Annotated[int, Field(ge=0, le=23), Option(N_("Hour of the daily digest"), metavar="N")] = 8
    link: Annotated[
        str | None,
        Option(
            N_("Address of these pages"), N_("For the links in notices, such as http://192.0.2.5:8000."), metavar="URL"
        ),
    ] = None


class Silence(Options):
    duration: Annotated[str, Option(N_("For how long"), N_("Such as 4h or 2d."), flag="--for")]
    station: Annotated[str | None, Option(N_("Station"), metavar="NAME", pick="station", empty=N_("Every station"))] = (
        None
    )
    target: Annotated[str | None, Option(N_("Sensor"), metavar="COLUMN", pick="number", empty=N_("Everything"))] = None
    comment: Annotated[str, Field(max_length=500), Option(N_("Comment"))] = ""


_Since = Annotated[str | None, Option(N_("From"), N_("A date such as 2024-06-01."), metavar="DATE")]
_Until = Annotated[str | None, Option(N_("Until"), N_("A day or a month counts whole."), metavar="DATE")]


class Part(Options):
    station: Annotated[list[str], Option(N_("Station"), metavar="NAME")] = []
    target: Annotated[str | None, Option(N_("Indicator"), metavar="COLUMN")] = None
    since: _Since = None
    until: _Until = None


class FromArchive(Options):
    """The part of the archive that a job runs on."""

    at: Annotated[list[str], Option(N_("Stations of the archive"), metavar="NAME", pick="station")] = []
    since: _Since = None
    until: _Until = None


DESCRIBED: tuple[type[Options], ...] = (Rule, *SOURCES.values(), Recipient, MailServer, Settings, Silence, FromArchive)
