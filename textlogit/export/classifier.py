# Written by `textlogit export`. Exporting to this folder again replaces it.
"""A textlogit model with no dependencies: it needs Python 3.9 or later, and model.safetensors beside this file.

As a module:

    import classifier
    model = classifier.load()
    model.predict(["a fine film"]), model.predict_proba(["a fine film"]), model.classes_

As a filter, from JSON Lines to JSON Lines:

    echo '{"text": "a fine film"}' | python classifier.py

docs/format.md in textlogit's source specifies each step. textlogit's tests hold its compiled code against this file.
"""

# ruff: noqa: B905 - Python 3.9 has no zip(strict=).
from __future__ import annotations

import argparse
import json
import math
import os
import re
import string
import sys
import unicodedata
import zlib
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

FORMAT = 2
MODEL_FILE = Path(__file__).absolute().with_name("model.safetensors")
MAX_TEXT_BYTES = 10 * 2**20
MAX_LINE_BYTES = 4 * MAX_TEXT_BYTES
MAX_SPELLED_CHARACTERS = 100
# Each cache holds at most so many words, and only short ones. That bounds its memory.
CACHED_WORDS, LONGEST_CACHED_WORD = 2**15, 40
CACHED_SCORES = 2**21  # With many classes, each word's scores take more room, so fewer words are kept.

T = TypeVar("T")


class InputError(ValueError):
    """A row or a model file that cannot be used. The message names the cause and the way out."""


class UnsupportedModelError(InputError):
    """A sound model that needs more than the standard library."""


def cached_by_word(function: Callable[[str], T], size: int = CACHED_WORDS) -> Callable[[str], T]:
    cached = lru_cache(size)(function)
    return lambda word: cached(word) if len(word) <= LONGEST_CACHED_WORD else function(word)


# Tokens

# Scripts without spaces between words: Thai and Lao, Myanmar, Khmer, kana and Chinese characters.
_UNSPACED = (
    *((0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3005, 0x3007), (0x3040, 0x30FF), (0x31F0, 0x31FF)),
    *((0x3400, 0x9FFF), (0xF900, 0xFAFF), (0xFF66, 0xFF9D), (0x20000, 0x3FFFF)),
)
# What acts as a mark without being one, such as a soft hyphen, a skin tone or a flag's tag.
_ATTACHED = ((0xAD, 0xAD), (0x200C, 0x200C), (0x2060, 0x2060), (0xFF9E, 0xFF9F), (0x1F3FB, 0x1F3FF), (0xE0020, 0xE007F))
_TOKEN = re.compile("L[LMJ]*|[SA](?:JS|[MJ])*|[MJ]+")  # It matches roles, which stand in for the characters.
_ASCII_LOWER_CASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_AS_TYPED = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"", "\u00ad\u2060")
_LONG_RUN = re.compile(r"((?:[^\w\s\x00-\x7f]|[\uff9e\uff9f]){128})")  # Of marks, or of symbols
_TWEET_NOISE = (r"\$\w*", r"^RT\s+", r"https?://.*[\r\n]*", "#")
_WHOLE_FLOAT = re.compile(r"[+-]?(?:0|[1-9][0-9]{0,17})\.[0-9]+(?:e[+-]?[0-9]{1,2})?")
_STOP_WORDS = """
i me my myself we our ours ourselves you you're you've you'll you'd your yours yourself yourselves he him his himself
she she's her hers herself it it's its itself they them their theirs themselves what which who whom this that that'll
these those am is are was were be been being have has had having do does did doing a an the and but if or because as
until while of at by for with about against between into through during before after above below to from up down in out
on off over under again further then once here there when where why how all any both each few more most other some such
no nor not only own same so than too very s t can will just don don't should should've now d ll m o re ve y ain aren
aren't couldn couldn't didn didn't doesn doesn't hadn hadn't hasn hasn't haven haven't isn isn't ma mightn mightn't
mustn mustn't needn needn't shan shan't shouldn shouldn't wasn wasn't weren weren't won won't wouldn wouldn't
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


@lru_cache(CACHED_WORDS)
def role_of(character: str) -> str:
    """Return L for a letter, S for a single, A for an ASCII single, M for a mark, J for the joiner, or a space."""
    point, category = ord(character), unicodedata.category(character)
    if character == "\u200d":
        return "J"
    if category[0] == "M" or any(low <= point <= high for low, high in _ATTACHED):
        return "M"
    if category[0] == "Z" or category in ("Cc", "Cf"):
        return " "
    if (character.isalnum() or character == "_") and not any(low <= point <= high for low, high in _UNSPACED):
        return "L"
    return "A" if character.isascii() else "S"


def cut_by_roles(text: str) -> list[str]:
    return [text[found.start() : found.end()] for found in _TOKEN.finditer("".join(map(role_of, text)))]


def _nfkc(text: str) -> str:
    """Python sorts a run of combining marks in quadratic time, so a run that no language has is cut up."""
    return "".join(unicodedata.normalize("NFKC", piece) for piece in _LONG_RUN.split(text))


def _lower_case_form(word: str) -> str:
    return _nfkc(word.translate(_AS_TYPED)).lower()


def _caseless_form(word: str) -> str:
    return _nfkc(_with_plain_i(_lower_case_form(word).upper().lower()))


def _with_plain_i(word: str) -> str:
    return word.replace("i\u0307", "i").replace("\u0131", "i")


# How each tokenizer cuts a text into words, and a word's normal form.
TOKENIZERS: dict[str, tuple[Callable[[str], list[str]], Callable[[str], str]]] = {
    "unicode": (cut_by_roles, _caseless_form),
    "whitespace": (str.split, lambda word: _with_plain_i(word.casefold())),
    "unicode, format 1": (cut_by_roles, _lower_case_form),
    "whitespace, format 1": (str.split, str.casefold),
}


def without_surrogates(text: str) -> str:
    """UTF-8 cannot hold a surrogate, so each becomes a question mark."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


