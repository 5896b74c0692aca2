"""The exported classifier.py, beside an unpickled scikit-learn pipeline."""

import json
import pickle
import sys
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import peers
from benchmarks.measure import Ratio, Section, Table, megabytes, process, timed, typical
from textlogit import TextClassifier
from textlogit.export import classifier
from textlogit.export.folder import export

_PEER_FILTER = """import json, pickle, sys
with open(sys.argv[1], "rb") as file:
    model = pickle.load(file)
for line in sys.stdin:
    print(json.dumps({"prediction": str(model.predict([json.loads(line)["text"]])[0])}))"""


def exported(tables: list[Table], scratch: Path) -> list[Section]:
    table, pickled = typical(tables), scratch / "pipeline.pickle"
    model = TextClassifier().fit(table.texts[0] + table.texts[1], table.labels[0] + table.labels[1])
    model.save(scratch / "model")
    script, weights = export(scratch / "model", scratch / "exported")
    pickled.write_bytes(pickle.dumps(peers.tuned_scikit_learn(table.texts, table.labels)))
    texts = table.texts[2][:1000]

    line = json.dumps({"text": texts[0]}) + "\n"
    ours, our_memory = process(sys.executable, script, repeats=7, input=line)
    theirs, their_memory = process(sys.executable, "-c", _PEER_FILTER, pickled, repeats=7, input=line)

    def one_by_one(own: Any) -> float:
        own.predict(["start"])
        return timed(lambda: [own.predict([text]) for text in texts], repeats=1)[0] / len(texts)

    # Each repeat loads the model again. Otherwise it would find every word in its caches.
    short = (
        min(one_by_one(classifier.load(weights)) for _ in range(3)),
        min(one_by_one(pickle.loads(pickled.read_bytes())) for _ in range(3)),
    )
    difference = np.abs(classifier.load(weights).predict_proba(texts) - model.predict_proba(texts)).max()
    method = (
        f"Default models of `{table.name}`. A cold start is a whole process that answers one line of JSON; it peaks at "
        f"{megabytes(our_memory)}, and the pipeline's at {megabytes(their_memory)}. A short text is the mean of "
        f"{len(texts):,} test texts, one at a time, on a model that was just loaded. On these, the export's "
        f"probabilities are within {difference:.0e} of the library's."
    )
    ratios = [
        Ratio("`classifier.py`, cold start to first answer", "a script that unpickles the pipeline", ours, theirs, 5),
        Ratio("`classifier.py`, a short text", "the scikit-learn pipeline", *short, 2),
    ]
    return [Section("The export", method, ratios=ratios)]
