"""What all figures share: colours, fonts, labels and layout.

Margins are set in inches, because matplotlib's layout engines draw each figure twice.
"""

import itertools
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path

FONT_SIZE = 10
GREY = "#555555"
# Okabe and Ito's colour-blind-safe palette, less its yellow, which is faint on white.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000"]
MARKERS = "os^DvP<>"  # One more than the colours, so that no pair repeats in 56 series.
CJK_FONTS = [
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",  # Before 3.11, matplotlib sees only this face of the Noto collection.
    "Noto Sans SC",
    "Source Han Sans SC",
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
    "SimHei",
    "Arial Unicode MS",
    "Droid Sans Fallback",
]
MAX_LABEL_INCHES = 2.4
EDGE = 0.15
HEADER = 0.7
_MISSING_GLYPH = "Glyph .* missing from|Matplotlib currently does not support"


@contextmanager
def house_style(for_browser: bool = False) -> Iterator[None]:
    """Apply the settings under which figures are both built and saved, whatever the user's matplotlibrc says."""
    settings = {
        "font.family": [*_font_families(), "sans-serif"],
        "font.size": FONT_SIZE,
        "text.parse_math": False,  # A label's $ is a dollar sign.
        "axes.titlesize": FONT_SIZE,
        "axes.titley": 1.0,  # A fixed place spares measuring every tick label.
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "axes.axisbelow": True,
        "grid.color": "#e6e6e6",
        "legend.frameon": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "textlogit",
    }
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        if for_browser:  # The browser has its own fonts, so a glyph that is missing here only blurs a width.
            warnings.filterwarnings("ignore", _MISSING_GLYPH)
        yield


def sentence_case(name: str) -> str:
    """Unlike `str.capitalize`, keep the capital of "micro F1"."""
    return name[:1].upper() + name[1:]


def series_styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Give each distinct name a colour and a marker, hollow so that equal scores do not hide each other."""
    looks = zip(dict.fromkeys(names), itertools.cycle(COLOURS), itertools.cycle(MARKERS))
    return {
        name: {"color": colour, "marker": marker, "markerfacecolor": "none", "markeredgewidth": 1.4, "label": name}
        for name, colour, marker in looks
    }


def display_names(names: Sequence[str], for_browser: bool) -> list[str]:
    """Return users' names on one short line each, and still distinct.

    A name that the installed fonts cannot draw, or that shortening makes equal to another, is led by its number.
    """
    lines = [" ".join("".join(c if c.isprintable() else " " for c in name).split()) for name in names]
    missing = set() if for_browser else missing_glyphs(lines)
    short = [_shorten("".join(c for c in line if c not in missing).strip()) for line in lines]
    all_distinct = len(set(short)) == len(short)
    return [
        text if all_distinct and missing.isdisjoint(line) else f"#{number} {text}".strip()
        for number, (line, text) in enumerate(zip(lines, short, strict=True), start=1)
    ]


def numbering_note(names: Sequence[str], for_browser: bool) -> str:
    """Return what a subtitle must add if `display_names` cannot spell these names."""
    is_needed = not for_browser and missing_glyphs(names)
    return " No installed font draws some labels: #n is the nth class." if is_needed else ""


def missing_glyphs(texts: Iterable[str]) -> set[str]:
    missing = {c for text in texts for c in text if c.isprintable() and not c.isascii()}
    for family in _font_families():
        if missing:
            font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
            missing = {c for c in missing if not font.get_char_index(ord(c))}
    return missing


def widest(texts: Iterable[str]) -> float:
    """Return the width of the widest text in inches, with a little to spare for a browser's own fonts."""
    font = font_manager.FontProperties()
    return max(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] for text in texts) / 72 * 1.04


def canvas(title: str, subtitle: str, width: float, height: float) -> Figure:
    """Return a figure with `height` inches free below its heading."""
    figure = Figure(figsize=(max(width, widest([title]) * 1.4, widest([subtitle]) + 2 * EDGE), height + HEADER))
    top, inches = figure.get_figheight(), figure.dpi_scale_trans
    figure.text(EDGE, top - 0.3, title, size=13, transform=inches)
    figure.text(EDGE, top - 0.53, subtitle, color=GREY, transform=inches)
    figure.set_label(title)
    return figure


def add_panel(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """Add axes at a place given in inches."""
    across, up = figure.get_size_inches()
    return figure.add_axes((left / across, bottom / up, width / across, height / up))


def add_legend(figure: Figure) -> None:
    """List each labelled line of the figure once, right of the panels."""
    lines = {str(line.get_label()): line for axes in figure.axes for line in axes.lines}
    # Marks that are no series (they are grey) go last.
    labels = sorted(
        (label for label in lines if not label.startswith("_child")), key=lambda label: lines[label].get_color() == GREY
    )
    width, height = figure.get_size_inches()
    boxes = [axes.get_position().frozen() for axes in figure.axes]
    corner = (max(box.x1 for box in boxes) * width + 0.05, height - HEADER - 0.1)
    wider = max(width, corner[0] + widest(labels) + 0.75)
    figure.set_figwidth(wider)
    for axes, box in zip(figure.axes, boxes, strict=True):
        axes.set_position((box.x0 * width / wider, box.y0, box.width * width / wider, box.height))
    handles = [lines[label] for label in labels]
    figure.legend(handles, labels, loc="upper left", bbox_to_anchor=corner, bbox_transform=figure.dpi_scale_trans)


def _font_families() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *[name for name in CJK_FONTS if name in installed][:1]]


def _shorten(text: str) -> str:
    """Cut out the middle, since long labels often share their start."""
    short, keep = text[:200], min(len(text) // 2, 24)
    while short and widest([short]) > MAX_LABEL_INCHES:
        short = f"{text[:keep]}…{text[-keep:]}"
        keep -= 1 + keep // 10
    return short
