"""Writing the results as a Markdown page and a chart."""

import os
import platform
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.measure import Ratio, Section, duration
from textlogit.parallel.threads import thread_count
from textlogit.report.style import house_style


def markdown(section: Section) -> str:
    return "\n\n".join(filter(None, [f"## {section.title}", section.method, _table(section.rows)]))


def ratio_table(ratios: Sequence[Ratio]) -> str:
    rows = [["job", "against", "textlogit", "peer", "times faster", "target"]]
    for ratio in ratios:
        target = f"{ratio.target:g}×" + (", missed" if ratio.value < ratio.target else "")
        rows.append(
            [ratio.job, ratio.peer, duration(ratio.ours), duration(ratio.theirs), f"{ratio.value:.1f}×", target]
        )
    return _table(rows) if ratios else ""


def write_page(sections: Sequence[Section], folder: Path) -> None:
    ratios = [ratio for section in sections for ratio in section.ratios]
    versions = ", ".join(f"{name} {version(name)}" for name in ("numba", "scikit-learn", "fasttext-community"))
    opening = (
        "# Performance\n\nOne command measures everything on this page and writes it. FOLDER holds any tables with "
        "`text`, `label` and `split` columns; [data.md](data.md#benchmark-tables) credits the ones used here.\n\n"
        "```sh\npip install -e '.[encoder,dask,benchmark]' sentence-transformers\npython -m benchmarks FOLDER\n```\n\n"
        f"The machine: {_machine()}; Python {platform.python_version()}, {versions}. Each side has the same cores, "
        "one after the other. A time is the least of a few tries, with the kernels already compiled.\n\n"
        "![How many times faster textlogit is, job by job](performance.png)"
    )
    text = "\n\n".join([opening, ratio_table(ratios), *map(markdown, sections)])
    (folder / "performance.md").write_text(text + "\n", encoding="utf-8")
    with house_style():
        _chart(ratios).savefig(folder / "performance.png", dpi=110)


def _table(rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]) if rows else ""


def _machine() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{found[1] if found else platform.machine()}, {thread_count()} cores, {memory:.0f} GB, {platform.system()}"


def _chart(ratios: Sequence[Ratio]) -> Figure:
    figure = Figure(figsize=(9, 1.1 + 0.46 * len(ratios)), layout="constrained")
    axes = figure.subplots()
    names = [f"{ratio.job}\nagainst {ratio.peer}".replace("`", "") for ratio in ratios]
    axes.barh(names, [ratio.value - 1 for ratio in ratios], 0.6, left=1, color="#56B4E9", label="measured")
    axes.scatter([ratio.target for ratio in ratios], names, 300, "black", marker="|", label="target", zorder=3)
    for place, ratio in enumerate(ratios):
        axes.text(max(ratio.value, ratio.target) * 1.05, place, f"{ratio.value:.1f}×", va="center")
    axes.set(xscale="log", xlabel="times faster than the peer (log scale)")
    axes.set_xticks([1, 2, 5, 10, 20, 50], ["1×", "2×", "5×", "10×", "20×", "50×"])
    axes.set_xlim(1, 1.5 * max(max(ratio.value, ratio.target) for ratio in ratios))
    axes.grid(axis="y", visible=False)
    axes.tick_params(axis="y", labelsize=8.5)
    axes.invert_yaxis()
    axes.legend(loc="lower right")
    return figure
