"""The peers, tuned as a careful user would: choose on validation, then refit on train plus validation.

This file imports neither textlogit nor a peer that is not asked for, so it also serves as the peers' whole programs:

    python benchmarks/peers.py scikit-learn|fastText TABLE.csv MODEL
    python benchmarks/peers.py predict MODEL TABLE.csv OUT.csv
"""

import csv
import pickle
import random
import re
import sys
import tempfile
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

TOKEN = r"[\u4e00-\u9fff]|\w+|[^\w\s]"
Parts = Sequence[list[str]]  # Train, validation and test


def tfidf_union() -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_union

    return make_union(
        TfidfVectorizer(token_pattern=TOKEN, ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )


def tuned_scikit_learn(texts: Parts, labels: Parts) -> Any:
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    def best_c() -> float:  # A function, so that its matrices are freed before the refit.
        train, validation = union.fit_transform(texts[0]), union.transform(texts[1])
        return max([0.03, 0.1, 0.3, 1], key=lambda c: LinearSVC(C=c).fit(train, labels[0]).score(validation, labels[1]))

    union = tfidf_union()
    return make_pipeline(union, LinearSVC(C=best_c())).fit(texts[0] + texts[1], labels[0] + labels[1])


def spaced(texts: list[str]) -> list[str]:
    """Return the texts as fastText wants them: lower-cased tokens with spaces between."""
    find = re.compile(TOKEN).findall
    return [" ".join(find(text.lower())) for text in texts]


def write_fasttext_rows(path: Path, lines: list[str], labels: Iterable[Iterable[int]]) -> None:
    marks = ("".join(f"__label__{number} " for number in numbers) for numbers in labels)
    rows = [f"{mark}{line}\n" for mark, line in zip(marks, lines, strict=True)]
    random.Random(0).shuffle(rows)
    path.write_text("".join(rows), encoding="utf-8")


def train_fasttext(lines: list[str], labels: Iterable[Iterable[int]], **settings: Any) -> Any:
    """Train on shuffled rows, with word bigrams and two threads. `labels` has the numbers of each row's labels."""
    import fasttext

    with tempfile.TemporaryDirectory() as folder:
        write_fasttext_rows(path := Path(folder, "rows.txt"), lines, labels)
        return fasttext.train_supervised(str(path), wordNgrams=2, thread=2, verbose=0, **settings)


class FastText:
    def __init__(self, lines: list[str], labels: list[str], rate: float, epochs: int, **settings: Any) -> None:
        self.classes = sorted(set(labels))
        numbers = {label: number for number, label in enumerate(self.classes)}
        self.model = train_fasttext(lines, ([numbers[label]] for label in labels), lr=rate, epoch=epochs, **settings)

    def right(self, lines: list[str], labels: list[str]) -> float:
        answers = (self.classes[int(top[0].removeprefix("__label__"))] for top in self.model.predict(lines)[0])
        return sum(answer == label for answer, label in zip(answers, labels, strict=True)) / len(labels)

    def score(self, texts: list[str], labels: list[str]) -> float:
        return self.right(spaced(texts), labels)


def tuned_fasttext(texts: Parts, labels: Parts) -> FastText:
    train, validation = spaced(texts[0]), spaced(texts[1])
    best = max(product([0.1, 0.7], [5, 25]), key=lambda s: FastText(train, labels[0], *s).right(validation, labels[1]))
    return FastText(train + validation, labels[0] + labels[1], *best)


def _read(path: str) -> list[dict[str, str]]:
    csv.field_size_limit(2**30)
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _train(peer: str, table: str, output: str) -> None:
    rows = _read(table)
    texts, labels = (
        [[row[column] for row in rows if row["split"] == part] for part in ("train", "validation", "test")]
        for column in ("text", "label")
    )
    if peer == "fastText":
        model = tuned_fasttext(texts, labels)
        model.model.save_model(output)
    else:
        model = tuned_scikit_learn(texts, labels)
        Path(output).write_bytes(pickle.dumps(model))
    print(model.score(texts[2], labels[2]))


def _predict(model: str, table: str, output: str) -> None:
    texts = [row["text"] for row in _read(table)]
    with Path(output).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(zip(texts, pickle.loads(Path(model).read_bytes()).predict(texts), strict=True))


if __name__ == "__main__":
    _predict(*sys.argv[2:]) if sys.argv[1] == "predict" else _train(*sys.argv[1:])
