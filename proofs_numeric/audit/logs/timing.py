"""When each round's reward reaches the learner: at once, late, in batches, or never."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from exp4_exact.errors import InputError
from proofs_numeric.audit.logs.round_block import Array, RoundBlock

# What faulty code reads in place of what it had at the draw: the P of the round in which it applies the
# reward, that round's advice as well, or the P of the round before the draw.
Staleness = Literal["newest P", "newest P and advice", "previous P"]

LONGEST_WAIT = 10**6


@dataclass(frozen=True)
class Timing:
    """Round t's reward is applied after the draw of the first multiple of `batch` from t + `delay` on.

    A log's own `applied` overrides both.
    """

    delay: int = 0
    batch: int = 1
    stale: Staleness | None = None

    def __post_init__(self) -> None:
        for name, value, least in (("delay", self.delay, 0), ("batch", self.batch, 1)):
            if not isinstance(value, int | np.integer) or not least <= value <= LONGEST_WAIT:
                raise InputError(f"{name}: expected a whole number of rounds from {least} to {LONGEST_WAIT:,}")

    @property
    def is_late(self) -> bool:
        return self.delay > 0 or self.batch > 1

    @property
    def options(self) -> list[str]:
        return ["--delay", str(self.delay)] * (self.delay > 0) + ["--batch", str(self.batch)] * (self.batch > 1)

    def __str__(self) -> str:
        late = f"{self.delay} round{'s' * (self.delay > 1)} late" * (self.delay > 0)
        return ", ".join(filter(None, [late, f"in batches of {self.batch}" * (self.batch > 1)])) or "at once"

    def due(self, t: Array | int) -> Array:
        """The round after whose draw round t's reward is applied."""
        return np.asarray(-(-(t + self.delay) // self.batch) * self.batch)

    def with_feedback(self, blocks: Iterable[RoundBlock]) -> Iterator[RoundBlock]:
        """Each block, with the rounds whose rewards are applied in it."""
        waiting: RoundBlock | None = None
        previous: RoundBlock | None = None
        for block in blocks:
            if self == Timing() and waiting is None and np.isnan(block.applied).all():
                yield block
                continue
            drawn = replace(block, applied=np.where(np.isnan(block.applied), self.due(block.t), block.applied))
            if self.stale == "previous P":
                before, previous = ((previous or block[:1]) + block)[:-1], block[-1:]
                drawn = replace(drawn, logged=before.logged, slack=before.slack)
            waiting = drawn if waiting is None else waiting + drawn
            order = np.argsort(waiting.applied, kind="stable")
            arrived, ever = np.searchsorted(waiting.applied[order], [block.t[-1] + 1, np.inf])
            feedback, waiting = waiting.take(order[:arrived]), waiting.take(order[arrived:ever])
            block = replace(block, feedback=feedback)
            yield block if self.stale in (None, "previous P") else with_newest(block, self.stale != "newest P")


def with_newest(block: RoundBlock, and_advice: bool) -> RoundBlock:
    """The block as if each update read the P of the round in which it was made."""
    feedback = block.updates
    newest = block.take(feedback.applied.astype(int) - block.t[0])
    advice = newest.advice if and_advice else feedback.advice
    return replace(block, feedback=replace(feedback, logged=newest.logged, slack=newest.slack, advice=advice))
