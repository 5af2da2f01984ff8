"""The attempts of a search. Each is one climb at one shape. Small shapes come first, and are tried most often.

An attempt depends only on the task, the shape and its number, so it gives the same in any process.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from proofs_numeric.counterexamples.climbing import Candidate, best_of, climb, crowd_size, seconds_for
from proofs_numeric.counterexamples.drafts import Drafts
from proofs_numeric.counterexamples.scoring import DOUBT, NEAREST_MISS, TINY_SIDES, Measure, Scorer, ranking
from proofs_numeric.counterexamples.shapes import Shape, naming
from proofs_numeric.counterexamples.task import Task

SHARE_OF_BUDGET = 0.6  # The rest is for the checker, and for a slow machine.
SMALL_WORK_SECONDS = 2
WORTH_WORKERS = 1.5  # Times the number of attempts that count as small work.
FEWEST_REPEATS = 3
BUDGET_FOR_A_REPEAT, BUDGET_FOR_A_REPEAT_OF_THE_WORST = 5, 15  # In seconds.
INSTANCES_A_CLIMB_COVERS = 1000
SLOW_PLAIN_DRAFTS = 16
FLOORS = (TINY_SIDES, None, 1.0)  # No one measure suits every claim, so these take turns.
HOW_TO_AVOID = "; assume, or bounds on n, k and M, can leave that shape out"


class Attempt(NamedTuple):
    shape: Shape
    number: int


class AttemptResult(NamedTuple):
    """`candidates` are the best plain draft and the best one climbed to. `miss` is the best that is not trivial."""

    candidates: tuple[Candidate, ...]
    miss: Candidate
    tried: int


def planned(task: Task) -> tuple[list[Attempt], list[Attempt]]:
    """The attempts that are not worth starting a process for, and the rest."""
    shapes = task.space.shapes()
    branches = Scorer(task, min(shapes, key=lambda shape: shape.size)).branches
    attempts = [Attempt(shape, number) for shape in shapes for number in range(_repeats(task, shape, branches))]
    attempts.sort(key=lambda attempt: attempt.shape.size * (attempt.number + 1) ** 2)
    starts = list(accumulate((seconds_for(task, attempt.shape, branches) for attempt in attempts[:-1]), initial=0.0))
    attempts = attempts[: sum(start < SHARE_OF_BUDGET * task.budget for start in starts)]
    small = sum(start < SMALL_WORK_SECONDS for start in starts)
    return (attempts, []) if len(attempts) < WORTH_WORKERS * small else (attempts[:small], attempts[small:])


def attempted(task: Task, attempt: Attempt) -> AttemptResult:
    shape, number = attempt
    rng = np.random.default_rng([task.seed, *shape, number])
    with naming(shape, HOW_TO_AVOID):
        scorer, guide = Scorer(task, shape), Scorer(task, shape, ignores_branches=number % 2 == 1)
        plain = Drafts.plain(task.space, shape, crowd_size(scorer, shape) if scorer.is_fast else SLOW_PLAIN_DRAFTS, rng)
        best_plain = best_of(scorer, plain)
        if best_plain.score < DOUBT and number == 0 and not task.worst:  # Later attempts climb, in case floats mislead.
            return AttemptResult((best_plain,), best_plain._replace(score=np.inf), len(plain))
        start = Drafts.varied(task.space, shape, crowd_size(guide, shape), rng)
        # The branch for unknown numbers is seldom the one for 0 and 1, so a guide that follows it keeps off those.
        allowed = Drafts.inside if guide.branches and guide.is_fast else lambda drafts: drafts
        climbed, tried = climb(guide, start, _measure(task, number), rng, allowed)
        candidates = best_plain, best_of(scorer, climbed[0])
        misses = [best_of(scorer, each, NEAREST_MISS) for each in (plain, climbed if scorer.is_fast else climbed[0])]
    return AttemptResult(candidates, min(misses, key=lambda each: each.score), len(plain) + tried)


def _measure(task: Task, number: int) -> Measure:
    """Every other attempt follows just one of the claim's statements."""
    if task.worst:
        return ranking(task)
    return Measure(FLOORS[number % len(FLOORS)], focus=number // 2 if number % 2 else None)


def _repeats(task: Task, shape: Shape, branches: bool) -> int:
    """A narrow search need not use up its budget, least of all when a shape has only a few instances."""
    space, each = task.space, BUDGET_FOR_A_REPEAT_OF_THE_WORST if task.worst else BUDGET_FOR_A_REPEAT
    repeats = max(FEWEST_REPEATS, round(task.budget / each))
    is_finite = space.binary and space.advice and not space.rates and not branches
    return min(repeats, 1 + 2 ** (shape.n * shape.k) // INSTANCES_A_CLIMB_COVERS) if is_finite else repeats
