"""What a claim about a path, or about the whole instance, gets to work with.

A sum over rounds and an expectation over paths are not computed here. Each becomes a variable
whose name says what it stands for, and the checker finds its values.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import chain
from operator import or_
from typing import Any

from exp4_exact import FormulaError, Number, Vector, dot, maximum, number
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.graph import GRAPH, variable
from exp4_exact.arithmetic.node import Node, variables
from exp4_exact.round import Setting
from proofs_numeric.claims.rounds import History, Play, Rounds, as_numbers, may_remember, nodes_of
from proofs_numeric.user_code import LocatedError


class NeedsConstantRate(LocatedError):
    """A claim speaks of the one η, or γ, of a run in which it changes from round to round."""


@dataclass(frozen=True)
class Sum:
    """Σ_t of a term along a path. `terms[t − 1]` has the term for each supported action of round t."""

    terms: tuple[tuple[Node, ...], ...]

    def variable(self) -> Node:
        each_round = (reduce(or_, (term.sign for term in terms)) for terms in self.terms)
        return variable(self, reduce(lambda a, b: signs.ADD[a][b], each_round))


@dataclass(frozen=True)
class Mean:
    """The expectation over paths of a formula in sums."""

    quantity: Node

    def variable(self) -> Node:
        sign = self.quantity.sign
        return self.quantity if self.quantity.is_constant else variable(self, signs.ADD[sign][sign])


@dataclass(frozen=True)
class Given:
    """A reward, an entry of advice or η that a search leaves open. It is the same on every path."""

    place: Hashable


class Facts:
    """What is fixed before anything is drawn. `rewards[0]` and `advice[0]` are round 1's."""

    def __init__(self, rounds: Rounds):
        self._rounds = rounds
        self.rewards, self.advice = rounds.rewards, rounds.advice
        self.n, self.k, self.M = number(rounds.n), number(rounds.rule.k), number(rounds.rule.M)
        self.actions, self.experts = range(rounds.rule.k), range(rounds.rule.M)

    @cached_property
    def eta(self) -> Number:
        return self._constant("eta")

    @cached_property
    def gamma(self) -> Number:
        return self._constant("gamma")

    @cached_property
    def delta(self) -> Number:
        return self._constant("delta")

    def _constant(self, name: str) -> Number:
        first, *later = (getattr(Setting(self._rounds.rule, t), name) for t in range(1, self._rounds.n + 1))
        if any(value.node is not first.node for value in later) or (name == "eta" and self._rounds.rule.is_schedule):
            raise NeedsConstantRate(f"it is stated for a constant {name}, and this one changes with the round")
        constant: Number = first
        return constant


class Path(Facts):
    """Any one action path."""

    def sum(self, term: Callable[[Play], Any]) -> Any:
        """Σ_t term(round t). The term is a number or a vector."""

        def in_round(history: History) -> Sequence[Number | Vector]:
            return history.for_each_step(lambda step: as_numbers(term(step)))

        table = list(map(in_round, self._rounds))
        first = table[0][0]
        if may_remember(term):
            self._rounds.refuse_memory(nodes_of(*chain(*table)), lambda history: nodes_of(*in_round(history)))
        entries = [list(map(nodes_of, row)) for row in table]
        if any(len(nodes) != len(nodes_of(first)) for row in entries for nodes in row):
            raise FormulaError("the term of a sum must have the same number of entries in every round")
        sums = [Sum(terms).variable() for terms in zip(*(zip(*row, strict=True) for row in entries), strict=True)]
        return _shaped_like(first, sums)

    @cached_property
    def final_Q(self) -> Vector:
        """The weights after the last round."""
        final: Vector = self.sum(lambda r: r.next_Q if int(r.t) == int(r.n) else 0 * r.Q)
        return final


class Game(Facts):
    """The instance, with the algorithm playing it."""

    def expect(self, quantity: Callable[[Path], Any]) -> Any:
        """E[quantity], over all paths. It is a function of the path, to a number or a vector."""
        value = as_numbers(quantity(Path(self._rounds)))
        if any(isinstance(node.label, Mean) for node in variables(*nodes_of(value))):
            raise FormulaError("an expectation cannot stand inside another; write E[(S − E S)²] as E[S²] − (E S)²")
        require_only(Sum, nodes_of(value))
        return _shaped_like(value, [Mean(node).variable() for node in nodes_of(value)])

    @cached_property
    def expert_rewards(self) -> Vector:
        """Σ_t ⟨E(t)_m, x_t⟩, for each expert m."""
        rounds = list(zip(self.advice, self.rewards, strict=True))
        return Vector(sum(dot(advice[m], x) for advice, x in rounds) for m in self.experts)

    @cached_property
    def regret(self) -> Number:
        """R_n."""
        regret: Number = maximum(self.expert_rewards) - self.expect(lambda path: path.sum(lambda r: r.X))
        return regret


def require_only(kind: type, nodes: Sequence[Node]) -> None:
    if not all(isinstance(node.label, (kind, Given)) for node in variables(*nodes)):
        raise FormulaError("a number that depends on the round or the path was used outside its sum(…) or expect(…)")


def _shaped_like(model: Number | Vector, nodes: Sequence[Node]) -> Number | Vector:
    numbers = [Number(GRAPH, node) for node in nodes]
    return Vector(numbers) if isinstance(model, Vector) else numbers[0]
