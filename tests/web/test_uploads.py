import pytest
from fastapi.testclient import TestClient

from clearwell.web.app import create_app


@pytest.fixture
def client(tmp_path):
    return TestClient(create_app(tmp_path), "http://127.0.0.1")


def upload(client, text, **corrections):
    file = client.post("/api/files", files={"file": ("a.csv", text.encode())}).json()
    return client.put(f"/api/files/{file['id']}/options", json=corrections).json() if corrections else file


def test_a_decimal_mark_is_never_carried_over(client):
    upload(client, "Date;Amm.\n2024-01-01;3,250\n", decimal=",", columns={"Amm.": "nh3n"})
    assert upload(client, "Date,Amm.\n2024-02-01,3.250\n")["options"]["decimal"] is None


def test_an_order_of_dates_is_carried_only_to_a_file_that_does_not_show_its_own(client):
    upload(client, "date,Amm.\n03/04/2024,1\n", date_order="dmy", columns={"Amm.": "nh3n"})
    for day, order, read in (("04/13/2024", None, "2024-04-13"), ("05/06/2024", "dmy", "2024-06-05")):
        file = upload(client, f"date,Amm.\n{day},1\n")
        assert (file["options"]["date_order"], file["options"]["columns"]) == (order, {"Amm.": "nh3n"})
        assert read in client.get(f"/api/files/{file['id']}").json()["headline"]


def test_corrections_that_were_taken_back_are_carried_no_further(client):
    upload(client, "date,Amm.\n2024-01-01,1\n", columns={"Amm.": "tp"})
    second = upload(client, "date,Amm.\n2024-02-01,1\n")
    client.put(f"/api/files/{second['id']}/options", json={})
    assert upload(client, "date,Amm.\n2024-03-01,1\n")["options"]["columns"] == {}


def test_a_file_of_limits_is_the_standard_and_never_hides_behind_another(client):
    request = {"job": "grade", "file": upload(client, "pH\n7\n")["id"]}
    limits = upload(client, "indicator,max\npH,8\n")["id"]

    def sent(**options):
        return client.post("/api/jobs", json=request | options).json()

    assert sent(limits_file=limits)["request"]["standard"] == limits
    assert sent(limits_file=None, standard="gb5749")["request"]["standard"] == "gb5749"
    assert "not both" in sent(limits_file=limits, standard="gb5749")["detail"][0]["msg"]
