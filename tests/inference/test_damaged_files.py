"""Kernels check no bounds, so a model file is refused unless everything in it fits together."""

import json
import tracemalloc
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

from textlogit import InputError, TextClassifier, load
from textlogit.inference.header import FORMAT
from textlogit.inference.packing import Packed, pack, unpack

FORMAT_1 = Path(__file__).with_name("format1.safetensors")
NOT_THE_CHECKSUM = r"is damaged \((?!its checksum)"
CHANGES = {
    "absent": None,
    "short": lambda array: array[:-1],
    "nested": lambda array: array[None],
    "scalar": lambda array: array.flat[0],
    "float64": lambda array: array.astype(np.float64),
    "nan": lambda array: np.full(array.shape, np.nan, np.float32),
}


@pytest.fixture(scope="module")
def format_2(tmp_path_factory):
    """A model of several labels, with a block of each role. The category changes what the words mean."""
    title, body, shop = np.random.default_rng(0).integers(2, size=(3, 300))
    columns = {"title": (title, "good", "bad"), "body": (body, "soup", "cake"), "shop": (shop, "north", "south")}
    table = pd.DataFrame({name: np.where(*choice) for name, choice in columns.items()})
    table["body"] += " " + table.index.astype(str)  # Equal texts would leave no rows to validate on.
    path = tmp_path_factory.mktemp("format 2") / "model"
    TextClassifier(category="shop").fit(table, np.column_stack([title ^ shop, body, shop])).save(path)
    assert [block["role"] for block in header_of(path)["blocks"]] == ["texts", "column", "column", "category", "cross"]
    return path


@pytest.fixture(scope="module")
def many_classes(tmp_path_factory, make_texts):
    """A model of one label a row with sparse weights, offsets for its class weights, and a promise."""
    (texts, labels), path = make_texts(600, classes=40, signal=0.8), tmp_path_factory.mktemp("many classes") / "model"
    labels = [min(label, "class 36") for label in labels]
    TextClassifier(class_weight="balanced", precision=0.8).fit(texts, labels).save(path)
    model = load(path)
    assert model.scorer.weights.is_sparse and model.head.offsets is not None and model.head.promised
    return path


@pytest.fixture(params=["format 1", "format 2"])
def either(request, format_2):
    return FORMAT_1 if request.param == "format 1" else format_2


def header_of(path):
    with safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["textlogit"])


def rewritten(source, path, header=(), signed=True, **changes):
    """Copy a model with settings replaced and arrays changed by functions. None removes an array.

    A packed array is unpacked for its change, and packed again. One of its planes, such as keys/0, is changed as it is.
    """
    values = header_of(source) | dict(header)
    with safe_open(source, "numpy") as file:
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    checksum = arrays.pop("checksum")
    entries = {entry["name"]: entry for entry in values.get("packed", [])}
    for name, change in changes.items():
        if name not in entries:
            arrays[name] = change and np.array(change(arrays.get(name)))
            continue
        array = unpack(Packed(**entries[name]), arrays)
        if change:
            [entry], planes = pack({name: np.ravel(changed := change(array))})
            entries[name] |= {"type": entry.type, "shape": np.shape(changed)}
            arrays |= planes
    text = json.dumps(values)
    arrays = {name: array for name, array in sorted(arrays.items()) if array is not None}
    if signed:
        named = (name.encode() * ("/" in name) + array.tobytes() for name, array in arrays.items())
        checksum = np.uint32([zlib.crc32(text.encode() + b"".join(named))])
    save_file(arrays | {"checksum": checksum}, path, {"textlogit": text})
    return path


def test_rewriting_alone_does_no_damage(either, tmp_path):
    load(either).save(tmp_path / "first")
    load(rewritten(either, tmp_path / "copy")).save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_a_cut_off_file_is_refused(either, tmp_path):
    data = either.read_bytes()
    for size in 0, 5, 8, 200, len(data) // 2, len(data) - 1:
        (tmp_path / "cut").write_bytes(data[:size])
        with pytest.raises(InputError, match="cut is cut off"):
            load(tmp_path / "cut")


@pytest.mark.slow
def test_a_flipped_bit_anywhere_is_refused(either, tmp_path):
    data = either.read_bytes()
    header = 8 + int.from_bytes(data[:8], "little")
    for at in [*range(header), *range(header, len(data), 97)]:
        (tmp_path / "flipped").write_bytes(data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :])
        with pytest.raises(InputError, match="flipped"):
            load(tmp_path / "flipped")


def test_other_files_are_refused(tmp_path):
    save_file({"weights": np.zeros(3)}, tmp_path / "foreign")
    with pytest.raises(InputError, match="not a textlogit model"):
        load(tmp_path / "foreign")
    for path in tmp_path, tmp_path / "absent":
        with pytest.raises(InputError, match="there is no model file"):
            load(path)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(InputError, match=f"format {FORMAT + 1}.*upgrade"):
        load(rewritten(FORMAT_1, tmp_path / "model", {"format": FORMAT + 1, "new": 1}, signed=False))


