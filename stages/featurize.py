"""Build one feature kind's matrices, fitted on the training rows alone."""

from textlogit.features.embedding import with_vectors
from textlogit.features.splits import featurize
from textlogit.pipeline.dataset_file import read_dataset
from textlogit.pipeline.features_file import write_features
from textlogit.pipeline.kinds import stage_kind
from textlogit.pipeline.settings import read_settings
from textlogit.process import run_main


def main() -> None:
    name = stage_kind()
    params = read_settings(f"featurize-{name}")
    kind = params.features.kinds[name]
    dataset = with_vectors(read_dataset(), kind.encoder, params.preprocess)
    write_features(name, featurize(dataset, kind, params)[1], dataset.encoded)


if __name__ == "__main__":
    run_main(main)
