"""What a taught model knows, on tables of every form."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.build import examples_of
from tests.teaching.topics import LABELS, UNUSED, partly_labelled, texts_and_labels, write_teacher
from textlogit import TextClassifier, limits, load
from textlogit.arrays.strings import Strings
from textlogit.data.examples import Unlabelled
from textlogit.data.inputs import Inputs
from textlogit.data.python_labels import as_targets
from textlogit.evaluation.statements import how_tested
from textlogit.export import classifier
from textlogit.export.folder import export
from textlogit.settings.params import KINDS, Features
from textlogit.teaching.gathering import with_pool
from textlogit.text.dataset import prepare
from textlogit.training import student
from textlogit.training.defaults import small_grid
from textlogit.training.fitting import fit
from textlogit.training.heads import HeldOut
from textlogit.training.teaching import compare

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::RuntimeWarning")]
NEW = texts_and_labels(300, seed=1)


def saved(model, tmp_path):
    model.save(tmp_path / "model")
    return (tmp_path / "model").read_bytes()


def fitted_with(params):
    texts, labels = partly_labelled()
    others = Unlabelled(Inputs((Strings.of(texts[45:]),)), np.arange(150))
    examples = examples_of(texts[:45], as_targets(labels[:45]), unlabelled=others)
    return fit(with_pool(prepare(examples, params), params), params)


@pytest.mark.parametrize("unlabelled", [0, 150])
def test_a_teacher_gains_and_gives_words_of_no_row_their_topic(teacher, unlabelled):
    plain = TextClassifier().fit(*texts_and_labels(45))
    taught = TextClassifier(teacher=teacher).fit(*partly_labelled(45, unlabelled))
    assert plain.score(*NEW) < 0.9 and taught.score(*NEW) > 0.97
    unused = UNUSED.ravel().tolist(), np.repeat(LABELS, UNUSED.shape[1])
    assert plain.score(*unused) < 0.6 and taught.score(*unused) > 0.9
    assert plain.teaching_ is None and taught.teaching_.unlabelled == unlabelled and taught.teaching_.made_up


def test_its_own_answers_gain_without_a_teacher():
    taught = TextClassifier().fit(*partly_labelled(60, 480))
    assert (taught.teaching_.is_used, taught.teaching_.unlabelled, taught.teaching_.made_up) == (True, 480, 0)
    assert taught.score(*NEW) > TextClassifier().fit(*texts_and_labels(60)).score(*NEW) + 0.02


def test_a_teacher_that_knows_nothing_of_the_table_does_no_harm(extra, tmp_path):
    teacher = write_teacher(tmp_path, knows_topics=False)
    table = partly_labelled(150, 150)
    taught = TextClassifier(teacher=teacher).fit(*table)
    assert taught.teaching_.teacher_share < 0.5
    assert taught.score(*NEW) > TextClassifier().fit(*table).score(*NEW) - 0.02


def test_the_model_is_an_ordinary_one(teacher, tmp_path):
    model, texts = TextClassifier(teacher=teacher).fit(*partly_labelled()), [*NEW[0][:20], *UNUSED[:, 0].tolist()]
    assert teacher.encode() not in saved(model, tmp_path) and load(tmp_path / "model").scorer.encoder is None
    script = f"""
