"""Cleaning and tokenizing. Whatever depends on a word alone is done once per distinct word."""

import re
import string
import unicodedata
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from textlogit.arrays.ragged import read_only, spans
from textlogit.arrays.strings import Strings
from textlogit.kernels.scanning import JOINER, LETTER, MARK, SINGLE, SPACE, unknown_characters
from textlogit.normalizing import normalized
from textlogit.parallel.threads import spare_threads, thread_map
from textlogit.settings.params import Preprocess
from textlogit.text.tokens import CODE_POINTS, Tokens

# Scripts without spaces between words: Thai and Lao, Myanmar, Khmer, kana and Chinese characters.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\u3400-\u9fff\uf900-\ufaff"
    "\uff66-\uff9d\U00020000-\U0003ffff"
)
_UNSPACED = re.compile(f"[{UNSPACED}]")
_INVISIBLE = "\u00ad\u2060"  # A soft hyphen or a word joiner, which typeset text has inside words
AS_TYPED = str.maketrans("‘’“”", "''\"\"", _INVISIBLE)
_TYPESET = re.compile(f"[{''.join(map(chr, AS_TYPED))}]")  # Searching for them is far quicker than translating all.
# The invisible two, and what else acts as a mark without being one, such as skin tones and flags' tags.
_ATTACHED = re.compile(f"[{_INVISIBLE}\u200c\uff9e\uff9f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")
_TWEET_NOISE = [re.compile(pattern) for pattern in (r"\$\w*", r"^RT\s+", r"https?://.*[\r\n]*", "#")]
# NLTK's tokens span spaces only among digits and dots, so a space beside a letter cuts a text into independent pieces.
_TWEET_GAP = re.compile(" (?:(?=[A-Za-z])|(?<=[A-Za-z] ))")
_LOWER_CASE = np.frombuffer(bytes(range(256)).lower(), np.uint8).copy()


def _unicode_role(character: str) -> int:
    category = unicodedata.category(character)
    if character == "\u200d":
        return JOINER
    if category[0] == "M" or _ATTACHED.match(character):
        return MARK
    if category[0] == "Z" or category in ("Cc", "Cf"):
        return SPACE
    return LETTER if (character.isalnum() or character == "_") and not _UNSPACED.match(character) else SINGLE


def _whitespace_role(character: str) -> int:
    return SPACE if character.isspace() else LETTER


def _lower_case_form(word: str) -> str:
    return normalized(_TYPESET.sub(lambda mark: mark[0].translate(AS_TYPED), word)).lower()


def _normal_form(word: str) -> str:
    """Lower case alone is not enough: the capitals of straße are STRASSE, and those of Turkish ı and i are I and İ."""
    return normalized(_with_plain_i(_lower_case_form(word).upper().lower()))


def _with_plain_i(word: str) -> str:
    return word.replace("i\u0307", "i").replace("ı", "i")


class _Scanner:
    """A tokenizer that is defined by the role of each character, and by the normal form of a word."""

    def __init__(self, role: Callable[[str], int], normalize: Callable[[str], str]) -> None:
        self.role, self.normalize = role, normalize
        self.roles = np.zeros(CODE_POINTS, np.uint8)  # Filled in as characters are met: all of them would take 0.5 s.
        self.roles[:128] = [role(chr(point)) for point in range(128)]

    def __call__(self, texts: Strings) -> Tokens:
        tokens, is_ascii = self._scan(texts)
        if is_ascii:
            return tokens
        words = tokens.words
        foreign = np.flatnonzero(np.maximum.reduceat(words.data, words.offsets[:-1]) >= 0x80)
        normal = self._normalized(written := words.take(foreign))
        if np.array_equal(normal.data, written.data) and np.array_equal(normal.offsets, written.offsets):
            return tokens
        sources = np.arange(len(words))
        sources[foreign] = len(words) + np.arange(len(foreign))
        return tokens.replace_words(self._scan(Strings.join([words, normal]).take(sources))[0])

    def _normalized(self, words: Strings) -> Strings:
        """Normalize all words in one call, a line each. No word has a line break, and none gains one."""
        lines = np.insert(words.data, words.offsets[1:-1], ord("\n")).tobytes().decode("utf-8", "replace")
        data = np.frombuffer(self.normalize(lines).encode(), np.uint8)
        return Strings.between(data, np.flatnonzero(data == ord("\n")))

    def _scan(self, texts: Strings) -> tuple[Tokens, bool]:
        """Return the tokens, and whether they are all ASCII.

        A character of unknown role ends up in some word. So only the words are searched for those, and if there are
        any, the texts are scanned again.
        """
        roles = self.roles
        tokens = Tokens.scan(texts, (roles, _LOWER_CASE))
        data = read_only(tokens.words.data)
        found = np.empty(min(len(data), 2**14) + 1, np.int32)
        if (count := unknown_characters(data, roles, found)) <= 0:
            return tokens, count < 0
        roles = roles.copy()  # Another thread's scan must not see a role change halfway.
        while count:
            for point in set(found[:count].tolist()):
                roles[point] = self.role(chr(point))
            count = unknown_characters(data, roles, found)
        self.roles = roles
        return Tokens.scan(texts, (roles, _LOWER_CASE)), False


