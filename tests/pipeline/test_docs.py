"""The manual's commands, run as they are written."""

import gzip
import json
import os
import random
import re
import shlex
import shutil
import sys

import openpyxl
import pandas as pd
import pytest

from tests.pipeline.imports import ROOT
from tests.pipeline.projects import SMALL, Project, write_table
from textlogit.cli.main import build_parser

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the commands are written for a POSIX shell")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These install, start servers or take minutes. `.ci/run` and the tests of presets and clusters run most of them.
NOT_RUN = re.compile(r"python3? -m|pip install|\.venv|dask |^export |textlogit (run|upgrade)")
TEAMS = ["billing", "delivery", "returns"]


def blocks(page, language="sh"):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def shell(project, block):
    return project.run("bash", "-ec", "\n".join(line for line in block.splitlines() if not NOT_RUN.search(line)))


def write_tickets(path, first, rows):
    """The last word of a body names the team, but for a tenth of the tickets, which say nothing of theirs."""
    draw, lines = random.Random(first), ["subject,body,channel,team"]
    for row in range(first, first + rows):
        team = TEAMS[row % 3]
        subject, body = (" ".join(f"word{draw.randrange(40)}" for _ in range(length)) for length in (2, 4))
        lines.append(f"{subject},{body} {team if row % 10 else 'hello'},{draw.choice(['email', 'chat'])},{team}")
    path.write_text("\n".join(lines), encoding="utf-8")


