"""The corrections to how a file is read, the options that pick from a file, and the job `check`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from clearwell.descriptions import Inputs, Job, Option, Options, typed_as_pairs
from clearwell.messages import N_

if TYPE_CHECKING:
    from clearwell.results import Result

_AS_FOUND = N_("As found")
# What a column can be, other than an indicator.
ROLES = {
    "time": N_("Time"),
    "year": N_("Year"),
    "station": N_("Station"),
    "sample_type": N_("Sample type"),
    "id": N_("Sample number"),
    "ignore": N_("Leave out"),
}
STAGE_TITLES = {
    "raw": N_("Raw water"),
    "influent": N_("Influent"),
    "settled": N_("Settled water"),
    "filtered": N_("Filtered water"),
    "process": N_("Process water"),
    "effluent": N_("Effluent"),
    "finished": N_("Finished water"),
    "tap": N_("Tap water"),
}
STANDARDS = {
    "gb3838": N_("Surface water, rivers (GB 3838-2002)"),
    "gb3838-lake": N_("Surface water, lakes and reservoirs (GB 3838-2002)"),
    "gb3838-source": N_("Drinking-water sources (GB 3838-2002, table 2)"),
    "gb14848": N_("Groundwater (GB/T 14848-2017)"),
    "gb5749": N_("Drinking water (GB 5749-2022)"),
}


class Corrections(Options):
    """Each is needed only where the file cannot settle the matter."""

    columns: Annotated[
        dict[str, str],
        typed_as_pairs("columns"),
        Option(
            N_("What each column is"),
            N_(
                "An indicator, with its unit if the header has none, or one of the choices. A stage of treatment may "
                "come first, as in “finished turbidity”."
            ),
            ROLES,
            flag="--column",
            metavar='"HEADER=KEY (UNIT)"',
        ),
    ] = {}
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None,
        Option(
            N_("Order of dates"),
            N_("Where the dates do not show it."),
            {"dmy": N_("Day first"), "mdy": N_("Month first"), "ymd": N_("Year first")},
            empty=_AS_FOUND,
        ),
    ] = None
    decimal: Annotated[
        Literal[".", ","] | None,
        Option(
            N_("Decimal mark"),
            N_("Where the numbers do not show it."),
            {".": N_("Point, as in 1.5"), ",": N_("Comma, as in 1,5")},
            empty=_AS_FOUND,
        ),
    ] = None
    year: Annotated[int | None, Option(N_("Year"), N_("The year of dates that have none."), metavar="YEAR")] = None
    timezone: Annotated[
        str | None, Option(N_("Time zone"), N_("Of the file's times, such as UTC+8 or Europe/Berlin."), metavar="ZONE")
    ] = None
    sheet: Annotated[str | None, Option(N_("Sheet"), N_("Read only this sheet of a workbook."), metavar="NAME")] = None
    encoding: Annotated[
        str | None,
        Option(
            N_("Text encoding"), N_("The text encoding, if not UTF-8, UTF-16, GBK or Windows-1252."), metavar="NAME"
        ),
    ] = None


def station_option(empty: str) -> Option:
    return Option(
        N_("Station"), N_("Use only this station of a file with several."), metavar="NAME", pick="station", empty=empty
    )


SampleType = Annotated[
    str | None,
    Option(N_("Sample type"), N_("Use only the samples of this type."), metavar="NAME", pick="sample_type"),
]
UpstreamRegister = Annotated[
    str | None,
    Option(
        N_("Station register"),
        N_("A table of station and upstream. Without one, the neighbours are found from the readings."),
        files=("register",),
        flag="--register",
        metavar="FILE",
        empty=N_("None"),
        needs="stations",
        is_advanced=True,
    ),
]
Now = Annotated[
    str | None,
    Option(
        N_("Time now"),
        N_("Readings are old against this: a time, or “now” for the clock. By default, the newest reading."),
        metavar="TIME",
        is_advanced=True,
    ),
]


def standard_from(name: str, inputs: Inputs) -> Any:
    return name if name in STANDARDS else inputs.path(name)


class Check(Job):
    command = "check"
    title = N_("Clean the table")
    question = N_("How is the file read? Get it as one clean table.")

    def run(self, inputs: Inputs) -> "Result":
        return inputs.data()
