"""A document as LaTeX for pdflatex. Whatever the template inserts is escaped, unless it is `RawLatex`."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined

from exp4_exact.writing.sheet import Marked, printable
from proofs_numeric.explanation.blocks import CrossLink, Document, Grid, Inline, Prose, as_prose, as_text
from proofs_numeric.notation.typeset import COMMANDS, Typeset

WIDEST_PLAIN_TABLE = 85  # Characters in a row. A wider table wraps its cells.
_SYMBOLS = COMMANDS | {"÷": r"\div", "√": r"\surd", "²": "^2", "₁": "_1", "·": r"\cdot", "Σ": r"\Sigma"}
_SPECIALS = {
    **{character: "\\" + character for character in "#$%&_{}"},
    **{character: "{" + character + "}" for character in "[]*"},  # After \\ or \item they would be options.
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "},
    **{"'": r"\textquotesingle{}", "`": r"\textasciigrave{}", "|": r"\textbar{}"},
    **{character: character + "{}" for character in "-<>,"},  # Twice over they would be ligatures.
    **{"“": "``", "”": "''", "’": "'"},
}


class RawLatex(str):
    """It is inserted as it is."""


def render(document: Document, command: str) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        finalize=lambda value: value if isinstance(value, RawLatex) else escaped(str(value)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"shown": shown, "kind": lambda block: type(block).__name__, "columns": _columns}
    environment.filters |= {"text": as_text, "raw": RawLatex}
    return environment.get_template("document.tex").render(document=document, command=command)


def shown(content: Inline | Prose, is_display: bool = False) -> RawLatex:
    def inline(each: Inline) -> str:
        match each:
            case Typeset():
                latex = re.sub(r"[^ -~]", lambda match: rf"\text{{{escaped(match[0])}}}", each.latex)
                return rf"$\displaystyle {{}}{latex}$" if is_display else f"${latex}$"
            case Marked(word, tone):
                return rf"\stamp{{{tone}}}{{{escaped(word)}}}"
            case CrossLink(words):
                return escaped(words)
        return re.sub("  +", r"\\quad ", escaped(each))

    return RawLatex("".join(map(inline, as_prose(content))))


def _columns(grid: Grid) -> RawLatex:
    widths = [max(len(as_text(cell)) for cell in column) + 3 for column in zip(grid.columns, *grid.rows, strict=True)]
    if sum(widths) <= WIDEST_PLAIN_TABLE:
        return RawLatex("l" * len(widths))
    even = [(width + sum(widths) / len(widths)) / (2 * sum(widths)) for width in widths]
    return RawLatex("".join(f"P{{{share:.3f}}}" for share in even))


def escaped(text: str) -> str:
    """A character that pdflatex may lack is spelled out as its code point."""

    def spelled(match: re.Match[str]) -> str:
        character = match[0]
        if character in _SPECIALS:
            return _SPECIALS[character]
        return (
            rf"\ensuremath{{{_SYMBOLS[character].strip()}}}" if character in _SYMBOLS else f"<U+{ord(character):04X}>"
        )

    return re.sub(r"""[^\w !"()+./:;=?@<>,-]|_|[^ -~À-ÖØ-öø-ÿ]|([<>,-])(?=\1)""", spelled, printable(text))
