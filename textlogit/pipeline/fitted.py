"""What the stages up to `finalize` have made, as the one object that `textlogit train` has in memory."""

from textlogit.files import read_json
from textlogit.inference.model import load
from textlogit.pipeline.dataset_file import read_dataset
from textlogit.pipeline.features_file import with_stored_vectors
from textlogit.pipeline.runs_file import read_results
from textlogit.settings.params import Params
from textlogit.training.fitting import Fit


def read_fit(params: Params, with_others: bool = False) -> Fit:
    results, winner = read_results(params.features.use), read_json("data/pipeline/winner.json")["run"]
    dataset = with_stored_vectors(read_dataset(with_others), results[winner].features)
    return Fit(dataset, params, results, winner, load("models/model.safetensors"))
