"""What a model's own settings say about turning token vectors into a sentence vector."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from textlogit.errors import InputError

# (texts, tokens, dimension) to (texts, dimension). A batch has no padding, so there is nothing to mask.
POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "cls": lambda states: states[:, 0],
    "lasttoken": lambda states: states[:, -1],
    "max": lambda states: states.max(axis=1),
    "mean": lambda states: states.mean(axis=1),
}
MODULES = ("Transformer", "Pooling", "Normalize")
USUAL_MAX_TOKENS = 512


@dataclass(frozen=True)
class Recipe:
    pooling: str
    max_tokens: int  # With the special tokens.
    lower_case: bool


def read_recipe(name: str, files: dict[str, bytes]) -> Recipe:
    """Read the settings as sentence-transformers does, and refuse those that would need more than the ONNX graph."""

    def settings(path: str, kind: type = dict) -> Any:
        try:
            value = json.loads(files[path]) if path in files else kind()
        except ValueError:
            value = None
        if not isinstance(value, kind):
            raise InputError(f"{path} of the encoder {name} is damaged; restore it")
        return value

    def unsupported(what: str) -> InputError:
        return InputError(f"the encoder {name} uses {what}, which textlogit cannot follow; use another encoder")

    for module in settings("modules.json", list):
        package, kind = module["type"].split(".")[0], module["type"].split(".")[-1]
        if package != "sentence_transformers" or kind not in MODULES:
            raise unsupported(f"the module {module['type']}")
        if kind == "Pooling" and (module["path"] != "1_Pooling" or "1_Pooling/config.json" not in files):
            raise unsupported("a pooling that is not described in 1_Pooling/config.json")

    extras = settings("config_sentence_transformers.json")
    if extras.get("prompts", {}).get(extras.get("default_prompt_name")):
        raise unsupported("a default prompt")
    if extras.get("truncate_dim"):
        raise unsupported("truncate_dim")

    pooling = _pooling(settings("1_Pooling/config.json"))
    if pooling not in POOLINGS:
        raise unsupported(f"the pooling {pooling}")

    # The truncation in tokenizer.json is left over from training, and sentence-transformers ignores it too.
    sentence = settings("sentence_bert_config.json")
    max_tokens = sentence.get("max_seq_length") or min(
        settings("tokenizer_config.json").get("model_max_length") or USUAL_MAX_TOKENS,
        settings("config.json").get("max_position_embeddings") or USUAL_MAX_TOKENS,
    )
    return Recipe(pooling, int(max_tokens), bool(sentence.get("do_lower_case")))


def _pooling(config: dict[str, Any]) -> str:
    """Return the mode, or several joined by +. Older files have a flag for each, such as pooling_mode_cls_token."""
    flags = [key.removeprefix("pooling_mode_") for key, on in config.items() if key.startswith("pooling_mode_") and on]
    modes = config.get("pooling_mode") or [flag.removesuffix("_tokens").removesuffix("_token") for flag in flags]
    return modes if isinstance(modes, str) else "+".join(modes) or "mean"
