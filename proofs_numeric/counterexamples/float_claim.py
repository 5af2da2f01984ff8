"""A claim in floats, on many instances and their paths at once.

Every array has a row for each history and a column for each instance. An action that an instance
does not support is played all the same, with probability 0, and what follows it is ignored.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from exp4_exact.arithmetic.graph import GRAPH, ZERO
from exp4_exact.arithmetic.node import Node, variables
from exp4_exact.arithmetic.program import Program
from exp4_exact.formula.condition import Relation
from proofs_numeric.claims.claim import Claim, Statement
from proofs_numeric.claims.path_variables import folds_in
from proofs_numeric.claims.rounds import Rounds
from proofs_numeric.counterexamples.floats import Array, Floats, Shaken


class Margins(NamedTuple):
    """Each statement's slack, and the size of its sides. `position` tells apart the statements of one place."""

    slack: Array
    size: Array
    is_strict: Any
    position: Any


class FloatClaim:
    def __init__(self, claim: Claim, rounds: Rounds, unknowns: Sequence[Node]):
        self.rounds, self.unknowns = rounds, list(unknowns)
        self.statements: dict[tuple[int | None, int | None], list[Statement]] = defaultdict(list)
        for statement in claim.statements(rounds):
            self.statements[statement.t, statement.action].append(statement)
        known = set(unknowns)
        found = [node for node in variables(*self.margins_at(None, None)) if node not in known]
        self.means = found if claim.scope == "instance" else []
        if self.means:
            found = [node for node in variables(*(mean.label.quantity for mean in self.means)) if node not in known]
        self.sums = found
        self.folds = folds_in(term for total in found for row in total.label.terms for term in row)

    def margins_at(self, t: int | None, action: int | None) -> list[Node]:
        return [node for statement in self.statements[t, action] for node in _margin(statement.relation)]

    @cached_property
    def plain(self) -> "Walk":
        return Walk(self, Floats())

    @cached_property
    def shaken(self) -> "Walk":
        return Walk(self, Shaken())


class Walk:
    """The model's programs in one arithmetic. Called with the values of the unknowns, a row for each."""

    def __init__(self, model: FloatClaim, floats: Floats):
        self._model, self._floats, self._rng = model, floats, np.random.default_rng(int(floats.greatest_exponent))
        rounds, unknowns = model.rounds, model.unknowns
        folded = [node for fold in model.folds for node in fold.variables]
        first = [*rounds.first_state, *(node for fold in model.folds for node in fold.first), *[ZERO] * len(model.sums)]
        self._start, self._programs = Program(unknowns, first, floats), []
        for t, history in enumerate(rounds, 1):
            inputs, outputs = rounds.inputs(t), model.margins_at(t, None)
            for index, step in enumerate(history.steps):
                outputs += [step.chance.node, *(GRAPH.add(*change) for change in rounds.after(step).changes)]
                outputs += [node for fold in model.folds for node in fold.after(t, index)]
                outputs += [GRAPH.add(total, total.label.terms[t - 1][index]) for total in model.sums]
                outputs += model.margins_at(t, step.A)
            weights = Program([*inputs.state, *unknowns], inputs.weights, floats)
            rest = Program([*inputs.state, *folded, *model.sums, *inputs.Q, *unknowns], outputs, floats)
            self._programs.append((weights, rest))
        self._quantities = Program([*model.sums, *unknowns], [mean.label.quantity for mean in model.means], floats)
        self._ending = Program([*(model.means or model.sums), *unknowns], model.margins_at(None, None), floats)

    def __call__(self, values: Array, width: int) -> Margins:
        """At most `width` histories are followed from one round to the next."""
        with np.errstate(all="ignore"):
            blocks = list(self._blocks(values, width))
        slack, size, is_strict, position = map(np.concatenate, zip(*blocks, strict=True))
        return Margins(slack, size, is_strict[:, None], position)

    def _blocks(self, values: Array, width: int) -> Iterator[Margins]:
        model, unknowns = self._model, list(values)
        times, count = self._floats.mul_undefined, values.shape[1]
        chance = np.ones((1, count))
        # The learner's own numbers, then the folds, then the sums.
        state = np.array([np.broadcast_to(first, chance.shape) for first in self._start(unknowns)])
        paths, path_rows = _sample_paths(model.rounds.n, width), np.zeros(width, int)
        yield Margins(np.full((1, count), np.inf), chance, np.array([False]), np.array([-1]))  # A claim may be empty.
        for t, (weights, program) in enumerate(self._programs, 1):
            learner, actions = state[: len(model.rounds.first_state)], model.rounds.actions(t)
            results = iter(program([*state, *weights([*learner, *unknowns]), *unknowns]))
            yield from _read(model.statements[t, None], results, chance)
            chances, states = [], np.empty((len(state), len(actions), *chance.shape))
            for index, action in enumerate(actions):
                chances.append(times(chance, next(results)))
                for after in states[:, index]:
                    after[...] = next(results)
                yield from _read(model.statements[t, action], results, chances[-1])
            path_rows += len(chance) * (paths[:, t - 1] * len(actions)).astype(int)
            chance, state = np.concatenate(chances), states.reshape(len(state), -1, count)
            if len(chance) > width and t < model.rounds.n:
                if model.means:
                    chance, state = self._resampled(chance, state, width)
                else:
                    kept, path_rows = np.unique(path_rows, return_inverse=True)
                    chance, state = chance[kept], state[:, kept]
        totals = list(state[len(state) - len(model.sums) :])
        if model.means:
            totals = [times(chance, quantity).sum(axis=0) for quantity in self._quantities([*totals, *unknowns])]
            chance = np.ones((1, count))
        yield from _read(model.statements[None, None], iter(self._ending([*totals, *unknowns])), chance)

    def _resampled(self, chance: Array, state: Array, width: int) -> tuple[Array, Array]:
        """Equally likely histories, taken at even steps through each instance's distribution."""
        rows, count = chance.shape
        columns, cumulative = np.arange(count), np.cumsum(np.nan_to_num(chance).clip(0) + 1e-300, axis=0)
        steps = (np.arange(width) + self._rng.uniform(0.01, 0.99)) / width
        found = np.searchsorted((cumulative / cumulative[-1] + columns).T.ravel(), steps[:, None] + columns)
        return np.tile(cumulative[-1] / width, (width, 1)), state[:, found % rows, columns]


def _sample_paths(n: int, count: int) -> Array:
    """Actions, as shares of the support. The paths that keep to one action come first, and a longer list adds more."""
    draws = np.random.default_rng(0).random((count, n, 2))
    draws[:4, 0, 0] = 0, 0.99, 0.3, 0.6
    switches = draws[:, :, 1] < (np.arange(count)[:, None] - 4) / 40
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
