"""Putting the app together, and serving it."""

import socket
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from filelock import FileLock, Timeout
from plotly.offline import get_plotlyjs
from starlette.exceptions import HTTPException

from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.monitoring.database import StorageError
from clearwell.reports.page import scripts, styles
from clearwell.web import api, console, file_pages, job_pages, reviewing, setup_pages, signing_in, site_api, site_pages
from clearwell.web.accounts import Accounts
from clearwell.web.guard import guard, is_loopback, refusal, require_token
from clearwell.web.rights import ForbiddenError
from clearwell.web.runner import Runner
from clearwell.web.site import Site
from clearwell.web.store import MissingError, Store
from clearwell.web.watchman import Watchman, is_monitored


@cache
def _static_files() -> dict[str, tuple[str, str]]:
    def own(name: str) -> str:
        return files("clearwell.web").joinpath("static", name).read_text(encoding="utf-8")

    own_scripts = [own(name) for name in ("app.js", "patch.js", "trends.js", "review.js", "console.js", "site.js")]
    return {
        "plotly.js": (get_plotlyjs(), "text/javascript"),
        "app.js": ("\n".join([scripts(), *own_scripts]), "text/javascript"),
        "app.css": (styles() + own("app.css") + own("console.css") + own("site.css"), "text/css"),
    }


def create_app(
    data: Path,
    *,
    host: str = "127.0.0.1",
    allow_host: Sequence[str] = (),
    plant: Path | None = None,
    every: float = 30,
    scheduler: str | None = None,
) -> FastAPI:
    store, is_shared = Store(data), not is_loopback(host) or bool(allow_host)
    names = {name.lower() for name in (*allow_host, *([socket.gethostname(), host] if is_shared else []))}
    site = Site(store, Runner(store), Accounts(store), plant, is_shared, frozenset(names))
    if is_shared and not site.accounts.names():
        raise InputError(
            _("Serving other machines needs an account. Make one with: clearwell account NAME --data {data}", data=data)
        )

    @asynccontextmanager
    async def running(_app: FastAPI) -> AsyncIterator[None]:
        store.run("DELETE FROM surveys")  # an upgrade may read the files differently
        watchman = Watchman(store.folder, every, scheduler)
        site.runner.start()
        watchman.start()
        yield
        watchman.stop()
        site.runner.stop()

    # The interactive API pages are off, since they load scripts from another host.
    app = FastAPI(title="Clearwell", version=version("clearwell"), docs_url=None, redoc_url=None, lifespan=running)
    app.state.site = site
    if plant:
        from clearwell.web.commands import Commands

        app.state.commands = Commands(plant)
    app.middleware("http")(guard)
    app.include_router(api.routes)
    app.include_router(site_api.routes)
    for pages in (file_pages, job_pages, signing_in, console, reviewing, site_pages, setup_pages):
        app.include_router(pages.routes, include_in_schema=False, dependencies=[Depends(require_token)])

    @app.get("/static/{name}", include_in_schema=False)
    def static(name: str) -> Response:
        if name not in _static_files():
            raise HTTPException(404)
        text, kind = _static_files()[name]
        return Response(text, headers={"Cache-Control": "max-age=600"}, media_type=kind)

    @app.exception_handler(InputError)
    def bad_input(request: Request, error: InputError) -> Response:
        return refusal(
            request, {MissingError: 404, ForbiddenError: 403, StorageError: 503}.get(type(error), 400), str(error)
        )

    @app.exception_handler(HTTPException)
    def no_page(request: Request, error: HTTPException) -> Response:
        return refusal(request, error.status_code, _("There is no such page."))

    return app


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: object) -> None:
        """Every Ctrl+C asks for a clean stop. Uvicorn would skip ours at the second, and raise the first again."""
        self.should_exit = True


def _as_typed(host: str) -> str:
    if host in ("0.0.0.0", "::"):
        return "127.0.0.1"
    return f"[{host}]" if ":" in host else host


def serve(app: FastAPI, host: str, port: int, *, open_browser: bool, say: Callable[[str], object]) -> None:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError:
        raise InputError(
            _("Port {port} of {host} is in use or not allowed. Choose another --port.", port=port, host=host)
        ) from None
    address = f"http://{_as_typed(host)}:{listener.getsockname()[1]}"
    try:
        with listener, FileLock(app.state.site.store.folder / "server.lock", timeout=0):
            say(_("Clearwell is at {address}  Stop it with Ctrl+C.", address=address))
            folder = app.state.site.store.folder
            if is_monitored(folder):
                say(_("It is watching the site in {path}.", path=folder))
            else:
                say(_("Its data is in {path}, where no site is being watched.", path=folder))
            if open_browser:
                threading.Timer(1, webbrowser.open, [address]).start()
            config = uvicorn.Config(app, log_level="warning", proxy_headers=False, timeout_graceful_shutdown=30)
            _Server(config).run([listener])
            say(_("Stopped. Unfinished jobs will run at the next start."))
    except Timeout:
        raise InputError(_("Another server is already using this --data folder.")) from None
