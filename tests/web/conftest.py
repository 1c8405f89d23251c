import re
import subprocess
import sys

import pytest


class Server:
    """`clearwell serve`, as a user starts it, on a free port of loopback."""

    def __init__(self, data, *options):
        self.data, self.options = data, options
        self.start()

    def start(self):
        command = [sys.executable, "-m", "clearwell", "serve", "--port", "0", "--data", self.data, *self.options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8")
        self.url = re.search(r"http://\S+", self.process.stdout.readline())[0]

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


@pytest.fixture
def serve(tmp_path):
    servers = []

    def start(*options):
        servers.append(Server(tmp_path / "数据", *options))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
