"""The home page and a file's own: it comes in, is checked, and is corrected."""

import io
from typing import Any

from fastapi import APIRouter, Request, Response, UploadFile

from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.tables import ReadOptions
from clearwell.tables.description import Corrections
from clearwell.web.correcting import CorrectionForm, corrections_from
from clearwell.web.forms import Form
from clearwell.web.site import Site, Text, TheForm, TheSite, TheVisitor, go_to, inventory_of, render
from clearwell.web.site_pages import Page, overview
from clearwell.web.surveys import add_upload, survey_of
from clearwell.web.watchman import is_monitored

routes = APIRouter()


@routes.get("/")
def home(request: Request, site: TheSite, q: str = "", state: str = "", page: Page = 1) -> Response:
    """The site at a glance, once there is one."""
    return overview(request, site, q, state, page) if is_monitored(site.store.folder) else files_page(request)


@routes.get("/files")
def files_page(request: Request) -> Response:
    return render(request, "home.html", inventory=inventory_of(request))


@routes.post("/files")
def upload(request: Request, site: TheSite, visitor: TheVisitor, file: UploadFile | None = None) -> Response:
    try:
        if file is None or not file.filename:
            raise InputError(_("Choose a file first."))
        return go_to(f"/files/{add_upload(site.store, file.filename, file.file, visitor.name)}")
    except InputError as error:
        refusal = _("That file was not kept. {reason}", reason=error)
        return render(request, "home.html", 400, inventory=inventory_of(request), error=refusal, here="/files")


@routes.post("/example")
def example(site: TheSite, visitor: TheVisitor, name: Text = "station") -> Response:
    from clearwell.examples.tables import example_table

    title, table = example_table(name)
    content = io.BytesIO(table.to_csv(index=False).encode("utf-8"))
    return go_to(f"/files/{add_upload(site.store, f'{title}.csv', content, visitor.name)}")


@routes.get("/files/{key}")
def file_page(request: Request, site: TheSite, key: str) -> Response:
    return _file_page(request, site, key)


def _file_page(
    request: Request, site: Site, key: str, typed: dict[str, Any] | None = None, refusal: str = "", back: str = ""
) -> Response:
    survey, inventory = survey_of(site.store, key), inventory_of(request)
    file, error = site.store.file(key), refusal or survey.error
    correction = CorrectionForm(Form(file["options"] if typed is None else typed, survey, inventory, error))
    shown = {"file": file, "survey": survey, "inventory": inventory, "correction": correction, "back": back}
    return render(request, "file.html", 400 if error else 200, error=error, has_charts=bool(survey.preview), **shown)


@routes.post("/files/{key}")
def correct_reading(request: Request, site: TheSite, key: str, form: TheForm) -> Response:
    """`back` is the job that asked for the correction."""
    typed, back = corrections_from(form), str(form.get("back", ""))
    try:
        options = Corrections.from_typed(typed).model_dump(exclude_defaults=True)
        ReadOptions(**options)
    except InputError as error:
        return _file_page(request, site, key, typed, str(error), back)
    site.store.set_options(key, options)
    if survey_of(site.store, key).error:
        return _file_page(request, site, key, back=back)
    return go_to(back or f"/files/{key}")


@routes.post("/files/{key}/delete")
def delete_file(site: TheSite, visitor: TheVisitor, key: str) -> Response:
    visitor.require_right_to_delete(site.store.file(key), site.store)
    site.store.delete_file(key)
    return go_to("/files")
