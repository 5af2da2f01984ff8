"""Which attempts a search makes, and in what order. Small shapes come first, and are tried most often."""

from itertools import accumulate

from proofs_numeric.counterexamples.climbing import Attempt
from proofs_numeric.counterexamples.space import Shape
from proofs_numeric.counterexamples.task import Task

SHARE_OF_BUDGET = 0.6  # The rest is for the checker, and for a slow machine.
SMALL_WORK_SECONDS = 2


def planned(task: Task) -> tuple[list[Attempt], list[Attempt]]:
    """The attempts that are not worth starting a process for, and the rest."""
    shapes = task.space.shapes()
    attempts = [Attempt(shape, number) for shape in shapes for number in range(_repeats(task, shape))]
    attempts.sort(key=lambda attempt: attempt.shape.size * (attempt.number + 1) ** 2)
    starts = list(accumulate((task.seconds_for(attempt.shape) for attempt in attempts[:-1]), initial=0.0))
    attempts = attempts[: sum(start < SHARE_OF_BUDGET * task.budget for start in starts)]
    small = sum(start < SMALL_WORK_SECONDS for start in starts)
    return (attempts, []) if len(attempts) < 1.5 * small else (attempts[:small], attempts[small:])


def _repeats(task: Task, shape: Shape) -> int:
    """A narrow search need not use up its budget, least of all when a shape has only a few instances."""
    space, repeats = task.space, max(3, round(task.budget / (15 if task.worst else 5)))
    is_finite = space.binary and space.advice and not space.rates and not task.branches
    return min(repeats, 1 + (1 << shape.n * shape.k) // 1000) if is_finite else repeats
