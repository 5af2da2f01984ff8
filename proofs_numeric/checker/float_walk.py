"""The walk over every path, in float enclosures.

The head of the tree is walked a round at a time until it is a block wide. From there a block keeps
its size: each action gives a new block, and they are taken depth first, so memory is flat. The
tasks are the same however many processes share them, and so is the result, to the last bit.
`subtrees` walks a task, and `native_walk` the last rounds of a large tree.
"""

from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np
from numpy.typing import NDArray

from exp4_exact.arithmetic import native, signs
from exp4_exact.arithmetic.batch import Batch, Batched
from exp4_exact.arithmetic.enclosure import Real
from exp4_exact.arithmetic.graph import ROUGH
from proofs_numeric.checker.merging import TreeShape
from proofs_numeric.checker.native_walk import native_plan
from proofs_numeric.checker.options import Options
from proofs_numeric.checker.packing import packed
from proofs_numeric.checker.slack_requirement import Requirement
from proofs_numeric.checker.subtrees import Subtrees, finish, walker_of
from proofs_numeric.checker.transition import CompiledLevel, Level, Transition, WalkState
from proofs_numeric.checker.walk_summary import Block, WalkSummary, gathered

# Fewer paths than these are walked in less time than processes take to start.
WORTH_WORKERS, WORTH_WORKERS_WHEN_NATIVE = 2**23, 2**27
NATIVE_TASK_FACTOR = 16  # Native code is about this many times faster, so its tasks are that much larger.
WORTH_THE_EXTRA = 128  # At this many times `worth_compiling` paths, NumPy takes several seconds.
MOST_WAITING = 2**22  # Enclosures in the blocks that wait their turn: 64 MiB.

WITHOUT_THE_EXTRA = "This walk would be about ten times as fast with the extra: pip install 'exp4-exact[native]'"


def walk(transition: Transition, shape: TreeShape, options: Options) -> WalkSummary:
    summary = WalkSummary.empty(_requirements(transition), options.limits.suspects)
    summary.absorb(walk_below(transition, after_head(transition, shape, summary, options), options, summary))
    return summary


def after_head(transition: Transition, shape: TreeShape, summary: WalkSummary, options: Options) -> Block:
    """The merged states at the end of the tree's head. What is seen on the way goes into the summary."""
    block, batched = block_of(1, [transition.start(ROUGH)]), Batched()
    for t, targets in enumerate(shape.head, 1):
        options.progress("Walking the tree", 0)
        children = summary.expand(block, CompiledLevel(transition[t], batched), batched)
        block = _merged(children, np.array(targets), transition.with_probability, batched)
    return block


def final_blocks(transition: Transition, block: Block, options: Options) -> Iterator[Block]:
    """The ends of the paths below a block, for a transition that leads past the last round and probes nothing."""
    summary, batched = WalkSummary.empty([], 0), Batched()
    stages = {t: CompiledLevel(transition[t], batched) for t in range(block.t, transition.depth)}
    leaves, done = len(block.prefixes) * transition.leaves_below(block.t), 0
    waiting = _split(block, [stage.level for stage in stages.values()], options.limits.block) if stages else [block]
    while waiting:
        if (block := waiting.pop()).t in stages:
            children = summary.expand(block, stages[block.t], batched)
            size = len(children) * len(block.prefixes)
            waiting += [gathered(children, np.arange(size))] if size <= options.limits.block else children
        else:
            yield block
            options.progress("Walking the tree", (done := done + len(block.prefixes)) / leaves)


def walk_below(transition: Transition, block: Block, options: Options, head: WalkSummary | None = None) -> WalkSummary:
    """`head` is what is known of earlier rounds. Slacks that are above its ceilings are passed over."""
    limits, levels = options.limits, {t: transition[t] for t in range(block.t, transition.depth + 1)}
    leaves, plan = len(block) * transition.leaves_below(block.t), native_plan(transition, block, limits)
    if plan and not native.is_installed():
        plan = None
        if leaves >= WORTH_THE_EXTRA * limits.worth_compiling:
            options.progress(WITHOUT_THE_EXTRA, 0)
    every_level, sizes = [*levels.values(), *(plan.plain_levels if plan else [])], []
    packed_levels = packed((levels, plan, limits.block), every_level)
    above = head.successor() if head else WalkSummary.empty(_requirements(transition), limits.suspects)
    below, last_start = above.successor(), plan.t if plan else transition.depth
    task_leaves = limits.task_leaves * (NATIVE_TASK_FACTOR if plan else 1)

    def tasks() -> Iterator[Subtrees]:
        waiting = _split(block, list(levels.values()), limits.block)[::-1]
        while waiting:
            size = len(top := waiting.pop()) * transition.leaves_below(top.t)
            if size > task_leaves and top.t < last_start:
                waiting += walker_of(packed_levels).expand(top, above)[::-1]
            else:
                sizes.append(size)
                yield Subtrees(packed_levels, top, above.successor())

    is_large, done = leaves > (WORTH_WORKERS_WHEN_NATIVE if plan else WORTH_WORKERS), 0
    options.progress("Walking the tree", 0)
    with options.workers.results(finish, tasks(), is_large=is_large) as results:
        for index, result in enumerate(results):
            below.absorb(result)
            options.progress("Walking the tree", (done := done + sizes[index]) / leaves)
    above.absorb(below)
    return above


def block_of(t: int, states: Sequence[WalkState[Real]]) -> Block:
    """Exact states, rounded outward. Their paths are not kept."""
    columns = zip(*(state.flat() for state in states), strict=True)
    batches = (Batch.interleaved([Batch.of(value) for value in column], 1) for column in columns)
    return Block(t, states[0].filled(batches), np.empty((len(states), 0), np.int16))


def _requirements(transition: Transition) -> list[Requirement]:
    return [slack_set.requirement for slack_set in transition.slack_sets]


def _merged(children: Sequence[Block], targets: NDArray[np.intp], with_probability: bool, batched: Batched) -> Block:
    """The first history to reach each state stands for all that do, and takes their probability."""
    _, firsts, counts = np.unique(targets, return_index=True, return_counts=True)
    block = gathered(children, firsts)
    if not with_probability:
        return block
    every = Batch.interleaved([child.state.probability for child in children], len(children[0].prefixes))
    by_target, starts, total = np.argsort(targets, kind="stable"), np.cumsum(counts) - counts, block.state.probability
    for rank in range(1, counts.max()):
        twins, has_twin = every[by_target[starts + np.minimum(rank, counts - 1)]], rank < counts
        lo, hi = np.where(has_twin, twins.lo, 0), np.where(has_twin, twins.hi, 0)
        total = batched.add(total, Batch(lo, hi, twins.sign | signs.ZERO, twins.owed))
    return Block(block.t, block.state._replace(probability=total), block.prefixes)


def _split(block: Block, levels: Sequence[Level], most_rows: int) -> list[Block]:
    per_row = sum(len(level.outputs()) + 1 for level in levels)
    rows = len(block.prefixes)
    size = ceil(rows / ceil(rows / max(1, min(most_rows, MOST_WAITING // per_row))))
    return [block[start : start + size] for start in range(0, rows, size)]
