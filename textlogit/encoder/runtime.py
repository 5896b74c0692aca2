"""A loaded encoder: its tokenizer and its ONNX Runtime session, one of each per process."""

import json
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from textlogit.arithmetic import ceil_div
from textlogit.encoder.int8 import with_int8_products
from textlogit.encoder.recipe import POOLINGS, read_recipe
from textlogit.encoder.source import GRAPHS, EncoderId, data_files, read_files, require_extra
from textlogit.errors import InputError

INPUTS = ("input_ids", "attention_mask", "token_type_ids")
OUTPUTS = ("last_hidden_state", "token_embeddings")


class Runtime:
    """Safe to share among threads."""

    def __init__(self, encoder: EncoderId) -> None:
        if encoder.int8:
            require_extra("onnx")
        files = read_files(encoder)
        graph = next(graph for graph in GRAPHS if graph in files)
        self.name = encoder.name
        self.recipe = read_recipe(self.name, files)
        with self._explaining("tokenizer.json"):
            self.tokenizer = _tokenizer(files["tokenizer.json"])
            self.prefix, self.suffix = _special_tokens(self.tokenizer)
        weights = {location: files[path] for location, path in data_files(self.name, graph, files[graph]).items()}
        with self._explaining("ONNX file"):
            rewritten = with_int8_products(files[graph], weights) if encoder.int8 else None
            self.session = _session(rewritten or files[graph], weights)
        self.inputs = [node.name for node in self.session.get_inputs()]
        required = [node.name for node in self.session.get_inputs() if not node.type.startswith("optional")]
        if unfed := [name for name in required if name not in INPUTS]:
            raise InputError(
                f"the encoder {self.name} needs inputs that textlogit does not feed ({', '.join(unfed)}); "
                f"use a graph that takes only {', '.join(INPUTS)}"
            )
        self.outputs = [node.name for node in self.session.get_outputs() if node.name in OUTPUTS][:1]
        if not self.outputs:
            raise InputError(f"the encoder {self.name} has no output {' or '.join(OUTPUTS)}; use a sentence encoder")
        # Dynamic quantization takes one scale from the whole batch, so there each text has to run alone.
        self.runs_alone = b"DynamicQuantize" in files[graph]
        self.dimension = self.run(np.array(self.windows(["a"])[0])).shape[1]

    def windows(self, texts: Sequence[str]) -> list[list[list[int]]]:
        """Cut each text's token ids evenly into the fewest windows that fit the model, and add the special tokens."""
        room = self.recipe.max_tokens - len(self.prefix) - len(self.suffix)
        texts = [text.lower() for text in texts] if self.recipe.lower_case else texts
        result = []
        for encoding in self.tokenizer.encode_batch(texts, add_special_tokens=False):
            ids = encoding.ids
            count = max(1, ceil_div(len(ids), room))
            cuts = [len(ids) * i // count for i in range(count + 1)]
            result.append([[*self.prefix, *ids[start:stop], *self.suffix] for start, stop in pairwise(cuts)])
        return result

    def run(self, ids: np.ndarray) -> np.ndarray:
        """Pool windows of one length: (windows, tokens) to (windows, dimension)."""
        if self.runs_alone and len(ids) > 1:
            return np.vstack([self.run(window[None]) for window in ids])
        ids = ids.astype(np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        with self._explaining("ONNX file"):
            (states,) = self.session.run(self.outputs, {name: known[name] for name in known if name in self.inputs})
        return POOLINGS[self.recipe.pooling](states.astype(np.float32, copy=False))

    @contextmanager
    def _explaining(self, file: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The errors of both libraries have no narrower base class.
            reason = str(error).partition("\n")[0]
            raise InputError(
                f"cannot use the {file} of the encoder {self.name} ({reason}); restore it, or use another encoder"
            ) from error


_lock = threading.Lock()
_cached = lru_cache(maxsize=2)(Runtime)


def load(encoder: EncoderId) -> Runtime:
    with _lock:  # Without it, every thread that arrives during the first load would make its own copy.
        return _cached(encoder)


def _tokenizer(description: bytes) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(json.dumps(json.loads(description) | {"truncation": None, "padding": None}))
    # Version 1 encodes only after compile(). Version 0 has no such step, and transformers still requires it.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def _special_tokens(tokenizer: Any) -> tuple[list[int], list[int]]:
    """Return the ids that go before and after a text, such as [CLS] and [SEP]."""
    bare, whole = list(tokenizer.encode("a", add_special_tokens=False).ids), list(tokenizer.encode("a").ids)
    start = whole.index(bare[0])
    return whole[:start], whole[start + len(bare) :]


def _session(graph: bytes, weights: dict[str, bytes]) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read once, when the library starts.
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # For Windows, and for a program that imported the library earlier.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The caller spreads batches over the cores, which scales better.
    options.log_severity_level = 4  # Errors arrive as exceptions; do not print them as well.
    # From memory, so that what runs is exactly what the checksum covered.
    if weights:
        contents = list(weights.values())
        options.add_external_initializers_from_files_in_memory(list(weights), contents, list(map(len, contents)))
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"], enable_fallback=False)
