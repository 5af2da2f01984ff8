"""The rates, mixings and estimators that are not the book's, and the variants that are made of them."""

from dataclasses import replace
from typing import Any

from exp4_exact.formula.functions import exp, log, sqrt
from exp4_exact.formula.number import Number
from exp4_exact.formula.vector import Vector
from exp4_exact.round import Rate, Variant
from exp4_exact.stages import Round, Setting, Step


def tuned(r: Setting) -> Number:
    return sqrt(2 * log(r.M) / (r.n * r.k))


def anytime(r: Setting) -> Number:
    return sqrt(log(r.M) / (r.t * r.k))


def uniform_mixing(r: Round) -> Any:
    return (1 - r.gamma) * r.vote + r.gamma / r.k


def implicit_exploration(r: Step) -> Any:
    return 1 - r.played * ((1 - r.X) / (r.propensity + r.gamma))


def reward_estimator(r: Step) -> Any:
    return r.played * (r.X / r.propensity)


def confidence_bonus(r: Step) -> Any:
    return sqrt(log(r.M / r.delta) / (r.k * r.n)) * (r.advice @ (1 / r.P))


def reward_update(r: Step) -> Any:
    return r.Q * exp(r.eta * r.X_tilde)


def added_share(r: Step, moved: Vector) -> Any:
    return moved + exp(1) * r.share / r.M


EXP4 = Variant(name="exp4", rate=tuned)
IX = replace(EXP4.with_parts(estimator=implicit_exploration), name="ix", gamma=lambda r: r.eta / 2)
AUER = replace(
    EXP4.with_parts(mixing=uniform_mixing, estimator=reward_estimator),
    name="auer",
    rate=lambda r: r.gamma / r.k,
    needs=frozenset(["gamma"]),
    mixes_uniformly=True,
    rate_follows_gamma=True,
)
EXP4P = replace(
    AUER.with_parts(bonus=confidence_bonus),
    name="exp4p",
    rate=lambda r: r.gamma / (2 * r.k),
    needs=frozenset(["gamma", "delta"]),
)
EXP3S = replace(
    AUER.with_parts(update=reward_update), name="exp3s", sharing=added_share, needs=frozenset(["gamma", "share"])
)

VARIANTS = {variant.name: variant for variant in (EXP4, IX, AUER, EXP4P, EXP3S)}
RATES: dict[str, Rate] = {"tuned": tuned, "anytime": anytime}
