"""When each round's reward reaches the learner: at once, late, in batches, or never."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from exp4_exact.errors import InputError
from proofs_numeric.audit.logs.round_block import Array, RoundBlock

# The usual mistakes in matching a reward with its decision. No algorithm can state them.
Slip = Literal["newest P", "newest P and advice", "previous P", "last of each action", "last only", "logged after"]
# The update reads the P of the round in which it is made, perhaps that round's advice too, or the P before its draw's.
STALE: tuple[Slip, ...] = ("newest P", "newest P and advice", "previous P")
# Of the rewards that arrive together, only these count.
DROPPING: tuple[Slip, ...] = ("last of each action", "last only")

LONGEST_WAIT = 10**6


@dataclass(frozen=True)
class Timing:
    """Round t's reward is applied after the draw of the first multiple of `batch` from t + `delay` on.

    A log's own `applied` overrides both.
    """

    delay: int = 0
    batch: int = 1
    slip: Slip | None = None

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
        when = ", ".join(filter(None, [late, f"in batches of {self.batch}" * (self.batch > 1)])) or "at once"
        return when + {
            "last of each action": ", but only the last of each action's",
            "last only": ", but only the last of each batch",
            "logged after": ", and before the round's probabilities are logged",
        }.get(self.slip or "", "")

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
            if self.slip in ("previous P", "logged after"):
                before, previous = ((previous or _blank(block, self.slip)) + block)[:-1], block[-1:]
                drawn = replace(drawn, logged=before.logged, slack=before.slack)
                if self.slip == "logged after":  # Each record then shows the weights that the next round starts with.
                    block = replace(before, t=block.t, forced=np.ones(len(block), bool))
            waiting = drawn if waiting is None else waiting + drawn
            order = np.argsort(waiting.applied, kind="stable")
            arrived, ever = np.searchsorted(waiting.applied[order], [block.t[-1] + 1, np.inf])
            feedback, waiting = waiting.take(order[:arrived]), waiting.take(order[arrived:ever])
            if self.slip in DROPPING:
                feedback = feedback.take(_last_of_each(feedback.applied, feedback.action * (self.slip != "last only")))
            block = replace(block, feedback=feedback)
            is_newest = self.slip in ("newest P", "newest P and advice")
            yield with_newest(block, self.slip != "newest P") if is_newest else block


def _blank(block: RoundBlock, slip: Slip) -> RoundBlock:
    """A stand-in for the round before the first. If P is logged late, it allows any probabilities."""
    first = block[:1]
    return first if slip == "previous P" else replace(first, slack=np.maximum(first.slack, 1))


def _last_of_each(*keys: Array) -> Array:
    """The places of the last entries that have each combination of the keys."""
    from_the_end = np.unique(np.stack(keys)[:, ::-1], axis=1, return_index=True)[1]
    return np.sort(len(keys[0]) - 1 - from_the_end)


def with_newest(block: RoundBlock, and_advice: bool) -> RoundBlock:
    """The block as if each update read the P of the round in which it was made."""
    feedback = block.updates
    newest = block.take(feedback.applied.astype(int) - block.t[0])
    advice = newest.advice if and_advice else feedback.advice
    return replace(block, feedback=replace(feedback, logged=newest.logged, slack=newest.slack, advice=advice))