class Tokenizer:
    """Call it with a text for its tokens. The arguments are those under `preprocess` in the model's settings."""

    def __init__(
        self,
        tokenizer: str = "unicode",
        clean_tweets: bool = False,
        remove_tokens: Sequence[str] = (),
        stop_words: bool = False,
        drop_punctuation: bool = False,
        stem: bool = False,
    ) -> None:
        if tokenizer not in TOKENIZERS:
            raise UnsupportedModelError(
                f"the model's tokenizer {tokenizer!r} needs NLTK; train it with preprocess.tokenizer: unicode"
            )
        if stem:
            raise UnsupportedModelError("the model's stemmer needs NLTK; train it with preprocess.stem: false")
        self._cut, self._normal_form = TOKENIZERS[tokenizer]
        self._tokens_of_piece = cached_by_word(self._cut_and_normalize)
        self._noise = [re.compile(pattern) for pattern in _TWEET_NOISE] if clean_tweets else []
        self._stop_words, self._drop_punctuation = STOP_WORDS if stop_words else frozenset(), drop_punctuation
        self._removed: dict[str, list[list[str]]] = {}  # Phrases by their first token
        for phrase in filter(None, (self._split(without_surrogates(text)) for text in remove_tokens)):
            self._removed.setdefault(phrase[0], []).append(phrase)

    def __call__(self, text: str) -> list[str]:
        text = without_surrogates(text)
        for noise in self._noise:
            text = noise.sub("", text)
        tokens = self._split(text)
        if self._removed:
            tokens = self._without_phrases(tokens)
        if self._stop_words:
            tokens = [token for token in tokens if token not in self._stop_words]
        if self._drop_punctuation:
            tokens = [token for token in tokens if token not in string.punctuation]
        return tokens

    def _split(self, text: str) -> list[str]:
        """No token spans white space, so what stands between is cut alone, and once."""
        return list(chain.from_iterable(map(self._tokens_of_piece, text.split())))

    def _cut_and_normalize(self, piece: str) -> list[str]:
        if piece.isascii():  # Lower case is its normal form.
            return self._cut(piece.lower())
        # ASCII is lowered first. That shows only in a letter with a mark, whose capital alone has a composed form.
        words = self._cut(piece.translate(_ASCII_LOWER_CASE))
        return [token for word in words for token in self._cut(self._normal_form(word))]

    def _without_phrases(self, tokens: list[str]) -> list[str]:
        removed: set[int] = set()
        for at, token in enumerate(tokens):
            for phrase in self._removed.get(token, ()):
                if tokens[at : at + len(phrase)] == phrase:
                    removed.update(range(at, at + len(phrase)))
        return [token for at, token in enumerate(tokens) if at not in removed]


