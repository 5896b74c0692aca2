"""The audit in plain words: a line for each thing that matters, and none for what does not."""

from collections.abc import Iterator, Sequence

from textlogit.audit.labels import ODDS
from textlogit.audit.results import Conflicts, Group, Leaks, Noise, Score, Shortcut, Suspect
from textlogit.messages import listed, shown

_NAMED_SHORTCUTS = 4
_EQUAL_SHARE, _OVERLAP_SHARE, _GAP = 0.03, 0.2, 0.01
_EQUAL_VALIDATION_SHARE = 0.1
_CONFLICT_SHARE = 0.01
_UNLIKELY_SHARE = 0.05  # The model's own mistakes give 1% to 4% on well-labelled tables.
_WIDE = 0.1


def shortcut_findings(shortcuts: Sequence[Shortcut]) -> Iterator[str]:
    for shortcut in shortcuts[:_NAMED_SHORTCUTS]:
        rule = "" if shortcut.rule_accuracy is None else f" That rule alone scores {shortcut.rule_accuracy:.1%}."
        context = f" (part of {shown(shortcut.context)})" if shortcut.context else ""
        yield (
            f"Shortcut: {shown(shortcut.token)}{context} is in {shortcut.coverage:.1%} of the rows labelled "
            f"{shown(shortcut.label)}, and {shortcut.precision:.1%} of the rows with it have that label.{rule}"
        )
    if rest := [shortcut.token for shortcut in shortcuts[_NAMED_SHORTCUTS:]]:
        yield f"Further shortcuts: {listed(rest)}."


def removal_findings(without: Score | None, overall: Score | None) -> Iterator[str]:
    if without and overall:
        yield f"With the shortcuts removed, test accuracy is {_against(without, overall)}."


def leak_findings(leaks: Leaks | None, overall: Score | None) -> Iterator[str]:
    if not leaks or not overall:
        return
    total, clean = leaks.equal + leaks.near + leaks.contained, leaks.clean
    inflated = clean is not None and overall.value - clean.value >= _GAP
    if inflated or leaks.equal >= _EQUAL_SHARE * leaks.test_rows or total >= _OVERLAP_SHARE * leaks.test_rows:
        counts = {"equal to": leaks.equal, "nearly equal to": leaks.near, "contained in": leaks.contained}
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
        rest = f"On the other {clean.rows:,}, accuracy is {_against(clean, overall)}" if clean else "None is new"
        if clean and clean.low > overall.value:
            rest += ", so those are easier rows and do not show what the leak adds"
        yield f"Leak: training has seen {total:,} of {leaks.test_rows:,} test rows ({kinds} a training text). {rest}."
    if leaks.group:
        yield from _group_findings(leaks.group, leaks.test_rows, overall)


def validation_findings(equal: int, rows: int) -> Iterator[str]:
    if equal >= max(_EQUAL_VALIDATION_SHARE * rows, 1):
        yield (
            f"Leak: {equal:,} of {rows:,} validation rows are equal to a training text, so the validation score and "
            "the model's confidence may be too high."
        )


def _group_findings(group: Group, test_rows: int, overall: Score) -> Iterator[str]:
    column = "" if group.column is None else f" {shown(group.column)}"
    opening = f"the split cuts through the groups{column and ' of' + column}"
    if not group.declared:
        opening = f"the column{column} looks like a group, and the split cuts through it"
    score = f" Split by group, accuracy is {_against(group.regrouped, overall)}." if group.regrouped else ""
    yield f"Leak: {opening}: {group.test_rows:,} of {test_rows:,} test rows have their group in training.{score}"


def conflict_findings(conflicts: Conflicts, rows: int) -> Iterator[str]:
    if conflicts.rows >= _CONFLICT_SHARE * rows:
        first = conflicts.examples[0]
        yield (
            f"Labels: {conflicts.rows:,} rows have the same text as a row with another label, such as rows "
            f"{first.rows[0]} and {first.rows[1]} ({shown(first.text)})."
        )


def suspect_findings(suspects: Sequence[Suspect], unlikely: int, rows: int) -> Iterator[str]:
    if unlikely >= _UNLIKELY_SHARE * rows:
        first = listed([suspect.row for suspect in suspects[:3]])
        yield (
            f"Labels: {unlikely:,} of {rows:,} may be wrong, since a model that did not see them finds another label "
            f"over {ODDS} times as likely. The first rows to check: {first}."
        )


def noise_findings(noise: Noise) -> Iterator[str]:
    accuracy, baseline = noise.accuracy, noise.baseline
    if not accuracy or not baseline:
        return
    if accuracy.low <= baseline.value:
        yield (
            f"Noise: test accuracy, {accuracy.value:.1%}, is not clearly above the {baseline.value:.1%} of always "
            "answering with the commonest label."
        )
    if accuracy.high - accuracy.low > _WIDE:
        yield (
            f"Noise: the test rows are too few{' or in too few groups' * noise.by_group} to be sure. "
            f"Accuracy may be anywhere from {accuracy.low:.1%} to {accuracy.high:.1%}."
        )


def _against(score: Score, overall: Score) -> str:
    return f"{score.value:.1%} ({score.low:.1%} to {score.high:.1%}), against {overall.value:.1%}"
