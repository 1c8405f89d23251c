"""`clearwell demo`."""

from pathlib import Path
from typing import Annotated

import typer

from clearwell.cli.shared import option, progress_bar, show
from clearwell.messages import N_, _

commands = typer.Typer()
_FOLDER = Path("clearwell-demo")


@commands.command(help=N_("Forecast a simulated station, find a simulated spill, and write the files and reports."))
def demo(
    folder: Annotated[Path, option(N_("The folder for the demo's files."), "--folder", "--out")] = _FOLDER,
    seed: Annotated[int, option(N_("The same seed gives the same answer."), min=0, metavar="N")] = 0,
) -> None:
    with progress_bar():
        from clearwell.examples.demo import EVENTS, READINGS, REPORT, run_demo

        result = run_demo(folder, seed)
    show(result)
    typer.echo(_("Open the report: {path}", path=folder / REPORT))
    typer.echo(_("See a spill told from a dead sensor: {path}", path=folder / EVENTS))
    typer.echo(_("Try it yourself: clearwell forecast {path} --target do --horizon 7", path=folder / READINGS))
