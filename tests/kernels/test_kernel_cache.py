import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import textlogit

pytestmark = pytest.mark.slow
PROGRAM = """import numpy as np
from textlogit.arrays.strings import Strings
print(Strings.of(["a", "bc"]).take(np.array([1, 0])).to_list())"""


def start(cache, folder=None):
    environment = os.environ | {"TEXTLOGIT_CACHE": str(cache)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", PROGRAM], env=environment, cwd=folder, text=True, **pipes)


def compiles(process):
    """Check that the process gives the right result, and return whether it had to compile."""
    output, errors = process.communicate()
    assert (process.returncode, output) == (0, "['bc', 'a']\n"), errors
    return "Compiling" in errors


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    """A cache that two processes filled at the same time."""
    folder = tmp_path_factory.mktemp("cache")
    assert any([compiles(process) for process in [start(folder), start(folder)]])  # noqa: C419 (wait for both)
    return folder


@pytest.fixture
def cache(filled, tmp_path):
    return shutil.copytree(filled, tmp_path / "cache")


def test_a_copy_of_the_source_shares_the_cache_until_a_kernel_is_edited(cache, tmp_path):
    assert len(list((cache / "kernels").iterdir())) == 1
    copy = shutil.copytree(Path(textlogit.__file__).parent, tmp_path / "textlogit")
    assert not compiles(start(cache, tmp_path))
    with (copy / "kernels" / "simd.py").open("a") as file:
        file.write("# An edit\n")
    assert compiles(start(cache, tmp_path))


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: data[:400] + bytes(800) + data[1200:]],
    ids=["cut off", "zeroed"],
)
def test_a_damaged_kernel_is_compiled_again(cache, damage):
    [path] = (cache / "kernels").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert compiles(start(cache))
    assert not compiles(start(cache))


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()  # Unlike a read-only folder, this stops root too.
    assert compiles(start(tmp_path / "file"))
