"""data/pipeline/features/KIND.safetensors: a feature kind's matrices, and its sentence vectors if it has any."""

from dataclasses import asdict, replace

from textlogit.arrays.csr import Csr
from textlogit.data.examples import PARTS
from textlogit.encoder.source import EncoderId
from textlogit.features.featurizer import Span
from textlogit.features.matrix import Matrix
from textlogit.features.splits import Part, Splits
from textlogit.features.streamed import whole
from textlogit.pipeline.array_files import arrays_of_targets, load_arrays, save_arrays, targets_in
from textlogit.text.dataset import Dataset, Encoded

_PATH = "data/pipeline/features/{}.safetensors"
_SPARSE, _CSR = ("direct", "words", "spellings"), ("indptr", "indices", "data")


def write_features(kind: str, splits: Splits, encoded: Encoded | None) -> None:
    arrays = {"vectors": encoded.vectors} if encoded else {}
    for name in PARTS:
        if part := getattr(splits, name):
            matrix = whole(part.matrix)
            arrays |= arrays_of_targets(name, part.targets) | {f"{name}.dense": matrix.dense}
            arrays |= {} if part.weights is None else {f"{name}.weights": part.weights}
            for sparse in _SPARSE:
                arrays |= {f"{name}.{sparse}.{key}": getattr(getattr(matrix, sparse), key) for key in _CSR}
    save_arrays(_PATH.format(kind), {"spans": splits.spans, "encoder": encoded and asdict(encoded.encoder)}, arrays)


def read_features(kind: str) -> Splits:
    about, arrays = load_arrays(_PATH.format(kind), *PARTS)
    spans = tuple(Span(*span) for span in about["spans"])

    def part(name: str) -> Part | None:
        if (targets := targets_in(arrays, name)) is None:
            return None
        direct, words, spellings = (Csr(*(arrays[f"{name}.{sparse}.{key}"] for key in _CSR)) for sparse in _SPARSE)
        matrix = Matrix(direct, words, spellings, arrays[f"{name}.dense"], spans[-1].stop)
        return Part(matrix, targets, arrays.get(f"{name}.weights"))

    train, validation, test = map(part, PARTS)
    assert train
    return Splits(train, validation, test, spans)


def with_stored_vectors(dataset: Dataset, kind: str) -> Dataset:
    """Return the dataset with the sentence vectors that `featurize` made for this kind, if it has an encoder."""
    about, arrays = load_arrays(_PATH.format(kind), "vectors")
    return replace(dataset, encoded=Encoded(EncoderId(**about["encoder"]), arrays["vectors"])) if arrays else dataset
