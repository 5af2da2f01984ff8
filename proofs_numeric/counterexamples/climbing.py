"""One attempt on one shape: a crowd of hill climbers, thinned from time to time to its better half.

An attempt depends only on the question, the shape and its number, so it gives the same anywhere.
"""

from __future__ import annotations

from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from proofs_numeric.counterexamples.drafts import Drafts
from proofs_numeric.counterexamples.guide import NARROW, WIDE, Guide, Measure, ranking
from proofs_numeric.counterexamples.question import Question
from proofs_numeric.counterexamples.space import Shape

STAGES = 6
GENERATIONS = 10  # In a stage. There are fewer where one climb would take much of the budget.


class Attempt(NamedTuple):
    shape: Shape
    number: int


class Lead(NamedTuple):
    draft: Drafts
    score: float


class Haul(NamedTuple):
    """The best of the plain instances, the best that was climbed to, and how many were scored."""

    leads: tuple[Lead, Lead]
    tried: int


def attempted(question: Question, attempt: Attempt) -> Haul:
    shape, number = attempt
    rng = np.random.default_rng([question.seed, *shape, number])
    judge = Guide.of(question, shape)
    plain = Drafts.plain(question.space, shape, _crowd(judge, shape) * (1 if judge.model else 4), rng)
    guide = Guide.generic(question, shape) if question.branches and number % 2 else judge
    start = Drafts.varied(question.space, shape, _crowd(guide, shape), rng)
    climbed, tried = climb(guide, start, _measure(question, number), rng)
    return Haul((best_of(judge, plain), best_of(judge, climbed[0])), len(plain) + tried)


def climb(guide: Guide, start: Drafts, measure: Measure, rng: Generator) -> tuple[Drafts, int]:
    """The crowd at the end, best first, and how many drafts were scored. It starts from copies of `start`."""
    count, width = _crowd(guide, start.shape), _width(guide.question)
    share = min(1, guide.question.budget / 10 / guide.question.seconds_for(start.shape))
    generations = ceil(share * (GENERATIONS if guide.model else 2))
    # The branch for unknown numbers is not the one for 0 and 1, so its guide must keep away from those.
    admitted = Drafts.inside if guide.model and guide.question.branches else lambda drafts: drafts
    crowd = admitted(start[np.arange(count) % len(start)])
    scores = guide.scores(crowd, measure, width)
    for _ in range(STAGES):
        for _ in range(generations):
            moved = admitted(crowd.mutated(rng))
            new_scores = guide.scores(moved, measure, width)
            crowd, scores = moved.where(new_scores <= scores, crowd), np.minimum(new_scores, scores)
        better_half = np.argsort(scores, kind="stable")[np.arange(count) // 2]
        crowd, scores = crowd[better_half], scores[better_half]
    return crowd, count * (STAGES * generations + 1)


def best_of(guide: Guide, drafts: Drafts) -> Lead:
    measure = ranking(guide.question)
    best = drafts[np.argmin(guide.scores(drafts, measure, NARROW))] if len(drafts) > 1 else drafts
    return Lead(best, float(guide.scores(best, measure)[0]))


def _measure(question: Question, number: int) -> Measure:
    """No one measure suits every claim, so they take turns."""
    if question.worst:
        return ranking(question)
    return Measure((1e-6, None, 1.0)[number % 3], focus=number // 2 if number % 2 else None)


def _width(question: Question) -> int:
    return WIDE // 4 if question.worst else NARROW


def _crowd(guide: Guide, shape: Shape) -> int:
    """As many as keep the arrays in the processor's cache."""
    histories = min(shape.k**shape.n, _width(guide.question))
    return min(max(4096 // histories, 32), 256) if guide.model else 4
