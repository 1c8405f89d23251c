"""The `clearwell monitor` commands."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clearwell.cli.declaring import checked, declared, keyword, with_signature
from clearwell.cli.serving import DATA, DataFolder, Port, Scheduler
from clearwell.cli.shared import Out, open_monitor, option, progress_bar, require_outputs, show, write_all
from clearwell.descriptions import Options
from clearwell.forecasting.description import UNKNOWN_STATUS, WARNED_STATUS
from clearwell.messages import N_
from clearwell.monitoring.description import (
    SOURCE_TITLES,
    SOURCES,
    MailServer,
    Part,
    Recipient,
    Rule,
    Settings,
    Silence,
)
from clearwell.tables.description import Corrections

if TYPE_CHECKING:
    from clearwell.monitoring.monitor import Monitor
    from clearwell.results import Result

commands = typer.Typer(help=N_("Watch a site day and night, and tell people what is wrong."), no_args_is_help=True)
sources = typer.Typer(help=N_("Where readings come from by themselves."), no_args_is_help=True)
recipients = typer.Typer(help=N_("Who is told."), no_args_is_help=True)

Number = Annotated[int, typer.Argument(metavar="N", min=1, max=2**62)]
Name = Annotated[str, typer.Argument(metavar="NAME")]
By = Annotated[str, option(N_("Your name, for the log."))]
Command = Callable[..., "Result"]


def command(
    group: typer.Typer, name: str, text: str, *, creates: bool = False, lists: bool = False, is_round: bool = False
) -> Callable[[Command], Command]:
    """The function takes the monitor, then options that are described, then any of its own.

    Only one that `creates` starts a monitor, so that a mistyped folder is never taken for a quiet site.
    """

    def register(function: Command) -> Command:
        taken = list(inspect.signature(function).parameters.values())[1:]
        owners = {item.name: item.annotation for item in taken if _is_described(item.annotation)}

        def run(data: Path, out: list[Path] | None = None, **given: Any) -> None:
            described = {key: checked(owner, given) for key, owner in owners.items()}
            own = {item.name: given[item.name] for item in taken if item.name not in owners}
            require_outputs(out or [], None, [])
            with progress_bar():
                result = function(
                    _for_round(data) if is_round else open_monitor(data, creates=creates), **described, **own
                )
                write_all(result, out or [])
            show(result)
            raise typer.Exit(_exit_status(result) if given.get("fail_on_warning") else 0)

        parameters = [keyword(item.name, item.annotation, item.default) for item in taken if item.name not in owners]
        parameters += [declared(item) for owner in owners.values() for item in owner.parameters()]
        parameters += [keyword("data", DataFolder, DATA), *([keyword("out", Out, None)] if lists else [])]
        group.command(name, help=text)(with_signature(run, parameters))
        return function

    return register


def _for_round(folder: Path) -> "Monitor":
    """Nobody reads a scheduler's output, so a folder that cannot even be opened is told too."""
    from clearwell.monitoring.database import StorageError
    from clearwell.monitoring.telling.lifeline import tell_failure

    try:
        return open_monitor(folder)
    except StorageError as error:
        tell_failure(folder, error)
        raise


def _is_described(annotation: Any) -> bool:
    return inspect.isclass(annotation) and issubclass(annotation, Options)


def _exit_status(result: "Result") -> int:
    if result.facts["state"] == "warning":
        return WARNED_STATUS
    return UNKNOWN_STATUS if result.facts["state"] == "unknown" or result.facts["states"]["unknown"] else 0


@commands.command(help=N_("See it all on a simulated river, with a storm, a spill and a dead sensor."))
def demo(
    data: DataFolder = Path("clearwell-river"),
    port: Port = 8000,
    open_browser: Annotated[bool, option(N_("Open the app in the browser."), "--open/--no-open")] = True,
) -> None:
    with progress_bar():
        from clearwell.monitoring.demo import SimulatedSite
        from clearwell.web import app

        site = SimulatedSite(data)
        site.set_up()
    site.keep_delivering()
    app.serve(app.create_app(data), "127.0.0.1", port, open_browser=open_browser, say=typer.echo)


@command(commands, "add", N_("Take files into the archive, each as an import of its own."), creates=True)
def add(
    monitor: "Monitor",
    corrections: Corrections,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    station: Annotated[str | None, option(N_("For readings that do not name their station."), metavar="NAME")] = None,
    source: Annotated[
        str | None, option(N_("Keep the corrections under this name, for its next files."), metavar="NAME")
    ] = None,
    by: By = "",
) -> "Result":
    for file in files[:-1]:
        show(monitor.add(file, station=station, source=source, by=by, **corrections.keywords()))
    return monitor.add(files[-1], station=station, source=source, by=by, **corrections.keywords())


@command(commands, "register", N_("Load the register of stations. Its target classes become rules."), creates=True)
def register(monitor: "Monitor", file: Annotated[Path, typer.Argument(metavar="FILE")]) -> "Result":
    return monitor.register(file)


@command(commands, "watch", N_("Set a standing rule."), creates=True)
def watch(monitor: "Monitor", rule: Rule) -> "Result":
    return monitor.watch(**rule.keywords())


@command(commands, "unwatch", N_("Remove a rule, by its number."))
def unwatch(monitor: "Monitor", number: Number) -> "Result":
    return monitor.unwatch(number)


@command(commands, "rules", N_("List the rules."), lists=True)
def rules(monitor: "Monitor") -> "Result":
    return monitor.rules()


