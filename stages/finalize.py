"""Choose the winner on validation, calibrate and refit it, and save it as one model file."""

from textlogit.files import write_json
from textlogit.pipeline.dataset_file import read_dataset
from textlogit.pipeline.features_file import with_stored_vectors
from textlogit.pipeline.kinds import remove_unused_kinds
from textlogit.pipeline.runs_file import read_results
from textlogit.pipeline.settings import read_settings
from textlogit.process import run_main
from textlogit.training.choice import choose
from textlogit.training.finalize import finalize


def main() -> None:
    params, dataset = read_settings("all"), read_dataset()
    remove_unused_kinds(params.features.use)
    results = read_results(params.features.use)
    number = choose(results, dataset, params.model.metric)
    winner, run = results[number], results[number].run
    print(f"Chose {winner.features} features, {run.optimizer} at rate {run.learning_rate:g}, {run.loss}.")
    finalize(with_stored_vectors(dataset, winner.features), winner, params).save("models/model.safetensors")
    write_json("data/pipeline/winner.json", {"run": number})


if __name__ == "__main__":
    run_main(main)
