"""The results as a Markdown page and a chart. The page is also the store of the results that a run leaves alone."""

import os
import platform
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from benchmarks.measure import Section, duration
from textlogit.parallel.threads import thread_count
from textlogit.report.style import house_style

_ORDER = [
    "Accuracy",
    "Fit",
    "Prediction",
    "Beside the release",
    "Small models",
    "Many classes",
    "Threads",
    "Several labels",
    "Fit with several labels",
    "Several columns",
    "Trust",
    "A promised recall",
    "Few labels",
    "An encoder with 50 labels",
    "Suggested rows",
    "Counting and sweeping",
    "The descent loop and the machine",
    "Whole processes",
    "The export",
    "The service",
    "A corpus",
    "Memory and size",
    "Scale",
    "Every step",
    "Audit",
    "Encoding",
    "Dask",
    "Internals",
]


class Line(NamedTuple):
    """A row of the page's first table, as it is written there."""

    job: str
    peer: str
    ours: str
    theirs: str
    times: str
    target: str
    section: str  # A link to the section that measured it


def markdown(section: Section) -> str:
    return "\n\n".join(filter(None, [f"## {section.title}", section.method, table(section.rows)]))


def lines_of(section: Section) -> list[Line]:
    lines = []
    for ratio in section.ratios:
        times = duration(ratio.ours), duration(ratio.theirs), f"{ratio.value:.1f}×"
        target = f"{ratio.target:g}×" + (", missed" if ratio.value < ratio.target else "")
        lines.append(Line(ratio.job, ratio.peer, *times, target, _link(section.title)))
    return lines


def ratio_table(lines: Sequence[Line]) -> str:
    return table([["job", "against", "textlogit", "peer", "times faster", "target", "method"], *lines]) if lines else ""


def table(rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]) if rows else ""


def update_page(sections: Sequence[Section], folder: Path) -> None:
    """Replace these sections and their rows of the first table, keep all others, and draw the chart again."""
    page = folder / "performance.md"
    texts, lines = _parse(page.read_text(encoding="utf-8") if page.exists() else "")
    for section in sections:
        texts[section.title] = markdown(section)
        lines = [line for line in lines if line.section != _link(section.title)] + lines_of(section)
    titles = [title for title in dict.fromkeys([*_ORDER, *texts]) if title in texts]
    lines = [line for title in titles for line in lines if line.section == _link(title)]
    chart = "![How many times faster textlogit is, job by job](performance.png)" if lines else ""
    blocks = [_opening(), chart, ratio_table(lines), *(texts[title] for title in titles)]
    folder.mkdir(parents=True, exist_ok=True)
    page.write_text("\n\n".join(filter(None, blocks)) + "\n", encoding="utf-8")
    with house_style():
        for name, figure in (named for section in sections for named in section.figures.items()):
            figure.savefig(folder / name, dpi=110)
        if lines:
            _chart(lines).savefig(folder / "performance.png", dpi=110)


def _parse(page: str) -> tuple[dict[str, str], list[Line]]:
    """Return each section's text by its title, and the rows of the first table."""
    opening, *sections = re.split(r"^(?=## )", page, flags=re.MULTILINE)
    rows = [row[2:-2].split(" | ") for row in opening.splitlines() if row.startswith("| ")]
    texts = {text.splitlines()[0].removeprefix("## "): text.strip() for text in sections}
    return texts, [Line(*cells) for cells in rows[2:]]


def _link(title: str) -> str:
    return f"[{title}](#{title.lower().replace(' ', '-')})"


def _opening() -> str:
    versions = ", ".join(
        f"{name} {version(name)}"
        for name in ("numba", "scikit-learn", "fasttext-community", "vowpalwabbit", "napkinxc")
    )
    return (
        "# Performance\n\nOne command measures everything on this page and writes it. Each folder holds any tables "
        "with `label` and `split` columns; [data.md](data.md#benchmark-tables) credits the ones used here. Those of "
        "FOLDER, MORE and TAGS have a `text` column. In those of COLUMNS, every other column is a text, unless "
        "`--categories` names it. CHECKOUT holds the last release.\n\n"
        "```sh\npip install -e '.[encoder,dask,benchmark]' sentence-transformers\n"
        "python -m benchmarks FOLDER --more MORE --tags TAGS --columns COLUMNS --categories NAME... --rare TABLE \\\n"
        "  --previous CHECKOUT\n"
        "python -m benchmarks FOLDER --only fits prediction  # Measure these parts, and keep the rest of the page\n"
        "python -m benchmarks --only previous --previous CHECKOUT  # Print a comparison, format by format\n```\n\n"
        "Sections may come from different runs and processors, so compare times only within one. Both sides of a ratio "
        "are always measured in one run, on the same cores, one after the other. A time is the least of a few tries, "
        "with the kernels already compiled. The "
        f"latest run's machine: {_machine()}; Python {platform.python_version()}, {versions}."
    )


def _machine() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{found[1] if found else platform.machine()}, {thread_count()} cores, {memory:.0f} GB, {platform.system()}"


def _chart(lines: Sequence[Line]) -> Figure:
    figure = Figure(figsize=(9, 1.1 + 0.42 * len(lines)), layout="constrained")
    axes = figure.subplots()
    names = [f"{line.job}\nagainst {line.peer}".replace("`", "") for line in lines]
    values = [float(line.times.partition("×")[0]) for line in lines]
    targets = [float(line.target.partition("×")[0]) for line in lines]
    axes.barh(names, [value - 1 for value in values], 0.6, left=1, color="#56B4E9", label="measured")
    axes.scatter(targets, names, 300, "black", marker="|", label="target", zorder=3)
    for place, (value, target) in enumerate(zip(values, targets, strict=True)):
        axes.text(max(value, target) * 1.05, place, f"{value:.1f}×", va="center")
    axes.set(xscale="log", xlabel="times faster than the peer (log scale)")
    axes.set_xticks([1, 2, 5, 10, 20, 50], ["1×", "2×", "5×", "10×", "20×", "50×"])
    axes.set_xlim(max(min(1, *values), 0.1), 1.5 * max(*values, *targets))
    axes.grid(axis="y", visible=False)
    axes.tick_params(axis="y", labelsize=8.5)
    axes.invert_yaxis()
    axes.legend(loc="lower right")
    return figure
