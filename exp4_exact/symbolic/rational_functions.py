"""Rational functions, held as a sum of *groups*: a polynomial over a product of known factors.

Greatest common divisors are far too slow, and a common denominator would blur the ranges. So terms
are collected only when their denominators are equal, and only known factors are cancelled. That is
sound because every formula that arrives here is defined, so no factor is ever 0.
"""

from collections.abc import Hashable, Iterable, Sequence
from functools import reduce

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.node import Node, ordered
from exp4_exact.symbolic.polynomials import Polynomial, Polynomials, TooLarge
from exp4_exact.symbolic.ranges import Range, of_quotient

Denominator = tuple[int, ...]  # Sorted indices into `factors`.
Form = dict[Denominator, Polynomial]

MOST_GROUPS = 2_000
_RATIONAL = frozenset(["add", "sub", "neg", "mul", "square", "reciprocal", "narrow"])
_PRODUCTS = frozenset(["neg", "mul", "square", "narrow"])


def is_atom(node: Node) -> bool:
    return node.op not in _RATIONAL or node.sign == signs.ZERO


class RationalFunctions(Polynomials):
    """The forms of some defined formulas, and the operations on forms."""

    def __init__(self, roots: Sequence[Node]):
        nodes = list(ordered(roots, is_atom))
        super().__init__([node for node in nodes if is_atom(node) and node.rational is None])
        self.factors: list[Polynomial] = []
        self._ranges: dict[Hashable, Range] = {}
        self.forms: dict[Node, Form] = {
            atom: {(): symbol} for atom, symbol in zip(self.generators, self.ring.gens, strict=True)
        }
        for node in nodes:
            if node.sign == signs.ZERO:
                self.forms[node] = {}
            elif (value := node.rational) is not None:
                self.forms[node] = {(): self.constant(value)}
            elif node.op == "reciprocal":
                self.forms[node] = self._inverse(node.args[0])
            elif not is_atom(node):
                self.forms[node] = getattr(self, node.op)(*[self.forms[arg] for arg in node.args])

    def add(self, a: Form, b: Form) -> Form:
        total = dict(a)
        for denominator, numerator in b.items():
            self._collect(total, denominator, numerator)
        return total

    def neg(self, a: Form) -> Form:
        return {denominator: -numerator for denominator, numerator in a.items()}

    def sub(self, a: Form, b: Form) -> Form:
        return self.add(a, self.neg(b))

    def mul(self, a: Form, b: Form) -> Form:
        if len(a) * len(b) > MOST_GROUPS:
            raise TooLarge
        product: Form = {}
        for a_below, a_above in a.items():
            for b_below, b_above in b.items():
                (below, above), (other_below, other_above) = (
                    self._cancel(a_below, b_above),
                    self._cancel(b_below, a_above),
                )
                self._collect(product, tuple(sorted(below + other_below)), self.times(above, other_above))
        return product

    def square(self, a: Form) -> Form:
        return self.mul(a, a)

    def narrow(self, a: Form) -> Form:
        return a

    def range_of(self, form: Form) -> Range:
        """Of the groups taken together, over one denominator."""
        if (key := tuple(form.items())) not in self._ranges:
            try:
                denominator, numerator = self.over_one_denominator(form)
                self._ranges[key] = of_quotient(numerator, self.expanded(denominator), self)
            except TooLarge:
                self._ranges[key] = Range()
        return self._ranges[key]

    def expanded(self, denominator: Iterable[int]) -> Polynomial:
        return reduce(self.times, [self.factors[index] for index in denominator], self.ring.one)

    def over_one_denominator(self, form: Form) -> tuple[Denominator, Polynomial]:
        if len(form) == 1:
            return next(iter(form.items()))
        common: Denominator = ()
        for denominator in form:
            common += _without(denominator, *common)
        numerators = [self.times(above, self.expanded(_without(common, *below))) for below, above in form.items()]
        return tuple(sorted(common)), sum(numerators, self.ring.zero)

    def reduced(self, form: Form) -> Form:
        """The form with ΣQ = 1 applied, and with each part of a numerator over as few factors as it can be."""
        pending, done = dict(form), {}
        while pending:
            numerator = pending.pop(denominator := max(pending, key=len))
            if denominator:
                parts = self.parts(numerator, lambda monomial: (sum(monomial[: self.M]), monomial[self.M :]))
                numerator = sum((self._shed(part, denominator, pending) for part in parts.values()), self.ring.zero)
                if len(parts) > 1:
                    numerator = self._shed(self.homogeneous(numerator), denominator, pending)
            if numerator := sum(map(self.simplest, self.by_atoms(numerator).values()), self.ring.zero):
                done[denominator] = numerator
        return done

    def _shed(self, numerator: Polynomial, denominator: Denominator, pending: Form) -> Polynomial:
        """Move to `pending` what needs fewer factors below it, and return the rest."""
        for index in dict.fromkeys(denominator):
            factor = self.factors[index]
            remainder = self._constant_remainder(numerator, factor) if len(denominator) == 1 else self.ring.zero
            divisible = self.homogeneous(numerator - remainder) if remainder else numerator
            if (quotient := self.quotient(divisible, factor)) is not None:
                self._collect(pending, _without(denominator, index), quotient)
                return remainder
        return numerator

    def _constant_remainder(self, p: Polynomial, factor: Polynomial) -> Polynomial:
        """If p = α factor + β with α and β free of Q, then β. It is only a guess, which the caller checks."""
        atoms = self.by_atoms(p)
        if len(atoms) != 1 or self.degree(p) != 1 or self.degree(factor) != 1 or any(max(factor)[self.M :]):
            return self.ring.zero
        (cofactor,) = atoms
        corners = [max(weight)[: self.M] for weight in self.ring.gens[: self.M]]
        points = {factor.get(at + (0,) * len(cofactor), 0): p.get(at + cofactor, 0) for at in corners}
        if len(points) < 2:
            return self.ring.zero
        (x0, y0), (x1, y1), *_ = points.items()
        return self.ring.term_new((0,) * self.M + cofactor, self.ring.domain.convert(y0 * x1 - y1 * x0) / (x1 - x0))

    def _collect(self, form: Form, denominator: Denominator, numerator: Polynomial) -> None:
        while denominator in form:
            denominator, numerator = self._cancel(denominator, form.pop(denominator) + numerator)
        if numerator:
            form[denominator] = numerator

    def _cancel(self, denominator: Denominator, numerator: Polynomial) -> tuple[Denominator, Polynomial]:
        """The quick case: the numerator is a multiple of one factor by a number."""
        for index in denominator:
            if (ratio := self.ratio(numerator, self.factors[index])) is not None:
                return _without(denominator, index), self.ring.ground_new(ratio)
        return denominator, numerator

    def _inverse(self, root: Node) -> Form:
        """A product is inverted factor by factor, which keeps its factors apart."""
        inverses: dict[Node, Form] = {}
        for node in ordered([root], lambda node: node.op not in _PRODUCTS):
            if node.op in _PRODUCTS:
                inverses[node] = getattr(self, node.op)(*[inverses[arg] for arg in node.args])
            else:
                inverses[node] = self._inverse_of_factor(node)
        return inverses[root]

    def _inverse_of_factor(self, node: Node) -> Form:
        denominator, numerator = self.over_one_denominator(self.reduced(self.forms[node]))
        numerator = self.simplest(numerator)
        shared = tuple(map(min, zip(*numerator, strict=True)))
        factors = [symbol for symbol, power in zip(self.ring.gens, shared, strict=True) for _ in range(power)]
        rest = numerator.quo_term((shared, scale := self.scale(numerator)))
        factors += [] if rest.is_ground else [rest]
        self.factors += [factor for index, factor in enumerate(factors) if factor not in self.factors + factors[:index]]
        return {tuple(sorted(map(self.factors.index, factors))): self.expanded(denominator).quo_ground(scale)}


def _without(denominator: Denominator, *indices: int) -> Denominator:
    rest = list(denominator)
    for index in indices:
        if index in rest:
            rest.remove(index)
    return tuple(rest)
