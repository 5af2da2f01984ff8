"""An interval in decimal, with certified digits only."""

from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from functools import cache

from mpmath import libmp

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.ends import End, magnitude
from exp4_exact.arithmetic.signs import Sign

TOWER = 2**32  # A number past 2^±TOWER is a tower: its size is all that can be asked of it.
LONGEST_EXPANDED = 5_000  # Bits. A greater power of 2 is never written out.
SPARE_DIGITS = 12  # Squaring up to 2^TOWER magnifies a rounding by 10 to nearly this power.
FEWEST_DIGITS, DIGITS_OF_AN_END = 3, 4


def in_words(low: End, high: End, sign: Sign, digits: int) -> str:
    """As many correctly rounded digits as are certain, up to `digits`; or else an interval, or its sign and size."""
    if sign & signs.UNDEFINED:
        return "undefined" if sign == signs.UNDEFINED else "perhaps undefined"
    lo, hi = outward(low, high, digits + 10)
    if lo.is_finite() and hi.is_finite() and lo and hi:
        for count in range(digits, min(digits, FEWEST_DIGITS) - 1, -1):
            nearest = context(count, ROUND_HALF_EVEN)
            if (rounded := nearest.plus(lo)) == nearest.plus(hi):
                return text_of(rounded.quantize(Decimal((0, (1,), rounded.adjusted() - count + 1)), context=nearest))
    return _described(sign, *outward(low, high, DIGITS_OF_AN_END))


def outward(low: End, high: End, digits: int) -> tuple[Decimal, Decimal]:
    return _below(low, digits), _below(libmp.mpf_neg(high), digits).copy_negate()


@cache
def context(digits: int, rounding: str) -> Context:
    return Context(prec=digits, rounding=rounding, Emin=MIN_EMIN, Emax=MAX_EMAX)


def text_of(value: Decimal) -> str:
    if value.is_infinite():
        return "-inf" if value < 0 else "inf"
    return f"{value:g}".replace("e+", "e") if value else "0"


def _described(sign: Sign, lo: Decimal, hi: Decimal) -> str:
    if lo.is_infinite():
        return "finite" if hi.is_infinite() else f"finite, ≤ {text_of(hi)}" if hi or sign & signs.ZERO else "< 0"
    if hi.is_infinite():
        return f"finite, ≥ {text_of(lo)}" if lo or sign & signs.ZERO else "> 0"
    if not lo and sign == signs.POSITIVE:
        return f"positive, < 1e{hi.adjusted() + 1}" if hi.adjusted() < -9 else f"positive, ≤ {text_of(hi)}"
    if not hi and sign == signs.NEGATIVE:
        return f"negative, > -1e{lo.adjusted() + 1}" if lo.adjusted() < -9 else f"negative, ≥ {text_of(lo)}"
    return f"[{text_of(lo)}, {text_of(hi)}]"


def _below(end: End, digits: int) -> Decimal:
    """A decimal that is at most `end`."""
    is_negative, mantissa, exponent, _ = end
    size, down = magnitude(end), context(digits, ROUND_FLOOR)
    if end == libmp.fzero:
        return Decimal(0)
    if size > TOWER:
        return Decimal("-inf") if is_negative else Decimal("1e1000000000")
    if size < -TOWER:
        return Decimal("-1e-1000000000") if is_negative else Decimal(0)
    if abs(size) < LONGEST_EXPANDED:
        return down.divide(*map(int, libmp.to_rational(end)))
    # The power is found by squaring, with each product rounded the way that lowers the result.
    safely = context(digits + SPARE_DIGITS, ROUND_CEILING if is_negative else ROUND_FLOOR)
    base, power = Decimal(2) if exponent > 0 else Decimal("0.5"), Decimal(1)
    for bit in f"{abs(exponent):b}":
        power = safely.multiply(safely.multiply(power, power), base if bit == "1" else 1)
    return down.multiply(int(-mantissa if is_negative else mantissa), power)
