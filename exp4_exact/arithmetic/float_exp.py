"""exp on float64 arrays with a proved error bound, which `numpy.exp` does not offer.

Write 256 x = j + s, with j an integer and |s| ≤ 1/2; both steps are exact. Then exp(x) is
exp(j/256), from a table, times exp(s/256), from five terms of its series. In units of 2^−53, the
relative errors are at most:

    the table     5     two factors within 2 each (the lower end of an enclosure), and their product
    truncation    2.2   (2^−9)^5 / 5! × e^(2^−8)
    Horner's rule 1.1   1 for the last sum; all earlier errors are scaled by |s|/256 ≤ 2^−9
    the product   1

Underflow inside Horner's rule adds less than 2^−1000 to a sum near 1.

Where the ends are close, one exp serves both: exp(hi) = exp(lo) e^d ≤ exp(lo) (1 + d (1 + d)), for
d = hi − lo ≤ 1. That costs 2.3 more: the last sum, the product, and four errors scaled by d ≤ 1/16.
"""

import math
from fractions import Fraction
from functools import cache, singledispatch
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exp4_exact.arithmetic.graph import ROUGH

ROUNDINGS = 12
STEPS = 256
CUT_OFF = 256  # e^−256 squared is still a normal float, so tower-small weights seldom underflow.
CLOSE = 1 / 16

_SERIES = [1 / (math.factorial(power) * STEPS**power) for power in (4, 3, 2, 1, 0)]


def enclose(lo: Any, hi: Any) -> tuple[Any, Any]:
    """Bounds on exp(lo) and exp(hi), but for `ROUNDINGS`. Past the cut-off they become 0 and ∞."""
    width = hi - lo
    if ((abs(lo) <= CUT_OFF) & (width <= CLOSE)).all():
        below = _within_cut_off(lo)
        return below, below * (1 + width * (1 + width))
    below, above = (_within_cut_off(np.clip(end, -CUT_OFF, CUT_OFF)) for end in (lo, hi))
    return np.where(lo < -CUT_OFF, 0.0, below), np.where(hi > CUT_OFF, np.inf, above)


@singledispatch
def looked_up(index: Any, table: NDArray[np.float64]) -> Any:
    """The table's entries at whole numbers that are held as floats."""
    return table.take(index.astype(np.intp), mode="clip")


def _within_cut_off(x: Any) -> Any:
    s = x * STEPS
    j = np.rint(s)
    s -= j
    series = s * _SERIES[0]
    for coefficient in _SERIES[1:-1]:
        series += coefficient
        series *= s
    series += _SERIES[-1]
    j += CUT_OFF * STEPS
    series *= looked_up(j, _table())
    return series


@cache
def _table() -> NDArray[np.float64]:
    wholes = _powers(Fraction(-CUT_OFF), Fraction(1), 2 * CUT_OFF + 1)
    parts = _powers(Fraction(0), Fraction(1, STEPS), STEPS)
    return np.outer(wholes, parts).ravel()


def _powers(start: Fraction, step: Fraction, count: int) -> list[float]:
    """exp(start), exp(start + step), and so on. 128 bits leave the products 100 correct ones."""
    values, ratio = [ROUGH.exp(start)], ROUGH.exp(step)
    while len(values) < count:
        values.append(ROUGH.mul(values[-1], ratio))
    return [ROUGH.enclose(value).floats()[0] for value in values]
