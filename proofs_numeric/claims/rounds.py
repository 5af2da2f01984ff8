"""Each round of an instance, traced once for all of its histories.

A history enters a round only through the experts' cumulative losses and the weights Q that follow
from them. Both are left as variables, so whatever a claim computes is a graph in those variables.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, reduce
from operator import add, or_
from typing import Any, TypeVar

from exp4_exact import FormulaError, Instance, Matrix, Number, Vector, number
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.graph import GRAPH, ONE, all_substituted, variable
from exp4_exact.arithmetic.node import Node, variables
from exp4_exact.formula.number import Scalar
from exp4_exact.round import Round, Rule, Setting, Step
from exp4_exact.symbolic.polynomials import unknown_weights
from exp4_exact.symbolic.simplifier import Simplifier
from exp4_exact.variants import VARIANTS

T = TypeVar("T")

NO_MEMORY = (
    "a function of the round must depend on that round alone, not on earlier calls or on another sum; "
    "for how the weights move, use r.Q and r.next_Q"
)


class Play(Step):
    """A whole round, at any history. Beside what the learner sees it has all rewards `x`, and the support."""

    x: Vector
    supported: tuple[int, ...]


class History(Round):
    """A round before its draw, at any history. `steps` has what follows each supported action."""

    def __init__(self, before: Round, x: Vector, supported: tuple[int, ...]):
        vars(self).update(vars(before))
        self.x, self.supported = x, supported
        self.steps = self._map(lambda action: Play(before.rule.update(before, action, x[action])), supported)
        for step in self.steps:
            step.x, step.supported = x, supported

    def expect(self, quantity: Callable[[Play], Any]) -> Any:
        """E[quantity | history]. It is a function of the round after the draw, to a number or a vector."""
        return reduce(add, self.for_each_step(lambda step: step.propensity * as_numbers(quantity(step))))

    def for_each_step(self, function: Callable[[Play], T]) -> tuple[T, ...]:
        return self._map(function, self.steps)

    def _map(self, function: Callable[[Any], T], items: Sequence[Any]) -> tuple[T, ...]:
        return tuple([function(item) for item in items])


class _Decoy(History):
    """It takes the actions backwards, which changes nothing for a function that has no memory."""

    def _map(self, function: Callable[[Any], T], items: Sequence[Any]) -> tuple[T, ...]:
        return super()._map(function, items[::-1])[::-1]


class Rounds:
    """`rounds[t]` is round t, from 1. Rewards and advice are usually constants, but need not be."""

    def __init__(self, rule: Rule, rewards: Sequence[Iterable[Scalar]], advice: Sequence[Matrix]):
        self.rule, self.n = rule, len(rewards)
        self.rewards, self.advice = tuple(map(Vector, rewards)), tuple(advice)
        self.simplify = Simplifier()
        self.losses = [variable(("loss", m)) for m in range(rule.M)]
        self._traced: dict[int, History] = {}
        self._weights: dict[Node, tuple[Node, ...]] = {}

    @classmethod
    def of(cls, rule: Rule, instance: Instance) -> Rounds:
        matrices = {id(advice): advice for advice in instance.advice}
        converted = {key: Matrix(advice) for key, advice in matrices.items()}
        return cls(rule, instance.rewards, [converted[id(advice)] for advice in instance.advice])

    def weights(self, t: int) -> tuple[Node, ...]:
        """Q in round t, as a function of the losses."""
        if (eta := self._rates[t - 1]) not in self._weights:
            self._weights[eta] = nodes_of(self.rule.weights(_vector(self.losses), t))
        return self._weights[eta]

    @cached_property
    def _rates(self) -> list[Node]:
        return [Setting(self.rule, t).eta.node for t in range(1, self.n + 1)]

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
            self._traced[t] = self._trace(t)
        return self._traced[t]

    def __iter__(self) -> Iterator[History]:
        return (self[t] for t in range(1, self.n + 1))

    def refuse_memory(self, first_result: Sequence[Node], again: Callable[[History], Sequence[Node]]) -> None:
        """A function is called once for all histories, so one that remembers its calls would be misread.

        `first_result` is from all rounds. It must give the same `again`, when each has variables of its own.
        """
        own, repeated = [*self.losses, *self.Q], []
        for decoy in self._decoys:
            renaming = dict(zip(nodes_of(decoy.losses, decoy.Q), own, strict=True))
            nodes = again(decoy)
            if not renaming.keys() >= set(variables(*nodes)):
                raise FormulaError(NO_MEMORY)
            repeated += all_substituted(nodes, renaming)
        if repeated != list(first_result):
            raise FormulaError(NO_MEMORY)

    def refuse_memory_in_algorithm(self) -> None:
        def played(history: History) -> tuple[Node, ...]:
            return nodes_of(history.P, *(vector for step in history.steps for vector in (step.X_hat, step.X_tilde)))

        if self.rule.variant not in VARIANTS.values():
            self.refuse_memory([node for history in self for node in played(history)], played)

    @cached_property
    def _decoys(self) -> list[History]:
        def decoy(t: int, real: History) -> History:
            losses, Q = ([variable((t, node.label), node.sign) for node in nodes] for nodes in (self.losses, self.Q))
            return _Decoy(self._before_draw(t, losses, Q), real.x, real.supported)

        return [decoy(t, history) for t, history in enumerate(self, 1)]

    def _before_draw(self, t: int, losses: list[Node], Q: list[Node]) -> Round:
        return self.rule.distribution(_vector(losses), self.advice[t - 1], t, Q=_vector(Q))

    def _trace(self, t: int) -> History:
        before = self._before_draw(t, self.losses, self.Q)
        supported = tuple(i for i, p in enumerate(before.P) if self._can_be_played(p.node))
        if not supported:
            raise FormulaError(f"round {t}: the mixing gives no action a positive probability")
        return History(before, self.rewards[t - 1], supported)

    def _can_be_played(self, probability: Node) -> bool:
        """Read from exact advice and signs, never from a number that may have underflowed."""
        if probability.sign in (signs.ZERO, signs.POSITIVE):
            return probability.sign == signs.POSITIVE
        return bool(self.simplify([probability])[0].sign(signs.POSITIVE) & signs.POSITIVE)


def may_remember(function: Callable[..., Any]) -> bool:
    """This package's own functions do not, which spares them a second tracing."""
    return str(getattr(function, "__globals__", {}).get("__package__")).partition(".")[0] != __package__


def as_numbers(value: Any) -> Number | Vector:
    if value is None:
        raise FormulaError("the function returned nothing; it must return a number or a vector")
    return value if isinstance(value, Vector) else Vector(value) if isinstance(value, list | tuple) else number(value)


def nodes_of(*values: Number | Vector) -> tuple[Node, ...]:
    return tuple(entry.node for value in values for entry in ([value] if isinstance(value, Number) else value))


def _vector(nodes: Iterable[Node]) -> Vector:
    return Vector(Number(GRAPH, node) for node in nodes)
