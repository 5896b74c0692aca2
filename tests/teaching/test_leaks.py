"""No model learns from the rows that score it, in any way."""

import re
from dataclasses import replace

import numpy as np
import pytest

from tests.teaching.topics import LABELS, partly_labelled, texts_and_labels, write_csv
from textlogit.cli.main import build_parser
from textlogit.cli.reading import read_dataset
from textlogit.data.examples import TEST, TRAIN, VALIDATION
from textlogit.inference.scorer import Scorer
from textlogit.training import finalize, scorers
from textlogit.training.fitting import fit_and_test
from textlogit.training.maker import ScorerMaker

pytestmark = pytest.mark.slow
LABELLED, ROWS = 60, 240


@pytest.fixture(params=["teacher", "own answers"])
def settings(request):
    return {"teacher": request.getfixturevalue("teacher")} if request.param == "teacher" else {}


@pytest.fixture
def read(tmp_path, monkeypatch, settings):
    monkeypatch.chdir(tmp_path)
    # Whether the student wins is not at issue here.
    monkeypatch.setattr(finalize, "compare", lambda *_: (True, 0.0, 0.0))
    return lambda flags="": read_dataset(build_parser().parse_args(f"train t.csv -o m {flags}".split()), **settings)


def marked(texts, marks):
    """A mark stands after every word, so any stretch of two words has it."""
    return [f"{text} ".replace(" ", f" mark{mark} ") for text, mark in zip(texts, marks, strict=True)]


def marks_in(rows):
    return {int(word[4:]) for row in rows for word in row if re.fullmatch(r"mark\d+", word)}


@pytest.fixture
def learnt(monkeypatch):
    """Return a function that gives the rows which a scorer was trained on."""
    fit_rows, seen = scorers.fit_rows, []

    def recording(dataset, kind, rows, *others):
        featurizer, part = fit_rows(dataset, kind, rows, *others)
        seen.append((featurizer.blocks[0].vocabulary, dataset.tokens.take(rows).to_lists()))
        return featurizer, part

    monkeypatch.setattr(scorers, "fit_rows", recording)
    return lambda scorer: next(rows for own, rows in seen if own is scorer.featurizer.blocks[0].vocabulary)


@pytest.mark.parametrize(
    "way", ["folds", "folds of groups", "column", "column and groups", "files", "files and groups"]
)
def test_no_model_has_seen_a_trace_of_the_rows_that_it_scores(way, read, learnt, monkeypatch, tmp_path):
    texts, labels = partly_labelled(LABELLED, ROWS - LABELLED)
    # With groups, a labelled row shares its mark with an unlabelled one.
    marks = [row % LABELLED if "groups" in way and row < 2 * LABELLED else row for row in range(ROWS)]
    texts = marked(texts, marks)
    texts[-LABELLED:] = [text.upper().replace(" ", "  ") for text in texts[:LABELLED]]
    columns = {"text": texts, "label": labels, "author": [f"a{mark}" for mark in marks]}
    parts = np.array(["train"] * 36 + ["validation", "test"] * 12 + ["train"] * (ROWS - LABELLED))
    flags = "--text text" + " --group author" * ("groups" in way)
    if "files" in way:
        for name, part in {"t": "train", "v": "validation", "e": "test"}.items():
            write_csv(tmp_path / f"{name}.csv", **{key: np.array(own)[parts == part] for key, own in columns.items()})
        flags += " --validation v.csv --test e.csv"
    else:
        write_csv(tmp_path / "t.csv", **columns, **({"split": parts} if "column" in way else {}))
    scores_of, scored = Scorer.scores_of, []

    def recording(scorer, tokenized, *others):
        scored.append((scorer, tokenized.joined.to_lists()))
        return scores_of(scorer, tokenized, *others)

    monkeypatch.setattr(Scorer, "scores_of", recording)
    fitted = fit_and_test(*read(flags))

    assert fitted.is_taught and fitted.is_cross_validated == ("folds" in way)
    for tested in fitted.tested:
        rows = learnt(tested.model.scorer)
        assert marks_in(rows) >= set(range(2 * LABELLED, 3 * LABELLED))  # The unlabelled rows with no tie
        assert not marks_in(rows) & marks_in(fitted.dataset.tokens.take(tested.rows).to_lists())
    by_students = [(learnt(scorer), rows) for scorer, rows in scored if len(learnt(scorer)) > LABELLED]
    assert by_students
    assert not any(marks_in(taught) & marks_in(rows) for taught, rows in by_students)


def test_unlabelled_rows_that_the_user_holds_out_are_not_taught(read, tmp_path):
    texts, labels = partly_labelled(LABELLED, ROWS - LABELLED)
    texts = marked(texts, range(ROWS))
    write_csv(tmp_path / "t.csv", text=texts[:200], label=labels[:200], split=["train"] * 180 + ["validation"] * 20)
    write_csv(tmp_path / "e.csv", text=["one", *texts[200:]], label=["red", *labels[200:]])
    pool = read("--test e.csv")[0].pool
    assert marks_in(pool.tokenized.joined.to_lists()) - set(range(LABELLED)) == set(range(LABELLED, 180))


def test_the_test_rows_labels_and_texts_change_no_byte(read, tmp_path):
    texts, labels = partly_labelled()
    write_csv(tmp_path / "t.csv", text=texts, label=labels)
    tests = {"right": texts_and_labels(30, seed=1), "wrong": (texts_and_labels(40, seed=2)[0], ["red", "new"] * 20)}
    for name, (texts, labels) in tests.items():
        write_csv(tmp_path / "e.csv", text=texts, label=labels)
        fitted = fit_and_test(*read("--test e.csv"))
        assert fitted.is_taught
        fitted.model.save(name)
    assert (tmp_path / "right").read_bytes() == (tmp_path / "wrong").read_bytes()


def test_a_student_does_not_depend_on_the_labels_of_other_rows(read, tmp_path):
    """The teacher has those rows' vectors, and the pool has rows that were made up from them."""
    texts, labels = partly_labelled()
    write_csv(tmp_path / "t.csv", text=texts, label=labels)
    dataset, params = read()
    maker = ScorerMaker(dataset, fit_and_test(replace(dataset, pool=None), params).results[0], params, teaches=True)
    y, others = dataset.targets.y.copy(), dataset.rows(VALIDATION, TEST)
    y[others] = (y[others] + 1) % len(LABELS)
    changed = replace(dataset, examples=replace(dataset.examples, targets=replace(dataset.targets, labels=y)))
    first, second = (own.train(dataset.rows(TRAIN)) for own in (maker, replace(maker, dataset=changed)))
    np.testing.assert_array_equal(first.weights.numbers, second.weights.numbers)


def test_the_head_and_the_test_have_only_true_labels(read, tmp_path, monkeypatch):
    texts, labels = partly_labelled()
    write_csv(tmp_path / "t.csv", text=texts, label=labels)
    fit_head, given = finalize.fit_head, []
    monkeypatch.setattr(finalize, "fit_head", lambda *own: given.append(own) or fit_head(*own))
    fitted = fit_and_test(*read())
    held_out, training, _ = given[0]
    assert fitted.is_taught
    assert held_out.targets.rows_per_class().tolist() == training.targets.rows_per_class().tolist() == [15, 15, 15]
    assert sorted(np.concatenate([own.rows for own in fitted.tested])) == list(range(45))
