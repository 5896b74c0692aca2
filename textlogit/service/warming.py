"""Doing before the first request all that happens only once: compiling kernels, importing, and opening an encoder."""

from pydantic_core import to_json

from textlogit.service.predictor import Predictor

_PIECE_BYTES = 2**20  # Enough that the tokenizer works in pieces


def warm_up(predictor: Predictor) -> None:
    """Answer requests of each shape. A kernel is compiled for its arrays' types, and those depend on the path taken."""

    def ask(texts: list[str], **options: bool) -> None:
        rows = [dict.fromkeys(predictor.reader.columns.names, text) for text in texts]
        predictor.answer(predictor.reader.read(to_json({"rows": rows, **options})))

    known = " ".join(predictor.model.words.to_list()[:20])[:1000]
    texts = ["", "Plain words, 2 of them!", "Straße ÉTÉ 你好 👍🏽 \0" * 10, known]
    for batch in [*([text] for text in texts), texts]:
        ask(batch)
        ask(batch, probabilities=True, explain=True)
    if not predictor.model.scorer.encoder:  # Its bodies are never so large.
        ask([" ".join(texts).ljust(_PIECE_BYTES // len(predictor.reader.columns.names))] * 2)
