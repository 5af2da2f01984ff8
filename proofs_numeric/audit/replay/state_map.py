"""A rule's update as a function of the state alone, with all that does not depend on the state computed beforehand."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.batch import Batch
from exp4_exact.arithmetic.graph import all_substituted, variable
from exp4_exact.arithmetic.node import Node, ordered
from exp4_exact.arithmetic.program import Program
from proofs_numeric.audit.logs.round_block import Array, Bounds
from proofs_numeric.audit.replay.derivatives import Gradients, SingleFloats, Sloped
from proofs_numeric.audit.replay.interval_formulas import BoundsFormula

SHARP_SUM = 1e-12


class StateMap:
    """The next coordinates, from the present ones and an update's *coefficients*."""

    def __init__(self, coordinates: Sequence[Node], coefficients: Sequence[Node], outputs: Sequence[Node]):
        self._coefficients, self._graph = coefficients, ([*coordinates, *coefficients], outputs)
        self.in_floats = Program(*self._graph, SingleFloats())
        self._arithmetic = Gradients()
        self._row_sum: Bounds | None = None

    def bounds(self, coordinates: Bounds, coefficients: Bounds) -> Bounds:
        return self._stacked([each.value for each in self._evaluated(coordinates, coefficients, None)], coordinates)

    def jacobian(self, coordinates: Bounds, coefficients: Bounds) -> Bounds:
        """At [end, next coordinate, present coordinate, update]."""
        size, count = coordinates.shape[1:]
        outputs = self._evaluated(coordinates, coefficients, np.eye(size)[..., None])
        zero = Batch(np.float64(0), np.float64(0))
        return self._stacked([each.gradient or zero for each in outputs], np.empty((2, size, size, count)))

    def row_sum(self, M: int, coordinates: Bounds, coefficients: Bounds) -> Bounds:
        """How far the next deficits shift when all the present ones shift by 1.

        For a rule that ignores scale it is a degree of homogeneity, the same at every point. These give one point.
        """
        if self._row_sum is None or not np.ptp(self._row_sum) < SHARP_SUM:
            point = (bounds.mean(0, keepdims=True).repeat(2, 0) for bounds in (coordinates, coefficients))
            self._row_sum = self.jacobian(*point)[:, 0, :M].sum(1)
        return self._row_sum

    @cached_property
    def _program(self) -> Program[Sloped]:
        return Program(*self._graph, self._arithmetic)

    def _evaluated(self, coordinates: Bounds, coefficients: Bounds, units: Array | None) -> list[Sloped]:
        state = [
            Sloped(Batch(*ends), None if units is None else Batch(units[j], units[j], signs.NONNEGATIVE))
            for j, ends in enumerate(coordinates.swapaxes(0, 1))
        ]
        given = zip(coefficients.swapaxes(0, 1), self._coefficients, strict=True)
        return self._program(state + [Sloped(Batch(lo, hi, node.sign)) for (lo, hi), node in given])

    def _stacked(self, batches: list[Batch], like: Array) -> Bounds:
        stacked = np.empty(like.shape)
        for index, batch in enumerate(map(self._arithmetic.bounds.settle, batches)):
            stacked[0, index], stacked[1, index] = batch.lo, batch.hi
        return stacked


class StateMaps:
    """Splits each action's update into its coefficients and its map. Most rules have one map for all actions."""

    def __init__(self, coordinates: Sequence[Node]):
        self._coordinates = coordinates
        self._maps: dict[tuple[Node, ...], StateMap] = {}

    def split(self, outputs: Sequence[Node]) -> tuple[BoundsFormula, StateMap]:
        dependent = set(self._coordinates)
        needed = list(outputs)
        for node in ordered(outputs, lambda node: node.is_constant):
            if not dependent.isdisjoint(node.args):
                dependent.add(node)
                needed += node.args
        free = list(dict.fromkeys(node for node in needed if node not in dependent and not node.is_constant))
        names = [variable(("coefficient", index), node.sign) for index, node in enumerate(free)]
        shared = tuple(all_substituted(outputs, dict(zip(free, names, strict=True))))
        if shared not in self._maps:
            self._maps[shared] = StateMap(self._coordinates, names, shared)
        return BoundsFormula(free), self._maps[shared]
