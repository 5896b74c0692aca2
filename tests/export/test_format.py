"""The test vectors of docs/format.md hold for the library."""

import json
import re
import zlib
from pathlib import Path

import numpy as np
import pytest

from textlogit.arrays.strings import Strings
from textlogit.arrays.vocabulary import Vocabulary
from textlogit.data.inputs import Inputs
from textlogit.export import classifier
from textlogit.features.block import count_features
from textlogit.features.readings import Reading
from textlogit.inference.head import OneLabelHead, SeveralLabelsHead, Threshold
from textlogit.inference.packing import pack
from textlogit.settings.params import Ngrams, Preprocess
from textlogit.text.tokenized import category_tokens, tokenize_inputs
from textlogit.text.tokenizers import tokenize
from textlogit.text.tokens import Tokens

PAGE = (Path(__file__).parents[2] / "docs/format.md").read_text(encoding="utf-8")


def vectors(heading):
    [lines] = re.findall(rf"### {heading}\n.*?```json\n(.+?)```", PAGE, re.DOTALL)
    return pytest.mark.parametrize("vector", list(map(json.loads, lines.splitlines())))


def without(vector, *keys):
    return {key: tuple(own) if isinstance(own, list) else own for key, own in vector.items() if key not in keys}


def hexadecimal(keys):
    return [f"{key:016x}" for key in keys.tolist()]


@vectors("Planes to arrays")
def test_packing(vector):
    planes = pack({"a": np.array(vector["numbers"], vector["type"])})[1]
    assert {name[2:]: zlib.decompress(plane).hex() for name, plane in planes.items()} == vector["planes"]


@vectors("Texts to tokens")
def test_tokens(vector):
    settings = without(vector, "text", "tokens")
    assert tokenize(Strings.of([vector["text"]]), Preprocess(**settings)).to_lists() == [vector["tokens"]]
    assert classifier.Tokenizer(**settings)(vector["text"]) == vector["tokens"]


@vectors("Categories to tokens")
def test_categories(vector):
    assert category_tokens(Strings.of([vector["value"]])).to_lists() == [vector["tokens"]]
    assert classifier.category_tokens(vector["value"]) == vector["tokens"]


@vectors("Tokens to keys")
def test_keys(vector):
    inputs = Inputs((Strings.of([vector["token"]]),), (Strings.of([vector.get("value", "")]),))
    tokens = Reading("cross" if "value" in vector else "texts").tokens(tokenize_inputs(inputs, Preprocess()))
    assert hexadecimal(tokens.keys) == [vector["key"]]


@vectors("N-grams to keys")
def test_ngrams(vector):
    vocabulary = Vocabulary(key_bits=vector["key_bits"])
    ngrams = Ngrams(**without(vector, "tokens", "key_bits", "keys"))
    count_features(ngrams, Tokens.of([vector["tokens"]]), vocabulary, grow=True)
    assert sorted(hexadecimal(vocabulary.keys)) == vector["keys"]


@vectors("Scores to answers")
def test_heads(vector):
    fields = without(vector, "scores", "promised", "probabilities", "labels")
    fields = {key: np.float32(own) if isinstance(own, tuple) else own for key, own in fields.items()}
    promised = tuple(Threshold("precision", label, 0.9, least) for label, least in vector.get("promised", []))
    kind = SeveralLabelsHead if "curve" in vector else OneLabelHead
    head = kind(np.arange(len(vector["probabilities"])), promised=promised, **fields)
    scores = np.float32([vector["scores"]])
    np.testing.assert_allclose(head.probabilities(scores), [vector["probabilities"]], rtol=0, atol=1e-5)
    assert head.answer(scores).to_lists() == [vector["labels"]]
