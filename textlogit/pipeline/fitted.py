"""What `finalize` writes, and all that the stages up to it have made, as the object that `textlogit train` has."""

from dataclasses import asdict

from textlogit.data.examples import TEST
from textlogit.files import read_json, write_json, write_text
from textlogit.inference.model import load
from textlogit.inference.storage import is_model_file
from textlogit.pipeline.dataset_file import read_dataset
from textlogit.pipeline.features_file import with_stored_vectors
from textlogit.pipeline.pool_file import with_stored_pool
from textlogit.pipeline.runs_file import read_results
from textlogit.settings.params import Params
from textlogit.training.finalize import Final, Tested
from textlogit.training.fitting import Fit
from textlogit.training.teaching import Teaching

_MODEL, _WINNER = "models/model.safetensors", "data/pipeline/winner.json"
_TESTED = "data/pipeline/tested.safetensors"  # The model before `model.all_rows`


def write_final(final: Final, winner: int) -> None:
    final.model.save(_MODEL)
    write_json(_WINNER, {"run": winner, "teaching": final.teaching and asdict(final.teaching)})
    if final.tested and final.tested[0].model is not final.model:
        final.tested[0].model.save(_TESTED)
    else:
        write_text(_TESTED, f"The tested model is {_MODEL}.\n")  # DVC needs every output, and warns of an empty one.


def read_fit(params: Params, with_others: bool = False, to_train_again: bool = False) -> Fit:
    """Only training a student again needs the pool."""
    results, record = read_results(params.features.use), read_json(_WINNER)
    winner, teaching = record["run"], record["teaching"] and Teaching(**record["teaching"])
    dataset, model = with_stored_vectors(read_dataset(with_others), results[winner].features), load(_MODEL)
    if to_train_again and teaching and teaching.is_used:
        dataset = with_stored_pool(dataset, params.preprocess)
    tested = Tested(dataset.rows(TEST), load(_TESTED) if is_model_file(_TESTED) else model)
    return Fit(dataset, params, results, winner, model, [tested] if len(tested.rows) else [], teaching)
