"""LaTeX as MathML, by latex2mathml, and the font that a page carries so that its formulas look the same anywhere."""

import re
from base64 import b64encode
from collections.abc import Iterator
from functools import cache, lru_cache
from html import unescape
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

FONT_FAMILY = "Embedded STIX Two Math"
LONGEST_UNBROKEN = 60  # Characters of LaTeX.
FUNCTIONS = ("exp", "log", "max", "min")
ACCENT_SIGNS = ("^", "~")  # At their full size, so that X̂ and X̃ differ from the back of a room.
WITH_LIMITS = ("∑", "max")
_TOKEN = re.compile(r"\\left(?![a-z])|\\right(?![a-z])|\\[a-zA-Z]+|\\.|.")
_NESTING = {r"\left": 1, r"\right": -1, "{": 1, "}": -1}
_BREAKS = {"=", "<", ">", "+", "-", r"\le", r"\ge", r"\ne"}


@cache
def font_face() -> Markup:
    font = b64encode(files(__package__).joinpath("fonts/stix-two-math-subset.woff2").read_bytes()).decode()
    notice = "/* STIX Two Math, © 2001-2021 The STIX Fonts Project Authors, SIL Open Font License 1.1 */"
    face = f'@font-face {{ font-family: "{FONT_FAMILY}"; src: url(data:font/woff2;base64,{font}); }}'
    return Markup(f'{notice}\n{face}\nmath, mtext {{ font-family: "{FONT_FAMILY}", math; }}')


@lru_cache(maxsize=4096)
def math(latex: str, *, is_display: bool = False) -> Markup:
    """A browser breaks no line inside a <math>, so a long formula becomes several."""
    parts = list(_lines(latex)) if len(latex) > LONGEST_UNBROKEN else [latex]
    return Markup("<wbr>".join(_converted(part, is_display, place > 0) for place, part in enumerate(parts)))


def _lines(latex: str) -> Iterator[str]:
    """A line may begin at a relation or a sign that is outside all braces and tall brackets."""
    line, depth, previous = "", 0, "="
    for token in _TOKEN.findall(latex):
        if token in _BREAKS and not depth and previous not in (*_BREAKS, "(", ","):
            yield line
            line = ""
        line, depth, previous = line + token, depth + _NESTING.get(token, 0), token.strip() or previous
    yield line


def _converted(latex: str, is_display: bool, continues: bool) -> str:
    root = convert_to_element(latex, display="block" if is_display else "inline")
    root.attrib = {"displaystyle": "true"} if is_display else {}
    for element in root.iter():
        element.text = element.text and unescape(element.text).replace(r"\_", "_")
    for element in root.iter():
        _adapt_children(element, continues and element is root[0])
    return tostring(root, encoding="unicode")


def _adapt_children(parent: Element, continues: bool) -> None:
    """Browsers implement MathML Core, which leaves to the author some of what TeX does by itself."""
    follows_operand = continues
    for child in parent:
        if parent.tag == "mover" and child.text in ACCENT_SIGNS:
            parent.set("accent", "true")
            child.attrib = {"class": "accent", "stretchy": "false"}
        elif child.text in FUNCTIONS and child.tag != "mtext":
            child.tag, child.attrib = "mo", {"lspace": "0.15em" if follows_operand else "0", "rspace": "0.12em"}
        elif child.text == "1" and child.get("mathvariant") == "bold":
            child.text, child.attrib = "\N{MATHEMATICAL BOLD DIGIT ONE}", {}
        elif child.tag == "mo" and child.text in ("−", "+"):
            child.set("form", "infix" if follows_operand else "prefix")
        if parent.tag in ("msub", "munder") and child is parent[0] and child.text in WITH_LIMITS:
            parent.tag = "munder"
            child.set("movablelimits", "true")
        follows_operand = child.tag != "mo" or child.text in (")", "]", "}", "⟩")
