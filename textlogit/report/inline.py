"""Figures as parts of a page. Their styles move to its style sheet, so that its policy can forbid inline ones."""

from dataclasses import dataclass, field
from xml.etree import ElementTree

from markupsafe import Markup
from matplotlib.figure import Figure

from textlogit.report.plots import to_svg

_HREF = "{http://www.w3.org/1999/xlink}href"
_PHONE_INCHES, _SMALLEST_SCALE = 5.2, 0.72


@dataclass
class Gallery:
    _classes: dict[str, str] = field(default_factory=dict)

    def add(self, name: str, figure: Figure) -> Markup:
        """Return an <svg> that shrinks with the page, down to the width at which its text is still legible."""
        root = ElementTree.fromstring(to_svg(figure))
        for parent in root.findall(".//{*}style/.."):
            root.remove(parent)
        inches = figure.get_figwidth()
        least = 0 if inches <= _PHONE_INCHES else min(_SMALLEST_SCALE * 96 * inches, 900)
        del root.attrib["height"]
        root.attrib.update({"width": "100%", "role": "img", "aria-label": str(figure.get_label())})
        root.set("style", f"max-width: {96 * inches:.0f}px; min-width: {least:.0f}px")
        for element in root.iter():
            element.tag, attributes = element.tag.rpartition("}")[2], element.attrib
            element.tail = None
            if len(element):
                element.text = None
            if style := attributes.pop("style", None):
                attributes["class"] = self._classes.setdefault(style, f"s{len(self._classes)}")
            # Every figure uses the same ids, and a page's must differ.
            if (identifier := attributes.pop("id", None)) and element.tag != "g":
                attributes["id"] = f"{name}-{identifier}"
            if target := attributes.pop(_HREF, None):
                attributes["href"] = target.replace("#", f"#{name}-")
            if clip := attributes.get("clip-path"):
                attributes["clip-path"] = clip.replace("#", f"#{name}-")
        return Markup(ElementTree.tostring(root, encoding="unicode"))

    @property
    def css(self) -> str:
        return "".join(f".{name}{{{style}}}\n" for style, name in self._classes.items())
