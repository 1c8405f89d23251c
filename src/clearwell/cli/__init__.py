"""The command line: parse, call, show. Commands import their job when they run, so `--help` is quick."""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from clearwell.cli import doses, forecasts, models, tables
from clearwell.errors import InputError
from clearwell.messages import _

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.add_typer(tables.commands)
app.add_typer(forecasts.commands)
app.add_typer(models.commands)
app.add_typer(doses.commands)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"clearwell {version('clearwell')}")
        raise typer.Exit


@app.callback(help=_("Answers about water from the table that you already have."))
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help=_("Show the version."))
    ] = False,
) -> None:
    pass


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a redirected Windows console would fail on µ or Chinese
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="clearwell")
    except InputError as error:
        typer.echo(_("Error: {message}", message=error), err=True)
        sys.exit(2)
