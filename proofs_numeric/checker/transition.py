"""What a walk computes in each round, as graphs that any arithmetic can evaluate.

The state of a history is its losses, then its running sums, then its probability if that is needed.
A level holds nothing but nodes and numbers, so it can be sent to another process.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Generic, NamedTuple

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Real
from exp4_exact.arithmetic.graph import GRAPH, ONE, ROUGH, ZERO, variable
from exp4_exact.arithmetic.node import Arithmetic, Node, V, evaluate, variables
from exp4_exact.arithmetic.program import Program
from proofs_numeric.checker.running_sums import Expectation
from proofs_numeric.checker.slacks import SlackSet
from proofs_numeric.claims.rounds import Play, Rounds, nodes_of

PROBABILITY = variable("probability", signs.ANYTHING)


class Probe(NamedTuple):
    """A site of one of the transition's slack_sets. `action` has one entry, or none before the draw."""

    slack_set: int
    site: int
    action: tuple[int, ...]
    offset: Node
    varying: Node


class Move(NamedTuple):
    """What a branch adds to the state, in the two parts by which `merging` tells equal states."""

    varying: Hashable  # None if the losses stay as they are, and the sums gain only constants.
    constants: tuple[Node, ...]


class Branch(NamedTuple):
    """Actions that lead to one and the same state."""

    actions: tuple[int, ...]
    state: tuple[Node, ...]
    move: Move


@dataclass(frozen=True)
class Level:
    state: tuple[Node, ...]
    Q: tuple[Node, ...]
    weights: tuple[Node, ...]
    probes: tuple[Probe, ...]
    shares: Mapping[int, Node]  # What this round adds to each of the transition's expectations.
    branches: tuple[Branch, ...]

    def nodes(self) -> list[Node]:
        probed = [node for probe in self.probes for node in (probe.offset, probe.varying)]
        return [*self.weights, *probed, *self.shares.values(), *(n for branch in self.branches for n in branch.state)]


