"""`clearwell serve` and `account`."""

from pathlib import Path
from typing import Annotated

import typer

from clearwell.cli.shared import option
from clearwell.messages import N_, _

commands = typer.Typer()
DataFolder = Annotated[Path, option(N_("The folder for the app's files, results, accounts and monitor."))]
Port = Annotated[int, option(N_("The port to listen on."), min=0, max=65535, metavar="N")]
Scheduler = Annotated[
    str | None, option(N_("Train the monitor's models on the Dask scheduler at this address."), metavar="ADDRESS")
]
DATA = Path("clearwell-data")


@commands.command(help=N_("Start the web app, and run the monitor."))
def serve(
    port: Port = 8000,
    data: DataFolder = DATA,
    host: Annotated[str, option(N_("0.0.0.0 serves other machines too, and needs an account."))] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, option(N_("Another name that this machine goes by. Repeatable."), metavar="NAME")
    ] = None,
    plant: Annotated[Path | None, option(N_("A dosing service's plant file or log, for the console."))] = None,
    open_browser: Annotated[bool, option(N_("Open the app in the browser."), "--open")] = False,
    every: Annotated[int, option(N_("Seconds between the monitor's rounds."), min=1, max=600, metavar="N")] = 30,
    scheduler: Scheduler = None,
) -> None:
    from clearwell.web import app

    made = app.create_app(data, host=host, allow_host=allow_host or (), plant=plant, every=every, scheduler=scheduler)
    app.serve(made, host, port, open_browser=open_browser, say=typer.echo)


@commands.command(help=N_("Make an account for the web app, or change its password or its roles."))
def account(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    data: DataFolder = DATA,
    role: Annotated[
        list[str] | None,
        option(
            N_(
                "viewer, analyst, operator or administrator. Repeatable. By default the first account is an "
                "administrator and an operator, and a later one an analyst."
            ),
            metavar="ROLE",
        ),
    ] = None,
    remove: Annotated[bool, option(N_("Remove the account instead."), "--remove")] = False,
) -> None:
    from clearwell.web.accounts import Accounts, role_titles, roles_named
    from clearwell.web.store import Store

    accounts = Accounts(Store(data))
    roles = roles_named(role) if role else None
    if remove:
        accounts.remove(name)
    elif roles and name in accounts.names():
        accounts.set_roles(name, roles)
    else:
        password = typer.prompt(_("Password"), hide_input=True, confirmation_prompt=_("Password again"))
        accounts.set(name, password, roles)
    for each in accounts.names():
        typer.echo(f"{each}: {role_titles(accounts.roles(each))}")
    if not accounts.names():
        typer.echo(_("There is no account now, so anyone at this computer can use the app."))
