"""Instances in floats, many at a time: how they are drawn, changed, and made exact."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.random import Generator

from exp4_exact import Instance
from proofs_numeric.counterexamples.floats import Array
from proofs_numeric.counterexamples.shapes import Shape
from proofs_numeric.counterexamples.space import Space

NEGLIGIBLE = 1e-12  # Less of an expert's mass than this is taken for none.
OFF_THE_CORNER = 1e-6
LEAST_REAL_DIFFERENCE = 0.099  # A tenth, with room for rounding.
SHARE_OF_DISJOINT_ADVICE, SHARE_OF_ANY_RATE, SHARE_OF_RATE_MOVES = 0.25, 0.4, 0.25
SHORTEST_STEP = 3e-3
USUAL_RATES = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4)
PLAIN_NUMBERS = (1 / 2, 1 / 2, 1 / 3, 2 / 3, 1 / 4, 3 / 4, 1 / 10, 9 / 10)


@dataclass(frozen=True, eq=False)
class Drafts:
    """`table[d, t]` is a round of draft d: a row of rewards, then a row for each expert unless the advice is fixed."""

    space: Space
    shape: Shape
    table: Array
    eta: Array

    @classmethod
    def plain(cls, space: Space, shape: Shape, count: int, rng: Generator) -> Drafts:
        """Random instances such as one would try by hand: corners, small fractions, rounds that repeat."""
        size = (count, shape.n, 1 if space.advice else 1 + shape.M, shape.k)
        cornered = rng.random((*size[:3], 1)) < 2 * rng.random((count, 1, 1, 1))
        corners = np.eye(shape.k)[rng.integers(shape.k, size=size[:3])]
        corners[:, :, 0] = rng.random((count, shape.n, shape.k)) < rng.uniform(-0.1, 1.1, (count, 1, 1))
        table = np.where(cornered, corners, rng.choice((0, 0, 1, *PLAIN_NUMBERS), size))
        if not space.advice:  # The nearest thing to identity advice: experts who share out the actions.
            shared_out = (np.arange(shape.M)[:, None] - np.arange(shape.k)) % min(shape.k, shape.M) == 0
            table[rng.random(count) < SHARE_OF_DISJOINT_ADVICE, :, 1:] = shared_out
        # The chance that a round repeats the last one's rewards, or its advice. In a third of the drafts it is 1.
        steadiness = 1.5 * rng.random((count, 1, 1))
        for t in range(1, shape.n):
            for rows in slice(1), slice(1, None):
                table[:, t, rows] = np.where(
                    rng.random((count, 1, 1)) < steadiness, table[:, t - 1, rows], table[:, t, rows]
                )
        return cls(space, shape, table, rng.choice(USUAL_RATES, count)).repaired()

    @classmethod
    def varied(cls, space: Space, shape: Shape, count: int, rng: Generator) -> Drafts:
        """Plain ones after a random move, some with an η from anywhere in its range."""
        drafts = cls.plain(space, shape, count, rng)
        low, high = drafts._rates
        anywhere = low * (high / low) ** rng.random(count)
        return replace(drafts, eta=np.where(rng.random(count) < SHARE_OF_ANY_RATE, anywhere, drafts.eta)).mutated(rng)

    def __len__(self) -> int:
        return len(self.eta)

    def __getitem__(self, which: Any) -> Drafts:
        """Some of the drafts. A single one is still `Drafts`."""
        which = np.atleast_1d(which)
        return replace(self, table=self.table[which], eta=self.eta[which])

    @property
    def values(self) -> Array:
        """A column for each draft: η, and then the entries of its table."""
        return np.vstack([self.eta, self.table.reshape(len(self), -1).T])

    @property
    def is_trivial(self) -> Any:
        """Whether a round has next to nothing to learn: its rewards are nearly equal, or its experts do as well."""
        rewards, advice = self.table[:, :, :1], self.table[:, :, 1:]
        compared = rewards[:, :, 0] if self.space.advice else (advice * rewards).sum(axis=3)
        return (np.ptp(compared, axis=2) < LEAST_REAL_DIFFERENCE).any(axis=1)

    def where(self, is_kept: Any, others: Drafts) -> Drafts:
        table = np.where(is_kept[:, None, None, None], self.table, others.table)
        return replace(self, table=table, eta=np.where(is_kept, self.eta, others.eta))

    def mutated(self, rng: Generator) -> Drafts:
        """Each draft after one random move. Most moves act on one round, or alike on a stretch of rounds."""
        table, (count, n, rows, k), each = self.table, self.table.shape, (len(self), 1, 1, 1)

        def one_of(size: int, axis: int) -> Any:
            chosen = np.arange(size) == rng.integers(size, size=(count, 1))
            return np.expand_dims(chosen, tuple({1, 2, 3} - {axis}))

        start, end = np.sort(rng.integers(-n // 2, n + n // 2 + 1, (2, *each)).clip(0, n - 1), axis=0)
        t = np.arange(n)[:, None, None]
        stretch = np.where(rng.random(each) < 0.5, one_of(n, 1), (start <= t) & (t <= end))
        entry = stretch & one_of(rows, 2) & one_of(k, 3)
        column = stretch & (np.arange(rows)[:, None] >= min(1, rows - 1)) & one_of(k, 3)
        step, noise = SHORTEST_STEP ** rng.random(each), rng.normal(size=each)
        first, second = rng.permutation(count), rng.permutation(count)
        some_round = table[np.arange(count), rng.integers(n, size=count)][:, None]
        moves = [
            table + entry * step * noise,
            table + stretch * step * rng.normal(size=(count, 1, rows, k)),
            table * np.exp(3 * entry * noise),
            np.where(column, (table + step * (noise > 0)) * np.exp(noise), table),  # Every expert leans one way.
            np.where(entry, 0, table),
            np.where(entry, NEGLIGIBLE**-2, table),  # Once repaired: a reward of 1, or all of an expert's mass.
            np.where(stretch, some_round, table),
            np.where(stretch, table[first], table),
            table + np.sqrt(step) * (table[first] - table[second]),
            table,
        ]
        along_difference, rate_alone = len(moves) - 2, len(moves) - 1
        move = rng.integers(len(moves), size=count)
        drift = (move == along_difference) * np.sqrt(step.ravel()) * np.log(self.eta[first] / self.eta[second])
        drift += (
            ((move == rate_alone) | (rng.random(count) < SHARE_OF_RATE_MOVES))
            * 4
            * step.ravel()
            * rng.normal(size=count)
        )
        return replace(self, table=np.choose(move.reshape(each), moves), eta=self.eta * np.exp(drift)).repaired()

    def repaired(self) -> Drafts:
        """The nearest drafts that are instances, and in the space."""
        rewards, weights = self.table[:, :, :1].clip(0, 1), self.table[:, :, 1:].clip(0)
        weights = weights + (weights.sum(axis=3, keepdims=True) == 0)
        weights *= weights > NEGLIGIBLE * weights.sum(axis=3, keepdims=True)
        advice = weights / weights.sum(axis=3, keepdims=True)
        table = np.concatenate([rewards.round() if self.space.binary else rewards, advice], axis=2)
        return replace(self, table=table, eta=self.eta.clip(*self._rates))

    def on_grid(self, denominator: int, rng: Generator) -> Drafts:
        """Rounded, up or down at random, to multiples of 1/denominator. η keeps one significant digit."""
        table = rounded(self.table, denominator, rng.uniform(0.01, 0.99, (*self.table.shape[:3], 1)))
        unit = 10 ** np.floor(np.log10(self.eta))
        return replace(self, table=table, eta=np.round(self.eta / unit) * unit).repaired()

    def with_steady_advice(self, t: int = 0) -> Drafts:
        """With the advice of the round of that index in every round."""
        table = self.table.copy()
        table[:, :, 1:] = table[:, t : t + 1, 1:]
        return replace(self, table=table)

    def inside(self) -> Drafts:
        """The same, with no entry at 0 or 1."""
        return replace(self, table=self.table.clip(OFF_THE_CORNER, 1 - OFF_THE_CORNER)).repaired()

    def instance(self, **parameters: Any) -> Instance:
        """The first draft. Simple fractions come back exactly."""
        rounds = [[list(map(_fraction, row)) for row in rows] for rows in self.table[0].tolist()]
        advice = self.space.fixed_advice(self.shape) or [list(map(_distribution, rows[1:])) for rows in rounds]
        if self.space.rates:
            parameters["eta"] = min(max(_fraction(self.eta[0]), self.space.rates[0]), self.space.rates[1])
        return Instance([rows[0] for rows in rounds], advice, **parameters)

    @property
    def _rates(self) -> tuple[float, float]:
        low, high = self.space.rates or (1, 1)
        return float(low), float(high)


def rounded(rows: Array, denominator: int, lift: Any = 0.5) -> Array:
    """To multiples of 1/denominator. Advice is rounded by its running sums, so that it still sums to 1."""
    multiples: Array = np.diff(np.floor(np.cumsum(rows, axis=-1) * denominator + lift), prepend=0, axis=-1)
    multiples[..., 0, :] = np.floor(rows * denominator + lift)[..., 0, :]
    return multiples / denominator


def _fraction(value: float) -> Fraction:
    simple = Fraction(value).limit_denominator(10_000)
    return simple if abs(simple - value) <= 1e-14 * value else Fraction(f"{value:.12g}")


def _distribution(row: list[Fraction]) -> list[Fraction]:
    """The greatest entry makes up for rounding."""
    row[row.index(max(row))] += 1 - sum(row)
    return row
