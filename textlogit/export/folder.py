"""Writing a model and `classifier.py` into a folder."""

import shutil
from pathlib import Path

from textlogit.errors import InputError
from textlogit.export import classifier
from textlogit.files import check_output, replacing, scratch_folder
from textlogit.inference.model import load
from textlogit.inference.storage import is_model_file

_SCRIPT = Path(classifier.__file__)
# Every version's classifier.py begins so, which tells an earlier export from a user's own files.
_MARK = b"# Written by `textlogit export`."


def export(source: str | Path, folder: str | Path) -> tuple[Path, Path]:
    """Return the paths of the script and of the model. The folder's other files stay as they are."""
    script, weights = Path(folder, _SCRIPT.name), Path(folder, classifier.MODEL_FILE.name)
    _check_outputs(source, script, weights)
    with scratch_folder() as scratch:
        load(source).save(saved := scratch / weights.name)  # In today's format, which is all that the script reads
        try:
            classifier.load(saved)
        except classifier.UnsupportedModelError as error:
            raise InputError(f"cannot export {source}: {error}") from error
        # Both are whole before either takes its place. The script goes first, so that a second try knows the folder.
        with replacing(weights) as partial_weights:
            shutil.copyfile(saved, partial_weights)
            with replacing(script) as partial_script:
                shutil.copyfile(_SCRIPT, partial_script)
    return script, weights


def _check_outputs(source: str | Path, script: Path, weights: Path) -> None:
    """Only an earlier export is replaced. A model that stands there without the script may be a user's only copy."""
    if script.parent.exists() and not script.parent.is_dir():
        raise InputError(f"the output {script.parent} is a file; name a folder")
    for path in (script, weights):
        check_output(path, source)
    is_export = script.exists() and script.read_bytes().startswith(_MARK)
    for path in filter(Path.exists, (script, weights)):
        if not is_export or (path == weights and path.stat().st_size and not is_model_file(path)):
            raise InputError(
                f"{path} exists and is not from an export, so it is not replaced; remove it, or name another folder"
            )
