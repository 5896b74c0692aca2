"""How the models in this folder, and their probabilities, were made. They stand for users' files: never run it again.

It needs the code of release 0.1.0 (commit c915926). From the repository's root:

    PYTHONPATH=CHECKOUT_OF_THE_RELEASE python tests/inference/format1/make.py
"""

import json
import runpy
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from textlogit.common.params import Features, Kind, Params, Preprocess, Split, Train
from textlogit.model.fitting import fit
from textlogit.text.strings import Strings

import textlogit
from textlogit.text.dataset import prepare

HERE = Path(__file__).parent
WORDS = {
    "bad": ["bad", "SIKICI", "STRASSE", "boring", "差", ":(", "the"],
    "good": ["good", "İYİ", "Straße", "running", "好", ":)", "#ad"],
    "mixed": ["sıkıcı", "iyi", "so", "ponies", "café", "!", "isn’t"],
}
TEXTS = [
    "",
    "unknown",
    "good good GOOD",
    "bad good",
    "İYİ",
    "iyi",
    "SIKICI film",
    "sıkıcı film",
    "Straße",
    "STRASSE",
    "the ponies were running, and bored!",
    "RT @someone: sooooo good :( #ad https://example.com/a",
    "不好吃 👍🏽 Cafe\u0301 ｇｏｏｄ isn't",
]
KINDS = [
    Kind("binary", (1, 1), 0, (2, 2)),
    Kind("counts", (1, 2), min_df=2),
    Kind("class_counts"),
    Kind("class_shares", (1, 1), 0, (3, 3)),
    Kind("tfidf", (1, 2), 0, (2, 3), top_k=80),
    Kind("relevance", (1, 2), 2, (3, 4), min_df=3, naive_bayes=0.3),
]
OPTIONS = [
    {},
    {"stem": True, "stop_words": True},
    {"remove_tokens": (":(", "İYİ", "Straße")},
    {"clean_tweets": True, "drop_punctuation": True},
]


def train(kind, preprocess, classes):
    random, names = np.random.default_rng(0), list(WORDS)[:classes]
    y = np.arange(90, dtype=np.int32) % classes
    anything = [word for words in WORDS.values() for word in words]
    texts = [" ".join([*random.choice(WORDS[names[label]], 2), *random.choice(anything, 2)]) for label in y]
    settings = Train(("adagrad",), (0.1,), ("cross_entropy",))
    features = Features(("kind",), {"kind": kind})
    params = Params(split=Split(0.3, 0), preprocess=preprocess, features=features, train=settings)
    return fit(prepare(Strings.of(texts), y, np.array(names), params), params).model


def probabilities(model):
    return dict(zip(TEXTS, model.predict_proba(TEXTS).round(7).tolist(), strict=True))


def main():
    assert textlogit.__version__ == "0.1.0"
    expected = {}
    for number, (kind, tokenizer) in enumerate(product(KINDS, ["unicode", "whitespace", "tweet"])):
        # There are three tokenizers and four options, so each tokenizer meets each option.
        model = train(
            kind, Preprocess(tokenizer, **OPTIONS[number % len(OPTIONS)]), classes=2 if number % 5 == 4 else 3
        )
        model.save(path := HERE / f"{kind.weighting}-{tokenizer}.safetensors")
        expected[path.stem] = probabilities(textlogit.load(path))
    tiny = runpy.run_path(HERE.parents[1] / "encoder" / "tiny.py")
    with tempfile.TemporaryDirectory() as folder:
        kind = Kind("relevance", encoder=tiny["write"](Path(folder), tiny["model_files"]()), encoder_weights=(2.0,))
        model = train(kind, Preprocess(remove_tokens=("bad",)), classes=3)
        expected["encoder"] = probabilities(model)
    # The temporary folder's name stays out of the file.
    featurizer = replace(model.featurizer, kind=replace(kind, encoder="tiny"))
    replace(model, featurizer=featurizer, encoder=replace(model.encoder, name="tiny")).save(
        HERE / "encoder.safetensors"
    )
    lines = [f"{json.dumps(name)}: {json.dumps(own, ensure_ascii=False)}" for name, own in expected.items()]
    (HERE / "probabilities.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
