"""data/pipeline/settings/NAME.json: the share of params.yaml that a stage reads, and checksums.

The checksums are of the library and of the stage's optional files.
A stage depends on its own file there, so it reruns only when that share changes, and dvc.yaml names no single key.
"""

from collections.abc import Sequence

from textlogit.files import read_json, write_json
from textlogit.pipeline.inputs import OptionalFile, checksum
from textlogit.pipeline.params_file import Values, as_values
from textlogit.pipeline.pin import code_checksum
from textlogit.settings.config import parse_params
from textlogit.settings.params import Params

_PATH = "data/pipeline/settings/{}.json"
# Any other key of `data` reruns `download`, and any other key of a kind reruns `featurize`.
_DATA_KEYS_AFTER_DOWNLOAD = ("first_rows", "label_separator", "empty_labels")
_KIND_KEYS_AFTER_FEATURIZE = ("encoder_weights", "naive_bayes")


def shares(params: Params) -> dict[str, Values]:
    """Return what each settings file holds of params.yaml. `all` is for `finalize` and the stages after it."""
    values = as_values(params)
    kinds = {name: values["features"][name] for name in params.features.use}
    for_pool = _only(values["model"], "teacher", "max_unlabelled")
    result = {
        "download": {"data": _without(values["data"], _DATA_KEYS_AFTER_DOWNLOAD)},
        "preprocess": _only(values, "seed", "data", "split", "preprocess") | {"model": for_pool},
        "plot": {},
        "all": values | {"features": {"use": list(kinds), **kinds}},
    }
    for name, kind in kinds.items():
        for_featurize = _without(kind, _KIND_KEYS_AFTER_FEATURIZE)
        result[f"featurize-{name}"] = _only(values, "seed", "preprocess") | {"features": {name: for_featurize}}
        result[f"train-{name}"] = _only(values, "seed", "train") | {"features": {name: kind}}
    return result


def write_settings(params: Params, files: Sequence[OptionalFile]) -> None:
    library = code_checksum()
    for name, share in shares(params).items():
        checksums = [checksum(file.path) for file in files if file.reader == name]
        write_json(_PATH.format(name), {"params": share, "library": library, "checksums": checksums})


def read_settings(name: str) -> Params:
    """Return the settings of that name. A key outside their share has its default, whatever params.yaml says."""
    return parse_params(read_json(_PATH.format(name))["params"])


def _only(section: Values, *keys: str) -> Values:
    return {key: section[key] for key in keys}


def _without(section: Values, keys: Sequence[str]) -> Values:
    return {key: value for key, value in section.items() if key not in keys}
