"""A command for each job, made from its description."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import clearwell
from clearwell.cli.shared import Out, flag_of, progress_bar, require_outputs, show, write_all
from clearwell.descriptions import Job, Options, Parameter, Reader
from clearwell.errors import InputError
from clearwell.messages import N_, _
from clearwell.tables.description import Corrections

_FILE_HELP = N_("CSV, text, Excel, ods or Parquet.")


@dataclass(frozen=True)
class _Paths:
    files: list[Path]
    corrections: Corrections

    def data(self, reader: Reader | None = None) -> Any:
        from clearwell.tables import ReadOptions

        if not self.files:
            return None
        if reader:
            return reader(self.files, ReadOptions(**self.corrections.keywords()))
        return clearwell.read(self.files, **self.corrections.keywords())

    def table(self, name: str) -> Any:
        return clearwell.read(name)

    def path(self, name: str) -> str:
        return name

    def model(self, name: str) -> Any:
        return clearwell.load(name)


def command_for(job: type[Job]) -> Callable[..., None]:
    """Typer reads a function's signature, so this one is given the job's. The job checks the values itself."""

    def command(files: list[Path] | None = None, out: list[Path] | None = None, **given: Any) -> None:
        options, corrections = (_checked(owner, given) for owner in (job, Corrections))
        _run(options, _Paths(files or [], corrections), out or [])

    own = job.parameters()
    arguments = [_declared(item) for item in own if _is_argument(item)]
    flags = [_declared(item) for item in own if not _is_argument(item)] + [_keyword("out", Out, None)]
    if job.table == "needed":
        arguments.append(_keyword("files", Annotated[list[Path], typer.Argument(metavar="FILE...", help=_FILE_HELP)]))
    elif job.table == "optional":
        files = typer.Argument(metavar="[FILE]...", help=_FILE_HELP)
        arguments.append(_keyword("files", Annotated[list[Path] | None, files], None))
    if job.table != "none":
        flags += map(_declared, Corrections.parameters())
    command.__signature__ = inspect.Signature([*arguments, *flags])  # type: ignore[attr-defined]
    command.__annotations__ = {item.name: item.annotation for item in (*arguments, *flags)}
    return command


def _checked(owner: type[Options], given: dict[str, Any]) -> Any:
    return owner.from_typed({name: given[name] for name in owner.model_fields if given.get(name) not in (None, [])})


def _run(job: Job, paths: _Paths, out: list[Path]) -> None:
    if not paths.files and paths.corrections.model_fields_set:
        raise InputError(_("There is no file to correct the reading of."))
    save = getattr(job, "save", None)
    inputs = [*paths.files, *(Path(name) for item, name in job.files_named() if item.name != job.saves_over)]
    if job.saves_over and (name := getattr(job, job.saves_over)):
        require_outputs(out, None, [Path(name)])
    require_outputs(out, Path(save) if save else None, inputs)
    with progress_bar(), _as_if_missing(job.spares):
        result = job.run(paths)
        write_all(result, out)
    show(result)
    raise typer.Exit(job.exit_status(result))


@contextmanager
def _as_if_missing(libraries: tuple[str, ...]) -> Iterator[None]:
    hidden: dict[str, Any] = {name: None for name in libraries if name not in sys.modules}
    sys.modules.update(hidden)
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]


def _is_argument(item: Parameter) -> bool:
    return item.option.flag.isupper()


def _keyword(name: str, annotation: Any, default: Any = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def _declared(item: Parameter) -> inspect.Parameter:
    text = _help(item)
    if _is_argument(item) and item.field.is_required():
        return _keyword(item.name, Annotated[str, typer.Argument(metavar=item.option.flag, help=text)])
    if _is_argument(item):
        argument = typer.Argument(metavar=f"[{item.option.flag}]", help=text)
        return _keyword(item.name, Annotated[str | None, argument], None)
    if bool in item.types:
        return _keyword(item.name, Annotated[bool | None, typer.Option(flag_of(item), help=text)], None)
    option = typer.Option(flag_of(item), help=text, metavar=item.option.metavar)
    if _is_repeatable(item):
        return _keyword(item.name, Annotated[list[str] | None, option], None)
    return _keyword(item.name, Annotated[str | None, option], None)


def _is_repeatable(item: Parameter) -> bool:
    return bool({list, dict} & item.types)


def _choice_text(value: str, title: str) -> str:
    return value if title.lower() == value else f'"{value}" = {title}'


def _help(item: Parameter) -> str:
    option = item.option
    sentences = [_(option.title) + _(".")]
    if option.help:
        sentences.append(_(option.help))
    if option.choices and bool not in item.types:
        choices = (_choice_text(value, _(title)) for value, title in option.choices.items())
        sentences.append(_("Choices: {choices}.", choices=_("; ").join(choices)))
    if item.field.is_required():
        sentences.append(_("Required."))
    elif option.empty:
        sentences.append(_("By default: {value}.", value=_(option.empty)))
    elif bool not in item.types and item.default not in (None, "", [], {}):
        sentences.append(_("By default: {value}.", value=item.default))
    if _is_repeatable(item):
        sentences.append(_("Repeatable."))
    return " ".join(sentences)
