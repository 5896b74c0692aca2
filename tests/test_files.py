import errno
import tempfile

import pytest

from textlogit.errors import InputError
from textlogit.files import (
    check_output,
    discard_partials,
    read_json,
    replacing,
    scratch_folder,
    write_json,
    write_text,
)


@pytest.mark.parametrize(
    ("fault", "seen"), [(OSError(errno.ENOSPC, "No space left"), InputError), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, fault, seen):
    write_text(tmp_path / "out", "old")
    with pytest.raises(seen), replacing(tmp_path / "out") as partial:
        partial.write_text("half")
        raise fault
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out": "old"}


def test_files_in_the_making_can_be_discarded(tmp_path):
    with pytest.raises(InputError), replacing(tmp_path / "out"):
        discard_partials()
        assert not list(tmp_path.iterdir())


def test_a_scratch_folder_is_private_and_goes_however_its_block_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with scratch_folder() as folder:
        (folder / "rows").write_text("private")
        assert folder.parent == tmp_path and folder.stat().st_mode & 0o777 == 0o700
    with pytest.raises(KeyboardInterrupt), scratch_folder() as folder:
        (folder / "rows").write_text("private")
        raise KeyboardInterrupt
    with scratch_folder() as folder:
        (folder / "rows").write_text("private")
        discard_partials()
        assert not list(tmp_path.iterdir())


def test_a_replaced_file_keeps_its_mode_and_its_link(tmp_path):
    target, link = tmp_path / "new" / "目标.json", tmp_path / "link"
    write_text(target, "old")
    target.chmod(0o600)
    link.symlink_to(target)
    write_json(link, {"好": 1})
    assert link.is_symlink() and read_json(target) == {"好": 1} and target.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("table", "would replace"),
        ("folder/../table", "would replace"),
        ("hard", "would replace"),
        ("folder/out", "inside the input"),
        (".", "a folder"),
        ("other/out", "cannot write"),
    ],
)
def test_a_harmful_or_impossible_output_is_refused(tmp_path, output, message):
    (tmp_path / "folder").mkdir()
    (tmp_path / "table").touch()
    (tmp_path / "other").touch()
    (tmp_path / "hard").hardlink_to(tmp_path / "table")
    with pytest.raises(InputError, match=message):
        check_output(tmp_path / output, tmp_path / "table", None, tmp_path / "folder")
