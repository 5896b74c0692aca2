"""The whole audit, and the part of it that needs no further fit."""

from dataclasses import replace

from textlogit.audit import findings
from textlogit.audit.categories import category_names, find_category_shortcuts
from textlogit.audit.conflicts import find_conflicts
from textlogit.audit.labels import find_suspects
from textlogit.audit.leaks import find_leaks, quick_leaks, validation_leaks
from textlogit.audit.numbers import find_number_shortcuts, without_numbers
from textlogit.audit.results import Audit, CategoryShortcut, Score, Shortcut, tokens_to_remove
from textlogit.audit.scores import measure_noise, refit_score, scores_on_test
from textlogit.audit.shortcuts import find_shortcuts
from textlogit.data.examples import TEST
from textlogit.data.inputs import Inputs
from textlogit.evaluation.evaluate import Evaluation
from textlogit.evaluation.shift import Shift, find_shift
from textlogit.training.fitting import Fit


def audit(fit: Fit, evaluation: Evaluation | None) -> Audit:
    dataset, texts, noise = fit.dataset, fit.dataset.tokens.text_numbers(), measure_noise(fit, evaluation)
    shortcuts, numbers = find_shortcuts(dataset, fit.params), find_number_shortcuts(dataset)
    categories = find_category_shortcuts(dataset)
    without = _score_without(fit, shortcuts, numbers, categories) if evaluation else None
    leaks = find_leaks(fit, evaluation, texts) if evaluation else None
    conflicts = find_conflicts(dataset, texts)
    suspects, unlikely = find_suspects(dataset, fit.params, dataset.examples.rows, fit.results[fit.winner].run)
    shift = _test_shift(fit)
    lines = [
        *findings.shortcut_findings(shortcuts, numbers, categories),
        *findings.removal_findings(without, noise),
        *findings.leak_findings(leaks, noise),
        *findings.validation_findings(*validation_leaks(dataset, texts)),
        *findings.conflict_findings(conflicts, len(dataset)),
        *findings.suspect_findings(suspects, unlikely, len(dataset)),
        *findings.baseline_findings(noise, fit.model.head),
        *findings.width_findings(noise),
        *(shift.findings if shift else []),
    ]
    return Audit(lines, shortcuts, without, leaks, conflicts, suspects, noise, unlikely, numbers, categories, shift)


def quick_findings(fit: Fit, evaluation: Evaluation | None) -> list[str]:
    """Return the findings that take no training: shortcuts, equal and nearly equal texts, the baseline, a shift."""
    dataset, texts, noise = fit.dataset, fit.dataset.tokens.text_numbers(), scores_on_test(fit.dataset, evaluation)
    shortcuts, shift = find_shortcuts(dataset, fit.params), _test_shift(fit)
    return [
        *findings.shortcut_findings(shortcuts, find_number_shortcuts(dataset), find_category_shortcuts(dataset)),
        *findings.leak_findings(quick_leaks(dataset, evaluation, texts) if evaluation else None, noise),
        *findings.validation_findings(*validation_leaks(dataset, texts)),
        *findings.conflict_findings(find_conflicts(dataset, texts), len(dataset)),
        *findings.baseline_findings(noise, fit.model.head),
        *(shift.findings if shift else []),
    ]


def _test_shift(fit: Fit) -> Shift | None:
    """Check test rows that the user chose. Those that were drawn at random cannot differ but by chance."""
    given = fit.dataset.examples.given_split
    if given is None or not (given == TEST).any():
        return None
    [tested] = fit.tested
    return find_shift(tested.model, fit.dataset, tested.rows, "the test rows")


def _score_without(
    fit: Fit, shortcuts: tuple[Shortcut, ...], numbers: tuple[Shortcut, ...], categories: tuple[CategoryShortcut, ...]
) -> Score | None:
    """Do what the findings advise, and train again."""
    if not (shortcuts or numbers or categories):
        return None
    dataset, pool, settings = fit.dataset, fit.dataset.pool, fit.params.preprocess
    named = {shortcut.column for shortcut in categories}

    def cleaned(inputs: Inputs) -> Inputs:
        kept = (own for name, own in zip(category_names(dataset), inputs.categories, strict=True) if name not in named)
        return Inputs(tuple(map(without_numbers, inputs.texts)) if numbers else inputs.texts, tuple(kept))

    examples = replace(dataset.examples, inputs=cleaned(dataset.examples.inputs))
    pool = None if pool is None else replace(pool, inputs=cleaned(pool.inputs))
    settings = replace(settings, remove_tokens=(*settings.remove_tokens, *tokens_to_remove(shortcuts)))
    return refit_score(fit, replace(dataset, examples=examples, pool=pool).retokenized(settings))
