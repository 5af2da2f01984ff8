"""What a walk in float enclosures finds out: where each set of slacks is lowest, and the expectations."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.batch import TINY, Batch, Batched, Ends
from exp4_exact.arithmetic.enclosure import Enclosure, Real, sign_of
from exp4_exact.arithmetic.graph import ROUGH
from proofs_numeric.checker.slack_requirement import Actions, Case, Requirement
from proofs_numeric.checker.transition import CompiledLevel, Probe, WalkState

ROUNDING_MARGIN = 1e-9  # A relative error above that of `MOST_OWED` roundings, with a few to spare.


def lower_bound(offset: Ends, varying: Ends) -> Ends:
    """On a slack, from the lower ends of its two parts, whatever rounding they owe."""
    return offset + varying - ROUNDING_MARGIN * (abs(offset) + abs(varying)) - TINY


@dataclass(frozen=True)
class Block:
    """Histories at the start of round t, in path order. Each is a row of `prefixes`, followed by `suffix`."""

    t: int
    state: WalkState[Batch]
    prefixes: NDArray[np.int16]
    suffix: Actions = ()

    def path(self, row: Any) -> Actions:
        return (*self.prefixes[row].tolist(), *self.suffix)

    def __len__(self) -> int:
        return len(self.prefixes)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Block:
        return Block(self.t, self.state.mapped(lambda value: value[rows]), self.prefixes[rows], self.suffix)


def gathered(children: Sequence[Block], entries: NDArray[np.intp]) -> Block:
    """One block from several. Row r of child c is entry r × len(children) + c."""
    first, (rows, choices) = children[0], np.divmod(entries, len(children))
    columns = zip(*(child.state.flat() for child in children), strict=True)
    state = first.state.filled(Batch.interleaved(parts, len(first.prefixes))[entries] for parts in columns)
    actions = np.array([child.suffix for child in children], np.int16)
    return Block(first.t, state, np.hstack([first.prefixes[rows], actions[choices]]))


class LowestSlacks:
    """The low places of one set of slacks. A slack that is certainly above the `ceiling` is of no interest.

    `suspects` are the paths that may have the least slack of all, each with its lower end.
    """

    def __init__(self, requirement: Requirement, most_suspects: int):
        self.requirement, self._most_suspects = requirement, most_suspects
        only_sign = -math.inf if requirement.wanted == signs.REAL else 0.0
        self.ceiling = only_sign if requirement.digits is None else math.inf
        self.witness: Case | None = None
        self._least: dict[int, Real] = {}
        self._suspects: list[tuple[float, Actions]] = []
        self._lowest_forgotten: float | None = None

    @property
    def least(self) -> dict[int, Real]:
        """The least slack of each site that comes down to the ceiling. Of the others, blocks have been skipped."""
        return {
            site: value
            for site, value in self._least.items()
            if sign_of(value) & signs.UNDEFINED or ROUGH.enclose(value).lo <= self.ceiling
        }

    @property
    def suspects(self) -> list[Actions] | None:
        """None if there were too many to keep."""
        is_complete = self._lowest_forgotten is None or self._lowest_forgotten > self.ceiling
        return [path for _, path in self._suspects] if is_complete else None

    @property
    def of_the_others(self) -> Real:
        """Encloses the slack of every path that is no suspect."""
        return Enclosure.of_floats(self.ceiling, math.inf, signs.POSITIVE if self.ceiling >= 0 else signs.REAL)

    def successor(self) -> LowestSlacks:
        later = LowestSlacks(self.requirement, self._most_suspects)
        later.ceiling = self.ceiling
        return later

    def may_matter(self, offset: Batch, varying: Batch) -> bool:
        """The quick test, which nearly every block fails."""
        is_above = lower_bound(float(offset.lo), float(varying.lo.min())) > self.ceiling
        return not is_above or bool((offset.sign | varying.sign) & signs.UNDEFINED)

    def record(self, slack: Batch, is_reached: Batch, probe: Probe, block: Block) -> None:
        """`slack` must owe no rounding. A row that may be no history lowers the lower bound, and nothing else."""
        size = len(block)
        may_be, is_certain = np.broadcast_to(is_reached.hi > 0, size), np.broadcast_to(is_reached.lo > 0, size)
        if not may_be.any():
            return
        lo, hi = (-np.inf, np.inf) if slack.sign & signs.UNDEFINED else (slack.lo, slack.hi)
        lo, hi = np.where(may_be, lo, np.inf), np.where(is_certain, hi, np.inf)
        lowest, ceiling = float(lo.min()), float(hi.min())
        found, sign = LowestSlacks(self.requirement, self._most_suspects), slack.sign
        if is_certain.any():
            # Of rows that cannot be told apart at the digits asked for, the first is the witness.
            near = ceiling + 10.0 ** -((self.requirement.digits or 0) + 2) * max(1, abs(ceiling))
            row = np.argmax(is_certain & (lo <= ceiling) & (hi <= near))
            found.witness = Case(
                block.path(row) + probe.action, probe.site, Enclosure.of_floats(lo[row], hi[row], sign)
            )
        else:
            sign |= signs.NONNEGATIVE
        found.ceiling, found._least = ceiling, {probe.site: Enclosure.of_floats(lowest, ceiling, sign)}
        if len(rows := np.flatnonzero(may_be & (lo <= min(ceiling, self.ceiling)))) > self._most_suspects:
            found._lowest_forgotten = lowest
        else:
            found._suspects = [(float(lo[row]), block.path(row) + probe.action) for row in rows]
        self.absorb(found)

    def absorb(self, other: LowestSlacks) -> None:
        self.ceiling = min(self.ceiling, other.ceiling)
        for site, value in other._least.items():
            self._least[site] = ROUGH.min(self._least.get(site, value), value)
        if other.witness:
            self.witness = self.requirement.better(other.witness, self.witness, ROUGH)
        self._suspects = [suspect for suspect in self._suspects + other._suspects if suspect[0] <= self.ceiling]
        forgotten = [lowest for lowest in (self._lowest_forgotten, other._lowest_forgotten) if lowest is not None]
        if len(self._suspects) > self._most_suspects:
            forgotten, self._suspects = [*forgotten, min(self._suspects)[0]], []
        self._lowest_forgotten = min(forgotten, default=None)


@dataclass
class WalkSummary:
    """`means` leaves out the expectations' offsets. One to which nothing was added is 0."""

    lowest: list[LowestSlacks]
    means: dict[int, Real] = field(default_factory=lambda: defaultdict(Fraction))

    @classmethod
    def empty(cls, requirements: Sequence[Requirement], most_suspects: int) -> WalkSummary:
        return cls([LowestSlacks(requirement, most_suspects) for requirement in requirements])

    def successor(self) -> WalkSummary:
        """An empty summary for later paths, which passes over whatever is above the ceilings found so far."""
        return WalkSummary([each.successor() for each in self.lowest])

    def expand(self, block: Block, stage: CompiledLevel[Batch], batched: Batched) -> list[Block]:
        """Take note of a block's round, and return the blocks that follow it."""
        outcome = stage(block.state)
        for probe, offset, (varying, is_reached) in zip(stage.level.probes, stage.offsets, outcome.probed, strict=True):
            if (lowest := self.lowest[probe.slack_set]).may_matter(offset, varying):
                lowest.record(batched.settle(batched.add(offset, varying)), is_reached, probe, block)
        for index, share in outcome.shares.items():
            self.add_shares(index, share.repeated(len(block)), batched)
        return [
            Block(block.t + 1, state, block.prefixes, (*block.suffix, branch.actions[0]))
            for branch, state in zip(stage.level.branches, outcome.children, strict=True)
        ]

    def add_shares(self, index: int, shares: Batch, batched: Batched) -> None:
        self._add(index, batched.enclosure(batched.total(shares)))

    def absorb(self, other: WalkSummary) -> None:
        for lowest_slacks, theirs in zip(self.lowest, other.lowest, strict=True):
            lowest_slacks.absorb(theirs)
        for index, value in other.means.items():
            self._add(index, value)

    def _add(self, index: int, value: Real) -> None:
        self.means[index] = ROUGH.add(self.means[index], value)
