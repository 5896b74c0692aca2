"""Downloads and their faults, against a server on the loopback interface."""

import hashlib
import io
import os
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from textlogit.corpora import download
from textlogit.errors import InputError

MEMBER = "reviews/all.txt"
CONTENT = b"a fine film\n" * 1000
CHECKSUMS = {MEMBER: hashlib.sha256(CONTENT).hexdigest()}


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


ARCHIVE = zipped({MEMBER: CONTENT})


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.answer(self)

    def send(self, body, length=None):
        self.send_response(200)
        self.send_header("Content-Length", str(length or len(body)))
        self.end_headers()
        self.wfile.write(body)

    def stall(self):
        self.server.finished.wait()

    def log_message(self, *args):
        pass


@pytest.fixture
def cache(tmp_path, monkeypatch):
    folder = tmp_path / "the user's 缓存" / "corpora"
    folder.parent.mkdir()
    monkeypatch.setenv("TEXTLOGIT_CACHE", str(folder.parent))
    monkeypatch.delenv("TEXTLOGIT_SOURCES", raising=False)
    monkeypatch.delenv("NLTK_DATA", raising=False)
    return folder


@pytest.fixture
def server(cache, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/files/reviews.zip"
        server.requests, server.finished = [], threading.Event()
        server.answer = lambda request: request.send(ARCHIVE)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.finished.set()
        server.shutdown()


def test_downloads_once_and_then_reads_the_cache(server, cache):
    assert download.fetch(server.url, CHECKSUMS) == download.fetch(server.url, CHECKSUMS) == [CONTENT]
    assert server.requests == ["/files/reviews.zip"]
    assert (cache / "reviews.zip").read_bytes() == ARCHIVE


FAULTS = {
    "stall before the headers": (Handler.stall, "timed out"),
    "stall in the body": (lambda request: (request.send(ARCHIVE[:20], len(ARCHIVE)), request.stall()), "timed out"),
    "not found": (lambda request: request.send_error(404), "404"),
    "cut off": (lambda request: request.send(ARCHIVE[:20], len(ARCHIVE)), "cut off after 20 of"),
    "hung up": (lambda request: None, "closed connection"),
    "wrong checksum": (lambda request: request.send(zipped({MEMBER: b"other"})), "all.txt has the wrong checksum"),
    "missing member": (lambda request: request.send(zipped({"other.txt": CONTENT})), MEMBER),
    "login page": (lambda request: request.send(b"<html>Sign in</html>"), "not a zip file"),
    "too large": (lambda request: request.send(b"", 2**50), "larger than the limit"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failure_says_what_to_fetch_and_where_to_put_it(server, cache, monkeypatch, fault):
    server.answer, reason = FAULTS[fault]
    if reason == "timed out":
        monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.2)
    with pytest.raises(InputError) as refusal:
        download.fetch(server.url, CHECKSUMS)
    what, way_out = str(refusal.value).splitlines()
    assert reason in what
    assert f"Fetch {server.url} and save it as {cache / 'reviews.zip'}" in way_out
    assert list(cache.iterdir()) == []
    put(cache / "reviews.zip", ARCHIVE)
    assert download.fetch(server.url, CHECKSUMS) == [CONTENT]


@pytest.mark.parametrize("damaged", [b"", ARCHIVE[:-30], ARCHIVE[:50] + bytes(10) + ARCHIVE[60:]], ids=len)
def test_a_damaged_cached_file_is_replaced(server, cache, damaged):
    put(cache / "reviews.zip", damaged)
    assert download.fetch(server.url, CHECKSUMS) == [CONTENT]
    assert (cache / "reviews.zip").read_bytes() == ARCHIVE


def test_a_wrong_local_copy_is_named_and_left_alone(server, tmp_path, monkeypatch):
    put(tmp_path / "reviews.zip", b"wrong")
    monkeypatch.setenv("TEXTLOGIT_SOURCES", str(tmp_path))
    server.answer = lambda request: request.send_error(404)
    with pytest.raises(InputError) as refusal:
        download.fetch(server.url, CHECKSUMS)
    assert f"{tmp_path / 'reviews.zip'} is unusable" in str(refusal.value)
    assert (tmp_path / "reviews.zip").read_bytes() == b"wrong"


@pytest.mark.parametrize("name", ["reviews.zip", MEMBER])
@pytest.mark.parametrize("folder", ["sources", "nltk/corpora"])
def test_a_local_copy_comes_before_the_network(server, cache, tmp_path, monkeypatch, folder, name):
    monkeypatch.setenv("TEXTLOGIT_SOURCES", str(tmp_path / "sources"))
    monkeypatch.setenv("NLTK_DATA", f"{tmp_path / 'absent'}{os.pathsep}{tmp_path / 'nltk'}")
    put(tmp_path / folder / name, CONTENT if name == MEMBER else ARCHIVE)
    assert download.fetch(server.url, CHECKSUMS) == [CONTENT]
    assert server.requests == []
    assert not cache.exists()


def test_runs_that_download_at_once_share_the_cache(server, cache):
    all_halfway = threading.Barrier(4, timeout=30)

    def answer(request):
        request.send(ARCHIVE[:50], len(ARCHIVE))
        all_halfway.wait()
        request.wfile.write(ARCHIVE[50:])

    server.answer = answer
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: download.fetch(server.url, CHECKSUMS), range(4))) == [[CONTENT]] * 4
    assert [path.read_bytes() for path in cache.iterdir()] == [ARCHIVE]


def test_nothing_is_extracted(server, cache, tmp_path):
    server.answer = lambda request: request.send(zipped({MEMBER: CONTENT, "../outside.txt": b"x"}))
    download.fetch(server.url, CHECKSUMS)
    assert set(tmp_path.rglob("*")) == {cache.parent, cache, cache / "reviews.zip"}


def test_the_unpacked_size_is_limited(server, monkeypatch):
    monkeypatch.setattr(download, "MAX_UNPACKED_BYTES", len(CONTENT) - 1)
    assert len(ARCHIVE) < download.MAX_UNPACKED_BYTES
    with pytest.raises(InputError, match="larger than the limit"):
        download.fetch(server.url, CHECKSUMS)


def test_a_cache_that_cannot_be_written_is_named(server, cache):
    cache.write_text("a file where the folder should be")
    with pytest.raises(InputError, match=r"cannot write .*reviews\.zip"):
        download.fetch(server.url, CHECKSUMS)
