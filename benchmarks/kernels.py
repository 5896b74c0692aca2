"""The counter and the descent loop beside scikit-learn's, and beside what the machine can do."""

import warnings
from collections import deque
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import SGDClassifier

from benchmarks import peers
from benchmarks.measure import Ratio, Section, Table, duration, largest, timed
from textlogit.data.inputs import Columns
from textlogit.data.python_inputs import as_inputs
from textlogit.data.python_labels import as_targets
from textlogit.features.fitting import fit_features
from textlogit.features.matrix import Matrix
from textlogit.features.splits import Part, Splits
from textlogit.features.statistics import Supervision
from textlogit.features.streamed import whole
from textlogit.kernels.optimizers import LONE_ADAGRAD
from textlogit.settings.params import KINDS, Preprocess, Selection, Train
from textlogit.text.tokenized import tokenize_inputs
from textlogit.training.descent import descend, sizes_of
from textlogit.training.grid import train_grid
from textlogit.training.runs import Run
from textlogit.training.sweep import SweepSettings

_EPOCHS = 5


def kernels(tables: list[Table], scratch: Path) -> list[Section]:
    table = largest(tables)
    texts, targets = table.all_texts, as_targets(table.all_labels)

    def featurize(kind: str) -> Matrix:
        tokenized = tokenize_inputs(as_inputs(texts, Columns()), Preprocess())
        return whole(fit_features(KINDS[kind].ngrams, Selection(), tokenized, Supervision(targets))[1])

    counting, matrix = timed(lambda: featurize("bigrams"), 5)
    their_counting, counts = timed(
        lambda: CountVectorizer(token_pattern=peers.TOKEN, ngram_range=(1, 2)).fit_transform(texts)
    )
    weighting, their_weighting = (
        timed(lambda: featurize("tfidf"), 5)[0],
        timed(lambda: peers.tfidf_union().fit_transform(texts))[0],
    )
    settings = Train(optimizers=("sgd",), losses=("cross_entropy",), epochs=_EPOCHS)
    sweep = SweepSettings("bigrams", settings, 0, with_curves=False, keep_outputs=False)
    # One validation row keeps the scoring of runs, which the peer does not do, out of the time.
    first = np.arange(1)
    splits = Splits(Part(matrix, targets), Part(matrix.take(first), targets.take(first)), None)
    sweeping = timed(lambda: train_grid(splits, KINDS["bigrams"], sweep), 5)[0]
    same = csr_matrix((matrix.direct.data, matrix.direct.indices, matrix.direct.indptr), copy=True)
    their_sweeping = timed(lambda: [_sgd(same, targets.y, rate) for rate in settings.learning_rates])[0]
    method = (
        f"On all {len(texts):,} rows of `{table.name}`. Counting starts from a Python list and includes tokenizing; it "
        f"finds {matrix.width:,} n-grams and {len(matrix.direct.data):,} entries, and scikit-learn finds "
        f"{counts.shape[1]:,} and {counts.nnz:,}. The sweep is {_EPOCHS} epochs of stochastic descent on the log-loss "
        "of that matrix, at seven constant rates, with no penalty."
    )
    ratios = [
        Ratio("word 1–2-gram counts", "`CountVectorizer`", counting, their_counting, 20),
        Ratio("word and character TF-IDF", "`TfidfVectorizer`", weighting, their_weighting, 20),
        Ratio("seven learning rates, same updates", "a loop over `SGDClassifier`", sweeping, their_sweeping, 15),
    ]
    return [
        Section("Counting and sweeping", method, ratios=ratios),
        _roofline(featurize("relevance"), Supervision(targets)),
    ]


def _sgd(matrix: csr_matrix, y: np.ndarray, rate: float) -> SGDClassifier:
    model = SGDClassifier("log_loss", penalty=None, learning_rate="constant", eta0=rate, max_iter=_EPOCHS, tol=None)
    with warnings.catch_warnings(action="ignore"):
        return model.fit(matrix, y)


def _roofline(matrix: Matrix, supervision: Supervision) -> Section:
    """Set the loop's traffic beside the plainest code that moves the same bytes."""
    run = Run("adagrad", "squared_error", 1, _EPOCHS * len(matrix), 0.1)  # With this loss, every row makes an update.
    seconds = timed(lambda: deque(descend(matrix, supervision, [run], Train(), 0), maxlen=0))[0]
    spelling_entries = np.diff(matrix.spellings.indptr)[matrix.words.indices].sum()
    entries = _EPOCHS * (len(matrix.direct.data) + int(spelling_entries) + len(matrix))
    sizes = sizes_of(matrix, supervision.targets.outputs.scores, [run])
    width = LONE_ADAGRAD.start(sizes, matrix.direct.data.dtype).table.shape[1]
    moved = entries * (8 + 4 * sizes.width + 8 * width)
    state = np.ones((matrix.columns + 1) * width, np.float32)
    bandwidth = 2 * state.nbytes / timed(lambda: np.negative(state, out=state), 20)[0]
    rows = [
        ["", "one thread"],
        ["time per matrix entry", f"{seconds / entries * 1e9:.2f} ns"],
        ["bytes moved by the loop", f"{moved / seconds / 1e9:.0f} GB/s"],
        [
            f"bytes moved by NumPy, rewriting the {state.nbytes / 1e6:.0f} MB of weights in order",
            f"{bandwidth / 1e9:.0f} GB/s",
        ],
        ["share of that bandwidth", f"{moved / seconds / bandwidth:.0%}"],
    ]
    method = (
        f"One AdaGrad run on the `relevance` matrix of the same table ({duration(seconds)}). For each entry the loop "
        "reads its column and value, reads the feature's weights, and then reads and writes them and their sums. That "
        "is under one arithmetic operation per byte, at scattered addresses, so memory is the limit."
    )
    return Section("The descent loop and the machine", method, rows)
