import time

import httpx
import pandas as pd
import pytest
from fastapi.testclient import TestClient

import clearwell
from clearwell.examples.station import simulated_station
from clearwell.web.accounts import Accounts
from clearwell.web.app import create_app
from clearwell.web.store import Store

SMALL = {"file": ("a.csv", b"date,pH\n2024-01-13,7\n")}


def client_of(server):
    return httpx.Client(base_url=server.url, trust_env=False, timeout=60)


def wait(client, job, *states):
    for _ in range(1200):
        if (found := client.get(f"/api/jobs/{job}").json())["state"] in states:
            return found
        time.sleep(0.1)
    raise AssertionError(found)


def start(client, table, **request):
    file = client.post("/api/files", files={"file": ("station.csv", table.to_csv(index=False).encode())}).json()["id"]
    return client.post("/api/jobs", json={"file": file, **request}).json()["id"]


@pytest.fixture
def client(tmp_path):
    return TestClient(create_app(tmp_path, plant=tmp_path / "log"), "http://127.0.0.1:8000", follow_redirects=False)


def test_a_job_survives_a_kill_and_gives_what_the_library_gives(serve):
    server, table = serve(), simulated_station(days=200)
    job = start(client := client_of(server), table, job="forecast", target=["codmn"], horizon=3)
    wait(client, job, "running")
    server.kill()
    server.start()
    client = client_of(server)
    assert wait(client, job, "done", "failed")["state"] == "done"
    served = pd.DataFrame(client.get(f"/api/jobs/{job}/result.json").json()["table"])
    assert served["forecast"].tolist() == clearwell.forecast(table, "codmn", 3).table["forecast"].tolist()
    client.delete(f"/api/jobs/{job}")
    client.delete(f"/api/files/{client.get('/api/files').json()[0]['id']}")
    assert (client.get(f"/jobs/{job}").status_code, list(server.data.glob("*/*"))) == (404, [])


def test_pages_answer_while_two_fits_run_and_those_can_be_cancelled(serve):
    client = client_of(serve())
    jobs = [start(client, simulated_station(), job="fit", target="codmn", compare=True) for _ in range(3)]
    while "Training" not in wait(client, jobs[1], "running")["message"]:
        assert client.get("/").status_code == 200
    assert client.get("/").status_code == 200
    assert [client.get(f"/api/jobs/{job}").json()["state"] for job in jobs] == ["running", "running", "waiting"]
    assert [client.post(f"/api/jobs/{job}/cancel").json()["state"] for job in jobs] == ["cancelled"] * 3


def test_the_api_describes_every_job(client):
    described = client.get("/openapi.json").json()
    assert {"Grade", "Forecast", "Backtest", "Fit", "Predict", "Plan", "DoseFit", "DoseSimulate"} <= set(
        described["components"]["schemas"]
    )
    assert client.get("/docs").status_code == 404


def test_other_hosts_and_other_sites_are_refused(client):
    assert client.get("/", headers={"host": "rebound.example"}).status_code == 400
    assert client.post("/api/files", files=SMALL, headers={"origin": "http://other.example"}).status_code == 403
    assert client.post("/api/files", files=SMALL, headers={"sec-fetch-site": "same-site"}).status_code == 403
    assert client.post("/files", files=SMALL).status_code == 403
    assert client.get("/api/files").json() == []
    assert client.post("/files", files=SMALL, data={"token": client.cookies["clearwell_token"]}).status_code == 303
    assert client.get("/language/zh", params={"back": "//other.example"}).headers["location"] == "/"


def test_a_name_is_never_a_path_and_a_large_upload_is_refused(client, tmp_path, monkeypatch):
    stored = client.post("/api/files", files={"file": ("../../outside.csv", b"pH\n7\n")}).json()
    assert [path.name for path in (tmp_path / "files").iterdir()] == [stored["id"]]
    request = {"job": "grade", "file": stored["id"]}
    assert client.post("/api/jobs", json=request | {"standard": "../limits.csv"}).status_code == 422
    assert client.post("/api/jobs", json=request | {"file": "../clearwell.sqlite"}).status_code == 404
    monkeypatch.setattr("clearwell.web.guard.MAX_UPLOAD_BYTES", 50)
    assert client.post("/api/files", files=SMALL).status_code == 413
    assert client.post("/api/files", content=iter([b"no stated size"])).status_code == 413


def test_dosing_needs_a_signed_in_person_even_on_loopback(client):
    client.get("/")
    action = {"token": client.cookies["clearwell_token"], "action": "mode", "subject": "alum", "value": "auto"}
    assert client.post("/console", data=action).status_code == 403


def test_serving_other_machines_needs_an_account(tmp_path):
    with pytest.raises(clearwell.InputError, match="needs an account"):
        create_app(tmp_path, host="0.0.0.0")
    Accounts(Store(tmp_path)).set("lab", "correct horse")
    assert not any(b"correct horse" in file.read_bytes() for file in tmp_path.iterdir())
    client = TestClient(create_app(tmp_path, host="0.0.0.0"), "http://127.0.0.1", follow_redirects=False)
    assert client.get("/").headers["location"] == "/login?back=/"
    assert [
        client.get("/api/jobs", auth=auth).status_code for auth in (None, ("lab", "wrong"), ("lab", "correct horse"))
    ] == [401, 401, 200]
    form = {"token": client.cookies["clearwell_token"], "name": "lab", "password": "correct horse"}
    client.post("/login", data=form)
    assert client.get("/").status_code == 200
    Accounts(Store(tmp_path)).set("lab", "another password")
    assert client.get("/").status_code == 303
    assert ["Too many" in client.post("/login", data=form).text for _ in range(5)] == [False] * 4 + [True]
