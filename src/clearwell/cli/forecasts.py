"""`clearwell demo`, `forecast` and `backtest`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import clearwell
from clearwell.cli.shared import (
    Out,
    RecipeName,
    SampleType,
    Save,
    Seed,
    Settings,
    Station,
    group,
    job,
    option,
    pairs,
    progress_bar,
    reading,
    show,
)
from clearwell.messages import _

commands = typer.Typer()


@commands.command(help=_("Forecast a simulated station, and write its files and report."))
def demo(
    folder: Annotated[Path, option(_("The folder for the demo's files."), "--folder", "--out")] = Path(
        "clearwell-demo"
    ),
    seed: Seed = 0,
) -> None:
    with progress_bar():
        from clearwell.examples.demo import READINGS, REPORT, run_demo

        result = run_demo(folder, seed)
    show(result)
    typer.echo(_("Open the report: {path}", path=folder / REPORT))
    typer.echo(_("Try it yourself: clearwell forecast {path} --target do --horizon 7", path=folder / READINGS))


def _limits(texts: list[str]) -> str | dict[str, str] | None:
    return texts[0] if len(texts) == 1 and "=" not in texts[0] else pairs(texts, "--limit") or None


def _request(
    horizon: Annotated[str | None, option(_("Steps, or a duration such as 24h, 7d or 3mo."))] = None,
    station: Station = None,
    sample_type: SampleType = None,
    step: Annotated[str | None, option(_("Average the readings to this step first, such as 1d."))] = None,
    known_ahead: Annotated[
        list[str] | None, option(_("An input with future rows, such as forecast rain. Repeatable."), metavar="COLUMN")
    ] = None,
    limit: Annotated[
        list[str] | None,
        option(_("A number or a class such as III, or TARGET=NUMBER for each of several."), "--limit", metavar="LIMIT"),
    ] = None,
    standard: Annotated[str, option(_("The standard or limits file that a class belongs to."))] = "gb3838",
    below: Annotated[
        bool | None, option(_("Which way is bad. By default down for oxygen, else up."), "--below/--above")
    ] = None,
    threshold: Annotated[float, option(_("The chance that makes a warning."))] = 0.5,
    action: Annotated[str, option(_("Your own advice, shown with a warning."))] = "",
    recipe: RecipeName = "auto",
    settings: Settings = None,
    workers: Annotated[
        int | None, option(_("Processes for many stations. By default, one per core."), min=1, metavar="N")
    ] = None,
    scheduler: Annotated[str | None, option(_("Run many stations on the Dask scheduler at this address."))] = None,
    seed: Seed = 0,
) -> dict[str, Any]:
    return locals() | {
        "limit": _limits(limit or []),
        "known_ahead": known_ahead or (),
        "settings": pairs(settings, "--set"),
    }


@commands.command(help=_("Forecast an indicator or a flow, with a 90% range."))
@job
@group("samples", reading)
@group("request", _request)
def forecast(
    samples: Any,
    request: dict[str, Any],
    target: Annotated[
        list[str] | None, option(_("The column to forecast: its key or its header. Repeatable."), metavar="COLUMN")
    ] = None,
    out: Out = None,
    save: Save = None,
    model: Annotated[Path | None, option(_("Use this saved model instead of training."))] = None,
    fail_on_warning: Annotated[bool, option(_("Exit with status 3 on a warning."), "--fail-on-warning")] = False,
) -> Any:
    return clearwell.forecast(samples, target, model=model, save=save, **request)


@commands.command(help=_("Replay forecasts over the past, and score them."))
@job
@group("samples", reading)
@group("request", _request)
def backtest(
    samples: Any,
    request: dict[str, Any],
    target: Annotated[
        list[str], option(_("The column to forecast: its key or its header. Repeatable."), metavar="COLUMN")
    ],
    start: Annotated[str | None, option(_("The first origin. By default, three quarters through."))] = None,
    refit: Annotated[str, option(_("never, or how often to train again, such as 90d."))] = "never",
    out: Out = None,
) -> Any:
    return clearwell.backtest(samples, target, start=start, refit=refit, **request)
