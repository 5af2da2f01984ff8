"""Numbers as a walkthrough writes them. Every digit shown is certain."""

import re
from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from fractions import Fraction

from exp4_exact import Real
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.writing.decimals import as_json, is_tight, written

SHORT = 4  # Significant digits of a number inside a formula or a list.
MOST_ENTRIES = 6
LARGEST_FLOAT = 1e300


def short(value: Real, digits: int = SHORT) -> str:
    return _with_minus(written(value, digits))


def decimal(value: Real, digits: int = SHORT) -> str:
    """Never a fraction, so that it can stand in one, or be compared with its neighbours at a glance."""
    if isinstance(value, Fraction):
        return _with_minus(f"{Context(prec=digits).divide(*value.as_integer_ratio()):g}".replace("e+", "e"))
    return short(value, digits)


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
