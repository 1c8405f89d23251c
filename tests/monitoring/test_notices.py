import json
import logging
import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import Mock

import pandas as pd
import pytest

import clearwell
from clearwell import InputError


@pytest.fixture
def told(site, mail):
    mail.serve(site.monitor, password=mail.password)
    site.monitor.add_recipient("Duty", "duty@example.org", digest=False)
    return site


def test_each_recipient_gets_its_own_stations_in_its_own_language(site_of, mail):
    site = site_of("A", "B")
    mail.serve(site.monitor, password=mail.password)
    site.monitor.add_recipient("值班", "a@example.org", language="zh", station="A")
    site.monitor.add_recipient("Duty", "b@example.org", language="en")
    site.monitor.add_recipient("Technician", "c@example.org", about="equipment")
    site.monitor.add(site.rows([1.3, 1.4]))
    site.update()
    chinese, english = sorted(mail.messages)
    assert (chinese.to, chinese.subject.startswith("A：超限（氨氮）"), "B" in chinese.body) == (
        ["a@example.org"],
        True,
        False,
    )
    assert ("B: Beyond the limit" in english.body, "Call the lab." in english.body) == (True, True)
    assert set(mail.logins) == {("cw@example.org", mail.password)}
    site.feed(1.35, 1.3)
    assert len(mail.messages) == 2


def test_many_stations_that_fire_at_once_make_one_notice(site_of, mail):
    site = site_of("A")
    site.monitor.add(site.rows([0.3] * 3, [f"S{number}" for number in range(30)]))
    mail.serve(site.monitor)
    site.monitor.add_recipient("Duty", "duty@example.org", digest=False)
    site.update(days=3)
    (letter,) = mail.messages
    assert (letter.subject.endswith("and 30 more"), "No readings, 23 more" in letter.body) == (True, True)


def test_a_notice_outlasts_a_server_that_is_down_and_a_restart(told, mail):
    mail.stop()
    told.feed(1.3, 1.4)
    assert told.monitor.status().facts["undelivered"] == 2
    assert "not delivered to Duty" in str(told.monitor.status())
    mail.start()
    for _again in range(2):
        result = clearwell.Monitor(told.monitor.database.folder).update(now=told.now)
    assert (result.facts["undelivered"], len(mail.messages)) == (0, 2)
    assert mail.messages[1].subject.startswith("Worse. A: Beyond the limit")


def test_maintenance_holds_back_what_passes_and_tells_what_outlasts_it(told, mail):
    told.monitor.silence("20h", by="Technician", station="A")
    told.update(hours=15)
    told.monitor.add(told.rows([None] * 3))
    told.feed(1.3)
    assert (len(told.alerts("silence")), len(told.alerts("limit")), mail.messages) == (1, 1, [])
    told.feed(1.4)
    (letter,) = mail.messages
    assert ("Beyond the limit" in letter.body, "No readings" in letter.body) == (True, False)


def test_the_digest_comes_once_a_day(site, mail):
    mail.serve(site.monitor)
    site.monitor.add_recipient("Duty", "duty@example.org")
    site.feed(*[None] * 12)
    assert [letter.subject for letter in mail.messages] == ["Daily digest: Clear (1)"] * 2


def test_nothing_is_sent_until_there_is_a_recipient_who_then_hears_what_is_open(site, mail):
    mail.serve(site.monitor)
    site.feed(1.3, 1.4)
    assert (mail.messages, "nobody is told" in str(site.update())) == ([], True)
    site.monitor.add_recipient("Duty", "duty@example.org")
    site.update()
    assert len(mail.messages) == 1


def test_a_test_notice_says_whether_it_went(told, mail):
    told.monitor.send_test("Duty")
    mail.serve(told.monitor, password="wrong")
    with pytest.raises(InputError, match="refused it"):
        told.monitor.send_test("Duty")
    assert (len(mail.messages), told.monitor.notices().facts["undelivered"]) == (1, 0)


