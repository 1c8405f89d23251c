"""The job `detect`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from clearwell.descriptions import FileKind, Inputs, Job, Option, Seed
from clearwell.learning.description import Save
from clearwell.messages import N_
from clearwell.tables.description import Now, SampleType, UpstreamRegister, station_option

if TYPE_CHECKING:
    from clearwell.results import Result

EVENT_STATUS, UNSURE_STATUS = 3, 4


class Detect(Job):
    command = "detect"
    title = N_("Detect events")
    question = N_("Is something wrong with the water, or with a sensor?")
    needs = "times"
    saves_over = "model"

    alarms_a_month: Annotated[
        float | None,
        Option(
            N_("Alarms a month"),
            N_("About how many you will accept at a station. It is 4 unless a saved model has another."),
            metavar="N",
        ),
    ] = None
    station: Annotated[str | None, station_option(N_("Each station"))] = None
    sample_type: SampleType = None
    spills: Annotated[
        bool,
        Option(
            N_("Try simulated spills"),
            N_("Add spills of several sizes to a copy of the record, to show which would be noticed."),
        ),
    ] = False
    model: Annotated[
        str | None,
        Option(
            N_("Model"),
            N_("A saved model goes on from its last reading, so the file needs only the new rows."),
            files=("detection model",),
            metavar="FILE",
            empty=N_("Learn from this file"),
        ),
    ] = None
    routine: Annotated[
        list[str],
        Option(
            N_("Routine episodes"),
            N_("The start of an event whose like needs no alarm, such as 2024-06-30 02:15, or STATION=TIME."),
            metavar="TIME",
        ),
    ] = []
    sensors: Annotated[
        list[str],
        Option(
            N_("Sensors to watch"),
            N_("By default, every column that may tell of the water."),
            flag="--sensor",
            metavar="COLUMN",
            pick="number",
            is_advanced=True,
        ),
    ] = []
    context: Annotated[
        list[str],
        Option(
            N_("Context"),
            N_("Columns whose changes are no event. Flow, pressure, level and rain are known by their headers."),
            metavar="COLUMN",
            pick="number",
            is_advanced=True,
        ),
    ] = []
    register_file: UpstreamRegister = None
    now: Now = None
    seed: Seed = 0
    save: Save = None
    fail_on_event: Annotated[
        bool,
        Option(
            N_("Fail on an event"),
            N_("Exit with status 3 on an event, and 4 on a sensor fault or where it cannot tell."),
            is_local=True,
            on_server=False,
        ),
    ] = False

    @classmethod
    def model_made(cls, values: Mapping[str, Any]) -> FileKind | None:
        return "detection model"

    def run(self, inputs: Inputs) -> "Result":
        from clearwell.detecting.job import detect, opened

        model = opened(inputs.path(self.model)) if self.model else None
        return detect(
            inputs.data(model.corrections.read) if model else inputs.data(),
            model=model,
            register=inputs.path(self.register_file) if self.register_file else None,
            **self.keywords("model", "register_file", "fail_on_event"),
        )

    def exit_status(self, result: "Result") -> int:
        """With a model, the rows are those since the last run, so an event that is already over counts too."""
        if not self.fail_on_event:
            return 0
        if result.facts["state"] == "event" or (
            self.model and result.facts["events"] and result.table["state"].eq("event").any()
        ):
            return EVENT_STATUS
        return 0 if result.facts["state"] == "normal" else UNSURE_STATUS
