import csv
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from tests.report.tables import NOTHING_FOUND, examples_of, fitted, table, tagged, written
from textlogit.arrays.strings import Strings
from textlogit.audit.audit import audit
from textlogit.audit.results import Conflict, Conflicts, Group, Leaks, Overlap, Score, Shortcut, Suspect
from textlogit.data.examples import TEST, Examples, Origin
from textlogit.data.inputs import Columns, Inputs
from textlogit.data.python_labels import as_targets
from textlogit.data.targets import Targets
from textlogit.evaluation.evaluate import evaluate
from textlogit.features.splits import featurize
from textlogit.report.page import write_evaluation_report
from textlogit.settings.params import Params, Preprocess, Split, Train
from textlogit.text.dataset import Dataset, prepare
from textlogit.training.choice import choose
from textlogit.training.finalize import finalize
from textlogit.training.fitting import Fit
from textlogit.training.grid import train_grid
from textlogit.training.sweep import SweepSettings

pytestmark = pytest.mark.slow

LEADING = ["verdict", "classes", "coverage", "recall", "confusions", "errors", "confidence"]
SECTIONS = "[...document.querySelectorAll('section')].map(section => section.id)"
LINKS_WORK = "[...document.links].every(link => document.querySelector(link.hash))"
MARKUP = '<script>document.title="x"</script><img src=x>'


def test_the_verdict_and_the_errors_agree_with_the_model(tmp_path, show):
    texts, labels = table(["好评", "差评"], 600)
    done = fitted(examples_of(texts, labels))
    page = show(written(tmp_path / "r.html", done, replace(NOTHING_FOUND, findings=["Something is off."])))
    rows = np.flatnonzero(done.dataset.split == 2)
    test_texts = [texts[row] for row in rows]
    right = done.model.predict(test_texts) == np.array(labels)[rows]
    assert f"right on {right.mean():.1%} of {len(rows)} test rows" in page.inner_text(".lead")
    assert page.inner_text(".warning li") == "Something is off."
    assert page.evaluate(SECTIONS) == [*LEADING, "labels", "words", "plots", "grid", "audit"]
    assert page.locator("#coverage td").all_inner_texts()[:2] == ["100.0%", f"{right.mean():.1%}"]
    assert "差评" in page.locator("#confusions svg text").all_text_contents()
    worst = rows[np.argmax(done.model.predict_proba(test_texts).max(axis=1) * ~right)]
    where, text = page.locator("#errors li").first.locator("p").all_inner_texts()
    assert where.startswith(f"Row {worst + 1} · labelled {labels[worst]}")
    assert text == texts[worst]
    assert page.locator("#errors li").first.locator("mark.w4").inner_text() == texts[worst][0]


def test_users_text_stays_text(tmp_path, show):
    labels = ["<script>", '" style="x', "</svg>{{ 7*7 }}$a$", "x" * 300]
    texts, y = table(labels, 200, wrong=0.3)
    texts = [f"{text} {MARKUP} \0\u202e{'y' * 100}" for text in texts]
    score = Score(0.5, 0.4, 0.6, 10)
    examples = examples_of(texts, y, origin=Origin("/home/someone/<b>\udcff.csv"))
    found = replace(
        NOTHING_FOUND,
        findings=[MARKUP],
        shortcuts=(Shortcut(MARKUP, MARKUP, 5, 0.5, 1.0, None),),
        without_shortcuts=score,
        leaks=Leaks(10, 1, 0, 0, score, Group(MARKUP, False, 3, score), (Overlap("equal", 1, MARKUP, 2, MARKUP),)),
        conflicts=Conflicts(1, 2, (Conflict(MARKUP, (1, 2), (MARKUP, "b")),)),
        suspect_labels=(Suspect(1, MARKUP, MARKUP, MARKUP, 0.9, 0.1),),
    )
    path = written(tmp_path / "r.html", fitted(examples, preprocess=Preprocess("whitespace")), found)
    page = show(path)
    assert page.title() == "<b>?.csv: textlogit report"
    assert (page.locator("script").count(), page.locator("img, b, [style]").count()) == (1, 0)
    assert sorted(page.locator("#classes td.label").all_inner_texts()) == sorted(labels)
    assert set(labels[:3]) <= set(page.locator("#confusions svg text").all_text_contents())
    assert MARKUP in page.locator("#errors li").first.inner_text()
    assert page.inner_text("#audit").count(MARKUP) == 10
    assert not any(part in path.read_text(encoding="utf-8") for part in ("someone", "\0", "\u202e"))


