import dataclasses
import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from textlogit.encoder.encode import encode
from textlogit.encoder.source import EncoderId, identify
from textlogit.errors import InputError

pytestmark = pytest.mark.slow


@pytest.fixture
def hub(minilm):
    """A local hub that has no models, and records what it is asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_response(404)
            self.send_header("X-Error-Code", "RevisionNotFound" if "/revision/v9" in self.path else "RepoNotFound")
            self.end_headers()

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def run_with(hub, code, **variables):
    """Return the last line of output. It takes a new process, as the hub's address is read on import."""
    script = f"from textlogit.encoder.encode import *; from textlogit.encoder.source import *; print({code})"
    variables |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "no_proxy": "127.0.0.1"}
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name} | variables
    result = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    return (result.stderr + result.stdout).splitlines()[-1]


def test_a_model_is_pinned_to_a_commit_and_survives_json(minilm):
    assert re.fullmatch("[0-9a-f]{40}", minilm.revision)
    assert EncoderId(**json.loads(json.dumps(dataclasses.asdict(minilm)))) == identify(minilm.name, minilm.revision)


def test_a_cached_revision_uses_no_network(minilm, hub):
    assert run_with(hub, f"encode(identify({minilm.name!r}, {minilm.revision!r}), ['good']).shape") == "(1, 384)"
    assert hub.asked == []


def test_a_missing_model_or_revision_is_named(hub):
    assert "InputError: the encoder no/model is neither a folder nor" in run_with(hub, "identify('no/model')")
    assert "InputError: the encoder no/model has no revision v9" in run_with(hub, "identify('no/model', 'v9')")


def test_offline_only_a_cached_model_works(minilm, hub):
    assert "InputError: cannot download" in run_with(hub, "identify('no/model')", HF_HUB_OFFLINE="1")
    assert run_with(hub, f"identify({minilm.name!r}).checksum", HF_HUB_OFFLINE="1") == minilm.checksum


def test_a_folder_is_found_from_another_directory(minilm, make_folder, tmp_path, monkeypatch):
    folder = make_folder({"README.md": b"Does not decide the vectors."})
    monkeypatch.chdir(tmp_path)
    encoder = identify("models/minilm")
    monkeypatch.chdir(folder / "onnx")
    assert encoder.checksum == minilm.checksum
    np.testing.assert_array_equal(encode(encoder, ["good"]), encode(minilm, ["good"]))


@pytest.mark.parametrize(
    "name",
    ["./absent", "../absent", "absent", "absent/", "~/absent", "a/b/c", "own/absent", "own/absent@v1", "models/absent"],
)
def test_a_missing_folder_is_not_downloaded(minilm, name, tmp_path, monkeypatch):
    (tmp_path / "own").mkdir()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="there is no encoder folder"):
        identify(name)


@pytest.mark.parametrize(("path", "message"), [("onnx/model.onnx", "no ONNX file"), ("tokenizer.json", "no tokenizer")])
def test_a_missing_file_is_named(make_folder, path, message):
    with pytest.raises(InputError, match=message):
        identify(str(make_folder({path: None})))


@pytest.mark.parametrize("path", ["onnx/model.onnx", "onnx/model.onnx_data", "tokenizer.json", "1_Pooling/config.json"])
def test_changed_files_are_refused(make_folder, path):
    folder = make_folder({"1_Pooling/config.json": {"pooling_mode": "cls"}})
    encoder = identify(str(folder))
    (folder / path).unlink(missing_ok=True)  # Never write through the link into the cache.
    (folder / path).write_bytes(b"")
    with pytest.raises(InputError, match="checksum differs"):
        encode(encoder, ["good"])


def test_a_missing_package_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match='pip install "huggingface_hub'):
        identify("Xenova/all-MiniLM-L6-v2")
