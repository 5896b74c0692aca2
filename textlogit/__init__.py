"""Fast, accurate linear text classification. The names load on first use, so that `--help` needs no NumPy."""

from importlib import import_module

from textlogit.errors import InputError

TYPE_CHECKING = False  # Not from `typing`, which would load before a command can handle Ctrl-C.
if TYPE_CHECKING:
    from typing import Any

    from textlogit.estimator.classifier import TextClassifier
    from textlogit.inference.model import Model, load

__version__ = "0.2.0"
__all__ = ["InputError", "Model", "TextClassifier", "load"]
_HOMES = {"Model": "inference.model", "TextClassifier": "estimator.classifier", "load": "inference.model"}


def __getattr__(name: str) -> "Any":
    if name not in _HOMES:
        raise AttributeError(f"module 'textlogit' has no attribute {name!r}")
    return getattr(import_module(f"textlogit.{_HOMES[name]}"), name)
