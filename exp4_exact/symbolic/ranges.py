"""Exact bounds on a rational function, for every value of its unknowns.

The one rule: let N and D be homogeneous of one degree, and let D's coefficients have one sign. For
positive unknowns, N/D is a weighted average of the ratios of matching coefficients, so it lies
between the least and the greatest of them. A monomial that D lacks has the ratio ±∞.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any

from mpmath.libmp import finf, fninf

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import ANY_REAL, Enclosure, Real, sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.graph import GRAPH, ZERO
from exp4_exact.arithmetic.node import Node
from exp4_exact.symbolic.polynomials import Monomial, Polynomial, Polynomials, number
from exp4_exact.symbolic.zero_test import value_of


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
    degree = max(ring.degree(numerator), ring.degree(denominator))
    above, below = ring.homogeneous(numerator, degree), ring.homogeneous(denominator, degree)
    if ring.has_constant_atoms(above, below):
        above, below = ring.coefficients(above), ring.coefficients(below)
        ratios = [GRAPH.div(above.get(monomial, ZERO), coefficient) for monomial, coefficient in below.items()]
    else:
        plain = [above.get(monomial, 0) / coefficient for monomial, coefficient in below.items()]
        ratios = [number(min(plain)), number(max(plain))]
    leading_signs = {_sign(coefficient) for coefficient in below.values()}
    unknown_signs = {_sign_of_atoms(powers, ring) for powers in {monomial[ring.M :] for monomial in (*above, *below)}}
    if leading_signs not in ({signs.POSITIVE}, {signs.NEGATIVE}) or any(s & signs.NEGATIVE for s in unknown_signs):
        return Range()

    unmatched = {signs.MUL[_sign(above[monomial])][min(leading_signs)] for monomial in above.keys() - below.keys()}
    low, high = reduce(GRAPH.min, ratios), reduce(GRAPH.max, ratios)
    varies = GRAPH.sub(high, low).sign == signs.POSITIVE or any(not sign & signs.ZERO for sign in unmatched)
    return Range(
        None if any(sign & signs.NEGATIVE for sign in unmatched) else low,
        None if any(sign & signs.POSITIVE for sign in unmatched) else high,
        is_open=varies and unknown_signs == {signs.POSITIVE},
    )


def _sign(coefficient: Any) -> signs.Sign:
    return coefficient.sign if isinstance(coefficient, Node) else signs.between(coefficient, coefficient)


def _sign_of_atoms(powers: Monomial, ring: Polynomials) -> signs.Sign:
    sign = signs.POSITIVE
    for atom, power in zip(ring.generators[ring.M :], powers, strict=True):
        if power:
            sign = signs.MUL[sign][atom.sign if power % 2 else signs.SQUARE[atom.sign]]
    return sign


def _both(operation: Callable[[Node, Node], Node], a: Node | None, b: Node | None) -> Node | None:
    return None if a is None or b is None else operation(a, b)
