"""The scores in plain words, for the commands and the report."""

from collections.abc import Iterator

import numpy as np

from textlogit.evaluation.evaluate import Evaluation
from textlogit.inference.model import Model
from textlogit.messages import counted, shown
from textlogit.settings.params import Finalize
from textlogit.text.dataset import Dataset
from textlogit.training.fitting import Fit
from textlogit.training.metrics import SCORE_NAMES, interval, main_score, mean_of
from textlogit.training.teaching import Teaching

_LISTED_CLASSES = 12
_DIVERGED = " Training diverged with that; a smaller learning rate may help."
HARDER_ROWS = (
    "Suggested rows are harder than the rest, so a score on them may be too low. For a fair one, label rows drawn at "
    "random, and give them as the test file."
)


def teaching_lines(teaching: Teaching | None, settings: Finalize, exclusive: bool) -> Iterator[str]:
    """Say what the model learnt from besides the labelled rows, or why it did not."""
    if teaching is None:
        return
    rows, scores = counted(teaching.unlabelled, "unlabelled row"), ""
    if teaching.score_with is not None:
        name = SCORE_NAMES[main_score(exclusive) if settings.metric in ("accuracy", "micro_f1") else settings.metric]
        scores = (
            f" On {counted(teaching.scored_rows, 'held-out row')}, {name} is {teaching.score_with:.1%} with that, "
            f"and {teaching.score_without:.1%} without."
        )
    if not teaching.is_used:
        what = "the teacher" if teaching.teacher else "the unlabelled rows"
        reason = _DIVERGED if teaching.diverged else scores or " The labelled rows show no gain from that."
        yield f"The model did not learn from {what}.{reason}"
    elif teaching.teacher_share:
        yield (
            f"The model also learnt from the teacher's words, and from answers on {rows} and "
            f"{teaching.made_up:,} made-up ones, in which the teacher counts for {teaching.teacher_share:.0%}.{scores}"
        )
    else:
        opening = "The teacher does not help on this table. " if teaching.teacher else ""
        yield f"{opening}The model also learnt from its own answers on {rows}.{scores}"


def how_tested(fit: Fit) -> Iterator[str]:
    yield from teaching_lines(fit.teaching, fit.params.model, fit.dataset.targets.exclusive)
    if fit.is_cross_validated:
        yield (
            f"The table is small, so the test is a cross-validation: each row is scored by one of {len(fit.tested)} "
            "models that did not see it. The saved model learnt from all rows."
        )
    elif fit.tested and fit.model is not fit.tested[0].model:
        yield "After the test, the saved model learnt from the test rows too."
    if fit.tested:
        yield from suggested_lines(fit.dataset, np.concatenate([own.rows for own in fit.tested]))


def suggested_lines(dataset: Dataset, scored: np.ndarray) -> Iterator[str]:
    examples = dataset.examples
    if count := int(np.isin(examples.rows[scored], examples.origin.suggested_rows).sum()):
        yield f"{count:,} of the {len(scored):,} scored rows came from `textlogit suggest`. {HARDER_ROWS}"


def score_lines(evaluation: Evaluation, opening: str) -> Iterator[str]:
    """`opening` comes before the main score's name."""
    scores, main = evaluation.scores, evaluation.main
    baseline = f", against a baseline of {evaluation.baseline:.1%} for the commonest label"
    macro = f"Macro F1 {scores['macro_f1']:.1%}"
    yield f"{opening} {SCORE_NAMES[main]} {_with_interval(evaluation, main)}{baseline}. {macro}."
    if not evaluation.truth.exclusive:
        first, all_right = scores["precision_at_1"], scores["accuracy"]
        yield f"The likeliest label is right in {first:.1%} of the rows, and the whole set in {all_right:.1%}."
    if evaluation.ranked_class is not None:
        label = shown(str(evaluation.truth.classes[evaluation.ranked_class]))
        yield f"Average precision for {label} is {_with_interval(evaluation, 'average_precision')}."


def promise_lines(model: Model, evaluation: Evaluation | None) -> Iterator[str]:
    """Say what the model promises, and how that went on the scored rows."""
    classes = evaluation.of_given_labels().per_class() if evaluation else []
    for threshold in model.head.promised:
        aim, least = f"a {threshold.kind} of {100 * threshold.level:g}%", f"{threshold.probability:.3f}"
        if threshold.label is None:
            line = f"For {aim}, the model answers from a confidence of {least}, and otherwise abstains."
            if not threshold.probability:
                line = f"For {aim}, the model never needs to abstain."
            if evaluation and "precision" in evaluation.scores:
                coverage, precision = evaluation.scores["coverage"], _with_interval(evaluation, "precision")
                others = "its other answers are" if len(model.head.promised) > 1 else "is"
                line += f" It answers {coverage:.1%} of these rows, and {others} right in {precision}."
            elif evaluation:
                line += " It answers none of these rows."
        else:
            label = shown(str(model.classes_[threshold.label]))
            line = f"For {aim}, the model gives {label} from a probability of {least}."
            if classes and (own := classes[threshold.label])["rows"]:
                line += f" Here its recall is {own['recall']:.1%}, and its precision {_share(own['precision'])}."
        yield line
    if model.head.may_abstain and all(threshold.label is not None for threshold in model.head.promised):
        share = f" It answers {evaluation.scores['coverage']:.1%} of these rows." if evaluation else ""
        yield f"Where no label reaches its threshold, the model abstains.{share}"


def class_lines(evaluation: Evaluation) -> Iterator[str]:
    classes = [row for row in evaluation.per_class() if row["rows"]]
    if len(classes) > _LISTED_CLASSES:
        yield f"The weakest {_LISTED_CLASSES} of {len(classes):,} classes (--json and --report have all):"
        classes = sorted(classes, key=lambda row: (row["f1"], -row["rows"]))[:_LISTED_CLASSES]
    yield "  test rows  precision  recall      F1  label"
    for row in classes:
        scores = f"{_share(row['precision']):>9}  {row['recall']:6.1%}  {row['f1']:6.1%}"
        yield f"  {row['rows']:9,}  {scores}  {shown(str(row['label']))}"


def _with_interval(evaluation: Evaluation, name: str) -> str:
    low, high = evaluation.intervals[name]
    return f"{evaluation.scores[name]:.1%} (95% interval {low:.1%} to {high:.1%})"


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"


def broken_promises(model: Model, evaluation: Evaluation, dataset: Dataset) -> Iterator[str]:
    """Name each promise that these rows clearly break."""
    truth, predicted = evaluation.truth, evaluation.of_given_labels().predicted
    units = dataset.groups_of(evaluation.rows)
    for threshold in model.head.promised:
        if threshold.label is None:
            value, high = evaluation.scores.get("precision", 1), evaluation.intervals.get("precision", (0, 1))[1]
        else:
            has, got = (own.sum_by_row(own.labels == threshold.label) > 0 for own in (truth, predicted))
            judged, is_kept = (has, got) if threshold.kind == "recall" else (got, has)
            if not judged.any():
                continue
            share = mean_of(is_kept[judged])
            value, high = share.value, interval(share, units[judged])[1]
        if high < threshold.level:
            label = "" if threshold.label is None else f" for {shown(str(model.classes_[threshold.label]))}"
            promised = f"the promised {100 * threshold.level:g}%"
            yield f"Promise: the {threshold.kind}{label} is {value:.1%} here, clearly below {promised}."
