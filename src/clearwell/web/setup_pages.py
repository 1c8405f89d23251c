"""Setting the monitor up with no terminal: rules, sources, the archive, recipients and settings."""

import secrets
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response

from clearwell.descriptions import Options, Parameter
from clearwell.errors import InputError
from clearwell.messages import _
from clearwell.monitoring import tabulating
from clearwell.monitoring.archive.catalogue import columns_in, stations_in
from clearwell.monitoring.database import Db, one
from clearwell.monitoring.description import (
    SOURCE_TITLES,
    SOURCES,
    FromArchive,
    MailServer,
    Recipient,
    Rule,
    Settings,
)
from clearwell.monitoring.results import Summary
from clearwell.monitoring.rules import rules_in
from clearwell.monitoring.settings import settings_of
from clearwell.monitoring.sources import registry
from clearwell.monitoring.sources.polling import troubles_of
from clearwell.monitoring.sources.taking import KeptSource
from clearwell.monitoring.telling.channels import mail_server_of
from clearwell.tables import ReadOptions
from clearwell.tables.description import Corrections
from clearwell.web import forms
from clearwell.web.extracts import add_extract
from clearwell.web.site import Site, Text, TheForm, TheSite, TheVisitor, go_to, inventory_of
from clearwell.web.site_pages import render_site
from clearwell.web.store import MissingError
from clearwell.web.surveys import Survey

routes = APIRouter(prefix="/site")
Number = Annotated[int, Form(lt=2**62)]
_ROWS_SHOWN = 30
_PLAIN_CORRECTIONS = [item for item in Corrections.parameters() if item.name != "columns"]


def _page(
    request: Request,
    site: Site,
    name: str,
    done: Summary | None = None,
    error: str = "",
    typed: dict[str, dict[str, Any]] | None = None,
) -> Response:
    """`typed` is what was sent, under the name of its form."""
    with site.monitor.database.reading() as db:
        types = [row[0] for row in db.execute("SELECT DISTINCT sample_type FROM places WHERE sample_type != ''")]
        stations = list(filter(None, stations_in(db).values()))
        survey = Survey(columns=list(columns_in(db).values()), stations=stations, sample_types=types)
        inventory, typed = inventory_of(request), typed or {}

        def controls(form: str, items: list[Parameter], values: dict[str, Any] | None = None) -> list[forms.Control]:
            shown = typed.get(form, values or {})
            return forms.Form(shown, survey, inventory, error if form in typed else "").controls(items)

        common = {"controls": controls, "typed": typed, "survey": survey, "inventory": inventory}
        code = 400 if error else 200
        return render_site(request, db, f"{name}.html", code, done=done, error=error, **common, **_CONTENTS[name](db))


def _sources(db: Db) -> dict[str, Any]:
    kept = {row["name"]: KeptSource.of(row) for row in db.execute("SELECT * FROM sources")}
    changed = {
        row[0] for row in db.execute("SELECT source FROM source_files WHERE layout IS NOT NULL OR undated > tolerated")
    }
    return {
        "sources": tabulating.sources(db).table.to_dict("records"),
        "kept": kept,
        "troubles": {name: troubles_of(db, name)[:_ROWS_SHOWN] for name in kept},
        "changed": changed,
        "kinds": SOURCES,
        "titles": SOURCE_TITLES,
        "corrections": _PLAIN_CORRECTIONS,
        "as_values": asdict,
    }


def _recipients(db: Db) -> dict[str, Any]:
    server = mail_server_of(db)
    return {
        "recipients": tabulating.recipients(db).listings[0],
        "notices": tabulating.notices(db, _ROWS_SHOWN).listings[0],
        "server": server.model_dump(exclude={"password"}) if server else {},
        "Recipient": Recipient,
        "MailServer": MailServer,
    }


_CONTENTS: dict[str, Callable[[Db], dict[str, Any]]] = {
    "rules": lambda db: {"rules": tabulating.rules(db).listings[0], "Rule": Rule, "options": rules_in(db)},
    "sources": _sources,
    "archive": lambda db: {"imports": tabulating.imports(db, _ROWS_SHOWN).listings[0], "FromArchive": FromArchive},
    "recipients": _recipients,
    "settings": lambda db: {"settings": settings_of(db).model_dump(), "Settings": Settings},
}


def _doing(
    request: Request, site: Site, page: str, work: Callable[[], Summary], typed: dict[str, dict[str, Any]] | None = None
) -> Response:
    """A form that is refused keeps what was typed. What was done is shown once, on a page that is safe to reload."""
    request.state.here = f"/site/{page}"
    try:
        done = work()
    except InputError as error:
        return _page(request, site, page, error=str(error), typed=typed)
    site.outcomes[key := secrets.token_hex(8)] = done
    return go_to(f"/site/{page}?done={key}")


def _typed(described: type[Options], form: TheForm) -> dict[str, Any]:
    return forms.typed_values(described.parameters(), form)


@routes.get("/{name}")
def setup_page(request: Request, site: TheSite, name: str, rule: int = 0, done: str = "") -> Response:
    if name not in _CONTENTS:
        raise MissingError(_("There is no such page."))
    with site.monitor.database.reading() as db:
        to_change = rules_in(db).get(rule)
    typed = {"rule": to_change.model_dump() | {"replaces": rule}} if to_change else None
    return _page(request, site, name, site.outcomes.pop(done, None), typed=typed)