def category_tokens(value: str) -> list[str]:
    """Return a category's value as one token, which all its spellings share. A blank value has none."""
    token = _nfkc(without_surrogates(value)).strip().lower()
    if _WHOLE_FLOAT.fullmatch(token) and (number := Decimal(token)) == int(number):
        token = str(int(number))
    return [token] if token else []


# Keys

MULTIPLIER, _MASK = 0x9E3779B97F4A7C15, 2**64 - 1
WORDS, SKIPS, CHARACTERS = range(3)  # The families of n-grams
TEXT_EDGE = 1


def mix(key: int, value: int) -> int:
    key = (key * MULTIPLIER + value) * 0xD6E8FEB86659FD93 & _MASK
    key = (key ^ key >> 32) * MULTIPLIER & _MASK
    return key ^ key >> 29


_mix_first = lru_cache(CACHED_WORDS)(mix)  # A family and one unit, with which every n-gram begins


@cached_by_word
def token_key(token: str) -> int:
    key = 1
    for point in map(ord, token):
        key = (key ^ point) * MULTIPLIER & _MASK if point < 128 else mix(key, point)
    return mix(key, len(token.encode()))


def crossed_key(word: int, value: int) -> int:
    """Return the key of a word under a category's value, from the keys of both."""
    return (word * MULTIPLIER + value) & _MASK


def ngram_keys(units: Sequence[int], shortest: int, longest: int, edge: int = 0, family: int = WORDS) -> list[int]:
    """Return a key for each run of `shortest` to `longest` units. An edge is no n-gram by itself."""
    units = _with_edges(units, edge)
    runs = [_mix_first(family, unit) for unit in units]  # For each place, the run that starts there
    found = [] if shortest > 1 else runs[1:-1] if edge else runs.copy()
    for length in range(2, longest + 1):
        runs = list(map(mix, runs, units[length - 1 :]))
        if length >= shortest:
            found += runs
    return _in_family(found, family)


def skipping_pair_keys(units: Sequence[int], skip: int, edge: int = 0) -> list[int]:
    """Return a key for each pair of units with 1 to `skip` others between them."""
    units = _with_edges(units, edge)
    firsts = [_mix_first(SKIPS, unit) for unit in units]
    pairs = (map(mix, firsts, units[between + 1 :]) for between in range(1, skip + 1))
    return _in_family(chain.from_iterable(pairs), SKIPS)


def character_keys(token: str, shortest: int, longest: int) -> list[int]:
    return ngram_keys(list(map(ord, token[:MAX_SPELLED_CHARACTERS])), shortest, longest, ord(" "), CHARACTERS)


def _with_edges(units: Sequence[int], edge: int) -> Sequence[int]:
    return [edge, *units, edge] if edge and units else units


def _in_family(keys: Iterable[int], family: int) -> list[int]:
    top_bits = family << 62
    return [key >> 2 | top_bits for key in keys]


# The model file


_WIDTHS = {"uint64": 8, "float32": 4}


