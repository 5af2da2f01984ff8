"""Holding one log against one model, from its first round to its first fault."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from itertools import islice
from operator import add

from proofs_numeric.audit.findings import Finding, Kind
from proofs_numeric.audit.logs.round_block import Block
from proofs_numeric.audit.replay.error_summary import VAGUE, Tally
from proofs_numeric.audit.replay.fault_context import Scene
from proofs_numeric.audit.replay.interval_replay import Stretch, replayed
from proofs_numeric.audit.replay.model import Model
from proofs_numeric.audit.replay.sampler_bets import SamplerTest, before_the_draw

MOST_VAGUE = 0.1  # The share of rounds.


class Examination:
    """It ends with a `scene` where the replay stopped, a `bad_draw`, or neither."""

    def __init__(self, model: Model, blocks: Iterable[Block]):
        self.model, self.tally = model, Tally()
        self.bad_draw: Finding | None = None
        self.scene: Scene | None = None
        self._upcoming = iter(blocks)
        sampler, k = SamplerTest(model.rule.k), model.rule.k
        recent: deque[Stretch] = deque(maxlen=2)
        for stretch in replayed(model, self._remembered()):
            recent.append(stretch)
            self.tally.add(stretch)
            cleared = stretch.block[: stretch.done]
            P = before_the_draw(cleared, stretch.forecast[..., : stretch.done], k)
            if len(cleared) and (passed := sampler.passes(cleared, P)) < len(cleared):
                self.bad_draw = Finding(Kind.WRONG_SAMPLER, int(cleared.t[passed]), sampler.evidence)
                return
        if stretch.is_faulty:
            rest = self._current[int(stretch.block.t[0] - self._current.t[0]) :]
            parts = [each.block[: each.done] for each in list(recent)[:-1]] + [rest, *islice(self._upcoming, 1)]
            self.scene = Scene(stretch, recent[0].start, reduce(add, parts))

    @cached_property
    def breakdown(self) -> Finding | None:
        """A fault that no other variant or parameters would excuse."""
        return self.scene.breakdown() if self.scene else self.bad_draw

    @property
    def is_mismatch(self) -> bool:
        return self.scene is not None and self.breakdown is None

    @property
    def reach(self) -> float:
        """The last round before a fault that another reading of the log might excuse."""
        scene = self.scene
        return scene.round - 1 if scene and not scene.block.is_broken[scene.index] else float("inf")

    @property
    def doubt(self) -> str | None:
        """Why finding nothing would mean little."""
        tally, model = self.tally, self.model
        if not tally.moves:
            return "no round moves the weights"
        if not model.is_pinned("eta") or tally.moves <= len(model.fitted) + bool(model.fitted):
            return "these rounds are too few or too coarse to fit the parameters and then test them; state them"
        if not tally.is_telling:
            cure = "state the parameters" if model.fitted else "log more digits, or more rounds"
            return f"the probabilities never move by much more than their allowance; {cure}"
        if tally.vague_rounds > MOST_VAGUE * tally.rounds:
            share = f"{tally.vague_rounds:,} of {tally.rounds:,} rounds"
            return f"in {share}, rounding could explain an error of {VAGUE} in P; log q as well, or more digits"
        return None

    def _remembered(self) -> Iterator[Block]:
        for block in self._upcoming:
            self._current = block
            yield block
