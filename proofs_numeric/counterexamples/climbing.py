"""One attempt on one shape: a crowd of hill climbers, thinned from time to time to its better half.

An attempt depends only on the task, the shape and its number, so it gives the same anywhere.
"""

from __future__ import annotations

from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from proofs_numeric.counterexamples.drafts import Drafts
from proofs_numeric.counterexamples.scoring import NARROW, WIDE, Measure, Scorer, ranking
from proofs_numeric.counterexamples.space import Shape
from proofs_numeric.counterexamples.task import Task

STAGES = 6
GENERATIONS = 10  # In a stage. There are fewer where one climb would take much of the budget.


class Attempt(NamedTuple):
    shape: Shape
    number: int


class Candidate(NamedTuple):
    draft: Drafts
    score: float


class AttemptResult(NamedTuple):
    """The best of the plain instances, the best that was climbed to, and how many were scored."""

    leads: tuple[Candidate, Candidate]
    tried: int


def attempted(task: Task, attempt: Attempt) -> AttemptResult:
    shape, number = attempt
    rng = np.random.default_rng([task.seed, *shape, number])
    judge = Scorer.of(task, shape)
    plain = Drafts.plain(task.space, shape, _crowd(judge, shape) * (1 if judge.model else 4), rng)
    scorer = Scorer.generic(task, shape) if task.branches and number % 2 else judge
    start = Drafts.varied(task.space, shape, _crowd(scorer, shape), rng)
    climbed, tried = climb(scorer, start, _measure(task, number), rng)
    return AttemptResult((best_of(judge, plain), best_of(judge, climbed[0])), len(plain) + tried)


def climb(scorer: Scorer, start: Drafts, measure: Measure, rng: Generator) -> tuple[Drafts, int]:
    """The crowd at the end, best first, and how many drafts were scored. It starts from copies of `start`."""
    count, width = _crowd(scorer, start.shape), _width(scorer.task)
    share = min(1, scorer.task.budget / 10 / scorer.task.seconds_for(start.shape))
    generations = ceil(share * (GENERATIONS if scorer.model else 2))
    # The branch for unknown numbers is not the one for 0 and 1, so its scorer must keep away from those.
    admitted = Drafts.inside if scorer.model and scorer.task.branches else lambda drafts: drafts
    crowd = admitted(start[np.arange(count) % len(start)])
    scores = scorer.scores(crowd, measure, width)
    for _ in range(STAGES):
        for _ in range(generations):
            moved = admitted(crowd.mutated(rng))
            new_scores = scorer.scores(moved, measure, width)
            crowd, scores = moved.where(new_scores <= scores, crowd), np.minimum(new_scores, scores)
        better_half = np.argsort(scores, kind="stable")[np.arange(count) // 2]
        crowd, scores = crowd[better_half], scores[better_half]
    return crowd, count * (STAGES * generations + 1)


def best_of(scorer: Scorer, drafts: Drafts) -> Candidate:
    measure = ranking(scorer.task)
    best = drafts[np.argmin(scorer.scores(drafts, measure, NARROW))] if len(drafts) > 1 else drafts
    return Candidate(best, float(scorer.scores(best, measure)[0]))


def _measure(task: Task, number: int) -> Measure:
    """No one measure suits every claim, so they take turns."""
    if task.worst:
        return ranking(task)
    return Measure((1e-6, None, 1.0)[number % 3], focus=number // 2 if number % 2 else None)


def _width(task: Task) -> int:
    return WIDE // 4 if task.worst else NARROW


def _crowd(scorer: Scorer, shape: Shape) -> int:
    """As many as keep the arrays in the processor's cache."""
    histories = min(shape.k**shape.n, _width(scorer.task))
    return min(max(4096 // histories, 32), 256) if scorer.model else 4