@routes.post("/rules")
def set_rule(request: Request, site: TheSite, form: TheForm, replaces: Number = 0) -> Response:
    values = _typed(Rule, form)

    def save() -> Summary:
        return site.monitor.watch(**Rule.from_typed({"action": ""} | values).keywords(), replaces=replaces or None)

    return _doing(request, site, "rules", save, {"rule": values | {"replaces": replaces}})


@routes.post("/rules/remove")
def remove_rule(request: Request, site: TheSite, number: Number) -> Response:
    return _doing(request, site, "rules", lambda: site.monitor.unwatch(number))


@routes.post("/register")
def load_register(request: Request, site: TheSite, file: Text = "") -> Response:
    return _doing(request, site, "rules", lambda: site.monitor.register(site.store.upload(file)))


@routes.post("/archive/add")
def add_upload(request: Request, site: TheSite, visitor: TheVisitor, file: Text = "", station: Text = "") -> Response:
    def add() -> Summary:
        return site.monitor.add(site.store.samples(file), station=station.strip() or None, by=visitor.name or "")

    return _doing(request, site, "archive", add, {"add": {"file": file, "station": station}})


@routes.post("/archive/undo")
def undo(request: Request, site: TheSite, visitor: TheVisitor, number: Number) -> Response:
    with site.monitor.database.reading() as db:
        visitor.require_owner({"owner": one(db, "SELECT by FROM imports WHERE id = ?", number)})
    return _doing(request, site, "archive", lambda: site.monitor.undo(number, by=visitor.name or ""))


@routes.post("/archive/extract")
def extract(request: Request, site: TheSite, visitor: TheVisitor, form: TheForm) -> Response:
    values = _typed(FromArchive, form)
    try:
        return go_to(f"/files/{add_extract(site, FromArchive.from_typed(values), visitor.name)}")
    except InputError as error:
        request.state.here = "/site/archive"
        return _page(request, site, "archive", error=str(error), typed={"extract": values})


def _corrections(site: Site, form: TheForm, columns: Any) -> ReadOptions:
    """An uploaded file lends its own, which its page makes easy to set."""
    typed = Corrections.from_typed(forms.typed_values(_PLAIN_CORRECTIONS, form)).model_dump(exclude_defaults=True)
    lent = site.store.file(str(form["like"]))["options"] if form.get("like") else {"columns": columns}
    return ReadOptions(**lent | typed)


@routes.post("/sources/add/{kind}")
def add_source(request: Request, site: TheSite, visitor: TheVisitor, kind: str, form: TheForm) -> Response:
    visitor.require_administrator()
    if kind not in SOURCES:
        raise MissingError(_("There is no such page."))
    values = _typed(SOURCES[kind], form)

    def add() -> Summary:
        return site.monitor.add_source(
            kind, **SOURCES[kind].from_typed(values).keywords(), **asdict(_corrections(site, form, {}))
        )

    return _doing(request, site, "sources", add, {kind: values | forms.typed_values(_PLAIN_CORRECTIONS, form)})


@routes.post("/sources/correct")
def correct_source(request: Request, site: TheSite, visitor: TheVisitor, form: TheForm) -> Response:
    visitor.require_administrator()
    name, station = str(form.get("name", "")), str(form.get("station", "")).strip()

    def correct() -> Summary:
        with site.monitor.database.writing() as db:
            columns = registry.source_named(db, name).corrections.columns
            registry.correct_source(db, name, _corrections(site, form, columns), station or None)
        return Summary("", _("The source “{name}” is set. The next round reads it.", name=name))

    return _doing(request, site, "sources", correct)


@routes.post("/sources/accept")
def accept(request: Request, site: TheSite, visitor: TheVisitor, name: Text = "") -> Response:
    visitor.require_administrator()
    return _doing(request, site, "sources", lambda: site.monitor.accept(name))


@routes.post("/sources/remove")
def remove_source(request: Request, site: TheSite, visitor: TheVisitor, name: Text = "") -> Response:
    visitor.require_administrator()
    return _doing(request, site, "sources", lambda: site.monitor.remove_source(name))


@routes.post("/recipients")
def add_recipient(request: Request, site: TheSite, visitor: TheVisitor, form: TheForm) -> Response:
    visitor.require_administrator()
    values = _typed(Recipient, form)

    def add() -> Summary:
        return site.monitor.add_recipient(**Recipient.from_typed(values).keywords())

    return _doing(request, site, "recipients", add, {"recipient": values})


@routes.post("/recipients/test")
def send_test(request: Request, site: TheSite, visitor: TheVisitor, name: Text = "") -> Response:
    visitor.require_administrator()
    return _doing(request, site, "recipients", lambda: site.monitor.send_test(name))


@routes.post("/recipients/remove")
def remove_recipient(request: Request, site: TheSite, visitor: TheVisitor, name: Text = "") -> Response:
    visitor.require_administrator()
    return _doing(request, site, "recipients", lambda: site.monitor.remove_recipient(name))


@routes.post("/mail-server")
def set_mail_server(request: Request, site: TheSite, visitor: TheVisitor, form: TheForm) -> Response:
    visitor.require_administrator()
    values = _typed(MailServer, form)

    def set_server() -> Summary:
        return site.monitor.set_mail_server(**MailServer.from_typed(values).keywords())

    return _doing(request, site, "recipients", set_server, {"mail": values})


@routes.post("/settings")
def configure(request: Request, site: TheSite, visitor: TheVisitor, form: TheForm) -> Response:
    visitor.require_administrator()
    values = dict.fromkeys(Settings.model_fields, "") | _typed(Settings, form)

    def save() -> Summary:
        return replace(site.monitor.configure(**values), sentence=_("The settings are saved."))

    return _doing(request, site, "settings", save, {"settings": values})
