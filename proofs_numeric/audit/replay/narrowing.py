"""What logged probabilities say about the ratios of the weights.

A logged q, or Exp3's P, shows them outright. Otherwise action i's vote v gives the equation
Σ_m w_m (E_mi − v) = 0, which is solved for each ratio given bounds on the rest. With many experts
no single equation is enough, so those of a few neighbouring rounds are also combined, to leave only
one expert and the leader in each. Any combination of true equations is true, so the choice of
multipliers affects only how sharp the result is.
"""

from dataclasses import dataclass

import numpy as np

from proofs_numeric.audit.logs.round_block import Array, Bounds, RoundBlock
from proofs_numeric.audit.replay.ratio_bounds import behind_leader, carried, gaps_of, widths

MOST_PASSES, MOST_VOTES = 16, 4
SHRUNK, MOST_SHRUNK = 0.7, 0.05  # Passes go on while more than this share of some gap's rounds shrink below that.
FEW_EXPERTS = 3
CANCELLATION = 2.0**-44  # The replay's own rounding in these sums, relative to their terms.
VAGUEST_TERM, GREATEST_ROOM, GREATEST_RATIO = 1e50, 1e200, 1e300  # Past these, products could overflow.
FAINTEST = 30  # In choosing multipliers, a weight counts as at least e^−30 of the leader's,
RIDGE, LEAST_NOISE = 1e-6, 1e-100  # and an equation as at least so vague, relatively and absolutely.
STEEPEST = 300  # Ratios past e^±300 are not worth narrowing with, and their products would overflow.


@dataclass(frozen=True)
class Narrowing:
    """Gaps that begin at `start` and move by `moves`: bounds on each round's η₁L̃, rounding included."""

    start: Array
    moves: Bounds
    decay: Array

    def carried(self, seen: Array | None = None) -> Array:
        return carried(self.start, self.moves[1][None] - self.moves[0][:, None], seen)

    def by_votes(self, block: RoundBlock, votes: Bounds, prior: Array) -> Array:
        k, M, rounds = votes.shape[1], len(self.start), np.arange(len(block))
        has_all = block.has_all_of(k)
        actions = (block.action + np.arange(min(k, MOST_VOTES) if has_all else 1)[:, None]) % k
        identity = np.stack([np.arange(M)[:, None, None] == actions] * 2)
        advice = identity if block.advice is None else block.advice[:, :, actions, rounds]
        equations = ((advice - np.fmin(votes[::-1, None, actions, rounds], 2)) * prior[:, None, None]).swapaxes(1, 2)
        gaps = self.carried()
        seen = np.full_like(gaps[..., :-1], np.inf)
        width = -(-2 * M // max(len(actions) - 1, 1))
        for _ in range(MOST_PASSES):
            now = gaps[..., :-1] * self.decay
            if M > FEW_EXPERTS and len(block) >= width:
                ends = np.s_[..., width - 1 :: width]
                seen[ends] = np.fmin(seen[ends], self._combined(equations, now[ends], width) / self.decay[ends])
            seen = np.fmin(seen, _ratios_implied(equations, now) / self.decay)
            before, gaps = gaps, self.carried(seen)
            if not (widths(gaps) < SHRUNK * widths(before)).mean(-1).max() > MOST_SHRUNK:
                break
        return gaps

    def _combined(self, equations: Bounds, gaps: Array, width: int) -> Array:
        """What each window of `width` rounds says about the weights in its last round."""
        M, count = gaps.shape[1:]

        def windows(array: Array) -> Array:
            return array[..., : count * width].reshape(*array.shape[:-1], count, width)

        behind, moves, decay = behind_leader(gaps), windows(self.moves).copy(), windows(self.decay)
        moves[..., -1] = 0
        back = moves[..., ::-1].cumsum(-1)[..., ::-1] * decay  # log(w then / w at the end)
        back -= np.where(decay > decay[:, -1:], (decay / decay[:, -1:] - 1) * behind[::-1, ..., None], 0)
        back += np.where(decay < decay[:, -1:], (1 - decay / decay[:, -1:]) * behind[..., None], 0)
        corners = windows(equations)[:, None] * np.exp(back - back[0].min(0))[:, None]
        lo, hi = (end.transpose(2, 0, 3, 1).reshape(count, -1, M) for end in (corners[0].min(0), corners[1].max(0)))
        is_usable = (hi - lo < VAGUEST_TERM).all(-1, keepdims=True)
        middle = np.where(is_usable, (lo + hi) / 2, 0)
        radius = np.where(is_usable, (hi - lo) / 2, 0) + CANCELLATION * abs(middle)

        # Least squares for each weight's relative error, with the leader's held at 0.
        leader = behind[1].argmin(0)
        weights = np.exp(-np.nan_to_num(behind.mean(0), nan=0).clip(0, FAINTEST)).T[:, None]
        noise = (radius * weights + RIDGE * abs(middle * weights)).sum(-1, keepdims=True) + LEAST_NOISE
        scaled = middle * weights * (np.arange(M) != leader[:, None, None]) / noise
        multipliers = np.linalg.solve(scaled.mT @ scaled + np.eye(M), (scaled / noise).mT)
        middle, radius = multipliers @ middle, abs(multipliers) @ radius
        seen = np.fmin(gaps, _ratios_implied(np.stack([middle - radius, middle + radius]).transpose(0, 2, 3, 1), gaps))
        ends = np.arange(count)
        through_leader: Array = seen[:, leader, ends][:, None] + seen[leader, :, ends].T
        return np.asarray(np.fmin(seen, through_leader + CANCELLATION * abs(through_leader)))


def gaps_shown(weights: Bounds, log_prior: Array) -> Array:
    """The gaps that bounds on the weights imply, priors aside."""
    return gaps_of(log_prior[:, None] - np.log(weights[::-1]))


def _ratios_implied(equations: Bounds, gaps: Array) -> Array:
    """What equations Σ_m a_m w_m = 0 say of each ratio, given the others. `equations[:, e, m]` bounds a_m."""
    coefficients = np.concatenate([equations[0], -equations[1]])  # Each is now Σ_m a_m w_m ≤ 0.
    most = np.where(gaps > STEEPEST, GREATEST_RATIO, np.exp(np.maximum(gaps, -STEEPEST)))
    least = ((abs(gaps) < STEEPEST) / most).swapaxes(0, 1)
    above, below = np.maximum(coefficients, 0), np.maximum(-coefficients, 0)
    # The room that is left, in units of w_j, when every weight is at its most favourable end.
    room = np.einsum("cmt,mjt->cjt", below, most) * (1 + CANCELLATION)
    room -= np.einsum("cmt,mjt->cjt", above, least) * (1 - CANCELLATION)
    room[~((room > 0) & (room < GREATEST_ROOM))] = np.inf
    rise = fall = np.full(gaps.shape, np.inf)
    for left, up, down in zip(room, 1 / abs(above), 1 / abs(below), strict=True):
        rise, fall = np.minimum(rise, up[:, None] * left), np.minimum(fall, down[:, None] * left)
    floor = np.maximum(most * (1 - CANCELLATION) - fall, 0) * (gaps < STEEPEST)
    seen: Array = np.fmin(np.log(least + rise), -np.log(floor).swapaxes(0, 1))
    return seen + CANCELLATION
