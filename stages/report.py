"""Write the verdict, the plots and the model's mistakes as one page that works offline."""

from textlogit.audit.results import Audit
from textlogit.evaluation.evaluate import evaluate
from textlogit.files import read_json
from textlogit.pipeline.dataset_file import row_numbers
from textlogit.pipeline.fitted import read_fit
from textlogit.pipeline.settings import read_settings
from textlogit.process import run_main
from textlogit.report.page import write_report


def main() -> None:
    params = read_settings("all")
    fit, audit = read_fit(params), Audit.from_json(read_json("metrics/audit.json"))
    write_report("metrics/report.html", fit, evaluate(fit.model, fit.dataset), audit, row_numbers(), params.data.source)
    print("The report is metrics/report.html, and the model is models/model.safetensors.")


if __name__ == "__main__":
    run_main(main)
