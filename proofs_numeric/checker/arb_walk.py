"""Expectations to many digits on a wide tree, in Arb and on every core.

It is about fifty times as fast as the exact arithmetic, but cuts no history and knows no signs. So it
gives up as soon as a sum turns out wide, as on towers, and the exact arithmetic then does the work.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exp4_exact.arithmetic.arb_arrays import ArbArray, ArbArrays, ball_of, enclosure_of
from exp4_exact.arithmetic.enclosure import Real
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.writing.decimals import is_tight
from proofs_numeric.checker.merging import TreeShape
from proofs_numeric.checker.options import Options
from proofs_numeric.checker.packing import packed, unpacked
from proofs_numeric.checker.transition import CompiledLevel, Transition, WalkState

WORTH_WORKERS = 2**19  # Paths. Fewer are walked in less time than processes take to start.
MOST_BALLS = 2**19  # In the histories of one task, at about 150 bytes each.

Histories = NDArray[np.object_]  # A row for each history, and a column for each number of its state.


class ArbSubtrees(NamedTuple):
    """A task: to walk everything below these states at the start of round t. Balls do not pickle, so they are exact."""

    packed_levels: bytes
    t: int
    states: list[list[Real]]


class _Levels:
    """The rounds in Arb, and what they have added to each expectation so far."""

    def __init__(self, packed_levels: bytes):
        self.arb, self._stages, count = _compiled(packed_levels)
        self._sums = [ball_of(Fraction(0))] * count

    def sums(self) -> list[Real]:
        return list(map(enclosure_of, self._sums))

    def after(self, t: int, histories: Histories) -> Histories:
        """The children of each history in turn."""
        stage = self._stages[t - 1]
        outcome = stage(stage.level.state.filled(iter(histories.T)))
        for index, share in outcome.shares.items():
            self._sums[index] += np.broadcast_to(share, len(histories)).sum()
        children = np.empty((len(histories), len(outcome.children), histories.shape[1]), object)
        for branch, child in enumerate(outcome.children):
            for column, values in enumerate(child.flat()):
                children[:, branch, column] = values
        return children.reshape(-1, histories.shape[1])

    def after_head(self, start: Sequence[Real], head: Sequence[Sequence[int]]) -> Histories:
        with self.arb.working():
            histories = _histories([start])
            for t, targets in enumerate(head, 1):
                histories = self._merged(t, self.after(t, histories), targets)
        return histories

    def _merged(self, t: int, histories: Histories, targets: Sequence[int]) -> Histories:
        """The first history to reach each state stands for all that do, and takes their probability."""
        state = self._stages[t - 1].level.state
        column = state.filled(iter(range(histories.shape[1]))).probability
        firsts = histories[np.unique(targets, return_index=True)[1]]
        firsts[:, column] = ball_of(Fraction(0))
        np.add.at(firsts[:, column], np.array(targets), histories[:, column])
        return firsts


def enclose_in_arb(
    transition: Transition, shape: TreeShape, digits: int, exact: Exact, options: Options
) -> list[Real] | None:
    """The expectations to `digits`, at the precision of `exact`; or None."""
    packed_levels = _packed_levels(transition, transition.depth, exact)
    above, start, sizes = _Levels(packed_levels), transition.start(exact).flat(), []
    task_leaves = min(options.limits.arb_task_leaves, MOST_BALLS // len(start))
    last_merge = max((t for t, targets in enumerate(shape.head, 1) if len(set(targets)) < len(targets)), default=0)
    task = f"Enclosing expectations at {exact.bits} bits"

    def tasks(histories: Histories) -> Iterator[ArbSubtrees]:
        waiting = [(last_merge + 1, histories)]
        while waiting:
            t, histories = waiting.pop()
            rows = max(1, task_leaves // (leaves := transition.leaves_below(t)))
            waiting += [(t, histories[rows:])] if len(histories) > rows else []
            with above.arb.working():
                if leaves > task_leaves and t < transition.depth:
                    waiting.append((t + 1, above.after(t, histories[:rows])))
                    continue
                states: list[list[Real]] = [list(map(enclosure_of, history)) for history in histories[:rows]]
            sizes.append(len(states) * leaves)
            yield ArbSubtrees(packed_levels, t, states)

    options.progress(task, 0)
    histories = above.after_head(start, shape.head[:last_merge])
    totals, done = [exact.constant(each.offset) for each in transition.expectations], 0
    with options.workers.results(_sums_below, tasks(histories), is_large=shape.leaves > WORTH_WORKERS) as results:
        for index, sums in enumerate(results):
            if not all(is_tight(value, digits) for value in sums):
                return None
            totals = list(map(exact.add, totals, sums))
            options.progress(task, min(1, (done := done + sizes[index]) / shape.leaves))
    with above.arb.working():
        totals = list(map(exact.add, totals, above.sums()))
    return totals if all(is_tight(value, digits) for value in totals) else None


def sharp_start(
    transition: Transition, head: Sequence[Sequence[int]], exact: Exact
) -> tuple[list[Real], list[WalkState[Real]]]:
    """What the first rounds add to each expectation, and the merged states that they lead to."""
    levels, start = _Levels(_packed_levels(transition, len(head), exact)), transition.start(exact)
    histories = levels.after_head(start.flat(), head)
    with levels.arb.working():
        return levels.sums(), [start.filled(map(enclosure_of, history)) for history in histories]


def _packed_levels(transition: Transition, depth: int, exact: Exact) -> bytes:
    levels = [transition.without_shift(t) for t in range(1, depth + 1)]
    return packed((levels, len(transition.expectations), exact.bits), levels)


def _histories(states: Sequence[Sequence[Real]]) -> Histories:
    return np.array([list(map(ball_of, state)) for state in states], object)


@lru_cache(maxsize=4)
def _compiled(packed_levels: bytes) -> tuple[ArbArrays, list[CompiledLevel[ArbArray]], Any]:
    levels, count, bits = unpacked(packed_levels)
    with (arb := ArbArrays(bits)).working():
        return arb, [CompiledLevel(level, arb) for level in levels], count


def _sums_below(task: ArbSubtrees) -> list[Real]:
    levels, t = _Levels(task.packed_levels), task.t
    with levels.arb.working():
        histories = _histories(task.states)
        while len(histories):
            histories, t = levels.after(t, histories), t + 1
        return levels.sums()
