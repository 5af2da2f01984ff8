"""Hill climbing: a crowd of drafts, each of which keeps a random move unless it is worse.

From time to time the worse half of the crowd is replaced by copies of the better half.
"""

from __future__ import annotations

from collections.abc import Callable
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from proofs_numeric.counterexamples.drafts import Drafts
from proofs_numeric.counterexamples.scoring import NARROW, WIDE, Measure, Scorer, ranking
from proofs_numeric.counterexamples.shapes import Shape
from proofs_numeric.counterexamples.task import Task

STAGES = 6
GENERATIONS, SLOW_GENERATIONS = 10, 2  # In a stage. There are fewer where one climb would take much of the budget.
LEAST_CLIMBS_IN_A_BUDGET = 10
CACHED_NUMBERS = 4096  # Histories × drafts. Arrays of this size stay in the processor's cache.
SMALLEST_CROWD, LARGEST_CROWD, SLOW_CROWD = 32, 256, 4
WIDTH_FOR_THE_WORST = WIDE // 4
SECONDS_A_CLIMB, SECONDS_AN_ENTRY = 0.04, 0.006


class Candidate(NamedTuple):
    draft: Drafts
    score: float


def climb(
    scorer: Scorer, start: Drafts, measure: Measure, rng: Generator, allowed: Callable[[Drafts], Drafts] = lambda d: d
) -> tuple[Drafts, int]:
    """The crowd at the end, best first, and how many drafts were scored.

    It starts from copies of `start`. `allowed` moves any drafts to the nearest that the climb may visit.
    """
    task, count, width = scorer.task, crowd_size(scorer, start.shape), _width(scorer.task)
    share = min(1, task.budget / LEAST_CLIMBS_IN_A_BUDGET / seconds_for(task, start.shape, scorer.branches))
    generations = ceil(share * (GENERATIONS if scorer.is_fast else SLOW_GENERATIONS))
    crowd = allowed(start[np.arange(count) % len(start)])
    scores = scorer.scores(crowd, measure, width)
    for _ in range(STAGES):
        for _ in range(generations):
            moved = allowed(crowd.mutated(rng))
            new_scores = scorer.scores(moved, measure, width)
            crowd, scores = moved.where(new_scores <= scores, crowd), np.minimum(new_scores, scores)
        better_half = np.argsort(scores, kind="stable")[np.arange(count) // 2]
        crowd, scores = crowd[better_half], scores[better_half]
    return crowd, count * (STAGES * generations + 1)


def best_of(scorer: Scorer, drafts: Drafts, measure: Measure | None = None) -> Candidate:
    """By the measure, or else by the task's ranking."""
    measure = measure or ranking(scorer.task)
    best = drafts[np.argmin(scorer.scores(drafts, measure, NARROW))] if len(drafts) > 1 else drafts
    return Candidate(best, float(scorer.scores(best, measure)[0]))


def seconds_for(task: Task, shape: Shape, branches: bool) -> float:
    """Roughly what a whole climb takes on one core. Work is planned with this, and never with a clock."""
    return (SECONDS_A_CLIMB + SECONDS_AN_ENTRY * shape.size) * (2 if branches or task.worst else 1)


def crowd_size(scorer: Scorer, shape: Shape) -> int:
    histories = min(shape.k**shape.n, _width(scorer.task))
    return min(max(CACHED_NUMBERS // histories, SMALLEST_CROWD), LARGEST_CROWD) if scorer.is_fast else SLOW_CROWD


def _width(task: Task) -> int:
    return WIDTH_FOR_THE_WORST if task.worst else NARROW
