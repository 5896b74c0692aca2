import csv
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from textlogit.arrays.strings import Strings
from textlogit.audit.audit import audit
from textlogit.audit.results import Conflict, Conflicts, Group, Leaks, Overlap, Score, Shortcut, Suspect
from textlogit.data.python_inputs import as_labels
from textlogit.evaluation.evaluate import evaluate
from textlogit.evaluation.learning_curve import learning_curve
from textlogit.features.splits import featurize
from textlogit.report.page import write_report
from textlogit.report.shading import located, shortened
from textlogit.settings.params import Params, Preprocess, Split, Train
from textlogit.text.dataset import prepare
from textlogit.text.tokenizers import tokenize
from textlogit.training.choice import choose
from textlogit.training.finalize import finalize
from textlogit.training.fitting import Fit, fit, small_grid
from textlogit.training.grid import train_grid
from textlogit.training.sweep import Study

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
MARKUP = '<script>document.title="x"</script><img src=x>'


def table(labels, rows, wrong=0.1, words=3):
    """Each text has one of its class's words among common ones, and some texts have another class's."""
    random = np.random.default_rng(0)
    y = np.arange(rows) % len(labels)
    topics = np.where(random.random(rows) < wrong, (y + 1) % len(labels), y)
    numbers = topics * words + random.integers(words, size=rows)
    texts = [f"{chr(0x4E00 + number)} Word{random.integers(30)} and w{random.integers(30)}" for number in numbers]
    return texts, [labels[at] for at in y]


def dataset_of(texts, labels, params):
    classes, y = as_labels(labels)
    return prepare(Strings.of(texts), y, classes, params)


def fitted(texts, labels, **changes):
    params = replace(small_grid(), **changes)
    return fit(dataset_of(texts, labels, params), params, detailed=True)


def written(path, done, source="reviews.csv", **audit_changes):
    evaluation, rows = evaluate(done.model, done.dataset), np.arange(len(done.dataset.y)) + 1
    audited = replace(audit(done, evaluation, rows, pa.table({})), **audit_changes)
    write_report(path, done, evaluation, audited, rows, source)
    return path


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def show(browser):
    """Open a report at a phone's width. It must ask for nothing, log nothing and not scroll sideways."""
    page, problems = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))

    def open_report(path):
        page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        return page

    yield open_report
    page.close()
    assert problems == []


def test_the_verdict_and_the_errors_agree_with_the_model(tmp_path, show):
    texts, labels = table(["好评", "差评"], 600)
    done = fitted(texts, labels)
    page = show(written(tmp_path / "r.html", done, findings=["Something is off."]))
    rows = np.flatnonzero(done.dataset.split == 2)
    test_texts = [texts[row] for row in rows]
    right = done.model.predict(test_texts) == np.array(labels)[rows]
    assert f"right on {right.mean():.1%} of {len(rows)} test rows" in page.inner_text(".lead")
    assert page.inner_text(".warning li") == "Something is off."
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
    path = written(
        tmp_path / "r.html",
        fitted(texts, y, preprocess=Preprocess("whitespace")),
        "/home/someone/<b>\udcff.csv",
        findings=[MARKUP],
        shortcuts=(Shortcut(MARKUP, MARKUP, 5, 0.5, 1.0, None),),
        without_shortcuts=score,
        leaks=Leaks(10, 1, 0, 0, score, Group(MARKUP, False, 3, score), (Overlap("equal", 1, MARKUP, 2, MARKUP),)),
        conflicts=Conflicts(1, 2, (Conflict(MARKUP, (1, 2), (MARKUP, "b")),)),
        suspect_labels=(Suspect(1, MARKUP, MARKUP, MARKUP, 0.9, 0.1),),
    )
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
    dataset, results = dataset_of(*table(["a", "b"], 200), params), []
    for name in params.features.use:
        kind = params.features.kinds[name]
        results += train_grid(featurize(dataset, kind)[1], kind, Study(name, params.train, 0))
    winner = choose(results, dataset, params)
    done = Fit(dataset, params, results, winner, finalize(dataset, results[winner], params))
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
    alive = sorted((result.train_accuracy for result in results if not result.diverged), reverse=True)
    assert len(alive) < 504
    assert sorted_by("Train") == [f"{score:.1%}" for score in alive] + ["diverged"] * (504 - len(alive))


def test_150_classes(tmp_path, show):
    labels = [f"a_rather_long_name_of_the_intent_number_{number}" for number in range(150)]
    page = show(written(tmp_path / "r.html", fitted(*table(labels, 1500))))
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
    page = show(written(tmp_path / "r.html", fitted(*table(["a", "b"], rows), split=split)))
    assert said in page.inner_text("#verdict")
    assert curve in page.inner_text("#labels")
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")


def test_the_command_writes_the_same_bytes_twice(tmp_path):
    with (tmp_path / "t.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *zip(*table(["a", "b", "c"], 200), strict=True)])
    for name in ("one.html", "two.html"):
        arguments = ["train", tmp_path / "t.csv", "-o", tmp_path / "model", "--report", tmp_path / name]
        subprocess.run([sys.executable, "-m", "textlogit", *arguments], check=True, capture_output=True)
    page = (tmp_path / "one.html").read_bytes()
    assert page == (tmp_path / "two.html").read_bytes()
    assert tmp_path.name.encode() not in page


@pytest.mark.parametrize(("words", "outlook"), [(1, "flat"), (1000, "rising")])
def test_more_labels_help_only_while_words_are_unseen(words, outlook):
    curve = learning_curve(fitted(*table(["a", "b"], 3000, wrong=0, words=words)))
    assert curve.outlook == outlook
    assert curve.sizes == pytest.approx([2100 / 2**halvings for halvings in (4, 3, 2, 1, 0)], rel=0.02)


@pytest.mark.parametrize(
    ("settings", "text", "expected"),
    [
        (Preprocess(), " Not  ＧＯＯＤ,Straße ﬁne。好吃", ["Not", "ＧＯＯＤ", ",", "Straße", "ﬁne", "。", "好", "吃"]),
        (Preprocess("whitespace"), "Straße, OK?", ["Straße,", "OK?"]),
        (Preprocess(remove_tokens=("so bad", ":(")), "so bad :( good", ["good"]),
        (
            Preprocess("tweet", clean_tweets=True, stop_words=True, drop_punctuation=True, stem=True),
            "@ann I am #Happy, Running! :) https://example.com",
            ["Happy", "Running", ":)"],
        ),
    ],
)
def test_shading_finds_the_words_as_they_were_written(settings, text, expected):
    words = [(word, at + 1.0) for at, word in enumerate(tokenize(Strings.of([text]), settings).to_lists()[0])]
    pieces = list(located(text, words, settings))
    assert "".join(piece for piece, _ in pieces) == text
    assert [piece for piece in pieces if piece[1]] == [(word, at + 1.0) for at, word in enumerate(expected)]


def test_a_long_text_keeps_its_decisive_passage():
    pieces = [("filler ", 0.01)] * 500 + [("dreadful", 2.0)] + [(" filler", 0.01)] * 500
    text = "".join(piece for piece, _ in shortened(pieces))
    assert "dreadful" in text and "[…]" in text
    assert len(text) < 600
