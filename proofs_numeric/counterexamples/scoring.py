"""Scores that say how near a draft is to a counterexample. A negative one says that it looks like one."""

from __future__ import annotations

from functools import lru_cache
from itertools import count
from threading import get_ident
from typing import NamedTuple

import numpy as np

from exp4_exact import FormulaError
from proofs_numeric.counterexamples.drafts import Drafts
from proofs_numeric.counterexamples.float_claim import FloatClaim
from proofs_numeric.counterexamples.floats import Array
from proofs_numeric.counterexamples.shapes import Shape
from proofs_numeric.counterexamples.task import Task

ROUNDING = 1e-13  # The error of a slack, relative to its sides, unless shaking shows more.
GREATEST_NOISE_OF_A_TIE = 1e-6
SHAKES = 2  # Among millions of numbers, one shake is sure to leave a few where they were.
DOUBT = -1e-300  # The score of what floats cannot settle: an undefined number, or a tie in a strict inequality.
NARROW, WIDE = 64, 1024  # How many histories to follow while climbing, and when judging the result.
TINY_SIDES = 1e-6  # Keeps a relative slack finite where both sides are 0.
NO_VALUES = np.empty((0, 1))


class Measure(NamedTuple):
    """The score is slack / (`floor` + |lhs| + |rhs|), or with no floor the slack itself.

    Most claims are tight somewhere for a dull reason, as when nothing is ever lost. Such ties would draw every
    climber, so a tie has a score only with `ties`, and a trivial draft has none `without_trivial`. With `focus`,
    only one of the claim's statements is followed, so that a tighter one cannot hide it.
    """

    floor: float | None
    ties: bool = False
    focus: int | None = None
    without_trivial: bool = False


NEAREST_MISS = Measure(TINY_SIDES, ties=True, without_trivial=True)


def ranking(task: Task) -> Measure:
    """The measure by which the results of different climbs are compared."""
    return Measure(None if task.worst else TINY_SIDES, ties=True)


class Scorer:
    """Scores drafts of one shape.

    One trace with unknowns serves them all, unless the code `branches` on their values, through `.rational` or
    `supported`. Then each draft is traced by itself, which is a thousand times as slow. With `ignores_branches`
    it follows the branch that the code takes on unknown numbers, which is often right away from 0 and 1.
    """

    def __init__(self, task: Task, shape: Shape, *, ignores_branches: bool = False):
        traced = _traced(task, shape, get_ident())
        self.task, self.branches, self._seeds = task, traced is None or traced.asks_for_values, count()
        self._shared = None if self.branches and not ignores_branches else traced

    @property
    def is_fast(self) -> bool:
        return self._shared is not None

    def scores(self, drafts: Drafts, measure: Measure, width: int = WIDE) -> Array:
        if self._shared is not None:
            scores = self._scores(self._shared, drafts.values, measure, width)
        else:
            traces = (self.task.traced_on_draft(drafts[index]) for index in range(len(drafts)))
            scores = np.concatenate([self._scores(traced, NO_VALUES, measure, width) for traced in traces])
        return np.where(drafts.is_trivial, np.inf, scores) if measure.without_trivial else scores

    def _scores(self, claim: FloatClaim, values: Array, measure: Measure, width: int) -> Array:
        slack, size, is_strict, position = claim.plain(values, width, next(self._seeds))
        with np.errstate(all="ignore"):
            noise = ROUNDING * size
            for _ in range(SHAKES):
                if (suspect := (slack < -noise).any(axis=0)).any():
                    shaken = claim.shaken(values[:, suspect], width, next(self._seeds))
                    noise[:, suspect] += abs(shaken.slack - slack[:, suspect])
            is_clear = (slack < -noise) | (slack > noise + ROUNDING)
            scores = np.where(is_clear, slack if measure.floor is None else slack / (measure.floor + size), np.inf)
            if measure.ties:
                is_tie = ~is_clear & (noise < GREATEST_NOISE_OF_A_TIE)
                scores[is_tie] = 0
                scores[np.isnan(slack) | (is_tie & is_strict & (slack <= noise))] = DOUBT
        if measure.focus is not None and position.max() > 0:
            scores = scores[position == measure.focus % (position.max() + 1)]
        least: Array = np.fmin.reduce(scores, axis=0, initial=np.inf)
        return least


@lru_cache(maxsize=8)
def _traced(task: Task, shape: Shape, thread: int) -> FloatClaim | None:
    """None if the code cannot do without the values. Each thread gets its own, as `Shaken` cannot be shared."""
    try:
        return task.traced_on_shape(shape)
    except FormulaError:  # If the mistake is the user's, it comes again with the first draft.
        return None
