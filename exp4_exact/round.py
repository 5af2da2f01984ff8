"""One round of Exp4, written once for every arithmetic, and the state that the learner carries between rounds.

    1. receive the advice E
    2. P_i      = Σ_m Q_m E_mi                             `Rule.distribution`, `no_mixing`
    3. draw A from P, and observe X = x_A
    4. X̂_i      = 1 − 1{A = i} (1 − X) / P_i               `Rule.update`, `loss_estimator`
    5. X̃_m      = Σ_i E_mi X̂_i,  next Q_m ∝ Q_m exp(η X̃_m)    `Rule.update`, `Rule.next_state`, `Rule.weights`

Runs, checks, proofs, searches and audits call `first_state`, `distribution`, `update` and
`next_state`, and know nothing else of how the learner learns.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.degrees import degrees
from exp4_exact.arithmetic.graph import variable
from exp4_exact.errors import FormulaError
from exp4_exact.formula.distributions import Distribution
from exp4_exact.formula.functions import exp, maximum, minimum
from exp4_exact.formula.number import Number, Scalar, number
from exp4_exact.formula.number_or_vector import nodes_of, vector_of
from exp4_exact.formula.vector import Matrix, Vector
from exp4_exact.stages import Constants, Round, Setting, Step
from exp4_exact.state import Memory, State, next_memory
from exp4_exact.tracing.tracer import Traced, Tracer
from exp4_exact.user_code import LocatedError

Rate = Callable[[Any], Scalar]  # A function of the round's `Setting`.

PARTS = ("mixing", "estimator", "bonus", "update", "normalise")


def no_mixing(r: Round) -> Vector:
    return r.vote


def loss_estimator(r: Step) -> Vector:
    estimates: Vector = 1 - r.played * ((1 - r.X) / r.propensity)
    return estimates


def exponential_update(r: Step) -> Vector:
    moved: Vector = r.Q * exp(-r.eta * r.L_tilde)
    return moved


def fixed_share(r: Step, moved: Vector) -> Vector:
    shared: Vector = (1 - r.share) * moved + r.share * r.prior * moved.sum()
    return shared


def normalised(weights: Vector) -> Vector:
    shares: Vector = weights * (1 / weights.sum())
    return shares


@dataclass(frozen=True, kw_only=True)
class Variant:
    """The replaceable parts of Exp4, which default to the book's, and what may be assumed of them."""

    name: str
    mixing: Callable[[Round], Vector] = no_mixing
    estimator: Callable[[Step], Vector] = loss_estimator
    bonus: Callable[[Step], Vector] | None = None
    update: Callable[[Step], Vector] | None = None  # Without one, the weights follow from the cumulative losses.
    sharing: Callable[[Step, Vector], Vector] = fixed_share  # What a share α does to the updated weights.
    normalise: Callable[[Vector], Vector] = normalised

    rate: Rate  # For when no η is given.
    gamma: Rate | None = None  # For when no γ is given.
    needs: frozenset[str] = frozenset()  # The parameters that have no default.

    departs: frozenset[str] = frozenset()  # Those of `PARTS` that are not the book's.
    mixes_uniformly: bool = False  # P is (1 − γ) × the vote + γ/k.
    rate_follows_gamma: bool = False  # `rate` is a fixed multiple of γ.

    @property
    def has_gamma(self) -> bool:
        return self.gamma is not None or "gamma" in self.needs

    def with_parts(self, **parts: Any) -> Variant:
        """Nothing is assumed of a part that has been replaced."""
        mixes_uniformly = self.mixes_uniformly and "mixing" not in parts
        needs = self.needs if mixes_uniformly else self.needs - {"gamma"}
        return replace(self, **parts, departs=self.departs.union(parts), mixes_uniformly=mixes_uniformly, needs=needs)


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
    prior: Vector | None = None
    share: Number | None = None
    discount: Number | None = None
    memory: Mapping[str, Number | Vector] = field(default_factory=dict)
    remember: Callable[[Step], Mapping[str, Any]] | None = None
    tracer: Tracer | None = None  # That of its parts, once they are `traced`.

    @cached_property
    def first_state(self) -> State:
        weights = self.prior_weights if self.stores_weights else None
        return State(self.for_each_expert(0), weights, Memory(self.memory))

    def weights(self, state: State, t: Scalar, advice: Matrix | None = None, *, may_shift: bool = True) -> Vector:
        """Q in round t. The advice is that round's, and matters only to a rate that reads it."""
        if (weights := state.weights) is None:
            eta = Setting(self, t, advice, state.memory).eta
            losses = behind_leader(state.losses) if may_shift and self.ignores_scale else state.losses
            weights = self.prior_weights * exp(-eta * losses)
        Q = self.sized(self.variant.normalise(weights), "normalise", "expert")
        return Distribution(Q) if self.keeps_weights_positive else Q

    def distribution(self, state: State, advice: Matrix, t: Scalar, *, Q: Vector | None = None) -> Round:
        """Round t up to the draw. Pass `Q` where `weights` is already at hand, or stands for itself."""
        r = Round(Setting(self, t, advice, state.memory))
        r.losses = state.losses
        r.Q = self.weights(state, t, advice) if Q is None else Q
        r.vote = r.Q @ advice
        r.P = self.sized(self.variant.mixing(r), "the mixing", "action")
        return r

    def update(self, before: Round, action: int, reward: Scalar, *, propensity: Number | None = None) -> Step:
        """The rest of the round. `propensity` stands in for P_A, as a logged one does in an audit."""
        r = Step(before)
        if propensity is not None:
            r.P = r.P.with_entry(action, propensity)
        r.A, r.X, r.played, r.propensity = action, number(reward), self.one_hot(action), r.P[action]
        r.X_hat = self.sized(self.variant.estimator(r), "the estimator", "action")
        r.X_tilde = r.advice @ r.X_hat
        if self.variant.bonus:
            # A step caches L̃ once it is read. The bonus gets a copy, lest the L̃ from before the bonus be kept.
            r.X_tilde += self.sized(self.variant.bonus(copy(r)), "the bonus", "expert")
        return r

    def next_state(self, r: Step) -> State:
        losses, weights, memory = r.discount * r.losses + r.L_tilde, None, r.memory
        if self.stores_weights:
            weights = self.sized((self.variant.update or exponential_update)(r), "the update", "expert")
            if self.share is not None:
                weights = self.variant.sharing(r, weights)
        if self.remember:
            memory = next_memory(self.memory, self.remember(r))
        return State(losses, weights, memory)

    @property
    def stores_weights(self) -> bool:
        """Whether the state has the weights themselves, because they are no function of the cumulative losses."""
        return self.variant.update is not None or self.share is not None

    @property
    def keeps_weights_positive(self) -> bool:
        """Whether Q is positive with sum 1 by construction, as long as the estimates are finite."""
        return not self.stores_weights and "normalise" not in self.variant.departs

    @cached_property
    def ignores_scale(self) -> bool:
        """Whether `normalise` is proved to give the same Q for any multiple of its weights."""
        if "normalise" not in self.variant.departs:
            return True
        weights = [variable(("unnormalised", m), signs.POSITIVE) for m in range(self.M)]
        returned = Tracer().traced(self.variant.normalise)(vector_of(weights))
        Q = nodes_of(self.sized(returned, "normalise", "expert"))
        found = degrees(Q, set(weights))
        return all(found.get(weight) == 0 for weight in Q)

    @cached_property
    def is_schedule(self) -> bool:
        """Whether η reads anything that changes from round to round: t, the advice or the memory."""
        try:
            Tracer().traced(self.rate)(Constants(self))
        except LocatedError as error:  # Any mistake other than a missing attribute will show again in round 1.
            return isinstance(error.__cause__, AttributeError)
        return False

    @cached_property
    def traced(self) -> Rule:
        """The same rule, with each part traced once and refused if it has hidden memory."""
        tracer = Tracer()

        def traced_parts(owner: object, names: tuple[str, ...]) -> dict[str, Any]:
            return {name: tracer.traced(part) for name in names if (part := getattr(owner, name))}

        variant = replace(self.variant, **traced_parts(self.variant, PARTS))
        return replace(self, variant=variant, tracer=tracer, **traced_parts(self, ("rate", "gamma", "remember")))

    def may_read(self, name: str) -> bool:
        """Whether some part may read this attribute of the round. Only a `traced` rule can tell that none does."""
        parts = filter(None, [*(getattr(self.variant, part) for part in PARTS), self.remember])
        return any(not isinstance(part, Traced) or part.may_read(name) for part in parts)

    @cached_property
    def prior_weights(self) -> Vector:
        return self.for_each_expert(1) if self.prior is None else self.prior

    @property
    def actions(self) -> range:
        return range(self.k)

    @property
    def experts(self) -> range:
        return range(self.M)

    def sized(self, returned: Any, part: str, index: str) -> Vector:
        """What a part returned, which must have an entry for each "action" or for each "expert"."""
        is_list = isinstance(returned, Vector | list | tuple) or getattr(returned, "ndim", 0) == 1
        if not is_list or len(returned) != (self.k if index == "action" else self.M):
            raise FormulaError(f"{part} must return a vector or a list with one number for each {index}")
        return returned if isinstance(returned, Vector) else Vector(returned)

    def for_each_expert(self, value: Scalar) -> Vector:
        return Vector([number(value)] * self.M)

    def one_hot(self, action: int) -> Vector:
        return Vector([number(0)] * self.k).with_entry(action, 1)


def behind_leader(losses: Vector) -> Vector:
    """L_m − min_j L_j, written so that no loss is subtracted from itself.

    The leader's gap is then exactly 0, even when its loss is known only to be astronomically large.
    """
    before = list(accumulate(losses[:-1], minimum))
    after = list(accumulate(losses[:0:-1], minimum))[::-1]
    best_other = Vector([after[0], *map(minimum, before[:-1], after[1:]), before[-1]])
    gaps: Vector = maximum(losses - best_other, 0)
    return gaps
