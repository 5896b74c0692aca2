"""One block of features: a vocabulary of n-grams, and a weighting of their counts."""

from dataclasses import dataclass
from functools import cache

from numpy import ndarray

from textlogit.arrays.csr import Csr
from textlogit.arrays.vocabulary import Vocabulary
from textlogit.features.counter import Patterns, characters_of, count, word_counts, words_of
from textlogit.features.matrix import Matrix
from textlogit.features.readings import Reading
from textlogit.features.weightings import WEIGHTINGS, Arrays, Counts, Weighting
from textlogit.settings.params import Ngrams
from textlogit.text.tokens import Tokens


@dataclass(frozen=True)
class Block:
    reading: Reading
    ngrams: Ngrams
    vocabulary: Vocabulary
    arrays: Arrays  # What the weighting learnt
    emphasis: ndarray | None = None  # In training, a last factor for each column. A model has it in its weights.
    row_shares: ndarray | None = None  # In training, the share of the rows that have each n-gram

    @property
    def weighting(self) -> Weighting:
        return WEIGHTINGS[self.ngrams.weighting]

    @property
    def width(self) -> int:
        return self.weighting.columns(len(self.vocabulary), self.arrays)

    def take(self, ngrams: ndarray) -> "Block":
        """Return a trained block with these of its n-grams, in this order."""
        arrays = {name: array[ngrams] for name, array in self.arrays.items()}
        shares = None if self.row_shares is None else self.row_shares[ngrams]
        return Block(self.reading, self.ngrams, self.vocabulary.take(ngrams), arrays, row_shares=shares)

    def mean_squares(self) -> ndarray:
        """Return about the mean square of each n-gram's value in a training row."""
        assert self.row_shares is not None
        return self.weighting.mean_squares(self.vocabulary.keys, self.arrays, self.row_shares)

    def transform(self, tokens: Tokens) -> Matrix:
        counts = count_features(self.ngrams, tokens, self.vocabulary)
        return self.emphasized(self.weighting.apply(counts, self.arrays))

    def emphasized(self, matrix: Matrix) -> Matrix:
        if self.emphasis is not None:
            matrix.direct.scale_columns(self.emphasis)
            matrix.spellings.scale_columns(self.emphasis)
        return matrix


def count_features(ngrams: Ngrams, tokens: Tokens, vocabulary: Vocabulary, grow: bool = False) -> Counts:
    word_patterns, character_patterns = patterns_of(ngrams)
    direct = count(words_of(tokens), word_patterns, vocabulary, grow) if word_patterns else Csr.empty(len(tokens))
    if character_patterns is None:
        words, spellings = Csr.empty(len(tokens)), Csr.empty(0)
    else:
        words = word_counts(tokens)
        spellings = count(characters_of(tokens.words), character_patterns, vocabulary, grow)
        if not WEIGHTINGS[ngrams.weighting].characters_by_word:
            words, spellings = Csr.identity(len(tokens)), words.times(spellings, len(vocabulary))
    return Counts(direct, len(word_patterns) if word_patterns else 1, words, spellings, vocabulary.keys)


@cache
def patterns_of(ngrams: Ngrams) -> tuple[Patterns | None, Patterns | None]:
    """Return what to count among a text's words, and among a word's characters."""
    lengths, edges = ngrams.ngram_range, WEIGHTINGS[ngrams.weighting].text_edges
    words = Patterns.words(lengths[0], lengths[1], ngrams.skip, edges) if lengths else None
    return words, Patterns.characters(*ngrams.char_range) if ngrams.char_range else None
