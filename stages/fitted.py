"""What the stages up to `finalize` have made, as the one object that `textlogit train` has in memory."""

from stages.arrays import with_stored_vectors
from stages.dataset import read_dataset
from stages.runs import read_results
from textlogit.common.files import read_json
from textlogit.common.params import Params
from textlogit.model.fitting import Fit
from textlogit.model.storage import load


def read_fit(params: Params) -> Fit:
    results, winner = read_results(params.features.use), read_json("data/pipeline/winner.json")["run"]
    dataset = with_stored_vectors(read_dataset(), results[winner].features)
    return Fit(dataset, params, results, winner, load("models/model.safetensors"))
