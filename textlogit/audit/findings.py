"""The audit in plain words: a line for each thing that matters, and none for what does not."""

from collections.abc import Iterator, Sequence

from textlogit.audit.labels import ODDS
from textlogit.audit.numbers import LEAST_DIGITS, NUMBER
from textlogit.audit.results import CategoryShortcut, Conflicts, Group, Leaks, Noise, Score, Shortcut, Suspect
from textlogit.inference.head import Head, OneLabelHead
from textlogit.messages import listed, shown

_NAMED_SHORTCUTS = 4
_EQUAL_SHARE, _OVERLAP_SHARE, _GAP = 0.03, 0.2, 0.01
_EQUAL_VALIDATION_SHARE = 0.1
_CONFLICT_SHARE = 0.01
_UNLIKELY_SHARE = 0.05  # The model's own mistakes give 1% to 4% on well-labelled tables.
_WIDE = 0.1


def shortcut_findings(
    shortcuts: Sequence[Shortcut], numbers: Sequence[Shortcut], categories: Sequence[CategoryShortcut]
) -> Iterator[str]:
    for shortcut in shortcuts[:_NAMED_SHORTCUTS]:
        context = f" (part of {shown(shortcut.context)})" if shortcut.context else ""
        yield _shortcut_line(shown(shortcut.token) + context, shortcut)
    if rest := [shortcut.token for shortcut in shortcuts[_NAMED_SHORTCUTS:]]:
        yield f"Further shortcuts: {listed(rest)}."
    for shortcut in numbers[:_NAMED_SHORTCUTS]:
        yield _shortcut_line(f"a number that starts like {shortcut.token}", shortcut)
    if numbers:
        yield (
            f"--remove-token cannot remove a range of numbers. Delete every run of {LEAST_DIGITS} or more digits from "
            f"the texts instead: the regular expression is {NUMBER}."
        )
    yield from map(_category_line, categories)


def _shortcut_line(name: str, shortcut: Shortcut) -> str:
    rule = "" if shortcut.rule_accuracy is None else f" That rule alone scores {shortcut.rule_accuracy:.1%}."
    return (
        f"Shortcut: {name} is in {shortcut.coverage:.1%} of the rows labelled {shown(shortcut.label)}, "
        f"and {shortcut.precision:.1%} of the rows with it have that label.{rule}"
    )


def _category_line(shortcut: CategoryShortcut) -> str:
    value = shown(shortcut.value) if shortcut.value.strip() else "an empty cell"
    return (
        f"Shortcut: the category column {shown(shortcut.column)} gives the label away in {shortcut.coverage:.1%} of "
        f"the rows labelled {listed(shortcut.labels, 3)}, and is then right in {shortcut.precision:.1%}: {value} means "
        f"{shown(shortcut.labels[0])}. If it is not known before the label is, leave it out of --category."
    )


def removal_findings(without: Score | None, noise: Noise) -> Iterator[str]:
    if without and noise.main:
        yield f"With the shortcuts removed, test {noise.main_name} is {_against(without, noise.main)}."


def leak_findings(leaks: Leaks | None, noise: Noise) -> Iterator[str]:
    if not leaks or not (overall := noise.main):
        return
    total, clean = leaks.equal + leaks.near + leaks.contained, leaks.clean
    inflated = clean is not None and overall.value - clean.value >= _GAP
    if inflated or leaks.equal >= _EQUAL_SHARE * leaks.test_rows or total >= _OVERLAP_SHARE * leaks.test_rows:
        counts = {"equal to": leaks.equal, "nearly equal to": leaks.near, "contained in": leaks.contained}
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
        rest = "None is new"
        if clean:
            rest = f"On the other {clean.rows:,}, {noise.main_name} is {_against(clean, overall)}"
        if clean and clean.low > overall.value:
            rest += ", so those are easier rows and do not show what the leak adds"
        yield f"Leak: training has seen {total:,} of {leaks.test_rows:,} test rows ({kinds} a training text). {rest}."
    if leaks.group:
        yield from _group_findings(leaks.group, leaks.test_rows, overall, noise.main_name)


def validation_findings(equal: int, rows: int) -> Iterator[str]:
    if equal >= max(_EQUAL_VALIDATION_SHARE * rows, 1):
        yield (
            f"Leak: {equal:,} of {rows:,} validation rows are equal to a training text, so the validation score and "
            "the model's confidence may be too high."
        )


def _group_findings(group: Group, test_rows: int, overall: Score, name: str) -> Iterator[str]:
    column = "" if group.column is None else f" {shown(group.column)}"
    opening = f"the split cuts through the groups{column and ' of' + column}"
    if not group.declared:
        opening = f"the column{column} looks like a group, and the split cuts through it"
    score = f" Split by group, {name} is {_against(group.regrouped, overall)}." if group.regrouped else ""
    yield f"Leak: {opening}: {group.test_rows:,} of {test_rows:,} test rows have their group in training.{score}"


def conflict_findings(conflicts: Conflicts, rows: int) -> Iterator[str]:
    if conflicts.rows >= _CONFLICT_SHARE * rows:
        first = conflicts.examples[0]
        yield (
            f"Labels: {conflicts.rows:,} rows have the same text as a row with another label, such as rows "
            f"{first.rows[0]} and {first.rows[1]} ({shown(first.text)})."
        )


def suspect_findings(suspects: Sequence[Suspect], unlikely: int, rows: int) -> Iterator[str]:
    if not suspects or unlikely < _UNLIKELY_SHARE * rows:
        return
    doubt = f"may be wrong, since a model that did not see them finds another label over {ODDS} times as likely"
    if suspects[0].tag is not None:
        doubt = "rows may have a missing or a wrong tag, since a model that did not see them firmly disagrees"
    first = listed(list(dict.fromkeys(suspect.row for suspect in suspects))[:3])
    yield f"Labels: {unlikely:,} of {rows:,} {doubt}. The first rows to check: {first}."


def baseline_findings(noise: Noise, head: Head) -> Iterator[str]:
    if not (score := noise.main) or not noise.baseline:
        return
    opening = f"test {noise.main_name}, {score.value:.1%}, is"
    baseline = f"the {noise.baseline.value:.1%} of always answering with the commonest label"
    if isinstance(head, OneLabelHead) and head.favours_classes:
        baseline += ". Favouring a class costs accuracy, so judge this model by its classes"
    if score.high < noise.baseline.value:
        yield f"The model is worse than the baseline: {opening} clearly below {baseline}."
    elif score.low <= noise.baseline.value:
        yield f"Noise: {opening} not clearly above {baseline}."


def width_findings(noise: Noise) -> Iterator[str]:
    if (score := noise.main) and score.high - score.low > _WIDE:
        yield (
            f"Noise: the test rows are too few{' or in too few groups' * noise.by_group} to be sure. "
            f"The {noise.main_name} may be anywhere from {score.low:.1%} to {score.high:.1%}."
        )


def _against(score: Score, overall: Score) -> str:
    return f"{score.value:.1%} ({score.low:.1%} to {score.high:.1%}), against {overall.value:.1%}"
