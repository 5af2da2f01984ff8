"""One task of the walk in floats: everything below a block, in whichever process is given it."""

from functools import lru_cache
from threading import get_ident
from typing import NamedTuple

import numpy as np

from exp4_exact.arithmetic import native, signs
from exp4_exact.arithmetic.batch import Batched
from exp4_exact.arithmetic.signs import Sign
from proofs_numeric.checker.native_walk import NativePlan, Sieve
from proofs_numeric.checker.packing import unpacked
from proofs_numeric.checker.transition import CompiledLevel, Level
from proofs_numeric.checker.walk_summary import Block, WalkSummary, gathered


class Subtrees(NamedTuple):
    """`packed_levels` has the arguments of a `Walker`. `so_far` has the ceilings of earlier paths, and nothing else."""

    packed_levels: bytes
    block: Block
    so_far: WalkSummary


def finish(task: Subtrees) -> WalkSummary:
    walker_of(task.packed_levels).walk(task.block, summary := task.so_far.successor())
    return summary


class Walker:
    """Depth first, in blocks of up to `most_rows`."""

    def __init__(self, levels: dict[int, Level], plan: NativePlan | None, most_rows: int):
        self._levels, self._plan, self._most_rows, self._batched = levels, plan, most_rows, Batched()
        self._stages = {t: CompiledLevel(level, self._batched) for t, level in levels.items()}
        self._sieves: dict[tuple[tuple[Sign, ...], bool], Sieve] = {}

    def expand(self, block: Block, summary: WalkSummary) -> list[Block]:
        return summary.expand(block, self._stages[block.t], self._batched)

    def walk(self, block: Block, summary: WalkSummary, *, may_sift: bool = True) -> None:
        waiting = [block] if len(block) else []
        while waiting:
            block = waiting.pop()
            if may_sift and self._plan and block.t == self._plan.t and native.is_usable():
                self._sift(block, summary, self._plan)
                continue
            children = self.expand(block, summary)
            if 0 < (rows := len(block) * len(children)) <= self._most_rows:
                children = [gathered(children, np.arange(rows))]
            waiting += children[::-1]

    def _sift(self, block: Block, summary: WalkSummary, plan: NativePlan) -> None:
        rest = self._sifted_by(self._sieve(block, plan, for_towers=False), block, summary)
        if len(rest) > plan.tower_share * len(block):
            rest = self._sifted_by(self._sieve(rest, plan, for_towers=True), rest, summary)
        self.walk(rest, summary, may_sift=False)

    def _sifted_by(self, sieve: Sieve, block: Block, summary: WalkSummary) -> Block:
        """Take note of the rows for which the sieve is valid, and return the others."""
        is_valid, bounds, shares = sieve(block)
        is_left = is_valid.copy()
        # The lowest-looking rows go first. They bring the ceilings down, so that nearly all others are above them.
        for only_lowest in (True, False):
            is_taken = np.zeros(len(block), bool)
            for index, bound in bounds.items():
                may_matter = is_left & ~(bound > summary.lowest[index].ceiling)
                if only_lowest:
                    may_matter &= np.arange(len(block)) == np.argmin(np.where(may_matter, bound, np.inf))
                is_taken |= may_matter
            self.walk(block[is_taken], summary, may_sift=False)
            is_left &= ~is_taken
        for index, share in shares:
            summary.add_shares(index, share[is_left], self._batched)
        return block[~is_valid]

    def _sieve(self, block: Block, plan: NativePlan, *, for_towers: bool) -> Sieve:
        """Blocks that differ only in whether a number may be 0 share a sieve, unless it is proved never to be."""
        pairs = zip(block.state.flat(), self._levels[block.t].state.flat(), strict=True)
        key = tuple(value.sign | node.sign & signs.ZERO for value, node in pairs), for_towers
        if key not in self._sieves:
            levels = [level for t, level in self._levels.items() if t >= plan.t] if for_towers else plan.plain_levels
            self._sieves[key] = Sieve(levels, key[0], for_towers=for_towers)
        return self._sieves[key]


def walker_of(packed_levels: bytes) -> Walker:
    """Each thread gets its own, as a `Batched` cannot be shared."""
    return _walker(packed_levels, get_ident())


@lru_cache(maxsize=16)
def _walker(packed_levels: bytes, thread: int) -> Walker:
    # Once it has freed so large an array, glibc keeps its spare memory and stops faulting it in again for each block.
    np.empty(30 * 2**20, np.uint8)
    return Walker(*unpacked(packed_levels))
