"""A law from the walk in float enclosures, a block of paths at a time, in bounded memory.

Paths are grouped by their exact keys while they have those and the keys are few. Otherwise they are grouped
by the cells of a grid, which grows coarser whenever too many are occupied. How paths are grouped affects only
how much the law says: a group's enclosure is the hull of those of its paths, so it is true in any case.
"""

from __future__ import annotations

from bisect import bisect_left
from fractions import Fraction
from math import ceil, floor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.batch import Batch, Batched
from exp4_exact.arithmetic.enclosure import UNKNOWN, Enclosure, Real
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.writing.decimals import is_tight
from proofs_numeric.checker.float_walk import final_blocks
from proofs_numeric.checker.options import Options
from proofs_numeric.checker.walk_summary import Block
from proofs_numeric.laws.atoms import SHARP_DIGITS, Atom, Groups
from proofs_numeric.laws.path_keys import PathKeys
from proofs_numeric.laws.path_quantity import PathQuantity

CELL_EXPONENTS = range(-1000, 12)  # A cell is 2 to such a power wide.
LINEAR_RANGE = 64  # Beyond this, cells grow with the values, so that a heavy tail leaves some for the bulk.


class Tally(NamedTuple):
    """Groups of paths, with an entry for each in every array. `states` counts the final states in a group."""

    key: NDArray[Any]
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    least_mass: NDArray[np.float64]
    greatest_mass: NDArray[np.float64]
    states: NDArray[np.int64]
    is_certain: NDArray[np.bool_]
    is_blurred: NDArray[np.bool_]

    def joined(self, labels: NDArray[Any], batched: Batched) -> Tally:
        """One group for each label."""
        order = np.argsort(labels, kind="stable")
        starts = np.flatnonzero(np.append(True, labels[order][1:] != labels[order][:-1]))
        how = np.minimum, np.minimum, np.maximum, np.add, np.add, np.add, np.logical_or, np.logical_or
        sums = Tally(*(ufunc.reduceat(column[order], starts) for ufunc, column in zip(how, self, strict=True)))
        additions = int(np.diff(starts, append=len(labels)).max()) - 1
        mass = batched.settle(Batch(sums.least_mass, sums.greatest_mass, signs.NONNEGATIVE, additions))
        return sums._replace(least_mass=mass.lo, greatest_mass=mass.hi)

    def cells(self, exponent: int) -> NDArray[np.float64]:
        """The blurred groups have one cell to themselves."""
        positions = np.arcsinh(np.where(self.is_blurred, 0, self.low) / LINEAR_RANGE)
        return np.where(self.is_blurred, np.inf, np.floor(positions * 2.0**-exponent))


class FloatLaw:
    def __init__(self, quantity: PathQuantity, most_groups: int):
        self._quantity, self._most_groups, self._batched = quantity, most_groups, Batched()
        terms = quantity.rational_terms
        self._keys = None if terms is None else PathKeys(terms, quantity.transition.rounds)
        self._tally: Tally | None = None
        self._exponent = CELL_EXPONENTS[0]
        self._sign: signs.Sign = 0

    def walk(self, start: Block, options: Options, exact: Exact) -> tuple[Groups, Real]:
        """The groups and the mean, from a block with every history of one round."""
        batched, program = self._batched, self._quantity.program(self._batched)
        mean: Real = Fraction(0)
        for block in final_blocks(self._quantity.transition, start, options):
            size, state = len(block.prefixes), block.state
            if not len(rows := np.flatnonzero(state.is_reached.repeated(size).hi > 0)):
                continue
            value, mass, is_reached = (
                batched.settle(each).repeated(size)[rows]
                for each in (*program(state.sums), state.probability, state.is_reached)
            )
            if value.sign & signs.UNDEFINED:
                value = Batch.of(UNKNOWN).repeated(len(rows))
            mass = Batch(np.where(is_reached.lo > 0, mass.lo.clip(0, 1), 0), mass.hi.clip(0, 1), signs.NONNEGATIVE)
            self._sign |= value.sign
            mean = exact.add(mean, batched.enclosure(batched.total(batched.mul(mass, value))))
            ones = np.ones(len(rows), np.int64)
            keys = self._keys.of(block)[rows] if self._keys else ones
            self._absorb(Tally(keys, value.lo, value.hi, mass.lo, mass.hi, ones, is_reached.lo > 0, _is_blurred(value)))
        return self._groups(exact), mean

    def _absorb(self, paths: Tally) -> None:
        """A block is summed by itself first, so that the running totals go through few roundings."""
        tally = self._regrouped(paths)
        if self._tally is not None:
            tally = self._regrouped(Tally(*map(np.concatenate, zip(self._tally, tally, strict=True))))
        if len(tally.key) > self._most_groups:
            self._keys, coarser = None, range(self._exponent, CELL_EXPONENTS.stop)
            index = bisect_left(
                coarser, True, key=lambda power: len(np.unique(tally.cells(power))) <= self._most_groups
            )
            self._exponent = coarser[min(index, len(coarser) - 1)]
            tally = self._regrouped(tally._replace(key=tally.states))
        self._tally = tally

    def _regrouped(self, tally: Tally) -> Tally:
        return tally.joined(tally.key if self._keys else tally.cells(self._exponent), self._batched)

    def _groups(self, exact: Exact) -> Groups:
        assert self._tally is not None
        groups, value_at = Groups([], []), self._quantity.exactly(exact)
        for key, low, high, least, greatest, states, is_certain, is_blurred in zip(*self._tally, strict=True):
            value: Real = Enclosure.of_floats(low, high, self._sign)
            if self._keys:
                value = exact.intersect(value, value_at(self._keys.sums(int(key))))
                is_blurred = not is_tight(value, SHARP_DIGITS)
            elif not is_blurred:
                value = _only_multiple(low, high, self._quantity.denominator, default=value)
            mass = Enclosure.of_floats(least, greatest, signs.POSITIVE if is_certain else signs.NONNEGATIVE)
            is_bin = isinstance(value, Enclosure) and not self._keys and bool(states > 1)
            (groups.blurred if is_blurred else groups.sharp).append(Atom(value, mass, is_bin))
        return groups


def _is_blurred(value: Batch) -> NDArray[np.bool_]:
    size = np.minimum(abs(value.lo), abs(value.hi)).clip(1, np.finfo(float).max)
    is_blurred: NDArray[np.bool_] = value.hi / 2 - value.lo / 2 > size * 10.0**-SHARP_DIGITS
    return is_blurred


def _only_multiple(low: float, high: float, denominator: int | None, default: Real) -> Real:
    """The multiple of 1/denominator between the two ends, if there is just one."""
    if denominator and (first := ceil(Fraction(low) * denominator)) == floor(Fraction(high) * denominator):
        return Fraction(first, denominator)
    return default
