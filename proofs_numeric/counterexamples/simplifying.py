"""Making a draft easy to read, one number at a time: corners and simple fractions, as far as they will do."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from itertools import takewhile
from typing import TypeAlias

import numpy as np

from proofs_numeric.counterexamples.drafts import Drafts, rounded
from proofs_numeric.counterexamples.floats import Array

FirstFit: TypeAlias = Callable[[Drafts], int | None]
"""Which of these drafts is the first that would do as well, if any."""

DENOMINATORS = (1, 2, 3, 4, 5, 6, 8, 10, 20, 50, 100, 1_000, 10_000, 10**6)
MOST_PASSES = 3
MOST_CORNERS = 16
RARE_POWERS = range(3, 12)  # An expert may be wanted to play an action with probability 10 to minus such a power.
PLAIN_RATES = [1, *(rate for q in (2, 4, 3, 5, 10, 20, 100, 1_000, 10_000) for rate in (1 / q, q))]


def simplest(draft: Drafts, first_fit: FirstFit, is_late: Callable[[], bool]) -> Drafts:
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

    for _ in range(MOST_PASSES):
        before = draft
        adopt([rounded(draft.table[0], denominator) for denominator in DENOMINATORS[:2]])
        adopt(draft.table, PLAIN_RATES + _simpler_rates(draft.eta[0]))
        adopt([draft.with_steady_advice(t).table[0] for t in range(draft.shape.n)])
        awkward_rows = np.argwhere((draft.table[0] % 1 != 0).any(axis=2))
        for t, row in takewhile(lambda _: not is_late(), awkward_rows.tolist()):
            adopt([_with(draft.table[0], (t, row), option) for option in _simpler_rows(draft.table[0, t], row)])
        for t, i in takewhile(lambda _: not is_late(), np.argwhere(draft.table[0, :, 0] % 1).tolist()):
            reward = draft.table[0, t, 0, i]
            values = [round(reward), 1 - round(reward), *_neighbours(reward)]
            adopt([_with(draft.table[0], (t, 0, i), value) for value in values])
        if is_late() or (np.array_equal(before.table, draft.table) and before.eta == draft.eta):
            break
    adopt([_relabelled(draft.table[0])])
    return draft


def _relabelled(table: Array) -> Array:
    """With experts and actions renumbered: the best expert first, and each round's advice near the identity."""
    rewards, advice = table[:, :1], table[:, 1:]
    if not advice.size:
        return table[:, :, np.argsort(-rewards.sum(axis=(0, 1)), kind="stable")]
    advice = advice[:, np.argsort(-(advice * rewards).sum(axis=(0, 2)), kind="stable")]
    return np.array([rows[:, np.lexsort(-rows[:0:-1])] for rows in np.concatenate([rewards, advice], axis=1)])


def _simpler_rows(rows: Array, row: int) -> list[Array]:
    """What might stand for one row of a round, simplest first. Row 0 has the rewards."""
    nearby = [rounded(rows[[0, row]], denominator)[min(row, 1)] for denominator in DENOMINATORS]
    if row == 0:
        return nearby
    rare, is_greatest = rows[row] > 0, np.arange(rows.shape[1]) == rows[row].argmax()
    nearly_sure = [10.0**-power * (rare - is_greatest * rare.sum()) + is_greatest for power in RARE_POWERS]
    return [nearby[0], *np.eye(MOST_CORNERS, rows.shape[1])[: rows.shape[1]], *nearby[1:-2], *nearly_sure, *nearby[-2:]]


def _neighbours(value: float) -> list[float]:
    return [float(rounding(value * q) / q) for q in DENOMINATORS[1:] for rounding in (np.round, np.floor, np.ceil)]


def _simpler_rates(rate: float) -> list[float]:
    """Fractions and decimals near the rate, the shortest to write first."""
    near = [_near(rate, q) for q in DENOMINATORS] + [float(f"{rate:.{digits}g}") for digits in (1, 2, 3)]
    return sorted(near, key=lambda each: len(str(Fraction(each).limit_denominator(DENOMINATORS[-1])).replace("0", "")))


def _near(rate: float, denominator: int) -> float:
    """A fraction near the rate, whose denominator is at most this. Below 1, it is the numerator that is."""
    return float(Fraction(rate).limit_denominator(denominator)) if rate >= 1 else 1 / _near(1 / rate, denominator)


def _with(table: Array, place: tuple[int, ...], value: float | Array) -> Array:
    changed = table.copy()
    changed[place] = value
    return changed
