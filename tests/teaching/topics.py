"""Texts on three topics, and a small real encoder that knows the topic of each word. Spellings tell nothing."""

import csv
import json

import numpy as np

from tests.encoder import tiny

LABELS = ["red", "green", "blue"]
_DIMENSIONS = 16
_RANDOM = np.random.default_rng(0)
_SPELLINGS = np.array(["".join(_RANDOM.choice(list("bcdfghjklmnpqrstvwxz"), 6)) for _ in range(4 * 70)]).reshape(4, -1)
USED, UNUSED, FILLERS = _SPELLINGS[:3, :60], _SPELLINGS[:3, 60:], _SPELLINGS[3, :20]  # No text has an unused word.


def texts_and_labels(rows, seed=0):
    """Each text has three words of its topic and three of none."""
    random, topics = np.random.default_rng([seed, 1]), np.arange(rows) % len(LABELS)
    words = (np.append(random.choice(USED[topic], 3), random.choice(FILLERS, 3)) for topic in topics)
    return [" ".join(random.permutation(own)) for own in words], [LABELS[topic] for topic in topics]


def partly_labelled(labelled=45, unlabelled=150):
    texts, labels = texts_and_labels(labelled + unlabelled)
    return texts, labels[:labelled] + [None] * unlabelled


def write_csv(path, **columns):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])


def write_teacher(folder, seed=0, knows_topics=True):
    """The encoder looks each word up in a table. Return the folder as a string."""
    from onnx import TensorProto, helper, numpy_helper

    words = ["[UNK]", *_SPELLINGS.ravel().tolist()]
    table = np.random.default_rng([seed, 2]).normal(0, 0.15, (len(words), _DIMENSIONS)).astype(np.float32)
    if knows_topics:
        table[1:, :3] += np.repeat(np.eye(4)[:, :3], _SPELLINGS.shape[1], axis=0)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "topics",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, None)],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(table, "table")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    tokenizer = json.loads(tiny.model_files()["tokenizer.json"])
    tokenizer["model"] |= {"vocab": {word: at for at, word in enumerate(words)}, "unk_token": words[0]}
    return tiny.write(
        folder, {"model.onnx": model.SerializeToString(), "tokenizer.json": json.dumps(tokenizer).encode()}
    )
