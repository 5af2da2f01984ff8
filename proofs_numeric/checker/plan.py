"""What a walk computes in each round, as graphs that any arithmetic can evaluate.

The state of a history is its losses, then its running sums, then its probability if that is needed.
A level holds nothing but nodes and numbers, so it can be sent to another process.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Generic, NamedTuple

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.graph import GRAPH, ONE, ZERO, variable
from exp4_exact.arithmetic.node import Arithmetic, Node, V, variables
from exp4_exact.arithmetic.program import Program
from proofs_numeric.checker.goals import Floor
from proofs_numeric.checker.totals import Expectation
from proofs_numeric.rounds import Rounds, nodes_of

PROBABILITY = variable("probability", signs.ANYTHING)


class Probe(NamedTuple):
    """A site of one of the plan's floors. `action` has one entry, or none before the draw."""

    floor: int
    site: int
    action: tuple[int, ...]
    offset: Node
    varying: Node


class Move(NamedTuple):
    """What a branch adds to the state, in the two parts by which `merging` tells equal states."""

    varying: Hashable  # None if Q stays as it is, and the sums gain only constants.
    constants: tuple[Node, ...]
    reads_losses: bool  # Otherwise it is blind to a shift of all losses.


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
    shares: Mapping[int, Node]  # What this round adds to each of the plan's expectations.
    branches: tuple[Branch, ...]

    def nodes(self) -> list[Node]:
        probed = [node for probe in self.probes for node in (probe.offset, probe.varying)]
        return [*self.weights, *probed, *self.shares.values(), *(n for branch in self.branches for n in branch.state)]


class Plan:
    """`plan[t]` is round t's level. `floors` maps each floor to the indices of the sites that are wanted."""

    def __init__(
        self,
        rounds: Rounds,
        floors: Mapping[Floor, Iterable[int]],
        expectations: Sequence[Expectation] = (),
        *,
        with_probability: bool = False,
        depth: int = 0,
    ):
        self.rounds, self.floors, self.expectations = rounds, list(floors), expectations
        goals: list[Floor | Expectation] = [*floors, *expectations]
        self.sums = list(dict.fromkeys(each for goal in goals for each in goal.sums))
        self.with_probability = with_probability or bool(expectations)
        self._probes: dict[int, list[Probe]] = defaultdict(list)
        for number, (floor, indices) in enumerate(floors.items()):
            for index in indices:
                site = floor.sites[index]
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

    def _branches(self, t: int) -> tuple[Branch, ...]:
        rounds, steps = self.rounds, self.rounds[t].steps
        rounds.simplify([node for step in steps for node in (step.propensity.node, *nodes_of(step.L_tilde))])
        siblings: dict[tuple[tuple[Node, ...], Move], dict[int, Node]] = defaultdict(dict)
        for index, step in enumerate(steps):
            propensity, *losses = rounds.simplify([step.propensity.node, *nodes_of(step.L_tilde)])
            state = [GRAPH.add(before, loss.node) for before, loss in zip(rounds.losses, losses, strict=True)]
            state += [each.after(t, index) for each in self.sums]
            terms = [each.terms[t - 1][index] for each in self.sums]
            added = [node for formula in (*losses, *terms) for node in formula.terms]
            is_null = not added and len({loss.offset for loss in losses}) == 1
            move = Move(
                None if is_null else (rounds.weights(t), *(f.node for f in losses), *(f.terms for f in terms)),
                (
                    losses[0].offset,
                    *(GRAPH.sub(f.offset, s.bases[t - 1]) for f, s in zip(terms, self.sums, strict=True)),
                ),
                not set(rounds.losses).isdisjoint(variables(*added)),
            )
            siblings[tuple(state), move][step.A] = propensity.node
        return tuple(
            Branch(tuple(P), state + (GRAPH.mul(PROBABILITY, GRAPH.sum(P.values())),) * self.with_probability, move)
            for (state, move), P in siblings.items()
        )


class Outcome(NamedTuple, Generic[V]):
    """The values of a level's probes, of its shares, and of the state after each branch."""

    probed: list[V]
    shares: dict[int, V]
    children: list[list[V]]


class Stage(Generic[V]):
    """A level, ready to be evaluated many times in one arithmetic."""

    def __init__(self, level: Level, arithmetic: Arithmetic[V]):
        self.level = level
        self.offsets = [arithmetic.constant(probe.offset) for probe in level.probes]
        states = [node for branch in level.branches for node in branch.state]
        outputs = [*(probe.varying for probe in level.probes), *level.shares.values(), *states]
        self._weights = Program(level.state[: len(level.Q)], level.weights, arithmetic)
        self._rest = Program([*level.state, *level.Q], outputs, arithmetic)

    def __call__(self, state: Sequence[V]) -> Outcome[V]:
        level = self.level
        values = iter(self._rest([*state, *self._weights(state[: len(level.Q)])]))
        probed = list(islice(values, len(level.probes)))
        shares = {index: next(values) for index in level.shares}
        return Outcome(probed, shares, [list(islice(values, len(state))) for _ in level.branches])
