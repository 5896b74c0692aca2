"""Setting a head's thresholds so that it keeps the promised precision or recall."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy import ndarray

from textlogit.data.labels import label_key
from textlogit.errors import InputError
from textlogit.inference.head import Head, OneLabelHead, SeveralLabelsHead, Threshold
from textlogit.messages import counted, listed, printable, shown
from textlogit.settings.promises import ONE_PROMISE_EACH, Promise
from textlogit.training.bounds import Candidates, for_wider_scores, precision_threshold, recall_threshold
from textlogit.training.heads import HeldOut

_LEAST_CONSIDERED = 0.01  # With several labels, a less probable one is never given.


def class_of(promise: Promise, classes: ndarray) -> int | None:
    if promise.label is None:
        return None
    names = list(map(str, classes))
    keys = names if promise.label in names else list(map(label_key, names))
    if (wanted := promise.label if promise.label in names else label_key(promise.label)) not in keys:
        raise InputError(f"the {promise.kind} names the label {shown(promise.label)}; choose from {listed(names)}")
    return keys.index(wanted)


def thresholds_for(promises: Sequence[Promise], head: Head, held_out: HeldOut) -> tuple[Threshold, ...]:
    """Return a threshold for each promise. Each is chosen with those before it in force."""
    chances, thresholds = head.probabilities(held_out.scores), tuple[Threshold, ...]()
    for promise in promises:
        label, so_far = class_of(promise, head.classes), replace(head, promised=thresholds)
        if any(label == earlier.label for earlier in thresholds):  # In another spelling
            raise InputError(ONE_PROMISE_EACH)
        search = _search(promise, label, so_far, chances, held_out)
        if (threshold := search(promise.level)) is None:
            raise _unsupported(promise, search, held_out)
        thresholds += (Threshold(promise.kind, label, promise.level, threshold),)
    return thresholds


def _search(
    promise: Promise, label: int | None, head: Head, chances: ndarray, held_out: HeldOut
) -> Callable[[float], float | None]:
    """Return the function from a level to its threshold."""
    truth, units = held_out.targets, held_out.units
    if label is None:
        candidates = _all_answers(head, chances, held_out)
        if isinstance(head, OneLabelHead) and len(confidence := candidates.confidence):
            confidence[confidence == confidence.min()] = 0  # If even the least sure answer passes, all new ones do.
        return lambda level: precision_threshold(candidates, level)
    has_label, is_free = truth.sum_by_row(truth.labels == label) > 0, np.ones(len(truth), bool)
    if isinstance(head, OneLabelHead):  # A row that an earlier label has taken cannot get this one.
        for earlier in head.promised:
            is_free &= chances[:, earlier.label] < earlier.probability
    if promise.kind == "recall":
        confidence = np.where(is_free, chances[:, label], -1)[has_label]
        return lambda level: for_wider_scores(recall_threshold(confidence, units[has_label], level), confidence)
    own = Candidates(chances[is_free, label], has_label[is_free], units[is_free])
    return lambda level: precision_threshold(own, level)


def _all_answers(head: Head, chances: ndarray, held_out: HeldOut) -> Candidates:
    """Return the answers that no promise for a single label governs."""
    if isinstance(head, SeveralLabelsHead):
        lenient = Threshold("precision", None, 0.0, _LEAST_CONSIDERED)
        answers = replace(head, promised=(*head.promised, lenient)).answer(held_out.scores)
    else:
        answers = head.decide(held_out.scores)
    is_free = ~np.isin(answers.labels, [threshold.label for threshold in head.promised if threshold.label is not None])
    rows, labels = answers.rows_of_labels()[is_free], answers.labels[is_free]
    return Candidates(chances[rows, labels], answers.found_in(held_out.targets)[is_free], held_out.units[rows])


def _unsupported(promise: Promise, search: Callable[[float], float | None], held_out: HeldOut) -> InputError:
    levels = (percent / 100 for percent in range(int(promise.level * 100), 0, -1))
    best = next((level for level in levels if search(level) is not None), None)
    label = "" if promise.label is None else f"{promise.label}="
    flag = f"--{promise.kind} {printable(shlex.quote(f'{label}{best}'))}"
    can = "They support none" if best is None else f"The most that they support is {flag}"
    return InputError(
        f"the {counted(len(held_out.targets), 'held-out row')} cannot support {promise}. {can}; "
        "for more, label more rows. No model was saved"
    )
