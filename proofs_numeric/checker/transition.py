"""What a walk computes in each round, as graphs that any arithmetic can evaluate.

A level holds nothing but nodes and numbers, so it can be sent to another process.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Enclosure, Real
from exp4_exact.arithmetic.graph import GRAPH, ONE, ROUGH, ZERO, all_substituted, variable
from exp4_exact.arithmetic.node import Arithmetic, Node, V, evaluate, variables
from exp4_exact.arithmetic.program import Program
from exp4_exact.formula.number_or_vector import nodes_of, vector_of
from exp4_exact.round import behind_leader
from proofs_numeric.checker.running_sums import Expectation, RunningSum
from proofs_numeric.checker.slacks import SlackSet
from proofs_numeric.claims.history_and_round import Play
from proofs_numeric.claims.path_variables import folds_in
from proofs_numeric.claims.rounds import Change, Rounds

W = TypeVar("W")

PROBABILITY = variable("probability", signs.ANYTHING)
IS_REACHED = variable("is reached", signs.NONNEGATIVE)


class WalkState(NamedTuple, Generic[V]):
    """All that a walk knows of a history. `is_reached` is 1, or 0 for a sequence of actions that is no history."""

    learner: Sequence[V]
    folds: Sequence[V]
    sums: Sequence[V]
    probability: V
    is_reached: V

    def flat(self) -> list[V]:
        return [*self.learner, *self.folds, *self.sums, self.probability, self.is_reached]

    def filled(self, values: Iterator[W]) -> WalkState[W]:
        """A state of the same shape, from values in the order of `flat`."""
        learner, folds, sums = (tuple(islice(values, len(part))) for part in (self.learner, self.folds, self.sums))
        return WalkState(learner, folds, sums, next(values), next(values))

    def mapped(self, function: Callable[[V], W]) -> WalkState[W]:
        return self.filled(map(function, self.flat()))


class Probe(NamedTuple):
    """A site of one of the sets of slacks. `action` has one entry, or none before the draw."""

    slack_set: int
    site: int
    action: tuple[int, ...]
    offset: Node
    varying: Node
    is_reached: Node


class Branch(NamedTuple):
    """Actions that lead to one and the same state."""

    actions: tuple[int, ...]
    state: WalkState[Node]


class Move(NamedTuple):
    """What a branch does to the state, in the two parts by which `merging` tells equal states."""

    varying: Hashable  # None if nothing changes but the sums, and those only by constants.
    constants: tuple[Node, ...]


@dataclass(frozen=True)
class Level:
    state: WalkState[Node]
    Q: tuple[Node, ...]
    weights: tuple[Node, ...]
    probes: tuple[Probe, ...]
    shares: Mapping[int, Node]  # What this round adds to each expectation.
    branches: tuple[Branch, ...]

    def outputs(self) -> list[Node]:
        probed = [node for probe in self.probes for node in (probe.varying, probe.is_reached)]
        return [*probed, *self.shares.values(), *(node for branch in self.branches for node in branch.state.flat())]


class Transition:
    """`transition[t]` is round t's level. `slack_sets` maps each set to the indices of the sites that are wanted."""

    def __init__(
        self,
        rounds: Rounds,
        slack_sets: Mapping[SlackSet, Iterable[int]],
        expectations: Sequence[Expectation] = (),
        *,
        sums: Sequence[RunningSum] = (),
        with_probability: bool = False,
        depth: int = 0,
    ):
        self.rounds, self.slack_sets, self.expectations = rounds, list(slack_sets), expectations
        goals: list[SlackSet | Expectation] = [*slack_sets, *expectations]
        self.sums = list(dict.fromkeys([*sums, *(each for goal in goals for each in goal.sums)]))
        self.with_probability = with_probability or bool(expectations)
        self._is_reached = IS_REACHED if rounds.has_gaps else ONE
        self._probes: dict[int, list[Probe]] = defaultdict(list)
        for number, (slack_set, indices) in enumerate(slack_sets.items()):
            for index in indices:
                site = slack_set.sites[index]
                action, is_reached = () if site.action is None else (site.action,), self._reached_if(site.is_played)
                self._probes[site.t].append(Probe(number, index, action, site.offset, site.varying, is_reached))
        self.depth = max([depth, *self._probes, *(each.depth for each in expectations)])
        self._terms = [term.node for each in self.sums for row in each.terms for term in row]
        self._terms += [integrand.node for each in expectations for integrand in each.integrands]
        self.folds = folds_in(self._terms)
        self._levels: dict[int, tuple[Level, list[Move]]] = {}

    def start(self, arithmetic: Arithmetic[V]) -> WalkState[V]:
        folds = [node for fold in self.folds for node in fold.first]
        return WalkState(self.rounds.first_state, folds, [ZERO] * len(self.sums), ONE, ONE).mapped(arithmetic.constant)

    def __getitem__(self, t: int) -> Level:
        if t not in self._levels:
            inputs, folds = self.rounds.inputs(t), [node for fold in self.folds for node in fold.variables]
            state = WalkState(inputs.state, folds, [each.variable for each in self.sums], PROBABILITY, IS_REACHED)
            integrands = enumerate(each.integrands[t - 1].terms for each in self.expectations)
            shares = {index: GRAPH.mul(PROBABILITY, GRAPH.sum(terms)) for index, terms in integrands if terms}
            branches = self._branches(t, state) if t < self.depth else {}
            level = Level(state, inputs.Q, inputs.weights, tuple(self._probes[t]), shares, tuple(branches))
            self._levels[t] = level, list(branches.values())
        return self._levels[t][0]

    def without_shift(self, t: int) -> Level:
        """Round t's level, with weights that are not taken relative to the leader's. Only towers need them so."""
        level, rule, losses = self[t], self.rounds.rule, self.rounds.losses
        if rule.stores_weights or not rule.ignores_scale:
            return level
        gaps = nodes_of(behind_leader(vector_of(losses)))
        return replace(level, weights=tuple(all_substituted(level.weights, dict(zip(gaps, losses, strict=True)))))

    def moves(self, t: int) -> list[Move]:
        """One for each branch of round t."""
        self[t]
        return self._levels[t][1]

    def leaves_below(self, t: int, enough: float = math.inf) -> int:
        """Of one history at the start of round t. The count stops once it is past `enough`."""
        leaves = len(self.rounds[max(self.depth, 1)].steps) if self.depth <= self.rounds.n else 1
        while t < self.depth and leaves <= enough:
            leaves, t = leaves * len(self[t].branches), t + 1
        return leaves

    def _reached_if(self, condition: Node) -> Node:
        return GRAPH.where(condition, self._is_reached, ZERO)

    def _branches(self, t: int, before: WalkState[Node]) -> dict[Branch, Move]:
        rounds = self.rounds
        # A memory that is the same at every history is a constant of the next round, and need not be carried.
        is_carried = [not value.is_constant for value in rounds.inputs(min(t + 1, rounds.n)).values]
        siblings: dict[tuple[WalkState[Node], Move], dict[int, Node]] = defaultdict(dict)
        for index, step in enumerate(rounds[t].steps):
            changes = self._changes(step)
            chance, *added = (each.node for each in rounds.forms([step.chance.node, *(c.added for c in changes)]))
            numbers = zip(before.learner, changes, added, is_carried, strict=True)
            learner = tuple(GRAPH.add(change.kept, more) if carry else own for own, change, more, carry in numbers)
            folds = tuple(node for fold in self.folds for node in fold.after(t, index))
            sums, is_reached = tuple(each.after(t, index) for each in self.sums), rounds.after(step).is_reached
            terms = [(each.terms[t - 1][index], each.bases[t - 1]) for each in self.sums]
            afterwards = zip((*before.learner, *before.folds), (*learner, *folds), strict=True)
            changed = tuple((place, new) for place, (old, new) in enumerate(afterwards) if new is not old)
            is_null = not changed and is_reached is ONE and not any(term.terms for term, _ in terms)
            varying = (rounds.inputs(t).weights, changed, is_reached, *(term.terms for term, _ in terms))
            move = Move(None if is_null else varying, tuple(GRAPH.sub(term.offset, base) for term, base in terms))
            siblings[WalkState(learner, folds, sums, ONE, self._reached_if(is_reached)), move][step.A] = chance
        return {
            Branch(tuple(chances), state._replace(probability=self._probability_after(chances.values()))): move
            for (state, move), chances in siblings.items()
        }

    def _probability_after(self, chances: Iterable[Node]) -> Node:
        return GRAPH.mul(PROBABILITY, GRAPH.sum(chances)) if self.with_probability else ONE

    def _changes(self, step: Play) -> Sequence[Change]:
        """A shift that is common to all losses would only swell the intervals, so it is left out if it may be."""
        changes, M = self.rounds.after(step).changes, self.rounds.rule.M
        if not self._may_shift_losses or any(change.kept is ZERO for change in changes[:M]):
            return changes
        added, Q = [change.added for change in changes[:M]], set(self.rounds.inputs(int(step.t)).Q)
        typical: dict[Node, Real] = {
            node: Fraction(1, M) if node in Q else Enclosure.of_floats(-math.inf, math.inf, node.sign)
            for node in variables(*added)
        }
        least = min(added, key=lambda node: ROUGH.enclose(evaluate(node, ROUGH, typical)).lo)
        return [*(Change(kept, GRAPH.sub(more, least)) for kept, more in changes[:M]), *changes[M:]]

    @cached_property
    def _may_shift_losses(self) -> bool:
        """Only if nothing reads the losses but the weights, and those are proved to ignore a common factor."""
        rounds, rule = self.rounds, self.rounds.rule
        nodes = [*self._terms, *(probe.varying for probes in self._probes.values() for probe in probes)]
        nodes += [node for fold in self.folds for row in fold.updates for update in row for node in update]
        has_own_Q = all(rounds.inputs(t).Q for t in range(1, rounds.n + 1))
        is_read = rule.may_read("losses") or not has_own_Q or not set(rounds.losses).isdisjoint(variables(*nodes))
        return rule.ignores_scale and not is_read


class LevelValues(NamedTuple, Generic[V]):
    """For each probe its `varying` and its `is_reached`; the shares; and the state after each branch."""

    probed: list[tuple[V, V]]
    shares: dict[int, V]
    children: list[WalkState[V]]


class CompiledLevel(Generic[V]):
    """A level, ready to be evaluated many times in one arithmetic."""

    def __init__(self, level: Level, arithmetic: Arithmetic[V]):
        self.level = level
        self.offsets = [arithmetic.constant(probe.offset) for probe in level.probes]
        self._weights = Program(level.state.learner, level.weights, arithmetic)
        self._rest = Program([*level.state.flat(), *level.Q], level.outputs(), arithmetic)

    def __call__(self, state: WalkState[V]) -> LevelValues[V]:
        level = self.level
        values = iter(self._rest([*state.flat(), *self._weights(state.learner)]))
        probed = [(next(values), next(values)) for _ in level.probes]
        shares = {index: next(values) for index in level.shares}
        return LevelValues(probed, shares, [state.filled(values) for _ in level.branches])
