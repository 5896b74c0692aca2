"""The commands and their arguments. Nothing numerical is imported until a command runs."""

import argparse
from importlib import import_module
from typing import NoReturn

from textlogit import __version__
from textlogit.signals import start_process


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}; see `{self.prog} --help`\n")


def main() -> None:
    start_process()
    from textlogit.process import run_main

    parser = build_parser()
    arguments, unknown = parser.parse_known_args()
    if unknown:  # Left to argparse, this would point at the list of commands, which shows no flags.
        parser.exit(
            2, f"error: unrecognized arguments: {' '.join(unknown)}; see `textlogit {arguments.command} --help`\n"
        )
    module = f"textlogit.cli.{arguments.command}"
    # When interrupted, the first three undo their work in `finally`, and `serve` finishes its requests.
    if arguments.command in ("init", "run", "upgrade", "serve"):
        command = import_module(module)
        run_main(lambda: command.run(arguments), in_thread=False)
    else:
        run_main(lambda: import_module(module).run(arguments))


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="textlogit", description="Train, check and use linear text classifiers.")
    parser.add_argument("--version", action="version", version=f"textlogit {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")

    train = command("train", "train a model on a table of labelled texts, and say how good it is")
    _labelled_table(train)
    train.add_argument("-o", "--output", required=True, metavar="MODEL", help="the model file to write")
    train.add_argument("--encoder", metavar="NAME", help="add vectors from a Hugging Face model or a local folder")
    train.add_argument(
        "--teacher", metavar="NAME", help="learn from such an encoder, in training only: best with few labels"
    )
    train.add_argument(
        "--max-unlabelled",
        type=lambda value: int(value) if value.isdecimal() else value,
        default="auto",
        metavar="N",
        help="learn from at most so many unlabelled rows; 0 for none (default: auto, up to 32,000)",
    )
    train.add_argument("--class-weight", choices=["balanced"], help="make every class count the same")
    train.add_argument(
        "--metric",
        choices=["accuracy", "micro_f1", "macro_f1", "average_precision"],
        default="accuracy",
        help="the score to choose by (default: accuracy, or micro_f1 with several labels a row)",
    )
    train.add_argument(
        "--precision",
        action="append",
        metavar="[LABEL=]P",
        help="answer only where right at least so often, or give that label only so; may be repeated",
    )
    train.add_argument(
        "--recall", action="append", metavar="LABEL=R", help="find at least this share of a label; may be repeated"
    )
    train.add_argument("--all-rows", action="store_true", help="after the test, train on the test rows too")
    train.add_argument("--max-size", metavar="SIZE", help="the largest model file, such as 1MB or 500kB")
    train.add_argument("--report", metavar="FILE", help="also write the full report, as one HTML file")

    predict = command("predict", "add a prediction and its confidence to each row of a table")
    predict.add_argument("model", metavar="MODEL")
    predict.add_argument(
        "table",
        metavar="TABLE",
        nargs="+",
        help="files or a folder of them, as paths or URLs such as s3://, or - for standard input",
    )
    predict.add_argument(
        "-o",
        "--output",
        default="-",
        metavar="OUT",
        help=".csv, .tsv, .xlsx, .parquet or .jsonl, or FOLDER/ for an output per input file (default: print CSV)",
    )
    predict.add_argument(
        "--keep",
        action="append",
        metavar="'LABEL>=P'",
        help="write only the rows with such a probability; also >, <= and <; may be repeated",
    )
    predict.add_argument("--skip-bad-rows", action="store_true", help="count and list unreadable rows, and go on")
    predict.add_argument("--format", choices=["csv", "tsv", "jsonl"], help="of an output whose name does not say")
    predict.add_argument("--output-column", metavar="NAME", help="name the new columns NAME and NAME_confidence")
    _reading(predict, "the model's own")
    predict.add_argument("--top", type=_count, metavar="K", help="give the K likeliest labels of each row")
    predict.add_argument("--probabilities", action="store_true", help="add a column for each class's probability")
    predict.add_argument(
        "--no-escape",
        action="store_true",
        help="in CSV and TSV, put no apostrophe before text that looks like a formula",
    )

    evaluate = command("evaluate", "score a saved model on a new table, and say whether its rows have shifted")
    evaluate.add_argument("model", metavar="MODEL")
    _table_with_labels(evaluate, "the model's own")
    evaluate.add_argument("--split", metavar="COLUMN", help="score only the rows that this column marks as test")
    evaluate.add_argument("--group", metavar="COLUMN", help="rows with one value here count as one in the intervals")
    evaluate.add_argument("--against", metavar="MODEL", help="compare with this model on the same rows")
    evaluate.add_argument("--report", metavar="FILE", help="also write the report, as one HTML file")
    _json(evaluate)

    explain = command("explain", "show each word's share of a decision or, with no text, each class's strongest words")
    explain.add_argument("model", metavar="MODEL")
    explain.add_argument("text", metavar="TEXT", nargs="*", help="one for each of the model's columns, in their order")
    explain.add_argument("--label", metavar="LABEL", help="the label to explain (default: the likeliest)")
    explain.add_argument("--top", type=int, default=10, metavar="N", help="strongest words per class (default: 10)")
    _json(explain)

    audit = command("audit", "look for shortcuts, leaks and wrong labels in a table")
    _labelled_table(audit)
    audit.add_argument("--suspects", metavar="FILE", help="write the likely wrong labels as a table to correct")

    suggest = command("suggest", "list the unlabelled rows that are most worth labelling")
    _labelled_table(suggest)
    suggest.add_argument(
        "-o", "--output", required=True, metavar="FILE", help="a new .xlsx, .csv, .tsv, .parquet or .jsonl to fill in"
    )
    suggest.add_argument("--rows", type=_count, default=100, metavar="N", help="how many rows (default: 100)")

    export = command("export", "write a model with a classifier.py that needs only Python's standard library")
    export.add_argument("model", metavar="MODEL")
    export.add_argument("-o", "--output", required=True, metavar="FOLDER", help="the folder to write")

    serve = command("serve", "answer POST /predict over HTTP")
    serve.add_argument("model", metavar="MODEL")
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    serve.add_argument("--port", type=int, default=8000, metavar="N", help="0 takes a free one (default: 8000)")
    serve.add_argument("--warm-only", action="store_true", help="compile what the model needs, and exit")

    init = command("init", "make a new git and DVC project, ready for `dvc repro`")
    init.add_argument("folder", metavar="DIR")
    init.add_argument("--preset", metavar="NAME", help="start from a preset's parameters: tweets or phrases")

    command("upgrade", "bring the project in this folder to the installed version of textlogit")

    run = command("run", "run a preset as a DVC experiment, in a project's folder")
    run.add_argument("preset", metavar="PRESET", help="tweets, phrases, or another file in presets/")
    run.add_argument(
        "-S",
        "--set-param",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a further override; may be repeated",
    )
    return parser


