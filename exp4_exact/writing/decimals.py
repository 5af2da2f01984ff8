"""Writing a real number with certified digits only, and judging whether there are enough."""

import math
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from functools import cache

from mpmath import libmp
from mpmath.libmp import fzero

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import UP, Enclosure, End, Real, magnitude
from exp4_exact.arithmetic.exact import Exact, bits_for
from exp4_exact.errors import InputError
from exp4_exact.reading.literals import whole

MOST_DIGITS = 2_000
TOWER = 2**32  # A number past 2^±TOWER is a tower: its size is all that can be asked of it.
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
        return _text(_context(digits, ROUND_HALF_EVEN).divide(value.numerator, value.denominator))
    if value.sign & signs.UNDEFINED:
        return "undefined" if value.sign == signs.UNDEFINED else "perhaps undefined"
    lo, hi = _outward(value, digits + 10)
    if lo.is_finite() and hi.is_finite() and lo and hi:
        for count in range(digits, min(digits, 3) - 1, -1):
            nearest = _context(count, ROUND_HALF_EVEN)
            if (rounded := nearest.plus(lo)) == nearest.plus(hi):
                return _text(rounded.quantize(Decimal((0, (1,), rounded.adjusted() - count + 1)), context=nearest))
    return _described(value, *_outward(value, 4))


def counted(count: int, singular: str, plural: str) -> str:
    size = f"{count:,}" if count < 10**15 else f"about {written(Fraction(count), 3)}"
    return f"{size} {singular if count == 1 else plural}"


def as_json(value: Real, digits: int = 12) -> dict[str, str]:
    """Decimal strings that contain the value, its `exact` form if rational, and its `sign` if they hide it."""
    lo, hi = _outward(value, digits + 3)
    lo, hi = _writable_below(lo), _writable_below(hi.copy_negate()).copy_negate()
    result = {"lo": _text(lo), "hi": _text(hi)}
    if not isinstance(value, Enclosure):
        return result | {"exact": f"{Decimal(value.numerator)}/{Decimal(value.denominator)}".removesuffix("/1")}
    if value.sign & signs.UNDEFINED:
        return {"lo": "-inf", "hi": "inf", "sign": written(value)}
    if value.sign in (signs.POSITIVE, signs.NEGATIVE) and not (lo and hi):
        return result | {"sign": "positive" if value.sign == signs.POSITIVE else "negative"}
    return result


def _described(value: Enclosure, lo: Decimal, hi: Decimal) -> str:
    if lo.is_infinite():
        return "finite" if hi.is_infinite() else f"finite, ≤ {_text(hi)}" if hi or value.sign & signs.ZERO else "< 0"
    if hi.is_infinite():
        return f"finite, ≥ {_text(lo)}" if lo or value.sign & signs.ZERO else "> 0"
    if not lo and value.sign == signs.POSITIVE:
        return f"positive, < 1e{hi.adjusted() + 1}" if hi.adjusted() < -9 else f"positive, ≤ {_text(hi)}"
    if not hi and value.sign == signs.NEGATIVE:
        return f"negative, > -1e{lo.adjusted() + 1}" if lo.adjusted() < -9 else f"negative, ≥ {_text(lo)}"
    return f"[{_text(lo)}, {_text(hi)}]"


@cache
def _context(digits: int, rounding: str) -> Context:
    return Context(prec=digits, rounding=rounding, Emin=MIN_EMIN, Emax=MAX_EMAX)


def _outward(value: Real, digits: int) -> tuple[Decimal, Decimal]:
    if isinstance(value, Enclosure):
        return _below(value.low, digits), _below(libmp.mpf_neg(value.high), digits).copy_negate()
    down, up = _context(digits, ROUND_FLOOR), _context(digits, ROUND_CEILING)
    return down.divide(*value.as_integer_ratio()), up.divide(*value.as_integer_ratio())


def _below(end: End, digits: int) -> Decimal:
    """A decimal that is at most `end`. A huge exponent is never expanded."""
    size, down = magnitude(end), _context(digits, ROUND_FLOOR)
    if end == fzero:
        return Decimal(0)
    if size > TOWER:
        return Decimal("-inf") if end[0] else Decimal("1e1000000000")
    if size < -TOWER:
        return Decimal("-1e-1000000000") if end[0] else Decimal(0)
    if abs(size) < 5_000:
        return down.divide(*map(int, libmp.to_rational(end)))
    exact, power = Exact(bits_for(digits + 12)), int(size * math.log10(2))
    scale = exact.exp(exact.mul(Fraction(-power), exact.log(Fraction(10))))
    return down.scaleb(_below(exact.enclose(exact.mul(Enclosure(end, end), scale)).low, digits), power)


def _writable_below(end: Decimal) -> Decimal:
    if end.is_infinite() or abs(end.adjusted()) <= JSON_EXPONENT:
        return end
    if end.adjusted() > 0:
        return Decimal("-inf") if end < 0 else Decimal(f"1e{JSON_EXPONENT}")
    return Decimal(f"-1e-{JSON_EXPONENT}") if end < 0 else Decimal(0)


def _text(value: Decimal) -> str:
    if value.is_infinite():
        return "-inf" if value < 0 else "inf"
    return f"{value:g}".replace("e+", "e") if value else "0"
