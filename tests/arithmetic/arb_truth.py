"""The oracle: true values in Arb, which shares no code with the arithmetics under test.

A truth is a ball far narrower than anything it is held against, or None where it is undefined.
A ball that is not finite means that Arb cannot tell, and proves nothing either way.
"""

from fractions import Fraction

import pytest
from flint import arb, ctx, fmpq
from mpmath import libmp

from exp4_exact import Enclosure
from exp4_exact.arithmetic import signs

UNARY = ("neg", "reciprocal", "square", "exp", "log", "sqrt")
BINARY = ("add", "sub", "mul", "div", "min", "max")


@pytest.fixture(autouse=True)
def precise_arb():
    """Enough bits for the sum of the largest and the smallest float to be exact."""
    with ctx.workprec(2400):
        yield


def ball(value):
    return arb(fmpq(*Fraction(value).as_integer_ratio()))


def of_end(end):
    if end in (libmp.finf, libmp.fninf):
        return arb.pos_inf() if end == libmp.finf else arb.neg_inf()
    assert end != libmp.fnan
    return arb((int(-end[1] if end[0] else end[1]), int(end[2])))


def true(op, *args):
    if op == "div":
        return true("mul", args[0], true("reciprocal", args[1]))
    if op == "defined":
        return arb(args[0] is not None) if is_known(args[0]) else arb.nan()
    if op == "where":
        condition, if_positive, otherwise = args
        if not is_known(condition):
            return arb.nan()
        return None if condition is None else if_positive if condition > 0 else otherwise
    defined = [x for x in args if x is not None]
    if op == "mul" and any(x.is_zero() for x in defined):
        return arb(0)
    if not all(map(is_known, defined)):
        return arb.nan()
    if len(defined) < len(args):
        return None
    x, y = args[0], args[-1]
    if {"reciprocal": x == 0, "log": x <= 0, "sqrt": x < 0}.get(op):
        return None
    return {
        "neg": lambda: -x, "reciprocal": lambda: 1 / x, "square": lambda: x * x,
        "exp": x.exp, "log": x.log, "sqrt": x.sqrt,
        "add": lambda: x + y, "sub": lambda: x - y, "mul": lambda: x * y,
        "min": lambda: x if x <= y else y if y <= x else x.min(y),
        "max": lambda: x if x >= y else y if y >= x else x.max(y),
        "pow": lambda: _power(x, y),
    }[op]()  # fmt: skip


def _power(base, exponent):
    if exponent.is_zero():
        return arb(1)
    if base.is_zero():
        return arb(0) if exponent > 0 else None
    if base < 0 and not exponent.is_integer():
        return arb.nan() if exponent.contains_integer() else None
    return base**exponent


def is_known(truth):
    return truth is None or (truth.is_finite() and (truth.is_zero() or truth != 0))


def true_sign(truth):
    if truth is None:
        return signs.UNDEFINED
    return signs.POSITIVE if truth > 0 else signs.NEGATIVE if truth < 0 else signs.ZERO


def contains(value, truth):
    """Whether a `Fraction` or an `Enclosure` is compatible with a truth that is known."""
    assert is_known(truth)
    if not isinstance(value, Enclosure):
        return truth is not None and truth.overlaps(ball(value))
    assert value.low != libmp.finf
    assert value.high != libmp.fninf
    is_outside = truth is not None and (truth < of_end(value.low) or truth > of_end(value.high))
    return bool(value.sign & true_sign(truth)) and not is_outside