def _table_with_labels(parser: argparse.ArgumentParser, usual_text: str) -> None:
    parser.add_argument(
        "table", metavar="TABLE", nargs="+", help="CSV, TSV, Excel, Parquet, JSON or fastText files, or a folder"
    )
    _reading(parser, usual_text)
    parser.add_argument(
        "--label",
        action="append",
        metavar="COLUMN",
        help="the labels (default: `label`, or else inferred); repeated, a yes/no column for each label",
    )
    parser.add_argument("--label-separator", metavar="CHAR", help="between a cell's labels; none keeps cells whole")
    parser.add_argument(
        "--empty-labels",
        choices=["none", "unlabelled"],
        help="with several labels a row: an empty cell has none of them, or has not been labelled yet",
    )


def _labelled_table(parser: argparse.ArgumentParser) -> None:
    _table_with_labels(parser, "`text`")
    parser.add_argument("--weight", metavar="COLUMN", help="how much each row counts in training")
    parser.add_argument("--test", metavar="FILE", help="the test rows (default: drawn from the table)")
    parser.add_argument("--validation", metavar="FILE", help="the validation rows (default: drawn from the table)")
    parser.add_argument("--split", metavar="COLUMN", help="says train, validation or test (default: `split`, if any)")
    parser.add_argument("--group", metavar="COLUMN", help="rows with one value here stay on one side of the split")
    parser.add_argument(
        "--remove-token",
        action="append",
        default=[],
        metavar="TOKEN",
        help="ignore this word or symbol; may be repeated",
    )
    parser.add_argument("--seed", type=int, default=0, help="every random choice derives from it (default: 0)")
    _json(parser)


def _reading(parser: argparse.ArgumentParser, usual_text: str) -> None:
    parser.add_argument(
        "--text",
        action="append",
        metavar="COLUMN",
        help=f"the texts (default: {usual_text}, or else inferred); may be repeated",
    )
    parser.add_argument(
        "--category", action="append", metavar="COLUMN", help="values such as a channel or a product; may be repeated"
    )
    parser.add_argument("--sheet", metavar="NAME", help="a workbook's sheet (default: the one with the table)")
    parser.add_argument("--separator", metavar="CHAR", help="between a row's cells, or tab (default: detected)")
    parser.add_argument("--quote", metavar="CHAR", help="around a cell, or none (default: detected)")
    parser.add_argument("--encoding", metavar="NAME", help="the file's encoding, such as gb18030 (default: detected)")


def _count(value: str) -> int:
    if not value.isdecimal() or int(value) < 1:
        raise argparse.ArgumentTypeError("give a whole number from 1 up")
    return int(value)


def _json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, and nothing else, on standard output")
