"""Look for shortcuts, leaks and wrong labels. The outputs quote the table, so they stay out of git."""

from dataclasses import replace

from textlogit.audit.audit import audit
from textlogit.evaluation.evaluate import evaluate
from textlogit.files import write_json
from textlogit.pipeline.fitted import read_fit
from textlogit.pipeline.settings import read_settings
from textlogit.pipeline.table_file import read_source
from textlogit.process import run_main
from textlogit.tables.write import write_batches


def main() -> None:
    params = read_settings("all")
    table = read_source(params.data)
    fit = read_fit(replace(params, data=replace(params.data, group=table.columns["group"])))
    found = audit(fit, evaluate(fit.model, fit.dataset), table.rows, table.others)
    print(*found.findings or ["Found nothing to distrust."], sep="\n")
    write_json("metrics/audit.json", found.to_json())
    write_batches("metrics/suspects.csv", [found.suspects_table()])


if __name__ == "__main__":
    run_main(main)
