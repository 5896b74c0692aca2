"""Whether new rows differ from those that a model was trained on.

A difference is named only if it is both beyond chance and large enough to matter. The tests share a 2% chance of a
false alarm, and count equal texts, or the rows of a group, once.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy import ndarray

from textlogit.arithmetic import evenly_spaced
from textlogit.data.targets import Targets
from textlogit.inference.head import top_label
from textlogit.inference.model import Model
from textlogit.inference.profile import AnswerProfile, Mean, Profile, WordProfile, sampling_keys, word_use
from textlogit.messages import shown
from textlogit.text.dataset import Dataset, one_row_each
from textlogit.training.scorers import score_rows

_RISK = 0.02 / 6  # For each of the tests
_MOST_ROWS, _MOST_SCORES, _FEWEST_ROWS = 20_000, 2**23, 20
_LEAST_GAP, _LEAST_WORD_GAP, _LEAST_RATIO = 0.05, 0.04, 2.0
_NAMED = 4


@dataclass(frozen=True)
class Shift:
    """Each part is a sentence, or None if nothing was found there."""

    words: str | None = None
    answers: str | None = None  # The mix of the model's answers, or of the true labels
    confidence: str | None = None
    is_checked: bool = True  # False for too few rows, or for a model with no profile

    @property
    def findings(self) -> list[str]:
        return [line for line in (self.words, self.answers, self.confidence) if line]

    def to_json(self) -> dict[str, object]:
        found = bool(self.findings) if self.is_checked else None
        return {"found": found, "words": self.words, "answers": self.answers, "confidence": self.confidence}


def find_shift(model: Model, dataset: Dataset, rows: ndarray, which: str, is_labelled: bool = True) -> Shift:
    """`which` is what the sentences call the rows."""
    rows = evenly_spaced(rows, at_most=min(_MOST_ROWS, max(_MOST_SCORES // len(model.classes_), 1000)))
    rows = rows[one_row_each(dataset.groups_of(rows))]
    if len(rows) < _FEWEST_ROWS:
        return Shift(is_checked=False)
    scores, truth = score_rows(model.scorer, dataset, rows), dataset.targets.take(rows) if is_labelled else None
    chances, profile = model.head.probabilities(scores), model.profile
    before = profile.answers if profile else None
    changes = [
        profile and _first(_word_changes(profile.words, dataset, rows)),
        before and _first(_answer_changes(before, model.head.decide(scores), truth)),
        _first(_confidence_changes(before, chances, truth)),
    ]
    lines = [f"Shift: {which} differ from the training rows. {change}." if change else None for change in changes]
    return Shift(lines[0], lines[1], lines[2], is_checked=profile is not None or any(lines))


def seen_share(profile: Profile, dataset: Dataset) -> float:
    """Estimate the share of a table's rows that the model was trained on, from the sample of keys that it kept."""
    keys = sampling_keys(dataset.tokens)[np.diff(dataset.tokens.offsets) > 0]
    sampled = keys if profile.has_all_text_keys else keys[keys <= max(profile.text_keys, default=-1)]
    return float(np.isin(sampled, profile.text_keys).mean()) if len(np.unique(sampled)) >= _FEWEST_ROWS // 2 else 0.0


def _first(sentences: Iterator[str]) -> str | None:
    return next(sentences, None)


