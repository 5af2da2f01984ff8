"""A real number as the exact arithmetic holds it: a `Fraction`, or an `Enclosure` of it."""

from __future__ import annotations

import math
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any, TypeAlias

import mpmath
from mpmath import libmp
from mpmath.libmp import finf, fninf, fone, fzero, mpf_cmp

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.digits import in_words
from exp4_exact.arithmetic.ends import DOWN, UP, End, magnitude
from exp4_exact.arithmetic.signs import Sign
from exp4_exact.errors import InputError

DIGITS_SHOWN = 17
FLOAT_EXPONENT = 1000  # An end beyond 2 to this power, or below its reciprocal, is rounded outward to it as a float.


class Enclosure:
    """A finite real number between `lo` and `hi`, with one of the signs in `sign`.

    An infinite end is always open, and an end at 0 is open unless `sign` allows zero: a weight can
    be "positive, and below 1e-300". If `sign` allows it the number may also be undefined.
    """

    __slots__ = ("high", "low", "sign")

    def __init__(self, low: End, high: End, sign: Sign = signs.REAL):
        side = signs.NEGATIVE if low[0] else signs.POSITIVE
        if low[0] == high[0] and low[1] and high[1] and sign & side:  # The usual case: finite ends on one side of 0.
            self.low, self.high, self.sign = low, high, sign & (side | signs.UNDEFINED)
            return
        # Both ends are clipped: those of an undefined number mean nothing, and zero times it must be zero.
        if not sign & signs.NEGATIVE:
            low, high = fzero if low[0] else low, fzero if high[0] else high
        if not sign & signs.POSITIVE:
            low, high = low if low[0] else fzero, high if high[0] else fzero
        self.low = low
        self.high = high
        self.sign = sign & (signs.between(_side(low), _side(high)) | signs.UNDEFINED)

    @classmethod
    def of_floats(cls, lo: float, hi: float, sign: Sign = signs.REAL) -> Enclosure:
        return cls(libmp.from_float(float(lo)), libmp.from_float(float(hi)), sign)

    @property
    def lo(self) -> Any:
        """The lower end, as an `mpmath.mpf` that has not been rounded."""
        return mpmath.mp.make_mpf(self.low)

    @property
    def hi(self) -> Any:
        return mpmath.mp.make_mpf(self.high)

    @property
    def is_bounded(self) -> bool:
        return self.low != fninf and self.high != finf and not self.sign & signs.UNDEFINED

    def floats(self) -> tuple[float, float]:
        """The ends as floats, rounded outward."""
        return _float_below(self.low), 0.0 - _float_below(libmp.mpf_neg(self.high))

    def __contains__(self, value: Fraction | int | Decimal | str) -> bool:
        point = Fraction(value)
        numerator, denominator = libmp.from_int(point.numerator), libmp.from_int(point.denominator)
        low, high = (libmp.mpf_mul(end, denominator) for end in (self.low, self.high))
        return bool(self.sign & sign_of(point)) and mpf_cmp(low, numerator) <= 0 <= mpf_cmp(high, numerator)

    def __float__(self) -> float:
        """Near the middle. For plots and glances: nothing rigorous should use it."""
        lo, hi = self.floats()
        return lo / 2 + hi / 2

    def __lt__(self, other: Real | float) -> bool:
        return self._has_sign_against(other, signs.NEGATIVE)

    def __le__(self, other: Real | float) -> bool:
        return self._has_sign_against(other, signs.NONPOSITIVE)

    def __gt__(self, other: Real | float) -> bool:
        return self._has_sign_against(other, signs.POSITIVE)

    def __ge__(self, other: Real | float) -> bool:
        return self._has_sign_against(other, signs.NONNEGATIVE)

    def _has_sign_against(self, other: Real | float, wanted: Sign) -> bool:
        """A comparison is certain, or it raises."""
        scale = fone
        if isinstance(other, Enclosure):
            against = other
        else:  # Both sides are multiplied by the denominator, so that neither is rounded.
            point = Fraction(other if isinstance(other, Rational) else str(other))
            scale, end = libmp.from_int(point.denominator), libmp.from_int(point.numerator)
            against = Enclosure(end, end)
        low = libmp.mpf_sub(libmp.mpf_mul(self.low, scale), against.high, 1, DOWN)
        high = libmp.mpf_sub(libmp.mpf_mul(self.high, scale), against.low, 1, UP)
        sign = Enclosure(low, high, signs.SUB[self.sign][against.sign]).sign
        if not signs.implies(sign, wanted) and sign & (wanted | signs.UNDEFINED):
            raise InputError(f"{self} and {other} are too close to compare; ask for more digits")
        return signs.implies(sign, wanted)

    def __format__(self, specification: str) -> str:
        """As a float if both ends agree to the digits shown, and otherwise with the digits that are certain."""
        if not specification or self.sign & signs.UNDEFINED:
            return repr(self)
        lo, hi = (format(end, specification) for end in self.floats())
        return lo if lo == hi else repr(self)

    def __repr__(self) -> str:
        return in_words(self.low, self.high, self.sign, DIGITS_SHOWN)


Real: TypeAlias = Fraction | Enclosure


def sign_of(value: Real) -> Sign:
    if isinstance(value, Enclosure):
        return value.sign
    return signs.POSITIVE if value.numerator > 0 else signs.NEGATIVE if value.numerator else signs.ZERO


def _side(end: End) -> int:
    return -1 if end[0] else int(end != fzero)


def _float_below(end: End) -> float:
    if magnitude(end) > FLOAT_EXPONENT:
        return -math.inf if end[0] else 2.0**FLOAT_EXPONENT
    if magnitude(end) < -FLOAT_EXPONENT:
        return -(2.0**-FLOAT_EXPONENT) if end[0] else 0.0
    return float(libmp.to_float(libmp.mpf_pos(end, 53, DOWN)))


ANY_REAL = Enclosure(fninf, finf)
UNKNOWN = Enclosure(fninf, finf, signs.ANYTHING)
