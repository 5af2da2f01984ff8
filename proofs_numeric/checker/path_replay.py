"""One path, followed in exact arithmetic with no merging. Every witness goes through it."""

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import Generic

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Real, sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.graph import GRAPH, ONE
from exp4_exact.arithmetic.node import Arithmetic, Node, V, evaluate
from exp4_exact.symbolic.normal_form import NormalForm
from exp4_exact.symbolic.zero_test import value_of
from exp4_exact.writing.decimals import is_tight
from proofs_numeric.checker.linear import linear_parts
from proofs_numeric.checker.running_sums import Totals
from proofs_numeric.claims.path_variables import Fold, folds_in
from proofs_numeric.claims.rounds import Rounds

MOST_CLOSED_FORM_ROUNDS = 8


class _PathFollower(Generic[V]):
    def __init__(self, totals: Totals, path: Sequence[int], arithmetic: Arithmetic[V]):
        self.totals, self.rounds, self.path, self.arithmetic = totals, totals.rounds, path, arithmetic
        self.choices = [self.rounds.actions(t).index(action) for t, action in enumerate(path, 1)]
        self.steps = [self.rounds[t].steps[choice] for t, choice in enumerate(self.choices, 1)]
        self._known: list[dict[Node, V]] = []
        self._followed: set[Fold] = set()

    def value(self, node: Node, t: int | None = None) -> V:
        """Of a node of round t; or, with no t, of a formula in the sums over the whole path."""
        if t is not None:
            return self._of(self.rounds.forms([node])[0], t)
        self.totals.in_running_sums([node])
        return evaluate(node, self.arithmetic, {part: self._total(part) for part in linear_parts(node)})

    def _total(self, combination: Node) -> V:
        running = self.totals.by_combination[combination]
        terms = [running.terms[t - 1][choice] for t, choice in enumerate(self.choices, 1)]
        for fold in folds_in(term.node for term in terms):
            self._follow(fold)
        values = [self._of(term, t) for t, term in enumerate(terms, 1)]
        return reduce(self.arithmetic.add, values, self.arithmetic.constant(running.constant))

    def _follow(self, fold: Fold) -> None:
        """Give the fold's variables their values in each round."""
        if fold not in self._followed:
            self._followed.add(fold)
            values = [self.arithmetic.constant(node) for node in fold.first]
            for t, choice in enumerate(self.choices, 1):
                self._at(t).update(zip(fold.variables, values, strict=True))
                values = [evaluate(node, self.arithmetic, self._at(t)) for node in fold.after(t, choice)]

    def _of(self, formula: NormalForm, t: int) -> V:
        return evaluate(formula.node, self.arithmetic, self._at(t))

    def _at(self, t: int) -> dict[Node, V]:
        """The values of round t's variables, and of whatever has been computed from them."""
        rounds, arithmetic = self.rounds, self.arithmetic
        while (done := len(self._known)) < t:
            inputs = rounds.inputs(done + 1)
            state = self._state_after(done) if done else map(arithmetic.constant, rounds.first_state)
            known = dict(zip(inputs.state, state, strict=True))
            weights = [evaluate(weight, arithmetic, known) for weight in inputs.weights]
            self._known.append(known | dict(zip(inputs.Q, weights, strict=True)))
        return self._known[t - 1]

    def _state_after(self, t: int) -> list[V]:
        changes = self.rounds.after(self.steps[t - 1]).changes
        kept = [evaluate(change.kept, self.arithmetic, self._at(t)) for change in changes]
        added = [self._of(each, t) for each in self.rounds.forms([change.added for change in changes])]
        return list(map(self.arithmetic.add, kept, added))


class Replay(_PathFollower[Real]):
    """Pass `totals` to share the simplified sums among many replays."""

    def __init__(self, rounds: Rounds, path: Sequence[int], exact: Exact, totals: Totals | None = None):
        super().__init__(totals or Totals(rounds), path, exact)
        self.exact = exact

    def is_reachable(self, t: int) -> bool:
        """Whether each action certainly has a positive probability, and round t starts from a finite state."""
        numbered = enumerate(self.steps, 1)
        conditions = [(s, self.rounds.after(step).is_reached if s < t else step.is_played) for s, step in numbered]
        return all(
            node is ONE or sign_of(evaluate(node, self.exact, self._at(s))) == signs.POSITIVE for s, node in conditions
        )

    def without_doubt_of_zero(self, node: Node, t: int | None = None) -> Real:
        """`value`, but exactly 0 if the closed form along this path is."""
        value = self.value(node, t)
        may_be_tie = sign_of(value) & signs.ZERO and sign_of(value) != signs.ZERO
        if may_be_tie and len(self.path) <= MOST_CLOSED_FORM_ROUNDS:
            return self.exact.intersect(value, value_of(self._closed_forms.value(node, t), self.exact))
        return value

    def _of(self, formula: NormalForm, t: int) -> Real:
        value = super()._of(formula, t)
        is_blurred = not is_tight(value, self.exact.bits // 16)
        return self.exact.intersect(value, formula.enclosure(self.exact)) if is_blurred else value

    @cached_property
    def _closed_forms(self) -> _PathFollower[Node]:
        return _PathFollower(self.totals, self.path, GRAPH)