def test_a_whole_grid_sorts(tmp_path, show):
    params = Params(train=Train(epochs=1))
    dataset, results = prepare(examples_of(*table(["a", "b"], 200)), params), []
    for name in params.features.use:
        kind = params.features.kinds[name]
        results += train_grid(
            featurize(dataset, kind, params)[1], kind, SweepSettings(name, params.train, 0, True, False)
        )
    winner = choose(results, dataset, params.model.metric)
    done = Fit(dataset, params, results, winner, *finalize(dataset, results[winner], params))
    page = show(written(tmp_path / "r.html", done))

    def sorted_by(name):
        page.locator("#grid").get_by_role("button", name=name).click()
        column = page.locator("#grid th").all_text_contents().index(name) + 1
        return page.locator(f"#grid td:nth-child({column})").all_text_contents()

    assert len(results) == 504
    assert sorted_by("Optimizer") == sorted(result.run.optimizer for result in results)
    rates = sorted(result.run.learning_rate for result in results)
    assert list(map(float, sorted_by("Learning rate"))) == rates[::-1]
    assert list(map(float, sorted_by("Learning rate"))) == rates
    alive = sorted((result.train.main for result in results if not result.diverged), reverse=True)
    assert len(alive) < 504
    assert sorted_by("Train") == [f"{score:.1%}" for score in alive] + ["diverged"] * (504 - len(alive))


def test_150_classes(tmp_path, show):
    labels = [f"a_rather_long_name_of_the_intent_number_{number}" for number in range(150)]
    page = show(written(tmp_path / "r.html", fitted(examples_of(*table(labels, 1500)))))
    assert page.locator("#classes tbody tr").count() == page.locator("#words dt").count() == 150
    assert (tmp_path / "r.html").stat().st_size < 400_000


@pytest.mark.parametrize(
    ("rows", "split", "said", "curve"),
    [
        (200, Split(test=0), "No rows were kept for testing", "validation accuracy"),
        (200, Split(validation=0), "There are no validation rows", "test accuracy"),
        (200, Split(0, 0), "every row was used for training", "There is no learning curve"),
        (20, Split(), "the test rows are too few", "too few validation rows"),
    ],
)
def test_missing_and_tiny_parts_are_admitted(tmp_path, show, rows, split, said, curve):
    done = fitted(examples_of(*table(["a", "b"], rows)), split=split)
    page = show(written(tmp_path / "r.html", done, audit(done, evaluate(done.model, done.dataset))))
    assert said in page.inner_text("#verdict")
    assert curve in page.inner_text("#labels")
    assert page.evaluate(LINKS_WORK)


