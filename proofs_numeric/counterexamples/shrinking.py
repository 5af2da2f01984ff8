"""Making a counterexample fit for a paper: few rounds, actions and experts, one matrix of advice, and halves.

Simplifying one number at a time often gets stuck, since the others have been fitted to it. So where the numbers
stay awkward, the climb is made afresh on a coarse grid, with another expert or round if it needs one.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from operator import add

import numpy as np

from exp4_exact import FormulaError
from proofs_numeric.counterexamples.climbing import best_of, climb, crowd_size
from proofs_numeric.counterexamples.drafts import Drafts
from proofs_numeric.counterexamples.floats import Array
from proofs_numeric.counterexamples.scoring import DOUBT, TINY_SIDES, Measure, Scorer
from proofs_numeric.counterexamples.shapes import Shape
from proofs_numeric.counterexamples.simplifying import PLAIN_RATES
from proofs_numeric.counterexamples.task import Task

GRIDS = (2, 4, 10)  # The denominators of halves, quarters and tenths.
GREATEST_PLAIN_DENOMINATOR = 5  # A counterexample with none greater is not worth making larger.
GROWTHS = Shape(0, 0, 0), Shape(0, 0, 1), Shape(1, 0, 0), Shape(2, 0, 0)
RARE = 1e-6
CLEAR_MARGIN = 1e-3
MOST_REMOVALS = 64  # Of a size that is larger, only so many ways to take one away are tried.
LARGEST_FOR_A_PAPER = 150  # n × k × M.
WORTH_HALVING = 8
MEASURES = Measure(TINY_SIDES), Measure(None)


class Shrinker:
    """`simplify` makes the numbers of a draft simpler, for as long as it still looks false."""

    def __init__(self, task: Task, is_late: Callable[[], bool], simplify: Callable[[Drafts], Drafts]):
        self._task, self._is_late, self._simplify = task, is_late, simplify
        self._rng = np.random.default_rng(task.seed)

    def shrunk(self, draft: Drafts) -> Drafts:
        while smaller := next(filter(None, map(self._false_near, _reductions(draft))), None):
            draft = smaller
        draft = self._simplify(draft)
        plainer = next(filter(None, self._on_coarser_grids(draft)), None)
        return self._with_a_margin(self._simplify(plainer) if plainer else draft)

    def _with_a_margin(self, draft: Drafts) -> Drafts:
        """A failure in the fourth decimal place convinces nobody, so a plain η that fails by more is preferred."""
        if not self._task.space.rates or self._is_late():
            return draft
        rates = np.array([draft.eta[0], *PLAIN_RATES])
        options = replace(draft[np.zeros(len(rates), int)], eta=rates).repaired()
        slacks = Scorer(self._task, draft.shape).scores(options, Measure(None, ties=True))
        is_clear = slacks < -CLEAR_MARGIN
        return options[is_clear.argmax()] if is_clear.any() else draft

    def _on_coarser_grids(self, draft: Drafts) -> Iterator[Drafts | None]:
        """The plainest kinds of instance first, as far as they are plainer than this one."""
        if draft.shape.size > LARGEST_FOR_A_PAPER or not Scorer(self._task, draft.shape).is_fast:
            return
        space, denominator = self._task.space, _greatest_denominator(draft)
        is_steady = np.array_equal(draft.table, draft.with_steady_advice().table)
        growths = GROWTHS if denominator > GREATEST_PLAIN_DENOMINATOR else GROWTHS[:1]
        for grid, growth, steady in product(GRIDS, growths, (True, False)):
            shape, extra = Shape(*map(add, draft.shape, growth)), any(growth)
            is_plainer = grid < denominator or (grid <= max(denominator, GRIDS[0]) and steady > is_steady and not extra)
            can_vary = shape.n > 1 and not space.advice
            if is_plainer and shape in space and (steady or can_vary):
                start = Drafts.varied(space, shape, crowd_size(Scorer(self._task, shape), shape), self._rng)
                if not extra:
                    start = start.where(np.arange(len(start)) % 2 == 0, draft)
                yield self._false_near(start, partial(self._on_grid, grid, steady))

    def _on_grid(self, grid: int, is_steady: bool, drafts: Drafts) -> Drafts:
        drafts = drafts.on_grid(grid, self._rng)
        return drafts.with_steady_advice(int(self._rng.integers(drafts.shape.n))) if is_steady else drafts

    def _false_near(self, start: Drafts, allowed: Callable[[Drafts], Drafts] = lambda drafts: drafts) -> Drafts | None:
        """A draft that looks false: one of these, or one that a climb from them reaches."""
        with suppress(FormulaError):  # The claim need not make sense at every shape.
            if self._is_late():
                return None
            scorer, start = Scorer(self._task, start.shape), allowed(start)
            found = best_of(scorer, start)
            for measure in MEASURES:
                if found.score >= DOUBT and not self._is_late():
                    found = best_of(scorer, climb(scorer, start, measure, self._rng, allowed)[0][0])
            return found.draft if found.score < DOUBT else None
        return None


def _reductions(draft: Drafts) -> Iterator[Drafts]:
    """For each smaller shape, the ways to cut the draft down to it: by half of a large size, and then by one."""
    n, k, M = shape = draft.shape
    halved = [shape._replace(**{name: size // 2}) for name, size in shape._asdict().items() if size >= WORTH_HALVING]
    smaller = [Shape(n - 1, k, M), Shape(n, k - 1, M), Shape(n, k, M - 1), Shape(n, k - 1, M - 1)]
    for target in (each for each in halved + smaller if each in draft.space):
        count = min(max(size for size, wanted in zip(shape, target, strict=True) if wanted < size), MOST_REMOVALS)
        tables = [_cut(draft, target, first) for first in range(count)]
        yield Drafts(draft.space, target, np.array(tables), np.resize(draft.eta, count)).repaired()


def _cut(draft: Drafts, target: Shape, first: int) -> Array:
    """The table without the rounds, actions and experts that are too many, counted from the `first`."""
    rounds, actions, experts = (
        np.delete(np.arange(size), (first + np.arange(size - wanted)) % size)
        for size, wanted in zip(draft.shape, target, strict=True)
    )
    rows = [0] if draft.space.advice else [0, *(1 + experts)]
    table: Array = draft.table[0][rounds][:, rows][:, :, actions]
    return table


def _greatest_denominator(draft: Drafts) -> int:
    """A tiny probability is left out: where there is one, it is the point of the example."""
    instance = draft.instance()
    tables = [instance.rewards, *([] if draft.space.advice else instance.advice)]
    return max((x.denominator for rows in tables for row in rows for x in row if RARE < x < 1 - RARE), default=1)