class Transition:
    """`transition[t]` is round t's level. `slack_sets` maps each slack_set to the indices of the sites that are wanted."""

    def __init__(
        self,
        rounds: Rounds,
        slack_sets: Mapping[SlackSet, Iterable[int]],
        expectations: Sequence[Expectation] = (),
        *,
        with_probability: bool = False,
        depth: int = 0,
    ):
        self.rounds, self.slack_sets, self.expectations = rounds, list(slack_sets), expectations
        goals: list[SlackSet | Expectation] = [*slack_sets, *expectations]
        self.sums = list(dict.fromkeys(each for goal in goals for each in goal.sums))
        self.with_probability = with_probability or bool(expectations)
        self._probes: dict[int, list[Probe]] = defaultdict(list)
        for number, (slack_set, indices) in enumerate(slack_sets.items()):
            for index in indices:
                site = slack_set.sites[index]
                action = () if site.action is None else (site.action,)
                self._probes[site.t].append(Probe(number, index, action, site.offset, site.varying))
        self.depth = max([depth, *self._probes, *(each.depth for each in expectations)])
        self._levels: dict[int, Level] = {}

    def start(self, arithmetic: Arithmetic[V]) -> list[V]:
        nothing_yet = [ZERO] * (self.rounds.rule.M + len(self.sums)) + [ONE] * self.with_probability
        return [arithmetic.constant(node) for node in nothing_yet]

    def __getitem__(self, t: int) -> Level:
        if t not in self._levels:
            rounds = self.rounds
            state = (*rounds.losses, *(each.variable for each in self.sums), *[PROBABILITY] * self.with_probability)
            integrands = enumerate(each.integrands[t - 1].terms for each in self.expectations)
            shares = {index: GRAPH.mul(PROBABILITY, GRAPH.sum(terms)) for index, terms in integrands if terms}
            branches = self._branches(t) if t < self.depth else ()
            self._levels[t] = Level(state, tuple(rounds.Q), rounds.weights(t), tuple(self._probes[t]), shares, branches)
        return self._levels[t]

    def leaves_below(self, t: int, enough: float = math.inf) -> int:
        """Of one history at the start of round t. The count stops once it is past `enough`."""
        leaves = len(self.rounds[max(self.depth, 1)].supported)
        while t < self.depth and leaves <= enough:
            leaves, t = leaves * len(self[t].branches), t + 1
        return leaves

    def _branches(self, t: int) -> tuple[Branch, ...]:
        rounds = self.rounds
        siblings: dict[tuple[tuple[Node, ...], Move], dict[int, Node]] = defaultdict(dict)
        for index, step in enumerate(rounds[t].steps):
            propensity, *losses = (each.node for each in rounds.simplify([step.propensity.node, *self._added(step)]))
            state = (*map(GRAPH.add, rounds.losses, losses), *(each.after(t, index) for each in self.sums))
            terms = [(each.terms[t - 1][index], each.bases[t - 1]) for each in self.sums]
            is_null = set(losses) == {ZERO} and not any(term.terms for term, _ in terms)
            move = Move(
                None if is_null else (rounds.weights(t), *losses, *(term.terms for term, _ in terms)),
                tuple(GRAPH.sub(term.offset, base) for term, base in terms),
            )
            siblings[state, move][step.A] = propensity
        return tuple(
            Branch(tuple(P), state + (GRAPH.mul(PROBABILITY, GRAPH.sum(P.values())),) * self.with_probability, move)
            for (state, move), P in siblings.items()
        )

    def _added(self, step: Play) -> tuple[Node, ...]:
        """What a step adds to the losses. Q is blind to a common shift, which would only swell the intervals."""
        if self._reads_losses or not all(node.is_defined for node in nodes_of(step.L_tilde)):
            return nodes_of(step.L_tilde)
        uniform: dict[Node, Real] = dict.fromkeys(self.rounds.Q, Fraction(1, len(self.rounds.Q)))
        least = min(step.L_tilde, key=lambda loss: ROUGH.enclose(evaluate(loss.node, ROUGH, uniform)).lo)
        return nodes_of(step.L_tilde - least)

    @cached_property
    def _reads_losses(self) -> bool:
        steps = [step for history in self.rounds for step in history.steps]
        terms = [term.node for each in self.sums for row in each.terms for term in row]
        terms += [integrand.node for each in self.expectations for integrand in each.integrands]
        probed = [probe.varying for probes in self._probes.values() for probe in probes]
        algorithm = [node for step in steps for node in (step.propensity.node, *nodes_of(step.X_tilde))]
        return not set(self.rounds.losses).isdisjoint(variables(*terms, *probed, *algorithm))


class LevelValues(NamedTuple, Generic[V]):
    """The values of a level's probes, of its shares, and of the state after each branch."""

    probed: list[V]
    shares: dict[int, V]
    children: list[list[V]]


class CompiledLevel(Generic[V]):
    """A level, ready to be evaluated many times in one arithmetic."""

    def __init__(self, level: Level, arithmetic: Arithmetic[V]):
        self.level = level
        self.offsets = [arithmetic.constant(probe.offset) for probe in level.probes]
        states = [node for branch in level.branches for node in branch.state]
        outputs = [*(probe.varying for probe in level.probes), *level.shares.values(), *states]
        self._weights = Program(level.state[: len(level.Q)], level.weights, arithmetic)
        self._rest = Program([*level.state, *level.Q], outputs, arithmetic)

    def __call__(self, state: Sequence[V]) -> LevelValues[V]:
        level = self.level
        values = iter(self._rest([*state, *self._weights(state[: len(level.Q)])]))
        probed = list(islice(values, len(level.probes)))
        shares = {index: next(values) for index in level.shares}
        return LevelValues(probed, shares, [list(islice(values, len(state))) for _ in level.branches])
