"""Making a draft easy to read: fewer rounds, actions and experts, and then simple fractions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from proofs_numeric.counterexamples.climbing import Candidate, best_of, climb
from proofs_numeric.counterexamples.drafts import Drafts
from proofs_numeric.counterexamples.floats import Array
from proofs_numeric.counterexamples.scoring import DOUBT, Measure, Scorer
from proofs_numeric.counterexamples.task import Task

FirstFit: TypeAlias = Callable[[Drafts], int | None]
"""Which of these drafts is the first that would do as well, if any."""

DENOMINATORS = (1, 2, 3, 4, 5, 6, 8, 10, 20, 50, 100, 1_000, 10_000, 10**6)
PLAIN_RATES = [1, *(rate for q in (2, 4, 3, 5, 10, 20, 100, 1_000) for rate in (1 / q, q))]


def smallest(task: Task, lead: Candidate, is_late: Callable[[], bool]) -> Candidate:
    """Drop a round, an action or an expert, and climb from what is left, for as long as that still looks false."""
    rng = np.random.default_rng(task.seed)
    for starts in _reductions(lead.draft):
        scorer = Scorer.of(task, starts.shape)
        for floor in 1e-6, None:
            if is_late():
                return lead
            if (found := best_of(scorer, starts)).score >= DOUBT:
                found = best_of(scorer, climb(scorer, starts, Measure(floor), rng)[0][0])
            if found.score < DOUBT:
                return smallest(task, found, is_late)
    return lead


def simplest(draft: Drafts, first_fit: FirstFit) -> Drafts:
    """Make each number as simple as it can be, given the others, until none changes."""

    def adopt(tables: Array | list[Array], rates: list[float] | None = None) -> None:
        """Take the first option that fits. Those after the draft itself are no simpler than it."""
        nonlocal draft
        table = np.broadcast_to(tables, (len(rates or tables), *draft.table.shape[1:]))
        options = replace(draft, table=table, eta=np.resize(rates or draft.eta, len(table))).repaired()
        same = np.isclose(options.table, draft.table, 1e-14, 0).all(axis=(1, 2, 3)) & (options.eta == draft.eta)
        count = int(same.argmax()) if same.any() else len(options)
        if count and (index := first_fit(options[np.arange(count)])) is not None:
            draft = options[index]

    for _ in range(3):
        before = draft
        adopt([_rounded(draft.table[0], denominator) for denominator in DENOMINATORS[:2]])
        adopt(draft.table, PLAIN_RATES + [_near(draft.eta[0], q) for q in DENOMINATORS])
        for t, row in np.ndindex(draft.table.shape[1:3]):
            adopt([_with(draft.table[0], (t, row), option) for option in _simpler_rows(draft.table[0, t], row)])
        for t, i in np.ndindex(draft.shape.n, draft.shape.k):
            reward = draft.table[0, t, 0, i]
            values = [round(reward), 1 - round(reward), *_neighbours(reward)]
            adopt([_with(draft.table[0], (t, 0, i), value) for value in values])
        if np.array_equal(before.table, draft.table) and before.eta == draft.eta:
            break
    adopt([_relabelled(draft.table[0])])
    return draft


def _reductions(draft: Drafts) -> Iterator[Drafts]:
    (n, k, M), table = draft.shape, draft.table[0]
    without = {
        draft.shape._replace(n=n - 1): [np.delete(table, t, axis=0) for t in range(n)],
        draft.shape._replace(k=k - 1): [np.delete(table, i, axis=2) for i in range(k)],
        draft.shape._replace(M=M - 1): [np.delete(table, row, axis=1) for row in range(1, table.shape[1])],
    }
    for shape, tables in without.items():
        if shape in draft.space:
            yield Drafts(draft.space, shape, np.array(tables), np.resize(draft.eta, len(tables))).repaired()


def _relabelled(table: Array) -> Array:
    """Of the mirror images, one with the best expert first, and advice that is near the identity in every round."""
    rewards, advice = table[:, :1], table[:, 1:]
    if not advice.size:
        return table[:, :, np.argsort(-rewards.sum(axis=(0, 1)), kind="stable")]
    advice = advice[:, np.argsort(-(advice * rewards).sum(axis=(0, 2)), kind="stable")]
    return np.array([rows[:, np.lexsort(-rows[:0:-1])] for rows in np.concatenate([rewards, advice], axis=1)])


def _simpler_rows(rows: Array, row: int) -> list[Array]:
    rounded = [_rounded(rows, denominator)[row] for denominator in DENOMINATORS]
    if row == 0:
        return rounded
    rare, is_greatest = rows[row] > 0, np.arange(rows.shape[1]) == rows[row].argmax()
    nearly_sure = [10.0**-power * (rare - is_greatest * rare.sum()) + is_greatest for power in range(3, 12)]
    return [rounded[0], *np.eye(rows.shape[1]), *rounded[1:-2], *nearly_sure, *rounded[-2:]]


def _rounded(rows: Array, denominator: int) -> Array:
    """To multiples of 1/denominator. Advice is rounded by its running sums, so that it still sums to 1."""
    rounded = np.diff(np.round(np.cumsum(rows, axis=-1) * denominator), prepend=0, axis=-1)
    rounded[..., 0, :] = np.round(rows[..., 0, :] * denominator)
    return rounded / denominator


def _neighbours(value: float) -> list[float]:
    return [float(rounding(value * q) / q) for q in DENOMINATORS[1:] for rounding in (np.round, np.floor, np.ceil)]


def _near(rate: float, denominator: int) -> float:
    """A fraction whose shorter side, numerator or denominator, is small."""
    return float(Fraction(rate).limit_denominator(denominator)) if rate >= 1 else 1 / _near(1 / rate, denominator)


def _with(table: Array, place: tuple[int, ...], value: float | Array) -> Array:
    changed = table.copy()
    changed[place] = value
    return changed
