"""What a slack must be for its claim to hold, and which of two cases makes the better witness."""

from __future__ import annotations

import math
from dataclasses import dataclass

from mpmath.libmp import mpf_lt

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import ANY_REAL, UNKNOWN, Enclosure, Real, sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.signs import Sign
from exp4_exact.writing.decimals import is_tight

Actions = tuple[int, ...]

AT_LEAST_ZERO = Enclosure.of_floats(0, math.inf)


@dataclass(frozen=True)
class Case:
    """A slack's value at one site, after these actions. Unless it `is_certain`, they may have probability 0."""

    path: Actions
    site: int
    value: Real
    is_certain: bool = True


def or_more(value: Real, exact: Exact) -> Real:
    """Any number that is at least this one. If it may be undefined, so may that be."""
    return UNKNOWN if sign_of(value) & signs.UNDEFINED else exact.max(value, ANY_REAL)


@dataclass(frozen=True)
class Requirement:
    """The slack must have one of the `wanted` signs. Its least value is sought to `digits`, unless that is None."""

    wanted: Sign
    digits: int | None

    def is_met(self, slack: Real) -> bool:
        return signs.implies(sign_of(slack), self.wanted)

    def needs_no_more_than(self, sign: Sign) -> bool:
        return self.digits is None and signs.implies(sign, self.wanted)

    def is_broken(self, slack: Real) -> bool:
        if self.wanted == signs.REAL:
            return sign_of(slack) == signs.UNDEFINED
        return not sign_of(slack) & (self.wanted | signs.UNDEFINED)

    def is_closed(self, slacks: Real, witness: Case | None, exact: Exact) -> bool:
        """Whether cases with these slacks can change neither the verdict nor the digits of the least slack."""
        if not self.is_met(slacks) and not (witness and self.is_broken(witness.value)):
            return False
        if self.digits is None:
            return True
        if witness is None:
            return False
        return exact.at_most(witness.value, slacks) or is_tight(
            exact.hull(exact.min(slacks, witness.value), witness.value), self.digits
        )

    def better(self, case: Case, other: Case | None, exact: Exact) -> Case:
        """A failure; else the lower; or the earlier, if they cannot be told apart."""
        if other is None:
            return case
        if self.is_broken(case.value) != self.is_broken(other.value):
            return case if self.is_broken(case.value) else other
        difference = sign_of(exact.sub(case.value, other.value))
        if difference in (signs.NEGATIVE, signs.POSITIVE):
            return case if difference == signs.NEGATIVE else other
        if is_tight(exact.hull(case.value, other.value), (self.digits or 0) + 1):
            return min(other, case, key=lambda each: (each.path, each.site))
        return case if mpf_lt(exact.enclose(case.value).high, exact.enclose(other.value).high) else other
