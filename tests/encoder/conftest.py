import json
from pathlib import Path

import numpy as np
import pytest

from textlogit.encoder.source import read_files


@pytest.fixture(scope="session")
def reference():
    """Vectors from sentence-transformers; see make_reference.py."""
    with np.load(Path(__file__).with_name("reference.npz")) as arrays:
        return dict(arrays)


@pytest.fixture
def make_folder(minilm, tmp_path):
    """Return a function that makes a local copy of the model, with files replaced (None removes one)."""
    from huggingface_hub import hf_hub_download

    def make(changes=None):
        folder = tmp_path / "models" / "minilm"
        files = {
            path: Path(hf_hub_download(minilm.name, path, revision=minilm.revision)) for path in read_files(minilm)
        }
        for path, content in (files | (changes or {})).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                (folder / path).symlink_to(content)
            elif content is not None:
                (folder / path).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return folder

    return make
