"""Filling the templates: one HTML file that needs nothing else, and in which users' text stays text."""

import base64
import hashlib
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from textlogit import __version__
from textlogit.files import write_text
from textlogit.messages import counted
from textlogit.report.inline import Gallery

# Control characters, and those that turn the direction of writing
_INVISIBLE = dict.fromkeys(
    [*range(9), 11, *range(14, 32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], "\ufffd"
)


def write_page(path: str | Path, gallery: Gallery, values: dict[str, Any]) -> None:
    style, script = _asset("page.css") + gallery.css, _asset("page.js")
    page = _environment().get_template("page.html")
    html = page.render(
        policy=f"default-src 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'",
        style=Markup(style),
        script=Markup(script),
        version=__version__,
        **values,
    )
    # A file name that is not valid Unicode holds surrogates, which UTF-8 cannot write.
    write_text(path, html.translate(_INVISIBLE).encode(errors="replace").decode())


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("textlogit.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent="{:.1%}".format, whole="{:,}".format, counted=counted)
    return environment


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _digest(content: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"