def test_the_command_writes_the_same_bytes_twice(tmp_path):
    with (tmp_path / "t.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *zip(*table(["a", "b", "c"], 200), strict=True)])
    for name in ("one.html", "two.html"):
        arguments = ["train", tmp_path / "t.csv", "-o", tmp_path / "model", "--report", tmp_path / name]
        subprocess.run([sys.executable, "-m", "textlogit", *arguments], check=True, capture_output=True)
    page = (tmp_path / "one.html").read_bytes()
    assert page == (tmp_path / "two.html").read_bytes()
    assert tmp_path.name.encode() not in page


def test_tags_are_missing_or_extra(tmp_path, show):
    texts, labels = tagged(8, 800)
    labels = [[tag.replace("tag-0", MARKUP) for tag in own] for own in labels]
    done = fitted(examples_of(texts, labels))
    page, rows = show(written(tmp_path / "r.html", done)), done.dataset.rows(TEST)
    true, given = [labels[row] for row in rows], done.model.predict_labels([texts[row] for row in rows])
    binary = MultiLabelBinarizer().fit(labels).transform
    assert f"micro F1 is {f1_score(binary(true), binary(given), average='micro'):.1%} on" in page.inner_text(".lead")
    assert "Precision at 1" in page.inner_text(".tiles")
    said = " ".join(page.locator("main > section:not(#audit)").all_text_contents()).lower()
    assert "accurac" not in said and "confusion" not in said
    missing = Counter(tag for own, theirs in zip(true, given, strict=True) for tag in own if tag not in theirs)
    extra = Counter(tag for own, theirs in zip(true, given, strict=True) for tag in theirs if tag not in own)
    cells = [row.split("\t") for row in page.locator("#classes tbody tr").all_inner_texts()]
    assert {row[0].strip(): (int(row[5]), int(row[6])) for row in cells} == {
        t: (missing[t], extra[t]) for t in missing | extra
    }
    errors = [line.split(" · ") for line in page.locator("#errors li > p.faint").all_inner_texts()]
    assert [error.split()[0] for *_, error in errors] == ["extra"] * 10 + ["missing"] * 10
    for place, _, error in errors:
        row, (kind, tag) = int(place.removeprefix("Row ")) - 1, error.rpartition(" at ")[0].split(" ", 1)
        assert (tag in labels[row]) == (kind == "missing") != (tag in done.model.predict_labels([texts[row]])[0])
    tag = errors[0][2].rpartition(" at ")[0].removeprefix("extra ").replace(MARKUP, "tag-0")
    assert page.locator("#errors li").first.locator("mark.w4").inner_text() == tag.replace("tag-", "thing")
    assert page.locator("img").count() == 0


def test_700_tags(tmp_path, show):
    page = show(written(tmp_path / "r.html", fitted(examples_of(*tagged(700, 4000)))))
    assert page.locator("#classes tbody tr").count() == 700
    assert "The 20 of 700 labels with the most errors." in page.inner_text("#confusions")
    assert page.evaluate("document.documentElement.scrollHeight") < 12_000
    assert (tmp_path / "r.html").stat().st_size < 500_000


def test_errors_show_each_columns_share(tmp_path, show):
    bodies, labels = table(["a", "b"], 600)
    cells = {"<b>title": [f"t{row % 7}" for row in range(600)], "body": bodies, "channel": ["mail", "<img>", ""] * 200}
    title, body, channel = map(Strings.of, cells.values())
    origin = Origin(columns=Columns(("<b>title", "body"), ("channel",)))
    done = fitted(Examples(Inputs((title, body), (channel,)), as_targets(labels), origin=origin))
    page = show(written(tmp_path / "r.html", done))
    first = page.locator("#errors li").first
    row = {name: column[int(first.inner_text().split()[1]) - 1] for name, column in cells.items()}
    # Two classes share a score, so the prediction's lead over the label is twice that score.
    shares = [f"{name} {2 * share:+.2f}" for name, share in done.model.explain(row).columns.items()]
    assert first.locator("dt").all_text_contents() == shares
    assert first.locator("dd").all_inner_texts() == [cell or "(empty)" for cell in row.values()]
    assert first.locator("mark.w4").inner_text() == row["body"][0]
    assert {"Lead column", "Cross weight"} <= set(page.locator("#grid th").all_text_contents())
    assert page.locator("img, b").count() == 0


@pytest.mark.parametrize("several", [False, True])
def test_a_label_that_training_never_saw_is_named(tmp_path, show, several):
    texts, labels = tagged(4, 300) if several else table(["a", "b"], 300)
    labels[-5:] = [["unseen"] if several else "unseen"] * 5
    split = np.repeat(np.int8([0, 1, 2]), [200, 40, 60])
    done = fitted(examples_of(texts, labels, given_split=split, origin=Origin(test_only_classes=1)))
    page = show(written(tmp_path / "r.html", done))
    [doubt] = page.locator(".warning li").all_inner_texts()
    assert doubt.startswith("Training never saw 1 ") and doubt.endswith("'unseen'.")
    assert ("for 4 labels" if several else "for 2 classes") in page.inner_text("header")
    assert "unseen (not in training)" in page.text_content("#classes")
    assert "labelled unseen" in page.inner_text("#errors")


@pytest.mark.parametrize("make", [lambda: table(["a", "b"], 400), lambda: tagged(5, 400)])
def test_a_saved_model_gets_the_leading_sections(tmp_path, show, make):
    done, path = fitted(examples_of(*make())), tmp_path / "r.html"
    dataset = replace(done.dataset, split=np.full(400, TEST, np.int8))
    write_evaluation_report(path, done.model, dataset, evaluate(done.model, dataset), [MARKUP], ["It beats the other."])
    page = show(path)
    assert page.evaluate(SECTIONS) == LEADING
    assert "400 test rows" in page.inner_text(".lead")
    assert (page.inner_text(".warning li"), page.inner_text(".statement")) == (MARKUP, "It beats the other.")
    assert "validation" not in page.inner_text("body").lower()
    assert page.evaluate(LINKS_WORK)


@pytest.mark.parametrize("answered", [0, 30])
def test_rows_with_no_answer_are_no_errors(tmp_path, show, answered):
    done, path = fitted(examples_of(*table(["a", "b"], 400, wrong=0.3))), tmp_path / "r.html"
    evaluation = evaluate(done.model, done.dataset)
    wrong = np.count_nonzero((evaluation.predicted.y != evaluation.truth.y)[:answered])
    answers = evaluation.predicted.indicator()
    answers[answered:] = False
    evaluation = replace(evaluation, predicted=Targets.from_indicator(done.model.classes_, answers))
    write_evaluation_report(path, done.model, done.dataset, evaluation, [], [])
    page = show(path)
    assert page.locator("#errors li").count() == wrong
    assert f"{answered - wrong} of {answered} answers are right." in page.text_content("#confusions")


def test_one_row_of_an_unknown_class_is_reported(tmp_path, show):
    done, path = fitted(examples_of(*table(["a", "b"], 100))), tmp_path / "r.html"
    targets = Targets(np.array(["a", "b", "new"]), np.array([2]))
    examples = Examples(Inputs((Strings.of([""]),)), targets, origin=Origin(test_only_classes=1))
    dataset = Dataset(examples, done.model.scorer.tokenize(examples.inputs), np.int8([TEST]))
    write_evaluation_report(path, done.model, dataset, evaluate(done.model, dataset), [], [])
    page = show(path)
    assert "right on 0.0% of 1 test row," in page.inner_text(".lead")
    assert "No test row has a class that the model knows." in page.inner_text("#recall")


def test_a_table_without_labels_gets_only_a_verdict(tmp_path, show):
    done, path = fitted(examples_of(*table(["a", "b"], 100))), tmp_path / "r.html"
    write_evaluation_report(path, done.model, done.dataset, None, ["The words have shifted."], [MARKUP])
    page = show(path)
    assert page.locator("section").count() == 1
    assert "the table has no labels" in page.inner_text(".lead")
    assert page.inner_text(".warning li") == "The words have shifted."
    assert page.inner_text(".statement") == MARKUP
