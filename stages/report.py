"""Write the verdict, the plots and the model's mistakes as one page that works offline."""

from textlogit.audit.results import Audit
from textlogit.evaluation.evaluate import evaluate_fit
from textlogit.files import read_json
from textlogit.pipeline.fitted import read_fit
from textlogit.pipeline.settings import read_settings
from textlogit.process import run_main
from textlogit.report.page import write_report


def main() -> None:
    fit = read_fit(read_settings("all"), to_train_again=True)
    audit = Audit.from_json(read_json("metrics/audit.json"))
    write_report("metrics/report.html", fit, evaluate_fit(fit), audit)
    print("The report is metrics/report.html, and the model is models/model.safetensors.")


if __name__ == "__main__":
    run_main(main)
