"""An explanation as a LaTeX document for pdflatex. Whatever the template inserts is escaped, unless it is `Code`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from exp4_exact.writing.display import printable
from proofs_numeric.explanation import lemma_dependencies, notation
from proofs_numeric.explanation.views import template_context

if TYPE_CHECKING:
    from proofs_numeric.explanation.walkthrough import Explanation

_SYMBOLS = {
    "η": r"\eta ", "γ": r"\gamma ", "δ": r"\delta ", "ℓ": r"\ell ", "≤": r"\le ", "≥": r"\ge ", "≠": r"\ne ", "−": "-",
    "×": r"\times ", "…": r"\dots ", "⋮": r"\vdots ", "⟨": r"\langle ", "⟩": r"\rangle ", "|": r"\mid ",
}  # fmt: skip
_SPECIALS = {
    **{character: "\\" + character for character in "#$%&_{}"},
    **{character: "{" + character + "}" for character in "[]*"},  # After \\ or \item they would be options.
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "},
    **{"'": r"\textquotesingle{}", "`": r"\textasciigrave{}", "|": r"\textbar{}"},
    **{character: character + "{}" for character in "-<>,"},  # Twice over they would be ligatures.
    **{"“": "``", "”": "''", "’": "'"},
}
_LATEX = notation.Language(
    symbol=lambda character: _SYMBOLS.get(character, character),
    letter="{}",
    number="{}",
    operator="{}",
    sign="-",
    sum=r"\sum",
    function=r"\{} ",
    word=r"\mathop{{\text{{{}}}}}",
    expectation=r"\mathbb{E}",
    hat=r"\hat{{{}}}",
    tilde=r"\tilde{{{}}}",
    subscript="{}_{{{}}}",
    limit="{}_{{{}}}",
    squared_subscript="{}_{{{}}}^2",
    power="{}^{{{}}}",
    fraction=r"\frac{{{}}}{{{}}}",
    root=r"\sqrt{{{}}}",
    brackets="{}{}{}",
    tall_brackets=r"\mathopen{{}}\left{}{}\right{}",
)


class Code(str):
    """LaTeX that is inserted as it is."""


def render(explanation: Explanation, command: str) -> str:
    environment = Environment(
        loader=PackageLoader(template_context.PACKAGE),
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        finalize=lambda value: value if isinstance(value, Code) else escaped(str(value)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= template_context.FILTERS | {"formula": formula, "math": math, "prose": prose}
    context = template_context.context(explanation, command)
    return environment.get_template("proof.tex").render(context, boxes=lemma_dependencies.outline(explanation.facts))


def formula(text: str) -> Code:
    return Code("".join(piece.text for piece in notation.pieces(text, _LATEX)))


def math(text: str) -> Code:
    return Code(f"${formula(text)}$")


def prose(text: str) -> Code:
    return Code(notation.prose(text, escaped, math))


def escaped(text: str) -> str:
    """A character that pdflatex may lack is spelled out as its code point."""

    def spelled(match: re.Match[str]) -> str:
        character = match[0]
        if character in _SPECIALS:
            return _SPECIALS[character]
        return f"${_SYMBOLS[character].strip()}$" if character in _SYMBOLS else f"<U+{ord(character):04X}>"

    return re.sub(r"""[^\w !"()+./:;=?@<>,-]|_|[^ -~À-ÖØ-öø-ÿ]|([<>,-])(?=\1)""", spelled, printable(text))
