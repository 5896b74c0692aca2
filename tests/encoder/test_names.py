import os
import subprocess
import sys

import pytest

from tests.encoder import tiny

pytestmark = pytest.mark.slow
STAGE = """
from textlogit.errors import InputError
from textlogit.encoder.source import identify

for name in ("encoders/tiny", "encoders/absent"):
    try:
        print("found", identify(name).name)
    except InputError as error:
        print(error)
"""


@pytest.mark.parametrize("subfolder", [".", "inner"])
def test_an_experiment_in_a_copy_reads_the_workspaces_folder(extra, tmp_path, subfolder):
    def run(*command):
        variables = {"HF_HUB_OFFLINE": "1", "DVC_NO_ANALYTICS": "1"}
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | variables, text=True)

    folder = tiny.write(tmp_path.resolve() / subfolder / "encoders/tiny", tiny.model_files())
    (tmp_path / subfolder / "stage.py").write_text(STAGE)
    (tmp_path / "dvc.yaml").write_text(
        f"stages:\n  a:\n    wdir: {subfolder}\n    cmd: '\"{sys.executable}\" stage.py'"
    )
    (tmp_path / ".gitignore").write_text("encoders\n")
    run("git", "init")
    run("git", "config", "user.name", "test")
    run("git", "config", "user.email", "test@localhost")
    run(sys.executable, "-m", "dvc", "init")
    run("git", "add", "--all")
    run("git", "commit", "--message", "Start")
    output = run(sys.executable, "-m", "dvc", "exp", "run", "--temp")
    assert f"found {folder}\n" in output
    assert "there is no encoder folder encoders/absent" in output
