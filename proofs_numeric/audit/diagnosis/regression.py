"""Fitting the free terms of a member of the family to a log's first rounds, by damped least squares."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from exp4_exact.progress import Progress, silent
from proofs_numeric.audit.diagnosis.rule_family import FamilyMember, FloatReplay, term_named
from proofs_numeric.audit.logs.round_block import Array, RoundBlock, first
from proofs_numeric.audit.logs.timing import Timing
from proofs_numeric.audit.replay.allowance import Rounding

MOST_STEPS = 40
NUDGE = 1e-7  # Relative, for derivatives.
DAMPINGS = np.array([0, 1e-9, 1e-6, 1e-4, 1e-2, 1, 30])[:, None]  # Each step tries them all at once.
STALLED = 0.97  # A step that leaves more than this share of the squared error ends the fit.
PROMPT = 0.3  # One that leaves less needs no correction.
CORRECTIONS, CORRECTION_DAMPING = 1, 1e-4
NEGLIGIBLE = 1e-4  # A mean squared error, in units of the noise.
ROUNDINGS = 8  # About so many go into one update, or into reading P off the state.
SMALLEST_SHOWN = 1e-30  # Smaller probabilities all count as 0, in either dtype.
WORST_ERROR = 50  # In log P. An undefined probability counts as this wrong.

# The cost of a replay in units of work, which are about a microsecond: a call, an entry, and a round taken singly.
CALL_WORK, ENTRY_WORK, ROUND_WORK = 200, 0.03, 16


class OutOfWork(Exception):
    """The search has used all that it may."""


class WorkBudget:
    """It counts operations and not seconds, so that a search ends alike on every machine."""

    def __init__(self, units: float, progress: Progress = silent):
        self.units = self.left = units
        self._progress = progress

    def spend(self, units: float) -> None:
        self.left -= units
        if self.left < 0:
            raise OutOfWork
        self._progress("identifying the rule", 1 - self.left / self.units)


@dataclass(frozen=True)
class Fit:
    """`errors` are those of the logged probabilities, in units of their noise, at [entry, round]."""

    member: FamilyMember
    errors: Array

    @property
    def cost(self) -> float:
        return float(np.mean(self.errors**2))

    @property
    def worst(self) -> float:
        return float(abs(self.errors).max())

    @property
    def is_exact(self) -> bool:
        """Whether rounding and printing explain what error is left."""
        return self.worst <= 1

    @property
    def exact_rounds(self) -> int:
        return first(abs(self.errors).max(0) > 1)


class Regression:
    """`eta` is about the size of the code's learning rate, on which the noise of its rounding depends.

    The noise is taken to be `strictness` times less than its estimate, which errs on the large side.
    """

    def __init__(
        self, block: RoundBlock, k: int, rounding: Rounding, eta: float, budget: WorkBudget, strictness: float = 1
    ):
        self.block, self.k, self.M = block, k, len(block.logged) - k
        self.rounding, self._eta, self._budget = rounding, eta, budget
        self._is_logged = np.isfinite(block.slack)
        self.numbers_per_round = max(int(self._is_logged[:, 0].sum()) - 1, 1)
        self._entries = np.flatnonzero(self._is_logged.any(1))
        self._pad = np.where(self._is_logged, block.slack + SMALLEST_SHOWN, 1)[self._entries]
        self._logged = block.logged[self._entries] + self._pad
        self._weights = strictness * self._is_logged[self._entries] / self._noise
        self._strictness = strictness
        self._replays: dict[Timing, FloatReplay] = {}

    def replay(self, timing: Timing) -> FloatReplay:
        if timing not in self._replays:
            self._replays[timing] = FloatReplay(self.block, self.k, timing)
        return self._replays[timing]

    def measured(self, member: FamilyMember) -> Fit:
        return Fit(member, self._errors(member, _free_values(member)[None])[0])

    def fitted(self, member: FamilyMember, steps: int = MOST_STEPS) -> Fit:
        terms = [term_named(name) for name in member.free]
        least, most = np.array([term.least for term in terms]), np.array([term.most for term in terms])
        values = _free_values(member)
        if not terms:
            return self.measured(member)
        for _ in range(steps):
            errors, jacobian = self._linearised(member, values)
            lowest = cost = np.mean(errors**2)
            downhill = -jacobian.T @ errors.ravel()
            jacobian[:, (values <= least) & (downhill < 0) | (values >= most) & (downhill > 0)] = 0
            left, singular, right = _decomposed(jacobian)
            gains = singular / (singular**2 + DAMPINGS)
            trials, outcomes = values[None], errors[None]
            # A step along a narrow, curved valley climbs its side. Another with the same Jacobian comes back down.
            for _ in range(1 + CORRECTIONS):
                moves = (gains * (outcomes.reshape(len(outcomes), -1) @ left)) @ right
                trials = (trials - moves).clip(least, most)
                outcomes = self._errors(member, trials)
                costs = np.mean(outcomes**2, (1, 2))
                if costs.min() < lowest:
                    lowest, values, errors = costs.min(), trials[costs.argmin()], outcomes[costs.argmin()]
                if lowest < PROMPT * cost:
                    break
                gains = singular / (singular**2 + np.maximum(DAMPINGS, CORRECTION_DAMPING))
            if lowest > STALLED * cost or cost < NEGLIGIBLE:
                break
        return Fit(member.with_terms(dict(zip(member.free, values.tolist(), strict=True))), errors)

    @cached_property
    def may_start_equal(self) -> bool:
        """Whether equal weights and some mixing give the first round's probabilities."""
        opening = Regression(self.block[:1], self.k, self.rounding, self._eta, self._budget)
        return opening.fitted(FamilyMember({"gamma": 0.0})).is_exact

    def radii(self, member: FamilyMember) -> dict[str, float]:
        """How far errors within the noise could move each free term, to first order."""
        left, singular, right = _decomposed(self._linearised(member, _free_values(member))[1])
        radii = abs((right.T / singular) @ left.T).sum(1)
        return dict(zip(member.free, np.where(radii > 0, radii, np.inf).tolist(), strict=True))

    def worst_relative_error(self, fit: Fit) -> float:
        return float(abs(np.expm1(fit.errors * self._noise / self._strictness)).max())

    def _linearised(self, member: FamilyMember, values: Array) -> tuple[Array, Array]:
        nudges = NUDGE * np.maximum(abs(values), [term_named(name).scale for name in member.free])
        nudges *= np.where(values + nudges > [term_named(name).most for name in member.free], -1, 1)
        errors = self._errors(member, np.vstack([values, values + np.diag(nudges)]))
        return errors[0], (errors[1:] - errors[0]).reshape(len(values), -1).T / nudges

    def _errors(self, member: FamilyMember, values: Array) -> Array:
        replay = self.replay(member.timing)
        entries = len(values) * (self.k + self.M + self.k * self.M * ("bonus" in member) / 2) * ENTRY_WORK
        self._budget.spend(CALL_WORK + len(self.block) * (entries + ROUND_WORK * replay.steps_by_round(member)))
        ratios = (replay.probabilities(member, values)[:, self._entries] + self._pad) / self._logged
        errors: Array = np.fmax(np.fmin(np.log(ratios), WORST_ERROR), -WORST_ERROR) * self._weights
        return errors

    @cached_property
    def _noise(self) -> Array:
        """In the logarithm of each probability. It is the same for every member, so that their costs compare."""
        block, unit = self.block, self.rounding.unit
        propensity = block.played(block.bounds)
        printing = np.ptp(propensity, axis=0) / propensity[1] + np.ptp(block.reward, axis=0)
        if block.advice is not None:
            printing += np.ptp(block.played(block.advice), axis=0).mean(0)
        sizes = self._eta / propensity[1]
        rounding = (unit * (ROUNDINGS + ROUNDINGS * sizes + self._eta * block.t)).cumsum()
        printed = np.sqrt(np.append(0, (sizes * printing)[:-1] ** 2).cumsum())
        advice = 0 if block.advice is None else np.ptp(block.advice, axis=0).mean((0, 1))
        noise: Array = (2 * self._pad + advice) / self._logged + rounding + 2 * printed + ROUNDINGS * unit
        return noise


def _free_values(member: FamilyMember) -> Array:
    return np.array([member[name] for name in member.free])


def _decomposed(jacobian: Array) -> tuple[Array, Array, Array]:
    """The singular value decomposition of the Jacobian with columns of size 1. `right` is in the terms' own units."""
    sizes = np.linalg.norm(jacobian, axis=0)
    sizes[sizes == 0] = np.inf
    left, singular, right = np.linalg.svd(jacobian / sizes, full_matrices=False)
    kept = singular > NUDGE
    return left[:, kept], singular[kept], right[kept] / sizes
