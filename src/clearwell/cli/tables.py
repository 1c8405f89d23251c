"""`clearwell check` and `grade`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import clearwell
from clearwell.cli.shared import Out, Seed, group, job, option, reading
from clearwell.messages import _

commands = typer.Typer()


@commands.command(help=_("Show how a file is read, and write the clean table."))
@job
@group("samples", reading)
def check(samples: Any, out: Out = None) -> Any:
    return samples


@commands.command(help=_("Grade each sample by a standard."))
@job
@group("samples", reading)
def grade(
    samples: Any,
    standard: Annotated[
        str, option(_("gb3838, gb3838-lake, gb3838-source, gb14848, gb5749, or a file of your own limits."))
    ] = "gb3838",
    lake: Annotated[
        list[str] | None, option(_("A station that is a lake or reservoir. Repeatable."), metavar="STATION")
    ] = None,
    register: Annotated[Path | None, option(_("A table of station, city, basin, water and target."))] = None,
    period: Annotated[str | None, option(_("Summarise by month or year."))] = None,
    sample_type: Annotated[str | None, option(_("finished or tap, for rows that do not say."))] = None,
    recipe: Annotated[str | None, option(_("Add a network's continuous grade, by a recipe such as ga-bp."))] = None,
    out: Out = None,
    seed: Seed = 0,
) -> Any:
    return clearwell.grade(
        samples,
        standard,
        recipe=recipe,
        seed=seed,
        lake=lake or (),
        register=register,
        period=period,
        sample_type=sample_type,
    )
