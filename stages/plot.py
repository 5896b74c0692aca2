"""Draw the grid's comparisons, the curves and the errors by class."""

import pandas as pd

from textlogit.evaluation.tally import Tally
from textlogit.files import read_json
from textlogit.process import run_main
from textlogit.report.comparisons import score_in
from textlogit.report.plots import draw_all


def main() -> None:
    grid, curves = pd.read_csv("metrics/grid.csv", converters={"features": str}), pd.read_csv("metrics/curves.csv")
    tally, best_run = Tally.from_json(read_json("metrics/classes.json")), read_json("data/pipeline/winner.json")["run"]
    baseline = read_json("metrics/summary.json")["baseline"][score_in(grid)]
    draw_all(grid, curves, best_run, tally, "metrics/plots", baseline)


if __name__ == "__main__":
    run_main(main)
