"""The script that filters a corpus with fastText: a process for each core, each on whole shards.

python -m benchmarks.corpus_peer MODEL INPUT OUTPUT LABEL PROBABILITY
"""

import io
import json
import multiprocessing
import os
import sys
from functools import partial
from pathlib import Path

import pyarrow as pa

from benchmarks.peers import spaced

_BATCH_BYTES = 2**20


def filter_shard(model_file: str, folder: Path, label: str, least: float, shard: Path) -> None:
    import fasttext

    model = fasttext.load_model(model_file)
    with io.BufferedReader(pa.input_stream(shard), _BATCH_BYTES) as file, pa.output_stream(folder / shard.name) as out:
        while lines := file.readlines(_BATCH_BYTES):
            answers = model.predict(spaced([json.loads(line)["text"] for line in lines]))
            kept = (
                b'%b, "prediction": "%b", "confidence": %.8f}\n' % (line[:-2], label.encode(), chances[0])
                for line, labels, chances in zip(lines, *answers, strict=True)
                if labels[0] == label and chances[0] >= least
            )
            out.write(b"".join(kept))


def main() -> None:
    model, shards, folder, label, least = sys.argv[1:]
    Path(folder).mkdir()
    with multiprocessing.Pool(os.cpu_count()) as pool:
        pool.map(partial(filter_shard, model, Path(folder), label, float(least)), sorted(Path(shards).iterdir()), 1)


if __name__ == "__main__":
    main()
