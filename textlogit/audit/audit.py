"""The whole audit, and the part of it that needs no further fit."""

from dataclasses import replace

from textlogit.audit import findings
from textlogit.audit.labels import find_conflicts, find_suspects
from textlogit.audit.leaks import equal_leaks, find_leaks, validation_leaks
from textlogit.audit.results import Audit, Score, Shortcut
from textlogit.audit.scores import measure_noise, refit_score, score_of
from textlogit.audit.shortcuts import find_shortcuts
from textlogit.evaluation.evaluate import Evaluation
from textlogit.training.fitting import Fit


def audit(fit: Fit, evaluation: Evaluation | None) -> Audit:
    dataset, rows, numbers = fit.dataset, fit.dataset.examples.rows, fit.dataset.tokens.text_numbers()
    noise, shortcuts = measure_noise(fit, evaluation), find_shortcuts(dataset, fit.params)
    without = _score_without(fit, shortcuts) if shortcuts and evaluation else None
    leaks = find_leaks(fit, evaluation, numbers) if evaluation else None
    conflicts = find_conflicts(dataset, numbers, rows)
    suspects, unlikely = find_suspects(dataset, fit.params, rows)
    lines = [
        *findings.shortcut_findings(shortcuts),
        *findings.removal_findings(without, noise.accuracy),
        *findings.leak_findings(leaks, noise.accuracy),
        *findings.validation_findings(*validation_leaks(dataset, numbers)),
        *findings.conflict_findings(conflicts, len(rows)),
        *findings.suspect_findings(suspects, unlikely, len(rows)),
        *findings.noise_findings(noise),
    ]
    return Audit(lines, shortcuts, without, leaks, conflicts, suspects, noise, unlikely)


def quick_findings(fit: Fit, evaluation: Evaluation | None) -> list[str]:
    """Return the findings on shortcuts and equal texts, which take only counting."""
    dataset, rows, numbers = fit.dataset, fit.dataset.examples.rows, fit.dataset.tokens.text_numbers()
    if not dataset.targets.exclusive:
        return []
    lines = list(findings.shortcut_findings(find_shortcuts(dataset, fit.params)))
    if evaluation:
        overall = score_of(dataset, evaluation.rows, evaluation.predicted)
        lines += findings.leak_findings(equal_leaks(dataset, evaluation, numbers), overall)
    lines += findings.validation_findings(*validation_leaks(dataset, numbers))
    return [*lines, *findings.conflict_findings(find_conflicts(dataset, numbers, rows), len(rows))]


def _score_without(fit: Fit, shortcuts: tuple[Shortcut, ...]) -> Score | None:
    settings = fit.params.preprocess
    removed = (*settings.remove_tokens, *filter(None, (text for s in shortcuts for text in (s.context, s.token))))
    settings = replace(settings, remove_tokens=removed)
    return refit_score(fit, fit.dataset.retokenized(settings))
