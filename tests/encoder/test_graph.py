import numpy as np
import pytest

from tests.encoder import tiny
from textlogit.encoder.encode import encode
from textlogit.encoder.graph import external_locations
from textlogit.encoder.source import identify
from textlogit.errors import InputError

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("extra")]


def with_data(first, second):
    data = {f"onnx/{first}": tiny.TABLES[0].tobytes(), f"onnx/{second}": tiny.TABLES[1].tobytes()}
    return tiny.model_files(locations=(first, second)) | data


@pytest.mark.parametrize(
    "locations", [("model.onnx_data", "model.onnx_data_1"), ("weights/a.bin", "other/a.bin"), ("./a", "./b")]
)
def test_all_data_files_are_run_and_checksummed(tmp_path, locations):
    encoder = identify(tiny.write(tmp_path, with_data(*locations)))
    np.testing.assert_allclose(encode(encoder, ["good"]), [tiny.vector("good")], rtol=1e-6)
    (tmp_path / "onnx" / locations[1]).write_bytes(tiny.TABLES[0].tobytes())
    assert identify(str(tmp_path)).checksum != encoder.checksum


def test_data_files_are_found_in_attributes_and_subgraphs():
    def holding(field, content):
        return tiny.message((1, tiny.message((5, tiny.message((field, content))))))

    constant = holding(5, tiny.tensor("constant", tiny.TABLES[0], "constant.bin"))
    branch = holding(6, tiny.message((5, tiny.tensor("inner", tiny.TABLES[0], "branch.bin"))))
    assert external_locations(tiny.message((7, constant + branch))) == ["branch.bin", "constant.bin"]


def test_a_missing_data_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"lacks onnx/weights\.bin"):
        identify(tiny.write(tmp_path, tiny.model_files(locations=(None, "weights.bin"))))


@pytest.mark.parametrize("location", ["../../weights", "{}/weights", r"..\..\weights", "C:weights"])
def test_a_data_file_outside_the_folder_is_refused(tmp_path, location):
    (tmp_path / "weights").write_bytes(tiny.TABLES[1].tobytes())
    with pytest.raises(InputError, match="outside its folder"):
        identify(tiny.write(tmp_path / "model", tiny.model_files(locations=(None, location.format(tmp_path)))))


def test_a_graph_that_is_cut_short_is_refused(tmp_path):
    with pytest.raises(InputError, match="cut short"):
        identify(tiny.write(tmp_path, tiny.model_files() | {"onnx/model.onnx": tiny.graph()[:-20]}))


def test_inputs_that_are_not_fed_are_named(tmp_path):
    files = tiny.model_files(more_inputs=("attention_mask", "position_ids", "task_id"))
    with pytest.raises(InputError, match=r"does not feed \(position_ids, task_id\)"):
        encode(identify(tiny.write(tmp_path, files)), ["good"])


@pytest.mark.parametrize(
    ("location", "checksum"),
    [
        (None, "af439b11ec904942dbbbb8a86098b782bb1abda3ebdf4b86103de17668d8acb5"),
        ("model.onnx_data", "bed75c73a7a7ac13e27a2e153c25c8c68758b651a9a8ce38b1d1a94ee4b7d8f4"),
    ],
)
def test_checksums_are_those_that_version_0_1_0_stored(tmp_path, location, checksum):
    files = tiny.model_files(locations=(None, location))
    files |= {"onnx/model.onnx_data": tiny.TABLES[1].tobytes(), "onnx/model.onnx.data": b"unused", "onnx/other": b""}
    assert identify(tiny.write(tmp_path, files)).checksum == checksum
