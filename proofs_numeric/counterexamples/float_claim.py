"""A claim in floats, on many instances and their paths at once.

Every array has a row for each history and a column for each instance. An action that an instance
does not support is played all the same, with probability 0, and what follows it is ignored.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from exp4_exact.arithmetic.graph import GRAPH, ZERO
from exp4_exact.arithmetic.node import Node, variables
from exp4_exact.arithmetic.program import Program
from exp4_exact.formula.condition import Relation
from proofs_numeric.claims.claim import Claim, NothingClaimed, Statement
from proofs_numeric.claims.path_variables import folds_in
from proofs_numeric.claims.rounds import Rounds
from proofs_numeric.counterexamples.floats import Array, Floats, Shaken

STEADY_ACTIONS = (0, 0.99, 0.3, 0.6)
PATHS_UNTIL_ALWAYS_SWITCHING = 40
GOLDEN_RATIO = (1 + 5**0.5) / 2  # Its multiples spread evenly, so the errors of successive samples tend to cancel.


class Margins(NamedTuple):
    """A row for each statement at each history: its slack, and |lhs| + |rhs|.

    `position` says which it is of the statements that the claim makes at that history.
    """

    slack: Array
    size: Array
    is_strict: Any
    position: Any


class FloatClaim:
    """A traced claim. `means` are the expectations that it reads, and `sums` the sums along a path."""

    def __init__(self, claim: Claim, rounds: Rounds, unknowns: Sequence[Node]):
        self.rounds, self.unknowns = rounds, list(unknowns)
        self.statements: dict[tuple[int | None, int | None], list[Statement]] = defaultdict(list)
        with suppress(NothingClaimed):  # Other instances may give it something to say.
            for statement in claim.statements(rounds):
                self.statements[statement.t, statement.action].append(statement)
        known = set(unknowns)
        found = [node for node in variables(*self.margins_at(None, None)) if node not in known]
        self.means = found if claim.scope == "instance" else []
        if self.means:
            found = [node for node in variables(*(mean.label.quantity for mean in self.means)) if node not in known]
        self.sums = found
        self.folds = folds_in(term for total in found for row in total.label.terms for term in row)

    @property
    def asks_for_values(self) -> bool:
        """Whether the claim or the algorithm has asked what a trace with unknowns cannot tell it truly."""
        tracers = filter(None, [self.rounds.tracer, self.rounds.rule.tracer])
        asked = (each for tracer in tracers for each in tracer.answers)
        return any(answer is None if isinstance(query, Node) else "supported" in query for query, answer in asked)

    def margins_at(self, t: int | None, action: int | None) -> list[Node]:
        return [node for statement in self.statements[t, action] for node in _margin(statement.relation)]

    @cached_property
    def plain(self) -> "FloatWalk":
        return FloatWalk(self, Floats())

    @cached_property
    def shaken(self) -> "FloatWalk":
        return FloatWalk(self, Shaken())


class FloatWalk:
    """A claim's rounds as programs in one arithmetic."""

    def __init__(self, claim: FloatClaim, floats: Floats):
        self._claim, self._floats = claim, floats
        rounds, unknowns = claim.rounds, claim.unknowns
        folded = [node for fold in claim.folds for node in fold.variables]
        first = [*rounds.first_state, *(node for fold in claim.folds for node in fold.first), *[ZERO] * len(claim.sums)]
        self._start, self._programs = Program(unknowns, first, floats), []
        for t, history in enumerate(rounds, 1):
            inputs, outputs = rounds.inputs(t), claim.margins_at(t, None)
            for index, step in enumerate(history.steps):
                outputs += [step.chance.node, *(GRAPH.add(*change) for change in rounds.after(step).changes)]
                outputs += [node for fold in claim.folds for node in fold.after(t, index)]
                outputs += [GRAPH.add(total, total.label.terms[t - 1][index]) for total in claim.sums]
                outputs += claim.margins_at(t, step.A)
            weights = Program([*inputs.state, *unknowns], inputs.weights, floats)
            rest = Program([*inputs.state, *folded, *claim.sums, *inputs.Q, *unknowns], outputs, floats)
            self._programs.append((weights, rest))
        self._quantities = Program([*claim.sums, *unknowns], [mean.label.quantity for mean in claim.means], floats)
        self._ending = Program([*(claim.means or claim.sums), *unknowns], claim.margins_at(None, None), floats)

    def __call__(self, values: Array, width: int, seed: int) -> Margins:
        """`values` has a row for each unknown. At most `width` histories are followed from one round to the next."""
        self._floats.reseed(seed)
        with np.errstate(all="ignore"):
            blocks = list(self._blocks(values, width, seed))
        slack, size, is_strict, position = map(np.concatenate, zip(*blocks, strict=True))
        return Margins(slack, size, is_strict[:, None], position)

    def _blocks(self, values: Array, width: int, seed: int) -> Iterator[Margins]:
        claim, unknowns = self._claim, list(values)
        times, count = self._floats.mul_undefined, values.shape[1]
        chance = np.ones((1, count))
        # The learner's own numbers, then the folds, then the sums.
        state = np.array([np.broadcast_to(first, chance.shape) for first in self._start(unknowns)])
        paths, path_rows = _sample_paths(claim.rounds.n, width), np.zeros(width, int)
        yield Margins(np.full((1, count), np.inf), chance, np.array([False]), np.array([-1]))  # A claim may be empty.
        for t, (weights, program) in enumerate(self._programs, 1):
            learner, actions = state[: len(claim.rounds.first_state)], claim.rounds.actions(t)
            results = iter(program([*state, *weights([*learner, *unknowns]), *unknowns]))
            yield from _read(claim.statements[t, None], results, chance)
            chances, states = [], np.empty((len(state), len(actions), *chance.shape))
            for index, action in enumerate(actions):
                chances.append(times(chance, next(results)))
                for after in states[:, index]:
                    after[...] = next(results)
                yield from _read(claim.statements[t, action], results, chances[-1])
            path_rows += len(chance) * (paths[:, t - 1] * len(actions)).astype(int)
            chance, state = np.concatenate(chances), states.reshape(len(state), -1, count)
            if len(chance) > width and t < claim.rounds.n:
                if claim.means:
                    chance, state = _resampled(chance, state, width, (seed + t) * GOLDEN_RATIO % 1)
                else:
                    kept, path_rows = np.unique(path_rows, return_inverse=True)
                    chance, state = chance[kept], state[:, kept]
        totals = list(state[len(state) - len(claim.sums) :])
        if claim.means:
            totals = [times(chance, quantity).sum(axis=0) for quantity in self._quantities([*totals, *unknowns])]
            chance = np.ones((1, count))
        yield from _read(claim.statements[None, None], iter(self._ending([*totals, *unknowns])), chance)


