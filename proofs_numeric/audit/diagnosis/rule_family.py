"""A family of learning rules that covers most real code, and the probabilities that a member gives, in floats.

A member credits the played action with

    (X − baseline) / divisor + constant + linear × X,       divisor = max(P_A + padding, least_divisor),

where the first term is at most `clip` in size. Each expert's log weight moves by η_t × (its share of
that credit + its bonus), and the weights may then be discounted, shared or floored. P mixes their vote
with γ_t/k, and may be floored too. A term that a member leaves out takes its neutral value.

These floats only guide the search. What it finds is written as an `Exp4`, and replayed on intervals.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from proofs_numeric.audit.logs.round_block import Array, RoundBlock
from proofs_numeric.audit.logs.timing import Timing

# The logged P_A; the same before mixing; P_A computed afresh from the weights at the update; or 1.
Divisor = Literal["propensity", "vote", "recomputed", "none"]
Values = Mapping[str, Any]  # For each term a number, or a column with a row for each member.


@dataclass(frozen=True)
class Term:
    neutral: float
    least: float = -math.inf
    most: float = math.inf
    scale: float = 1.0  # A typical size, where the value itself is near 0.


# η, γ, the padding and the share each follow min(cap, x / max(t + offset, 1)^power).
# The order is that in which values are rounded to short ones, so those that are mostly round come first.
TERMS = {
    **{f"{name}_power": Term(0, -2, 3) for name in ("eta", "gamma", "padding", "share")},
    **{f"{name}_offset": Term(0, -1e3, 1e9) for name in ("eta", "gamma")},
    "baseline": Term(0),
    "constant": Term(0),
    "linear": Term(0),
    "gamma_cap": Term(1, 0, 1),
    "gamma": Term(0, 0, 1e3, 0.01),
    "discount": Term(1, 0, 2),
    "share": Term(0, 0, 1, 1e-3),
    "exp3s_share": Term(0, 0, 1e3, 1e-3),
    "raw_share": Term(0, 0, 1e3, 1e-3),  # As exp3s's, but added to weights that start at 1 and are never normalised.
    "floor": Term(0, 0, 1, 1e-6),
    "least_weight": Term(0, 0, 1, 1e-9),
    "least_divisor": Term(0, 0, 1, 1e-6),
    "clip": Term(math.inf, 0),
    "eta_cap": Term(math.inf, 0),
    "eta": Term(0, scale=1e-4),
    "padding": Term(0, 0, 1e3, 0.01),
    "bonus": Term(0, scale=0.01),
}
LOG_WEIGHT = Term(0, -700, 700)
OWN_P_STEPS = 4
SHARES = ("share", "exp3s_share", "raw_share", "least_weight")


@dataclass(frozen=True)
class FamilyMember:
    """A float among the `terms` is still to be fitted, and a `Fraction` is settled.

    The term "start 2" is the log of expert 2's first weight. With `keeps_prior`, a share or a discount pulls
    towards the first weights, and otherwise towards equal ones. With `rate_per_round`, each estimate is
    scaled by its own round's η, and otherwise their sum is scaled by the latest.
    """

    terms: Mapping[str, float | Fraction] = field(default_factory=dict)
    timing: Timing = field(default_factory=Timing)
    divisor: Divisor = "propensity"
    rate_per_round: bool = False
    keeps_prior: bool = True
    is_linear: bool = False  # Weights are multiplied by 1 + x, and not by exp(x).
    rate_follows_gamma: bool = False  # η_t is "eta" × γ_t.
    counts_disagreement: bool = False  # η's schedule runs on Σ_t Σ_i max_m E_mi, and not on t.

    def __getitem__(self, name: str) -> float:
        return float(self.terms.get(name, term_named(name).neutral))

    def __contains__(self, name: str) -> bool:
        return name in self.terms

    @property
    def free(self) -> list[str]:
        return [name for name, value in self.terms.items() if not isinstance(value, Fraction)]

    @property
    def starts(self) -> list[str]:
        return [name for name in self.terms if name not in TERMS]

    @property
    def stores_weights(self) -> bool:
        return self.is_linear or any(name in self for name in SHARES)

    @property
    def has_schedule(self) -> bool:
        """Whether η changes from round to round."""
        return "eta_power" in self or (self.rate_follows_gamma and "gamma_power" in self)

    @property
    def forgets(self) -> bool:
        """Whether it is pulled back towards its prior, which then matters beyond the start."""
        return "discount" in self or "share" in self

    @property
    def first_gamma(self) -> float:
        """Before any cap."""
        return float(self["gamma"] / max(1 + self["gamma_offset"], 1) ** self["gamma_power"])

    def with_terms(self, terms: Mapping[str, float | Fraction]) -> FamilyMember:
        return replace(self, terms={**self.terms, **terms})

    def with_prior(self, prior: Sequence[float | Fraction]) -> FamilyMember:
        return self.with_terms({f"start {m}": Fraction(math.log(weight)) for m, weight in enumerate(prior)})

    def without(self, *names: str) -> FamilyMember:
        return replace(self, terms={name: value for name, value in self.terms.items() if name not in names})

    def first_weights(self, M: int) -> Array:
        return np.asarray(_softmax(np.array([[self[f"start {m}"] for m in range(M)]]))[0])


def term_named(name: str) -> Term:
    return TERMS.get(name, LOG_WEIGHT)


class FloatReplay:
    """The P and Q that members give in the rounds of `block`, dividing by the logged propensities."""

    def __init__(self, block: RoundBlock, k: int, timing: Timing):
        is_logged_after = timing.slip == "logged after"
        block = block if is_logged_after else next(timing.with_feedback([block]))
        self.block, self.k, self.M = block, k, len(block.logged) - k
        updates, identity = block.updates, np.eye(k)[..., None]
        self._advice = None if block.advice is None else block.advice.mean(0)
        self._update_advice = identity.repeat(len(updates), -1) if updates.advice is None else updates.advice.mean(0)
        self._credited = updates.played(self._update_advice)
        self.reward, self.propensity = updates.reward.mean(0), updates.played(updates.bounds).mean(0)
        self._seen = block.updates_before[:-1] + is_logged_after
        self._disagreement = (np.full(len(block), k) if self._advice is None else self._advice.max(0).sum(0)).cumsum()

    def steps_by_round(self, member: FamilyMember) -> int:
        """How much is done for each round singly, where updating stored weights counts as 1."""
        return member.stores_weights + OWN_P_STEPS * self._needs_own_P(member)

    def probabilities(self, member: FamilyMember, free: Array) -> Array:
        """P and then Q, at [row, entry, round], for each row of values for the member's free terms."""
        values = {name: member[name] for name in TERMS} | dict(zip(member.free, free.T[..., None], strict=True))
        start = np.zeros((len(free), self.M))
        for name in member.starts:
            start[:, [int(name.split()[1])]] = values.get(name, member[name])
        t, drawn = self.block.t, self.block.updates.t
        eta = _scheduled(values, "eta", self._disagreement if member.counts_disagreement else t) * np.ones(len(t))
        eta = eta * _scheduled(values, "gamma", t) if member.rate_follows_gamma else eta
        eta = np.broadcast_to(eta, (len(free), len(t)))
        is_per_round = member.rate_per_round or member.stores_weights
        rates = eta[:, drawn - t[0]] if is_per_round else np.ones((1, len(drawn)))
        if self.steps_by_round(member):
            sums = self._by_round(member, values, start, rates, None if is_per_round else eta)
        else:
            gains = self._gains(member, values, slice(None), self.block.updates.logged[None, : self.k], self.propensity)
            sums = _running_sums(gains * rates[:, None], values["discount"] if "discount" in member else None)
        scores = sums[..., self._seen] * (1 if is_per_round else eta[:, None])
        Q = _softmax(scores + start[..., None] * self._kept(member, values, self._seen))
        vote = (
            Q if self._advice is None else (Q.transpose(2, 0, 1) @ self._advice.transpose(2, 0, 1)).transpose(1, 2, 0)
        )
        return np.concatenate([self._mixed(member, values, vote, t), Q], 1)

    def _needs_own_P(self, member: FamilyMember) -> bool:
        return member.divisor == "recomputed" or ("bonus" in member and not self.block.has_all_of(self.k))

    def _kept(self, member: FamilyMember, values: Values, updates: Array) -> Any:
        """How much of the first log weights is left after so many updates."""
        return 1 if member.keeps_prior or member.stores_weights else _column(values["discount"] ** updates)

    def _mixed(self, member: FamilyMember, values: Values, vote: Array, t: Array) -> Array:
        gamma = _column(_scheduled(values, "gamma", t))
        P: Array = (1 - gamma) * vote + gamma / self.k
        if "floor" in member:
            P = np.maximum(P, _column(values["floor"]))
            P /= P.sum(1, keepdims=True)
        return P

    def _gains(self, member: FamilyMember, values: Values, which: slice, P: Array, divisor: Array) -> Array:
        """What these updates add to each expert's sum of estimates."""
        t, reward = self.block.updates.t[which], self.reward[which]
        if member.divisor == "vote":
            gamma = _scheduled(values, "gamma", t)
            divisor = (divisor - gamma / self.k) / (1 - gamma)
        divisor = np.maximum(divisor + _scheduled(values, "padding", t), values["least_divisor"])
        weighted = (reward - values["baseline"]) / (1 if member.divisor == "none" else divisor)
        credit = np.minimum(np.maximum(weighted, -values["clip"]), values["clip"])
        gains: Array = _column(credit + values["constant"] + values["linear"] * reward) * self._credited[:, which]
        if "bonus" in member:
            gains = gains + _column(values["bonus"]) * (self._update_advice[None, ..., which] / P[:, None]).sum(2)
        return gains

    def _by_round(self, member: FamilyMember, values: Values, start: Array, rates: Array, eta: Array | None) -> Array:
        """The sums, before each update and after the last. `eta` is given where it scales them."""
        updates, needs_own_P = self.block.updates, self._needs_own_P(member)
        sums = np.zeros((len(updates) + 1, *start.shape))
        gains = self._gains(member, values, slice(None), updates.logged[None, : self.k], self.propensity)
        steps = np.moveaxis(gains * rates[:, None], -1, 0)
        move = self._move(member, values, start)
        for j in range(len(updates)):
            if needs_own_P:
                now = slice(j, j + 1)
                scale = 1 if eta is None else eta[:, updates.t[now] - self.block.t[0]]
                Q = _softmax(sums[j] * scale + start)
                P = self._mixed(member, values, (Q @ self._update_advice[..., j])[..., None], updates.t[now])
                divisor = P[:, updates.action[j]] if member.divisor == "recomputed" else self.propensity[now]
                sums[j + 1] = move(j, sums[j], self._gains(member, values, now, P, divisor)[..., 0] * rates[:, now])
            else:
                sums[j + 1] = move(j, sums[j], steps[j])
        return np.moveaxis(sums, 0, -1)

    def _move(self, member: FamilyMember, values: Values, start: Array) -> Callable[[int, Array, Array], Array]:
        """The function from an update's number, the sums and its steps to the next sums."""
        discount, count = values["discount"], len(self.block.updates)
        if not member.stores_weights:
            return lambda _, sums, steps: discount * sums + steps
        shares = np.broadcast_to(_scheduled(values, "share", self.block.updates.t), (len(start), count)).T[..., None]
        target = _softmax(start * member.keeps_prior)
        lift = values["exp3s_share"] * math.e / self.M
        raw_lift = values["raw_share"] * math.e / self.M**2 * np.ones((len(start), 1))  # As a share of their sum.
        start = start - np.log(np.exp(start).sum(1, keepdims=True)) if "raw_share" in member else start
        is_lifted, is_shared, is_floored = (name in member for name in ("exp3s_share", "share", "least_weight"))

        def move(j: int, sums: Array, steps: Array) -> Array:
            weights = np.exp(discount * sums + start) * (1 + steps if member.is_linear else np.exp(steps))
            if "raw_share" in member:
                weights += raw_lift
                raw_lift[:] /= weights.sum(1, keepdims=True)
            if is_lifted:
                weights += lift * np.exp(sums + start).sum(1, keepdims=True)
            weights /= weights.sum(1, keepdims=True)
            if is_shared:
                weights += shares[j] * (target - weights)
            moved: Array = np.log(np.maximum(weights, values["least_weight"]) if is_floored else weights) - start
            return moved

        return move