def test_a_webhook_is_posted_json_with_its_own_query(site):
    got = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            got.append((self.path, json.loads(self.rfile.read(int(self.headers["content-length"])))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        site.monitor.add_recipient("Hook", f"http://127.0.0.1:{server.server_port}/in/a-b?key=k%2B1&to=x")
        site.feed(1.3)
    ((path, sent),) = got
    assert (path, sent["title"].startswith("A: "), "1.3" in sent["message"]) == ("/in/a-b?key=k%2B1&to=x", True, True)


@pytest.mark.parametrize(
    "address",
    [
        "https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=693a91f6-7abc-4bc4-97a0-0ec2sifa5aaa",
        "https://oapi.dingtalk.com/robot/send?access_token=0123abcd",
        "https://open.feishu.cn/open-apis/bot/v2/hook/0123-abcd",
    ],
)
def test_a_group_robots_webhook_is_called_as_it_was_pasted_and_a_refusal_is_seen(monitor, monkeypatch, address):
    reply = Mock(status_code=200, content=b'{"errcode": 0, "code": 0}')
    reply.json.side_effect = lambda: json.loads(reply.content)
    monkeypatch.setattr("requests.post", post := Mock(return_value=reply))
    monitor.add_recipient("群", address, language="zh")
    monitor.send_test("群")
    assert post.call_args.args[0].rstrip("/") == address
    assert "测试通知" in str(json.loads(post.call_args.kwargs["data"]))
    reply.content = b'{"errcode": 310000, "code": 19024}'
    with pytest.raises(InputError):
        monitor.send_test("群")


@pytest.mark.parametrize(
    "address", ["duty", "a@b.c", "a@example.org, b@example.org", "file:///x", "syslog://", "http://"]
)
def test_an_address_that_is_none_is_refused(monitor, address):
    with pytest.raises(InputError, match="neither one email"):
        monitor.add_recipient("Duty", address)


def test_secrets_are_in_no_output_log_or_backup(told, mail, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "apprise")
    mail.stop()
    monitor = told.monitor
    monitor.add_recipient("Hook", f"http://127.0.0.1:{mail.port}/hook/t0ps3cret")
    monitor.add_source(
        "database", "LIMS", url=f"postgresql+psycopg://u:t0ps3cret@127.0.0.1:{mail.port}/x", query="SELECT 1"
    )
    token = monitor.add_source("api", "Gateway").facts["token"]
    told.feed(1.3)
    monitor.backup(tmp_path / "copy")
    shown = [monitor.status(), monitor.sources(), monitor.recipients(), monitor.notices(), monitor.alerts()]
    texts = [caplog.text, *map(str, shown), *(result.table.to_csv() for result in shown)]
    texts += [path.read_bytes().decode(errors="ignore") for path in (tmp_path / "copy").rglob("*") if path.is_file()]
    assert monitor.status().facts["undelivered"] == 2
    assert not [secret for secret in ("t0ps3cret", mail.password, token) if secret in "".join(texts)]
    assert "Set it again" in str(clearwell.Monitor(tmp_path / "copy").update(now=told.now))


def test_a_digest_says_how_an_easing_alert_stands_now(site, mail):
    mail.serve(site.monitor)
    site.monitor.add_recipient("Duty", "duty@example.org")
    site.feed(None, None, None, 5, 5.2, 0.3, 0.31, 0.29)
    digest = mail.messages[-1]
    now, worst = re.search(r"Now: (Ammonia.*) At its worst: (.*)", digest.body).groups()
    assert (digest.subject.startswith("Daily digest"), "0.290" in now, "5.20" in worst) == (True, True, True)


def test_a_rule_that_is_removed_in_a_spill_is_not_told_as_cleared(told, mail):
    told.feed(1.3, 1.4)
    told.monitor.unwatch(1)
    told.update()
    assert mail.messages[-1].subject.startswith("No longer watched. A: Beyond the limit")


def test_an_event_upstream_reaches_the_next_station_and_its_people(site_of, mail):
    site = site_of("A", "B")
    site.monitor.register(pd.DataFrame({"station": ["A", "B"], "upstream": ["", "A"]}))
    mail.serve(site.monitor)
    site.monitor.add_recipient("Works", "works@example.org", station="B", digest=False)
    rows = site.rows([None, None])
    rows.loc[rows["station"] == "A", "nh3n"] = [0.8, 0.9]
    site.monitor.add(rows)
    site.update()
    assert site.monitor.status().table.set_index("station")["state"]["B"] == "watch"
    assert "Next downstream: B" in mail.messages[0].body


def test_a_backlog_comes_as_one_notice_under_its_gravest_alert(told, mail):
    mail.stop()
    told.update(hours=15)
    told.feed(None, 1.3, 1.4, None)
    told.update(hours=15)
    mail.start()
    told.update(hours=16)
    (letter,) = mail.messages
    assert "A: Beyond the limit" in letter.subject


def test_a_webhook_that_hangs_holds_up_no_other_recipient(site, mail):
    with socket.create_server(("127.0.0.1", 0)) as deaf, ThreadPoolExecutor(1) as pool:
        site.monitor.add_recipient("Hook", f"http://127.0.0.1:{deaf.getsockname()[1]}/")
        mail.serve(site.monitor)
        site.monitor.add_recipient("Duty", "duty@example.org")
        feeding = pool.submit(site.feed, 1.3)
        with deaf.accept()[0]:
            while not mail.messages and not feeding.done():
                time.sleep(0.02)
            assert (len(mail.messages), feeding.done()) == (1, False)
        deaf.close()