def write_workbook(path, wrong=(), labelled=True):
    """Chinese reviews under a title. The rows in `wrong`, counted from 1, have the other label."""
    book = openpyxl.Workbook()
    for row in [["三月顾客评价"], [], ["编号", "评论", "评分"][: 2 + labelled]]:
        book.active.append(row)
    for row in range(1, 241):
        words = [["太慢", "难吃", "冷了", "失望", "很咸"], ["很快", "好吃", "新鲜", "满意", "不错"]][row % 2]
        text = f"{'米饭 面条 饺子 烤鸭 豆腐 炒菜 包子'.split()[row % 7]}{words[row % 5]}，{words[row // 9 % 5]}{row}"  # noqa: SIM905
        book.active.append([row, text, (row % 2) ^ (row in wrong)][: 2 + labelled])
    book.save(path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_parse(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], anchor
    for command in re.findall(r"^textlogit (.*)", "".join(blocks(page)).replace("\\\n", ""), re.MULTILINE):
        build_parser().parse_args(shlex.split(command, comments=True))


@pytest.mark.slow
def test_from_a_chinese_workbook_to_predictions_and_corrected_labels(tmp_path):
    folder, wrong = Project(tmp_path), range(5, 240, 17)  # A step that no pattern of the words shares
    write_workbook(tmp_path / "reviews.xlsx", wrong)
    write_workbook(tmp_path / "new.xlsx", labelled=False)
    *steps, after_correcting = blocks("docs/spreadsheet.md")
    for step in steps:
        shell(folder, step)
    header, *rows = openpyxl.load_workbook(tmp_path / "predictions.xlsx").active.values
    assert header == ("编号", "评论", "prediction", "confidence")
    assert sum(int(row[0]) % 2 == int(row[2]) for row in rows) >= 230
    _, *suspects = openpyxl.load_workbook(tmp_path / "suspects.xlsx").active.values
    assert {suspect[0] for suspect in suspects[: len(wrong)]} == set(wrong)
    assert (tmp_path / "report.html").exists()

    write_workbook(tmp_path / "project/reviews.xlsx")
    assert re.search(r"test\.accuracy +0\.\d+ +1\.0", shell(Project(tmp_path / "project"), after_correcting))


@pytest.mark.slow
def test_the_readme_and_the_pipeline_page(project):
    write_table(project.path / "plain.csv")
    rows = [line.split(",") for line in (project.path / "plain.csv").read_text(encoding="utf-8").splitlines()]
    book = openpyxl.Workbook()
    for row in [["text", "stars", "shop"], *rows[1:]]:
        book.active.append(row)
    for name in ("reviews.xlsx", "new.xlsx"):
        book.save(project.path / name)
    for block in blocks("README.md") + blocks("docs/pipeline.md"):
        shell(project, block)
    assert (project.path / "predictions.xlsx").exists() and (project.path / "dvc_plots/index.html").exists()


@pytest.mark.slow
def test_the_other_pages(project):
    shutil.copy(project.path / SMALL["data"]["source"], project.path / "reviews.csv")
    for page in ("report", "tables", "audit"):
        assert [shell(project, block) for block in blocks(f"docs/{page}.md")]
    assert "['bad']" in project.run(sys.executable, "-c", *blocks("docs/reference.md", "python"))


@pytest.mark.slow
def test_suggested_rows_are_labelled_and_trained_on(project, make_texts):
    texts, labels = make_texts()
    rows = [f"{text},{label if at < 50 else ''}" for at, (text, label) in enumerate(zip(texts, labels, strict=True))]
    (project.path / "tickets.csv").write_text("\n".join(["text,label", *rows]), encoding="utf-8")
    before_labelling, after = blocks("docs/suggest.md")
    shell(project, before_labelling)
    book = openpyxl.load_workbook(project.path / "next.xlsx")
    for _, label, _, number in book.active.iter_rows(min_row=2):
        label.value = labels[number.value - 1]
    book.save(project.path / "next.xlsx")
    assert "100 of the 150 scored rows came from" in shell(project, after)
    assert (project.path / "next2.xlsx").exists()
    shell(project, "mkdir labelled; mv tickets.csv next.xlsx labelled")
    printed = project.dvc("exp", "run", "evaluate", "-S", "data.source=labelled", "-S", "data.group=null")
    assert "scored rows came from `textlogit suggest`" in printed


@pytest.mark.slow
def test_tickets_are_routed_checked_next_month_and_followed(tmp_path):
    for at, (name, rows) in enumerate({"tickets": 600, "inbox": 90, "march": 150, "april": 150}.items()):
        write_tickets(tmp_path / f"{name}.csv", 1000 * at, rows)
    printed = shell(Project(tmp_path), "".join(blocks("docs/tickets.md") + blocks("docs/next-month.md")))
    routed = pd.read_csv(tmp_path / "routed.csv").dropna(subset="prediction")
    assert len(routed) >= 81 and (routed.prediction == routed.team).mean() >= 0.9
    assert "These rows cannot tell new_model from model" in printed and "Leak" not in printed

    first, change = blocks("docs/history.md")
    shell(Project(tmp_path), first)
    assert "Took the column" not in shell(Project(tmp_path / "routing"), change)
    assert Project(tmp_path / "routing").json("metrics/summary.json")["test"]["precision"] >= 0.9


@pytest.mark.slow
def test_articles_are_tagged(tmp_path):
    draw = random.Random(0)
    tags = [[tag for tag in ("bread", "eggs", "fish") if draw.random() < 0.4] for _ in range(300)]
    bodies = [" ".join([f"word{draw.randrange(40)}", *own]) for own in tags]
    articles = pd.DataFrame({"title": "A recipe", "body": bodies, "tags": map(", ".join, tags)})
    articles[:250].to_csv(tmp_path / "articles.csv", index=False)
    articles[250:].to_csv(tmp_path / "new_articles.csv", index=False)
    shell(Project(tmp_path), "".join(blocks("docs/tags.md")))
    tagged = pd.read_csv(tmp_path / "tagged.csv", keep_default_na=False)
    assert [sorted(filter(None, cell.split(","))) for cell in tagged.prediction] == tags[250:]
    assert (tmp_path / "suspects.xlsx").exists()


@pytest.mark.slow
def test_fifty_labels_grow_into_a_model(tmp_path, make_texts):
    """The teacher would take minutes, and has tests of its own, so its flag is only parsed."""
    texts, labels = make_texts(rows=1000)
    table = pd.DataFrame({"text": texts, "label": labels})
    table[400:].to_csv(tmp_path / "test.csv", index=False)
    table[:400].assign(label=table.label[:50]).to_csv(tmp_path / "tickets.csv", index=False)
    first, suggest, *rest = (re.sub(r" --teacher \S+", "", block) for block in blocks("docs/first-labels.md"))
    shell(Project(tmp_path), first + suggest)
    book = openpyxl.load_workbook(tmp_path / "next.xlsx")
    for _, label, _, number in book.active.iter_rows(min_row=2):
        label.value = labels[number.value - 1]
    book.save(tmp_path / "next.xlsx")
    assert "model is better than first" in shell(Project(tmp_path), "".join(rest))


@pytest.mark.slow
def test_a_model_is_exported_served_and_run_over_a_corpus(tmp_path):
    shutil.copytree(ROOT / "data/corpora", tmp_path / "data/corpora")
    steps = blocks("docs/deploy.md")
    assert not NOT_RUN.search("".join(steps))
    stop_service = "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n"  # Also if a command fails
    _, exported, served, scored = (shell(Project(tmp_path), stop_service + step) for step in steps)
    assert '{"prediction": "positive"' in exported and "['negative']" in exported
    assert re.findall(r'"prediction":"(\w+)"', served) == ["positive", "negative", "negative"]
    assert '"explanation":' in served and '"labels":["negative","positive"]' in served
    [kept] = map(json.loads, (tmp_path / "scored/a.jsonl").read_bytes().splitlines())
    assert (kept["id"], kept["prediction"]) == (1, "positive") and "moving film" in scored
    assert gzip.decompress((tmp_path / "scored/b.jsonl.gz").read_bytes()) == b""


@pytest.mark.slow
def test_a_loss_is_added_in_one_place(project):
    project.make_like_a_clone()
    with (project.path / "textlogit/kernels/losses.py").open("a", encoding="utf-8") as file:
        file.write("\n\n" + blocks("docs/contributing.md", "python")[0])
    project.dvc("exp", "run", "evaluate", "-S", "train.losses=[exponential]", "-S", "train.optimizers=[adagrad]")
    summary = project.json("metrics/summary.json")
    assert summary["best"]["loss"] == "exponential"
    assert summary["test"]["accuracy"] > summary["baseline"]["accuracy"] + 0.2
