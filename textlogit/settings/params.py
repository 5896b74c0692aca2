"""Every setting, with its type and its default. `params.yaml` spells them out and explains each."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from textlogit.settings.schema import Rule

Count = Annotated[int, Rule("a whole number from 1 up", lambda value: 1 <= value < 2**62)]
Whole = Annotated[int, Rule("a whole number from 0 up", lambda value: 0 <= value < 2**63)]
Positive = Annotated[float, Rule("a number above 0", lambda value: 0 < value < 1e30)]
NonNegative = Annotated[float, Rule("a number from 0 up", lambda value: 0 <= value < 1e30)]
Share = Annotated[float, Rule("a share from 0 to below 1", lambda value: 0 <= value < 1)]
Skip = Annotated[int, Rule("a whole number from 0 to 8", lambda value: 0 <= value <= 8)]
Range = Annotated[
    tuple[int, ...],
    Rule("[shortest, longest], from 1 to 8", lambda value: len(value) == 2 and 1 <= value[0] <= value[1] <= 8),
]
_AXIS = Rule("a list of one or more different values", lambda value: 0 < len(value) == len(set(value)))


@dataclass(frozen=True)
class Data:
    source: str = "data/corpora/polarity.yaml"
    text: str | None = None
    label: str | None = None
    split: str | None = None
    group: str | None = None
    encoding: str | None = None
    separator: str | None = None
    quote: str | None = None
    sheet: str | None = None
    label_separator: str | None = None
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
class Kind:
    weighting: str
    ngram_range: Range | None = (1, 1)
    skip: Skip = 0
    char_range: Range | None = None
    min_df: Count = 1
    top_k: Count | None = None
    encoder: str | None = None
    encoder_weights: Annotated[tuple[NonNegative, ...], _AXIS] = (0.0, 0.25, 0.5, 1.0, 2.0)
    naive_bayes: NonNegative = 0.0


KINDS = {
    "frequency": Kind("class_shares"),
    "set_of_words": Kind("binary"),
    "bag_of_words": Kind("counts"),
    "bigrams": Kind("counts", (1, 2)),
    "tfidf": Kind("tfidf", (1, 2), 0, (2, 5)),
    "relevance": Kind("relevance", (1, 2), 2, (3, 5), naive_bayes=0.3),
    "embedding": Kind("relevance", (1, 2), 2, (3, 5), naive_bayes=0.3),
}


@dataclass(frozen=True)
class Features:
    use: Annotated[tuple[str, ...], _AXIS] = tuple(name for name in KINDS if name != "embedding")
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
    metric: Literal["accuracy", "macro_f1"] = "accuracy"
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
