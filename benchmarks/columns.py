"""Several input columns, beside scikit-learn with the same ones, and beside each text column alone."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

from benchmarks.measure import Section, Table, command_scores, read_table, table_paths, with_lead
from benchmarks.peers import tfidf_union
from textlogit.data.inputs import Columns, Inputs
from textlogit.data.source import read_source
from textlogit.settings.params import Data


def columns(folder: Path, category_names: Collection[str]) -> list[Section]:
    """Every column but `label` and `split` is an input: a category if it has one of these names, or else a text."""
    rows = [["table", "categories", "each text alone", "scikit-learn", "all columns", "lead over the best text"]]
    for path in table_paths(folder):
        names = [name for name in read_source(Data(str(path))).table.column_names if name not in ("label", "split")]
        texts = tuple(name for name in names if name not in category_names)
        categories = tuple(name for name in names if name in category_names)
        table = read_table(path, text=texts, category=categories or None)
        ours, theirs = 100 * command_scores(table.examples)["accuracy"], 100 * _scikit_learn(table)
        alone = {name: 100 * _alone(table, number) for number, name in enumerate(texts)}
        listed = _joined(f"`{name}`" for name in categories), _joined(f"`{name}` {x:.1f}" for name, x in alone.items())
        lead = f"{ours - max(alone.values()):+.1f}"
        rows.append([table.name, *listed, f"{theirs:.1f}", with_lead(ours, theirs), lead])
    method = (
        "Test accuracy in percent of `textlogit train`, with each text column alone and with all columns, on the same "
        "rows. In brackets is the lead over scikit-learn, which has its [usual features](#accuracy) for each text, "
        "one-hot categories, and a `LinearSVC` (C from 0.01, 0.03, 0.1, 0.3 and 1, chosen on validation, then refit). "
        "The target is to be above scikit-learn, and at most 0.5 below the best text alone."
    )
    return [Section("Several columns", method, rows)]


def _joined(cells: Iterable[str]) -> str:
    return ", ".join(cells) or "none"


def _alone(table: Table, number: int) -> float:
    """Unlike `--text`, this keeps the rows where that text is empty, so that all scores are of the same rows."""
    examples = table.examples
    inputs, origin = Inputs((examples.inputs.texts[number],)), replace(examples.origin, columns=Columns())
    return command_scores(replace(examples, inputs=inputs, origin=origin))["accuracy"]


def _scikit_learn(table: Table) -> float:
    inputs, names, labels = table.examples.inputs, table.examples.origin.columns, table.labels
    cells = (column.to_list() for column in inputs.texts + inputs.categories)
    frame = pd.DataFrame(dict(zip(names.names, cells, strict=True)))
    train, validation, test = (frame.iloc[rows] for rows in table.rows)
    features = make_column_transformer(
        *((tfidf_union(), name) for name in names.texts),
        (OneHotEncoder(handle_unknown="ignore"), list(names.categories)),
    )
    taught, held_out = features.fit_transform(train), features.transform(validation)
    c = max([0.01, 0.03, 0.1, 0.3, 1], key=lambda c: LinearSVC(C=c).fit(taught, labels[0]).score(held_out, labels[1]))
    model = LinearSVC(C=c).fit(features.fit_transform(pd.concat([train, validation])), labels[0] + labels[1])
    return model.score(features.transform(test), labels[2])
