"""Polynomials in the weights Q, which sum to 1, and in *atoms*.

An atom is whatever is not built from +, × and ÷: an exp, a log, a minimum, another variable. Each
is a fresh unknown, so an identity between polynomials holds whatever the atoms' values are. An
irrational constant such as the tuned η is an atom too, and so stays exact.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import compress
from typing import Any

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.graph import GRAPH, ONE, ZERO, literal, variable
from exp4_exact.arithmetic.node import Node

Polynomial = Any  # An element of one of sympy's polynomial rings: a dict from monomials to coefficients.
Monomial = tuple[int, ...]

MOST_PRODUCTS, MOST_DEGREE = 100_000, 48


class TooLarge(Exception):
    """Expanding would take too long. The formula is then left as it was written."""


@dataclass(frozen=True)
class Weight:
    """The name of the variable Q_m, one of M that are positive and sum to 1."""

    m: int
    M: int


def unknown_weights(M: int) -> list[Node]:
    return [variable(Weight(m, M), signs.POSITIVE) for m in range(M)]


class Polynomials:
    """The ring that has these atoms. Its generators are all of Q, if any is among them, and then the rest."""

    def __init__(self, atoms: list[Node]):
        self.M = next((atom.label.M for atom in atoms if isinstance(atom.label, Weight)), 0)
        self.generators = list(dict.fromkeys([*unknown_weights(self.M), *atoms])) or [ONE]
        self.ring, self.sum_of_weights = _ring(len(self.generators), self.M)
        self._constants = [index for index, generator in enumerate(self.generators) if generator.is_constant]
        self._nodes: dict[Polynomial, Node] = {}

    def constant(self, value: Fraction) -> Polynomial:
        return self.ring.ground_new(self.ring.domain(*value.as_integer_ratio()))

    def times(self, a: Polynomial, b: Polynomial) -> Polynomial:
        if len(a) * len(b) > MOST_PRODUCTS:
            raise TooLarge
        if len(a) == 1 or len(b) == 1:
            return b.mul_term(*a.items()) if len(a) == 1 else a.mul_term(*b.items())
        return a * b

    def degree(self, p: Polynomial) -> int:
        """The degree in Q."""
        return max((sum(monomial[: self.M]) for monomial in p), default=0)

    def parts(self, p: Polynomial, key: Callable[[Monomial], Hashable]) -> dict[Any, Polynomial]:
        parts: dict[Any, Polynomial] = {}
        for monomial, coefficient in p.items():
            if (name := key(monomial)) not in parts:
                parts[name] = self.ring.zero
            parts[name][monomial] = coefficient
        return parts

    def by_atoms(self, p: Polynomial) -> dict[Monomial, Polynomial]:
        """The parts of p that have the same atoms, to the same powers."""
        return self.parts(p, lambda monomial: monomial[self.M :])

    def homogeneous(self, p: Polynomial, degree: int = 0) -> Polynomial:
        """The same function on the simplex, with every term of one degree in Q, and at least `degree`."""
        parts = self.parts(p, lambda monomial: sum(monomial[: self.M]))
        if not parts or (len(parts) == 1 and min(parts) >= degree):
            return p
        if max(degree, *parts) - min(parts) > MOST_DEGREE:
            raise TooLarge
        result = parts[min(parts)]
        for reached in range(min(parts) + 1, max(degree, *parts) + 1):
            result = self.times(result, self.sum_of_weights) + parts.get(reached, self.ring.zero)
        return result

    def simplest(self, p: Polynomial) -> Polynomial:
        """The one homogeneous polynomial of least degree that equals p on the simplex."""
        p = self.homogeneous(p)
        while self.M and (quotient := self.quotient(p, self.sum_of_weights)) is not None:
            p = quotient
        return p

    def quotient(self, p: Polynomial, divisor: Polynomial) -> Polynomial | None:
        """p / divisor, if that is a polynomial other than 0."""
        # The first and the last monomial of a product are the products of the factors' own.
        if not p or any(self.ring.monomial_div(end(p), end(divisor)) is None for end in (min, max)):
            return None
        term = self.ring.monomial_div(max(p), max(divisor)), p[max(p)] / divisor[max(divisor)]
        if len(p) == len(divisor) and divisor.mul_term(term) == p:
            return self.ring.term_new(*term)
        # Long division is slow, and in these cases the quotient could have had only one term.
        gains_only_atoms = self.degree(p) == self.degree(divisor) and not any(any(each[self.M :]) for each in divisor)
        if (gains_only_atoms and len(p) < 2 * len(divisor)) or max(map(sum, p)) == max(map(sum, divisor)):
            return None
        quotient, remainder = p.div(divisor)
        return None if remainder else quotient

    def ratio(self, p: Polynomial, divisor: Polynomial) -> Any:
        """p / divisor, if that is a number other than 0."""
        if p.keys() != divisor.keys():
            return None
        ratio = p[first := max(divisor)] / divisor[first]
        return ratio if all(p[monomial] == ratio * each for monomial, each in divisor.items()) else None

    def scale(self, p: Polynomial) -> Any:
        """The coefficient of greatest size. Dividing by it gives all multiples of p one form."""
        return p[max(p, key=lambda monomial: (abs(p[monomial]), monomial))]

    def has_constant_atoms(self, *polynomials: Polynomial) -> bool:
        return any(monomial[index] for index in self._constants for p in polynomials for monomial in p)

    def coefficients(self, p: Polynomial) -> dict[Monomial, Node]:
        """p as a polynomial in its unknowns alone: the constant atoms move into the coefficients."""
        found: dict[Monomial, Node] = defaultdict(lambda: ZERO)
        for monomial, coefficient in sorted(p.items()):
            unknowns, value = list(monomial), number(coefficient)
            for index in self._constants:
                value, unknowns[index] = GRAPH.mul(value, _power(self.generators[index], monomial[index])), 0
            found[tuple(unknowns)] = GRAPH.add(found[tuple(unknowns)], value)
        return dict(found)

    def powers(self, monomial: Monomial) -> list[Node]:
        return list(map(_power, compress(self.generators, monomial), filter(None, monomial)))

    def node(self, p: Polynomial) -> Node:
        """p as a graph: its positive terms minus its negative ones, since sums of one sign are the fastest."""
        if p not in self._nodes:
            added, subtracted = [], []
            for monomial, coefficient in sorted(self.coefficients(self._lifted(p)).items(), reverse=True):
                unknowns = GRAPH.product(self.powers(monomial))
                if coefficient.sign == signs.NEGATIVE:
                    subtracted.append(GRAPH.mul(GRAPH.neg(coefficient), unknowns))
                else:
                    added.append(GRAPH.mul(coefficient, unknowns))
            self._nodes[p] = GRAPH.sub(GRAPH.sum(added), GRAPH.sum(subtracted))
        return self._nodes[p]

    def _lifted(self, p: Polynomial) -> Polynomial:
        """Σ c_m Q_m as min c + Σ (c_m − min c) Q_m. Intervals do not know that ΣQ = 1, and this tells them."""
        if self.M and (least := min(p.get(weight, 0) for weight in self.sum_of_weights)) > 0:
            return p - (self.sum_of_weights - 1) * least
        return p


def number(coefficient: Any) -> Node:
    # sympy's rationals may be gmpy2's or FLINT's, which do not compare or mix with Fraction.
    return literal(Fraction(int(coefficient.numerator), int(coefficient.denominator)))


def _power(base: Node, n: int) -> Node:
    if n < 2:
        return base if n else ONE
    return GRAPH.product([GRAPH.square(_power(base, n // 2)), *[base] * (n % 2)])


@cache
def _ring(size: int, M: int) -> tuple[Any, Polynomial]:
    from sympy import QQ, Symbol, ring

    made, *generators = ring([Symbol(f"x{index}") for index in range(size)], QQ)
    return made, sum(generators[:M], made.zero)
