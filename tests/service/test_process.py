"""The service's start, its log and its end."""

import os
import shlex
import signal
import socket
import subprocess
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tests.service.running import PATIENCE, answer_on, command, serving

pytestmark = pytest.mark.slow


def refusal(*arguments, prelude=""):
    done = subprocess.run(
        command("serve", *arguments, prelude=prelude), capture_output=True, text=True, timeout=PATIENCE
    )
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    [line] = done.stderr.splitlines()
    return line


def wait_until(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def listening(service):
    connections = psutil.Process(service.process.pid).net_connections()
    return [tuple(own.laddr) for own in connections if own.status == psutil.CONN_LISTEN]


def test_it_listens_on_loopback_alone(service_of):
    service = service_of("plain")
    assert listening(service) == [("127.0.0.1", service.port)]
    assert service.ready_line == f"Ready at http://127.0.0.1:{service.port}"
    assert service.get("/health") == {"status": "ready"}


def test_a_missing_model_is_one_line(tmp_path):
    assert refusal(tmp_path / "absent", "--port", "0").startswith("error: there is no model file")


def test_a_missing_extra_is_one_line(model_path):
    line = refusal(model_path("plain"), "--port", "0", prelude="import sys; sys.modules['uvicorn'] = None")
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert "needs the 'serve' extra" in line
    assert shlex.split(line.rpartition(": ")[2]) == ["pip", "install", *project["optional-dependencies"]["serve"]]


def test_a_port_that_cannot_be_had_is_one_line(model_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: the port is in use; give --port another" in refusal(model_path("plain"), "--port", port)
    assert "there is no port 70000" in refusal(model_path("plain"), "--port", 70000)


@pytest.mark.parametrize("kind", ["plain", "columns", "tags", "wide", "wide tags"])
def test_once_ready_it_loads_no_kernel_and_imports_nothing(kind, model_path, tickets):
    # A kernel is looked for in the cache before it is compiled, so this sees both.
    prelude = """import sys
def note(event, arguments):
    if event == "import" or (event == "open" and "kernels" in str(arguments[0])):
        print(event, arguments[0], file=sys.stderr, flush=True)
sys.addaudithook(note)"""
    with serving(model_path(kind), prelude) as service:
        service.errors.seek(0)
        before = service.errors.read()
        columns = service.get("/model")["columns"]
        texts = [row["model_config"] for row in tickets(3000, seed=1)[0]]
        for batch in (
            texts[:1],
            texts[:50],
            [""],
            ["Ｗｉｄｅ é́ ภาษา 😀"],
            ["a" * 500, "\0"],
            texts,
            [" ".join(f"w{number}é" for number in range(50_000))],
            [" ".join(texts) * 5],
            [" ".join(texts[:150])] * 100,
        ):
            rows = [dict.fromkeys(columns["texts"] + columns["categories"], text) for text in batch]
            assert len(service.predict(rows=rows, probabilities=True, explain=len(str(rows)) < 10**5)) == len(rows)
        assert "\nopen " in before and "import textlogit." in before
        service.errors.seek(0)
        assert service.errors.read().removeprefix(before) == ""


def test_warm_only_fills_the_cache_and_needs_no_port(model_path, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        line = command("serve", model_path("plain"), "--warm-only", "--port", taken.getsockname()[1])
        subprocess.run(line, env=os.environ | {"TEXTLOGIT_CACHE": str(tmp_path)}, check=True, timeout=PATIENCE)
    with serving(model_path("plain"), TEXTLOGIT_CACHE=str(tmp_path)) as service:
        assert list((tmp_path / "kernels").iterdir()) and "Compiling" not in service.output()


def test_no_text_reaches_the_log_even_from_a_failure(model_path):
    prelude = """from textlogit.inference.scorer import Scorer
def scores(self, inputs, real=Scorer.scores):
    if (text := inputs.texts[0].to_list()[0]).startswith("fail"):
        raise KeyError(text)
    return real(self, inputs)
Scorer.scores = scores"""
    with serving(model_path("plain"), prelude) as service:
        failures = [service.post({"texts": ["fail secret" * times]}) for times in (1, 1000)]
        assert [status for status, _ in failures] == [500, 500] and "secret" not in str(failures)
        assert [service.post(body)[0] for body in ({"texts": ["secret"]}, {"secret": 1}, b"secret")] == [200, 422, 400]
        assert service.send("GET", "/secret?text=secret")[0] == 404
        with service.connect() as connection:
            connection.sendall(b"secret secret\r\n\r\n")
            assert connection.recv(12) == b"HTTP/1.1 400"
        with service.begin(100) as abandoned:
            abandoned.sendall(b'{"texts": ["secret')
        service.get("/health")
        output = service.output()
    assert "secret" not in output and "Traceback" not in output
    assert output.count("A request failed with") == output.count("failed with KeyError") == 2


@pytest.fixture
def held(model_path, tmp_path):
    """Yield a service that is in the middle of a large request, that request's future, and what lets it go on."""
    entered, released = tmp_path / "entered", tmp_path / "released"
    prelude = f"""import pathlib, time
from textlogit.inference.scorer import Scorer
def scores(self, inputs, real=Scorer.scores):
    while len(inputs) == 9999 and not pathlib.Path({str(released)!r}).exists():
        pathlib.Path({str(entered)!r}).touch()
        time.sleep(0.01)
    return real(self, inputs)
Scorer.scores = scores"""
    with ThreadPoolExecutor(1) as pool, serving(model_path("plain"), prelude, TEXTLOGIT_THREADS="1") as service:
        large = pool.submit(service.predict, texts=["a"] * 9999)
        wait_until(entered.exists)
        yield service, large, released.touch


def test_a_large_request_stalls_neither_the_health_route_nor_a_short_text(held):
    service, large, release = held
    assert service.get("/health") == {"status": "ready"} and len(service.predict(texts=["a"])) == 1
    assert not large.done()
    release()
    assert len(large.result()) == 9999


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_signal_lets_the_requests_in_hand_finish(held, stop):
    service, large, release = held
    body = b'{"texts": ["a"]}'
    with service.connect(), service.begin(len(body)) as uploading:  # The idle one must not hold the stop up.
        service.process.send_signal(stop)
        wait_until(lambda: not listening(service))
        uploading.sendall(body)
        assert answer_on(uploading)[0] == 200
        release()
        assert len(large.result()) == 9999
        assert service.process.wait(PATIENCE) == 0
    assert service.output() == ""
