"""The replay of any other rule: one with a share, an update of its own, or memory.

Intervals that are fed back into themselves grow by a factor each round, even where the rule forgets.
So the rule is run once in floats, which gives a *centre* c_j, and only the distance from it is bounded.
By the mean value theorem, a state within r_j of c_j goes to one within

    r_j+1 = |J_j| r_j + d_j

of c_j+1. J_j bounds the update's Jacobian on a tube about the centre, and d_j covers the update's inputs and
the code's rounding. That holds for as long as r stays inside the tube, and the replay ends where it does not.
"""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from proofs_numeric.audit.logs.round_block import Array, Bounds, RoundBlock, first
from proofs_numeric.audit.replay.model import Model
from proofs_numeric.audit.replay.narrowing import Narrowing
from proofs_numeric.audit.replay.ratio_bounds import behind_leader, gaps_of
from proofs_numeric.audit.replay.replayed_rounds import ABOVE_ANY_PROBABILITY, ReplayedRounds, StateBounds
from proofs_numeric.audit.replay.state_map import StateMap

TUBE_MARGIN, THINNEST_TUBE = 2, 1e-11
MOST_PASSES = 3
SPREADING = 0.02  # The first guess at how much error one deficit may pass to another.
MOST_OVERGROWTH = 0.7  # A replay ends once the Jacobian's own vagueness has about doubled the radius.
TOO_WIDE = 3  # A radius in a log weight, or one relative to any other coordinate, that is of no use.
LOST = 1e100  # A radius that stands for ∞, and can be multiplied by 0.
ROUNDS_LOST = 128  # With no useful bounds to start from, so many rounds go by before the next try.


