"""What a claim about a history, or about a step, gets to work with."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property, reduce
from operator import add
from typing import Any

from exp4_exact import FormulaError, Matrix, Number, Vector, indicator
from exp4_exact.arithmetic.graph import GRAPH, ONE
from exp4_exact.arithmetic.node import Node
from exp4_exact.formula.number_or_vector import as_numbers
from exp4_exact.stages import Round, Step
from exp4_exact.state import State
from exp4_exact.tracing.placeholders import Readable
from exp4_exact.tracing.tracer import Tracer


class History(Round):
    """A round before its draw, at any history. `steps` has what follows each action that it may play."""

    FIXED = Round.FIXED | {"_tracer"}

    steps: tuple[Play, ...]

    def __init__(self, before: Round, x: Vector, next_advice: Matrix, tracer: Tracer):
        vars(self).update(vars(before))
        self.x, self._before, self._next_advice, self._tracer = x, before, next_advice, tracer

    @property
    def supported(self) -> tuple[int, ...]:
        if any(step.is_played is not ONE for step in self.steps):
            raise FormulaError(
                f"in round {self.t.rational} the support depends on the history; ask instead for indicator(P[i] > 0)"
            )
        return tuple(step.A for step in self.steps)

    def expect(self, quantity: Callable[[Play], Any]) -> Any:
        """E[quantity | history]. It is a function of the round after the draw, to a number or a vector."""
        return self._average(self._tracer.traced(quantity, as_numbers))

    def probability(self, event: Callable[[Play], Any]) -> Any:
        """P(event | history). It is a function of the round after the draw, to a comparison."""
        return self._average(self._tracer.traced(event, indicator))

    def _average(self, quantity: Callable[[Play], Any]) -> Any:
        return reduce(add, [step.chance * quantity(step) for step in self.steps])


class Play(Readable):
    """A whole round, at any history: the learner's `Step`, with all rewards `x`, the support and the next Q.

    Where P_A can be 0, `is_played` is 1 or 0 and `propensity` is P_A or 1. So no formula divides by 0
    after an action that was never drawn, and `chance`, which is P_A, still cancels against `propensity`.
    """

    FIXED = Step.FIXED

    def __init__(self, history: History, action: int, is_played: Node, propensity: Number):
        self._history, self.A, self.is_played, self.propensity = history, action, is_played, propensity
        self.t, self.advice, self.Q, self.P = history.t, history.advice, history.Q, history.P
        self.x, self.X, self.chance = history.x, history.x[action], Number(GRAPH, is_played) * propensity

    def __getattr__(self, name: str) -> Any:
        """The estimates are worked out only when they are asked for: most claims on a long instance never are."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._step, name)

    def __dir__(self) -> Iterable[str]:
        return {*dir(self._step), "x", "supported", "next_Q", "expect", "probability"}

    @property
    def supported(self) -> tuple[int, ...]:
        return self._history.supported

    def expect(self, quantity: Callable[[Play], Any]) -> Any:
        """E[quantity | history], over all the draws that this round could have had."""
        return self._history.expect(quantity)

    def probability(self, event: Callable[[Play], Any]) -> Any:
        return self._history.probability(event)

    @cached_property
    def next_state(self) -> State:
        return self._history.rule.next_state(self._step)

    @cached_property
    def next_numbers(self) -> Vector:
        return Vector(self.next_state.numbers())

    @cached_property
    def next_Q(self) -> Vector:
        return self.weights_after(may_shift=True)

    def weights_after(self, *, may_shift: bool) -> Vector:
        history = self._history
        return history.rule.weights(self.next_state, self.t + 1, history._next_advice, may_shift=may_shift)

    @cached_property
    def _step(self) -> Step:
        history, propensity = self._history, None if self.is_played is ONE else self.propensity
        return history.rule.update(history._before, self.A, self.X, propensity=propensity)