@command(
    commands,
    "update",
    N_("Do one round: read the sources, judge what is new, and tell people."),
    lists=True,
    is_round=True,
)
def update(
    monitor: "Monitor",
    now: Annotated[
        str, option(N_("Readings are old against this time. By default, the clock."), metavar="TIME")
    ] = "now",
    train: Annotated[bool, option(N_("Also train the models that are due."), "--train/--no-train")] = True,
    workers: Annotated[
        int | None, option(N_("For many stations. By default, one per core."), min=1, metavar="N")
    ] = None,
    scheduler: Scheduler = None,
    fail_on_warning: Annotated[
        bool, option(N_("Exit with status 3 on a warning, and 4 where it cannot tell."), "--fail-on-warning")
    ] = False,
) -> "Result":
    return monitor.update(now=now, train=train, workers=workers, scheduler=scheduler)


@command(commands, "status", N_("How each station stands."), lists=True)
def status(monitor: "Monitor") -> "Result":
    return monitor.status()


@command(commands, "alerts", N_("List the alerts."), lists=True)
def alerts(
    monitor: "Monitor",
    station: Annotated[list[str] | None, option(N_("Only this station. Repeatable."), metavar="NAME")] = None,
    only_open: Annotated[bool, option(N_("Only those that have not cleared."), "--open")] = False,
) -> "Result":
    return monitor.alerts(station=station, only_open=only_open)


@command(commands, "acknowledge", N_("Say that you have seen an alert, by its number."))
def acknowledge(
    monitor: "Monitor", number: Number, by: By, comment: Annotated[str, option(N_("Comment"))] = ""
) -> "Result":
    return monitor.acknowledge(number, by=by, comment=comment)


@command(commands, "silence", N_("Hold back notices during maintenance."))
def silence(monitor: "Monitor", asked: Silence, by: By) -> "Result":
    return monitor.silence(by=by, **asked.keywords())


@command(commands, "end-silence", N_("End a silence early, by its number."))
def end_silence(monitor: "Monitor", number: Number) -> "Result":
    return monitor.end_silence(number)


@command(commands, "forecasts", N_("The forecasts as they were issued."), lists=True)
def forecasts(monitor: "Monitor", part: Part) -> "Result":
    return monitor.forecasts(**part.keywords())


@command(commands, "scorecard", N_("How the issued forecasts have fared."), lists=True)
def scorecard(monitor: "Monitor", part: Part) -> "Result":
    return monitor.scorecard(**part.keywords())


@command(commands, "imports", N_("List the imports."), lists=True)
def imports(monitor: "Monitor") -> "Result":
    return monitor.imports()


@command(commands, "undo", N_("Undo an import, by its number."))
def undo(monitor: "Monitor", number: Number, by: By = "") -> "Result":
    return monitor.undo(number, by=by)


@command(commands, "history", N_("The earlier values of corrected readings."), lists=True)
def history(monitor: "Monitor", part: Part) -> "Result":
    return monitor.history(**part.keywords())


def _source_command(kind: str) -> None:
    def add_source(monitor: "Monitor", asked: Options, corrections: Corrections) -> "Result":
        return monitor.add_source(kind, **asked.keywords(), **corrections.keywords())

    add_source.__annotations__["asked"] = SOURCES[kind]
    command(sources, kind, SOURCE_TITLES[kind], creates=True)(add_source)


for _kind in SOURCES:
    _source_command(_kind)


@command(sources, "list", N_("List the sources, and what is set aside."), lists=True)
def list_sources(monitor: "Monitor") -> "Result":
    return monitor.sources()


@command(sources, "accept", N_("Take a source's changed columns or units as right."))
def accept(monitor: "Monitor", name: Name) -> "Result":
    return monitor.accept(name)


@command(sources, "remove", N_("Stop reading a source. Its readings stay."))
def remove_source(monitor: "Monitor", name: Name) -> "Result":
    return monitor.remove_source(name)


@command(recipients, "add", N_("Add a recipient, or replace the one of that name."), creates=True)
def add_recipient(monitor: "Monitor", asked: Recipient) -> "Result":
    return monitor.add_recipient(**asked.keywords())


@command(recipients, "list", N_("List the recipients."), lists=True)
def list_recipients(monitor: "Monitor") -> "Result":
    return monitor.recipients()


@command(recipients, "test", N_("Send a test notice now."))
def send_test(monitor: "Monitor", name: Name) -> "Result":
    return monitor.send_test(name)


@command(recipients, "remove", N_("Remove a recipient."))
def remove_recipient(monitor: "Monitor", name: Name) -> "Result":
    return monitor.remove_recipient(name)


@command(commands, "mail-server", N_("Set the server that sends email."), creates=True)
def mail_server(monitor: "Monitor", server: MailServer) -> "Result":
    return monitor.set_mail_server(**server.keywords())


@command(commands, "notices", N_("List the notices, with those not delivered first."), lists=True)
def notices(monitor: "Monitor") -> "Result":
    return monitor.notices()


@command(commands, "settings", N_("Show or change the site's settings."), creates=True)
def settings(monitor: "Monitor", given: Settings) -> "Result":
    return monitor.configure(**given.model_dump(exclude_unset=True))


@command(commands, "backup", N_("Copy the data folder to a new one, while it is in use."))
def backup(monitor: "Monitor", folder: Annotated[Path, typer.Argument(metavar="FOLDER")]) -> "Result":
    return monitor.backup(folder)


commands.add_typer(sources, name="source")
commands.add_typer(recipients, name="recipient")
