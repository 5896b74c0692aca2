"""A real `textlogit serve` on a free loopback port."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPResponse
from typing import IO

PATIENCE = 120  # Seconds. Only a hang reaches it.


def command(*arguments, prelude=""):
    """`prelude` is Python code that the process runs first."""
    start = ["-c", f"{prelude}\nfrom textlogit.__main__ import main; main()"] if prelude else ["-m", "textlogit"]
    return [sys.executable, *start, *map(str, arguments)]


@dataclass
class Service:
    process: subprocess.Popen
    ready_line: str
    errors: IO

    @property
    def port(self):
        return int(self.ready_line.rpartition(":")[2])

    def send(self, method, path, body=None, headers=None):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            connection.request(method, path, body, headers or {})
            return answer_of(connection.getresponse())

    def get(self, path):
        status, value = self.send("GET", path)
        assert status == 200, value
        return value

    def post(self, body):
        return self.send("POST", "/predict", json.dumps(body).encode() if isinstance(body, dict | list) else body)

    def predict(self, **body):
        status, value = self.post(body)
        assert status == 200, value
        return value["predictions"]

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), PATIENCE)

    def begin(self, length):
        """Send a request's head, and return the connection once the service is waiting for the body."""
        connection = self.connect()
        connection.sendall(head(length, b"Expect: 100-continue\r\n"))
        assert connection.recv(100).startswith(b"HTTP/1.1 100 ")
        return connection

    def output(self):
        """Stop the service, and return all that it wrote after its first line."""
        self.process.terminate()
        self.process.wait(PATIENCE)
        self.errors.seek(0)
        return self.process.stdout.read() + self.errors.read()


def head(length, more=b""):
    return b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n%b\r\n" % (length, more)


def answer_of(response):
    assert response.getheader("Content-Type") == "application/json"
    return response.status, json.loads(response.read())


def answer_on(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return answer_of(response)


@contextmanager
def serving(model, prelude="", **variables):
    line = command("serve", model, "--port", "0", prelude=prelude)
    with (
        tempfile.TemporaryFile("a+") as errors,
        subprocess.Popen(line, stdout=subprocess.PIPE, stderr=errors, text=True, env=os.environ | variables) as process,
    ):
        try:
            service = Service(process, process.stdout.readline().strip(), errors)
            assert service.ready_line.startswith("Ready at "), service.output()
            yield service
        finally:
            process.kill()
