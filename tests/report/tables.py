"""Small tables with planted words, and their reports."""

from dataclasses import replace

import numpy as np

from textlogit.arrays.strings import Strings
from textlogit.audit.results import Audit, Conflicts, Noise
from textlogit.data.examples import Examples
from textlogit.data.inputs import Inputs
from textlogit.data.python_labels import as_targets
from textlogit.evaluation.evaluate import evaluate
from textlogit.report.page import write_report
from textlogit.text.dataset import prepare
from textlogit.training.defaults import small_grid
from textlogit.training.fitting import fit

NOTHING_FOUND = Audit([], (), None, None, Conflicts(0, 0), (), Noise(None, None, None, False, 1, None))


def table(labels, rows, wrong=0.1, words=3):
    """Each text has one of its class's words among common ones, and some texts have another class's."""
    random = np.random.default_rng(0)
    y = np.arange(rows) % len(labels)
    topics = np.where(random.random(rows) < wrong, (y + 1) % len(labels), y)
    numbers = topics * words + random.integers(words, size=rows)
    texts = [f"{chr(0x4E00 + number)} Word{random.integers(30)} and w{random.integers(30)}" for number in numbers]
    return texts, [labels[at] for at in y]


def tagged(tags, rows):
    """Each text names its one to three tags. In a fifth of them, one of those words is another tag's."""
    random, texts, labels = np.random.default_rng(0), [], []
    for _ in range(rows):
        own = random.choice(tags, random.integers(1, 4), replace=False)
        named = [random.integers(tags), *own[1:]] if random.random() < 0.2 else own
        texts.append(" and ".join(f"thing{tag}" for tag in named) + f" w{random.integers(300)}")
        labels.append([f"tag-{tag}" for tag in own])
    return texts, labels


def examples_of(texts, labels, **details):
    return Examples(Inputs((Strings.of(texts),)), as_targets(labels), **details)


def fitted(examples, **changes):
    params = replace(small_grid(examples=examples), **changes)
    return fit(prepare(examples, params), params, for_report=True)


def written(path, done, audit=NOTHING_FOUND):
    write_report(path, done, evaluate(done.model, done.dataset), audit)
    return path
