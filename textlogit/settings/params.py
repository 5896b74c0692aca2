"""Every setting, with its type and its default. `params.yaml` spells them out and explains each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal, TypeAlias

from textlogit.settings.schema import Rule

Count = Annotated[int, Rule("a whole number from 1 up", lambda value: 1 <= value < 2**62)]
Whole = Annotated[int, Rule("a whole number from 0 up", lambda value: 0 <= value < 2**63)]
Finite = Annotated[float, Rule("a finite number", math.isfinite)]
Positive = Annotated[float, Rule("a number above 0", lambda value: 0 < value < 1e30)]
NonNegative = Annotated[float, Rule("a number from 0 up", lambda value: 0 <= value < 1e30)]
Share = Annotated[float, Rule("a share from 0 to below 1", lambda value: 0 <= value < 1)]
Skip = Annotated[int, Rule("a whole number from 0 to 8", lambda value: 0 <= value <= 8)]
Range = Annotated[
    tuple[int, ...],
    Rule("[shortest, longest], from 1 to 8", lambda value: len(value) == 2 and 1 <= value[0] <= value[1] <= 8),
]
_AXIS = Rule("a list of one or more different values", lambda value: 0 < len(value) == len(set(value)))
Names: TypeAlias = str | Annotated[tuple[str, ...], _AXIS]  # One, or a list
Promises: TypeAlias = float | str | tuple[float | str, ...] | dict[str, float]  # settings/promises.py reads them.


def as_tuple(names: str | Sequence[str] | None) -> tuple[str, ...]:
    return () if names is None else (names,) if isinstance(names, str) else tuple(names)


@dataclass(frozen=True)
class Data:
    source: Names = "data/corpora/polarity.yaml"
    validation: str | None = None
    test: str | None = None
    text: Names | None = None
    category: Names | None = None
    label: Names | None = None
    weight: str | None = None
    split: str | None = None
    group: str | None = None
    encoding: str | None = None
    separator: str | None = None
    quote: str | None = None
    sheet: str | None = None
    label_separator: str | None = None
    empty_labels: Literal["none", "unlabelled"] | None = None
    first_rows: Count | None = None


@dataclass(frozen=True)
class Split:
    validation: Share = 0.1
    test: Share = 0.2
    stratify: bool = True
    keep_together: bool = True


@dataclass(frozen=True)
class Preprocess:
    tokenizer: str = "unicode"
    clean_tweets: bool = False
    remove_tokens: tuple[str, ...] = ()
    stop_words: bool = False
    drop_punctuation: bool = False
    stem: bool = False


@dataclass(frozen=True)
class Ngrams:
    """What is counted, and how the counts are weighted: all of a kind that a trained model needs."""

    weighting: str
    ngram_range: Range | None = (1, 1)
    skip: Skip = 0
    char_range: Range | None = None


@dataclass(frozen=True)
class Selection:
    """Which of the training rows' n-grams get a column."""

    min_df: int = 1
    top_k: int | None = None
    most_ngrams: int | None = None  # Beyond this, the rarest are left out.


@dataclass(frozen=True)
class Kind:
    """A section under `features`. It is taken apart for featurizing, and only the grid reads its last two keys."""

    weighting: str
    ngram_range: Range | None = (1, 1)
    skip: Skip = 0
    char_range: Range | None = None
    min_df: Count = 1
    top_k: Count | None = None
    encoder: str | None = None
    encoder_weights: Annotated[tuple[NonNegative, ...], _AXIS] = (0.0, 0.25, 0.5, 1.0, 2.0)
    naive_bayes: NonNegative = 0.0

    @property
    def ngrams(self) -> Ngrams:
        return Ngrams(self.weighting, self.ngram_range, self.skip, self.char_range)


KINDS = {
    "frequency": Kind("class_shares"),
    "set_of_words": Kind("binary"),
    "bag_of_words": Kind("counts"),
    "bigrams": Kind("counts", ngram_range=(1, 2)),
    "tfidf": Kind("tfidf", ngram_range=(1, 2), char_range=(2, 5)),
    "relevance": Kind("relevance", ngram_range=(1, 2), skip=2, char_range=(3, 5), naive_bayes=0.3),
    "embedding": Kind(
        "relevance", ngram_range=(1, 2), skip=2, char_range=(3, 5), encoder="Xenova/all-MiniLM-L6-v2", naive_bayes=0.3
    ),
}


@dataclass(frozen=True)
class Features:
    use: Annotated[tuple[str, ...], _AXIS] = tuple(name for name, kind in KINDS.items() if not kind.encoder)
    kinds: dict[str, Kind] = field(default_factory=KINDS.copy)  # In params.yaml these stand beside `use`.


@dataclass(frozen=True)
class Train:
    optimizers: Annotated[tuple[str, ...], _AXIS] = ("sgd", "minibatch", "batch", "adagrad")
    learning_rates: Annotated[tuple[Positive, ...], _AXIS] = (0.0001, 0.001, 0.01, 0.1, 1.0, 10.0, 100.0)
    losses: Annotated[tuple[str, ...], _AXIS] = ("cross_entropy", "squared_hinge", "squared_error")
    batch_sizes: Annotated[tuple[Count, ...], _AXIS] = (10,)
    l2: Annotated[tuple[NonNegative, ...], _AXIS] = (0.0,)
    samples: Annotated[tuple[Count, ...], _AXIS] | None = None
    epochs: Count | Literal["auto"] = "auto"
    sampling: Literal["shuffle", "replacement"] = "shuffle"
    initial_weights: Literal["zeros", "normal"] = "zeros"
    bias: bool = True
    class_weight: Literal["balanced"] | None = None


@dataclass(frozen=True)
class Finalize:
    metric: Literal["accuracy", "micro_f1", "macro_f1", "average_precision"] = "accuracy"
    precision: Promises | None = None
    recall: Promises | None = None
    all_rows: bool = False
    max_size: int | str | None = None  # settings/sizes.py reads it.
    teacher: str | None = None
    max_unlabelled: Whole | Literal["auto"] = "auto"
    refit: bool = True
    calibrate: bool = True
    mix_classes: bool = True


@dataclass(frozen=True)
class Params:
    seed: Whole = 0
    data: Data = Data()
    split: Split = Split()
    preprocess: Preprocess = Preprocess()
    features: Features = Features()
    train: Train = Train()
    model: Finalize = Finalize()
