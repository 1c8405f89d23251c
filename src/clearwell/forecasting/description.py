"""The jobs `forecast` and `backtest`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, Field

from clearwell.descriptions import FileKind, Inputs, Job, Option, Seed, pairs
from clearwell.learning.description import LIKELY_TARGETS, RecipeName, RecipeSettings, Save
from clearwell.messages import N_, _
from clearwell.tables.description import STANDARDS, Now, SampleType, UpstreamRegister, standard_from, station_option

if TYPE_CHECKING:
    from clearwell.results import Result

WARNED_STATUS, UNKNOWN_STATUS = 3, 4

Horizon = Annotated[
    int | str | None,
    Option(N_("How far ahead"), N_("Steps, or a duration such as 24h, 7d or 3mo. Leave empty for the usual.")),
]
Below = Annotated[
    bool | None,
    Option(
        N_("Which way is bad"),
        choices={"true": N_("Below the limit"), "false": N_("Above the limit")},
        flag="--below/--above",
        empty=N_("Below for oxygen and clarity, else above"),
    ),
]
TimeStep = Annotated[
    str | None,
    Option(N_("Time step"), N_("Average the readings to this step first, such as 1d."), is_advanced=True),
]


def _limits(given: Any) -> Any:
    """One limit, or one for each target, from one text or several.

    >>> _limits("III"), _limits(["6"]), _limits("do=5，Cond, 25C = 900")
    ('III', '6', {'do': '5', 'Cond, 25C': '900'})
    """
    if not isinstance(given, str | list):
        return given
    texts = [given] if isinstance(given, str) else list(map(str, given))
    if len(texts) == 1 and "=" not in texts[0].replace("＝", "="):
        return texts[0]
    entries = [re.sub(r"([=＝][^,;，；、]*)[,;，；、]", "\\1\n", text) for text in texts]
    return pairs("\n".join(entries).strip().splitlines(), "limit")


class _OfSeries(Job):
    needs = "times"
    spares = ("sklearn",)  # LightGBM does without it where it is missing

    target: Annotated[
        list[str], Option(N_("What to forecast"), metavar="COLUMN", pick="number", likely=LIKELY_TARGETS)
    ] = []
    station: Annotated[str | None, station_option(N_("Each station"))] = None
    sample_type: SampleType = None
    horizon: Horizon = None
    limit: Annotated[
        float | str | dict[str, float | str] | None,
        BeforeValidator(_limits),
        Option(
            N_("Limit to warn at"),
            N_("A number such as 6, or a class such as III. For several targets, a class or such as DO=5, NH3-N=1."),
            metavar="LIMIT",
        ),
    ] = None
    below: Below = None
    standard: Annotated[
        str,
        Option(
            N_("Standard"),
            N_("The standard or table of limits that a class belongs to."),
            STANDARDS,
            files=("limits",),
            metavar="NAME",
            is_advanced=True,
        ),
    ] = "gb3838"
    threshold: Annotated[
        float | None,
        Option(
            N_("Chance that makes a warning"),
            N_("Between 0 and 1. It is 0.5 unless a saved model has another."),
            metavar="CHANCE",
            is_advanced=True,
        ),
    ] = None
    action: Annotated[
        str | None, Field(max_length=500), Option(N_("Advice to show with a warning"), is_advanced=True)
    ] = None
    step: TimeStep = None
    recipe: RecipeName = "auto"
    seed: Seed = 0
    known_ahead: Annotated[
        list[str],
        Option(
            N_("Inputs known ahead"),
            N_("Columns with future rows, such as forecast rain."),
            metavar="COLUMN",
            pick="number",
            is_advanced=True,
        ),
    ] = []
    register_file: UpstreamRegister = None
    settings: RecipeSettings = {}
    workers: Annotated[
        int | None,
        Field(ge=1),
        Option(
            N_("Processes"),
            N_("For many stations. By default, one per core."),
            metavar="N",
            is_local=True,
            on_server=1,
        ),
    ] = None
    scheduler: Annotated[
        str | None,
        Option(
            N_("Scheduler"),
            N_("Run many stations on the Dask scheduler at this address."),
            metavar="ADDRESS",
            is_local=True,
        ),
    ] = None

    def _tables(self, inputs: Inputs) -> dict[str, Any]:
        """The options that name files."""
        register = inputs.path(self.register_file) if self.register_file else None
        return {"standard": standard_from(self.standard, inputs), "register": register}


class Forecast(_OfSeries):
    command = "forecast"
    title = N_("Forecast")
    question = N_("What will it be next, and will it cross a limit?")
    saves_over = "model"

    model: Annotated[
        str | None,
        Option(
            N_("Model"),
            N_("A saved model brings its own target, limit and training."),
            files=("forecast model",),
            metavar="FILE",
            empty=N_("Train a new one"),
        ),
    ] = None
    now: Now = None
    save: Save = None
    fail_on_warning: Annotated[
        bool,
        Option(
            N_("Fail on a warning"),
            N_("Exit with status 3 on a warning, and 4 where it cannot tell or a series was left out."),
            is_local=True,
            on_server=False,
        ),
    ] = False

    @classmethod
    def model_made(cls, values: Mapping[str, Any]) -> FileKind | None:
        return None if values.get("model") else "forecast model"

    def run(self, inputs: Inputs) -> "Result":
        from clearwell.forecasting.folders import corrections_in
        from clearwell.forecasting.jobs import forecast, opened

        model = opened(inputs.path(self.model) if self.model else None)
        if model is None:
            data = inputs.data()
        else:
            data = inputs.data((corrections_in(model) if isinstance(model, Path) else model.corrections).read)
        keywords = self.keywords("standard", "register_file", "model", "fail_on_warning")
        result = forecast(data, model=model, **self._tables(inputs), **keywords)
        if self.fail_on_warning and not (result.facts.get("limit") or any(result.facts.get("states", {}).values())):
            result.notes.append(_("There is no limit to warn at, so `fail_on_warning` cannot pass. Give `limit`."))
        return result

    def exit_status(self, result: "Result") -> int:
        if not self.fail_on_warning:
            return 0
        if result.facts["state"] == "warning":
            return WARNED_STATUS
        if (
            result.facts["state"] == "unknown"
            or result.facts.get("states", {}).get("unknown")
            or result.facts.get("left_out")
        ):
            return UNKNOWN_STATUS
        return 0


class Backtest(_OfSeries):
    command = "backtest"
    title = N_("Backtest")
    question = N_("How well would past forecasts have done?")

    start: Annotated[
        str | None,
        Option(N_("Start"), N_("A date such as 2024-06-30. By default, three quarters through."), metavar="DATE"),
    ] = None
    refit: Annotated[
        int | str | None,
        Option(N_("Train again every"), N_("Steps, or a duration such as 90d. By default, never."), is_advanced=True),
    ] = None

    def run(self, inputs: Inputs) -> "Result":
        from clearwell.forecasting.jobs import backtest

        return backtest(
            inputs.data(),
            refit="never" if self.refit is None else self.refit,
            **self._tables(inputs),
            **self.keywords("standard", "register_file", "refit"),
        )
