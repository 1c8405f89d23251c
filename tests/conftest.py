import email
import email.policy
import os
import re
import shutil
import socket
import subprocess
import tempfile
from collections import namedtuple
from pathlib import Path

import pytest

os.environ.setdefault("SCIPY_ARRAY_API", "1")  # one of scikit-learn's estimator checks is skipped without it
os.environ["CLEARWELL_LANG"] = "en"
if "PYTEST_XDIST_WORKER" in os.environ:  # each worker has one core, on which a library's threads would only spin
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


Letter = namedtuple("Letter", ["to", "subject", "body"])


def unavailable(reason):
    """Skip a test on a plain machine; in CI, where everything is provided, fail it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        unavailable("needs the real data in ../shared, which is not part of the project")
    return folder


@pytest.fixture
def saved(tmp_path):
    """Write text to a file and return its path."""

    def save(text, name="data.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Run the command line in this process and in an empty folder. Return (status, stdout, stderr)."""
    from clearwell.cli import main

    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        monkeypatch.setattr("sys.argv", ["clearwell", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run_command


@pytest.fixture
def libreoffice():
    return shutil.which("soffice") or unavailable("needs LibreOffice on the PATH")


@pytest.fixture(scope="module")  # Playwright holds an event loop, which other tests need for themselves
def browser():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        unavailable("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture
def page(browser):
    """A browser page that fails the test on a script error, or on any request to another host."""
    page, faults = browser.new_page(viewport={"width": 1200, "height": 900}), []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else faults.append(dialog.message))
    page.route(
        re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: (faults.append(route.request.url), route.abort())
    )
    yield page
    page.close()
    assert not faults


@pytest.fixture
def mail():
    """A real SMTP server on loopback, which can be stopped and started again."""
    from aiosmtpd.controller import Controller
    from aiosmtpd.smtp import AuthResult

    class Mail:
        password = "p@ss w0rd/&#%41+"

        def __init__(self):
            with socket.create_server(("127.0.0.1", 0)) as probe:
                self.port = probe.getsockname()[1]
            self.messages, self.logins, self._server = [], [], None

        async def handle_DATA(self, _server, _session, envelope):
            message = email.message_from_bytes(envelope.content, policy=email.policy.default)
            self.messages.append(Letter(envelope.rcpt_tos, message["subject"], message.get_body().get_content()))
            return "250 OK"

        def _signs_in(self, _server, _session, _envelope, _mechanism, given):
            self.logins.append((given.login.decode(), given.password.decode()))
            return AuthResult(success=given.password != b"wrong", handled=False)

        def start(self):
            self._server = Controller(
                self, "127.0.0.1", self.port, authenticator=self._signs_in, auth_require_tls=False
            )
            self._server.start()

        def stop(self):
            if self._server:
                self._server.stop()
            self._server = None

        def serve(self, monitor, **options):
            monitor.set_mail_server("127.0.0.1", sender="cw@example.org", security="none", port=self.port, **options)

    server = Mail()
    server.start()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def postgres():
    """The address of a real PostgreSQL server on loopback. It does not run as root."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None:
        unavailable("needs PostgreSQL's initdb")
    user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text("s3cret-word", encoding="utf-8")
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [Path(found).resolve().with_name(program), "-D", Path(folder, "db"), *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "-U", "lims", "-A", "password", "--pwfile", "password", "-E", "UTF8", "--no-locale", "--no-sync")
        call("pg_ctl", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -c unix_socket_directories=", "start")
        yield f"postgresql+psycopg://lims:s3cret-word@127.0.0.1:{port}/postgres"
        call("pg_ctl", "-m", "immediate", "stop")
