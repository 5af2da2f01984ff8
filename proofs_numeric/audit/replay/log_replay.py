"""Holding one log against one model, from its first round to its first fault."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, reduce
from itertools import islice
from operator import add

from proofs_numeric.audit.findings import Finding
from proofs_numeric.audit.logs.round_block import RoundBlock
from proofs_numeric.audit.replay.error_summary import VAGUE, ErrorSummary
from proofs_numeric.audit.replay.fault_context import FaultContext
from proofs_numeric.audit.replay.interval_replay import replayed
from proofs_numeric.audit.replay.model import Model
from proofs_numeric.audit.replay.replayed_rounds import ReplayedRounds
from proofs_numeric.audit.replay.sampler_bets import SamplerTest, before_the_draw

MOST_VAGUE = 0.1  # A log may have this share of vague rounds and still count as consistent.


class LogReplay:
    """It may end with a `fault`, where the replay stopped, and with a `bad_draw` before that."""

    def __init__(self, model: Model, blocks: Iterable[RoundBlock]):
        self.model, self.summary = model, ErrorSummary()
        self.fault: FaultContext | None = None
        self._upcoming, k = model.timed(blocks), model.rule.k
        self.sampler, bad_draw = SamplerTest(k), None
        recent: deque[ReplayedRounds] = deque(maxlen=2)
        for replay in replayed(model, self._remembered()):
            recent.append(replay)
            self.summary.add(replay)
            cleared = replay.block[: replay.done]
            P = before_the_draw(cleared, replay.forecast[..., : replay.done], k)
            bad_draw = bad_draw or self.sampler.bad_draw(cleared, P)
        self.bad_draw = bad_draw and self.shown(bad_draw)
        if replay.is_faulty:
            rest = self._current[int(replay.block.t[0] - self._current.t[0]) :]
            parts = [each.block[: each.done] for each in list(recent)[:-1]] + [rest, *islice(self._upcoming, 1)]
            self.fault = FaultContext(replay, recent[0].start, reduce(add, parts))

    def shown(self, finding: Finding) -> Finding:
        """The finding with this replay's errors, for its plot."""
        return replace(finding, series=self.summary.series)

    @cached_property
    def breakdown(self) -> Finding | None:
        """A fault that no other variant or parameters would excuse."""
        return self.fault.breakdown() if self.fault else None

    @property
    def is_mismatch(self) -> bool:
        return self.fault is not None and self.breakdown is None

    @property
    def reach(self) -> float:
        """The last round before a fault that another model might excuse."""
        fault = self.fault
        return fault.round - 1 if fault and not fault.block.is_broken[fault.index] else float("inf")

    @property
    def doubt(self) -> str | None:
        """Why finding nothing would mean little."""
        summary, model = self.summary, self.model
        if not summary.moves:
            return "no round moves the weights"
        if not model.is_pinned("eta") or summary.moves <= len(model.fitted) + bool(model.fitted):
            return "these rounds are too few or too coarse to fit the parameters and then test them; state them"
        if not summary.is_telling:
            cure = "state the parameters" if model.fitted else "log more digits, or more rounds"
            return f"the probabilities never move by much more than their allowance; {cure}"
        if summary.vague_rounds > MOST_VAGUE * summary.rounds:
            share = f"{summary.vague_rounds:,} of {summary.rounds:,} rounds"
            return f"in {share}, rounding could explain an error of {VAGUE} in P; log q as well, or more digits"
        return None

    def _remembered(self) -> Iterator[RoundBlock]:
        for block in self._upcoming:
            self._current = block
            yield block
