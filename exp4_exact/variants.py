"""Exp4's rates, mixings and estimators, and the variants that are made of them."""

from dataclasses import replace

from exp4_exact.formula.number import Number
from exp4_exact.formula.vector import Normalised, Vector, log, sqrt
from exp4_exact.round import Rate, Round, Setting, Step, Variant


def tuned(r: Setting) -> Number:
    return sqrt(2 * log(r.M) / (r.n * r.k))


def anytime(r: Setting) -> Number:
    return sqrt(log(r.M) / (r.t * r.k))


def no_mixing(r: Round) -> Vector:
    return r.vote


def uniform_mixing(r: Round) -> Vector:
    return (1 - r.gamma) * r.vote + r.gamma / r.k


def loss_estimator(r: Step) -> Vector:
    return 1 - r.played * ((1 - r.X) / r.propensity)


def implicit_exploration(r: Step) -> Vector:
    return 1 - r.played * ((1 - r.X) / (r.propensity + r.gamma))


def reward_estimator(r: Step) -> Vector:
    return r.played * (r.X / r.propensity)


def confidence_bonus(r: Step) -> Vector:
    return sqrt(log(r.M / r.delta) / (r.k * r.n)) * Vector((row / r.P).sum() for row in r.advice)


EXP4 = Variant(name="exp4", mixing=no_mixing, estimator=loss_estimator, normalise=Normalised, rate=tuned)
IX = replace(EXP4, name="ix", estimator=implicit_exploration, gamma=lambda r: r.eta / 2)
AUER = replace(EXP4, name="auer", mixing=uniform_mixing, estimator=reward_estimator, rate=lambda r: r.gamma / r.k)
EXP4P = replace(AUER, name="exp4p", bonus=confidence_bonus, rate=lambda r: r.gamma / (2 * r.k))

VARIANTS = {variant.name: variant for variant in (EXP4, IX, AUER, EXP4P)}
RATES: dict[str, Rate] = {"tuned": tuned, "anytime": anytime}
