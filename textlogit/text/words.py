"""A table's commonest words, also in scripts such as Chinese, Japanese and Thai, whose tokens are single characters.

There, neighbours that stand together far more often than by chance are joined, round after round, as in word2phrase
(Mikolov et al., 2013). That needs no dictionary. It also joins set phrases, which are as telling as words.
"""

import re
import unicodedata

import numpy as np
from numpy import ndarray

from textlogit.arrays.strings import Strings
from textlogit.arrays.vocabulary import Vocabulary
from textlogit.kernels.hashing import MULTIPLIER
from textlogit.text.tokenizers import UNSPACED
from textlogit.text.tokens import Tokens

_KEPT_WORDS = 10_000
_MOST_TOKENS = 1_000_000  # Plenty to find the common words in
_ROUNDS, _FEWEST_USES = 5, 3
_LEAST_COHESION = 0.4  # Normalized pointwise mutual information: 0 by chance, and 1 for two that never part
_UNSPACED = re.compile(f"[{UNSPACED}]")
_IDEOGRAPH = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
_LONGEST = 8  # In letters. An ideograph counts as two, since it says as much as a syllable.
# Spelling ties some letters to a neighbour: Thai and Lao vowels, small kana, and the marks of length and repetition.
_NEVER_LAST = tuple("เแโใไເແໂໃໄ")
_NEVER_FIRST = tuple("ะาๅ\u0e4dະາ\u0ecdゃゅょっァィゥェォャュョッー々")


def common_words(tokens: Tokens) -> Strings:
    """Return the words, the commonest first. One that stands only once, such as an address, is left out."""
    words, counts = tokens.words, np.bincount(tokens.ids, minlength=len(tokens.words))
    if (sizes := _sizes_of_characters(words, counts)).any() and _has_neighbours(sizes[tokens.ids] > 0):
        words, counts = _with_joined_characters(tokens, sizes, counts)
    common = np.argsort(-counts, kind="stable")[:_KEPT_WORDS]
    return words.take(common[counts[common] > 1])


def is_unspaced(word: str) -> bool:
    return bool(_UNSPACED.match(word))


def _has_neighbours(is_character: ndarray) -> bool:
    """A stray character, as in an emoticon, joins nothing."""
    return bool((is_character[:-1] & is_character[1:]).any())


def _sizes_of_characters(words: Strings, counts: ndarray) -> ndarray:
    """Return each token's part of `_LONGEST` if it is one letter of an unspaced script, with its marks, and else 0."""
    sizes, in_longer_tokens = np.zeros(len(words), np.int64), 0
    candidates = np.flatnonzero(words.data[words.offsets[:-1]] >= 0xE0)  # These scripts take three or four bytes.
    for at, word in zip(candidates, words.take(candidates).to_list(), strict=True):
        if is_unspaced(word) and unicodedata.category(word[0])[0] in "LM":
            if all(unicodedata.category(mark)[0] == "M" for mark in word[1:]):
                sizes[at] = 2 if _IDEOGRAPH.match(word) else 1
            else:
                in_longer_tokens += counts[at]
    # Another tokenizer keeps what stands between spaces whole, and then the writer has said what the words are.
    return np.zeros_like(sizes) if in_longer_tokens > counts[sizes > 0].sum() / 10 else sizes


def _with_joined_characters(tokens: Tokens, sizes: ndarray, counts: ndarray) -> tuple[Strings, ndarray]:
    """Return the tokens and then the joined words, with how often each stands as a word of its own."""
    words, is_character = tokens.words.to_list(), sizes > 0
    units = np.insert(tokens.ids, tokens.offsets[1:-1], len(words))[:_MOST_TOKENS].astype(np.int64)
    words, sizes = [*words, ""], np.append(sizes, 0)  # The empty word ends each text.
    uses, scale = np.bincount(units, minlength=len(counts)), max(len(tokens.ids) / _MOST_TOKENS, 1)
    numbers = {word: number for number, word in enumerate(words)}
    for _ in range(_ROUNDS):
        if not len(places := _places_to_join(units, words, sizes)):
            break
        pairs, pair_at = np.unique(units[places] * len(sizes) + units[places + 1], return_inverse=True)
        firsts, seconds = np.divmod(pairs, len(sizes))
        # Different pairs can spell one word, so the spelling gives the number.
        joined = [numbers.setdefault(words[a] + words[b], len(numbers)) for a, b in zip(firsts, seconds, strict=True)]
        words, sizes = list(numbers), np.pad(sizes, (0, len(numbers) - len(sizes)))
        sizes[joined] = sizes[firsts] + sizes[seconds]
        units[places] = np.array(joined, np.int64)[pair_at]
        units = np.delete(units, places + 1)
    alone = np.bincount(units, minlength=len(words))
    # The weight of a character that mostly stands in longer words is theirs: 错 (wrong) would be praise, for 不错.
    is_part = is_character & (alone[: len(counts)] * 2 <= uses[: len(counts)])
    result = np.where(alone > 1, alone * scale, 0)
    result[: len(counts)] = np.where(is_character, result[: len(counts)] * ~is_part, counts)
    result[len(counts)] = 0
    return Strings.of(map(_as_written, words)), result


def _as_written(word: str) -> str:
    """The tokenizer's normal form takes the Thai and Lao vowel "am" apart."""
    return word.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")


def _places_to_join(units: ndarray, words: list[str], sizes: ndarray) -> ndarray:
    """Return where a unit holds to the next one firmly enough, and more firmly than either holds to its other side."""
    lengths = sizes.astype(np.int8).take(units)
    left, right = lengths[:-1], lengths[1:]
    places = np.flatnonzero((left > 0) & (right > 0) & (left + right <= _LONGEST))
    pairs = units.take(places) * len(sizes) + units.take(places + 1)
    pair_at, uses = _pair_numbers(pairs), np.bincount(units)
    together = np.bincount(pair_at)
    distinct = np.empty(len(together), np.int64)
    distinct[pair_at] = pairs
    firsts, seconds = np.divmod(distinct, len(sizes))
    information = np.log(together * len(units) / (uses[firsts] * uses[seconds]))
    of_pairs = np.where(together >= _FEWEST_USES, information / np.log(len(units) / together), 0)
    cohesion = np.zeros(len(units) + 1)  # Between each unit and the one before it
    cohesion[places + 1] = of_pairs.take(pair_at)
    own = cohesion[1:-1]
    needs_next, needs_previous = np.zeros((2, len(words)), bool)
    joinable = np.flatnonzero(sizes).tolist()
    needs_next[joinable] = [words[at].endswith(_NEVER_LAST) for at in joinable]
    needs_previous[joinable] = [words[at].startswith(_NEVER_FIRST) for at in joinable]
    if needs_next.any() or needs_previous.any():
        own[(needs_next[units[:-1]] | needs_previous[units[1:]]) & (left > 0) & (right > 0)] = np.inf
    return np.flatnonzero((own >= _LEAST_COHESION) & (own > cohesion[:-2]) & (own >= cohesion[2:]))


def _pair_numbers(pairs: ndarray) -> ndarray:
    """A vocabulary is faster than sorting, but needs keys whose low bits differ."""
    keys = pairs.view(np.uint64) * MULTIPLIER
    return Vocabulary().add(keys ^ (keys >> np.uint64(32)))
