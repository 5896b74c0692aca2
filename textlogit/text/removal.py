"""Cutting removed tokens out of the texts themselves, for an encoder, which does not read tokens."""

import re
from collections.abc import Sequence

from textlogit.arrays.strings import Strings
from textlogit.normalizing import normalized
from textlogit.settings.params import Preprocess
from textlogit.text.tokenizers import AS_TYPED, UNSPACED, tokenize

_LETTER = f"[^\\W{UNSPACED}]"


def without_tokens(texts: list[str], removed: Sequence[str], tokenizer: str) -> list[str]:
    """Return the texts without these words and symbols, wherever they stand as whole tokens.

    All texts get the same normal form and single spaces, so that nothing shows which of them had one.
    """
    phrases = tokenize(Strings.of(removed), Preprocess(tokenizer)).to_lists()
    patterns = [_pattern(phrase, tokenizer) for phrase in sorted(phrases, key=len, reverse=True) if phrase]
    if not patterns:
        return texts
    cut = re.compile("|".join(patterns), re.IGNORECASE).sub
    return [" ".join(cut(" ", normalized(text.translate(AS_TYPED))).split()) for text in texts]


def _pattern(phrase: list[str], tokenizer: str) -> str:
    inside = r"\S" if tokenizer == "whitespace" else _LETTER

    def whole(token: str) -> str:
        token = normalized(token.translate(AS_TYPED))
        before = f"(?<!{inside})" if re.match(inside, token[:1]) else ""
        after = f"(?!{inside})" if re.match(inside, token[-1:]) else ""
        return before + re.escape(token).replace("ss", "(?:ss|ß)") + after

    return r"\s*".join(map(whole, phrase))
