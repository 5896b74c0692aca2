"""Build one feature kind's matrices, fitted on the training rows alone. No other stage runs an encoder."""

from stages.arrays import stage_kind, write_features
from stages.dataset import read_dataset
from textlogit.common.config import read_params
from textlogit.common.process import run_main
from textlogit.features.embedding import with_vectors
from textlogit.features.splits import featurize


def main() -> None:
    name = stage_kind()
    kind = read_params().features.kinds[name]
    dataset = with_vectors(read_dataset(), kind.encoder)
    write_features(name, featurize(dataset, kind)[1], dataset.encoded)


if __name__ == "__main__":
    run_main(main)
