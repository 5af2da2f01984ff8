"""The rounds around a fault, and the faults that can be told from them at a glance."""

import re
from dataclasses import replace

import numpy as np

from proofs_numeric.audit.findings import Finding, Kind
from proofs_numeric.audit.logs.round_block import RoundBlock
from proofs_numeric.audit.replay.interval_replay import ReplayedRounds, StateBounds, clears, replayed
from proofs_numeric.audit.replay.model import Model

SCENE_ROUNDS = 128  # On each side of the fault.
RARE = 0.2  # Of the uniform probability.
LEEWAY = 0.01  # Two models that match the same rounds are in nearly the same state after them.
VISIBLE = 30  # A weight within e^−30 of the lead shows in P.

_NUMERICAL = re.compile(r"ZeroDivisionError|FloatingPointError|\b(nan|inf|finite)\b", re.IGNORECASE)


class FaultContext:
    """`block` runs from `start`, and has the fault at `index`. `last` is the replay that stopped there."""

    def __init__(self, last: ReplayedRounds, start: StateBounds, block: RoundBlock):
        self._last, self.model = last, last.model
        self.k, self.round = last.model.rule.k, int(last.block.t[last.done])
        skipped = max(self.round - int(block.t[0]) - SCENE_ROUNDS, 0)
        self.index = self.round - int(block.t[skipped])
        self.start = _advanced(last.model, start, block[:skipped])
        self.block = block[skipped : skipped + self.index + SCENE_ROUNDS]
        self.logged, self._slack = last.block.logged[:, last.done], last.block.slack[:, last.done]
        self.forecast, self._state = last.forecast[..., last.done], last.state_after(last.done)
        self.has_moved = bool((self._state.gaps < 0).any())

    def since(self, index: int) -> tuple[StateBounds, RoundBlock]:
        """The state before this round of the block, and the rounds from it on."""
        index = max(index, 0)
        return _advanced(self.model, self.start, self.block[:index]), self.block[index:]

    def finding(self, kind: Kind, detail: str = "") -> Finding:
        """With the entry that is furthest from where it should be."""
        lo, hi = self.forecast
        excess = abs(self.logged - (lo + hi) / 2) / ((hi - lo) / 2 + self._slack)
        entry = int(np.where(self.logged >= 0, excess, np.inf).argmax())
        name = f"p[{entry}]" if entry < self.k else f"q[{entry - self.k}]"
        return Finding(kind, self.round, detail, name, float(self.logged[entry]), (float(lo[entry]), float(hi[entry])))

    def is_excused_by(self, other: Model) -> bool:
        """Whether another model gets past the fault."""
        start = replace(self.start, gaps=self.start.gaps + LEEWAY * (self.block.t[0] > 1))
        return clears(other, [self.block[: self.index + 1]], start) == np.inf

    def breakdown(self) -> Finding | None:
        """A fault that is one whatever the variant and its parameters."""
        if raised := self.block.exception[self.index]:
            return Finding(self._cause_of_exception(raised), self.round, raised)
        if not np.isfinite(self.logged).all():
            return self.finding(self._cause_of_nan() or Kind.NOT_A_DISTRIBUTION)
        if not np.isnan(stray := self.block.stray[self.index]):
            return self.finding(Kind.WRONG_PROPENSITY, f"the propensity {stray:.9g} is not p[action]")
        if (self.logged < 0).any():
            return self.finding(Kind.NOT_A_DISTRIBUTION)
        if not self._last.misses_one[self._last.done] or self.is_clipped():
            return None
        total = f"P sums to {self.logged[: self.k].sum():.9g}" if self.block.has_all_of(self.k) else ""
        kind = Kind.OVERFLOW if self._is_overflowing() else Kind.NOT_A_DISTRIBUTION
        is_guess = self.has_moved and not self.model.is_pinned("eta")  # Then nobody knows what P should be.
        return Finding(kind, self.round, total) if total and is_guess else self.finding(kind, total)

    def lost_weight(self) -> Finding | None:
        """An expert that has been out of the dtype's range is back, or all raw weights are leaving it."""
        is_in_range = self._last.behind[0, :, self._last.done] < self.model.rounding.underflow
        if (is_back := self._state.has_sunk & is_in_range).any() and not self.is_clipped():
            return self.finding(Kind.LOST_WEIGHT, f"expert {is_back.argmax()}'s weight underflowed earlier")
        if self._is_underflowing():
            return self.finding(Kind.LOST_WEIGHT, "exp(−ηL) is leaving the range of the dtype")
        return None

    def is_clipped(self) -> bool:
        """Whether a probability that should be the rarest yet is logged at a level that the log then keeps to."""
        shown = np.where(np.isfinite(self.block.slack) & (self.block.logged >= 0), self.block.logged, np.inf)
        for part in (slice(self.k), slice(self.k, None)):
            logged, exact = self.logged[part], self.forecast[1, part]
            is_rarest = exact < shown[part, : self.index].min(initial=RARE / len(logged))
            is_raised = is_rarest & (logged - self._slack[part] > exact) & (logged < RARE / len(logged))
            if is_raised.any() and shown[part].min() > 0.9 * logged[is_raised].min():
                return True
        return False

    def _is_underflowing(self) -> bool:
        """Whether weights that are never rescaled would be reaching 0 about now."""
        underflow, losses = self.model.rounding.underflow, self._state.losses
        return bool(losses[losses < losses.min() + VISIBLE].max() > underflow and losses.min() < 1.25 * underflow)

    def _is_overflowing(self) -> bool:
        """Whether they would be reaching ∞ about now."""
        limit, margin = self.model.rounding.underflow, 3 + np.log(self.model.rule.M)
        earlier = self.since(self.index - 2)[0]
        now, before = (self.model.eta * self.round - state.losses.min() for state in (self._state, earlier))
        return bool(now > limit - margin and before < limit + margin + 3 * self.model.eta)

    def _cause_of_nan(self) -> Kind | None:
        recent = self.block[max(self.index - 1, 0) : self.index + 1]
        if np.isinf(self.logged).any() or self._is_overflowing():
            return Kind.OVERFLOW
        is_unsupported = recent.advice is not None and (recent.advice[0].max(0) == 0).any()
        if is_unsupported or ((recent.logged == 0) & np.isfinite(recent.slack))[: self.k].any():
            return Kind.ZERO_OVER_ZERO
        return Kind.LOST_WEIGHT if self._is_underflowing() else None

    def _cause_of_exception(self, raised: str) -> Kind:
        if raised.startswith("OverflowError"):
            return Kind.OVERFLOW
        return (self._cause_of_nan() if _NUMERICAL.search(raised) else None) or Kind.EXCEPTION


def _advanced(model: Model, state: StateBounds, block: RoundBlock) -> StateBounds:
    for replay in replayed(model, [block], state):
        state = replay.state_after(replay.done)
    return state
