"""The ends of an interval. No global precision touches them."""

import math
from typing import TypeAlias

from mpmath import libmp

End: TypeAlias = tuple[int, int, int, int]  # mpmath's raw number: sign bit, mantissa, exponent, bit count.

DOWN, UP = libmp.round_floor, libmp.round_ceiling


def magnitude(end: End) -> float:
    """The e with 2^(e−1) ≤ |end| < 2^e."""
    if not end[1]:
        return -math.inf if end == libmp.fzero else math.inf
    return end[2] + end[3]