import sys, textlogit
print(*textlogit.load(sys.argv[1]).predict({texts[-3:]}), *{{"onnx", "onnxruntime", "tokenizers"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "model"], text=True).split() == LABELS
    exported = classifier.load(export(tmp_path / "model", tmp_path / "out")[1])
    np.testing.assert_allclose(exported.predict_proba(texts), model.predict_proba(texts), atol=1e-5)
    why = model.explain(f"the {UNUSED[2, 0]}")
    assert (why.label, why.encoder, max(why.words, key=lambda pair: pair[1])[0]) == ("blue", None, UNUSED[2, 0])
    assert sum(share for _, share in why.words) + why.bias == pytest.approx(why.score, abs=1e-4)


def test_it_keeps_to_the_largest_size(teacher, tmp_path):
    texts, labels = partly_labelled(60, 150)
    serials = np.random.default_rng(0).integers(10**9, size=(105, 15)).astype(str)  # They fill the file.
    table = [" ".join([text, *serials[row // 2]]) for row, text in enumerate(texts)], labels
    assert len(saved(TextClassifier(teacher=teacher).fit(*table), tmp_path)) > 50_000
    small = TextClassifier(teacher=teacher, max_size=50_000).fit(*table)
    assert len(saved(small, tmp_path)) <= 50_000
    assert small.teaching_.is_used and small.score(*NEW) > 0.9


def test_threads_change_no_byte(teacher, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_POOL_ROWS", 1_400)  # Enough for smoothing, and for two blocks of products
    files = []
    for threads in "12":
        monkeypatch.setenv("TEXTLOGIT_THREADS", threads)
        model = TextClassifier(teacher=teacher).fit(*partly_labelled(45, 1_100))
        files.append(saved(model, tmp_path))
    assert files[0] == files[1] and model.score(*NEW) > 0.97


def test_the_limit_on_threads_reaches_a_blas_that_is_imported_later(extra):
    script = """
from threadpoolctl import threadpool_info
from textlogit.parallel.blas import one_blas_thread
with one_blas_thread():
    import scipy.linalg
    print({own["num_threads"] for own in threadpool_info() if own["user_api"] == "blas"} <= {1})
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "True"


@pytest.mark.parametrize("form", ["lists", "matrix"])
def test_several_labels_a_row(teacher, form):
    def tagged(texts, labels):
        pairs = [(row, row if row % 2 else row - 1) for row in range(len(texts))]
        return [f"{texts[a]} {texts[b]}" for a, b in pairs], [sorted({labels[a], labels[b]}) for a, b in pairs]

    texts, tags = tagged(*texts_and_labels(210))
    y = tags[:60] + [None] * 150
    if form == "matrix":
        y = pd.DataFrame([{name: np.nan if own is None else int(name in own) for name in LABELS} for own in y])
    taught, plain = TextClassifier(teacher=teacher).fit(texts, y), TextClassifier().fit(texts[:60], tags[:60])
    assert taught.teaching_.unlabelled == 150
    assert taught.score(*tagged(*NEW)) > plain.score(*tagged(*NEW)) + 0.1
    assert taught.score(texts, y) == taught.score(texts[:60], tags[:60])


def test_columns_categories_groups_and_weights(teacher):
    def table(texts):
        words = [text.split() for text in texts]
        titles, bodies = [" ".join(own[:2]) for own in words], [" ".join(own[2:]) for own in words]
        return pd.DataFrame({"title": titles, "body": bodies, "desk": ["a", "b", "", "c", "d"] * (len(texts) // 5)})

    (texts, labels), weights = partly_labelled(), np.append(np.linspace(0.5, 2, 185), np.zeros(10))
    model = TextClassifier(teacher=teacher, category="desk", class_weight="balanced")
    model.fit(table(texts), labels, np.arange(195) % 70, weights)
    assert model.teaching_.unlabelled == 140 and model.score(table(NEW[0]), NEW[1]) > 0.95


def test_streamed_matrices(teacher, monkeypatch):
    for name in ("MAX_TOKENS_COUNTED_AT_ONCE", "MAX_TOKENS_IN_MATRIX", "SHARD_TOKENS"):
        monkeypatch.setattr(limits, name, 1_000)
    model = TextClassifier(teacher=teacher).fit(*partly_labelled())
    assert model.score(UNUSED.ravel().tolist(), np.repeat(LABELS, UNUSED.shape[1])) > 0.9


@pytest.mark.parametrize("has_teacher", [True, False])
@pytest.mark.parametrize(("labelled", "unlabelled"), [(2, 60), (4, 0), (4, 60), (7, 60), (20, 60)])
def test_a_tiny_table_with_a_class_of_one_row(teacher, has_teacher, labelled, unlabelled):
    texts, labels = partly_labelled(labelled, unlabelled)
    texts[0], labels[0] = "alone", "lone"
    model = TextClassifier(teacher=teacher if has_teacher else None).fit(texts, labels)
    assert set(model.classes_) == set(labels) - {None}
    assert model.score(texts[1:labelled], labels[1:labelled]) >= 0.8
    np.testing.assert_allclose(model.predict_proba(NEW[0]).sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("others", [[""] * 60, texts_and_labels(45)[0] * 2], ids=["empty", "labelled elsewhere"])
@pytest.mark.parametrize("has_teacher", [True, False])
def test_unlabelled_rows_that_say_nothing_new_change_nothing(teacher, has_teacher, others, tmp_path):
    (texts, labels), model = texts_and_labels(45), TextClassifier(teacher=teacher if has_teacher else None)
    model.fit(texts + others, labels + [None] * len(others))
    assert model.teaching_.unlabelled == 0 if has_teacher else model.teaching_ is None
    assert model.score(texts, labels) == 1


def test_a_teachers_words_count_even_if_the_pool_has_no_row(teacher, monkeypatch):
    monkeypatch.setattr(limits, "MAX_POOL_ROWS", 0)
    model = TextClassifier(teacher=teacher).fit(*partly_labelled())
    assert (model.teaching_.unlabelled, model.teaching_.made_up) == (0, 0)
    assert model.score(UNUSED.ravel().tolist(), np.repeat(LABELS, UNUSED.shape[1])) > 0.9


@pytest.mark.parametrize("text", ["", "the same"])
def test_texts_that_tell_nothing_give_the_commonest_label(teacher, text):
    model = TextClassifier(teacher=teacher).fit([text] * 12, ["a", "a", "b"] * 4)
    assert model.predict([text]).tolist() == ["a"]


@pytest.mark.parametrize("has_teacher", [True, False])
def test_unlabelled_rows_that_are_all_in_one_labelled_group(teacher, has_teacher):
    texts, labels = partly_labelled()
    model = TextClassifier(teacher=teacher if has_teacher else None).fit(texts, labels, [*range(45), *[0] * 150])
    assert model.teaching_.unlabelled == 150 and model.score(texts[:45], labels[:45]) > 0.95


@pytest.mark.parametrize("kind", [name for name, kind in KINDS.items() if not kind.encoder])
def test_every_feature_kind_and_other_optimizers_learn(teacher, kind):
    params = small_grid(teacher=teacher)
    train = replace(params.train, optimizers=("sgd",), losses=("cross_entropy",), learning_rates=(0.1,))
    fitted = fitted_with(replace(params, features=Features((kind,)), train=train))
    assert fitted.is_taught and np.mean(fitted.model.predict(NEW[0]) == NEW[1]) > 0.9


def test_without_a_refit_only_a_teacher_teaches(teacher):
    for name in (None, teacher):
        params = small_grid(teacher=name)
        assert fitted_with(replace(params, model=replace(params.model, refit=False))).is_taught == bool(name)


def test_a_student_that_diverges_leaves_the_plain_model(monkeypatch, tmp_path):
    train_scorer = student.train_scorer

    def at_a_huge_rate(dataset, rows, kind, run, *others):
        wild = replace(run, optimizer="sgd", loss="squared_error", learning_rate=1e9)
        return train_scorer(dataset, rows, kind, wild if len(rows) > 45 else run, *others)

    monkeypatch.setattr(student, "train_scorer", at_a_huge_rate)
    fitted = fitted_with(small_grid())
    assert "did not learn from the unlabelled rows. Training diverged" in next(how_tested(fitted))
    assert saved(fitted.model, tmp_path) == saved(fitted_with(small_grid(max_unlabelled=0)).model, tmp_path)


@pytest.mark.parametrize(
    ("lost", "has_teacher", "is_kept"), [(5, False, True), (6, False, False), (8, True, True), (10, True, False)]
)
def test_only_a_teachers_student_may_be_a_standard_error_behind(lost, has_teacher, is_kept):
    """The student wins five rows. As in McNemar's test, the error is about the root of those won and lost."""
    truth = as_targets([0, 1] * 100)

    def wrong_on(rows):
        scores = 2.0 * truth.y - 1
        scores[rows] *= -1
        return HeldOut(scores[:, None].astype(np.float32), truth, np.arange(200))

    found = compare(wrong_on(np.arange(5, 5 + lost)), wrong_on(np.arange(5)), "accuracy", has_teacher)
    assert found == (is_kept, pytest.approx(1 - lost / 200), pytest.approx(1 - 5 / 200))


def test_unlabelled_rows_do_not_cost_a_rare_class_its_only_words():
    texts, labels = partly_labelled(60, 120)
    texts[0], labels[0] = "alone here", "lone"
    assert TextClassifier().fit(texts[:60], labels[:60]).predict(texts[:1]).tolist() == ["lone"]
    assert TextClassifier().fit(texts, labels).predict(texts[:1]).tolist() == ["lone"]
