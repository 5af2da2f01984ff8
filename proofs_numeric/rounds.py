"""Each round of an instance, traced once for all of its histories.

A history enters a round only through the experts' cumulative losses and the weights Q that follow
from them. Both are left as variables, so whatever a claim computes is a graph in those variables.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, reduce
from operator import add, or_
from typing import Any

from exp4_exact import FormulaError, Instance, Matrix, Number, Vector, number
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.graph import GRAPH, ONE, all_substituted, variable
from exp4_exact.arithmetic.node import Node, variables
from exp4_exact.number import Scalar
from exp4_exact.rule import Round, Rule, Step
from exp4_exact.symbolic.polynomials import unknown_weights
from exp4_exact.symbolic.simplifier import Simplifier


class Play(Step):
    """A whole round, at any history. Beside what the learner sees it has all rewards `x`, and the support."""

    x: Vector
    supported: tuple[int, ...]


class History(Round):
    """A round before its draw, at any history. `steps` has what follows each supported action."""

    def __init__(self, before: Round, x: Vector, supported: tuple[int, ...]):
        vars(self).update(vars(before))
        self.x, self.supported = x, supported
        self.steps = tuple(Play(before.rule.update(before, action, x[action])) for action in supported)
        for step in self.steps:
            step.x, step.supported = x, supported

    def expect(self, quantity: Callable[[Play], Any]) -> Any:
        """E[quantity | history]. It is a function of the round after the draw, to a number or a vector."""
        return reduce(add, [step.propensity * as_numbers(quantity(step)) for step in self.steps])


class Rounds:
    """`rounds[t]` is round t, from 1. Rewards and advice are usually constants, but need not be."""

    def __init__(self, rule: Rule, rewards: Sequence[Iterable[Scalar]], advice: Sequence[Matrix]):
        self.rule, self.n = rule, len(rewards)
        self.rewards, self.advice = tuple(map(Vector, rewards)), tuple(advice)
        self.simplify = Simplifier()
        self.losses = [variable(("loss", m)) for m in range(rule.M)]
        self._traced: dict[int, History] = {}
        self._weights: dict[int, tuple[Node, ...]] = {}

    @classmethod
    def of(cls, rule: Rule, instance: Instance) -> Rounds:
        matrices = {id(advice): advice for advice in instance.advice}
        converted = {key: Matrix(advice) for key, advice in matrices.items()}
        return cls(rule, instance.rewards, [converted[id(advice)] for advice in instance.advice])

    def weights(self, t: int) -> tuple[Node, ...]:
        """Q in round t, as a function of the losses."""
        t = t if self.rule.is_schedule else 1
        if t not in self._weights:
            self._weights[t] = nodes_of(self.rule.weights(_vector(self.losses), t))
        return self._weights[t]

    @cached_property
    def Q(self) -> list[Node]:
        """The variables for Q. They are on the simplex only once the real update is proved to put them there."""
        every = {self.weights(t) for t in range(1, self.n + 1)}
        sign = reduce(or_, (weight.sign(signs.POSITIVE) for Q in every for weight in self.simplify(Q)))
        if sign == signs.POSITIVE and all(self.simplify([GRAPH.sum(Q)])[0].node is ONE for Q in every):
            return unknown_weights(self.rule.M)
        return [variable(("weight", m), sign) for m in range(self.rule.M)]

    def __getitem__(self, t: int) -> History:
        if t not in self._traced:
            self._traced[t] = self._trace(t, self.losses, self.Q)
        return self._traced[t]

    def __iter__(self) -> Iterator[History]:
        return (self[t] for t in range(1, self.n + 1))

    def refuse_memory(self, first_result: Sequence[Node], again: Callable[[History], Sequence[Node]]) -> None:
        """A function is called once for all histories, so one that remembers its calls would be misread."""
        second_result = again(self._decoy)
        renaming = dict(zip(self._decoy_variables, [*self.losses, *self.Q], strict=True))
        leaked = set(variables(*second_result)) - renaming.keys()
        if leaked or all_substituted(second_result, renaming) != list(first_result):
            raise FormulaError(
                "a function of the round must depend on that round alone, not on earlier calls or on another sum; "
                "for how the weights move, use r.Q and r.next_Q"
            )

    @cached_property
    def _decoy_variables(self) -> list[Node]:
        return [variable(("decoy", node.label), node.sign) for node in [*self.losses, *self.Q]]

    @cached_property
    def _decoy(self) -> History:
        M = self.rule.M
        return self._trace(1, self._decoy_variables[:M], self._decoy_variables[M:], self[1].supported)

    def _trace(self, t: int, losses: list[Node], Q: list[Node], supported: tuple[int, ...] | None = None) -> History:
        before = self.rule.distribution(_vector(losses), self.advice[t - 1], t, Q=_vector(Q))
        supported = supported or tuple(i for i, p in enumerate(before.P) if self._can_be_played(p.node))
        if not supported:
            raise FormulaError(f"round {t}: the mixing gives no action a positive probability")
        return History(before, self.rewards[t - 1], supported)

    def _can_be_played(self, probability: Node) -> bool:
        """Read from exact advice and signs, never from a number that may have underflowed."""
        if probability.sign in (signs.ZERO, signs.POSITIVE):
            return probability.sign == signs.POSITIVE
        return bool(self.simplify([probability])[0].sign(signs.POSITIVE) & signs.POSITIVE)


def as_numbers(value: Any) -> Number | Vector:
    if value is None:
        raise FormulaError("the function returned nothing; it must return a number or a vector")
    return value if isinstance(value, Vector) else Vector(value) if isinstance(value, list | tuple) else number(value)


def nodes_of(value: Number | Vector) -> tuple[Node, ...]:
    return (value.node,) if isinstance(value, Number) else tuple(entry.node for entry in value)


def _vector(nodes: Iterable[Node]) -> Vector:
    return Vector(Number(GRAPH, node) for node in nodes)
