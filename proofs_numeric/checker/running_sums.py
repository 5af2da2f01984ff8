"""Sums along a path and expectations over paths, in the form in which a walk adds them up.

Each linear combination of sums becomes one sum, whose term is simplified as a whole. That is where
the two sides of a claim cancel, and where P cancels against 1/P in an expectation.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from itertools import accumulate
from math import lcm
from operator import or_

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import UNKNOWN, Real
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.graph import GRAPH, ZERO, literal, substituted, variable
from exp4_exact.arithmetic.node import Node, ordered, variables
from exp4_exact.symbolic import ranges
from exp4_exact.symbolic.normal_form import NormalForm
from proofs_numeric.checker.linear import linear_parts
from proofs_numeric.claims.path_variables import Mean
from proofs_numeric.claims.rounds import Rounds


class RunningSum:
    """`constant` + Σ_t `terms[t − 1][index of the action]`.

    A walk holds it as `offset` + `variable`. The offset takes each round's least constant, so that
    what is left to add is seldom negative: sums of one sign are faster and tighter.
    """

    def __init__(self, combination: Node, terms: Sequence[Sequence[NormalForm]]):
        self.constant, self.terms = _constant_of(combination), terms
        self.variable = variable(("running", combination), signs.ANYTHING)
        self.bases = [reduce(GRAPH.min, (term.offset for term in row)) for row in terms]
        self.offset = GRAPH.sum([self.constant, *self.bases])
        varies = any(term.terms or term.offset is not row[0].offset for row in terms for term in row)
        self.varying = self.variable if varies else ZERO
        self.total = GRAPH.narrow(GRAPH.add(self.offset, self.varying), combination.sign)

    @cached_property
    def spacing(self) -> Fraction | None:
        """A number of which the total is a whole multiple on every path, if all its terms are rational constants."""
        values = [self.constant.rational, *(term.node.rational for row in self.terms for term in row)]
        denominators = [value.denominator for value in values if value is not None]
        return Fraction(1, lcm(*denominators)) if len(denominators) == len(values) else None

    def after(self, t: int, index: int) -> Node:
        """`variable` at the end of round t."""
        return GRAPH.add(self.variable, self.terms[t - 1][index].minus(self.bases[t - 1]))

    def still_to_come(self, exact: Exact) -> list[Real]:
        """Entry t − 1 encloses what rounds t to n add to `variable`, on any path."""
        rows = zip(self.terms, self.bases, strict=True)
        return _suffix_sums([_any_of(row, base, exact) for row, base in rows], exact)

    def enclosure(self, exact: Exact) -> Real:
        """The total on any path. The ends are added exactly, so a bound that is reached is still proved."""
        if not all(term.written.is_defined for row in self.terms for term in row) or not self.constant.is_defined:
            return UNKNOWN
        each_round = [reduce(or_, (term.range for term in row)) for row in self.terms]
        return ranges.total([ranges.Range.at(self.constant), *each_round]).enclosure(exact)


class Expectation:
    """`offset` + Σ_t Σ P(history) × the terms of `integrands[t − 1]`, which may read the running `sums`."""

    def __init__(self, constant: Node, integrands: Sequence[NormalForm], sums: Sequence[RunningSum] = ()):
        self.integrands, self.sums = integrands, sums
        self.offset = GRAPH.sum([constant, *(integrand.offset for integrand in integrands)])
        self.depth = max((t for t, integrand in enumerate(integrands, 1) if integrand.terms), default=0)

    def still_to_come(self, exact: Exact) -> list[Real]:
        """Entry t − 1 encloses what rounds t to n add, given any history."""
        return _suffix_sums([_any_of([each], each.offset, exact) for each in self.integrands], exact)


class Totals:
    """Finds the running sums and expectations in formulas, and keeps them by their variables."""

    def __init__(self, rounds: Rounds):
        self.rounds = rounds
        self.by_combination: dict[Node, RunningSum] = {}
        self._expectations: dict[Node, Expectation] = {}

    def in_running_sums(self, roots: Sequence[Node]) -> list[Node]:
        """Formulas about a path, rewritten in the variables of running sums."""
        parts = linear_parts(*roots)
        new = [part for part in parts if part not in self.by_combination]
        simplified = [self._simplified(rows) for rows in zip(*map(self._terms, new), strict=True)]
        for index, part in enumerate(new):
            self.by_combination[part] = RunningSum(part, [rows[index] for rows in simplified])
        return _rewritten(roots, {part: self.by_combination[part] for part in parts})

    def unsimplified(self, combination: Node) -> tuple[Node, list[list[Node]]]:
        """A linear combination of sums as a constant, and each round's term under each of its steps."""
        return _constant_of(combination), list(self._terms(combination))

    def sums_in(self, *roots: Node) -> list[RunningSum]:
        return [self.by_combination[node.label[1]] for node in variables(*roots)]

    def in_expectations(self, root: Node) -> Node:
        """A formula about the instance, with its expectations merged, and folded where they are constant."""
        merged = {}
        for part in linear_parts(root):
            if len(means := variables(part)) > 1:
                merged[part] = Mean(substituted(part, {mean: mean.label.quantity for mean in means})).variable()
        root = substituted(root, merged)
        found = {mean: self.expectation(mean) for mean in variables(root)}
        return substituted(root, {mean: each.offset for mean, each in found.items() if not each.depth})

    def expectation(self, mean: Node) -> Expectation:
        if mean not in self._expectations:
            self._expectations[mean] = self._expectation_of(mean.label.quantity)
        return self._expectations[mean]

    def _expectation_of(self, quantity: Node) -> Expectation:
        rounds = self.rounds
        if linear_parts(quantity) == [quantity]:
            conditional = [self._averaged(t, row) for t, row in enumerate(self._terms(quantity), 1)]
            return Expectation(_constant_of(quantity), [rounds.forms([node])[0] for node in conditional])
        (node,) = self.in_running_sums([quantity])
        sums, last = self.sums_in(node), range(len(rounds[rounds.n].steps))
        at_leaves = [substituted(node, {s.variable: s.after(rounds.n, index) for s in sums}) for index in last]
        integrands = [NormalForm(ZERO)] * (rounds.n - 1) + [NormalForm(self._averaged(rounds.n, at_leaves))]
        return Expectation(ZERO, integrands, sums)

    def _averaged(self, t: int, values: Sequence[Node]) -> Node:
        steps = self.rounds[t].steps
        return GRAPH.sum(GRAPH.mul(step.chance.node, value) for step, value in zip(steps, values, strict=True))

    def _terms(self, combination: Node) -> Iterator[list[Node]]:
        """For each round, the term of a linear combination of sums under each action."""
        sums, constant = variables(combination), _constant_of(combination)
        for rows in zip(*(each.label.terms for each in sums), strict=True):
            under_each = (dict(zip(sums, terms, strict=True)) for terms in zip(*rows, strict=True))
            yield [GRAPH.sub(substituted(combination, terms), constant) for terms in under_each]

    def _simplified(self, rows: Sequence[Sequence[Node]]) -> list[list[NormalForm]]:
        formulas = iter(self.rounds.forms([node for row in rows for node in row]))
        return [[next(formulas) for _ in row] for row in rows]


def _rewritten(roots: Sequence[Node], sums: Mapping[Node, RunningSum]) -> list[Node]:
    """With each combination as its total. A condition on one is moved off its ties, which floats could not decide."""
    known = {combination: each.total for combination, each in sums.items()}
    for node in ordered(roots, lambda node: node in sums or node.is_constant):
        if node not in known and node.args and not node.is_constant:
            args = [known.get(arg, arg) for arg in node.args]
            if node.op == "where" and node.args[0] in sums and (spacing := sums[node.args[0]].spacing):
                args[0] = GRAPH.sub(args[0], literal(spacing / 2))
            known[node] = GRAPH.operation(node)(*args)
    return [known.get(root, root) for root in roots]


def _constant_of(combination: Node) -> Node:
    return substituted(combination, dict.fromkeys(variables(combination), ZERO))


def _any_of(formulas: Sequence[NormalForm], base: Node, exact: Exact) -> Real:
    return exact.sub(reduce(exact.hull, (formula.enclosure(exact) for formula in formulas)), exact.constant(base))


def _suffix_sums(values: list[Real], exact: Exact) -> list[Real]:
    return list(accumulate(reversed(values), exact.add))[::-1]