def _tweet_tokens(texts: Strings) -> Tokens:
    from nltk.tokenize import TweetTokenizer

    tokenizer = TweetTokenizer(preserve_case=False, strip_handles=True, reduce_len=True)
    pieces = Tokens.of([_TWEET_GAP.split(text) for text in texts.to_list()])
    return pieces.replace_words(Tokens.of([tokenizer.tokenize(piece) for piece in pieces.words.to_list()]))


TOKENIZERS: dict[str, Callable[[Strings], Tokens]] = {
    "unicode": _Scanner(_unicode_role, _normal_form),
    "whitespace": _Scanner(_whitespace_role, lambda word: _with_plain_i(word.casefold())),
    "tweet": _tweet_tokens,
}
# Stored models also know the tokenizers of format 1, which tell some capitals from their small letters.
STORED_TOKENIZERS = TOKENIZERS | {
    "unicode, format 1": _Scanner(_unicode_role, _lower_case_form),
    "whitespace, format 1": _Scanner(_whitespace_role, str.casefold),
}


def tokenize(texts: Strings, settings: Preprocess) -> Tokens:
    if settings.clean_tweets:
        texts = Strings.of(map(_clean_tweet, texts.to_list()))
    tokenizer = STORED_TOKENIZERS[settings.tokenizer]
    compiled = isinstance(tokenizer, _Scanner)  # On threads, Python code only fights for the interpreter.
    threads = spare_threads() if compiled and len(texts.data) > 2**19 else 1
    pieces = spans(
        texts.offsets, 2**19 if threads > 1 and len(texts.data) <= 2**22 else 2**22 if threads > 1 else 2**23
    )
    if len(pieces) == 1:
        tokens = tokenizer(texts)
    else:
        parts = thread_map(lambda piece: tokenizer(texts.span(*piece)), pieces, threads)
        tokens = Tokens.join(parts)
    if settings.remove_tokens:
        tokens = without_phrases(tokens, tokenizer(Strings.of(settings.remove_tokens)))
    if settings.stop_words or settings.drop_punctuation or settings.stem:
        kept = Strings.of(_final_form(word, settings) for word in tokens.words.to_list())
        tokens = tokens.replace_words(Tokens.scan(kept))
    return tokens


def without_phrases(tokens: Tokens, phrases: Tokens) -> Tokens:
    """Remove each place where a row of `phrases` stands. To the default tokenizer, `:(` is a phrase of two."""
    keys = tokens.keys[tokens.ids]
    keep = np.ones(len(keys), bool)
    for row in np.flatnonzero(np.diff(phrases.offsets)):
        phrase = phrases.keys[phrases.ids[phrases.offsets[row] : phrases.offsets[row + 1]]]
        starts = np.flatnonzero(keys == phrase[0])
        starts = starts[starts + len(phrase) <= tokens.offsets[np.searchsorted(tokens.offsets, starts, "right")]]
        for step, key in enumerate(phrase):
            starts = starts[keys[starts + step] == key]
        keep[starts[:, None] + np.arange(len(phrase))] = False
    offsets = tokens.offsets - np.searchsorted(np.flatnonzero(~keep), tokens.offsets)
    return tokens.rewritten(tokens.ids[keep], offsets)


def _clean_tweet(text: str) -> str:
    for noise in _TWEET_NOISE:
        text = noise.sub("", text)
    return text


def _final_form(word: str, settings: Preprocess) -> str:
    if (settings.stop_words and word in _stop_words()) or (settings.drop_punctuation and word in string.punctuation):
        return ""
    return _stemmer()(word) if settings.stem else word


@cache
def _stop_words() -> frozenset[str]:
    return frozenset(Path(__file__).with_name("stopwords_english.txt").read_text(encoding="utf-8").split())


@cache
def _stemmer() -> Callable[[str], str]:
    from nltk.stem import PorterStemmer

    return PorterStemmer().stem