class ModelFile:
    """The settings and the arrays of a safetensors file. A damaged one raises one of `DAMAGE`."""

    DAMAGE = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError, zlib.error)

    def __init__(self, data: bytes) -> None:
        start = 8 + int.from_bytes(data[:8], "little")
        _require(data[8:9] == b"{" and start <= len(data), "it does not begin as a model does")
        entries, body = json.loads(data[8:start]), memoryview(data)[start:]
        text = entries.pop("__metadata__")["textlogit"]
        self.settings: dict[str, Any] = json.loads(text)
        if (found := self.settings["format"]) != FORMAT:
            raise UnsupportedModelError(f"the model has format {found}, and this file reads {FORMAT}; export it again")
        self.types: dict[str, str] = {name: entry["dtype"] for name, entry in entries.items()}
        self._untaken = {name: body[slice(*entry["data_offsets"])] for name, entry in entries.items()}
        self._packed = {entry["name"]: entry for entry in self.settings["packed"]}
        stored, checksum = int.from_bytes(self._take("checksum", "U32"), "little"), zlib.crc32(text.encode())
        for name in sorted(self._untaken):
            checksum = zlib.crc32(name.encode(), checksum) if "/" in name else checksum
            checksum = zlib.crc32(self._untaken[name], checksum)
        _require(stored == checksum, "its checksum is wrong")

    def floats(self, name: str, size: int) -> array:
        """Return a float32 array, flattened."""
        data = self._unpacked(name, "float32") if name in self._packed else bytes(self._take(name, "F32"))
        values = _from_little_endian("f", data)
        _require(size == len(values), "its arrays' shapes disagree")
        return values

    def running_sums(self, name: str) -> Iterator[int]:
        """Yield the numbers of a uint64 array, which is stored as differences. They still have to be wrapped around."""
        return accumulate(_from_little_endian("Q", self._unpacked(name, "uint64")))

    def _unpacked(self, name: str, dtype: str) -> bytearray:
        """Join an array's planes: its numbers' first bytes, their second bytes, and so on. An absent one is zeros."""
        entry, width = self._packed[name], _WIDTHS[dtype]
        size = math.prod(entry["shape"])
        planes = {
            at: zlib.decompressobj().decompress(self._take(f"{name}/{at}", "U8"), size + 1)
            for at in range(width)
            if f"{name}/{at}" in self.types
        }
        _require(entry["type"] == dtype and set(map(len, planes.values())) == {size}, f"its array {name} is not valid")
        data = bytearray(size * width)
        for at, plane in planes.items():
            data[at::width] = plane
        return data

    def _take(self, name: str, dtype: str) -> memoryview:
        """The checksum leaves out types and most names, so they are checked here."""
        _require(self.types.get(name) == dtype, f"it lacks the array {name}")
        return self._untaken.pop(name)

    def require_all_taken(self) -> None:
        _require(self._untaken.keys() <= {"words/0"}, "it has arrays that its settings do not call for")


def _from_little_endian(code: str, data: bytes | bytearray) -> array:
    values = array(code, data)
    if sys.byteorder == "big":
        values.byteswap()
    return values


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise ValueError(problem)


# How keys, idf and weights are stored. Only the next two classes know that.


class Vocabulary:
    """One block's n-grams. Their columns are numbered from 0 in each block."""

    def __init__(self, file: ModelFile, block: int, weighting: str) -> None:
        suffix, self._classes = f".{block}" if block else "", len(file.settings["classes"])
        keys = list(map(_MASK.__and__, file.running_sums(f"keys{suffix}")))
        self._columns = dict(zip(keys, range(len(keys))))
        self.width = len(keys)  # How many rows of weights the block has
        self._kept_bits = (
            3 << 62 | (1 << file.settings["blocks"][block]["key_bits"]) - 1
        )  # The family's, and the lowest
        if weighting in BY_IDF:
            self.idf: Callable[[int], float] = file.floats(f"idf{suffix}", self.width).__getitem__
        if weighting in BY_CLASS:
            self._by_class = file.floats(f"by_class{suffix}", self.width * self._classes)
            self.width = self._classes

    def columns(self, keys: Iterable[int]) -> list[int]:
        """Return the column of each whole key that has one."""
        found = map(self._columns.get, map(self._kept_bits.__and__, keys))
        return [column for column in found if column is not None]

    def by_class(self, column: int) -> Iterable[tuple[int, float]]:
        """Return the column's (class number, value) pairs."""
        return enumerate(self._by_class[column * self._classes : (column + 1) * self._classes])


class Weights:
    """The weights of all blocks' columns, which are numbered on from block to block, and the bias."""

    def __init__(self, file: ModelFile, columns: int, scores: int) -> None:
        self.scores, size = scores, (columns + 1) * scores
        self._places: array | None = None  # Of sparse weights: where each stands in the flattened columns x scores
        if file.settings["weight_rows"] is not None:
            self._places = array("Q", file.running_sums("places"))
            _require(file.settings["weight_rows"] == columns + 1, "its arrays' shapes disagree")
            _require(not self._places or self._places[-1] < size, "its weights' places are not valid")
        self._values = file.floats("weights", size if self._places is None else len(self._places))
        bias = dict(self.of_column(columns))
        self.bias = [bias.get(number, 0.0) for number in range(scores)]

    def of_column(self, column: int) -> Iterable[tuple[int, float]]:
        """Return the column's (score number, weight) pairs. Those that are left out are 0."""
        first = column * self.scores
        if self._places is None:
            return enumerate(self._values[first : first + self.scores])
        start = bisect_left(self._places, first)
        stop = bisect_left(self._places, first + self.scores, start, min(start + self.scores, len(self._places)))
        return zip([place - first for place in self._places[start:stop]], self._values[start:stop])


