"""Draw the grid's comparisons, the curves and the confusion matrix."""

import numpy as np
import pandas as pd

from textlogit.files import read_json
from textlogit.process import run_main
from textlogit.report.plots import draw_all


def main() -> None:
    grid, curves = pd.read_csv("metrics/grid.csv", converters={"features": str}), pd.read_csv("metrics/curves.csv")
    scores, best_run = read_json("metrics/classes.json"), read_json("data/pipeline/winner.json")["run"]
    classes = [row["label"] for row in scores["classes"]]
    confusion = np.zeros((len(classes), len(classes)), np.int32)
    for cell in scores["confusion"]:
        confusion[cell["true"], cell["predicted"]] = cell["rows"]
    baseline = read_json("metrics/summary.json")["baseline"]["accuracy"]
    draw_all(grid, curves, best_run, classes, confusion if classes else None, "metrics/plots", baseline)


if __name__ == "__main__":
    run_main(main)
