"""Exact bounds on a rational function, for every value of its unknowns.

The one rule: let N and D be homogeneous of one degree, and let D have no negative coefficient. For
positive unknowns, N/D is a weighted average of the ratios of matching coefficients, so it lies
between the least and the greatest of them. A monomial that D lacks has the ratio ±∞.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce

from mpmath.libmp import finf, fninf

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import ANY_REAL, Enclosure, Real, sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.graph import GRAPH, ZERO
from exp4_exact.arithmetic.node import Node
from exp4_exact.symbolic.closed_form import value_of
from exp4_exact.symbolic.polynomials import Polynomial, Polynomials


@dataclass(frozen=True)
class Range:
    """The ends are constant nodes, so that a tie stays a tie, or None for ±∞. Open ends are never reached."""

    low: Node | None = None
    high: Node | None = None
    is_open: bool = False

    @classmethod
    def at(cls, constant: Node) -> Range:
        return cls(constant, constant)

    def __add__(self, other: Range) -> Range:
        low, high = _both(GRAPH.add, self.low, other.low), _both(GRAPH.add, self.high, other.high)
        return Range(low, high, self.is_open or other.is_open)

    def __or__(self, other: Range) -> Range:
        low, high = _both(GRAPH.min, self.low, other.low), _both(GRAPH.max, self.high, other.high)
        return Range(low, high, self.is_open and other.is_open)

    def enclosure(self, exact: Exact) -> Real:
        if self.low is self.high:
            return ANY_REAL if self.low is None else value_of(self.low, exact)
        low, high, sign = fninf, finf, signs.REAL
        if self.low is not None:
            low = exact.enclose(end := value_of(self.low, exact)).low
            sign &= signs.ADD[sign_of(end)][signs.POSITIVE if self.is_open else signs.NONNEGATIVE]
        if self.high is not None:
            high = exact.enclose(end := value_of(self.high, exact)).high
            sign &= signs.ADD[sign_of(end)][signs.NEGATIVE if self.is_open else signs.NONPOSITIVE]
        return Enclosure(low, high, sign)


def total(ranges: Iterable[Range]) -> Range:
    return sum(ranges, Range.at(ZERO))


def of_quotient(numerator: Polynomial, denominator: Polynomial, ring: Polynomials) -> Range:
    """The range of a quotient whose denominator is never 0."""
    if not numerator:
        return Range.at(ZERO)
    degree = max(ring.degree(numerator), ring.degree(denominator))
    above, below = (ring.coefficients(ring.homogeneous(p, degree)) for p in (numerator, denominator))
    monomial_signs = {_sign_of_monomial(monomial, ring) for monomial in above.keys() | below.keys()}
    if {coefficient.sign for coefficient in below.values()} == {signs.NEGATIVE}:
        return of_quotient(-numerator, -denominator, ring)
    if any(c.sign != signs.POSITIVE for c in below.values()) or any(sign & signs.NEGATIVE for sign in monomial_signs):
        return Range()

    ratios = [GRAPH.div(above.get(monomial, ZERO), coefficient) for monomial, coefficient in below.items()]
    unmatched = [coefficient.sign for monomial, coefficient in above.items() if monomial not in below]
    low, high = reduce(GRAPH.min, ratios), reduce(GRAPH.max, ratios)
    varies = GRAPH.sub(high, low).sign == signs.POSITIVE or any(not sign & signs.ZERO for sign in unmatched)
    return Range(
        None if any(sign & signs.NEGATIVE for sign in unmatched) else low,
        None if any(sign & signs.POSITIVE for sign in unmatched) else high,
        is_open=varies and monomial_signs == {signs.POSITIVE},
    )


def _sign_of_monomial(monomial: tuple[int, ...], ring: Polynomials) -> signs.Sign:
    sign = signs.POSITIVE
    for atom, power in zip(ring.generators[ring.M :], monomial[ring.M :], strict=True):
        if power:
            sign = signs.MUL[sign][atom.sign if power % 2 else signs.SQUARE[atom.sign]]
    return sign


def _both(operation: Callable[[Node, Node], Node], a: Node | None, b: Node | None) -> Node | None:
    return None if a is None or b is None else operation(a, b)