class LinearisedReplay(ReplayedRounds):
    """`propensity` overrides the logged one. Without `narrowing`, the forecast is smooth in the parameters."""

    def __init__(
        self,
        model: Model,
        start: StateBounds,
        block: RoundBlock,
        *,
        narrowing: bool = True,
        propensity: Bounds | None = None,
    ):
        super().__init__(model, start, block)
        M, formulas, at = model.rule.M, model.formulas, block.updates_before
        self._is_narrowable = model.rule.stores_weights and formulas.log_prior is not None
        values = self._update_inputs(np.minimum(self._logged, ABOVE_ANY_PROBABILITY))
        self._group(values | ({} if propensity is None else {"propensity": propensity}))
        if model.rule.stores_weights and model.rounding.is_rescaled:
            self._leader_size = np.full(len(block), np.log(M))
        box = start.box
        if narrowing and self._is_narrowable and self.gaps_shown is not None:
            box = self._tightest(box, np.minimum(start.gaps, self.gaps_shown[..., 0]))
        centres, radii, moves = self._tube(box)
        self._boxes = np.stack([centres - radii, centres + radii])[..., at]
        self._boxes[..., 0] = start.box
        self.steps = self._by_round(moves)
        self._look_ahead(gaps_of(self._boxes[:, :M]))
        if narrowing and self._is_narrowable and self._needs_narrowing:
            narrowed = self._narrowed(Narrowing(start.gaps, self.steps, np.ones(len(block))))
            self._look_ahead(np.fmin(self.gaps, narrowed))
        kept = first(at[1:] > self._sharp_updates) or (1 if radii[:, 0].max() < TOO_WIDE else ROUNDS_LOST)
        fits = self._fits()
        self.done = min(fits, kept)
        self.is_faulty = self.done == fits < len(block)

    def state_after(self, rounds: int) -> StateBounds:
        gaps, box = self.gaps[..., rounds], self._boxes[..., rounds]
        losses = np.zeros_like(self.start.losses)
        return self._state_after(rounds, gaps, self._tightest(box, gaps) if self._is_narrowable else box, losses)

    def _tightest(self, box: Bounds, gaps: Array) -> Bounds:
        """The box, or one about the leader from the gaps, whichever is the narrower."""
        M, deficits = len(gaps), behind_leader(gaps[..., None])[..., 0]
        is_tighter = (
            0 <= np.minimum(deficits[1] - deficits[0], LOST).sum() < np.minimum(box[1, :M] - box[0, :M], LOST).sum()
        )
        return np.concatenate([deficits, box[:, M:]], 1) if is_tighter else box

    def _look_ahead(self, gaps: Array) -> None:
        M, k, boxes = self.model.rule.M, self.model.rule.k, self._boxes[..., :-1]
        self.gaps = gaps
        if self._is_narrowable:
            boxes = np.concatenate([behind_leader(gaps[..., :-1]), boxes[:, M:]], 1)
        self.forecast = self._forecast_from(boxes)
        self.behind = -np.log(self.forecast[::-1, k:])

    def _group(self, values: dict[str, Bounds]) -> None:
        """For each of the rule's maps, the updates that it makes and their coefficients."""
        actions, parts = self.block.updates.action, defaultdict(list)
        for action in np.unique(actions):
            which, (formula, state_map) = np.flatnonzero(actions == action), self.model.formulas.update(int(action))
            parts[state_map].append((which, formula(values, which)))
        self._groups: list[tuple[StateMap, Array, Bounds]] = [
            (state_map, *(np.concatenate(arrays, -1) for arrays in zip(*each, strict=True)))  # type: ignore[misc]
            for state_map, each in parts.items()
        ]

    def _tube(self, box: Bounds) -> tuple[Array, Array, Bounds]:
        """The centre and the radius before each update and after the last, and how each update moves the deficits."""
        M, size, count = self.model.rule.M, box.shape[1], len(self.block.updates)
        is_bounded = np.isfinite(box).all(0)
        radius = np.where(is_bounded, (box[1] - box[0]) / 2, LOST)
        centres, images = self._centres(np.where(is_bounded, box.mean(0), 0))
        exact = np.empty((2, size, count))
        for state_map, which, coefficients in self._groups:
            exact[..., which] = state_map.bounds(centres[None, :, which].repeat(2, 0), coefficients)
        drift = self.model.rounding.drift_of_any(self.model.rule, centres[:, :-1], images, self._stored_size())
        self.drift = self._by_round(drift[:M])
        defects = np.fmin(abs(exact - images).max(0) + drift, LOST)

        # The first guess is that errors add up, and spread among the deficits.
        radii = np.concatenate([radius[:, None], defects], 1).cumsum(1)
        radii[:M] += np.minimum(radii[:M].max(0), SPREADING)
        for _ in range(MOST_PASSES):
            tube = (
                TUBE_MARGIN * np.minimum(radii, np.maximum(radius[:, None], 1 + abs(centres)))[:, :-1] + THINNEST_TUBE
            )
            middle, error = self._jacobian(np.stack([centres[:, :-1] - tube, centres[:, :-1] + tube]))
            radii = _radii(radius, abs(middle) + error, defects)
            valid = first((radii[:, :-1] > tube).any(0))
            overgrowth = (np.einsum("mju,ju->mu", error, radii[:, :-1]) / radii[:, 1:]).max(0).cumsum()
            self._sharp_updates = min(valid, max(first(~(overgrowth < MOST_OVERGROWTH)), 1))
            if self._sharp_updates < valid or 2 * valid >= count:
                break
        radii[:, valid + 1 :] = LOST
        # A shift of all the deficits changes nothing, so the moves may be taken before the centre is shifted.
        slack = np.einsum("mju,ju->mu", abs(middle - np.eye(size)[..., None]) + error, radii[:, :-1]) + defects
        slack[:, valid:] = np.inf
        moved = (images - centres[:, :-1])[:M]
        return centres, np.where(radii < LOST, radii, np.inf), np.stack([moved - slack[:M], moved + slack[:M]])

    def _centres(self, start: Array) -> tuple[Array, Array]:
        """A run in floats, and what each update gave before its deficits were shifted to start at 0."""
        M, is_shifted = self.model.rule.M, self.model.formulas.ignores_shift
        updates = sorted(
            (index, state_map.in_floats, row)
            for state_map, which, bounds in self._groups
            for index, row in zip(which.tolist(), np.nan_to_num(bounds.mean(0)).T.tolist(), strict=True)
        )
        centres, images = [start.tolist()], []
        for _, in_floats, coefficients in updates:
            images.append(image := in_floats(centres[-1] + coefficients))
            least = min(image[:M]) if is_shifted else 0
            centres.append([deficit - least for deficit in image[:M]] + image[M:])
        return np.nan_to_num(centres).T, np.nan_to_num(images).reshape(-1, len(start)).T

    def _jacobian(self, tube: Bounds) -> tuple[Array, Array]:
        """Its middle and its radius. Where a shift of all the deficits is free, one is chosen that keeps it small."""
        M, (size, count) = self.model.rule.M, tube.shape[1:]
        bounds = np.empty((2, size, size, count))
        for state_map, which, coefficients in self._groups:
            bounds[..., which] = state_map.jacobian(tube[..., which], coefficients)
        lo, hi = np.clip(bounds, -LOST, LOST)
        if not (self.model.formulas.ignores_shift and count):
            return (lo + hi) / 2, (hi - lo) / 2
        # A shift of all the deficits shifts all the next ones alike, so each row has one and the same sum. That
        # gives the diagonal from the rest of its row, which is small and well bounded.
        diagonal, total = np.diag_indices(M), np.empty((2, count))
        for state_map, which, coefficients in self._groups:
            total[:, which] = state_map.row_sum(M, tube[..., which[:1]], coefficients[..., :1])
        lo_rest, hi_rest = (end[:M, :M].sum(1) - end[diagonal] for end in (lo, hi))
        width = hi[diagonal] - lo[diagonal]
        is_usable = (width < TOO_WIDE) & (hi_rest - lo_rest + total[1] - total[0] < width)
        lo[diagonal] = np.where(is_usable, total[0] - hi_rest, lo[diagonal])
        hi[diagonal] = np.where(is_usable, total[1] - lo_rest, hi[diagonal])
        middle = (lo + hi) / 2
        middle[:M] -= middle[:M].min(0)
        return middle, (hi - lo) / 2

    def _stored_size(self) -> Array:
        """How large, for each update, the sums that the code keeps may be beyond the deficits themselves."""
        rule, t = self.model.rule, self.block.updates.t + (self.model.earlier_rounds or 0)
        if not rule.stores_weights:
            return t  # It may sum rewards, and not losses.
        return np.zeros(len(t)) if self.model.rounding.is_rescaled else self.model.eta * t


def _radii(radius: Array, growth: Array, defects: Array) -> Array:
    radii = [radius]
    for matrix, defect in zip(np.ascontiguousarray(growth.transpose(2, 0, 1)), defects.T, strict=True):
        radii.append(matrix @ radii[-1] + defect)
    return np.asarray(np.fmin(np.array(radii).T, LOST))
