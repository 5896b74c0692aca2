"""Malformed requests, and those past a limit."""

import json
from contextlib import suppress

import pytest

from tests.service.running import answer_on, head, serving
from textlogit import load

pytestmark = pytest.mark.slow
LIMIT = 4 * 2**20
ROW = {"_subject": "a", "model_config": "b", "渠道": "web"}
MALFORMED = {
    "empty": (b"", 400, "not valid JSON"),
    "cut off": (b'{"texts": ["secret', 400, "line 1 column 18"),
    "two values": (b'{"texts": []} secret', 400, "trailing"),
    "Latin-1": (b'{"texts": ["secret \xe9"]}', 400, "UTF-8"),
    "UTF-16": ('{"texts": ["secret"]}'.encode("utf-16"), 400, "UTF-8"),
    "escaped surrogate": (b'{"texts": ["secret \\ud800"]}', 400, "not valid JSON"),
    "trailing surrogate": (b'{"\\udc00": 1}', 400, "not valid JSON"),
    "encoded surrogate": (b'{"texts": ["secret \xed\xa0\x80"]}', 400, "UTF-8"),
    "deep": (b'{"texts": ' + b"[" * 10**6, 400, "recursion"),
    "NaN": (b'{"rows": [{"text": "secret", "other": NaN}]}', 400, "not valid JSON"),
    "long number": (b'{"texts": [' + b"9" * 10**6 + b"]}", 400, "out of range"),
    "a list": (["texts"], 422, "either 'texts' or 'rows'"),
    "neither": ({"text": "secret"}, 422, '{"texts": ["..."]}'),
    "both": ({"texts": [], "rows": []}, 422, "either 'texts' or 'rows'"),
    "one string": ({"texts": "secret" * 10**5}, 422, "'texts' must be a list"),
    "a number": ({"texts": ["secret", 5]}, 422, "texts[1] must be a string"),
    "many faults": ({"texts": [["secret"]] * 10_000}, 422, "texts[0] must be a string"),
    "no object": ({"rows": ["secret"]}, 422, "rows[0] must be an object"),
    "no column": ({"rows": [{"text": ""}, {"txt": "secret"}]}, 422, "rows[1] lacks the model's column 'text'"),
    "a nested cell": ({"rows": [{"text": ["secret"]}]}, 422, "rows[0]['text'] must be a string or null"),
    "an option's type": ({"texts": [], "explain": "secret"}, 422, "'explain' must be true or false"),
    "an unknown option": ({"texts": [], "x" * 10**6: "secret"}, 422, "the options are 'probabilities', 'explain'"),
    "many rows": ({"texts": ["secret"] * 10_001}, 413, "at most 10,000 rows"),
    "many explanations": ({"texts": ["secret"] * 101, "explain": True}, 413, "100 rows"),
    "a long explanation": ({"texts": ["secret " * 40_000], "explain": True}, 413, "262,144 bytes"),
}


@pytest.mark.parametrize("name", MALFORMED)
def test_a_bad_body_gets_a_short_reason_that_quotes_no_text(service_of, name):
    body, expected, reason = MALFORMED[name]
    status, answer = service_of("plain").post(body)
    assert status == expected and reason in answer["error"]
    assert len(answer["error"]) < 200 and "secret" not in answer["error"]


def test_a_model_of_several_columns_names_what_it_needs(service_of):
    service = service_of("columns")
    for body, reason in [
        ({"texts": ["a"]}, "'rows', each an object with '_subject', 'model_config', '渠道'"),
        ({"rows": [ROW, {"_subject": "a", "model_config": "b"}]}, "rows[1] lacks the model's column '渠道'"),
        ({"rows": [ROW | {"渠道": ["web"]}]}, "rows[0]['渠道'] must be a string, a finite number, a boolean or null"),
        (json.dumps({"rows": [ROW]}).replace('"web"', "1e999").encode(), "a finite number"),
    ]:
        status, answer = service.post(body)
        assert status == 422 and reason in answer["error"]


@pytest.mark.parametrize(
    "marks", ["\u0301" * 10**5 + "\u0316" * 10**5, "\u0f73\u00ad" * 10**5], ids=["piled", "parted"]
)
def test_a_long_run_of_marks_is_answered(service_of, model_path, marks):
    for kind, row in ("plain", {"text": f"a{marks}"}), ("columns", dict.fromkeys(ROW, f"a{marks}")):
        [answer] = service_of(kind).predict(rows=[row])
        assert answer["confidence"] == pytest.approx(load(model_path(kind)).predict_proba([row]).max(), abs=1e-7)
        assert service_of(kind).predict(rows=[{name: cell[:9999] for name, cell in row.items()}], explain=True)


def test_many_classes_leave_room_for_fewer_rows(service_of):
    service = service_of("wide")
    assert len(service.predict(texts=["a"] * 5000)) == 5000
    status, answer = service.post({"texts": ["a"] * 5001})
    assert status == 413 and "at most 5,000 rows" in answer["error"]


@pytest.mark.parametrize("chunked", [False, True])
def test_the_limit_on_a_body_is_exact(service_of, chunked):
    def post(size):
        body = b'{"texts": ["a"]}'.ljust(size)
        return service_of("plain").post(iter([body[:9], body[9:]]) if chunked else body)

    assert post(LIMIT)[0] == 200
    status, answer = post(LIMIT + 1)
    assert status == 413 and "4,194,304 bytes" in answer["error"]


def test_a_long_body_is_refused_before_its_end(service_of):
    chunked = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
    for start in (head(10**12), chunked + b"%x\r\n" % (2 * LIMIT) + b" " * (LIMIT + 1)):
        with service_of("plain").connect() as connection:
            connection.sendall(start)
            assert answer_on(connection)[0] == 413


def test_endless_headers_are_cut_off(service_of):
    reply = b""
    with service_of("plain").connect() as connection, suppress(ConnectionError):
        connection.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\nX: " + b"a" * 2**23 + b"\r\n\r\n")
        reply = connection.recv(12)
    assert reply in (b"", b"HTTP/1.1 400", b"HTTP/1.1 431")


def test_a_caller_that_offers_http_2_is_answered(service_of):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""}  # As Java's client does
    assert service_of("plain").send("POST", "/predict", b'{"texts": ["a"]}', offer)[0] == 200


@pytest.mark.parametrize(("path", "expected"), [("/", 404), ("/docs", 404), ("/predict/", 404), ("/predict", 405)])
def test_a_wrong_route_lists_the_right_ones(service_of, path, expected):
    status, answer = service_of("plain").send("GET", path)
    assert status == expected and "POST /predict" in answer["error"]


def test_a_stalled_upload_holds_its_memory_only_for_a_while(model_path):
    prelude = "from textlogit.service import limits; limits.MAX_HELD_BYTES, limits.UPLOAD_SECONDS = 1000, 2"
    body = b'{"texts": ["a"]}'.ljust(600)
    with serving(model_path("plain"), prelude) as service, service.begin(601) as stalled:
        stalled.sendall(body)
        service.get("/health")  # By now it has read those bytes.
        assert service.post(body)[0] == 503
        assert answer_on(stalled)[0] == 408
        assert [service.post(body)[0] for _ in range(3)] == [200] * 3
