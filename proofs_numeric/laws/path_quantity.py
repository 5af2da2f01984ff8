"""A quantity of the path, as a formula in the running sums that a walk carries."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from math import lcm
from typing import Any

from exp4_exact import FormulaError, Number
from exp4_exact.arithmetic.enclosure import Real
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.node import Arithmetic, Node, V, ordered
from exp4_exact.arithmetic.program import Program
from exp4_exact.formula.number_or_vector import as_numbers
from exp4_exact.symbolic.zero_test import value_of
from exp4_exact.user_code import blamed_on_user, place_of
from proofs_numeric.checker.running_sums import Totals
from proofs_numeric.checker.transition import Transition
from proofs_numeric.claims.path_and_game import Path

GREATEST_DENOMINATOR = 2**53  # Floats cannot tell the multiples of a smaller fraction apart.


class PathQuantity:
    """`transition` leads past the last round, so that its final states are the ends of the paths."""

    def __init__(self, function: Callable[[Path], Any], totals: Totals):
        rounds = totals.rounds
        with blamed_on_user(place_of(function)):
            returned = rounds.tracer.traced(function, as_numbers)(Path(rounds))
            if not isinstance(returned, Number):
                raise FormulaError("a law is of one number, and this gives several; pick an entry, or use sum(…)")
        (self.node,) = totals.in_running_sums([returned.node])
        self.transition = Transition(
            rounds, {}, sums=totals.sums_in(self.node), with_probability=True, depth=rounds.n + 1
        )
        self.sums = self.transition.sums

    def program(self, arithmetic: Arithmetic[V]) -> Program[V]:
        """From a final state's sums to a list with the value."""
        return Program([each.variable for each in self.sums], [self.node], arithmetic)

    def exactly(self, exact: Exact) -> Callable[[Sequence[Real]], Real]:
        program = self.program(exact)
        return lambda sums: value_of(self.node, exact) if self.node.is_constant else program(sums)[0]

    @cached_property
    def rational_terms(self) -> list[list[list[Fraction]]] | None:
        """What each sum gains in each round, after each step. None unless all of that is rational and constant."""
        tables = [
            [[term.minus(base).rational for term in row] for row, base in zip(each.terms, each.bases, strict=True)]
            for each in self.sums
        ]
        is_rational = all(term is not None for table in tables for row in table for term in row)
        return tables if is_rational else None  # type: ignore[return-value]

    @cached_property
    def denominator(self) -> int | None:
        """A whole number that makes every value whole, as 1 does for a count. None if none is evident."""
        known: dict[Node, int | None] = {}
        for fold in self.transition.folds:
            known |= {own: _denominator([first], {}) for own, first in zip(fold.variables, fold.first, strict=True)}
            for t, row in enumerate(fold.updates, 1):
                updates = zip(fold.variables, *(fold.after(t, index) for index in range(len(row))), strict=True)
                known |= {own_and_next[0]: _denominator(own_and_next, known) for own_and_next in updates}
        for each in self.sums:
            rows = zip(each.terms, each.bases, strict=True)
            known[each.variable] = _denominator([term.minus(base) for row, base in rows for term in row], known)
        return _denominator([self.node], known)


def _denominator(roots: Sequence[Node], of_variables: dict[Node, int | None]) -> int | None:
    """One that is common to all the roots."""
    found: dict[Node, int] = {}  # 0 stands for none, since every product and least common multiple keeps it.
    for node in ordered(roots, lambda node: node.is_constant):
        below = [] if node.is_constant else [found[arg] for arg in node.args]
        if node.rational is not None:
            denominator = node.rational.denominator
        elif not below:
            denominator = of_variables.get(node) or 0
        elif node.op in ("add", "sub", "neg", "min", "max", "narrow", "where"):
            denominator = lcm(*below[node.op == "where" :])
        else:
            denominator = below[0] * below[-1] if node.op in ("mul", "square") else int(node.op == "defined")
        found[node] = denominator if denominator < GREATEST_DENOMINATOR else 0
    return lcm(*map(found.__getitem__, roots)) or None
