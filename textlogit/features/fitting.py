"""Learning all blocks of a feature kind from training rows."""

from collections.abc import Mapping

from numpy import ndarray

from textlogit.arrays.vocabulary import Vocabulary
from textlogit.features.featurizer import Featurizer
from textlogit.features.learning import fit_block
from textlogit.features.readings import Reading, readings_for
from textlogit.features.statistics import Supervision
from textlogit.features.streamed import AnyMatrix, matrix_of
from textlogit.features.weightings import row_length
from textlogit.settings.params import Ngrams, Selection
from textlogit.text.tokenized import Tokenized
from textlogit.text.tokens import Tokens


def fit_features(
    ngrams: Ngrams,
    selection: Selection,
    tokenized: Tokenized,
    supervision: Supervision,
    vectors: ndarray | None = None,
    with_crosses: bool = True,
    vocabularies: Mapping[Reading, Vocabulary] | None = None,
    more_words: Tokens | None = None,
) -> tuple[Featurizer, AnyMatrix]:
    """Return what these training rows teach, and their matrix. Given `vocabularies` are taken as they are.

    `more_words` get columns in the block that all texts share.
    """
    readings = [own for own in readings_for(tokenized, ngrams) if with_crosses or own.role != "cross"]
    given = vocabularies or {}
    more = {Reading(): more_words}
    fitted = [
        fit_block(own, own.ngrams(ngrams), selection, own.tokens(tokenized), supervision, given.get(own), more.get(own))
        for own in readings
    ]
    featurizer = Featurizer(tuple(block for block, _ in fitted), row_length(supervision.targets.outputs))
    matrices = [matrix for _, matrix in fitted if matrix is not None]
    if len(matrices) < len(fitted):
        return featurizer, matrix_of(featurizer, tokenized, vectors)
    return featurizer, featurizer.join(matrices, vectors)
