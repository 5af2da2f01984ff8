"""Many digits on many histories: Arb's balls, in NumPy arrays of objects. Importing it takes flint's 50 ms.

A ball that is finite contains the truth, and the truth is then defined. Wherever a number may be undefined,
or a condition is open, the ball is NaN and tells nothing. Balls know no signs, so a tower soon ends that way.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from threading import RLock
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq
from mpmath import libmp

from exp4_exact.arithmetic.enclosure import UNKNOWN, Enclosure, Real
from exp4_exact.arithmetic.ends import End
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.node import Arithmetic, Node
from exp4_exact.arithmetic.signs import Sign

ArbArray = Any  # An array of balls, or one ball that stands for every entry.

_precision = RLock()  # Arb's is global.


class ArbArrays(Arithmetic[ArbArray]):
    """Use it within `working()`. At any other precision its results are still true, but may be wide."""

    def __init__(self, bits: int):
        self.exact = Exact(bits)

    @contextmanager
    def working(self) -> Iterator[None]:
        with _precision, ctx.workprec(self.exact.bits), np.errstate(all="ignore"):
            yield

    def constant(self, node: Node) -> ArbArray:
        return ball_of(self.exact.constant(node))

    def add(self, a: ArbArray, b: ArbArray) -> ArbArray:
        return a + b

    def sub(self, a: ArbArray, b: ArbArray) -> ArbArray:
        return a - b

    def neg(self, a: ArbArray) -> ArbArray:
        return -a

    def mul(self, a: ArbArray, b: ArbArray) -> ArbArray:
        return a * b

    def exp(self, a: ArbArray) -> ArbArray:
        return _each(arb.exp, a)

    def log(self, a: ArbArray) -> ArbArray:
        return _each(arb.log, a)

    def sqrt(self, a: ArbArray) -> ArbArray:
        return _each(arb.sqrt, a)

    def min(self, a: ArbArray, b: ArbArray) -> ArbArray:
        return _each(arb.min, a, b)

    def max(self, a: ArbArray, b: ArbArray) -> ArbArray:
        return _each(arb.max, a, b)

    def reciprocal(self, a: ArbArray) -> ArbArray:
        return arb(1) / a

    def square(self, a: ArbArray) -> ArbArray:
        return a * a

    def pow(self, a: ArbArray, b: ArbArray) -> ArbArray:
        return self.exp(self.log(a) * b)

    def where(self, condition: ArbArray, a: ArbArray, b: ArbArray) -> ArbArray:
        return _each(lambda c, x, y: x if c > 0 else y if c <= 0 else arb.nan(), condition, a, b)

    def defined(self, a: ArbArray) -> ArbArray:
        return _each(lambda x: arb(1) if x.is_finite() else arb.nan(), a)

    def narrow(self, a: ArbArray, sign: Sign) -> ArbArray:
        return a


def _each(function: Callable[..., arb], *operands: ArbArray) -> ArbArray:
    return np.frompyfunc(function, len(operands), 1)(*operands)


def ball_of(value: Real) -> arb:
    if not isinstance(value, Enclosure):
        return arb(fmpq(*value.as_integer_ratio()))
    return _point(value.low).union(_point(value.high)) if value.is_bounded else arb.nan()


def enclosure_of(ball: arb) -> Real:
    if not ball.is_finite():
        return UNKNOWN
    if ball.is_zero():
        return Fraction(0)
    low, high = (libmp.from_man_exp(*map(int, end.man_exp())) for end in (ball.lower(), ball.upper()))
    return Enclosure(low, high)


def _point(end: End) -> arb:
    is_negative, mantissa, exponent, _ = map(int, end)
    return arb((-mantissa if is_negative else mantissa, exponent))
