"""Numbers as a walkthrough writes them. Every digit shown is certain."""

import re
from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from fractions import Fraction

from exp4_exact import Enclosure, Real
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import sign_of
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.writing.decimals import as_json, is_tight, is_tower, written
from proofs_numeric.notation.typeset import Typeset, numeral

SHORT = 4  # Significant digits of a number inside a formula or a list.
MOST_ENTRIES = 6
LARGEST_FLOAT = 1e300
TOWER_WORDS = "“Tiny” is positive but below 1e-1000000000, and “huge” is finite but above 1e1000000000."
_BOUNDS_IN_WORDS = {
    **{"finite, ": "", "finite": "of unknown size", ", ≤": " and at most", ", ≥": " and at least"},
    **{", <": " and below", ", >": " and above", "≤": "at most", "≥": "at least", "<": "below", ">": "above"},
}


def short(value: Real, digits: int = SHORT) -> str:
    return _with_minus(written(value, digits))


def decimal(value: Real, digits: int = SHORT) -> str:
    """Never a fraction, so that it can stand in one, or be compared with its neighbours at a glance."""
    if isinstance(value, Fraction):
        return _with_minus(f"{Context(prec=digits).divide(*value.as_integer_ratio()):g}".replace("e+", "e"))
    return short(value, digits)


def brief(value: Real) -> str:
    """`decimal`, or words where there are no digits to give. It never begins with a sign of comparison."""
    if not isinstance(value, Enclosure) or (is_tight(value, 2, relative=True) and not is_tower(value)):
        return decimal(value)
    low, high = span(value)
    if is_tower(value):
        return "−" * (low < 0) + ("tiny" if max(-low, high) < 1 else "huge")
    if low <= 0 <= high and sign_of(value) & signs.ZERO and is_tight(value, 2 * SHORT):
        return f"{0:.{SHORT}f}"
    text = short(value)
    for sign, words in _BOUNDS_IN_WORDS.items():
        text = text.replace(sign, words)
    return text


def in_formula(value: Real) -> Typeset:
    return numeral(brief(value))


def listed(values: Sequence[Real], write: Callable[[Real], str] = short) -> str:
    entries = [write(value) for value in values[:MOST_ENTRIES]] + ["…"] * (len(values) > MOST_ENTRIES)
    separator = "; " if any("," in entry for entry in entries) else ", "
    return f"({separator.join(entries)})"


def fixed(value: Real, places: int) -> str:
    """Correctly rounded to so many decimals or a few less. Unlike significant digits, they can write a tie as 0."""
    ends = [Decimal(as_json(value, places + 9)[end]) for end in ("lo", "hi")]
    if max(map(abs, ends)) < 10_000:
        for count in range(places, places // 2 - 1, -1):
            if len(texts := {f"{end:z.{count}f}" for end in ends}) == 1:
                return _with_minus(texts.pop())
    return short(value, places + 1)


def percent(share: Real) -> str:
    return f"{fixed(ROUGH.mul(share, Fraction(100)), 1)}%"


def is_pinned(value: Real) -> bool:
    """Whether it is narrow enough to draw as a point, and not as a range."""
    return is_tight(value, 2)


def span(value: Real) -> tuple[float, float]:
    """Finite floats near the two ends, for drawing."""
    low, high = (max(-LARGEST_FLOAT, min(end, LARGEST_FLOAT)) for end in ROUGH.enclose(value).floats())
    return low, high


def _with_minus(text: str) -> str:
    return re.sub(r"(?<!\de)-", "−", text)
