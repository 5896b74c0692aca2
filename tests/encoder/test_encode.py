import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from textlogit.encoder.encode import encode
from textlogit.encoder.source import identify
from textlogit.errors import InputError

pytestmark = pytest.mark.slow
WORDS = ["good", "bad", "soup", "late", "team", "never", "bank", "card", "film", "rain"]


def random_texts(count):
    rng = np.random.default_rng(0)
    return [" ".join(rng.choice(WORDS, rng.integers(1, 6))) for _ in range(count)]


def recording(batches):
    def recording_map(function, items):
        batches.extend(items)
        return map(function, items)

    return recording_map


def test_vectors_match_sentence_transformers(minilm, reference):
    vectors = encode(minilm, reference["texts"].tolist())
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, reference["mean"], rtol=0, atol=2e-6)


@pytest.mark.parametrize(
    ("mode", "config"),
    [
        ("cls", {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}),
        ("max", {"pooling_mode_max_tokens": True}),
        ("lasttoken", {"pooling_mode": "lasttoken"}),
    ],
)
def test_follows_the_models_pooling(make_folder, reference, mode, config):
    encoder = identify(str(make_folder({"1_Pooling/config.json": config})))
    np.testing.assert_allclose(encode(encoder, reference["texts"][:2].tolist()), reference[mode], rtol=0, atol=2e-6)


def test_a_long_text_is_the_weighted_mean_of_its_windows(make_folder, reference):
    encoder = identify(str(make_folder({"sentence_bert_config.json": {"max_seq_length": 8}})))
    expected = np.array([5 + 2, 6 + 2]) @ reference["part_means"]
    (vector,) = encode(encoder, [" ".join(reference["parts"])])
    np.testing.assert_allclose(vector, expected / np.linalg.norm(expected), rtol=0, atol=2e-6)


def test_windows_cover_each_token_once_within_the_limit(minilm):
    batches = []
    encode(minilm, ["rain " * 1021], recording(batches))
    assert sorted(len(window) for batch in batches for window in batch) == [340 + 2, 340 + 2, 341 + 2]


def test_no_texts_give_no_rows(minilm):
    assert encode(minilm, []).shape == (0, 384)


def test_each_distinct_text_is_encoded_once_without_padding(minilm):
    batches = []
    vectors = encode(minilm, ["good", "bad soup", "good", "late", "bad soup"], recording(batches))
    assert [batch.shape for batch in batches] == [(1, 4), (2, 3)]
    np.testing.assert_array_equal(vectors[[0, 1]], vectors[[2, 4]])


@pytest.mark.parametrize("graph", ["onnx/model.onnx", "onnx/model_quantized.onnx"])
def test_a_vector_does_not_depend_on_its_batch(minilm, make_folder, graph):
    from huggingface_hub import hf_hub_download

    file = Path(hf_hub_download(minilm.name, graph, revision=minilm.revision))
    encoder = identify(str(make_folder({"onnx/model.onnx": file})))
    texts = random_texts(40)
    alone = np.vstack([encode(encoder, [text]) for text in texts])
    np.testing.assert_allclose(encode(encoder, texts), alone, rtol=0, atol=1e-6)


def test_threads_and_processes_give_the_same_bytes(minilm):
    texts = random_texts(100)
    expected = encode(minilm, texts)
    for pool in (ThreadPoolExecutor(3), ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))):
        with pool:
            np.testing.assert_array_equal(encode(minilm, texts, pool.map), expected)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"modules.json": [{"type": "sentence_transformers.models.Dense", "path": "2_Dense"}]}, "models.Dense"),
        ({"modules.json": [{"type": "custom.Transformer", "path": ""}]}, "custom.Transformer"),
        ({"modules.json": [{"type": "sentence_transformers.models.Pooling", "path": "1_Pooling"}]}, "not described"),
        ({"1_Pooling/config.json": {"pooling_mode": ["cls", "mean"]}}, r"pooling cls\+mean"),
        ({"config_sentence_transformers.json": {"prompts": {"q": "q: "}, "default_prompt_name": "q"}}, "prompt"),
        ({"config.json": b"{"}, "config.json .* is damaged"),
        ({"tokenizer.json": b"{}"}, "cannot use the tokenizer.json"),
        ({"onnx/model.onnx": b"half a download"}, "cannot use the ONNX file"),
    ],
)
def test_refuses_what_it_cannot_follow(make_folder, changes, message):
    with pytest.raises(InputError, match=message):
        encode(identify(str(make_folder(changes))), ["good"])


def test_telemetry_is_off_before_onnx_runtime_is_imported(minilm):
    script = f"""
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
from textlogit.encoder.encode import EncoderId, encode
encode({minilm!r}, ["good"])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["1"]
