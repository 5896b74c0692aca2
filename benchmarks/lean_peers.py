"""The lean peers: what a user in a hurry runs, with no tuning. Their time starts at a Python list of raw texts."""

import multiprocessing
import random
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.peers import FastText, spaced

_PROCESSES = 2
_VOWPAL_MARKS = str.maketrans({":": "꞉", "|": "¦"})  # Its input format reserves these two.


def lean_fasttext(texts: list[str], labels: list[str]) -> FastText:
    return FastText(spaced(texts), labels, 0.5, 10, dim=10, bucket=500_000)


def seconds_in_forked_processes(peer: FastText, lines: list[str]) -> float:
    """Return how long two forked processes take to predict half of the tokenized texts each. They keep the answers."""
    fork = multiprocessing.get_context("fork")
    ready, done = fork.Barrier(_PROCESSES + 1), fork.Barrier(_PROCESSES + 1)

    def work(own: list[str]) -> None:
        own = [line.encode().decode() for line in own]  # Else each first touch of a text would copy a page.
        ready.wait()
        peer.model.predict(own)
        done.wait()

    workers = [fork.Process(target=work, args=(lines[at::_PROCESSES],)) for at in range(_PROCESSES)]
    for worker in workers:
        worker.start()
    ready.wait()
    start = time.perf_counter()
    done.wait()
    seconds = time.perf_counter() - start
    for worker in workers:
        worker.join()
    return seconds


class VowpalWabbit:
    def __init__(self, texts: list[str], labels: list[str]) -> None:
        from vowpalwabbit import Workspace

        self.classes = sorted(set(labels))
        numbers = {label: number for number, label in enumerate(self.classes, 1)}
        rows = [f"{numbers[label]} | {line}\n" for label, line in zip(labels, self._lines(texts), strict=True)]
        random.Random(0).shuffle(rows)
        settings = f"--oaa {len(numbers)} --ngram 2 -b 22 --loss_function logistic --holdout_off -c --passes 5 --quiet"
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "rows.txt")).write_text("".join(rows), encoding="utf-8")
            self.model = Workspace(arg_list=[*settings.split(), "-d", str(path)])

    def score(self, texts: list[str], labels: list[str]) -> float:
        answers = [self.classes[self.model.predict(f"| {line}") - 1] for line in self._lines(texts)]
        return float(np.mean(np.array(answers) == np.array(labels)))

    @staticmethod
    def _lines(texts: list[str]) -> list[str]:
        return [line.translate(_VOWPAL_MARKS) if ":" in line or "|" in line else line for line in spaced(texts)]


class NapkinXC:
    """A probabilistic label tree on TF-IDF of character 2–5-grams."""

    def __init__(self, texts: list[str], labels: list[str], folder: Path) -> None:
        from napkinxc.models import PLT
        from sklearn.feature_extraction.text import TfidfVectorizer

        self.classes, numbers = np.unique(labels, return_inverse=True)
        self.vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, dtype=np.float32)
        self.model = PLT(str(folder), threads=_PROCESSES, seed=1)
        self.model.fit(self.vectorizer.fit_transform(texts), [[number] for number in numbers.tolist()])

    def score(self, texts: list[str], labels: list[str]) -> float:
        best = [top[0] for top in self.model.predict(self.vectorizer.transform(texts), top_k=1)]
        return float(np.mean(self.classes[best] == np.array(labels)))


class NearestCentroid:
    """Each class is the mean of its rows' TF-IDF of words, and a text goes to the class with the highest cosine."""

    def __init__(self, texts: list[str], labels: list[str]) -> None:
        from scipy.sparse import csr_array
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.preprocessing import normalize

        self.classes, numbers = np.unique(labels, return_inverse=True)
        self.vectorizer = TfidfVectorizer()
        members = csr_array((np.ones(len(labels)), (numbers, np.arange(len(labels)))))
        self.centroids = normalize(members @ self.vectorizer.fit_transform(texts))

    def score(self, texts: list[str], labels: list[str]) -> float:
        best = (self.vectorizer.transform(texts) @ self.centroids.T).toarray().argmax(axis=1)
        return float(np.mean(self.classes[best] == np.array(labels)))
