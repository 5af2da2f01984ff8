"""What the two kinds of replay share: forecasting from bounds on the state, and holding the log against that."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from proofs_numeric.audit.logs.round_block import Array, Bounds, RoundBlock, first
from proofs_numeric.audit.replay.model import Model
from proofs_numeric.audit.replay.narrowing import Narrowing, gaps_shown
from proofs_numeric.audit.replay.ratio_bounds import widths

SHARP = 1e-7  # Weights that are known this well need no narrowing.
NEAR = 2  # A weight within e^−2 of the leader's is back in the lead.
ABOVE_ANY_PROBABILITY = 2
OWN_SUMS_ERROR = 1e-12  # Relative. The gaps are float sums, so they must cross by more than this to count as empty.


@dataclass(frozen=True)
class StateBounds:
    """Every state that a correct implementation could be in. For "deficit", see `round_formulas.py`."""

    gaps: Array  # Upper bounds on deficit j − deficit m, at [m, j]. An additive rule's losses count η₁ times.
    box: Bounds  # On each coordinate. An additive replay needs only the gaps.
    losses: Array  # Roughly η₁L_m: the size of what the implementation adds to.
    has_sunk: Array  # Whether each weight has underflowed since it was last near the lead.
    has_moved: bool = False  # Whether any update has surely changed the weights.


class ReplayedRounds(ABC):
    """Some rounds, replayed from `start`. The first `done` are cleared; if `is_faulty`, the next is a fault."""

    done: int
    is_faulty: bool
    gaps: Array  # Before each round, and after the last.
    behind: Bounds  # How far each weight is behind the leader's, in logarithms, priors aside.
    steps: Bounds  # What each round's updates add to each deficit.
    drift: Array  # How far rounding may move each deficit in each round.
    forecast: Bounds  # Of P and Q.

    def __init__(self, model: Model, start: StateBounds, block: RoundBlock):
        self.model, self.start, self.block = model, start, block
        self.values = model.inputs(block)
        self._logged = block.bounds
        self._age = block.t + (model.earlier_rounds or 0)
        log_prior = model.formulas.log_prior
        self._prior_size = 0 if log_prior is None else -log_prior.min()
        self._leader_size = model.eta * self._age * self.values["decay"][0]

    @abstractmethod
    def state_after(self, rounds: int) -> StateBounds: ...

    @property
    def is_outside(self) -> Array:
        """Which logged probabilities the forecast excludes."""
        return self.excludes(self.forecast)

    def excludes(self, forecast: Bounds) -> Array:
        outside: Array = (self._logged[0] > forecast[1]) | (self._logged[1] < forecast[0])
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
    def moves(self) -> Array:
        """The rounds whose updates surely change the weights."""
        moves: Array = self.steps[0].max(0) > self.steps[1].min(0)
        return moves

    @cached_property
    def unmoved(self) -> Bounds:
        """The forecast if the state had stayed the algorithm's first."""
        return self._forecast_from(self.model.formulas.first_coordinates[..., None].repeat(len(self.block), -1))

    def _forecast_from(self, coordinates: Bounds) -> Bounds:
        formulas = self.model.formulas
        exact = formulas.distribution(self.values | formulas.named(coordinates))
        return self._read_out(np.clip(exact, 0, ABOVE_ANY_PROBABILITY))

    def _read_out(self, probabilities: Bounds) -> Bounds:
        terms = self.model.rule.k + self.model.rule.M
        return self.model.rounding.readout(probabilities, self._leader_size + self._prior_size, terms)

    def _fits(self) -> int:
        """How many rounds, from the first, a correct implementation could have logged."""
        is_empty = (widths(self.gaps[..., 1:]) < -OWN_SUMS_ERROR * abs(self.gaps[..., 1:])).any((0, 1))
        return first(self.block.is_broken | self.is_outside.any(0) | self.misses_one | is_empty)

    def _state_after(self, rounds: int, gaps: Array, box: Bounds, losses: Array) -> StateBounds:
        behind, t = self.behind[1, :, :rounds], self.block.t[:rounds]
        sank, led = ((when * t).max(-1, initial=0) for when in (behind > self.model.rounding.underflow, behind < NEAR))
        has_sunk = np.where(sank == led, self.start.has_sunk, sank > led)
        return StateBounds(gaps, box, losses, has_sunk, self.start.has_moved or bool(self.moves[:rounds].any()))

    @property
    def _needs_narrowing(self) -> bool:
        is_vague = np.ptp(self.forecast[:, self.model.rule.k :], axis=0).max() > SHARP
        return bool(is_vague) and self.model.formulas.log_prior is not None

    def _narrowed(self, narrowing: Narrowing) -> Array:
        """The gaps, given each probability that was logged in earlier rounds."""
        if (seen := self.gaps_shown) is not None:
            return narrowing.carried(seen / narrowing.decay)
        log_prior = self.model.formulas.log_prior
        if self._votes is None or log_prior is None:
            return narrowing.carried()
        return narrowing.by_votes(self.block, self._votes, np.exp(log_prior))

    @cached_property
    def gaps_shown(self) -> Array | None:
        """Upper bounds on the gaps, times the decay, if each round's record shows the weights outright."""
        block, k, log_prior = self.block, self.model.rule.k, self.model.formulas.log_prior
        if log_prior is None:
            return None
        if np.isfinite(block.slack[k:]).all():
            return gaps_shown(self._read_out(self._logged)[:, k:], log_prior)
        if block.advice is None and block.has_all_of(k) and self._votes is not None:
            return gaps_shown(self._votes, log_prior)
        return None

    @cached_property
    def _votes(self) -> Bounds | None:
        """Σ_m Q_m E_mi, where the mixing is declared to be one that can be undone."""
        if not self.model.formulas.shows_votes:
            return None
        floor, P = self.model.formulas.floor(self.values), self._read_out(self._logged)[:, : self.model.rule.k]
        votes: Bounds = np.maximum(P - floor[::-1], 0) / np.maximum(1 - floor.sum(1), 0)[:, None]
        return votes

    def _update_inputs(self, known: Bounds) -> dict[str, Bounds]:
        """What the updates read. `known` bounds each round's P and Q; an update that comes late has only its record."""
        updates, k = self.block.updates, self.model.rule.k
        if self.block.feedback is None:
            values = self.values
        else:
            values, known = self.model.inputs(updates), np.minimum(updates.bounds, ABOVE_ANY_PROBABILITY)
        return values | {"P": known[:, :k], "Q": known[:, k:], "propensity": updates.played(known)}

    def _by_round(self, by_update: Array) -> Array:
        """The sums over the updates of each round."""
        if self.block.feedback is None:
            return by_update
        starts = self.block.updates_before
        padded = np.concatenate([by_update, np.zeros((*by_update.shape[:-1], 1))], -1)
        return np.where(np.diff(starts) > 0, np.add.reduceat(padded, starts[:-1], -1), 0)
