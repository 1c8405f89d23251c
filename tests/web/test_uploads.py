import io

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


def test_a_report_that_adds_one_item_and_drops_another_keeps_the_corrections_that_apply(client):
    usual = "date,Blei,pH,DO,TP,TN,COD (Cr),Fe"
    upload(client, f"{usual},Amm.\n2024-01-01{',1' * 8}\n", columns={"Blei": "pb (µg/L)", "Amm.": "nh3n"})
    assert upload(client, f"{usual},Mn\n2024-02-01{',1' * 8}\n")["options"]["columns"] == {"Blei": "pb (µg/L)"}


@pytest.mark.parametrize("header", ["项目,限值", "指标,上限"])
def test_a_table_of_limits_with_a_slip_is_refused_by_its_cell(client, header):
    assert "row 3: 'o.5'" in upload(client, f"{header}\n浊度,1\n氨氮,o.5\n铁,0.3\n")["detail"]


def test_a_correction_made_on_a_jobs_form_leads_back_to_it(client):
    address = "/new/grade?file=" + upload(client, "pH\n7\n")["id"]
    assert f'name="back" value="{address}"' in client.get(address).text


def test_a_file_stored_before_an_upgrade_is_read_as_it_was(client):
    upload(client, "date,Amm.\n2024-01-01,1\n", columns={"Amm.": "tp"})
    store = client.app.state.site.store
    stored = store.add_file("never opened.csv", io.BytesIO(b"date,Amm.\n2024-02-01,1\n"), None)
    assert client.get(f"/files/{stored}").status_code == 200
    assert store.file(stored)["options"] == {}
