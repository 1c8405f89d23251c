"""What the commands share: the reading options, progress, and showing a result."""

import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console
from rich.markup import escape
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from clearwell import progress
from clearwell.errors import InputError
from clearwell.messages import _

if TYPE_CHECKING:
    from clearwell.results import Result
    from clearwell.tables import Samples


def option(text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=text, **settings)


Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help=_("CSV, text, Excel, ods or Parquet."))]
Out = Annotated[
    list[Path] | None,
    option(_("Write the result to a .csv, .xlsx, .json, .html or .svg file. Repeatable."), metavar="FILE"),
]
Seed = Annotated[int, option(_("The same seed gives the same answer."), min=0, metavar="N")]
Station = Annotated[str | None, option(_("Use only this station of a file with several."))]
SampleType = Annotated[str | None, option(_("The sample type to use, such as raw or finished."))]
RecipeName = Annotated[
    str, option(_("auto, or a published method: bp, pso-bp, ga, ga-bp, ga-abpm, rbf, pso-rbf, pca-ga-bp, ga-ann."))
]
Settings = Annotated[
    list[str] | None,
    option(_("Change a setting of the recipe or the plant. Repeatable."), "--set", metavar="NAME=VALUE"),
]
Save = Annotated[Path | None, option(_("Write the fitted model to this .json file."))]


def reading(
    files: Files,
    column: Annotated[
        list[str] | None,
        option(
            _('Say what a column is: "HEADER=codmn", "HEADER=pb (ug/L)", time, station or ignore. Repeatable.'),
            metavar="HEADER=KEY",
        ),
    ] = None,
    date_order: Annotated[str | None, option(_("dmy, mdy or ymd, where the dates do not show it."))] = None,
    decimal: Annotated[str | None, option(_('The decimal mark, "." or ",", where the numbers do not show it.'))] = None,
    year: Annotated[int | None, option(_("The year of dates that have none."))] = None,
    timezone: Annotated[
        str | None, option(_("The zone of local times with daylight saving, as in Europe/Berlin."))
    ] = None,
    sheet: Annotated[str | None, option(_("Read only this sheet of a workbook."))] = None,
    encoding: Annotated[str | None, option(_("The text encoding, if not UTF-8, UTF-16, GBK or Windows-1252."))] = None,
) -> "Samples":
    from clearwell.tables import read

    settings = {"date_order": date_order, "decimal": decimal, "year": year, "timezone": timezone}
    return read(files, columns=pairs(column, "--column"), sheet=sheet, encoding=encoding, **settings)


def pairs(texts: Sequence[str] | None, name: str) -> dict[str, str]:
    if bad := [text for text in texts or () if "=" not in text]:
        raise InputError(_('{option} takes "NAME=VALUE", not {text!r}.', option=name, text=bad[0]))
    return {text.rpartition("=")[0].strip(): text.rpartition("=")[2].strip() for text in texts or ()}


def group(name: str, build: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Swap a command's parameter `name` for the parameters of `build`, and pass it what `build` returns."""
    grouped = inspect.signature(build).parameters

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def run(**given: Any) -> Any:
            built = build(**{key: given.pop(key) for key in grouped})
            return command(**given, **{name: built})

        own = [parameter for key, parameter in inspect.signature(command).parameters.items() if key != name]
        parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *grouped.values())]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def job(command: Callable[..., "Result"]) -> Callable[..., Any]:
    """Make a command of a function that returns a result: check the outputs first, show progress, then the result."""

    @functools.wraps(command)
    def run(**given: Any) -> None:
        from clearwell.reports import write

        _check_outputs(given)
        with progress_bar():
            result = command(**given)
            for path in given.get("out") or ():
                progress.report(_("Writing {file}", file=path.name))
                write(result, path)
        show(result)
        if given.get("fail_on_warning") and result.facts.get("warned"):
            raise typer.Exit(3)

    return run


def _check_outputs(given: dict[str, Any]) -> None:
    """Before the long work, refuse an output that cannot be written, or that would replace an input."""
    from clearwell.output import require_writable
    from clearwell.reports.files import require_ending

    outputs = list(given.get("out") or ())
    for path in outputs:
        require_ending(path)
    if given.get("save"):
        require_writable(given["save"] if given["save"].suffix else given["save"].parent / "model.json")
        outputs.append(given["save"])
    values = [value for key, value in given.items() if key not in ("out", "save")]
    inputs = [item for value in values for item in (value if isinstance(value, list) else [value])]
    taken = [Path(item).resolve() for item in inputs if isinstance(item, Path | str) and Path(item).suffix]
    for path in outputs:
        if path.resolve() in taken:
            raise InputError(_("{path} is also an input or another output. Choose another name.", path=path))
        taken.append(path.resolve())


def show(result: "Result") -> None:
    for note in result.notes:
        typer.echo(note, err=True)
    typer.echo(repr(result))


@contextmanager
def progress_bar() -> Iterator[None]:
    """A bar on a terminal; in a log, one line for each stage."""
    console = Console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
    said: set[str] = set()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(_("Starting"), total=None)

        def listen(text: str, done: float | None) -> None:
            bar.update(task, description=escape(text), completed=done, total=None if done is None else 1)
            if not console.is_terminal and text not in said:
                said.add(text)
                typer.echo(text, err=True)

        with progress.listening(listen):
            yield
