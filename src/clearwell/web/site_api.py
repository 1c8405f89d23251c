"""The monitor's part of the JSON API."""

import json
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from clearwell.monitoring import tabulating
from clearwell.monitoring.description import FromArchive
from clearwell.monitoring.sources.receiving import HeldError, receive
from clearwell.reports.files import summary
from clearwell.results import Result
from clearwell.web.api import StoredFile
from clearwell.web.extracts import add_extract
from clearwell.web.guard import READINGS
from clearwell.web.site import TheSite, TheVisitor

routes = APIRouter()


def _with_table(result: Result) -> dict[str, Any]:
    return summary(result) | {
        "table": json.loads(result.table.to_json(orient="records", date_format="iso", date_unit="s"))
    }


@routes.post(READINGS)
def send_readings(request: Request, site: TheSite, rows: list[dict[str, bool | int | float | str | None]]) -> Response:
    """Rows as a file would have them, with a source's token as `Authorization: Bearer TOKEN`.

    Status 409 means that they are kept, and set aside until a person has looked.
    """
    try:
        result = tabulating.of_imports(receive(site.monitor.database, request.state.source, rows))
    except HeldError as error:
        return JSONResponse({"detail": str(error)}, 409)
    return JSONResponse({**result.facts, "notes": result.notes})


@routes.get("/api/site")
def site_status(site: TheSite) -> dict[str, Any]:
    """How each station stands."""
    return _with_table(site.monitor.status())


@routes.get("/api/site/alerts")
def site_alerts(site: TheSite, only_open: bool = True) -> dict[str, Any]:
    return _with_table(site.monitor.alerts(only_open=only_open))


@routes.post("/api/site/extracts", status_code=201, response_model=StoredFile)
def extract(site: TheSite, visitor: TheVisitor, part: FromArchive) -> Any:
    """Make a file of the archive's readings, for any job."""
    return site.store.file(add_extract(site, part, visitor.name))
