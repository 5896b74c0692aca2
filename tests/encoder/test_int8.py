"""An encoder's products in 8-bit integers."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.encoder import tiny
from textlogit import load
from textlogit.encoder.encode import encode
from textlogit.encoder.source import identify
from textlogit.features.embedding import encoder_named

pytestmark = pytest.mark.slow
RANDOM = np.random.default_rng(0)
TABLE, WEIGHTS = RANDOM.normal(size=(3, 32)).astype(np.float32), RANDOM.normal(size=(32, 8)).astype(np.float32)


def write_product(folder, table=TABLE, weights=WEIGHTS, opset=17, is_external=False, has_branch=False):
    """The encoder looks a word up and multiplies it by the weights. A branch adds the same product once more."""
    import onnx
    from onnx import TensorProto, helper, numpy_helper

    def floats(name):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, None)

    nodes = [helper.make_node("Gather", ["table", "input_ids"], ["rows"])]
    nodes.append(helper.make_node("MatMul", ["rows", "weights"], ["first" if has_branch else "last_hidden_state"]))
    tensors = {"table": table, "weights": weights}
    if has_branch:
        branch = helper.make_graph([helper.make_node("MatMul", ["rows", "weights"], ["b"])], "b", [], [floats("b")])
        nodes.append(helper.make_node("If", ["yes"], ["second"], then_branch=branch, else_branch=branch))
        nodes.append(helper.make_node("Add", ["first", "second"], ["last_hidden_state"]))
        tensors["yes"] = np.array(True)
    ids = helper.make_tensor_value_info("input_ids", TensorProto.INT64, None)
    initializers = [numpy_helper.from_array(values, name) for name, values in tensors.items()]
    graph = helper.make_graph(nodes, "product", [ids], [floats("last_hidden_state")], initializers)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8)
    tiny.write(folder, {"tokenizer.json": tiny.model_files()["tokenizer.json"]})
    onnx.save(model, folder / "model.onnx", save_as_external_data=is_external, location="all.bin", size_threshold=0)
    return str(folder)


def directions(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_minilm_runs_in_int8_close_to_sentence_transformers(minilm, reference):
    encoder = encoder_named(f"{minilm.name}@{minilm.revision}")
    assert encoder == replace(minilm, int8=True)
    cosines = (encode(encoder, reference["texts"].tolist()) * reference["mean"]).sum(axis=1)
    assert cosines.min() > 0.97 and 0.99 < cosines.mean() < 0.99999


def test_a_vector_has_the_same_bytes_in_any_batch(minilm):
    words, encoder = ["good", "bad", "soup", "late", "bank", "!", "the"], replace(minilm, int8=True)
    texts = [" ".join(own) for own in np.random.default_rng(0).choice(words, (30, 4))]
    np.testing.assert_array_equal(encode(encoder, texts), np.vstack([encode(encoder, [text]) for text in texts]))


@pytest.mark.parametrize("options", [{}, {"opset": 18}, {"is_external": True}], ids=str)
def test_the_product_is_near_numpys_for_tokens_of_any_size(extra, tmp_path, options):
    table = TABLE * np.float32([[1e-4], [1], [1e4]])
    encoder = replace(identify(write_product(tmp_path, table, **options)), int8=True)
    errors = np.abs(encode(encoder, ["a", "good", "bad"]) - directions(table @ WEIGHTS))
    assert 1e-5 < errors.max() < 0.02


def test_an_encoder_that_rounding_spoils_stays_in_float32(extra, tmp_path):
    table, weights = TABLE.copy(), WEIGHTS.copy()
    table[:, 0], weights[0] = 1e4, 0  # One large value leaves no steps for those that count.
    encoder = encoder_named(write_product(tmp_path, table, weights))
    assert not encoder.int8
    np.testing.assert_allclose(encode(encoder, tiny.WORDS), directions(table @ weights), atol=1e-5)


def test_so_does_one_whose_rewritten_graph_does_not_load(extra, tmp_path):
    encoder = encoder_named(write_product(tmp_path, has_branch=True))
    assert not encoder.int8
    np.testing.assert_allclose(encode(encoder, tiny.WORDS), directions(TABLE @ WEIGHTS), atol=1e-5)


def test_so_do_one_without_products_and_that_of_a_format_1_model(extra, tmp_path):
    assert not encoder_named(tiny.write(tmp_path, tiny.model_files())).int8
    load(Path(__file__).parents[1] / "inference/format1/encoder.safetensors").save(tmp_path / "again")
    assert load(tmp_path / "again").scorer.encoder.int8 is False
