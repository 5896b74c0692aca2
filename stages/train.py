"""Train and score the whole grid on one feature kind."""

from textlogit.pipeline.features_file import read_features
from textlogit.pipeline.kinds import stage_kind
from textlogit.pipeline.runs_file import write_results
from textlogit.pipeline.settings import read_settings
from textlogit.process import run_main
from textlogit.training.grid import train_grid
from textlogit.training.sweep import SweepSettings


def main() -> None:
    name = stage_kind()
    params = read_settings(f"train-{name}")
    settings = SweepSettings(name, params.train, params.seed, with_curves=True, keep_outputs=False)
    results = train_grid(read_features(name), params.features.kinds[name], settings)
    print(f"Runs: {len(results):,}. Diverged: {sum(result.diverged for result in results):,}.")
    write_results(name, results)


if __name__ == "__main__":
    run_main(main)