def _scheduled(values: Values, name: str, t: Array) -> Any:
    offset = values.get(f"{name}_offset", values["eta_offset"] if name == "padding" else 0)
    power, cap = values[f"{name}_power"], values.get(f"{name}_cap", math.inf)
    is_constant = np.ndim(power) == 0 and power == 0
    return np.maximum(
        np.minimum(values[name] * (1 if is_constant else np.maximum(t + offset, 1.0) ** -power), cap), -cap
    )


def _running_sums(steps: Array, discount: Any) -> Array:
    """The sums before each step and after the last. Discounted ones are summed over spans that double."""
    sums = np.concatenate([np.zeros((*steps.shape[:-1], 1)), steps], -1)
    if discount is None:
        return np.asarray(sums.cumsum(-1))
    sums, span = sums * np.ones_like(_column(discount)), 1
    while span < sums.shape[-1]:
        sums[..., span:] += _column(discount) ** span * sums[..., :-span]
        span *= 2
    return np.asarray(sums)


def _column(values: Any) -> Any:
    """Values by row and round, made to apply to every action or expert."""
    return values[:, None] if np.ndim(values) == 2 else values


def _softmax(scores: Array) -> Array:
    weights = np.exp(scores - scores.max(1, keepdims=True))
    shares: Array = weights / weights.sum(1, keepdims=True)
    return shares
