"""`clearwell fit`, `predict`, `plan` and `reproduce`."""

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
    reading,
)
from clearwell.errors import InputError
from clearwell.messages import _

commands = typer.Typer()


@commands.command(help=_("Learn to estimate a number or a label from the other columns."))
@job
@group("samples", reading)
def fit(
    samples: Any,
    target: Annotated[str, option(_("The column to estimate: its key or its header."))],
    recipe: Annotated[
        list[str] | None, option(_("auto or a published method. Repeat it with --compare."), metavar="NAME")
    ] = None,
    settings: Settings = None,
    kind: Annotated[str | None, option(_("number or label, where the guess is wrong."))] = None,
    inputs: Annotated[
        list[str] | None, option(_("A column to learn from. By default, all that fit."), "--input", metavar="COLUMN")
    ] = None,
    split: Annotated[str, option(_("The share to test on, the number of rows to train on, or a date."))] = "0.25",
    compare: Annotated[bool, option(_("Rank the recipes on this data."), "--compare")] = False,
    seeds: Annotated[int, option(_("How many seeds --compare runs."))] = 5,
    equal: Annotated[
        bool, option(_("With --compare: the same network, descent and budget, so only the search differs."), "--equal")
    ] = False,
    station: Station = None,
    sample_type: SampleType = None,
    save: Save = None,
    out: Out = None,
    seed: Seed = 0,
) -> Any:
    names = [name for text in recipe or () for name in text.split(",")]
    if len(names) > 1 and not compare:
        raise InputError(_("Several recipes need --compare."))
    return clearwell.fit(
        samples,
        target,
        recipe=names[0] if names else "auto",
        settings=pairs(settings, "--set"),
        kind=kind,
        inputs=inputs,
        split=split,
        compare=compare and (names if len(names) > equal else True),
        seeds=seeds,
        equal=equal,
        station=station,
        sample_type=sample_type,
        save=save,
        seed=seed,
    )


@commands.command(help=_("Apply a saved model to new rows."))
@job
@group("samples", reading)
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help=_("A file written by --save."))],
    samples: Any,
    out: Out = None,
) -> Any:
    return clearwell.load(model).predict(samples)


@commands.command(help=_("Forecast a city's yearly sewage to planning years."))
@job
@group("samples", reading)
def plan(
    samples: Any,
    target: Annotated[list[str], option(_("The yearly total or the peak day. Repeatable."), metavar="COLUMN")],
    scenario: Annotated[list[Path] | None, option(_("A table of future drivers. Repeatable."), metavar="FILE")] = None,
    years: Annotated[list[str] | None, option(_("Planning years, as in 2030,2035."), metavar="YEARS")] = None,
    drivers: Annotated[
        list[str] | None, option(_("A driver to use. By default, all."), "--driver", metavar="COLUMN")
    ] = None,
    coefficient: Annotated[float, option(_("The share of water used that becomes sewage."))] = 0.8,
    peaking: Annotated[float | None, option(_("The peaking factor, for a design flow per day."))] = None,
    recipe: RecipeName = "auto",
    settings: Settings = None,
    station: Station = None,
    out: Out = None,
    seed: Seed = 0,
) -> Any:
    named = " ".join(years or ()).replace(",", " ").replace("，", " ").split()
    if not all(map(str.isdecimal, named)):
        raise InputError(_("--years takes years, as in 2030,2035."))
    return clearwell.plan(
        samples,
        target,
        scenario=scenario,
        years=list(map(int, named)) or None,
        drivers=drivers,
        coefficient=coefficient,
        peaking=peaking,
        recipe=recipe,
        settings=pairs(settings, "--set"),
        station=station,
        seed=seed,
    )


@commands.command(help=_("Run the papers' experiments, and put their figures beside ours."))
@job
def reproduce(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help=_("pso-bp, ga-bp, pca-ga-bp, ga-ann or pso-rbf. By default, all.")),
    ] = None,
    data: Annotated[Path | None, option(_("Run on your own file in place of simulated data."))] = None,
    target: Annotated[str | None, option(_("The column to learn, in your own file."))] = None,
    out: Out = None,
    seed: Seed = 0,
) -> Any:
    return clearwell.reproduce(name, data=data, target=target, seed=seed)
