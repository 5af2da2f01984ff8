"""A round at each of its stages, as the parts of an algorithm see it. `round.py` fills them in."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.graph import GRAPH
from exp4_exact.errors import InputError
from exp4_exact.formula.number import Number, Scalar, number
from exp4_exact.formula.vector import Matrix, Vector
from exp4_exact.state import Memory
from exp4_exact.tracing.placeholders import Readable
from exp4_exact.user_code import LocatedError

if TYPE_CHECKING:
    from exp4_exact.round import Rule


class Constants(Readable):
    """What is the same in every round: the shape and the parameters, and γ unless it reads more than these."""

    FIXED = frozenset(["rule", "n", "k", "M", "actions", "experts"])

    def __init__(self, rule: Rule):
        self.rule = rule
        self.k, self.M = number(rule.k), number(rule.M)
        self.actions, self.experts = rule.actions, rule.experts

    @property
    def n(self) -> Number:
        return number(self._given(self.rule.n, "the number of rounds n"))

    @property
    def delta(self) -> Number:
        return number(self._given(self.rule.delta, "delta"))

    @property
    def share(self) -> Number:
        return number(0) if self.rule.share is None else self.rule.share

    @property
    def discount(self) -> Number:
        return number(1) if self.rule.discount is None else self.rule.discount

    @cached_property
    def gamma(self) -> Number:
        return number(self._given(self.rule.gamma and self.rule.gamma(self), "gamma"))

    @cached_property
    def prior(self) -> Vector:
        return self.rule.for_each_expert(1 / self.M) if self.rule.prior is None else self.rule.prior

    def _given(self, value: Scalar | None, name: str) -> Scalar:
        if value is None:
            raise InputError(f"a formula needs {name}, and none was given to {self.rule.variant.name}")
        return value


class Setting(Constants):
    """A round before the weights are known. η and γ are functions of it."""

    def __init__(self, rule: Rule, t: Scalar, advice: Matrix | None = None, memory: Memory | None = None):
        super().__init__(rule)
        self.t, self._advice = number(t), advice
        self.memory = rule.first_state.memory if memory is None else memory

    @property
    def advice(self) -> Matrix:
        if self._advice is None:
            raise InputError("a formula needs the round's advice, which is not known here")
        return self._advice

    @cached_property
    def eta(self) -> Number:
        try:
            eta = number(self.rule.rate(self))
        except LocatedError as error:
            if self.rule.n is None or self.t.rational != self.rule.n + 1:
                raise
            raise LocatedError(f"{error}; the weights after the last round need a rate for round n + 1 too") from error
        if eta.arithmetic is GRAPH and eta.node.is_constant and eta.node.sign != signs.POSITIVE:
            raise not_positive(self)
        return eta


class Round(Setting):
    """A round up to the draw. The mixing sees all of it but P, which it returns."""

    _setting: Setting
    losses: Vector  # Each expert's cumulative estimated loss.
    Q: Vector
    vote: Vector  # Σ_m Q_m E_mi, for each action i.
    P: Vector

    def __init__(self, setting: Setting):
        vars(self).update(vars(setting), _setting=setting)

    @cached_property
    def eta(self) -> Number:
        """A rate sees only the setting, however late in the round it is first asked for."""
        return self._setting.eta

    @cached_property
    def gamma(self) -> Number:
        return self._setting.gamma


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
        losses: Vector = 1 - self.X_hat
        return losses

    @cached_property
    def L_tilde(self) -> Vector:
        losses: Vector = 1 - self.X_tilde
        return losses


def not_positive(r: Setting) -> InputError:
    where = "" if r.t.rational is None else f" in round {r.t.rational}"
    return LocatedError(
        f"eta must be positive, and the rate of {r.rule.variant.name}{where} is not; "
        "give eta, or if you did, look for a 0 or an x/0 in its formula"
    )
