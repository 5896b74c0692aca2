"""The real Hugging Face client against a local Hub that can fall silent."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

from tests.encoder import tiny
from textlogit.encoder.source import EncoderId, identify

pytestmark = pytest.mark.slow
NAME, NEW, OLD = "owner/tiny", "1" * 40, "2" * 40
REVISIONS = {"main": NEW, "refs/pr/1": OLD, NEW: NEW, OLD: OLD}
PATIENCE = 1  # Seconds. The product's own limits would only make these tests slow.


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        hub.asked.append(path)
        if hub.silent_on is not None and hub.silent_on in path:
            hub.closing.wait()
        elif "/resolve/" in path:
            commit, _, file = path.partition("/resolve/")[2].partition("/")
            time.sleep(hub.delay)
            content = hub.files[file]
            self.answer(content, {"X-Repo-Commit": commit, "ETag": hashlib.sha1(content).hexdigest()})
        elif "/tree/" in path:
            listing = [
                {"type": "file", "path": file, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
                for file, content in hub.files.items()
            ]
            self.answer(json.dumps(listing).encode(), {})
        else:
            commit = REVISIONS[path.partition("/revision/")[2] or "main"]
            info = {"id": NAME, "sha": commit, "siblings": [{"rfilename": file} for file in hub.files]}
            self.answer(json.dumps(info).encode(), {})

    do_HEAD = do_GET

    def answer(self, content, headers):
        self.send_response(200)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)


class Hub(ThreadingHTTPServer):
    def __init__(self, home):
        super().__init__(("127.0.0.1", 0), Handler)
        self.home = home
        self.cache = home / "hub" / "models--owner--tiny"
        self.files = tiny.model_files()
        self.silent_on = None  # A request whose path holds this gets no answer.
        self.delay = 0
        self.asked = []
        self.closing = threading.Event()

    def run(self, code):
        """Return the last line of output. It takes a new process, as the Hub's address is read on import."""
        script = f"""
from textlogit.encoder import hub
from textlogit.encoder.source import EncoderId, identify, read_files
hub.SECONDS_IF_CACHED = hub.SECONDS_IF_NOT_CACHED = {PATIENCE}
print({code})
"""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "HF_HOME": str(self.home),
            "HF_HUB_ETAG_TIMEOUT": "100000",
            "HF_HUB_DOWNLOAD_TIMEOUT": "100000",
            "no_proxy": "127.0.0.1",
        }
        command = [sys.executable, "-c", script]
        result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
        return (result.stderr + result.stdout).splitlines()[-1]

    def identify(self, name=NAME):
        return self.run(f"identify({name!r})")

    def expected(self, commit=NEW):
        """The same files in a local folder give the checksum."""
        return repr(EncoderId(NAME, commit, identify(tiny.write(self.home / "copy", self.files)).checksum))


@pytest.fixture
def hub(extra, tmp_path):
    with Hub(tmp_path) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.mark.parametrize("revision", ["refs/pr/1", OLD])
def test_a_name_can_hold_a_revision(hub, revision):
    assert hub.identify(f"{NAME}@{revision}") == hub.expected(OLD)


def test_a_silent_hub_leaves_the_cached_model(hub):
    hub.identify()
    hub.silent_on = ""
    assert hub.identify() == hub.expected()


@pytest.mark.parametrize(("name", "silent_on"), [(NAME, ""), (f"{NAME}@{NEW}", ""), (NAME, "/tree/")])
def test_a_silent_hub_with_no_cache_is_an_error(hub, name, silent_on):
    hub.silent_on = silent_on
    assert f"InputError: cannot download the encoder {NAME} (timed out)" in hub.identify(name)


def test_a_download_may_be_slower_than_an_answer(hub):
    hub.delay = 1.5 * PATIENCE
    assert hub.identify() == hub.expected()


@pytest.mark.parametrize(
    ("name", "listed", "silent_on"), [(NAME, False, ""), (NAME, False, "/tree/"), (f"{NAME}@{NEW}", True, "")]
)
def test_a_partly_filled_cache_gives_no_checksum_until_it_is_filled(hub, name, listed, silent_on):
    hub.identify()
    (hub.cache / "snapshots" / NEW / "1_Pooling/config.json").unlink()
    if not listed:
        shutil.rmtree(hub.cache / "trees")
    hub.silent_on = silent_on
    assert "InputError: cannot download" in hub.identify(name)
    hub.silent_on = None
    assert hub.identify(name) == hub.expected()


def test_prediction_asks_the_hub_only_for_missing_files(hub):
    read = f"sorted(read_files({hub.identify()}))"
    shutil.rmtree(hub.cache / "trees")
    hub.asked.clear()
    assert hub.run(read) == str(sorted(hub.files))
    assert hub.asked == []
    (hub.cache / "snapshots" / NEW / "1_Pooling/config.json").unlink()
    assert hub.run(read) == str(sorted(hub.files))


def test_the_graphs_data_files_are_fetched_and_no_others(hub):
    hub.files = tiny.model_files(locations=("part[0].bin", "more/weights"))
    hub.files |= {"onnx/part[0].bin": b"first", "onnx/more/weights": b"second", "onnx/part0.bin": b"unused"}
    assert hub.identify() == hub.expected()
    fetched = {path.partition(f"/resolve/{NEW}/")[2] for path in hub.asked if "/resolve/" in path}
    assert fetched == hub.files.keys() - {"onnx/part0.bin"}
