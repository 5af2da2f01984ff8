"""Each round of an instance, as formulas that hold at all of its histories.

A history enters a round only through the learner's state, whose numbers are left as variables. Where
Q is proved to be positive with sum 1, it gets variables of its own, which the simplifier knows that of.
Nothing is assumed of a variable that has not been proved of the formulas that feed it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, reduce
from math import prod
from operator import add, matmul, or_
from typing import NamedTuple

from exp4_exact import FormulaError, Instance, Matrix, Number, Vector
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.graph import GRAPH, ONE, ZERO, variable
from exp4_exact.arithmetic.node import Node
from exp4_exact.formula.distributions import StochasticMatrix
from exp4_exact.formula.number import Scalar
from exp4_exact.formula.number_or_vector import nodes_of, vector_of
from exp4_exact.round import Rule
from exp4_exact.symbolic.normal_form import NormalForm
from exp4_exact.symbolic.polynomials import unknown_weights
from exp4_exact.symbolic.simplifier import Simplifier
from exp4_exact.tracing.tracer import Tracer
from proofs_numeric.claims.history_and_round import History, Play


class Change(NamedTuple):
    """A number of the next state is `kept` + `added`. `kept` is its own variable, or 0 if it is not a running sum."""

    kept: Node
    added: Node


class Successor(NamedTuple):
    """The state after a step. `is_reached` is 0 where the action is not played or that state is undefined, else 1."""

    changes: tuple[Change, ...]
    is_reached: Node


@dataclass(frozen=True)
class Inputs:
    """A round's variables: one for each number of the state, and `Q` for the formulas `weights`, or neither of those.

    `values` is what the round reads: a variable, or a constant for a memory that is the same at every history.
    """

    state: tuple[Node, ...]
    values: tuple[Node, ...]
    Q: tuple[Node, ...]
    weights: tuple[Node, ...]


class Rounds:
    """`rounds[t]` is round t, from 1. Rewards and advice are usually constants, but need not be."""

    def __init__(self, rule: Rule, rewards: Sequence[Iterable[Scalar]], advice: Sequence[Matrix]):
        self.rule, self.n = rule.traced, len(rewards)
        self.rewards, self.advice = tuple(map(Vector, rewards)), tuple(advice)
        self.simplify, self.tracer = Simplifier(), Tracer()
        self.is_as_written = False
        self.has_finite_states = False  # Set it where that has been proved by other means.
        self.first_state = nodes_of(*self.rule.first_state.numbers())
        self.losses = [variable(("state", m)) for m in range(rule.M)]
        self._traced: list[tuple[Inputs, History]] = []
        self._successors: dict[Play, Successor] = {}

    @classmethod
    def of(cls, rule: Rule, instance: Instance) -> Rounds:
        matrices = {id(advice): advice for advice in instance.advice}
        converted = {key: StochasticMatrix(advice) for key, advice in matrices.items()}
        return cls(rule, instance.rewards, [converted[id(advice)] for advice in instance.advice])

    def as_written(self) -> Rounds:
        """The same rounds, for a walk that evaluates formulas without simplifying them first."""
        twin = copy(self)
        twin.is_as_written = True
        return twin

    def forms(self, nodes: Sequence[Node]) -> list[NormalForm]:
        """What a walk is to evaluate for each."""
        return [NormalForm(node) for node in nodes] if self.is_as_written else self.simplify(nodes)

    def __getitem__(self, t: int) -> History:
        while len(self._traced) < t:
            self._traced.append(self._trace(len(self._traced) + 1))
        return self._traced[t - 1][1]

    def __iter__(self) -> Iterator[History]:
        return (self[t] for t in range(1, self.n + 1))

    def inputs(self, t: int) -> Inputs:
        self[t]
        return self._traced[t - 1][0]

    def actions(self, t: int) -> list[int]:
        """Those that may be played in round t."""
        return [step.A for step in self[t].steps]

    def step(self, t: int, action: int) -> Play:
        return next(step for step in self[t].steps if action == step.A)

    @cached_property
    def expert_rewards(self) -> Vector:
        """Σ_t ⟨E(t)_m, x_t⟩, for each expert m."""
        total: Vector = reduce(add, map(matmul, self.advice, self.rewards))
        return total

    @property
    def sequence_count(self) -> int:
        """How many sequences of those actions there are. Without gaps, each is a path."""
        return prod(len(history.steps) for history in self)

    @cached_property
    def has_gaps(self) -> bool:
        """Whether some sequences of those actions may be no paths."""
        is_ever_unplayed = any(step.is_played is not ONE for history in self for step in history.steps)
        earlier = (step for t in range(1, self.n) for step in self[t].steps if not self.has_finite_states)
        return is_ever_unplayed or any(self.after(step).is_reached is not ONE for step in earlier)

    def after(self, step: Play) -> Successor:
        if step not in self._successors:
            changes, is_reached = [], step.is_played
            for own, node in zip(self.inputs(int(step.t)).state, nodes_of(step.next_numbers), strict=True):
                is_running_sum = node.op == "add" and node.args[0] is own
                kept, added = (own, node.args[1]) if is_running_sum else (own, ZERO) if node is own else (ZERO, node)
                is_defined, added = self._made_defined(added)
                changes.append(Change(kept, added))
                is_reached = GRAPH.where(is_defined, is_reached, ZERO)
            self._successors[step] = Successor(tuple(changes), is_reached)
        return self._successors[step]

    def _made_defined(self, node: Node) -> tuple[Node, Node]:
        """Whether the node is defined, and the node with 1 in its place where it is not."""
        if not node.is_defined:
            node = self.simplify([node])[0].written
        is_defined = GRAPH.defined(node)
        return is_defined, GRAPH.narrow(GRAPH.where(is_defined, node, ONE), signs.REAL)

    def _trace(self, t: int) -> tuple[Inputs, History]:
        rule, advice = self.rule, self.advice[t - 1]
        variables, values = self._state_variables(t)
        state = rule.first_state.with_numbers(vector_of(values))
        weights = nodes_of(rule.weights(state, t, advice))
        Q = tuple(unknown_weights(rule.M)) if self._is_on_simplex(weights) else ()
        before = rule.distribution(state, advice, t, Q=vector_of(Q or weights))
        history = History(before, self.rewards[t - 1], self.advice[min(t, self.n - 1)], self.tracer)
        history.steps = tuple(filter(None, (self._play(history, action) for action in range(rule.k))))
        if not history.steps:
            raise FormulaError(f"round {t}: the mixing gives no action a positive probability")
        for subject in (history, *history.steps):
            self.tracer.keep_values_of(subject)
        return Inputs(variables, values, Q, weights if Q else ()), history

    def _state_variables(self, t: int) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
        """Stored weights and memory have every sign that they can have had so far. The losses may have any."""
        rule, variables, values = self.rule, list(self.losses), list(self.losses)
        for index in range(rule.M, len(self.first_state)):
            sources, sign = [self.first_state[index]], 0
            if t > 1:
                sign = self.inputs(t - 1).state[index].sign
                sources = [GRAPH.add(*self.after(step).changes[index]) for step in self[t - 1].steps]
            sign = reduce(or_, (self._sign(source, sign or signs.POSITIVE) for source in sources), sign)
            variables.append(variable(("state", index), sign))
            is_memory = index >= rule.M * (2 if rule.stores_weights else 1)
            is_fixed = is_memory and len(set(sources)) == 1 and sources[0].is_constant
            values.append(sources[0] if is_fixed else variables[-1])
        return tuple(variables), tuple(values)

    def _sign(self, node: Node, wanted: signs.Sign) -> signs.Sign:
        return self.simplify.sign(node, wanted)

    def _is_on_simplex(self, weights: Sequence[Node]) -> bool:
        if any(self._sign(weight, signs.POSITIVE) != signs.POSITIVE for weight in weights):
            return False
        return "normalise" not in self.rule.variant.departs or self.simplify([GRAPH.sum(weights)])[0].node is ONE

    def _support(self, probability: Node) -> signs.Sign:
        """It is read from exact advice and signs, never from a number that may have underflowed."""
        return signs.ZERO if probability is ZERO else self._sign(probability, signs.POSITIVE)

    def _play(self, history: History, action: int) -> Play | None:
        P = history.P[action].node
        if not (sign := self._support(P)) & signs.POSITIVE:
            return None
        if sign == signs.POSITIVE:
            return Play(history, action, ONE, history.P[action])
        is_played = GRAPH.narrow(GRAPH.where(GRAPH.defined(P), GRAPH.where(P, ONE, ZERO), ZERO), signs.NONNEGATIVE)
        propensity = GRAPH.narrow(GRAPH.where(is_played, P, ONE), signs.POSITIVE)
        return Play(history, action, is_played, Number(GRAPH, propensity))
