import os
import signal
import sqlite3
import subprocess
import sys
import time

import httpx
import pytest
from fastapi.testclient import TestClient

from clearwell.examples.station import simulated_station
from clearwell.web import processes, surveys
from clearwell.web.app import create_app
from clearwell.web.runner import Runner
from clearwell.web.store import Store


def submit(client, **request):
    file = client.post("/api/files", files={"file": ("a.csv", simulated_station().to_csv(index=False).encode())})
    return client.post("/api/jobs", json={"file": file.json()["id"], **request}).json()["id"]


def wait(client, job, is_ready=lambda found: found["state"] in ("done", "failed")):
    for _ in range(1200):
        if is_ready(found := client.get(f"/api/jobs/{job}").json()):
            return found
        time.sleep(0.1)
    raise AssertionError(found)


def failing_once(function, error):
    errors = [error]

    def call(*arguments):
        if errors:
            raise errors.pop()
        return function(*arguments)

    return call


def test_the_queue_outlasts_a_locked_database_and_a_process_that_cannot_start(tmp_path, monkeypatch):
    monkeypatch.setattr(Runner, "_take_turn", failing_once(Runner._take_turn, sqlite3.OperationalError("locked")))
    monkeypatch.setattr(processes, "start", failing_once(processes.start, OSError("no memory")))
    with TestClient(create_app(tmp_path), "http://127.0.0.1") as client:
        first, second = submit(client, job="grade"), submit(client, job="grade")
        assert "stopped unexpectedly" in wait(client, first)["message"]
        assert wait(client, second)["state"] == "done"


def test_any_number_of_restarts_leaves_a_job_to_run(tmp_path):
    job = submit(TestClient(create_app(tmp_path), "http://127.0.0.1"), job="grade")
    for _ in range(3):
        with TestClient(create_app(tmp_path), "http://127.0.0.1") as client:
            assert wait(client, job, lambda found: found["state"] != "waiting")["state"] == "running"
    with TestClient(create_app(tmp_path), "http://127.0.0.1") as client:
        assert wait(client, job)["state"] == "done"


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal to a group of processes, as a terminal does")
@pytest.mark.parametrize("sign", ["state", "message"], ids=["starting", "working"])
def test_ctrl_c_stops_the_server_and_its_jobs_quietly(tmp_path, sign):
    command = [sys.executable, "-m", "clearwell", "serve", "--port", "0", "--data", tmp_path]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(command, start_new_session=True, **output) as server:
        try:
            client = httpx.Client(base_url=server.stdout.readline().split()[3], trust_env=False, timeout=60)
            assert "no site is being watched" in server.stdout.readline()
            job = submit(client, job="fit", target="codmn", compare=True)
            wait(client, job, lambda found: found[sign] not in ("", "waiting"))
            for _ in range(2):
                os.killpg(server.pid, signal.SIGINT)
                time.sleep(0.05)
            said = server.communicate(timeout=60)[0]
        finally:
            server.kill()
    assert (server.returncode, said) == (0, "Stopped. Unfinished jobs will run at the next start.\n")
    assert Store(tmp_path).job(job)["state"] == "running"


def test_the_server_itself_never_reads_a_large_file_and_has_it_read_once(tmp_path, monkeypatch):
    started, start = [], processes.start
    monkeypatch.setattr(surveys, "_SMALL_BYTES", 1000)
    monkeypatch.setattr("clearwell.tables.sources._content", None)
    monkeypatch.setattr(processes, "start", lambda name, *rest: started.append(name) or start(name, *rest))
    with TestClient(create_app(tmp_path), "http://127.0.0.1") as client:
        job = submit(client, job="forecast", target=["lead"])
        file = wait(client, job)["request"]["file"]
        for _ in range(2):
            assert "has no column" in client.get(f"/jobs/{job}").text
            assert client.get(f"/files/{file}").status_code == 200
    assert started == ["clearwell.web.surveys:make_survey", "clearwell.web.worker:run"]
