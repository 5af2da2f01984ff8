"""The last rounds of the walk in native code, which sifts the histories of a block.

For each history it walks the whole subtree, and keeps only the shares of the expectations and a lower bound
on each set of slacks. Nearly always that bound is above the least slack so far, and the history is done with.
The few others are left to NumPy, which finds the witnesses and suspects.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.batch import HUGE, Batch, Batched
from exp4_exact.arithmetic.native import Kernel, Stage
from exp4_exact.arithmetic.node import ordered
from exp4_exact.arithmetic.signs import Sign
from proofs_numeric.checker.limits import Limits
from proofs_numeric.checker.transition import CompiledLevel, Level, LevelValues, Transition
from proofs_numeric.checker.walk_summary import Block, lower_bound

# The most paths that native code walks from one history. If any of them may matter, NumPy walks them all again.
MOST_LEAVES_SIFTED = 1024
MOST_OPERATIONS = 6000  # In all the rounds that are compiled. So many take over a second and about 60 MB.
LEAST_GAIN = 8  # LLVM is started only if the last round has this many times `worth_compiling` histories.
TOWER_COST = 2  # Code that handles towers is slower to compile, so it needs this many times more histories.


class NativePlan(NamedTuple):
    """Native code walks from round t on. Sifting for towers pays if this share of the histories needs it."""

    t: int
    plain_levels: list[Level]
    tower_share: float


def native_plan(transition: Transition, block: Block, limits: Limits) -> NativePlan | None:
    """None if compiling would not pay. It depends on the tree alone, so every process makes the same choice."""
    leaves, last = len(block) * transition.leaves_below(block.t), transition.depth
    if (histories := leaves / transition.leaves_below(last)) < LEAST_GAIN * limits.worth_compiling:
        return None
    t, operations = last + 1, 0
    while t > block.t and (operations := operations + _operations(transition[t - 1])) <= MOST_OPERATIONS:
        below = transition.leaves_below(t - 1)
        if below > MOST_LEAVES_SIFTED or leaves / below < limits.worth_compiling:
            break
        t -= 1
    levels = [transition.without_shift(each) for each in range(t, last + 1)]
    return NativePlan(t, levels, TOWER_COST * LEAST_GAIN * limits.worth_compiling / histories) if levels else None


def _operations(level: Level) -> int:
    nodes = ordered([*level.weights, *level.outputs()], lambda node: node.is_constant)
    return sum(not node.is_constant for node in nodes)


class Sifted(NamedTuple):
    """For each row of a block that `is_valid`: a lower bound on each set of slacks below it, and its shares."""

    is_valid: NDArray[np.bool_]
    bounds: dict[int, NDArray[np.float64]]
    shares: list[tuple[int, Batch]]


class SlackGroup(NamedTuple):
    """Probes of one set with one offset. Only the least of them matters."""

    slack_set: int
    offset: float


class SharePart(NamedTuple):
    """The positive or the negative part of a round's share of an expectation, summed over a subtree."""

    expectation: int
    depth: int
    is_negated: bool
    sign: Sign
    owed: int


class Sieve:
    """For the subtrees that these levels make, below states that have these signs and owe no rounding.

    One that is `for_towers` flushes every result and assumes nothing of the entries, which is slower.
    """

    def __init__(self, levels: Sequence[Level], state_signs: Sequence[Sign], *, for_towers: bool):
        self._batched = Batched(uses_flags=not for_towers)
        self._groups: set[SlackGroup] = set()
        self._parts: list[SharePart] = []
        self._is_defined = True  # A slack that may be undefined has no lower bound, so nothing could be passed over.
        stages, visits, known = [], 1, [(sign, 0) for sign in state_signs]
        for depth, level in enumerate(levels):
            stages.append(stage := Stage(2 * len(known), has_guards=not for_towers))
            ends = iter(stage.inputs)
            compiled = CompiledLevel(level, self._batched)
            values = compiled(level.state.filled(Batch(next(ends), next(ends), *each) for each in known))
            self._keep_lowest(stage, compiled, values)
            self._keep_shares(stage, depth, visits, values)
            children = [child.flat() for child in values.children]
            stage.children = [[end for value in child for end in (value.lo, value.hi)] for child in children]
            known = [
                (reduce(or_, (value.sign for value in column)), max(value.owed for value in column))
                for column in zip(*children, strict=True)
            ]
            visits *= len(children)
        self._kernel = Kernel(stages) if self._is_defined else None

    def __call__(self, block: Block) -> Sifted:
        if self._kernel is None:
            return Sifted(np.zeros(len(block), bool), {}, [])
        state = map(self._batched.settle, block.state.flat())
        found, is_valid = self._kernel([end for value in state for end in (value.lo, value.hi)], len(block))
        bounds: dict[int, Any] = {}
        with np.errstate(all="ignore"):
            for group in self._groups:
                bound = lower_bound(group.offset, found[group])
                bounds[group.slack_set] = np.minimum(bounds.get(group.slack_set, np.inf), bound)
        shares = []
        for part in self._parts:
            is_valid &= found[part, "lo"] < np.inf
            total = Batch(found[part, "lo"], found[part, "hi"], part.sign, part.owed)
            shares.append((part.expectation, self._batched.neg(total) if part.is_negated else total))
        return Sifted(is_valid, bounds, shares)

    def _keep_lowest(self, stage: Stage, compiled: CompiledLevel[Batch], values: LevelValues[Batch]) -> None:
        lower_ends = defaultdict(list)
        probed = zip(compiled.level.probes, compiled.offsets, values.probed, strict=True)
        for probe, offset, (varying, is_reached) in probed:
            self._is_defined &= not (offset.sign | varying.sign) & signs.UNDEFINED
            lo = varying.lo if is_reached.sign == signs.POSITIVE else np.where(is_reached.hi > 0, varying.lo, HUGE)
            lower_ends[SlackGroup(probe.slack_set, float(offset.lo))].append(lo)
        self._groups.update(lower_ends)
        stage.minima = {group: reduce(np.minimum, ends) for group, ends in lower_ends.items()}

    def _keep_shares(self, stage: Stage, depth: int, visits: int, values: LevelValues[Batch]) -> None:
        for expectation, share in values.shares.items():
            for is_negated, term in zip((False, True), self._batched.parts(share), strict=True):
                if term.sign != signs.ZERO:
                    self._parts.append(part := SharePart(expectation, depth, is_negated, term.sign, term.owed + visits))
                    stage.sums[part, "lo"], stage.sums[part, "hi"] = term.lo, term.hi
