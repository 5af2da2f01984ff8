"""The walk over every path, in float enclosures.

The head of the tree is walked a round at a time until it is a block wide. From there a block keeps
its size: each action gives a new block, and they are taken depth first, so memory is flat. The
tasks are the same however many processes share them, and so is the result, to the last bit.
"""

import io
import pickle
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import ceil
from threading import get_ident
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.batch import Batch, Batched
from exp4_exact.arithmetic.enclosure import Real
from exp4_exact.arithmetic.graph import ROUGH, variable
from exp4_exact.arithmetic.node import Node, ordered
from proofs_numeric.checker.merging import TreeShape
from proofs_numeric.checker.options import Options
from proofs_numeric.checker.requirements import Requirement
from proofs_numeric.checker.transition import CompiledLevel, Level, Transition, WalkState
from proofs_numeric.checker.walk_summary import Block, WalkSummary

WORTH_WORKERS = 2**23  # Paths. Fewer are walked in less time than processes take to start.
MOST_WAITING = 2**22  # Enclosures in the blocks that wait their turn: 64 MiB.


class Subtrees(NamedTuple):
    """A task: to walk everything below a block. `packed` has the levels, and what is asked of them."""

    packed: bytes
    block: Block


def walk(transition: Transition, shape: TreeShape, options: Options) -> WalkSummary:
    summary = WalkSummary.empty(_requirements(transition), options.limits.suspects)
    summary.absorb(walk_below(transition, after_head(transition, shape, summary, options), options))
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


def walk_below(transition: Transition, block: Block, options: Options) -> WalkSummary:
    limits, levels = options.limits, {t: transition[t] for t in range(block.t, transition.depth + 1)}
    packed, sizes = _packed(levels, _requirements(transition), limits.suspects), []
    above, below = (WalkSummary.empty(_requirements(transition), limits.suspects) for _ in range(2))

    def tasks() -> Iterator[Subtrees]:
        waiting = _split(block, list(levels.values()), limits.block)[::-1]
        while waiting:
            size = len((top := waiting.pop()).prefixes) * transition.leaves_below(top.t)
            if size > limits.task_leaves and top.t < transition.depth:
                stages, _, batched = _unpacked(packed, get_ident())
                waiting += above.expand(top, stages[top.t], batched)[::-1]
            else:
                sizes.append(size)
                yield Subtrees(packed, top)

    leaves, done = len(block.prefixes) * transition.leaves_below(block.t), 0
    with options.workers.results(_finish, tasks(), is_large=leaves > WORTH_WORKERS) as results:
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


def gathered(children: Sequence[Block], entries: NDArray[np.intp]) -> Block:
    """One block from several. Row r of child c is entry r × len(children) + c."""
    first, (rows, choices) = children[0], np.divmod(entries, len(children))
    columns = zip(*(child.state.flat() for child in children), strict=True)
    state = first.state.filled(Batch.interleaved(parts, len(first.prefixes))[entries] for parts in columns)
    actions = np.array([child.suffix for child in children], np.int16)
    return Block(first.t, state, np.hstack([first.prefixes[rows], actions[choices]]))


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
    parts = [slice(start, start + size) for start in range(0, rows, size)]
    return [
        Block(block.t, block.state.filled(value[part] for value in block.state.flat()), block.prefixes[part])
        for part in parts
    ]


class _WithoutNames(pickle.Pickler):
    """A variable's name can hold whole formulas. A worker needs only to tell one variable from another."""

    def reducer_override(self, value: Any) -> Any:
        is_variable = isinstance(value, Node) and value.op == "variable"
        return (variable, (id(value), value.sign)) if is_variable else NotImplemented


def _packed(levels: dict[int, Level], requirements: list[Requirement], most_suspects: int) -> bytes:
    roots = [node for level in levels.values() for node in (*level.weights, *level.outputs())]
    roots += [probe.offset for level in levels.values() for probe in level.probes]
    # With the nodes listed from the leaves up, pickle never recurses into a formula, however deep.
    _WithoutNames(file := io.BytesIO()).dump(
        (list(ordered(roots, lambda _: False)), levels, requirements, most_suspects)
    )
    return file.getvalue()


@lru_cache(maxsize=16)
def _unpacked(packed: bytes, thread: int) -> tuple[dict[int, CompiledLevel[Batch]], Any, Batched]:
    """The levels, and the arguments of an empty summary. Each thread gets its own, as a `Batched` cannot be shared."""
    # Once it has freed so large an array, glibc keeps its spare memory and stops faulting it in again for each block.
    np.empty(30 * 2**20, np.uint8)
    (_, levels, *asked), batched = pickle.loads(packed), Batched()
    return {t: CompiledLevel(level, batched) for t, level in levels.items()}, asked, batched


def _finish(task: Subtrees) -> WalkSummary:
    stages, asked, batched = _unpacked(task.packed, get_ident())
    summary, waiting = WalkSummary.empty(*asked), [task.block]
    while waiting:
        block = waiting.pop()
        waiting += summary.expand(block, stages[block.t], batched)[::-1]
    return summary