@pytest.mark.parametrize(
    "header",
    [
        {"classes": ["a", "b"]},
        {"classes": ["a", "a", "b"]},
        {"classes": [["a"], ["b"], ["c"]]},
        {"class_type": "<i8"},
        {"class_type": "<U1", "classes": ["aa", "ab", "c"]},
        {"class_type": "V8"},
        {"class_type": "(,)i"},
        {"temperature": 0},
        {"temperature": float("nan")},
        {"preprocess": {"tokenizer": "other"}},
        {"features": {"weighting": "other"}},
        {"features": {"weighting": "counts"}},
        {"features": {"weighting": "relevance", "ngram_range": [0, 2]}},
        {"features": {"weighting": "relevance", "char_range": [2, 10**9]}},
        {"features": {"weighting": "relevance", "skip": -1}},
        {"encoder": {"name": "folder", "revision": "", "checksum": ""}},
        {"unknown": 1},
    ],
    ids=str,
)
def test_wrong_settings_are_refused_despite_a_right_checksum(tmp_path, header):
    with pytest.raises(InputError, match=NOT_THE_CHECKSUM):
        load(rewritten(FORMAT_1, tmp_path / "model", header))


@pytest.mark.parametrize("name", ["weights", "idf", "keys"])
@pytest.mark.parametrize("change", CHANGES)
def test_arrays_that_disagree_are_refused_despite_a_right_checksum(either, tmp_path, name, change):
    with pytest.raises(InputError, match=NOT_THE_CHECKSUM):
        load(rewritten(either, tmp_path / "model", **{name: CHANGES[change]}))


@pytest.mark.parametrize("name", ["keys.1", "idf.2", "keys.3", "idf.4", "curve", "tails", "thresholds"])
@pytest.mark.parametrize("change", CHANGES)
def test_so_are_those_of_later_blocks_and_of_the_head(format_2, tmp_path, name, change):
    with pytest.raises(InputError, match=NOT_THE_CHECKSUM):
        load(rewritten(format_2, tmp_path / "model", **{name: CHANGES[change]}))


@pytest.mark.parametrize("threshold", [-0.5, 0, 1, 2])
def test_a_threshold_that_is_no_probability_is_refused(format_2, tmp_path, threshold):
    with pytest.raises(InputError, match="a threshold is not valid"):
        load(rewritten(format_2, tmp_path / "model", thresholds=lambda array: np.float32([*array[1:], threshold])))


def test_an_array_too_many_is_refused(either, tmp_path):
    with pytest.raises(InputError, match="arrays that its settings do not call for"):
        load(rewritten(either, tmp_path / "model", **{"keys.5": lambda _: np.uint64([1])}))


@pytest.mark.parametrize(
    "header",
    [
        {"format": 1},
        {"classes": [0, 1]},
        {"blocks": []},
        {"blocks": None},
        {"columns": {}},
        {"columns": {"texts": ["title"], "categories": ["shop"]}},
        {"columns": {"texts": ["title", "body"], "categories": []}},
        {"several_labels": None},
        {"several_labels": None, "temperature": 1},
        {"several_labels": {"knee": float("nan"), "at_least_one": True}},
        {"several_labels": {"knee": 0}},
        {"hidden_from_encoder": "word"},
        {"label_separator": [";"]},
        {"features": {"weighting": "relevance"}},
    ],
    ids=str,
)
def test_wrong_settings_of_format_2_are_refused(format_2, tmp_path, header):
    with pytest.raises(InputError, match=NOT_THE_CHECKSUM):
        load(rewritten(format_2, tmp_path / "model", header))


@pytest.mark.parametrize(
    ("number", "change"),
    [
        (0, {"role": "column"}),
        (0, {"column": 1}),
        (1, {"role": "other"}),
        (1, {"column": 2}),
        (1, {"column": -1}),
        (3, {"column": 1}),
        (4, {"column": 1}),
        (1, {"ngrams": {"weighting": "other"}}),
        (1, {"ngrams": {"weighting": "counts"}}),
        (1, {"ngrams": {"weighting": "relevance", "char_range": [5, 3]}}),
        (2, {"ngrams": {"weighting": "relevance", "ngram_range": [1, 10**9]}}),
    ],
    ids=str,
)
def test_a_wrong_block_is_refused(format_2, tmp_path, number, change):
    blocks = header_of(format_2)["blocks"]
    blocks[number] |= change
    with pytest.raises(InputError, match=NOT_THE_CHECKSUM):
        load(rewritten(format_2, tmp_path / "model", {"blocks": blocks}))


@pytest.mark.parametrize("key_bits", [0, 63, 64, -1, 38.5, "38", None])
def test_wrong_key_bits_are_refused(format_2, tmp_path, key_bits):
    blocks = [block | {"key_bits": key_bits} for block in header_of(format_2)["blocks"]]
    with pytest.raises(InputError, match=r"is damaged .*key_bits"):
        load(rewritten(format_2, tmp_path / "model", {"blocks": blocks}))


def deflated(data):
    return np.frombuffer(zlib.compress(data), np.uint8)


def assert_refused_in_little_memory(path):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=NOT_THE_CHECKSUM):
            load(path)
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


