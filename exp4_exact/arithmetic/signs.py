"""What is known of a number's sign: a set of the cases that remain possible, as a bit mask.

Signs carry what the ends of an interval cannot. A weight too small to write has the lower end 0
and is still known to be positive, so dividing by it is safe. "Undefined" is a case like the
others, which is how a division by zero or the log of a negative number reaches the verdict.

One convention comes from Exp4's estimator: an exact zero, as a factor or as a numerator, makes the
result zero whatever the other operand is.
"""

from collections.abc import Callable
from functools import reduce
from operator import or_

Sign = int

NEGATIVE, ZERO, POSITIVE, UNDEFINED = 1, 2, 4, 8
NONNEGATIVE = ZERO | POSITIVE
NONPOSITIVE = ZERO | NEGATIVE
NONZERO = NEGATIVE | POSITIVE
REAL = NEGATIVE | ZERO | POSITIVE
ANYTHING = REAL | UNDEFINED


def implies(known: Sign, wanted: Sign) -> bool:
    return not known & ~wanted


def between(lower_end: float, upper_end: float) -> Sign:
    """The signs in a closed interval. Only the signs of the ends matter."""
    return NEGATIVE * bool(lower_end < 0) | ZERO * bool(lower_end <= 0 <= upper_end) | POSITIVE * bool(upper_end > 0)


def _cases(sign: Sign) -> list[Sign]:
    return [case for case in (NEGATIVE, ZERO, POSITIVE, UNDEFINED) if sign & case]


def _unary(negative: Sign, zero: Sign, positive: Sign, undefined: Sign = UNDEFINED) -> list[Sign]:
    rule = {NEGATIVE: negative, ZERO: zero, POSITIVE: positive, UNDEFINED: undefined}
    return [reduce(or_, (rule[case] for case in _cases(sign)), 0) for sign in range(ANYTHING + 1)]


def _binary(rule: Callable[[Sign, Sign], Sign]) -> list[list[Sign]]:
    every = range(ANYTHING + 1)
    return [[reduce(or_, (rule(x, y) for x in _cases(a) for y in _cases(b)), 0) for b in every] for a in every]


def _sum(a: Sign, b: Sign) -> Sign:
    if UNDEFINED in (a, b):
        return UNDEFINED
    if a == ZERO or b == ZERO:
        return b if a == ZERO else a
    return a if a == b else REAL


def _product(a: Sign, b: Sign) -> Sign:
    if ZERO in (a, b):
        return ZERO
    if UNDEFINED in (a, b):
        return UNDEFINED
    return POSITIVE if a == b else NEGATIVE


def _power(base: Sign, exponent: Sign) -> Sign:
    if UNDEFINED in (base, exponent):
        return UNDEFINED
    if base == POSITIVE or exponent == ZERO:
        return POSITIVE
    if base == ZERO:
        return ZERO if exponent == POSITIVE else UNDEFINED
    return NONZERO | UNDEFINED  # It depends on whether the exponent is whole, and even.


def of_choice(condition: Sign, if_positive: Sign, otherwise: Sign) -> Sign:
    taken = if_positive if condition & POSITIVE else 0
    return taken | (otherwise if condition & NONPOSITIVE else 0) | condition & UNDEFINED


NEG = _unary(POSITIVE, ZERO, NEGATIVE)
RECIPROCAL = _unary(NEGATIVE, UNDEFINED, POSITIVE)
SQUARE = _unary(POSITIVE, ZERO, POSITIVE)
EXP = _unary(POSITIVE, POSITIVE, POSITIVE)
LOG = _unary(UNDEFINED, UNDEFINED, REAL)
SQRT = _unary(UNDEFINED, ZERO, POSITIVE)
DEFINED = _unary(POSITIVE, POSITIVE, POSITIVE, undefined=ZERO)
ADD = _binary(_sum)
SUB = _binary(lambda a, b: _sum(a, NEG[b]))
MUL = _binary(_product)
POW = _binary(_power)
MIN = _binary(lambda a, b: UNDEFINED if UNDEFINED in (a, b) else min(a, b))
MAX = _binary(lambda a, b: UNDEFINED if UNDEFINED in (a, b) else max(a, b))
