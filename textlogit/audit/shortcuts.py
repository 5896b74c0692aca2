"""Words, symbols and phrases that nearly give a label away. A sample proposes them, and all rows decide."""

import numpy as np

from textlogit.arrays.strings import Strings
from textlogit.audit.cells import Cells
from textlogit.audit.context import fixed_context
from textlogit.audit.giveaway import describe, gives_away, rows_labelled
from textlogit.audit.naming import name_candidates
from textlogit.audit.results import Shortcut
from textlogit.audit.sample import Sample
from textlogit.audit.topics import without_topics
from textlogit.settings.params import Params
from textlogit.text.dataset import Dataset
from textlogit.text.tokenizers import TOKENIZERS

_ROUNDS, _MOST = 4, 100


def find_shortcuts(dataset: Dataset, params: Params) -> tuple[Shortcut, ...]:
    """Return the shortcuts, the commonest first. After `:(`, another round finds `:-(` in the rows that lack it."""
    cells, tokenizer = Cells.of(dataset, params.preprocess), TOKENIZERS[params.preprocess.tokenizer]
    targets = dataset.targets.with_class_for_none()  # Rows with no label count against a shortcut too.
    rows_of_labels = targets.rows_of_labels()
    covered = np.zeros(len(targets.labels), bool)  # For each label of each row: whether a known shortcut marks it
    found: dict[str, Shortcut] = {}
    open_labels = set(range(dataset.examples.taught_classes))  # The model learns no shortcut to the others.
    for _ in range(_ROUNDS):
        sample = Sample(cells, targets, covered, params.seed)
        words, phrases = without_topics(sample, *name_candidates(sample, open_labels), dataset.targets)
        covered_before, open_labels = covered.copy(), set()
        for at, (token, candidate) in enumerate([*words, *phrases][: _MOST - len(found)]):
            phrase, is_label = tokenizer(Strings.of([token])), targets.labels == candidate.label
            in_cells, own = cells.holding(phrase), rows_labelled(targets, candidate.label)
            holds = np.logical_or.reduce(in_cells, axis=1)
            if not gives_away(holds, own, targets.sum_by_row(covered_before & is_label) > 0):
                continue
            context = fixed_context(cells, np.flatnonzero(in_cells & own[:, None]), phrase.to_lists()[0])
            shortcut = describe(dataset, token, candidate.label, holds, context)
            if at < len(words) or not any(_is_same_wording(shortcut, known) for known in found.values()):
                found[token] = shortcut
                covered |= is_label & holds[rows_of_labels]
                open_labels.add(candidate.label)
        if not open_labels:
            break
    return tuple(sorted(found.values(), key=lambda shortcut: -shortcut.rows))


def _is_same_wording(phrase: Shortcut, known: Shortcut) -> bool:
    """Tell whether removing a known shortcut with its context would take the phrase, or most of it, along."""
    ours, theirs = ((shortcut.context or shortcut.token).lower() for shortcut in (phrase, known))
    return phrase.label == known.label and (ours in theirs or (theirs in ours and known.rows >= phrase.rows))