PLANE_CHANGES = {
    "not zlib": lambda plane: plane[2:],
    "cut off": lambda plane: plane[: len(plane) // 2],
    "empty": lambda plane: plane[:0],
    "shorter": lambda plane: deflated(zlib.decompress(plane)[:-1]),
    "longer": lambda plane: deflated(zlib.decompress(plane) + bytes(1)),
    "far longer": lambda _: deflated(bytes(30_000_000)),
}


@pytest.mark.parametrize("plane", ["weights/3", "places/0"])
@pytest.mark.parametrize("change", PLANE_CHANGES)
def test_a_damaged_plane_is_refused(many_classes, tmp_path, plane, change):
    assert_refused_in_little_memory(rewritten(many_classes, tmp_path / "model", **{plane: PLANE_CHANGES[change]}))


@pytest.mark.parametrize("name", ["weights", "places", "keys", "words"])
@pytest.mark.parametrize(
    "change",
    [
        *({"shape": shape} for shape in ([10**7], [2**40], [2**62, 2**62], [0, 2**62], [0], [], [-1])),
        {"type": "object"},
        {"name": "other"},
    ],
    ids=str,
)
def test_a_wrong_entry_of_a_packed_array_is_refused(many_classes, tmp_path, name, change):
    entries = [entry | change if entry["name"] == name else entry for entry in header_of(many_classes)["packed"]]
    assert_refused_in_little_memory(rewritten(many_classes, tmp_path / "model", {"packed": entries}))


PLACE_CHANGES = {
    "falling": lambda places: places[::-1],
    "twice": lambda places: np.append(places[:-1], places[-2]),
    "past the bias": lambda places: np.append(places[:-1], places[-1] + np.uint64(40)),
    "far away": lambda places: np.append(places[:-1], np.uint64(2**40)),
    "negative": lambda places: np.append(places[:-1], np.uint64(2**64 - 1)),
}


@pytest.mark.parametrize("change", PLACE_CHANGES | CHANGES)
def test_wrong_places_are_refused(many_classes, tmp_path, change):
    assert_refused_in_little_memory(
        rewritten(many_classes, tmp_path / "model", places=(PLACE_CHANGES | CHANGES)[change])
    )


@pytest.mark.parametrize("encoder", [None, {"name": "folder", "revision": "", "checksum": ""}])
@pytest.mark.parametrize("rows", [None, 0, 1, 2**40, -1])
def test_a_wrong_number_of_sparse_rows_is_refused(many_classes, tmp_path, rows, encoder):
    assert_refused_in_little_memory(
        rewritten(many_classes, tmp_path / "model", {"weight_rows": rows, "encoder": encoder})
    )


@pytest.mark.parametrize("change", [name for name in CHANGES if name != "absent"])
def test_wrong_offsets_are_refused(many_classes, tmp_path, change):
    assert_refused_in_little_memory(rewritten(many_classes, tmp_path / "model", offsets=CHANGES[change]))


@pytest.mark.parametrize(
    "change",
    [{"label": 37}, {"label": -1}, {"probability": 1.5}, {"probability": float("nan")}, {"kind": "other"}],
    ids=str,
)
def test_a_wrong_promise_is_refused(many_classes, tmp_path, change):
    [promise] = header_of(many_classes)["promised"]
    assert_refused_in_little_memory(rewritten(many_classes, tmp_path / "model", {"promised": [promise | change]}))


@pytest.mark.parametrize(
    ("section", "key", "change"),
    [
        (None, "labels", lambda counts: counts[1:]),
        (None, "labels", lambda counts: [-1, *counts[1:]]),
        (None, "labels", lambda counts: [2**70, *counts[1:]]),
        (None, "text_keys", lambda keys: [2**70]),
        (None, "words", lambda _: None),
        ("words", "words", lambda words: words[1:]),
        ("words", "words", lambda words: ["", *words[1:]]),
        ("words", "words", lambda words: [words[1], *words[1:]]),
        ("words", "rows_with", lambda counts: [-1, *counts[1:]]),
        ("words", "other_words", lambda mean: mean | {"variance": -1}),
        ("words", "other_words", lambda mean: mean | {"value": float("nan")}),
        ("answers", "answers", lambda counts: counts[1:]),
        ("answers", "labels", lambda counts: [*counts, 1]),
    ],
)
def test_a_wrong_profile_is_refused(many_classes, tmp_path, section, key, change):
    profile = header_of(many_classes)["profile"]
    own = profile[section] if section else profile
    own[key] = change(own[key])
    assert_refused_in_little_memory(rewritten(many_classes, tmp_path / "model", {"profile": profile}))


def test_a_plane_under_another_bytes_name_is_refused(tmp_path):
    path = tmp_path / "model"
    TextClassifier().fit(["a fine film", "a warm story", "a dull film", "a slow story"], list("aabb")).save(path)
    data = path.read_bytes()
    assert b'"weights/2"' in data and b'"weights/0"' not in data
    path.write_bytes(data.replace(b'"weights/2"', b'"weights/0"'))
    with pytest.raises(InputError, match="checksum"):
        load(path)
