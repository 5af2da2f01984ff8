"""One path, followed in exact arithmetic with no merging and no transition. Every witness goes through it."""

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import Generic

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Real, sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.graph import GRAPH, ZERO
from exp4_exact.arithmetic.node import Arithmetic, Node, V, evaluate
from exp4_exact.symbolic.closed_form import value_of
from exp4_exact.symbolic.normal_form import NormalForm
from exp4_exact.writing.decimals import is_tight
from proofs_numeric.checker.linear import linear_parts
from proofs_numeric.checker.running_sums import Totals
from proofs_numeric.claims.rounds import Rounds, nodes_of

MOST_CLOSED_FORM_ROUNDS = 8


class _Follower(Generic[V]):
    def __init__(self, totals: Totals, path: Sequence[int], arithmetic: Arithmetic[V]):
        self.totals, self.rounds, self.path, self.arithmetic = totals, totals.rounds, path, arithmetic
        self.choices = [self.rounds[t].supported.index(action) for t, action in enumerate(path, 1)]
        self._known: list[dict[Node, V]] = []

    def value(self, node: Node, t: int | None = None) -> V:
        """Of a node of round t; or, with no t, of a formula in the sums over the whole path."""
        if t is not None:
            return self._of(self.rounds.simplify([node])[0], t)
        self.totals.in_running_sums([node])
        return evaluate(node, self.arithmetic, {part: self._total(part) for part in linear_parts(node)})

    def _total(self, combination: Node) -> V:
        running = self.totals.by_combination[combination]
        terms = [self._of(running.terms[t - 1][choice], t) for t, choice in enumerate(self.choices, 1)]
        return reduce(self.arithmetic.add, terms, self.arithmetic.constant(running.constant))

    def _of(self, formula: NormalForm, t: int) -> V:
        return evaluate(formula.node, self.arithmetic, self._at(t))

    def _at(self, t: int) -> dict[Node, V]:
        rounds, arithmetic = self.rounds, self.arithmetic
        while (done := len(self._known)) < t:
            known = dict.fromkeys(rounds.losses, arithmetic.constant(ZERO))
            if done:
                added = rounds.simplify(nodes_of(rounds[done].steps[self.choices[done - 1]].L_tilde))
                pairs = zip(rounds.losses, added, strict=True)
                known = {loss: arithmetic.add(self._known[-1][loss], self._of(each, done)) for loss, each in pairs}
            weights = [evaluate(weight, arithmetic, known) for weight in rounds.weights(done + 1)]
            self._known.append(known | dict(zip(rounds.Q, weights, strict=True)))
        return self._known[t - 1]


class Replay(_Follower[Real]):
    """Pass `totals` to share the simplified sums among many replays."""

    def __init__(self, rounds: Rounds, path: Sequence[int], exact: Exact, totals: Totals | None = None):
        super().__init__(totals or Totals(rounds), path, exact)
        self.exact = exact

    def is_reachable(self, t: int) -> bool:
        """Whether each action certainly has a positive probability, and round t starts from finite losses."""
        steps = [self.rounds[s].steps[choice] for s, choice in enumerate(self.choices, 1)]
        chances = [self.value(step.propensity.node, s) for s, step in enumerate(steps, 1)]
        are_finite = not any(sign_of(self._at(t)[loss]) & signs.UNDEFINED for loss in self.rounds.losses)
        return are_finite and all(sign_of(chance) == signs.POSITIVE for chance in chances)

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
    def _closed_forms(self) -> _Follower[Node]:
        return _Follower(self.totals, self.path, GRAPH)
