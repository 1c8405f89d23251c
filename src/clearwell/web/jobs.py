"""The jobs that the app runs. One schema checks a form, checks an API call, and documents both.

Files and models are named by id, never by path, so a request can reach nothing outside `--data`.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

import clearwell
from clearwell.messages import _
from clearwell.web.store import MissingError, Store

StandardName = Literal["gb3838", "gb3838-lake", "gb3838-source", "gb14848", "gb5749"]


class _Job(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def options(self, *handled: str) -> dict[str, Any]:
        return self.model_dump(exclude={"job", "file", *handled}, exclude_none=True)


class Grade(_Job):
    job: Literal["grade"]
    file: str
    standard: StandardName = "gb3838"
    limits_file: str | None = None
    register_file: str | None = None
    lake: list[str] = []
    period: Literal["month", "year"] | None = None
    sample_type: str | None = None

    def run(self, store: Store) -> Any:
        return clearwell.grade(
            store.samples(self.file),
            store.upload(self.limits_file) if self.limits_file else self.standard,
            register=store.upload(self.register_file) if self.register_file else None,
            **self.options("standard", "limits_file", "register_file"),
        )


class _OfSeries(_Job):
    file: str
    target: Annotated[list[str], Field(min_length=1)]
    horizon: int | str | None = None
    station: str | None = None
    sample_type: str | None = None
    step: str | None = None
    known_ahead: list[str] = []
    limit: float | str | dict[str, float] | None = None
    standard: StandardName = "gb3838"
    threshold: float = 0.5
    action: Annotated[str, Field(max_length=500)] = ""
    recipe: str = "auto"


class Forecast(_OfSeries):
    job: Literal["forecast"]

    def run(self, store: Store) -> Any:
        return clearwell.forecast(store.samples(self.file), workers=1, **self.options())


class Backtest(_OfSeries):
    job: Literal["backtest"]
    start: str | None = None

    def run(self, store: Store) -> Any:
        return clearwell.backtest(store.samples(self.file), workers=1, **self.options())


class Fit(_Job):
    job: Literal["fit"]
    file: str
    target: str
    recipe: str = "auto"
    kind: Literal["number", "label"] | None = None
    inputs: list[str] = []
    split: float | str = 0.25
    compare: bool = False
    station: str | None = None
    sample_type: str | None = None

    def run(self, store: Store) -> Any:
        return clearwell.fit(store.samples(self.file), **self.options())


class Predict(_Job):
    job: Literal["predict"]
    file: str
    model: Annotated[str, Field(description="The id of the job that fitted the model.")]

    def run(self, store: Store) -> Any:
        job = store.job(self.model)
        if "model.json" not in store.outputs(job):
            raise MissingError(_("That file or result does not exist. It may have been deleted."))
        return clearwell.load(store.job_folder(job) / "model.json").predict(store.samples(self.file))


class Plan(_Job):
    job: Literal["plan"]
    file: str
    target: Annotated[list[str], Field(min_length=1)]
    scenario_files: list[str] = []
    years: list[int] = []
    station: str | None = None
    coefficient: float = 0.8
    peaking: float | None = None
    recipe: str = "auto"

    def run(self, store: Store) -> Any:
        scenarios = {store.file(key)["name"].rsplit(".", 1)[0]: store.samples(key) for key in self.scenario_files}
        return clearwell.plan(
            store.samples(self.file),
            scenario=scenarios or None,
            years=self.years or None,
            **self.options("scenario_files", "years"),
        )


class DoseFit(_Job):
    job: Literal["dose-fit"]
    file: str
    dose: str
    chemical: Literal["coagulant", "ozone"] = "coagulant"
    outlet: str | None = None
    goal: float | None = None
    travel_time: str | None = None
    basis: Annotated[str, Field(max_length=200)] = ""
    station: str | None = None

    def run(self, store: Store) -> Any:
        return clearwell.dosing.fit(store.samples(self.file), **self.options())


class DoseSimulate(_Job):
    job: Literal["dose-simulate"]
    file: str | None = None
    scenario: Literal["calm", "storm", "false-reading"] = "storm"
    period: str = "1min"
    settings: dict[str, float] = {}
    seed: Annotated[int, Field(ge=0)] = 0

    def run(self, store: Store) -> Any:
        return clearwell.dosing.simulate(store.samples(self.file) if self.file else None, **self.options())


Job = Annotated[Grade | Forecast | Backtest | Fit | Predict | Plan | DoseFit | DoseSimulate, Field(discriminator="job")]
JOB: TypeAdapter[Any] = TypeAdapter(Job)


def job_titles() -> dict[str, tuple[str, str]]:
    """Each job's name, and the question that it answers."""
    return {
        "grade": (_("Grade samples"), _("What class is this water?")),
        "forecast": (_("Forecast"), _("What will it be next, and will it cross a limit?")),
        "backtest": (_("Backtest"), _("How well would past forecasts have done?")),
        "fit": (_("Fit a model"), _("Learn one column from the others.")),
        "predict": (_("Predict"), _("Apply a fitted model or dose model to these rows.")),
        "plan": (_("Plan sewage"), _("How much sewage will the city make?")),
        "dose-fit": (_("Learn a dose"), _("How much alum or ozone does this water need?")),
        "dose-simulate": (_("Simulate dosing"), _("Compare ways of dosing on a simulated plant.")),
    }
