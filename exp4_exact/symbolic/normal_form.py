"""A formula in normal form: as a graph for the numeric arithmetics, and with its range."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Enclosure, Real, sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.graph import GRAPH, ROUGH, ZERO
from exp4_exact.arithmetic.node import Node, evaluate, variables
from exp4_exact.arithmetic.signs import Sign
from exp4_exact.symbolic import ranges
from exp4_exact.symbolic.polynomials import Polynomial, Weight, number
from exp4_exact.symbolic.ranges import Range
from exp4_exact.symbolic.rational_functions import Denominator, Form, RationalFunctions


@dataclass(frozen=True, eq=False)
class NormalForm:
    """`written` is the same function as `offset` + Σ `terms`. Without a `ring` it could not be simplified."""

    written: Node
    ring: RationalFunctions | None = None
    form: Form = field(default_factory=dict)

    @cached_property
    def offset(self) -> Node:
        return GRAPH.sum(term for term in self._summands if term.is_constant and term.is_defined)

    @cached_property
    def terms(self) -> tuple[Node, ...]:
        return tuple(term for term in self._summands if not (term.is_constant and term.is_defined))

    @cached_property
    def node(self) -> Node:
        return GRAPH.narrow(self.minus(ZERO), self.written.sign)

    def minus(self, constant: Node) -> Node:
        return GRAPH.sum([GRAPH.sub(self.offset, constant), *self.terms])

    @cached_property
    def atoms(self) -> list[Node]:
        """The unknowns other than Q that did not cancel."""
        if (ring := self.ring) is None:
            return variables(self.written)
        polynomials = [*self.form.values(), *(ring.factors[index] for below in self.form for index in below)]
        powers = {monomial[ring.M :] for p in polynomials for monomial in p}
        used = compress(ring.generators[ring.M :], map(any, zip(*powers, strict=True)))
        return [atom for atom in used if not atom.is_constant]

    @cached_property
    def range(self) -> Range:
        """The sum of the ranges of the groups."""
        if self.ring is None:
            return Range() if self.terms else Range.at(self.offset)
        return ranges.total(self.ring.range_of({below: above}) for below, above in self.form.items())

    def enclosure(self, exact: Exact, *, wanted: Sign = signs.ANYTHING) -> Real:
        """What holds at every history. It tries harder while the sign is not among those `wanted`."""
        if not self.written.is_defined:
            return self._by_intervals(exact)
        value = exact.narrow(self.range.enclosure(exact), self.written.sign)
        if self.atoms or self.ring is None:
            value = exact.intersect(value, self._by_intervals(exact))
        if not signs.implies(sign_of(value), wanted) and self.ring and len(self.form) > 1:
            value = exact.intersect(value, self.ring.range_of(self.form).enclosure(exact))
        return value

    def sign(self, wanted: Sign) -> Sign:
        if signs.implies(self.written.sign, wanted):
            return self.written.sign
        if self.ring and not self.form:
            return signs.ZERO
        return sign_of(self.enclosure(ROUGH, wanted=wanted))

    def _by_intervals(self, exact: Exact) -> Real:
        def anywhere(variable: Node) -> Real:
            return Enclosure.of_floats(-math.inf, 1 if isinstance(variable.label, Weight) else math.inf, variable.sign)

        return evaluate(self.node, exact, {variable: anywhere(variable) for variable in variables(self.node)})

    @cached_property
    def _summands(self) -> Sequence[Node]:
        if (ring := self.ring) is None:
            return [self.written]
        # The deepest groups come first. They tend to be common to all experts, and are then computed once.
        groups = sorted(self.form.items(), key=lambda group: -len(group[0]))
        return [term for denominator, numerator in groups for term in _terms(numerator, denominator, ring)]


def _terms(numerator: Polynomial, denominator: Denominator, ring: RationalFunctions) -> Iterator[Node]:
    """Each is a constant × a scaled polynomial in Q × reciprocals × atoms, so that multiples share their work."""
    factors = sorted((ring.factors[index] for index in denominator), key=lambda factor: sorted(factor.items()))
    reciprocals = [GRAPH.reciprocal(GRAPH.narrow(ring.node(factor), signs.NONZERO)) for factor in factors]
    for powers, part in sorted(ring.by_atoms(numerator).items()):
        atoms, scale = (0,) * ring.M + powers, ring.scale(part)
        weights = part.quo_term((atoms, scale))
        parts = [ring.node(weights), *reciprocals]
        # Some experts' weights can all be tower-small. Intervals then know nothing of their ratios; the range does.
        if factors and len(factors[0]) < ring.M and weights.keys() <= factors[0].keys():
            bounds = ranges.of_quotient(weights, factors[0], ring)
            if bounds.low is not None and bounds.high is not None:
                parts[:2] = [GRAPH.min(GRAPH.max(GRAPH.product(parts[:2]), bounds.low), bounds.high)]
        parts += [number(scale), *ring.powers(atoms)]
        constant = GRAPH.product(part for part in parts if part.is_constant)
        yield GRAPH.mul(constant, GRAPH.product(part for part in parts if not part.is_constant))
