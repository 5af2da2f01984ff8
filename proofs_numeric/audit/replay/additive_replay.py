"""The replay of a rule whose updates add to the deficits, as those of exponential weights do.

Sums of many steps are then one NumPy call. A discount ρ fits in by a change of units: after j updates,
the deficits are kept times ρ^−j.
"""

from __future__ import annotations

import numpy as np

from exp4_exact.arithmetic.graph import ROUGH
from proofs_numeric.audit.logs.round_block import Array, Bounds, RoundBlock, first
from proofs_numeric.audit.replay.model import Model
from proofs_numeric.audit.replay.narrowing import Narrowing
from proofs_numeric.audit.replay.ratio_bounds import behind_leader, carried
from proofs_numeric.audit.replay.replayed_rounds import ABOVE_ANY_PROBABILITY, SHARP, ReplayedRounds, StateBounds

MOST_PASSES = 12
MANY_ACTIONS = 4  # With more, renumbering the actions costs less than a formula for each.
VAGUE_STEP, NEGLIGIBLE_STEP = 10, SHARP / 1000  # A step wider than so many drifts, plus this, is estimated again,
WORTHWHILE = 3  # for as long as that makes it so many times narrower.
GREATEST_UNIT_EXPONENT = 100  # ρ^−j is kept under e^100, by replaying few enough rounds at a time.


def discount_of(model: Model) -> float:
    discount = model.rule.discount
    return 1.0 if discount is None else float(ROUGH.enclose(discount.value_in(ROUGH)))


class AdditiveReplay(ReplayedRounds):
    """`propensity` overrides the logged one. Without `narrowing`, the forecast is smooth in the parameters.

    A vague propensity, or a Q that an update reads, is sharpened by the forecast, which in turn rests on the
    updates before it. Each pass is sound, and the rounds that are not yet settled are left for the next replay.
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
        self._discount = discount_of(model)
        if narrowing and self._discount < 1:
            block = block[: max(first(block.updates_before[1:] * -np.log(self._discount) > GREATEST_UNIT_EXPONENT), 1)]
        super().__init__(model, start, block)
        self._units = self._discount**block.updates_before
        self._schedule = np.ones(len(block)) if model.rule.stores_weights else self.values["decay"][0]
        self._decay = self._schedule * self._units[:-1]
        self._propensity = propensity
        self._known = np.minimum(self._logged, ABOVE_ANY_PROBABILITY)
        self._renumbers = model.formulas.treats_actions_alike and model.rule.k > MANY_ACTIONS
        if (step := model.formulas.step(0 if self._renumbers else int(block.action[0]))) and step.uses & {"P", "Q"}:
            self._look_ahead(carried(start.gaps, np.full((*start.gaps.shape, len(block)), np.inf)))
        steps = self._estimated_steps()
        for _ in range(MOST_PASSES):
            self.steps = steps
            self._scaled_drift = drift = self._drift()
            narrower = Narrowing(start.gaps, steps + np.stack([-drift, drift]), self._decay)
            self._look_ahead(narrower.carried())
            if narrowing and self._needs_narrowing:
                self._look_ahead(self._narrowed(narrower))
            unsettled = (_width(steps) > VAGUE_STEP * drift + NEGLIGIBLE_STEP / self._units[1:]).any(0)
            if unsettled.any():
                steps = self._estimated_steps()
                unsettled &= (_width(self.steps) > WORTHWHILE * _width(steps) + drift).any(0)
            fits = self._fits()
            if not unsettled[: fits + 1 if narrowing else None].any():  # A fit needs the rounds after a misfit too.
                break
        self.drift = drift * self._units[1:]
        is_unbounded = np.isinf(self.steps).any(0).any(0)  # Nothing can be narrowed across such a round.
        self.done = min(fits, max(min(first(unsettled), first(is_unbounded) + 1), 1))
        self.is_faulty = self.done == fits < len(block)

    def state_after(self, rounds: int) -> StateBounds:
        losses, unit = self.start.losses + self.steps[0, :, :rounds].sum(-1), self._units[rounds]
        return self._state_after(rounds, self.gaps[..., rounds] * unit, self.start.box, losses * unit)

    def _estimated_steps(self) -> Bounds:
        model, updates = self.model, self.block.updates
        values = self._update_inputs(self._known) | (
            {} if self._propensity is None else {"propensity": self._propensity}
        )
        steps = np.empty((2, model.rule.M, len(updates)))
        actions = updates.action
        if self._renumbers:
            values, actions = _played_first(values, actions, model.rule.k), np.zeros_like(actions)
        for action in np.unique(actions):
            rounds, formula = np.flatnonzero(actions == action), model.formulas.step(int(action))
            assert formula
            steps[..., rounds] = formula(values, rounds)
        if not model.rule.stores_weights:
            slow, fast = (eta * steps for eta in model.parameters["eta"])
            steps = np.stack([np.fmin(slow[0], fast[0]), np.fmax(slow[1], fast[1])])
        if self._discount < 1:
            steps /= self._discount ** np.arange(1, len(updates) + 1)
        return self._by_round(steps)

    def _drift(self) -> Array:
        """How far rounding can move each expert's deficit in each round."""
        model, (least, most), units = self.model, self.steps, self._units[1:]
        least = np.where(least > -np.inf, least, np.minimum(most, 0))
        losses = (self.start.losses[:, None] + least.cumsum(-1)) * units
        summed = model.eta * np.minimum(self._age, 1 / np.float64(1 - self._discount))  # The size of summed rewards.
        sizes = np.maximum(abs(losses), summed) + np.maximum(-losses.min(0), 0)
        before = max(abs(self.start.losses.min()), summed[0]) + max(-self.start.losses.min(), 0)
        self._leader_size = np.append(before, sizes.min(0)[:-1]) * self._schedule
        count = np.maximum(np.diff(self.block.updates_before), 1)
        rule, steps = model.rule, abs(least) * units / count + model.eta
        drift = count * model.rounding.drift(rule, sizes + self._prior_size, steps, self._schedule)
        behind = behind_leader(self.start.gaps[..., None])[0] + least.cumsum(-1)
        if (behind := (behind - behind.min(0)) * self._schedule * units).max() > model.rounding.underflow:
            drift += model.rounding.subnormal_drift(behind, np.ptp(least, axis=0) * units)
        return np.asarray(drift / units)

    def _look_ahead(self, gaps: Array) -> None:
        self.gaps = gaps
        self.behind = behind_leader(gaps[..., :-1]) * self._decay
        self.forecast = self._forecast_from(self.behind)
        lo, hi = np.maximum(self._logged[0], self.forecast[0]), np.minimum(self._logged[1], self.forecast[1])
        self._known = np.where(lo <= hi, np.stack([lo, hi]), self._known)


def _played_first(values: dict[str, Bounds], actions: Array, k: int) -> dict[str, Bounds]:
    """The inputs with each round's actions renumbered, so that the one that was played is action 0."""
    order, rounds = (actions + np.arange(k)[:, None]) % k, np.arange(len(actions))
    return values | {name: values[name][..., order, rounds] for name in values.keys() & {"advice", "P"}}


def _width(bounds: Bounds) -> Array:
    width: Array = bounds[1] - bounds[0]
    return width
