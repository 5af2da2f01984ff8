"""Naming the fault that a replay stopped at. The name is a best explanation; the verdict does not rest on it."""

from dataclasses import replace
from functools import partial
from operator import add

import numpy as np

from exp4_exact import maximum
from proofs_numeric.audit.block import Block, Bounds
from proofs_numeric.audit.findings import Finding, Kind
from proofs_numeric.audit.fit import fitted
from proofs_numeric.audit.formulas import Formulas, unknown
from proofs_numeric.audit.model import Model
from proofs_numeric.audit.replay import State, Stretch, clears, replayed

RARE = 0.2  # Of the uniform probability.
CONFIRMING_ROUNDS = 8
MOST_SUSPECTS = 8
SCENE_ROUNDS = 128  # On each side of the fault.
LEEWAY = 0.01  # Two models that match the same rounds are in nearly the same state after them.
VISIBLE = 30  # A weight within e^−30 of the lead shows in P.
GREATEST_EPSILON = 0.01


class Scene:
    """The rounds around a fault, from `start`. `last` is the stretch that stopped at it."""

    def __init__(self, last: Stretch, start: State, block: Block):
        self.last, self.model = last, last.model
        self.k, self.round = last.model.rule.k, int(last.block.t[last.done])
        skipped = max(self.round - int(block.t[0]) - SCENE_ROUNDS, 0)
        self.index = self.round - int(block.t[skipped])
        self.start = _advanced(last.model, start, block[:skipped])
        self.block = block[skipped : skipped + self.index + SCENE_ROUNDS]
        self.logged, self.forecast = last.block.logged[:, last.done], last.forecast[..., last.done]
        self.slack = last.block.slack[:, last.done]
        self.state = last.state_after(last.done)
        self.has_moved = bool((self.state.gaps < 0).any())

    def finding(self, kind: Kind, detail: str = "") -> Finding:
        """With the entry that is furthest from where it should be."""
        lo, hi = self.forecast
        excess = abs(self.logged - (lo + hi) / 2) / ((hi - lo) / 2 + self.slack)
        entry = int(np.where(self.logged >= 0, excess, np.inf).argmax())
        name = f"p[{entry}]" if entry < self.k else f"q[{entry - self.k}]"
        exact = float(lo[entry]), float(hi[entry])
        return Finding(kind, self.round, detail, name, float(self.logged[entry]), exact)

    def is_excused_by(self, other: Model) -> bool:
        """Whether another model gets past the fault: a quick test, before it is tried on the whole log."""
        start = replace(self.start, gaps=self.start.gaps + LEEWAY * (self.block.t[0] > 1))
        return clears(other, [self.block[: self.index + 1]], start) == np.inf

    def breakdown(self) -> Finding | None:
        """A fault that is one whatever the variant and its parameters."""
        block, at = self.block, self.index
        if (raised := block.exception[at]) or not np.isfinite(self.logged).all():
            kind = self._cause_of_nan(raised)
            return Finding(kind, self.round, raised) if raised else self.finding(kind)
        if not np.isnan(block.stray[at]):
            return self.finding(Kind.WRONG_PROPENSITY, f"the propensity {block.stray[at]:.9g} is not p[action]")
        if (self.logged < 0).any():
            return self.finding(Kind.NOT_A_DISTRIBUTION, "it is negative")
        if not self.last.misses_one[self.last.done] or self._is_clipped():
            return None
        total = self.logged[: self.k].sum()
        kind = Kind.OVERFLOW if self._is_near_overflow() else Kind.NOT_A_DISTRIBUTION
        return self.finding(kind, f"P sums to {total:.9g}" if np.isfinite(self.slack[: self.k]).all() else "")

    def lost_weight(self) -> Finding | None:
        """An expert that has been out of the dtype's range is back, or all raw weights have left it."""
        underflow, behind = self.model.rounding.underflow, self.last.behind[0, :, self.last.done]
        if (is_back := self.state.has_sunk & (behind < underflow)).any() and not self._is_clipped():
            return self.finding(Kind.LOST_WEIGHT, f"expert {is_back.argmax()}'s weight underflowed earlier")
        if self._is_near_underflow():
            return self.finding(Kind.LOST_WEIGHT, "exp(−ηL) has left the range of the dtype")
        return None

    def hidden_floor(self) -> Finding | None:
        if self._is_clipped():
            return self.finding(Kind.HIDDEN_FLOOR, "P never goes below that")
        floor, earlier = unknown("floor"), self.block.played(self.block.logged)[: self.index]
        rare = {p for p in (*earlier[-1:], earlier.min(initial=1)) if 0 < p < RARE / self.k}
        suspects = [(partial(add, floor), 0.0, GREATEST_EPSILON, "P + {:.3g}")]
        suspects += [(partial(maximum, floor), 1.01 * p, RARE, "max(P, {:.3g})") for p in rare]
        for divisor, guess, greatest, text in suspects:
            formulas = Formulas(self.model.rule, self.model.formulas.is_exp3, divisor)
            suspect = replace(self.model, formulas=formulas, fitted=("floor",)).with_parameters(floor=(guess, guess))
            if (found := self._explaining(suspect)) and 0 < (size := sum(found.parameters["floor"]) / 2) < greatest:
                return self.finding(Kind.HIDDEN_FLOOR, f"the update divides by {text.format(size)}")
        return None

    def wrong_propensity(self) -> Finding | None:
        """Whether dividing by one expert's Q_m E_mA, or by its Q_m, explains round after round."""
        begin = 0 if self.model.fitted and self.block.t[0] == 1 and self.index < 32 else max(self.index - 2, 0)
        rounds = self.block[begin : self.index + CONFIRMING_ROUNDS]
        state = self._state_at(begin)
        factors = [1.0]
        if "eta" in self.model.fitted:  # The first wrong update has been taken for a different η.
            for stretch in replayed(self.model, [rounds[: self.index - begin]], state):
                for at in np.flatnonzero(np.ptp(stretch.steps[0], axis=0) > 1e-9 * self.model.eta)[:1]:
                    propensity = stretch.block.played(stretch.forecast).mean(0)[at]
                    factors += [float(each.mean() / propensity) for each in _suspects(stretch, int(at))]
                break
        for factor in factors:
            lo, hi = self.model.parameters["eta"]
            if _explains(self.model.with_parameters(eta=(lo * factor, hi * factor)), state, rounds):
                return self.finding(Kind.WRONG_PROPENSITY, "the update divides by one expert's share of P_A or weight")
        return None

    def changed_rate(self) -> str:
        """What η the updates fit from here on, if one does."""
        begin = max(self.index - 1, 0)
        after, state = self.block[begin:], self._state_at(begin)
        found = fitted(replace(self.model, fitted=("eta",)), after, state, all_of=len(after))[0].widened
        if len(after) > CONFIRMING_ROUNDS and found.is_pinned("eta") and clears(found, [after], state) == np.inf:
            return f"from here the updates are {found.eta / self.model.eta:.4g} times what they should be"
        return ""

    def _explaining(self, suspect: Model) -> Model | None:
        """The suspect, fitted, if it gets past the fault and well beyond."""
        begin = max(self.index - 1, 0) if sum(suspect.parameters["floor"]) else 0
        rounds, state = self.block[begin:], self._state_at(begin)
        found = fitted(suspect, rounds, state, all_of=self.index - begin + CONFIRMING_ROUNDS)[0].widened
        return (
            found if clears(found, [rounds], state) >= min(self.round + 4 * CONFIRMING_ROUNDS, rounds.t[-1]) else None
        )

    def _state_at(self, index: int) -> State:
        return _advanced(self.model, self.start, self.block[:index])

    def _is_clipped(self) -> bool:
        """Whether a rare probability is logged too high, at a level that the log never goes far below."""
        for part in (slice(self.k), slice(self.k, None)):
            logged, is_logged = self.logged[part], np.isfinite(self.block.slack[part])
            is_raised = (logged - self.slack[part] > self.forecast[1, part]) & (logged < RARE / len(logged))
            others = self.block.logged[part][is_logged]
            if is_raised.any() and others[others >= 0].min() > 0.9 * logged[is_raised].min():
                return True
        return False

    def _is_near_underflow(self) -> bool:
        """Whether weights that are never rescaled would be giving out about now."""
        underflow, losses = self.model.rounding.underflow, self.state.losses
        return bool(losses[losses < losses.min() + VISIBLE].max() > underflow and losses.min() < 1.25 * underflow)

    def _is_near_overflow(self) -> bool:
        gain = self.model.eta * (self.round - 1) - self.state.losses.min()
        return bool(gain > self.model.rounding.underflow - 2 - np.log(self.model.rule.M))

    def _cause_of_nan(self, raised: str) -> Kind:
        recent = self.block[max(self.index - 1, 0) : self.index + 1]
        is_zero = (recent.logged[: self.k] == 0) & np.isfinite(recent.slack[: self.k])
        is_unsupported = recent.advice is not None and (recent.advice[0].max(0) == 0).any()
        if raised.startswith("OverflowError") or np.isinf(self.logged).any():
            return Kind.OVERFLOW
        if (
            raised
            and not raised.startswith(("ZeroDivisionError", "FloatingPointError"))
            and "nan" not in raised.lower()
        ):
            return Kind.OVERFLOW if self._is_near_overflow() and "finite" in raised else Kind.EXCEPTION
        if self._is_near_overflow() and not (is_unsupported and self.round < 3):
            return Kind.OVERFLOW
        if is_unsupported or is_zero.any():
            return Kind.ZERO_OVER_ZERO
        if self._is_near_underflow():
            return Kind.LOST_WEIGHT
        return Kind.EXCEPTION if raised else Kind.NOT_A_DISTRIBUTION


def _advanced(model: Model, state: State, block: Block) -> State:
    for stretch in replayed(model, [block], state):
        state = stretch.state_after(stretch.done)
    return state


def _suspects(stretch: Stretch, at: int) -> list[Bounds]:
    """Bounds on Q_m E_mA and on Q_m, for the experts that gave most to the action."""
    block, Q = stretch.block, stretch.forecast[:, stretch.model.rule.k :, at]
    action = block.action[at]
    shares = Q * (np.arange(Q.shape[1]) == action if block.advice is None else block.advice[:, :, action, at])
    experts = np.argsort(-shares[0])[:MOST_SUSPECTS]
    return [each[:, m, None] for each in (shares, Q) for m in experts if each[0, m] > 0]


def _explains(model: Model, state: State, rounds: Block) -> bool:
    for at in range(len(rounds) - 1):
        pair = rounds[at : at + 2]
        tries = (
            Stretch(model, state, pair, propensity=suspect.repeat(2, 1))
            for suspect in _suspects(Stretch(model, state, pair[:1]), 0)
        )
        if not (passed := next((each for each in tries if each.done == 2 or not each.is_faulty), None)):
            return False
        state = passed.state_after(1)
    return len(rounds) > 2
