"""Replacing fitted terms by the shortest numbers that fit as well, which are most likely what the code has."""

import math
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import product

import numpy as np

from proofs_numeric.audit.diagnosis.regression import Fit, Regression
from proofs_numeric.audit.diagnosis.rule_family import TERMS, FamilyMember

FLOAT_DIGITS, FEW_ZEROS = 17, 4
GREATEST_DENOMINATOR = 1000
PRIOR_DENOMINATORS = (10, 100)
PRIOR_PLACES, LONG_PRIOR_PLACES = (3, 4), 17
SAME_WEIGHT = 1e-14
ALWAYS = ("eta", "baseline")
SHRINKINGS = (2, 0.2, 0.02, 0)  # Of a term's radius. The last takes the fitted value as it is.


def with_short_numbers(regression: Regression, fit: Fit) -> FamilyMember:
    """Settle the terms of an exact fit one by one, and fit the rest again each time. A start may stay unsettled."""
    short: dict[str, float | Fraction] = {}
    as_stored = np.dtype(regression.rounding.dtype).type  # The code has a short number as the nearest of these.
    for name in [name for name in TERMS if name in fit.member.free]:
        if name == "eta":
            fit = _with_short_prior(regression, fit)
        member = fit.member
        radius = max(regression.radii(member)[name], regression.rounding.unit * abs(member[name]))
        values = dict.fromkeys(_candidates(member.with_terms(short), name, radius, regression.k, regression.M))
        for value, stored in dict.fromkeys((x, float(kind(x))) for x, kind in product(values, (float, as_stored))):
            short[name] = value
            if (fit := regression.fitted(member.with_terms({name: Fraction(stored)}))).is_exact:
                break
    member = fit.member.with_terms(short)
    return member.without(*(name for name in TERMS if name not in ALWAYS and member[name] == TERMS[name].neutral))


def written_length(member: FamilyMember) -> int:
    """About how many digits its numbers have."""
    return sum(len(spelled(value)) for name, value in member.terms.items() if name in TERMS)


def shortest_between(lo: float, hi: float) -> Fraction:
    """The decimal with the fewest digits, or a fraction if that has fewer still."""
    if lo <= 0 <= hi:
        return Fraction(0)
    middle = (lo + hi) / 2
    decimals = (Fraction(Decimal(f"{middle:.{digits}e}")) for digits in range(FLOAT_DIGITS))
    digits, decimal = next((count, x) for count, x in enumerate(decimals, 1) if lo <= float(x) <= hi)
    for greatest in (10, 100, GREATEST_DENOMINATOR):
        ratio = Fraction(middle).limit_denominator(greatest)
        if lo <= ratio <= hi and len(f"{abs(ratio)}") <= digits:
            return ratio
    return decimal


def anytime_rate(k: int, M: int) -> Fraction:
    """η₁ of the rate √(log M / (t k))."""
    return Fraction(math.sqrt(math.log(M) / k))


def _candidates(member: FamilyMember, name: str, radius: float, k: int, M: int) -> Iterator[Fraction]:
    value = member[name]
    radius = min(radius, abs(value) / 4 if name not in ("baseline", "constant") and "offset" not in name else 1)
    gamma, eta = (Fraction(member.terms.get(each, 0)) for each in ("gamma", "eta"))
    usual = {"eta": (gamma / k, gamma / (2 * k), anytime_rate(k, M)), "padding": (eta / 2,)}.get(name, ())
    yield from (each for each in usual if abs(each - Fraction(value)) <= SHRINKINGS[0] * radius)
    yield from (shortest_between(value - share * radius, value + share * radius) for share in SHRINKINGS)


def _with_short_prior(regression: Regression, fit: Fit) -> Fit:
    for prior in _short_priors(fit.member.first_weights(regression.M).tolist()) if fit.member.starts else ():
        if (trial := regression.fitted(fit.member.with_prior(prior))).is_exact:
            return trial
    return fit


def _short_priors(weights: list[float]) -> Iterator[list[Fraction]]:
    priors = [[Fraction(weight).limit_denominator(most) for weight in weights] for most in PRIOR_DENOMINATORS]
    priors += [[round(Fraction(weight), places) for weight in weights] for places in PRIOR_PLACES]
    return (prior for prior in priors if sum(prior) == 1 and min(prior) > 0)


def written_prior(member: FamilyMember, M: int) -> list[Fraction] | None:
    """The member's prior. None if it has none, or if its first weights seem to be where a run had got to."""
    if not (member.starts and (member.keeps_prior or not member.forgets)):
        return None
    weights = member.first_weights(M).tolist()
    for prior in _short_priors(weights):
        if all(abs(short - weight) < SAME_WEIGHT for short, weight in zip(prior, weights, strict=True)):
            return prior
    if member.starts[0] in member.free and not member.forgets:
        return None
    prior = [max(round(Fraction(weight), LONG_PRIOR_PLACES), Fraction(1, 10**LONG_PRIOR_PLACES)) for weight in weights]
    prior[prior.index(max(prior))] += 1 - sum(prior)
    return prior


def spelled(value: Fraction | float) -> str:
    """As a decimal if it is one, and otherwise as a fraction, unless that is longer than a float's digits."""
    value = Fraction(value)
    decimal = Decimal(value.numerator) / value.denominator
    if decimal == value and len(decimal.as_tuple().digits) <= FLOAT_DIGITS + 1:
        return f"{decimal:f}" if decimal.adjusted() >= -FEW_ZEROS else f"{decimal:e}"
    return min(str(value), repr(float(value)), key=len)
