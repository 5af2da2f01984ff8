"""Replaying a log in enclosures.

Exp4 is chaotic along a fixed sequence of actions, so the replay never runs free: it divides by the
logged propensity. It then holds every state that a correct implementation could be in after the
rounds so far, and forecasts from these what the next round may log.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from exp4_exact.variants import no_mixing, uniform_mixing
from proofs_numeric.audit.logs.round_block import Array, Bounds, RoundBlock, first
from proofs_numeric.audit.replay.model import Model
from proofs_numeric.audit.replay.narrowing import Narrowing
from proofs_numeric.audit.replay.ratio_bounds import behind_leader, carried, widths

SHARP = 1e-7  # Weights that are known this well need no narrowing.
MOST_PASSES = 12
SHORTEST_STRETCH = 32
NEAR = 2  # A weight within e^−2 of the leader's is back in the lead.
MOST_DRIFT = 0.5  # Narrowing works poorly on ratios that have drifted further.


@dataclass(frozen=True)
class StateBounds:
    gaps: Array  # Upper bounds on η₁(L_j − L_m), at [m, j].
    losses: Array  # Roughly η₁L_m: the size of what the implementation adds to.
    has_sunk: Array  # Whether each weight has underflowed since it was last near the lead.

    @classmethod
    def initial(cls, M: int) -> StateBounds:
        return cls(np.zeros((M, M)), np.zeros(M), np.zeros(M, bool))


class ReplayedRounds:
    """Some rounds, replayed from `start`. The first `done` are cleared; if `is_faulty`, the next is a fault.

    `propensity` overrides the logged one. Without `narrowing`, the forecast is smooth in the parameters.
    """

    def __init__(
        self,
        model: Model,
        start: StateBounds,
        block: RoundBlock,
        *,
        narrowing: bool = True,
        propensity: Bounds | None = None,
    ):
        self.model, self.start, self.block = model, start, block
        self._values = model.inputs(block)
        self._decay = model.formulas.decay(block.t)
        self._propensity = propensity
        self._logged = block.bounds
        self._known = np.minimum(self._logged, 2)
        self._leader_size = model.eta * block.t * self._decay
        if model.formulas.losses(int(block.action[0])).uses & {"known", "behind"}:
            self._look_ahead(carried(start.gaps, np.full((*start.gaps.shape, len(block)), np.inf)))
        steps = self._estimated_steps()
        for _ in range(MOST_PASSES):
            self.steps = steps
            self.drift = self._drift()
            narrower = Narrowing(start.gaps, steps + np.stack([-self.drift, self.drift]), self._decay)
            self._look_ahead(narrower.carried())
            if narrowing and np.ptp(self.forecast[:, model.rule.k :], axis=0).max() > SHARP:
                self._look_ahead(self._narrowed(narrower))
            if (unsettled := self._may_sharpen()).any():
                steps = self._estimated_steps()
                unsettled &= (_width(self.steps) > 3 * _width(steps) + self.drift).any(0)
            fits = self._fits()
            if not unsettled[: fits + 1 if narrowing else None].any():  # A fit needs the rounds after a misfit too.
                break
        is_unbounded = np.isinf(self.steps).any(0).any(0)  # Nothing can be narrowed across such a round.
        self.done = min(fits, max(min(first(unsettled), first(is_unbounded) + 1), 1))
        self.is_faulty = self.done == fits < len(block)

    @property
    def is_outside(self) -> Array:
        """Which logged probabilities the forecast excludes."""
        outside: Array = (self._logged[0] > self.forecast[1]) | (self._logged[1] < self.forecast[0])
        return outside

    @property
    def misses_one(self) -> Array:
        """The rounds whose logged P does not sum to 1."""
        lo, hi = self._read_out(self._logged[:, : self.model.rule.k]).sum(1)
        advice = self.block.advice
        rows = 0 if advice is None else abs(advice.sum(2) - 1).max((0, 1))
        misses: Array = (lo > 1 + rows) | (hi < 1 - rows)
        return misses

    @cached_property
    def unmoved(self) -> Bounds:
        """The forecast if the weights had stayed equal."""
        return self.model.formulas.distribution(self._values | {"behind": np.zeros_like(self.behind)})

    def state_after(self, rounds: int) -> StateBounds:
        behind, t = self.behind[1, :, :rounds], self.block.t[:rounds]
        sank, led = ((when * t).max(-1, initial=0) for when in (behind > self.model.rounding.underflow, behind < NEAR))
        has_sunk = np.where(sank == led, self.start.has_sunk, sank > led)
        return StateBounds(self.gaps[..., rounds], self.start.losses + self.steps[0, :, :rounds].sum(-1), has_sunk)

    def _fits(self) -> int:
        """How many rounds, from the first, a correct implementation could have logged."""
        is_empty = (widths(self.gaps[..., 1:]) < -1e-12 * abs(self.gaps[..., 1:])).any((0, 1))
        return first(self.block.is_broken | self.is_outside.any(0) | self.misses_one | is_empty)

    def _estimated_steps(self) -> Bounds:
        """η₁L̃ of each round."""
        block, formulas = self.block, self.model.formulas
        propensity = block.played(self._known) if self._propensity is None else self._propensity
        values = self._values | {"known": self._known, "propensity": propensity}
        losses = np.empty((2, formulas.rule.M, len(block)))
        for action in np.unique(block.action):
            rounds = np.flatnonzero(block.action == action)
            losses[..., rounds] = formulas.losses(int(action))(values, rounds)
        slow, fast = (eta * losses for eta in self.model.parameters["eta"])
        return np.stack([np.fmin(slow[0], fast[0]), np.fmax(slow[1], fast[1])])

    def _drift(self) -> Array:
        """How far rounding can move each expert's state in each round."""
        model, (least, most) = self.model, self.steps
        least = np.where(least > -np.inf, least, np.minimum(most, 0))
        losses = self.start.losses[:, None] + least.cumsum(-1)
        sizes = np.maximum(abs(losses), model.eta * self.block.t) + np.maximum(-losses.min(0), 0)
        before = max(abs(self.start.losses.min()), model.eta * self.block.t[0]) + max(-self.start.losses.min(), 0)
        self._leader_size = np.append(before, sizes.min(0)[:-1]) * self._decay
        drift = model.rounding.drift(
            sizes, abs(least) + model.eta, self._decay, model.rule.k, is_schedule=model.rule.is_schedule
        )
        behind = behind_leader(self.start.gaps[..., None])[0] + least.cumsum(-1)
        if (behind := (behind - behind.min(0)) * self._decay).max() > model.rounding.underflow:
            drift += model.rounding.subnormal_drift(behind, np.ptp(least, axis=0))
        return drift

    def _look_ahead(self, gaps: Array) -> None:
        self.gaps = gaps
        self.behind = self._values["behind"] = behind_leader(gaps[..., :-1]) * self._decay
        self.forecast = self._read_out(np.clip(self.model.formulas.distribution(self._values), 0, 2))
        lo, hi = np.maximum(self._logged[0], self.forecast[0]), np.minimum(self._logged[1], self.forecast[1])
        self._known = np.where(lo <= hi, np.stack([lo, hi]), self._known)

    def _read_out(self, probabilities: Bounds) -> Bounds:
        return self.model.rounding.readout(probabilities, self._leader_size, self.model.rule.k + self.model.rule.M)

    def _may_sharpen(self) -> Array:
        """The rounds whose update is vague enough to be worth estimating again."""
        vague: Array = (_width(self.steps) > 10 * self.drift + SHARP / 1000).any(0)
        return vague

    def _narrowed(self, narrowing: Narrowing) -> Array:
        """The gaps, given each probability that was logged in earlier rounds."""
        rule, logged = self.model.rule, self._read_out(self._logged)
        if rule.variant.mixing not in (no_mixing, uniform_mixing) or np.isfinite(self.block.slack[rule.k :]).all():
            return narrowing.by_weights(logged[:, rule.k :])
        floor = self.model.formulas.floor(self._values)
        votes = np.maximum(logged[:, : rule.k] - floor[::-1], 0) / np.maximum(1 - floor.sum(1), 0)[:, None]
        return narrowing.by_votes(self.block, votes)


def replayed(model: Model, blocks: Iterable[RoundBlock], state: StateBounds | None = None) -> Iterator[ReplayedRounds]:
    """Stretches that cover the rounds in turn, as far as the first fault."""
    state, length = state or StateBounds.initial(model.rule.M), sys.maxsize
    for block in blocks:
        while len(block):
            yield (replay := ReplayedRounds(model, state, block[:length]))
            if replay.is_faulty:
                return
            done = replay.done
            affordable = MOST_DRIFT / replay.drift[:, done - 1].min()
            length = int(max(min(2 * (length if done == len(replay.block) else done), affordable), SHORTEST_STRETCH))
            state, block = replay.state_after(done), block[done:]


def clears(model: Model, blocks: Iterable[RoundBlock], state: StateBounds | None = None) -> float:
    """The last round before the first fault, or ∞."""
    faults = (replay.block.t[replay.done] for replay in replayed(model, blocks, state) if replay.is_faulty)
    return float(next(faults, np.inf)) - 1


def _width(bounds: Bounds) -> Array:
    width: Array = bounds[1] - bounds[0]
    return width
