"""The walk over every path, in float enclosures.

The head of the tree is walked a round at a time until it is a block wide. From there a block keeps
its size: each action gives a new block, and they are taken depth first, so memory is flat. The
tasks are the same however many processes share them, and so is the result, to the last bit.
"""

import pickle
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import ceil, prod

import numpy as np
from numpy.typing import NDArray

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.batch import Batch, Batched
from exp4_exact.arithmetic.node import ordered
from exp4_exact.progress import Progress
from proofs_numeric.checker.cases import Requirement
from proofs_numeric.checker.merging import BLOCK, Shape
from proofs_numeric.checker.plan import Level, Plan, Stage
from proofs_numeric.checker.survey import Block, Survey
from proofs_numeric.workers import Workers

TASK_LEAVES, LARGE_LEAVES = 2**21, 2**23
MOST_WAITING = 2**22  # Enclosures in the blocks that wait their turn: 64 MiB.

Task = tuple[bytes, Block]


def walk(plan: Plan, shape: Shape, workers: Workers, progress: Progress) -> Survey:
    requirements, batched = [floor.requirement for floor in plan.floors], Batched()
    survey = Survey.empty(requirements)
    block = first_block(plan, 1, batched)
    for t, targets in enumerate(shape.head, 1):
        progress("Walking the tree", 0)
        children = survey.expand(block, Stage(plan[t], batched), batched)
        block = _merged(children, np.array(targets), plan.with_probability, batched)
    levels = {t: plan[t] for t in range(block.t, plan.depth + 1)}
    # Listing the nodes from the leaves up spares pickle a deep recursion.
    nodes = list(ordered([node for level in levels.values() for node in level.nodes()], lambda _: False))
    packed = pickle.dumps((nodes, levels, requirements))
    leaves = {t: prod(len(levels[s].branches) for s in range(t, plan.depth)) for t in levels}
    per_leaf = len(plan.rounds[plan.depth].supported)
    sizes: list[int] = []

    def tasks() -> Iterator[Task]:
        waiting = _split(block, list(levels.values()))[::-1]
        while waiting:
            size = len((top := waiting.pop()).prefixes) * leaves[top.t] * per_leaf
            if size > TASK_LEAVES and top.t < plan.depth:
                waiting += survey.expand(top, _unpacked(packed)[0][top.t], _unpacked(packed)[2])[::-1]
            else:
                sizes.append(size)
                yield packed, top

    below, done = Survey.empty(requirements), 0
    with workers.results(_finish, tasks(), is_large=shape.leaves > LARGE_LEAVES) as results:
        for index, result in enumerate(results):
            below.absorb(result)
            progress("Walking the tree", (done := done + sizes[index]) / shape.leaves)
    survey.absorb(below)
    return survey


def first_block(plan: Plan, size: int, batched: Batched) -> Block:
    state = [Batch(np.full(size, one.lo), np.full(size, one.hi), one.sign) for one in plan.start(batched)]
    return Block(1, state, np.empty((size, 0), np.int16))


def gathered(children: Sequence[Block], entries: NDArray[np.intp]) -> Block:
    """One block from several. Row r of child c is entry r × len(children) + c."""
    first, (rows, choices) = children[0], np.divmod(entries, len(children))
    size = len(first.prefixes)
    state = [Batch.interleaved(parts, size)[entries] for parts in zip(*(c.state for c in children), strict=True)]
    actions = np.array([child.suffix for child in children], np.int16)
    return Block(first.t, state, np.hstack([first.prefixes[rows], actions[choices]]))


def _merged(children: Sequence[Block], targets: NDArray[np.intp], with_probability: bool, batched: Batched) -> Block:
    """The first history to reach each state stands for all that do, and takes their probability."""
    _, firsts, counts = np.unique(targets, return_index=True, return_counts=True)
    block = gathered(children, firsts)
    if with_probability:
        every = Batch.interleaved([child.state[-1] for child in children], len(children[0].prefixes))
        by_target, starts = np.argsort(targets, kind="stable"), np.cumsum(counts) - counts
        for rank in range(1, counts.max()):
            twins, has_twin = every[by_target[starts + np.minimum(rank, counts - 1)]], rank < counts
            lo, hi = np.where(has_twin, twins.lo, 0), np.where(has_twin, twins.hi, 0)
            block.state[-1] = batched.add(block.state[-1], Batch(lo, hi, twins.sign | signs.ZERO, twins.owed))
    return block


def _split(block: Block, levels: Sequence[Level]) -> list[Block]:
    per_row = sum(len(level.branches) * len(level.state) + len(level.probes) + 1 for level in levels)
    rows = len(block.prefixes)
    size = ceil(rows / ceil(rows / max(1, min(BLOCK, MOST_WAITING // per_row))))
    parts = [slice(start, start + size) for start in range(0, rows, size)]
    return [Block(block.t, [value[part] for value in block.state], block.prefixes[part]) for part in parts]


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> tuple[dict[int, Stage[Batch]], list[Requirement], Batched]:
    (_, levels, requirements), batched = pickle.loads(packed), Batched()
    return {t: Stage(level, batched) for t, level in levels.items()}, requirements, batched


def _finish(task: Task) -> Survey:
    stages, requirements, batched = _unpacked(task[0])
    survey, waiting = Survey.empty(requirements), [task[1]]
    while waiting:
        block = waiting.pop()
        waiting += survey.expand(block, stages[block.t], batched)[::-1]
    return survey
