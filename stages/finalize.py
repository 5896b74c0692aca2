"""Choose the winner on validation, calibrate and refit it, and save it as one model file."""

from textlogit.data.examples import TRAIN
from textlogit.pipeline.dataset_file import read_dataset
from textlogit.pipeline.features_file import with_stored_vectors
from textlogit.pipeline.fitted import write_final
from textlogit.pipeline.kinds import remove_unused_kinds
from textlogit.pipeline.pool_file import with_stored_pool
from textlogit.pipeline.runs_file import read_results
from textlogit.pipeline.settings import read_settings
from textlogit.process import run_main
from textlogit.training.checks import check_against_labels
from textlogit.training.choice import choose
from textlogit.training.finalize import finalize


def main() -> None:
    params, dataset = read_settings("all"), read_dataset()
    remove_unused_kinds(params.features.use)
    check_against_labels(params, dataset.taught_targets(dataset.rows(TRAIN)))
    results = read_results(params.features.use)
    number = choose(results, dataset, params.model.metric)
    winner, run = results[number], results[number].run
    print(f"Chose {winner.features} features, {run.optimizer} at rate {run.learning_rate:g}, {run.loss}.")
    dataset = with_stored_pool(with_stored_vectors(dataset, winner.features), params.preprocess)
    write_final(finalize(dataset, winner, params), number)


if __name__ == "__main__":
    run_main(main)
