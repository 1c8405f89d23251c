"""`clearwell serve` and `account`."""

from pathlib import Path
from typing import Annotated

import typer

from clearwell.cli.shared import option
from clearwell.messages import _

commands = typer.Typer()
DataFolder = Annotated[Path, option(_("The folder for the app's files, results, models and accounts."))]
_DATA = Path("clearwell-data")


@commands.command(help=_("Start the web app."))
def serve(
    port: Annotated[int, option(_("The port to listen on."), min=0, max=65535, metavar="N")] = 8000,
    data: DataFolder = _DATA,
    host: Annotated[str, option(_("0.0.0.0 serves other machines too, and needs an account."))] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, option(_("Another name that this machine goes by. Repeatable."), metavar="NAME")
    ] = None,
    plant: Annotated[Path | None, option(_("A dosing service's plant file or log, for the console."))] = None,
    open_browser: Annotated[bool, option(_("Open the app in the browser."), "--open")] = False,
) -> None:
    from clearwell.web import app

    made = app.create_app(data, host=host, allow_host=allow_host or (), plant=plant)
    app.serve(made, host, port, open_browser=open_browser, say=typer.echo)


@commands.command(help=_("Make an account for the web app, or change its password."))
def account(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    data: DataFolder = _DATA,
    remove: Annotated[bool, option(_("Remove the account instead."), "--remove")] = False,
) -> None:
    from clearwell.web.accounts import Accounts
    from clearwell.web.store import Store

    accounts = Accounts(Store(data))
    if remove:
        accounts.remove(name)
    else:
        accounts.set(name, typer.prompt(_("Password"), hide_input=True, confirmation_prompt=_("Password again")))
    typer.echo(_("Accounts: {names}", names=", ".join(accounts.names())))
