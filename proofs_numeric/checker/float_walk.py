"""The walk over every path, in float enclosures.

The head of the tree is walked a round at a time until it is a block wide. From there a block keeps
its size: each action gives a new block, and they are taken depth first, so memory is flat. The
tasks are the same however many processes share them, and so is the result, to the last bit.
"""

import pickle
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import ceil
from threading import get_ident

import numpy as np
from numpy.typing import NDArray

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.batch import Batch, Batched
from exp4_exact.arithmetic.enclosure import Real
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.arithmetic.node import ordered
from exp4_exact.progress import Progress
from proofs_numeric.checker.merging import BLOCK, TreeShape
from proofs_numeric.checker.requirements import Requirement
from proofs_numeric.checker.transition import CompiledLevel, Level, Transition
from proofs_numeric.checker.walk_summary import Block, WalkSummary
from proofs_numeric.workers import Workers

TASK_LEAVES, LARGE_LEAVES = 2**21, 2**23
MOST_WAITING = 2**22  # Enclosures in the blocks that wait their turn: 64 MiB.

Task = tuple[bytes, Block]


def walk(transition: Transition, shape: TreeShape, workers: Workers, progress: Progress) -> WalkSummary:
    summary, batched = WalkSummary.empty([slack_set.requirement for slack_set in transition.slack_sets]), Batched()
    block = block_of(1, [transition.start(ROUGH)])
    for t, targets in enumerate(shape.head, 1):
        progress("Walking the tree", 0)
        children = summary.expand(block, CompiledLevel(transition[t], batched), batched)
        block = _merged(children, np.array(targets), transition.with_probability, batched)
    summary.absorb(walk_below(transition, block, workers, progress))
    return summary


def walk_below(transition: Transition, block: Block, workers: Workers, progress: Progress) -> WalkSummary:
    requirements = [slack_set.requirement for slack_set in transition.slack_sets]
    levels = {t: transition[t] for t in range(block.t, transition.depth + 1)}
    # Listing the nodes from the leaves up spares pickle a deep recursion.
    nodes = list(ordered([node for level in levels.values() for node in level.nodes()], lambda _: False))
    packed = pickle.dumps((nodes, levels, requirements))
    above, below, sizes = WalkSummary.empty(requirements), WalkSummary.empty(requirements), []

    def tasks() -> Iterator[Task]:
        waiting = _split(block, list(levels.values()))[::-1]
        while waiting:
            size = len((top := waiting.pop()).prefixes) * transition.leaves_below(top.t)
            if size > TASK_LEAVES and top.t < transition.depth:
                stages, _, batched = _unpacked(packed, get_ident())
                waiting += above.expand(top, stages[top.t], batched)[::-1]
            else:
                sizes.append(size)
                yield packed, top

    leaves, done = len(block.prefixes) * transition.leaves_below(block.t), 0
    with workers.results(_finish, tasks(), is_large=leaves > LARGE_LEAVES) as results:
        for index, result in enumerate(results):
            below.absorb(result)
            progress("Walking the tree", (done := done + sizes[index]) / leaves)
    above.absorb(below)
    return above


def block_of(t: int, states: Sequence[Sequence[Real]]) -> Block:
    """Exact states, rounded outward. Their paths are not kept."""
    columns = [Batch.interleaved([Batch.of(value) for value in column], 1) for column in zip(*states, strict=True)]
    return Block(t, columns, np.empty((len(states), 0), np.int16))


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


@lru_cache(maxsize=16)
def _unpacked(packed: bytes, thread: int) -> tuple[dict[int, CompiledLevel[Batch]], list[Requirement], Batched]:
    """Each thread gets its own, since a `Batched` cannot be shared."""
    # Once it has freed so large an array, glibc keeps its spare memory and stops faulting it in again for each block.
    np.empty(30 * 2**20, np.uint8)
    (_, levels, requirements), batched = pickle.loads(packed), Batched()
    return {t: CompiledLevel(level, batched) for t, level in levels.items()}, requirements, batched


def _finish(task: Task) -> WalkSummary:
    stages, requirements, batched = _unpacked(task[0], get_ident())
    summary, waiting = WalkSummary.empty(requirements), [task[1]]
    while waiting:
        block = waiting.pop()
        waiting += summary.expand(block, stages[block.t], batched)[::-1]
    return summary
