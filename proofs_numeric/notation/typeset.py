"""A formula as plain text and as LaTeX. The functions here combine formulas, with the brackets that they need."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

COMMANDS = {
    **{"η": r"\eta ", "γ": r"\gamma ", "δ": r"\delta ", "α": r"\alpha ", "ρ": r"\rho ", "π": r"\pi ", "ω": r"\omega "},
    **{"ℓ": r"\ell ", "≤": r"\le ", "≥": r"\ge ", "≠": r"\ne ", "∝": r"\propto ", "−": "-", "×": r"\times "},
    **{"…": r"\dots ", "⋮": r"\vdots ", "⟨": r"\langle ", "⟩": r"\rangle ", "{": r"\{", "}": r"\}", "|": r"\mid "},
    **{"Σ": r"\sum ", "𝔼": r"\mathbb{E}", "ℙ": r"\mathbb{P}", "′": "'", "∞": r"\infty "},
}
ACCENTS = {"\N{COMBINING CIRCUMFLEX ACCENT}": r"\widehat", "\N{COMBINING TILDE}": r"\widetilde"}
CLOSING = {"(": ")", "[": "]", "⟨": "⟩", "{": "}"}


class Tightness(IntEnum):
    """How tightly a formula holds together. A fraction needs brackets in a product only in plain text."""

    STATEMENT = 0
    SUM = 1
    FRACTION = 2
    PRODUCT = 3
    POWER = 4
    ATOM = 5


@dataclass(frozen=True)
class Typeset:
    """It `is_open` if it would take in a factor written after it, as Σ_i x_i and log M would."""

    text: str
    latex: str
    tightness: Tightness = Tightness.ATOM
    is_tall: bool = False
    is_open: bool = False

    def __str__(self) -> str:
        return self.text

    def at_least(self, tightness: Tightness) -> Typeset:
        return self if self.tightness >= tightness else bracketed(self)


def letter(name: str) -> Typeset:
    """One character, perhaps with an accent."""
    latex = COMMANDS.get(name[0], name[0])
    return Typeset(name, f"{ACCENTS[name[1]]}{{{latex}}}" if name[1:] else latex)


def word(text: str) -> Typeset:
    """Letters, digits, spaces and underscores, set upright."""
    return Typeset(text, r"\text{" + text.replace("_", r"\_") + "}")


def numeral(text: str) -> Typeset:
    """Such as 2, 1/3 or −1.5e-7, or a word that stands for a number."""
    if text[0] in "-−":
        return negated(numeral(text[1:]))
    if not text[0].isdigit():
        return word(text)
    if "/" in text:
        above, below = text.split("/")
        return replace(fraction(numeral(above), numeral(below)), text=text)
    mantissa, _, exponent = text.partition("e")
    if not exponent:
        return Typeset(text, text)
    return Typeset(text, rf"{mantissa}\times " * (mantissa != "1") + f"10^{{{exponent}}}", Tightness.PRODUCT)


def joined(parts: Sequence[Typeset], between: str, tightness: Tightness = Tightness.STATEMENT) -> Typeset:
    """`between` is plain text, such as ", " or " ≤ " or " and "."""
    sign = between.strip()
    latex = rf"\text{{{between}}}" if sign.isalpha() else COMMANDS.get(sign, sign)
    text, is_tall = between.join(part.text for part in parts), any(part.is_tall for part in parts)
    return Typeset(text, latex.join(part.latex for part in parts), tightness, is_tall, parts[-1].is_open)


def continued(relation: str, side: Typeset) -> Typeset:
    """A line of a chain, which begins with its relation to the line above."""
    return replace(side, text=f"{relation} {side}", latex=COMMANDS.get(relation, relation) + side.latex)


def bracketed(inner: Typeset, opening: str = "(") -> Typeset:
    left, right = (COMMANDS.get(each, each) for each in (opening, CLOSING[opening]))
    latex = rf"\left{left}{inner.latex}\right{right}" if inner.is_tall else f"{left}{inner.latex}{right}"
    return Typeset(f"{opening}{inner}{CLOSING[opening]}", latex, is_tall=inner.is_tall)


def subscripted(base: Typeset, indices: Sequence[str]) -> Typeset:
    if not indices:
        return base
    is_short = all(len(index) == 1 for index in indices)
    text = "".join(indices) if is_short or len(indices) == 1 else f"({','.join(indices)})"
    latex = ("" if is_short else ",").join("".join(COMMANDS.get(c, c) for c in index) for index in indices)
    return replace(base, text=f"{base}_{text}", latex=f"{base.latex}_{{{latex}}}")


def power(base: Typeset, exponent: Typeset) -> Typeset:
    base = base.at_least(Tightness.ATOM)
    text = "²" if exponent.text == "2" else f"^{exponent.at_least(Tightness.ATOM)}"
    latex = exponent.text if exponent.text.replace("/", "").isdigit() else exponent.latex
    return Typeset(base.text + text, f"{base.latex}^{{{latex}}}", Tightness.POWER, base.is_tall)


def root(inner: Typeset) -> Typeset:
    return Typeset(f"√{inner.at_least(Tightness.ATOM)}", rf"\sqrt{{{inner.latex}}}", Tightness.POWER, is_tall=True)


def fraction(above: Typeset, below: Typeset) -> Typeset:
    top = bracketed(above) if above.is_open and "Σ" in above.text else above.at_least(Tightness.PRODUCT)
    text = f"{top} / {bracketed(below) if below.is_open else below.at_least(Tightness.POWER)}"
    text = text.replace(" ", "") if text.count(" ") == 2 else text
    return Typeset(text, rf"\frac{{{above.latex}}}{{{below.latex}}}", Tightness.FRACTION, is_tall=True)


def negated(inner: Typeset) -> Typeset:
    inner = inner.at_least(Tightness.FRACTION)
    return replace(inner, text=f"−{inner}", latex=f"-{inner.latex}", tightness=Tightness.SUM)


def product(factors: Sequence[Typeset], *, with_signs: bool = False) -> Typeset:
    """Open factors go last. A multiplication sign stands before a numeral, or `with_signs` before every factor."""
    *closed, last = sorted(factors, key=lambda factor: factor.is_open)
    if not closed:
        return last
    first, *others = map(_as_factor, [*(bracketed(each) if each.is_open else each for each in closed), last])
    for factor in others:
        if factor.latex.startswith(r"\text"):  # A word would run into the letter before it.
            factor = replace(factor, latex=rf"\,{factor.latex}")
        first = joined([first, factor], " × " if with_signs or factor.latex[0].isdigit() else " ", Tightness.PRODUCT)
    return first


def applied(name: str, *arguments: Typeset) -> Typeset:
    """A function such as exp. The logarithm of one symbol needs no brackets."""
    if name == "log" and arguments[0].tightness == Tightness.ATOM and arguments[0].text[0] != "(":
        (inner,) = arguments
        return Typeset(f"log {inner}", rf"\log {inner.latex}", Tightness.PRODUCT, inner.is_tall, is_open=True)
    inner = bracketed(joined(arguments, ", "))
    return Typeset(name + inner.text, rf"\{name} {inner.latex}", Tightness.POWER, inner.is_tall)


def ranging(name: str, index: str, body: Typeset) -> Typeset:
    """Σ, max or min over an index."""
    sign, body = subscripted(Typeset(name, COMMANDS.get(name, rf"\{name}")), [index]), _as_factor(body)
    return Typeset(f"{sign} {body}", sign.latex + body.latex, Tightness.PRODUCT, is_tall=True, is_open=True)


def of_event(sign: str, inner: Typeset) -> Typeset:
    """An expectation 𝔼[…], a probability ℙ(…) or an indicator 𝟙{…}."""
    text, latex, opening = {
        "𝔼": ("E", COMMANDS["𝔼"], "["),
        "ℙ": ("Pr", COMMANDS["ℙ"], "("),
        "𝟙": ("1", r"\mathbf{1}", "{"),
    }[sign]
    inner = bracketed(inner, opening)
    return Typeset(text + inner.text, latex + inner.latex, is_tall=inner.is_tall)


def _as_factor(factor: Typeset) -> Typeset:
    if factor.tightness == Tightness.FRACTION:
        return replace(factor, text=f"({factor})", tightness=Tightness.PRODUCT)
    return factor.at_least(Tightness.PRODUCT)
