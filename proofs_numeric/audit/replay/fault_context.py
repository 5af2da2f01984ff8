"""The rounds around a fault, and the faults that can be told from them at a glance."""

import re
from dataclasses import replace

import numpy as np

from proofs_numeric.audit.findings import OF_AN_UPDATE, Finding, Kind
from proofs_numeric.audit.logs.round_block import RoundBlock
from proofs_numeric.audit.replay.allowance import SINGLE
from proofs_numeric.audit.replay.interval_replay import replayed
from proofs_numeric.audit.replay.model import Model
from proofs_numeric.audit.replay.replayed_rounds import ReplayedRounds, StateBounds

CONTEXT_ROUNDS = 128  # On each side of the fault.
RARE = 0.2  # A probability under this share of 1/k is low enough to be a floor.
CLIP_LEEWAY = 0.9  # Normalising after a clip lowers the level a little.
RANGE_MARGIN = 3  # In logarithms. Code meets the end of the dtype's range about so near to where the replay does.
LAST_SUBNORMAL = 1.25  # A weight reaches 0 by this many times the exponent at which it starts to lose digits.
VISIBLE = 30  # A weight within e^−30 of the lead shows in P.

_NUMERICAL = re.compile(r"ZeroDivisionError|FloatingPointError|\b(nan|inf|finite)\b", re.IGNORECASE)


class FaultContext:
    """`block` runs from `start`, and has the fault at `index`. `last` is the replay that stopped there."""

    def __init__(self, last: ReplayedRounds, start: StateBounds, block: RoundBlock):
        self._last, self.model = last, last.model
        self.k, self.round = last.model.rule.k, int(last.block.t[last.done])
        skipped = max(self.round - int(block.t[0]) - CONTEXT_ROUNDS, 0)
        self.index = self.round - int(block.t[skipped])
        self.start = _advanced(last.model, start, block[:skipped])
        self.block = block[skipped : skipped + self.index + CONTEXT_ROUNDS]
        self.logged, self._slack = last.block.logged[:, last.done], last.block.slack[:, last.done]
        self.forecast, self._state = last.forecast[..., last.done], last.state_after(last.done)
        self.has_moved = self._state.has_moved
        self.line = int(self.block.line[self.index])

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
        exact = float(lo[entry]), float(hi[entry])
        return replace(self._bare(kind, detail), entry=name, logged=float(self.logged[entry]), exact=exact)

    def _bare(self, kind: Kind, detail: str) -> Finding:
        """The update at fault is the last one before the record, of those that the context holds."""
        updates = self.block[: self.index].updates
        update_round = int(updates.t[-1]) if kind in OF_AN_UPDATE and len(updates) else None
        return Finding(kind, self.round, detail, update_round=update_round, line=self.line)

    def breakdown(self) -> Finding | None:
        """A fault that is one whatever the variant and its parameters."""
        if raised := self.block.exception[self.index]:
            return self._bare(self._cause_of_exception(raised), raised)
        if not np.isfinite(self.logged).all():
            return self.finding(self._cause_of_nan() or Kind.NOT_A_DISTRIBUTION)
        if not np.isnan(stray := self.block.stray[self.index]):
            finding = self.finding(Kind.WRONG_PROPENSITY, f"the propensity {stray:.9g} is not p[action]")
            return replace(finding, update_round=None)
        if (self.logged < 0).any():
            return self.finding(Kind.NOT_A_DISTRIBUTION)
        if not self._last.misses_one[self._last.done] or self.is_clipped():
            return None
        total = f"P sums to {self.logged[: self.k].sum():.9g}" if self.block.has_all_of(self.k) else ""
        kind = Kind.OVERFLOW if self._is_overflowing() else Kind.NOT_A_DISTRIBUTION
        is_guess = self.has_moved and not self.model.is_pinned("eta")  # Then nobody knows what P should be.
        return self._bare(kind, total) if total and is_guess else self.finding(kind, total)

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
            if is_raised.any() and shown[part].min() > CLIP_LEEWAY * logged[is_raised].min():
                return True
        return False

    def _is_underflowing(self) -> bool:
        """Whether weights that are never rescaled would be reaching 0 about now."""
        underflow, losses = self.model.rounding.underflow, self._state.losses
        return bool(
            losses[losses < losses.min() + VISIBLE].max() > underflow and losses.min() < LAST_SUBNORMAL * underflow
        )

    def _is_overflowing(self) -> bool:
        """Whether they would be reaching ∞ about now."""
        limit, margin = self.model.rounding.underflow, RANGE_MARGIN + np.log(self.model.rule.M)
        earlier = self.since(self.index - 2)[0]
        now, before = (self.model.eta * self.round - state.losses.min() for state in (self._state, earlier))
        return bool(now > limit - margin and before < limit + margin + RANGE_MARGIN * self.model.eta)

    def _has_spread_too_far(self) -> bool:
        """Whether the greatest ratio of weights has just left the range, as a softmax shifted the wrong way does."""
        limit, decay = np.log(np.finfo(self.model.rounding.dtype).max), self._last.values["decay"][0, self._last.done]
        before, now = self.since(self.index - 1)[0].gaps, self._state.gaps
        return bool(-before.min() * decay < limit < now.max() * decay + np.log(self.model.rule.M))

    def _cause_of_nan(self) -> Kind | None:
        recent = self.block[max(self.index - 1, 0) : self.index + 1]
        if np.isinf(self.logged).any() or self._is_overflowing() or self._has_spread_too_far():
            return Kind.OVERFLOW
        is_unsupported = recent.advice is not None and (recent.advice[0].max(0) == 0).any()
        if is_unsupported or ((recent.logged == 0) & np.isfinite(recent.slack))[: self.k].any():
            return Kind.ZERO_OVER_ZERO
        if self._is_underflowing():
            return Kind.LOST_WEIGHT
        # Where the log does not show η or the dtype, an overflow is likeliest once there has been time for one.
        eta = self.model.eta if self.model.is_pinned("eta") else 1
        return Kind.OVERFLOW if eta * self.round - self._state.losses.min() > SINGLE.underflow - RANGE_MARGIN else None

    def _cause_of_exception(self, raised: str) -> Kind:
        if raised.startswith("OverflowError"):
            return Kind.OVERFLOW
        return (self._cause_of_nan() if _NUMERICAL.search(raised) else None) or Kind.EXCEPTION


def _advanced(model: Model, state: StateBounds, block: RoundBlock) -> StateBounds:
    for replay in replayed(model, [block], state):
        state = replay.state_after(replay.done)
    return state
