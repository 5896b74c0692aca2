import pytest

from textlogit.errors import InputError
from textlogit.kernels.losses import LOSSES
from textlogit.kernels.optimizers import OPTIMIZERS
from textlogit.pipeline.params_file import read_with_defaults
from textlogit.settings.config import parse_params
from textlogit.settings.params import KINDS, Kind, Params, Train
from textlogit.text.tokenizers import TOKENIZERS
from textlogit.training.checks import check_params


def own_kind(name="mine", **kind):
    return {"features": {"use": [name], name: kind}}


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"train": {"optimizers": ["sgd", "lbfgs"]}}, ["train.optimizers", "'lbfgs'", *OPTIMIZERS]),
        ({"train": {"losses": ["hinge"]}}, ["train.losses", "'hinge'", *LOSSES]),
        ({"preprocess": {"tokenizer": "bpe"}}, ["preprocess.tokenizer", "'bpe'", *TOKENIZERS]),
        ({"features": {"use": ["trigrams"]}}, ["features.use", "'trigrams'", *KINDS]),
        ({"train": {"learning_rate": [1]}}, ["train.learning_rate;", "learning_rates"]),
        ({"trian": {}}, ["trian", "train"]),
        ({"train": [1]}, ["train must be a section", "optimizers"]),
        ({"train": {"learning_rates": [1, -0.1]}}, ["train.learning_rates[1]", "-0.1", "above 0"]),
        ({"train": {"learning_rates": [float("nan")]}}, ["train.learning_rates[0]", "above 0"]),
        ({"train": {"learning_rates": 0.1}}, ["train.learning_rates", "square brackets"]),
        ({"train": {"learning_rates": []}}, ["train.learning_rates", "one or more"]),
        ({"train": {"learning_rates": [1, 1.0]}}, ["train.learning_rates", "different"]),
        ({"train": {"optimizers": []}}, ["train.optimizers", "one or more"]),
        ({"train": {"batch_sizes": [2.5]}}, ["train.batch_sizes[0]", "whole number"]),
        ({"train": {"samples": [0]}}, ["train.samples", "from 1 up"]),
        ({"train": {"epochs": True}}, ["train.epochs", "whole number", "auto"]),
        ({"train": {"bias": "no"}}, ["train.bias", "true or false"]),
        ({"train": {"class_weight": "equal"}}, ["train.class_weight", "balanced", "null"]),
        ({"train": {"learning_rates": list(range(1, 1000))}}, ["runs", "shorten"]),
        ({"seed": -1}, ["seed", "from 0 up"]),
        ({"seed": None}, ["seed is null"]),
        ({"split": {"test": 0.6, "validation": 0.4}}, ["split.validation", "split.test"]),
        ({"features": {"min_df": 2}}, ["features.min_df"]),
        (own_kind("embedding", weighting="relevance", encoder=None), ["features.embedding.encoder"]),
        (own_kind(), ["features.mine.weighting is missing", "text"]),
        (own_kind(weighting="bm25"), ["features.mine.weighting", "tfidf"]),
        (own_kind(weighting="counts", ngram_range=[2, 1]), ["features.mine.ngram_range", "[shortest, longest]"]),
        (own_kind(weighting="counts", ngram_range=None), ["features.mine has no features"]),
        (own_kind("../up", weighting="counts"), ["features.../up", "file name"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_mistake_is_refused_in_one_line_with_its_key_and_the_choices(values, words):
    with pytest.raises(InputError) as caught:
        check_params(parse_params(values))
    assert [word for word in words if word not in str(caught.value)] == []
    assert "\n" not in str(caught.value)


def test_keys_that_are_left_out_have_valid_defaults():
    check_params(parse_params({}))
    assert parse_params({}) == parse_params({"features": {}, "train": {}}) == Params()


def test_yaml_is_read_as_dvc_reads_it(tmp_path):
    path = tmp_path / "params.yaml"
    lines = ["data: {text: no, label: 2024}", "train: {learning_rates: [1e-9, 1]}"]
    path.write_text("\n".join([*lines, "features: {use: [pairs], pairs: {weighting: counts, ngram_range: [2, 2]}}"]))
    params = read_with_defaults(path)
    assert (params.data.text, params.data.label) == ("no", "2024")
    assert params.train == Train(learning_rates=(1e-9, 1.0))
    assert params.features.kinds == KINDS | {"pairs": Kind("counts", (2, 2))}


@pytest.mark.parametrize("content", [None, b"train: [", b"seed: 1\nseed: 2", b"\xff\x00\x80", b"seed: x"])
def test_a_bad_file_is_named_in_one_line(tmp_path, content):
    if content is not None:
        (tmp_path / "params.yaml").write_bytes(content)
    with pytest.raises(InputError, match=r"\A.*params\.yaml: .*\Z"):
        read_with_defaults(tmp_path / "params.yaml")


def test_an_empty_file_has_the_defaults(tmp_path):
    (tmp_path / "params.yaml").touch()
    assert read_with_defaults(tmp_path / "params.yaml") == Params()
