"""Choose the winner on validation, calibrate and refit it, and save it as one model file."""

from stages.arrays import with_stored_vectors
from stages.dataset import read_dataset
from stages.runs import read_results
from textlogit.common.files import write_json
from textlogit.common.process import run_main
from textlogit.model.finalize import finalize
from textlogit.project.kinds import remove_unused_kinds
from textlogit.project.settings import read_settings
from textlogit.training.choice import choose


def main() -> None:
    params, dataset = read_settings("all"), read_dataset()
    remove_unused_kinds(params.features.use)
    results = read_results(params.features.use)
    number = choose(results, dataset, params)
    winner, run = results[number], results[number].run
    print(f"Chose {winner.features} features, {run.optimizer} at rate {run.learning_rate:g}, {run.loss}.")
    finalize(with_stored_vectors(dataset, winner.features), winner, params).save("models/model.safetensors")
    write_json("data/pipeline/winner.json", {"run": number})


if __name__ == "__main__":
    run_main(main)
