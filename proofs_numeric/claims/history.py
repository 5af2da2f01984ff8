"""What a claim about a history, or about a step, gets to work with."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, reduce
from operator import add
from typing import Any

from exp4_exact import FormulaError, Matrix, Number, Vector, indicator
from exp4_exact.arithmetic.graph import ONE
from exp4_exact.arithmetic.node import Node
from exp4_exact.formula.shapes import as_numbers
from exp4_exact.stages import Round, Step
from exp4_exact.state import State
from exp4_exact.tracing.tracer import Tracer


class History(Round):
    """A round before its draw, at any history. `steps` has what follows each action that it may play."""

    FIXED = Round.FIXED | {"_tracer"}

    steps: tuple[Play, ...]

    def __init__(self, before: Round, x: Vector, next_advice: Matrix, tracer: Tracer):
        vars(self).update(vars(before))
        self.x, self._next_advice, self._tracer = x, next_advice, tracer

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


class Play(Step):
    """A whole round, at any history. Beside what the learner sees it has all rewards `x`, and the support.

    Where P_A can be 0, `is_played` is 1 or 0 and `propensity` is P_A or 1. So no formula divides by 0
    after an action that was never drawn, and `chance`, which is P_A, still cancels against `propensity`.
    """

    def __init__(self, step: Step, history: History, is_played: Node, chance: Number):
        vars(self).update(vars(step))
        self.x, self.P, self._history = history.x, history.P, history
        self.is_played, self.chance = is_played, chance

    @property
    def supported(self) -> tuple[int, ...]:
        return self._history.supported

    @cached_property
    def next_state(self) -> State:
        return self.rule.next_state(self)

    @cached_property
    def next_numbers(self) -> Vector:
        return Vector(self.next_state.numbers())

    @cached_property
    def next_Q(self) -> Vector:
        return self.weights_after(may_shift=True)

    def weights_after(self, *, may_shift: bool) -> Vector:
        return self.rule.weights(self.next_state, self.t + 1, self._history._next_advice, may_shift=may_shift)
