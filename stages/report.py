"""Write the verdict, the plots and the model's mistakes as one page that works offline."""

from stages.dataset import row_numbers
from stages.fitted import read_fit
from textlogit.audit.results import Audit
from textlogit.common.files import read_json
from textlogit.common.process import run_main
from textlogit.model.evaluation import evaluate
from textlogit.project.settings import read_settings
from textlogit.report.page import write_report


def main() -> None:
    params = read_settings("all")
    fit, audit = read_fit(params), Audit.from_json(read_json("metrics/audit.json"))
    write_report("metrics/report.html", fit, evaluate(fit.model, fit.dataset), audit, row_numbers(), params.data.source)
    print("The report is metrics/report.html, and the model is models/model.safetensors.")


if __name__ == "__main__":
    run_main(main)
