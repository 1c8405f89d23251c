import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from clearwell.web import accounts
from clearwell.web.accounts import Accounts
from clearwell.web.app import create_app
from clearwell.web.store import Store

SMALL = {"file": ("a.csv", b"date,pH\n2024-01-13,7\n")}
PASSWORD = "a long password"
COMMAND = {"action": "ack", "subject": "all"}


@pytest.fixture
def app(tmp_path):
    return create_app(tmp_path, plant=tmp_path / "log")


def visitor(app, name=None, *roles):
    client = TestClient(app, "http://127.0.0.1", follow_redirects=False)
    client.get("/login")
    if name:
        if roles:
            app.state.site.accounts.set(name, PASSWORD, roles)
        client.cookies["clearwell_session"] = app.state.site.accounts.start_session(name)
    return client


def post(client, path, **fields):
    return client.post(path, data={"token": client.cookies["clearwell_token"], **fields}).status_code


def things_of(client):
    file = client.post("/api/files", files=SMALL).json()["id"]
    return file, client.post("/api/jobs", json={"job": "grade", "file": file}).json()["id"]


def test_once_there_is_an_account_nothing_is_open_to_a_stranger_on_this_computer(app):
    from clearwell.web import api, console, file_pages, job_pages, reviewing

    stranger = visitor(app)
    file, job = things_of(stranger)
    app.state.site.accounts.set("lab", PASSWORD)
    routes = [route for pages in (api, console, file_pages, job_pages, reviewing) for route in pages.routes.routes]
    assert len(routes) > 25
    for route in routes:
        path = re.sub(r"\{\w+\}", "result.csv", route.path.replace("{key}", file if "files" in route.path else job))
        for method in route.methods:
            reply = stranger.request(method, path, data={"token": stranger.cookies["clearwell_token"]})
            assert reply.status_code in (401, 403) or reply.headers["location"].startswith("/login?"), (method, path)
    assert stranger.get("/openapi.json").status_code == 401
    assert (len(app.state.site.store.files()), app.state.site.store.job(job)["state"]) == (1, "waiting")


def test_a_viewer_looks_and_changes_nothing(app):
    file, job = things_of(visitor(app, "lab", "analyst"))
    viewer = visitor(app, "office", "viewer")
    for path in ("/", f"/files/{file}", f"/jobs/{job}"):
        page = viewer.get(path)
        assert page.status_code == 200
        assert re.findall(r'<form[^>]*action="([^"]*)"', page.text) == ["/logout"]
    assert viewer.post("/api/files", files=SMALL).status_code == 403
    assert viewer.put(f"/api/files/{file}/options", json={"decimal": ","}).status_code == 403
    assert (post(viewer, f"/new/grade?file={file}"), post(viewer, "/example")) == (403, 403)
    assert post(viewer, "/logout") == 303


def test_only_its_owner_or_an_administrator_deletes_a_thing(app):
    owner, other = visitor(app, "lab", "analyst"), visitor(app, "夜班", "operator")
    for deleter in (owner, visitor(app, "it", "administrator")):
        file, job = things_of(owner)
        for path in (f"/files/{file}/delete", f"/jobs/{job}/delete", f"/jobs/{job}/cancel", f"/jobs/{job}/name"):
            assert post(other, path) == 403
        assert other.post(f"/api/jobs/{job}/cancel").status_code == 403
        for path in (f"/api/files/{file}", f"/api/jobs/{job}"):
            assert (other.delete(path).status_code, deleter.delete(path).status_code) == (403, 204)


def test_a_file_stays_while_someone_elses_job_needs_it(app):
    owner, other = visitor(app, "lab", "analyst"), visitor(app, "office", "analyst")
    file, _job = things_of(owner)
    job = other.post("/api/jobs", json={"job": "grade", "file": file}).json()["id"]
    assert owner.delete(f"/api/files/{file}").status_code == 403
    other.post(f"/api/jobs/{job}/cancel")
    assert owner.delete(f"/api/files/{file}").status_code == 204


def test_a_new_account_does_not_inherit_from_a_removed_one_of_its_name(app):
    visitor(app, "it", "administrator")
    file, _job = things_of(visitor(app, "lab", "analyst"))
    app.state.site.accounts.remove("lab")
    assert visitor(app, "lab", "analyst").delete(f"/api/files/{file}").status_code == 403


@pytest.mark.parametrize("role", ["viewer", "analyst", "operator", "administrator"])
def test_only_an_operator_commands_the_plant(app, role):
    assert post(visitor(app, "someone", role), "/console", **COMMAND) == (303 if role == "operator" else 403)


def test_a_change_of_roles_holds_at_once(app):
    operator = visitor(app, "夜班", "operator")
    app.state.site.accounts.set_roles("夜班", ["viewer"])
    assert post(operator, "/console", **COMMAND) == 403


def test_the_command_makes_accounts_and_gives_roles(run, monkeypatch):
    monkeypatch.setattr("typer.prompt", lambda *texts, **settings: PASSWORD)
    run("account", "it")
    run("account", "夜班", "--role", "操作员")
    assert run("account", "lab")[1] == "it: operator, administrator\nlab: analyst\n夜班: operator\n"
    assert "夜班: operator" in run("account", "夜班")[1]
    monkeypatch.setattr("typer.prompt", None)
    assert "lab: viewer" in run("account", "lab", "--role", "viewer")[1]
    assert "--role takes one of" in run("account", "lab", "--role", "boss")[2]


def test_a_released_folder_keeps_its_accounts_rights_and_its_jobs_choices(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "data/stored/1/web", tmp_path / "web")
    with closing(sqlite3.connect(folder / "clearwell.sqlite")) as database, database:
        database.execute("INSERT INTO accounts VALUES ('old', x'00', ?)", [accounts._hashed(PASSWORD, b"\0")])
        database.execute(
            "UPDATE jobs SET request = json_set(request, '$.standard', 'gb3838', '$.limits_file', '0d00c6420269d951')"
        )
    app = create_app(folder, plant=tmp_path / "log")
    Accounts(Store(folder)).verify("old", PASSWORD, "")
    old = visitor(app, "old")
    (job,) = old.get("/api/jobs").json()
    assert job["request"]["standard"] == "0d00c6420269d951"
    assert "III类 8 个" in old.get(f"/jobs/{job['id']}").text
    for path in ("/", f"/jobs/{job['id']}/again", f"/api/jobs/{job['id']}/report.html", "/files/0d00c6420269d951"):
        assert old.get(path).status_code == 200
    assert post(old, "/console", **COMMAND) == 303
    assert old.delete(f"/api/jobs/{job['id']}").status_code == 204