def _resampled(chance: Array, state: Array, width: int, first_step: float) -> tuple[Array, Array]:
    """`width` equally likely histories, taken at even steps through each instance's distribution."""
    rows, count = chance.shape
    columns, cumulative = np.arange(count), np.cumsum(np.nan_to_num(chance).clip(0) + np.finfo(float).tiny, axis=0)
    steps = (np.arange(width) + first_step) / width
    # Each instance is shifted by its own index, so that one sorted array serves them all.
    found = np.searchsorted((cumulative / cumulative[-1] + columns).T.ravel(), steps[:, None] + columns)
    return np.tile(cumulative[-1] / width, (width, 1)), state[:, found % rows, columns]


@lru_cache(maxsize=64)
def _sample_paths(n: int, count: int) -> Array:
    """A row for each path. An action is a number from 0 to 1: its place among the round's actions.

    The first paths keep to one action, and later ones switch ever more often. A longer list starts with a shorter.
    """
    draws = np.random.default_rng(0).random((count, n, 2))
    draws[: len(STEADY_ACTIONS), 0, 0] = STEADY_ACTIONS
    switches = draws[:, :, 1] < (np.arange(count)[:, None] - len(STEADY_ACTIONS)) / PATHS_UNTIL_ALWAYS_SWITCHING
    paths: Array = np.take_along_axis(draws[:, :, 0], np.maximum.accumulate(switches * np.arange(n), axis=1), axis=1)
    return paths


def _read(statements: Sequence[Statement], results: Iterator[Array], chance: Array) -> Iterator[Margins]:
    is_reached, rows = chance != 0, len(chance)
    for position, statement in enumerate(statements):
        slack, size = np.where(is_reached, next(results), np.inf), np.where(is_reached, next(results), 1)
        yield Margins(slack, size, np.full(rows, statement.relation.kind in ("<", ">")), np.full(rows, position))


def _margin(relation: Relation) -> tuple[Node, Node]:
    size = abs(relation.lhs) + abs(relation.rhs)
    slack = {"==": -abs(relation.slack), "finite": size + 1}.get(relation.kind, relation.slack)
    return slack.node, size.node
