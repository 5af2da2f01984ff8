"""Formulas as MathML, which browsers typeset with no script and no font to fetch."""

from functools import lru_cache
from html import escape

from markupsafe import Markup

from proofs_numeric.explanation import notation

SHORT_FORMULA = 24

_MATHML = notation.Language(
    symbol=escape,
    letter="<mi>{}</mi>",
    number="<mn>{}</mn>",
    operator='<mo form="infix" stretchy="false">{}</mo>',
    sign="<mi>−</mi>",
    sum='<mo lspace="0.1em" rspace="0.15em">∑</mo>',
    function='<mo movablelimits="true" lspace="0.15em" rspace="0.1em">{}</mo>',
    word="<mtext>\u2009{}\u2009</mtext>",
    expectation="<mi>𝔼</mi>",
    hat='<mover accent="true">{}<mo class="accent" stretchy="false">ˆ</mo></mover>',
    tilde='<mover accent="true">{}<mo class="accent" stretchy="false">˜</mo></mover>',
    subscript="<msub>{}<mrow>{}</mrow></msub>",
    limit="<munder>{}<mrow>{}</mrow></munder>",
    squared_subscript="<msubsup>{}<mrow>{}</mrow><mn>2</mn></msubsup>",
    power="<msup>{}<mrow>{}</mrow></msup>",
    fraction="<mfrac><mrow>{}</mrow><mrow>{}</mrow></mfrac>",
    root="<msqrt>{}</msqrt>",
    brackets='<mrow><mo stretchy="false">{}</mo>{}<mo stretchy="false">{}</mo></mrow>',
    tall_brackets="<mrow><mo>{}</mo>{}<mo>{}</mo></mrow>",
)


@lru_cache(maxsize=1024)
def math(formula: str) -> Markup:
    """A browser breaks no line inside a <math>, so in a long formula each relation and + starts a new one."""
    parts = [""]
    for piece in notation.pieces(formula, _MATHML):
        if piece.token in {*notation.RELATIONS, "+"} and parts[-1] and len(formula) > SHORT_FORMULA:
            parts.append("")
        parts[-1] += piece.text
    return Markup("<wbr>".join(f"<math>{part}</math>" for part in parts))


def prose(text: str) -> Markup:
    return Markup(notation.prose(text, escape, math))
