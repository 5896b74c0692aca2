"""Use the installed textlogit as a user would, on small tables in the current folder. `.ci/lowest` runs this."""

import argparse
import csv
import json
import os
import subprocess
import sys
from collections.abc import Callable
from http.client import HTTPConnection
from itertools import product
from pathlib import Path

import xlsxwriter
from distributed import LocalCluster

Rows = list[tuple[str, str]]

DISHES = ("crème brûlée", "purée", "soufflé", "pâté", "rôti", "gâteau", "café", "entrée", "crêpe", "consommé")
VERDICTS = {"good": ("délicieux", "très réussi", "génial"), "bad": ("raté", "décevant", "très mauvais")}
PLAIN: Rows = [
    (f"Le plat {dish} était {verdict} {day}", label)
    for label, verdicts in VERDICTS.items()
    for dish, verdict, day in product(DISHES, verdicts, ("à Noël", "cet été"))
]
QUOTED: Rows = [(f'Oui, "vraiment":\n{text}', label) for text, label in PLAIN]


def run(*command: str | Path, cwd: str = ".", **variables: str) -> None:
    subprocess.run(command, cwd=cwd, env=os.environ | variables, check=True, capture_output=True, text=True)


def write_csv(name: str, rows: Rows, encoding: str = "utf-8") -> Path:
    with Path(name).open("w", encoding=encoding, newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    return Path(name)


def train_and_predict(table: Path, rows: Rows, *options: str, **variables: str) -> None:
    """One word gives each label away, so every text must come back whole, with its own label."""
    model, output = table.with_suffix(".safetensors"), table.with_suffix(".predicted.csv")
    run("textlogit", "train", table, "-o", model, *options, **variables)
    run("textlogit", "predict", model, table, "-o", output)
    with output.open(encoding="utf-8-sig", newline="") as file:
        predicted = [(row["text"], row["prediction"]) for row in csv.DictReader(file)]
    for got, expected in zip(predicted, rows, strict=True):
        assert got == expected, f"expected {expected}, got {got}"


def quoted_csv() -> None:
    train_and_predict(write_csv("quoted.csv", QUOTED), QUOTED)


def windows_code_page() -> None:
    train_and_predict(write_csv("windows.csv", PLAIN, "cp1252"), PLAIN)


def workbook() -> None:
    with xlsxwriter.Workbook("workbook.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([("text", "label"), *QUOTED]):
            sheet.write_row(number, 0, row)
    train_and_predict(Path("workbook.xlsx"), QUOTED, "--report", "report.html")
    run("textlogit", "predict", "workbook.safetensors", "workbook.xlsx", "-o", "predicted.xlsx")


def encoder() -> None:
    train_and_predict(write_csv("encoded.csv", PLAIN), PLAIN, "--encoder", "Xenova/all-MiniLM-L6-v2")


def cluster() -> None:
    with LocalCluster(n_workers=1, threads_per_worker=1, dashboard_address="127.0.0.1:0") as local:
        train_and_predict(write_csv("cluster.csv", PLAIN), PLAIN, DASK_SCHEDULER_ADDRESS=local.scheduler_address)


def service() -> None:
    run("textlogit", "train", write_csv("served.csv", PLAIN), "-o", "served.safetensors")
    command = ["textlogit", "serve", "served.safetensors", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            ready = process.stdout.readline()
            assert ready, "it did not start"
            connection = HTTPConnection("127.0.0.1", int(ready.rpartition(":")[2]), timeout=60)
            connection.request("POST", "/predict", json.dumps({"texts": [text for text, _ in PLAIN]}))
            answers = json.load(connection.getresponse())["predictions"]
        finally:
            process.terminate()
    assert [answer["prediction"] for answer in answers] == [label for _, label in PLAIN], answers
    assert process.returncode == 0, f"SIGTERM gave the status {process.returncode}"


def experiment() -> None:
    run("textlogit", "init", "project")
    write_csv("project/data/reviews.csv", PLAIN)
    settings = ("data.source=data/reviews.csv", "preprocess.stem=true", "features.use=[tfidf]", "train.epochs=5")
    run("dvc", "exp", "run", *(f"--set-param={setting}" for setting in settings), cwd="project", DVC_NO_ANALYTICS="1")
    summary = json.loads(Path("project/metrics/summary.json").read_text(encoding="utf-8"))
    assert summary["rows"]["used"] == len(PLAIN) and summary["test"]["accuracy"] > 0.9, summary


def passes(check: Callable[[], None]) -> bool:
    try:
        check()
    except subprocess.CalledProcessError as error:
        print(f"{check.__name__}: FAILED: {error}\n{error.stdout}{error.stderr}", flush=True)
        return False
    except AssertionError as error:
        print(f"{check.__name__}: FAILED: {error}", flush=True)
        return False
    print(f"{check.__name__}: passed", flush=True)
    return True


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-hub", action="store_true", help="leave out the check that downloads an encoder")
    checks = [quoted_csv, windows_code_page, workbook, cluster, service, experiment]
    if not parser.parse_args().no_hub:
        checks.append(encoder)
    failed = [check for check in checks if not passes(check)]
    sys.exit(1 if failed else 0)