def _word_changes(before: WordProfile, dataset: Dataset, rows: ndarray) -> Iterator[str]:
    if before.other_words.rows < _FEWEST_ROWS:
        return
    tokens = dataset.tokens.take(rows)
    use = word_use(tokens, before.words)
    # A word that the profile lacks was at most as common as the commonest of those, or else it stood in no row there.
    new = np.argsort(-use.others, kind="stable")[:_NAMED]
    names = [*before.words, *tokens.words.take(new).to_list()]
    then = np.concatenate([before.rows_with, np.full(len(new), before.most_rows_with_another)])
    now, sizes = np.concatenate([use.rows_with, use.others[new]]), (before.other_words.rows, len(use.other_words))
    is_large = _is_large(then / sizes[0], now / max(sizes[1], 1), _LEAST_WORD_GAP, both=True)
    is_large[len(before.words) :] &= (now * sizes[0] > then * sizes[1])[len(before.words) :]
    if changed := _changed_shares(names, then, now, sizes, is_large):
        yield f"The words: {changed}"
    other_words = Mean.of(use.other_words)
    if _differs(before.other_words, other_words, _LEAST_GAP):
        shares = other_words.value, before.other_words.value
        yield f"{shares[0]:.0%} of their words are outside the common training words, against {shares[1]:.0%}"


def _answer_changes(before: AnswerProfile, answers: Targets, truth: Targets | None) -> Iterator[str]:
    names, sizes = list(map(str, answers.classes)), (before.confidence.rows, len(answers))
    for what, earlier, own in (("answers", before.answers, answers), ("labels", before.labels, truth)):
        if own is not None:
            then, now = np.array(earlier), own.rows_per_class()[: len(names)]
            is_large = _is_large(then / sizes[0], now / sizes[1], _LEAST_GAP, both=False)
            if changed := _changed_shares(names, then, now, sizes, is_large):
                yield f"The mix of {what}: {changed}"


def _confidence_changes(before: AnswerProfile | None, chances: ndarray, truth: Targets | None) -> Iterator[str]:
    confidence = Mean.of(chances.max(axis=1))
    if truth is not None:
        is_right = top_label(chances, truth)[1]
        gap = Mean.of(chances.max(axis=1) - is_right)
        usual = before.overconfidence if before else Mean(0.0, gap.variance, gap.rows)
        if gap.value > max(usual.value, _LEAST_GAP) and _differs(usual, gap, _LEAST_GAP):
            yield f"On them the model is {confidence.value:.0%} sure, but only {is_right.mean():.0%} right"
    elif before and confidence.value < before.confidence.value and _differs(before.confidence, confidence, _LEAST_GAP):
        yield f"On them the model is {confidence.value:.0%} sure, against {before.confidence.value:.0%} before"


def _is_large(then: ndarray, now: ndarray, least_gap: float, both: bool) -> ndarray:
    """Tell which shares differ by the gap and by `_LEAST_RATIO` or, unless `both`, by the gap alone."""
    is_far = np.abs(now - then) >= least_gap
    return is_far & (np.maximum(then, now) >= _LEAST_RATIO * np.minimum(then, now)) if both else is_far


def _changed_shares(names: list[str], then: ndarray, now: ndarray, sizes: tuple[int, int], is_large: ndarray) -> str:
    """Name the largest changes that pass Fisher's exact test, which holds for rare things too."""
    if not (candidates := np.flatnonzero(is_large)).size:
        return ""
    from scipy.stats import hypergeom

    draws = hypergeom(sum(sizes), (then + now)[candidates], sizes[1])
    chances = 2 * np.minimum(draws.cdf(now[candidates]), draws.sf(now[candidates] - 1))
    found = candidates[chances < _RISK / len(names)]
    largest = sorted(found, key=lambda at: -abs(now[at] / sizes[1] - then[at] / sizes[0]))[:_NAMED]
    return "; ".join(
        f"{shown(names[at])} is in {now[at] / sizes[1]:.0%} of them, against {then[at] / sizes[0]:.0%}"
        for at in largest
    )


def _differs(then: Mean, now: Mean, least_gap: float) -> bool:
    if min(then.rows, now.rows) < _FEWEST_ROWS:
        return False
    pooled = (then.variance * then.rows + now.variance * now.rows) / (then.rows + now.rows)
    error = np.sqrt(max(then.variance, pooled) / then.rows + max(now.variance, pooled) / now.rows)
    return bool(abs(now.value - then.value) > max(least_gap, NormalDist().inv_cdf(1 - _RISK / 2) * error))
