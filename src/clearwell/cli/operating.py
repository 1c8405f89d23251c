"""The `clearwell dose` commands that run and operate a plant."""

import asyncio
import signal
import sys
import traceback
from collections.abc import Coroutine
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from clearwell.cli.shared import Out, in_flags, option, progress_bar, require_outputs, show, write_all
from clearwell.errors import InputError
from clearwell.messages import N_, _

commands = typer.Typer()

Running = Annotated[Path, typer.Argument(metavar="PLANT", help=N_("The running service's plant file, or its log."))]
Yes = Annotated[bool, option(N_("Go ahead without asking, even if the dose looks like a slip."), "--yes")]
LogFile = Annotated[Path, typer.Argument(metavar="LOG")]
LoopName = Annotated[str, typer.Argument(metavar="LOOP")]
Dose = Annotated[float, typer.Argument(metavar="DOSE", help="mg/L")]
By = Annotated[str, option(N_("Your name, for the log."))]


def _require_links() -> None:
    if not (find_spec("asyncua") and find_spec("pymodbus")):
        raise InputError(_('Plant links need the extra "plant". In Clearwell\'s folder, run: pip install ".[plant]"'))


@commands.command(help=N_("Read every tag of a plant file, and write nothing. Exits with status 1 on a problem."))
def check(plant: Annotated[Path, typer.Argument(metavar="PLANT.toml")]) -> None:
    _require_links()
    from clearwell.dosing.live.check import check
    from clearwell.dosing.live.config import Setup

    result = asyncio.run(check(Setup.load(plant)))
    show(result)
    raise typer.Exit(0 if result.is_well else 1)


@commands.command(help=N_("Run the controllers against a plant. They start in shadow, and write nothing."))
def run(
    plant: Annotated[Path | None, typer.Argument(metavar="[PLANT.toml]")] = None,
    demo: Annotated[str | None, option(N_("opcua or modbus: run against a simulated plant instead."))] = None,
    cycles: Annotated[int | None, option(N_("Stop after this many cycles."), min=1, metavar="N")] = None,
    log: Annotated[Path | None, option(N_("The log file, in place of the plant file's."))] = None,
) -> None:
    if (plant is None) == (demo is None) or demo not in (None, "opcua", "modbus"):
        raise InputError(_("Give a plant file, or --demo opcua or --demo modbus."))
    _require_links()
    from clearwell.dosing.live.outbox import unblocked_console

    with unblocked_console():  # so errors are printed here, and not by `main`
        try:
            _run(plant, demo, cycles, log)
        except InputError as error:
            _say(_("Error: {message}", message=in_flags(str(error))))
            raise typer.Exit(2) from error
        except Exception as error:
            _say(
                traceback.format_exc()
                + _("The service stopped on an internal error. The PLC keeps its last good dose.")
            )
            raise typer.Exit(1) from error


def _say(text: str) -> None:
    sys.stderr.write(text + "\n")


def _run(plant: Path | None, demo: str | None, cycles: int | None, log: Path | None) -> None:
    from clearwell.dosing.live.config import Setup
    from clearwell.dosing.live.service import Service

    setup = Setup.load(plant) if plant else None
    path = log or (setup.folder / setup.config.log if setup else Path("simulated-dosing.sqlite"))

    async def serve() -> None:
        if setup is None:
            from clearwell.examples.live_plant import run_demo

            await run_demo(str(demo), cycles, path, _say)
        else:
            async with Service(setup, path, say=_say) as service:
                _say(_("Running, and logging to {log}. Stop with Ctrl+C.", log=path))
                await service.run(cycles)

    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(_until_terminated(serve()))
    print(_("Stopped. The PLC keeps its last good dose. Check the log with: clearwell dose replay {log}", log=path))


async def _until_terminated(work: Coroutine[Any, Any, None]) -> None:
    """Stop for a service manager's SIGTERM as cleanly as for Ctrl+C."""
    task, loop = asyncio.ensure_future(work), asyncio.get_running_loop()
    before = signal.signal(signal.SIGTERM, lambda *_signal: loop.call_soon_threadsafe(task.cancel))
    try:
        await task
    finally:
        signal.signal(signal.SIGTERM, before)


@commands.command(help=N_("Show a running service's loops and alarms. Exits with status 1 unless all is well."))
def status(plant: Running) -> None:
    from clearwell.dosing.live.overview import Overview
    from clearwell.dosing.live.wording import typed_hints

    overview = Overview.of(plant)
    show(overview)
    for line in typed_hints(overview.status, str(plant)):
        typer.echo(line)
    raise typer.Exit(0 if overview.is_well else 1)


def _ask(plant: Path, by: str, action: str, subject: str, value: str | float | None = None, yes: bool = False) -> None:
    from clearwell.dosing.live.inbox import DoubtError, ask

    try:
        answer = ask(plant, by, action, subject, value, insist=yes)
    except DoubtError as doubt:
        if not _is_sure(str(doubt)):
            raise InputError(_("Nothing was changed. If the dose is right, give --yes.")) from None
        answer = ask(plant, by, action, subject, value, insist=True)
    typer.echo(answer)


def _is_sure(doubt: str) -> bool:
    """A script is never asked, since it might wait for ever."""
    typer.echo(doubt, err=True)
    if not (sys.stdin and sys.stdin.isatty()):
        return False
    typer.echo(_("Go ahead? Type y or n: "), err=True, nl=False)
    return sys.stdin.readline().strip().lower() in ("y", "yes", "是")


@commands.command(help=N_("Set a loop to shadow, advisory or auto."))
def mode(plant: Running, loop: LoopName, new: Annotated[str, typer.Argument(metavar="MODE")], by: By) -> None:
    _ask(plant, by, "mode", loop, new)


@commands.command(help=N_("Accept the advised dose, which is then written once."))
def accept(plant: Running, loop: LoopName, dose: Dose, by: By, yes: Yes = False) -> None:
    _ask(plant, by, "accept", loop, dose, yes)


@commands.command(help=N_("Enter the dose that a jar test found for the present water."))
def jar_test(plant: Running, loop: LoopName, dose: Dose, by: By, yes: Yes = False) -> None:
    _ask(plant, by, "jar_test", loop, dose, yes)


@commands.command(help=N_("Confirm that a signal's sudden step is true, so that every loop uses it."))
def confirm(plant: Running, name: Annotated[str, typer.Argument(metavar="SIGNAL")], by: By) -> None:
    _ask(plant, by, "confirm", name)


@commands.command(help=N_("Acknowledge an alarm by the name that dose status gives, or all."))
def ack(plant: Running, alarm: Annotated[str, typer.Argument(metavar="ALARM")], by: By) -> None:
    _ask(plant, by, "ack", alarm)


@commands.command(help=N_("Recompute every decision in a log. Exits with status 1 on a difference."))
def replay(log: LogFile) -> None:
    from clearwell.dosing.live import history

    with progress_bar():
        result = history.replay(log)
    show(result)
    raise typer.Exit(1 if result.differences else 0)


@commands.command(help=N_("Turn a log into a table that dose fit reads."))
def export(
    log: LogFile,
    out: Out = None,
    every: Annotated[int, option(N_("Seconds to average over."), min=1, metavar="N")] = 60,
    loop: Annotated[str | None, option(N_("The loop whose flow to give. By default, the first."))] = None,
) -> None:
    from clearwell.dosing.live import history

    require_outputs(out or [], None, [log])
    with progress_bar():
        result = history.export(log, every, loop)
        write_all(result, out or [])
    show(result)
