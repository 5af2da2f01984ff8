"""Writing a real number with certified digits only, and judging whether there are enough."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from fractions import Fraction

from mpmath import libmp

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.digits import TOWER, context, in_words, outward, text_of
from exp4_exact.arithmetic.enclosure import Enclosure, Real
from exp4_exact.arithmetic.ends import UP, magnitude
from exp4_exact.errors import InputError
from exp4_exact.reading.literals import whole

MOST_DIGITS = 2_000
JSON_EXPONENT = 9_999  # A reader can still turn this into a fraction.
SHORT_FRACTION = 15


def checked_digits(digits: int) -> int:
    if not 1 <= (digits := whole(digits, "digits")) <= MOST_DIGITS:
        raise InputError(f"digits: must be from 1 to {MOST_DIGITS:,}, not {digits}")
    return digits


def is_tower(value: Enclosure) -> bool:
    sizes = magnitude(value.low), magnitude(value.high)
    return value.sign in (signs.POSITIVE, signs.NEGATIVE) and (max(sizes) < -TOWER or min(sizes) > TOWER)


def is_tight(value: Real, digits: int, *, relative: bool = False) -> bool:
    """Whether the width is under 10^−digits × max(1, |value|), or × |value| if `relative`.

    There is a margin of 8, so that rounding the ends outward to print them keeps that promise.
    """
    if not isinstance(value, Enclosure):
        return True
    if not value.is_bounded:
        return False
    width = magnitude(libmp.mpf_sub(value.high, value.low, 10, UP))
    size = min(magnitude(value.low), magnitude(value.high)) - 1  # Around zero, the width itself exceeds this.
    return width + math.ceil(digits * math.log2(10)) + 3 <= (size if relative else max(size, 0))


def written(value: Real, digits: int = 10) -> str:
    """A short fraction as it is; else as many correctly rounded digits as are certain, up to `digits`."""
    if not isinstance(value, Enclosure):
        if abs(value.numerator) * value.denominator < 10**SHORT_FRACTION and value.denominator < 10_000:
            return str(value)
        return text_of(context(digits, ROUND_HALF_EVEN).divide(value.numerator, value.denominator))
    return in_words(value.low, value.high, value.sign, digits)


def counted(count: int, singular: str, plural: str) -> str:
    size = f"{count:,}" if count < 10**15 else f"about {written(Fraction(count), 3)}"
    return f"{size} {singular if count == 1 else plural}"


def as_json(value: Real, digits: int = 12) -> dict[str, str]:
    """Decimal strings that contain the value, its `exact` form if rational, and its `sign` if they hide it."""
    lo, hi = _outward(value, digits + 3)
    lo, hi = _writable_below(lo), _writable_below(hi.copy_negate()).copy_negate()
    result = {"lo": text_of(lo), "hi": text_of(hi)}
    if not isinstance(value, Enclosure):
        return result | {"exact": f"{Decimal(value.numerator)}/{Decimal(value.denominator)}".removesuffix("/1")}
    if value.sign & signs.UNDEFINED:
        return {"lo": "-inf", "hi": "inf", "sign": written(value)}
    if value.sign in (signs.POSITIVE, signs.NEGATIVE) and not (lo and hi):
        return result | {"sign": "positive" if value.sign == signs.POSITIVE else "negative"}
    return result


def _outward(value: Real, digits: int) -> tuple[Decimal, Decimal]:
    if isinstance(value, Enclosure):
        return outward(value.low, value.high, digits)
    down, up = context(digits, ROUND_FLOOR), context(digits, ROUND_CEILING)
    return down.divide(*value.as_integer_ratio()), up.divide(*value.as_integer_ratio())


def _writable_below(end: Decimal) -> Decimal:
    if end.is_infinite() or abs(end.adjusted()) <= JSON_EXPONENT:
        return end
    if end.adjusted() > 0:
        return Decimal("-inf") if end < 0 else Decimal(f"1e{JSON_EXPONENT}")
    return Decimal(f"-1e-{JSON_EXPONENT}") if end < 0 else Decimal(0)
