"""What a claim is given in a proof: any history, any round, any path, or any game."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from exp4_exact.formula.functions import dot, indicator, maximum
from exp4_exact.formula.number import Number, number
from exp4_exact.formula.number_or_vector import as_numbers
from exp4_exact.formula.vector import Vector
from exp4_exact.stages import Constants, Step
from proofs_numeric.prover.front.any_algorithm import AnyAlgorithm
from proofs_numeric.prover.front.indexed_terms import Variable, symbol, term_of
from proofs_numeric.prover.front.refusals import Inexpressible, MemoryFound, call_users, refuse
from proofs_numeric.prover.front.unknown_length import AnyIndex, AnyVector, Opaque

INSTEAD = {
    "supported": "which actions are supported is not known in a proof; write where(h.P > 0, …) or implies(h.P > 0, …)",
    "fold": "a running value cannot be followed for every horizon; write it with path.sum, or check it on an instance",
    "losses": "the cumulative losses cannot be followed for every horizon; use the weights Q, or path.sum",
}
NO_ROUNDS = "a proof has no list of the rounds; write path.sum(lambda r: …) with r.x and r.advice, or expert_rewards"


class ChangesWithTheRound(Inexpressible):
    """The claim speaks of the one η, or γ, of a run in which it changes."""


class Viewpoint:
    """With `by_cases`, users' code gets each action of a fixed shape as a whole number.

    Each function is called `calls` times, on indices of its own, and must give the same formula.
    """

    def __init__(self, model: AnyAlgorithm, by_cases: bool, calls: int):
        self.model, self.rule, self.by_cases, self.calls = model, model.rule, by_cases, calls

    def at_any_action(self, function: Callable[[Any], Any], w: Variable, t: Variable, a: Variable) -> Any:
        axis = self.rule.action_axis
        if not self.by_cases:
            return as_numbers(call_users(function, AnyStep(self, w, t, AnyIndex(axis, a))))
        values = [as_numbers(call_users(function, AnyStep(self, w, t, action))) for action in self.rule.actions]
        return sum((axis.same(a, place) * value for place, value in zip(axis.positions(), values, strict=True)), 0)

    def repeated(self, result: Callable[[], Any]) -> Any:
        first, *others = [result() for _ in range(self.calls)]
        index = {sort: Variable(sort) for sort in "mi"}

        def terms(value: Any) -> list[Any]:
            entries = [value.at(index[value.axis.sort])] if isinstance(value, AnyVector) else value
            return [term_of(x, {}, is_closed=False) for x in (entries if isinstance(value, Vector) else [value])]

        if any(terms(other) != terms(first) for other in others):
            raise MemoryFound
        return first


def _each(function: Callable[[Number], Number], value: Any) -> Any:
    return value.mapped(function, value) if isinstance(value, Vector) else function(value)


class AnyConstants(Constants):
    def __init__(self, viewpoint: Viewpoint):
        super().__init__(viewpoint.rule)
        self._viewpoint = viewpoint

    def __getattr__(self, name: str) -> Any:
        refuse(INSTEAD.get(name, f"a proof has no {name!r} here"))

    def _parameter(self, name: str) -> Number:
        if name in self._viewpoint.model.changing:
            raise ChangesWithTheRound(f"it is stated for a constant {name}, and this one changes with the round")
        return self._viewpoint.model.parameter(name, Variable("t"))

    def _of_the_learner(self, name: str) -> Number:
        """Without one it would be 0 or 1, and the proof could be mistaken for one about every value."""
        if (value := getattr(self.rule, name)) is None:
            refuse(f"it reads the {name}, and this learner has none; a proof is for one value, so give --{name}")
        return number(value)

    share = property(lambda self: self._of_the_learner("share"))
    discount = property(lambda self: self._of_the_learner("discount"))
    eta = property(lambda self: self._parameter("eta"))
    gamma = property(lambda self: self._parameter("gamma"))


class AnyRound(AnyConstants):
    def __init__(self, viewpoint: Viewpoint, w: Variable, t: Variable):
        super().__init__(viewpoint)
        rule, self._w, self._t = viewpoint.rule, w, t
        self.t, self.advice, self.x = symbol("t", t), rule.advice_in(t), rule.over_actions("x", t)
        self.Q, self.P = rule.over_experts("Q", w, t), rule.over_actions("P", w, t)
        self.vote = rule.over_actions("vote", w, t)

    def _parameter(self, name: str) -> Number:
        return self._viewpoint.model.parameter(name, self._t)

    def expect(self, quantity: Callable[[Any], Any]) -> Any:
        def once() -> Any:
            value = self._viewpoint.at_any_action(quantity, self._w, self._t, a := Variable("i"))
            return _each(lambda entry: symbol("expect", self._w, self._t, a, body=entry), value)

        return self._viewpoint.repeated(once)

    def probability(self, event: Callable[[Any], Any]) -> Any:
        return self.expect(lambda r: indicator(event(r)))


class AnyStep(AnyRound):
    L_hat, L_tilde = Step.L_hat, Step.L_tilde

    def __init__(self, viewpoint: Viewpoint, w: Variable, t: Variable, action: AnyIndex | int):
        super().__init__(viewpoint, w, t)
        rule, a = viewpoint.rule, viewpoint.rule.action_axis.position(action)
        self.A, self.X, self.propensity, self.played = action, self.x[action], self.P[action], rule.one_hot(action)
        self.X_hat, self.X_tilde = rule.over_actions("X_hat", w, t, a), rule.over_experts("X_tilde", w, t, a)
        self.next_Q = rule.over_experts("next_Q", w, t, a)


class AnyRun(AnyConstants):
    rewards = advice = property(lambda _: Opaque(NO_ROUNDS))

    @property
    def expert_rewards(self) -> Vector:
        rule, t = self._viewpoint.rule, Variable("t")
        each_round = rule.advice_in(t).by_rows(lambda row: dot(row, rule.over_actions("x", t)))
        totals: Vector = _each(lambda entry: symbol("sum", t, body=entry), each_round)
        return totals


class AnyPath(AnyRun):
    def __init__(self, viewpoint: Viewpoint, w: Variable):
        super().__init__(viewpoint)
        self._w, self.final_Q = w, viewpoint.rule.over_experts("final_Q", w)

    def sum(self, term: Callable[[Any], Any]) -> Any:
        def once() -> Any:
            value = self._viewpoint.at_any_action(term, self._w, t := Variable("t"), a := Variable("i"))
            return _each(lambda entry: symbol("sum", t, body=symbol("played", self._w, t, a, body=entry)), value)

        return self._viewpoint.repeated(once)

    @property
    def regret(self) -> Any:
        return maximum(self.expert_rewards) - self.sum(lambda r: r.X)


class AnyGame(AnyRun):
    def expect(self, quantity: Callable[[Any], Any]) -> Any:
        def once() -> Any:
            value = as_numbers(call_users(quantity, AnyPath(self._viewpoint, w := Variable("w"))))
            return _each(lambda entry: symbol("mean", w, body=entry), value)

        return self._viewpoint.repeated(once)

    def probability(self, event: Callable[[Any], Any]) -> Any:
        return self.expect(lambda path: indicator(event(path)))

    @property
    def regret(self) -> Any:
        return maximum(self.expert_rewards) - self.expect(lambda path: path.sum(lambda r: r.X))