# Scores

BY_IDF, BY_CLASS = ("tfidf", "relevance"), ("class_counts", "class_shares")
WEIGHTINGS = ("binary", "counts", *BY_IDF, *BY_CLASS)


def tfidf(counts: Mapping[T, int], idf: Callable[[T], float]) -> tuple[dict[T, float], float]:
    """Return (1 + log count) * idf, scaled to the length 1, and the length that it had."""
    values = [idf(item) * (1 + math.log(count)) if count > 1 else idf(item) for item, count in counts.items()]
    length = math.hypot(*values)
    return {item: value / length for item, value in zip(counts, values)} if length else {}, length


class Block:
    """What one reading of a row adds to its scores. `start` is the block's first column among the weights."""

    def __init__(self, settings: Mapping[str, Any], vocabulary: Vocabulary, weights: Weights, start: int) -> None:
        self.role, self.input_column, ngrams = settings["role"], settings["column"], settings["ngrams"]
        self._weighting, self._skip = ngrams["weighting"], ngrams["skip"]
        self._word_range, self._character_range = ngrams["ngram_range"], ngrams["char_range"]
        self._vocabulary, self._weights, self._start = vocabulary, weights, start
        self._spelling = cached_by_word(self._character_columns)
        self._spelled_scores = cached_by_word(self._score_spelling, min(CACHED_WORDS, CACHED_SCORES // weights.scores))

    def add(self, tokens: Sequence[str], keys: Sequence[int], scores: list[float]) -> None:
        if self._word_range:
            edge, (shortest, longest) = TEXT_EDGE if self._weighting == "relevance" else 0, self._word_range
            self._add_counts(Counter(self._vocabulary.columns(ngram_keys(keys, shortest, longest, edge))), scores)
            if self._skip:
                self._add_counts(Counter(self._vocabulary.columns(skipping_pair_keys(keys, self._skip, edge))), scores)
        if self._character_range and self._weighting == "relevance":
            self._add_spellings_by_word(tokens, scores)
        elif self._character_range:
            self._add_counts(Counter(chain.from_iterable(map(self._spelling, tokens))), scores)

    def _character_columns(self, token: str) -> list[int]:
        return self._vocabulary.columns(character_keys(token, *self._character_range))

    def _add_counts(self, counts: Mapping[int, int], scores: list[float]) -> None:
        values: Mapping[int, float] = counts
        if self._weighting in BY_IDF:
            values = tfidf(counts, self._vocabulary.idf)[0]
        elif self._weighting in BY_CLASS:
            values = self._sums_by_class(counts)
        elif self._weighting == "binary":
            values = dict.fromkeys(counts, 1)
        self._add_values(values, scores)

    def _sums_by_class(self, counts: Mapping[int, int]) -> dict[int, float]:
        sums = dict.fromkeys(range(self._vocabulary.width), 0.0)
        for column, count in counts.items():
            for number, value in self._vocabulary.by_class(column):
                sums[number] += count * value
        return sums

    def _add_values(self, values: Mapping[int, float], scores: list[float]) -> None:
        weights_of, start = self._weights.of_column, self._start
        for column, value in values.items():
            for number, weight in weights_of(start + column):
                scores[number] += value * weight

    def _score_spelling(self, token: str) -> tuple[list[float], float]:
        """Return the scores of a word's character n-grams at the length 1, and the length that they had."""
        values, length = tfidf(Counter(self._character_columns(token)), self._vocabulary.idf)
        scores = [0.0] * self._weights.scores
        self._add_values(values, scores)
        return scores, length

    def _add_spellings_by_word(self, tokens: Sequence[str], scores: list[float]) -> None:
        shares = tfidf(Counter(tokens), lambda token: self._spelled_scores(token)[1])[0]
        for token, share in shares.items():
            for number, score in enumerate(self._spelled_scores(token)[0]):
                scores[number] += share * score


class Scorer:
    """From a row's cells to its scores."""

    def __init__(self, file: ModelFile, scores: int) -> None:
        settings = file.settings
        if settings["encoder"]:
            raise UnsupportedModelError(
                "the model needs an encoder, which runs on ONNX Runtime; train it without one, or use `textlogit serve`"
            )
        self._tokenizer = Tokenizer(**settings["preprocess"])
        weightings = [block["ngrams"]["weighting"] for block in settings["blocks"]]
        if unknown := [name for name in weightings if name not in WEIGHTINGS]:
            raise UnsupportedModelError(f"the model's weighting {unknown[0]!r} is not built in; train it with another")
        vocabularies = [Vocabulary(file, number, name) for number, name in enumerate(weightings)]
        self._weights = Weights(file, sum(vocabulary.width for vocabulary in vocabularies), scores)
        self._blocks, start = [], 0
        for block, vocabulary in zip(settings["blocks"], vocabularies):
            self._blocks.append(Block(block, vocabulary, self._weights, start))
            start += vocabulary.width

    def scores(self, texts: Sequence[str], categories: Sequence[str]) -> list[float]:
        columns, values = list(map(self._tokenizer, texts)), list(map(category_tokens, categories))
        joined, scores = list(chain.from_iterable(columns)), list(self._weights.bias)
        for block in self._blocks:
            own = {"column": columns, "category": values}.get(block.role)
            tokens = joined if own is None else own[block.input_column]
            keys = list(map(token_key, tokens))
            if block.role == "cross":
                value = next(map(token_key, values[block.input_column]), 0)
                keys = [crossed_key(key, value) for key in keys]
            block.add(tokens, keys, scores)
        return scores


# Heads


class Head:
    """From scores to probabilities and decisions. This part holds the promises, which both kinds of head keep."""

    def __init__(self, file: ModelFile, usual_thresholds: Sequence[float]) -> None:
        self.classes, promised = len(usual_thresholds), file.settings["promised"]
        # The thresholds of single labels, in the order in which they take a row
        self.own_thresholds = {own["label"]: own["probability"] for own in promised if own["label"] is not None}
        for_all = [own["probability"] for own in promised if own["label"] is None]
        others = for_all * self.classes or usual_thresholds
        self.thresholds = [self.own_thresholds.get(label, others[label]) for label in range(self.classes)]
        self.unpromised = [label for label in range(self.classes) if label not in self.own_thresholds]
        self.may_abstain = bool(for_all)


class OneLabelHead(Head):
    def __init__(self, file: ModelFile) -> None:
        zeros = [0.0] * len(file.settings["classes"])
        super().__init__(file, zeros)
        self.scores = 1 if self.classes == 2 else self.classes
        self._temperature, self._reach = float(file.settings["temperature"]), file.settings["reach"]
        self._offsets, self._preferences = (
            file.floats(name, self.classes) if name in file.types else zeros for name in ("offsets", "preferences")
        )

    def probabilities(self, scores: Sequence[float]) -> list[float]:
        logits, factor = self._logits(scores), 1.0
        if self._reach is not None:
            lead = max(logits) - sum(logits) / len(logits)
            factor = 0.25 + 0.75 * self._reach / max(lead, self._reach)
        logits = [logit * factor + offset for logit, offset in zip(logits, self._offsets)]
        highest = max(logits)
        powers = [math.exp(logit - highest) for logit in logits]
        total = sum(powers)
        return [power / total for power in powers]

    def decide(self, scores: Sequence[float], probabilities: Sequence[float]) -> int:
        """Return the best label, also where the model abstains."""
        for label, threshold in self.own_thresholds.items():
            if probabilities[label] >= threshold:
                return label
        logits = self._logits(scores)
        return max(self.unpromised or range(self.classes), key=lambda label: logits[label] + self._preferences[label])

    def answer(self, scores: Sequence[float], probabilities: Sequence[float]) -> list[int]:
        label = self.decide(scores, probabilities)
        return [label] if probabilities[label] >= self.thresholds[label] else []

    def _logits(self, scores: Sequence[float]) -> list[float]:
        return [score / self._temperature for score in ([0.0, *scores] if self.scores == 1 else scores)]


class SeveralLabelsHead(Head):
    def __init__(self, file: ModelFile) -> None:
        self.scores, several = len(file.settings["classes"]), file.settings["several_labels"]
        super().__init__(file, file.floats("thresholds", self.scores))
        self._curve, self._tails = file.floats("curve", 3), file.floats("tails", self.scores)
        self._knee, self._at_least_one = several["knee"], several["at_least_one"]

    def probabilities(self, scores: Sequence[float]) -> list[float]:
        return [1 / (1 + math.exp(-max(log_odds, -80))) for log_odds in self._log_odds(scores)]

    def answer(self, scores: Sequence[float], probabilities: Sequence[float]) -> list[int]:
        labels = [label for label in range(self.classes) if probabilities[label] >= self.thresholds[label]]
        if not labels and self._at_least_one and not self.may_abstain and self.unpromised:
            return [max(self.unpromised, key=self._log_odds(scores).__getitem__)]
        return labels

    def _log_odds(self, scores: Sequence[float]) -> list[float]:
        constant, straight, bent = self._curve
        shared = (constant + straight * score + bent * math.asinh(16 * (score + 1)) for score in scores)
        return [common + tail * min(common - self._knee, 0) for common, tail in zip(shared, self._tails)]


# The module


class Model:
    """A row is a string or, for any model, a dict from its columns' names to cells. None and NaN are empty cells."""

    def __init__(self, file: ModelFile) -> None:
        settings = file.settings
        self.classes_: list[Any] = settings["classes"]
        self.text_columns: list[str] = settings["columns"]["texts"] or ["text"]
        self.category_columns: list[str] = settings["columns"]["categories"]
        self._head = SeveralLabelsHead(file) if settings["several_labels"] else OneLabelHead(file)
        self._scorer = Scorer(file, self._head.scores)
        file.require_all_taken()

    def predict(self, rows: Iterable[Any]) -> list[Any]:
        """Return each row's label or, with several labels a row, a 0 or 1 for each of `classes_`.

        Where the model abstains, that is None, or all zeros.
        """
        if isinstance(self._head, SeveralLabelsHead):
            return [[int(label in own) for label in self.classes_] for own in self.predict_labels(rows)]
        return [own[0] if own else None for own in self.predict_labels(rows)]

    def predict_labels(self, rows: Iterable[Any]) -> list[list[Any]]:
        """Return a list of labels for each row. It is empty where the model abstains."""
        answers = (self._head.answer(scores, self._head.probabilities(scores)) for scores in self._scores(rows))
        return [[self.classes_[label] for label in labels] for labels in answers]

    def predict_proba(self, rows: Iterable[Any]) -> list[list[float]]:
        """Return each row's probabilities, in the order of `classes_`."""
        return list(map(self._head.probabilities, self._scores(rows)))

    def decision_function(self, rows: Iterable[Any]) -> list[Any]:
        """Return each row's scores or, with two classes, one score that is positive for the second."""
        return [scores[0] if len(scores) == 1 else scores for scores in self._scores(rows)]

    def answer(self, row: Any, probabilities: bool = False) -> dict[str, Any]:
        """Return what `textlogit predict` adds to one row. As there, labels are strings."""
        head, scores = self._head, self._scorer.scores(*self._cells(row))
        chances = head.probabilities(scores)
        labels = sorted(head.answer(scores, chances), key=lambda label: -chances[label])
        names, shown = [str(self.classes_[label]) for label in labels], [round(chance, 8) for chance in chances]
        answer: dict[str, Any]
        if isinstance(head, OneLabelHead):
            answer = {"prediction": names[0] if names else None, "confidence": shown[head.decide(scores, chances)]}
        else:
            prediction = None if head.may_abstain and not names else names
            answer = {"prediction": prediction, "confidence": [shown[label] for label in labels]}
        if probabilities:
            answer.update((f"probability_{label}", chance) for label, chance in zip(self.classes_, shown))
        return answer

    def _scores(self, rows: Iterable[Any]) -> Iterator[list[float]]:
        # These can be iterated too, but would give characters, or the names of columns.
        if isinstance(rows, (str, bytes, Mapping)) or hasattr(rows, "columns") or not isinstance(rows, Iterable):
            raise InputError(f"give a list with a string or a dict for each row, not a {type(rows).__name__}")
        for number, row in enumerate(rows):
            try:
                cells = self._cells(row)
            except InputError as error:
                raise InputError(f"rows[{number}]: {error}") from None
            yield self._scorer.scores(*cells)

    def _cells(self, row: Any) -> tuple[list[str], list[str]]:
        """Return the row's texts and its categories."""
        names = self.text_columns + self.category_columns
        if not isinstance(row, Mapping):
            if len(names) > 1:
                raise InputError(f"the model reads the columns {names}; give a dict that has them")
            row = {names[0]: row}
        elif len(self.text_columns) == 1 and names[0] not in row and "text" in row and "text" not in names:
            row = {**row, names[0]: row["text"]}
        if missing := [name for name in names if name not in row]:
            raise InputError(f"the column {missing[0]!r} is missing; the model reads {names}, so add it, even if empty")
        texts = [_cell(row[name], name, is_text=True) for name in self.text_columns]
        return texts, [_cell(row[name], name, is_text=False) for name in self.category_columns]


def _cell(value: Any, name: str, is_text: bool) -> str:
    if not isinstance(value, str):
        is_one_value = not isinstance(value, Iterable)
        if value is None or type(value).__name__ == "NAType" or (is_one_value and value != value):
            return ""
        if is_text or not is_one_value:
            raise InputError(f"{name!r} is of type {type(value).__name__}; give a string")
        value = str(value)
    if len(value) > MAX_TEXT_BYTES or len(value.encode("utf-8", "replace")) > MAX_TEXT_BYTES:
        raise InputError(f"{name!r} is over {MAX_TEXT_BYTES >> 20} MB; shorten it")
    return value


def load(path: str | Path = MODEL_FILE) -> Model:
    """Open a model file, by default the one beside this file. Do it once, and keep the model."""
    try:
        return Model(ModelFile(Path(path).read_bytes()))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; copy the whole exported folder") from error
    except UnsupportedModelError:
        raise
    except ModelFile.DAMAGE as error:
        raise InputError(f"{path} is damaged or is no textlogit model ({error}); copy or export it again") from error


# The filter

# Numbers stay as they were written, so that the category 1.10 is not taken for 1.1.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda word: None if word == "NaN" else word)


def _lines(source: BinaryIO) -> Iterator[bytes]:
    """Yield each line. Of one that is too long, yield enough to show that, and pass over the rest."""
    while line := source.readline(MAX_LINE_BYTES + 1):
        yield line
        while len(line) > MAX_LINE_BYTES and not line.endswith(b"\n"):
            line = source.readline(MAX_LINE_BYTES + 1)


def _record(line: bytes) -> dict[str, Any]:
    if len(line) > MAX_LINE_BYTES:
        raise InputError(f"it is over {MAX_LINE_BYTES >> 20} MB; shorten it")
    try:
        record = _DECODER.decode(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8; convert the input") from None
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise InputError('it is not one JSON object; write each row on its own line, such as {"text": "a fine film"}')
    return record


def _filter(model: Model, probabilities: bool, skip_bad_rows: bool) -> None:
    for number, line in enumerate(_lines(sys.stdin.buffer), 1):
        if line.isspace() and len(line) <= MAX_LINE_BYTES:
            continue
        try:
            answer = model.answer(_record(line), probabilities)
        except InputError as error:
            if not skip_bad_rows:
                raise InputError(f"line {number}: {error}") from None
            print(f"skipped line {number}: {error}", file=sys.stderr)
            answer = {"prediction": None, "confidence": None, "error": str(error)}
        sys.stdout.buffer.write(json.dumps(answer, ensure_ascii=False).encode("utf-8", "backslashreplace") + b"\n")
        sys.stdout.buffer.flush()  # The caller may wait for this answer before it sends the next row.


def main() -> None:
    parser = argparse.ArgumentParser(
        description='Read lines of {"text": ...} from standard input, and write {"prediction": ..., "confidence": ...}.'
    )
    parser.add_argument("--probabilities", action="store_true", help="add probability_LABEL for each class")
    parser.add_argument("--skip-bad-rows", action="store_true", help='answer a bad line with an "error", and go on')
    arguments = parser.parse_args()
    try:
        _filter(load(), arguments.probabilities, arguments.skip_bad_rows)
    except BrokenPipeError:
        os._exit(141)  # The reader, such as `head`, has had enough. A normal exit would try to flush again.
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
