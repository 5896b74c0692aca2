"""Look for shortcuts, leaks and wrong labels. The outputs quote the table, so they stay out of git."""

from textlogit.audit.audit import audit
from textlogit.evaluation.evaluate import evaluate_fit
from textlogit.files import write_json
from textlogit.pipeline.fitted import read_fit
from textlogit.pipeline.settings import read_settings
from textlogit.process import run_main
from textlogit.tables.write import write_table


def main() -> None:
    fit = read_fit(read_settings("all"), with_others=True, to_train_again=True)
    found = audit(fit, evaluate_fit(fit))
    print(*found.findings or [found.nothing_found()], sep="\n")
    write_json("metrics/audit.json", found.to_json())
    write_table("metrics/suspects.csv", found.suspects_table())


if __name__ == "__main__":
    run_main(main)
