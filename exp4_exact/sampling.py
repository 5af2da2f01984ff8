"""Drawing an action with exactly the probabilities P, though P is only enclosed.

Each round has a uniform real number U, whose binary digits are a hash of the seed and the round.
The action is the one whose share of [0, 1] holds U. That depends on no precision: where the digits
and the enclosures at hand leave it open, the caller comes back with more of both.
"""

import hashlib
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate

from mpmath.libmp import from_man_exp

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Enclosure, Real, sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.errors import InputError


def draw(P: Sequence[Real], seed: int, t: int, exact: Exact) -> int | None:
    """The action of round t, or None if this precision cannot tell."""
    cumulative = list(accumulate(P, exact.add))
    if not sign_of(exact.sub(cumulative[-1], Fraction(1))) & signs.ZERO or any(
        not sign_of(p) & signs.NONNEGATIVE for p in P
    ):
        raise InputError(f"round {t}: P is not a distribution, so no action can be drawn from it")
    size = exact.bits // 8
    digits = int.from_bytes(hashlib.shake_256(f"{seed}:{t}".encode()).digest(size))
    u = Enclosure(from_man_exp(digits, -8 * size), from_man_exp(digits + 1, -8 * size))
    for action, end in enumerate(cumulative):
        if exact.at_most(u, end):
            return action
        if not exact.at_most(end, u):
            break
    return None
