"""The service answers as the commands do, and as its description says."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from tests.encoder import tiny
from tests.service.running import serving
from textlogit import load
from textlogit.cli.main import build_parser

pytestmark = pytest.mark.slow
KINDS = ["plain", "tags", "careful tags", "columns", "wide"]
ODD_TEXTS = ["", " ", "你好 👍🏽 STRASSE", "a\0b", "\u0301" * 100, "\u0316" * 100, 'say "x"\n\\']


@pytest.fixture
def rows_for(make_texts, tickets):
    texts = make_texts(100, signal=0.15, seed=5)[0] + ODD_TEXTS
    return lambda kind: tickets(100, seed=5)[0] if kind == "columns" else [{"text": text} for text in texts]


def run(*line):
    arguments = build_parser().parse_args(list(map(str, line)))
    import_module(f"textlogit.cli.{arguments.command}").run(arguments)


def fits(description, part, value):
    schema = part["content"]["application/json"]["schema"] | {"components": description["components"]}
    return Draft202012Validator(schema).is_valid(value)


@pytest.mark.parametrize("kind", KINDS)
def test_the_answers_are_those_of_textlogit_predict(kind, service_of, model_path, rows_for, tmp_path):
    rows, service = rows_for(kind), service_of(kind)
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    run("predict", model_path(kind), tmp_path / "in.jsonl", "-o", tmp_path / "out.jsonl", "--probabilities")
    lines = list(map(json.loads, (tmp_path / "out.jsonl").read_bytes().splitlines()))
    expected = [{key: line[key] for key in ("prediction", "confidence")} for line in lines]
    assert service.predict(rows=rows) == expected
    assert [service.predict(rows=[row | {"id": [1]}])[0] for row in rows] == expected  # These skip the threads.
    if kind != "columns":
        assert service.predict(texts=[row["text"] for row in rows]) == expected
    chances = [answer["probabilities"].items() for answer in service.predict(rows=rows, probabilities=True)]
    assert [{f"probability_{label}": chance for label, chance in own} for own in chances] == [
        {key: value for key, value in line.items() if key.startswith("probability_")} for line in lines
    ]
    types = {"plain": {str}, "tags": {list}, "careful tags": {list, type(None)}, "columns": {str, type(None)}}
    assert {type(answer["prediction"]) for answer in expected} == types.get(kind, {str})


@pytest.mark.parametrize("kind", KINDS)
def test_the_explanations_are_those_of_textlogit_explain(kind, service_of, model_path, rows_for, capsys):
    rows = [{name: str(cell) for name, cell in row.items()} for row in rows_for(kind)[:4]]
    for row, answer in zip(rows, service_of(kind).predict(rows=rows, explain=True), strict=True):
        run("explain", model_path(kind), *row.values(), "--json")
        expected = json.loads(capsys.readouterr().out)
        del expected["predicted"]
        assert answer["explanation"] == expected | {"label": str(expected["label"])}


def test_no_rows_get_no_predictions(service_of):
    assert service_of("plain").predict(texts=[]) == service_of("columns").predict(rows=[], explain=True) == []


def test_callers_at_the_same_time_each_get_their_own_answers(service_of, model_path, make_texts):
    batches = [make_texts(size, seed=seed)[0] for seed, size in enumerate([1, 300, 5, 900] * 4)]
    service, model = service_of("plain"), load(model_path("plain"))
    with ThreadPoolExecutor(8) as pool:
        for texts, answers in zip(batches, pool.map(lambda own: service.predict(texts=own), batches), strict=True):
            expected = model.predict_proba(texts).max(axis=1)
            assert [answer["confidence"] for answer in answers] == pytest.approx(expected, abs=1e-7)


def test_the_card_has_the_labels_the_columns_and_the_checksum(service_of, model_path):
    assert service_of("columns").get("/model") == {
        "labels": ["class 00", "class 01", "class 02"],
        "columns": {"texts": ["_subject", "model_config"], "categories": ["渠道"]},
        "several_labels": False,
        "may_abstain": True,
        "checksum": hashlib.sha256(model_path("columns").read_bytes()).hexdigest(),
        "limits": {"body_bytes": 4194304, "rows": 10000, "explained_body_bytes": 262144, "explained_rows": 100},
    }


@pytest.mark.parametrize("kind", KINDS)
def test_the_description_fits_what_is_taken_and_what_is_answered(kind, service_of, rows_for):
    service, rows = service_of(kind), rows_for(kind)[:30]
    description = service.get("/openapi.json")
    assert set(description["paths"]) == {"/predict", "/health", "/model"}
    for path in ("/health", "/model"):
        assert fits(description, description["paths"][path]["get"]["responses"]["200"], service.get(path))
    predict = description["paths"]["/predict"]["post"]
    bodies = [{"rows": rows}, {"rows": rows, "probabilities": True, "explain": True}, {"texts": ["a"]}, {"texts": [1]}]
    bodies += [{}, {"rows": [{}]}, {"rows": [dict.fromkeys(rows[0])]}, {"rows": [], "texts": []}, {"rows": [], "x": 1}]
    for body in [*bodies, {"texts": [""] * 10_001}]:
        status, answer = service.post(body)
        assert fits(description, predict["requestBody"], body) == (status == 200)
        assert fits(description, predict["responses"][str(status)], answer)
    assert not fits(description, predict["responses"]["200"], {"predictions": [{"prediction": "?", "confidence": 1}]})


def test_a_model_with_an_encoder_has_a_lower_limit_and_sends_no_text_to_a_cluster(extra, tmp_path):
    texts, model = (
        ["good", "bad film", "a good one"],
        load(Path(__file__).parents[1] / "inference/format1/encoder.safetensors"),
    )
    encoder = replace(model.scorer.encoder, name=tiny.write(tmp_path / "encoder", tiny.model_files()))
    model = replace(model, scorer=replace(model.scorer, encoder=encoder))
    model.save(tmp_path / "model")
    with serving(tmp_path / "model", DASK_SCHEDULER_ADDRESS="no-such-protocol://") as service:
        answers = service.predict(texts=texts, explain=True)
        assert service.post({"texts": ["a" * 2**18]})[0] == 413
    assert [own["confidence"] for own in answers] == pytest.approx(model.predict_proba(texts).max(axis=1), abs=1e-7)
    assert [own["explanation"]["encoder"] for own in answers] == [model.explain(text).encoder for text in texts]
