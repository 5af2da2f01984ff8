"""One round of Exp4, written once for every arithmetic.

The state is each expert's cumulative estimated loss. A round has two halves: `distribution`
gives Q and P before the draw, and `update` gives the estimates and the next state after it. Runs,
the checker's walk and the audit all go through these two.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.graph import GRAPH, variable
from exp4_exact.arithmetic.node import variables
from exp4_exact.errors import FormulaError, InputError
from exp4_exact.formula.number import Number, Scalar, number
from exp4_exact.formula.vector import Matrix, Vector, exp, maximum, minimum


class Setting:
    """What a round knows before it sees advice: n, k, M, t, and the parameters η, γ and δ."""

    def __init__(self, rule: Rule, t: Scalar):
        self.rule = rule
        self.t = number(t)
        self.k, self.M = number(rule.k), number(rule.M)
        self.actions, self.experts = range(rule.k), range(rule.M)

    @property
    def n(self) -> Number:
        return number(self._given(self.rule.n, "the number of rounds n"))

    @cached_property
    def eta(self) -> Number:
        return number(self.rule.rate(self))

    @cached_property
    def gamma(self) -> Number:
        return number(self._given(self.rule.gamma and self.rule.gamma(self), "gamma"))

    @property
    def delta(self) -> Number:
        return number(self._given(self.rule.delta, "delta"))

    def _given(self, value: Scalar | None, name: str) -> Scalar:
        if value is None:
            raise InputError(f"a formula needs {name}, and none was given to {self.rule.variant.name}")
        return value


class Round(Setting):
    """A round up to the draw. The mixing sees all of it but P, which it returns."""

    losses: Vector  # Each expert's cumulative estimated loss, up to a common shift.
    advice: Matrix
    Q: Vector
    vote: Vector  # Σ_m Q_m E_mi, for each action i.
    P: Vector


class Step(Round):
    """A whole round. The estimator sees it as far as `propensity`, and returns X̂."""

    A: int
    X: Number
    played: Vector  # 1{A = i}, for each action i.
    propensity: Number  # P_A.
    X_hat: Vector
    X_tilde: Vector

    def __init__(self, before: Round):
        vars(self).update(vars(before))

    @cached_property
    def L_hat(self) -> Vector:
        return 1 - self.X_hat

    @cached_property
    def L_tilde(self) -> Vector:
        return 1 - self.X_tilde

    @cached_property
    def next_losses(self) -> Vector:
        return self.losses + self.L_tilde

    @cached_property
    def next_Q(self) -> Vector:
        return self.rule.weights(self.next_losses, self.t + 1)


Rate = Callable[[Setting], Scalar]


@dataclass(frozen=True, kw_only=True)
class Variant:
    """The replaceable parts of Exp4. `rate` and `gamma` are defaults, for when no η or γ is given."""

    name: str
    mixing: Callable[[Round], Vector]
    estimator: Callable[[Step], Vector]
    normalise: Callable[[Vector], Vector]
    bonus: Callable[[Step], Vector] | None = None
    rate: Rate
    gamma: Rate | None = None


@dataclass(frozen=True, eq=False)
class Rule:
    """A variant with its parameters, on k actions and M experts for n rounds (None if unknown)."""

    variant: Variant
    n: int | None
    k: int
    M: int
    rate: Rate
    gamma: Rate | None = None
    delta: Number | None = None

    @property
    def no_losses(self) -> Vector:
        """The state before the first round."""
        return Vector([0] * self.M)

    @cached_property
    def is_schedule(self) -> bool:
        """Whether η depends on the round."""
        t = variable("t", signs.POSITIVE)
        try:
            eta = Setting(self, Number(GRAPH, t)).eta
        except FormulaError:  # It uses t as an integer. Any other mistake will show again in round 1.
            return True
        return eta.arithmetic is GRAPH and t in variables(eta.node)

    def weights(self, losses: Vector, t: Scalar) -> Vector:
        """Q_m ∝ exp(−η_t × expert m's cumulative estimated loss)."""
        unnormalised = exp(-Setting(self, t).eta * behind_leader(losses))
        return _sized(self.variant.normalise(unnormalised), self.M, "normalise", "expert")

    def distribution(self, losses: Vector, advice: Matrix, t: Scalar, *, Q: Vector | None = None) -> Round:
        """The first half of round t. Pass `Q` where `weights(losses, t)` is already at hand."""
        r = Round(self, t)
        r.losses, r.advice = losses, advice
        r.Q = self.weights(losses, t) if Q is None else Q
        r.vote = r.Q @ advice
        r.P = _sized(self.variant.mixing(r), self.k, "the mixing", "action")
        return r

    def update(self, before: Round, action: int, reward: Scalar, *, propensity: Number | None = None) -> Step:
        """The second half. An audit passes the logged `propensity`, to stand in for P_A."""
        r = Step(before)
        if propensity is not None:
            r.P = r.P.with_entry(action, propensity)
        r.A, r.X, r.propensity = action, number(reward), r.P[action]
        r.played = Vector([0] * self.k).with_entry(action, 1)
        r.X_hat = _sized(self.variant.estimator(r), self.k, "the estimator", "action")
        r.X_tilde = r.advice @ r.X_hat
        if self.variant.bonus:
            r.X_tilde += _sized(self.variant.bonus(r), self.M, "the bonus", "expert")
        return r


def behind_leader(losses: Vector) -> Vector:
    """L_m − min_j L_j, written so that no loss is subtracted from itself.

    The leader's gap is then exactly 0, even when its loss is known only to be astronomically large.
    """
    before = list(accumulate(losses[:-1], minimum))
    after = list(accumulate(losses[:0:-1], minimum))[::-1]
    best_other = Vector([after[0], *map(minimum, before[:-1], after[1:]), before[-1]])
    gaps: Vector = maximum(losses - best_other, 0)
    return gaps


def _sized(returned: object, size: int, part: str, index: str) -> Vector:
    if not isinstance(returned, Vector | list | tuple) or len(returned) != size:
        raise FormulaError(f"{part} must return a vector or a list with one number for each {index}")
    return returned if isinstance(returned, Vector) else Vector(returned)
