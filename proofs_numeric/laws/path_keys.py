"""Whole numbers that say exactly what the sums along a path are, where their terms are rational constants.

Equal enclosures are not equal values, so a walk in floats could never tell that two paths have the same
regret. But such a sum depends on the actions alone. Each sum is scaled to a whole number, and those are the
digits of one key in a mixed radix. The key is then itself a sum, of one entry of a table for each round.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proofs_numeric.checker.walk_summary import Block
from proofs_numeric.claims.rounds import Rounds


class PathKeys:
    """`terms[sum][t − 1][step]` must not be negative, as those of a running sum are not."""

    def __init__(self, terms: Sequence[Sequence[Sequence[Fraction]]], rounds: Rounds):
        table, place = np.zeros((rounds.n, rounds.rule.k), object), 1
        self._digits: list[tuple[int, int]] = []  # The radix of each, and the denominator of its sum.
        for rows in terms:
            denominator = lcm(*(term.denominator for row in rows for term in row))
            for t, row in enumerate(rows, 1):
                for action, term in zip(rounds.actions(t), row, strict=True):
                    table[t - 1, action] += place * int(term * denominator)
            radix = int(sum(map(max, rows)) * denominator) + 1
            self._digits.append((radix, denominator))
            place *= radix
        self._table = table.astype(np.int64) if place <= np.iinfo(np.int64).max else table
        self._last: tuple[Any, Any] = None, None

    def of(self, block: Block) -> NDArray[Any]:
        """For each row of a block of whole paths."""
        length = block.prefixes.shape[1]
        if self._last[0] is not block.prefixes:  # Blocks that follow one another share their prefixes.
            self._last = block.prefixes, self._table[np.arange(length), block.prefixes].sum(axis=1)
        keys: NDArray[Any] = self._last[1] + sum(self._table[t, a] for t, a in enumerate(block.suffix, length))
        return keys

    def sums(self, key: int) -> list[Fraction]:
        sums = []
        for radix, denominator in self._digits:
            key, digit = divmod(key, radix)
            sums.append(Fraction(digit, denominator))
        return sums
