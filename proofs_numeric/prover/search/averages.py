"""Lemmas on a symbol s that stands for a weighted mean Σ_v q a, such as the sum that normalises the next weights."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import TYPE_CHECKING

from proofs_numeric.prover.kernel.elementary import body_at, exp, log, power
from proofs_numeric.prover.kernel.indexed_sums import (
    CHANCE,
    DRAWN,
    ONE,
    POSITIVE,
    WEIGHT,
    ZERO,
    Atom,
    Form,
    Index,
    summed_in,
)
from proofs_numeric.prover.kernel.inference import Fact
from proofs_numeric.prover.search import analysis
from proofs_numeric.prover.search.matching import DEBT, Lemma, Target, quotient
from proofs_numeric.prover.search.symbol_lemmas import OWN_INDICES

if TYPE_CHECKING:
    from proofs_numeric.prover.search.context import Context

Summand = tuple[Lemma, Form, tuple[Index, ...]]  # A lemma, what it is multiplied by, and what it is summed over.


def added(context: Context, summands: Sequence[Summand]) -> Lemma:
    """Several steps as one, at the indices that they have."""
    form = ZERO
    for lemma, factor, indices in summands:
        term = lemma.form * factor
        for index in indices:
            term = term.sum(index)
        form += term

    def derive() -> Fact | None:
        facts = [(lemma.fact, factor, indices) for lemma, factor, indices in summands]
        proved = [context.summed(context.times(fact, factor), *indices) for fact, factor, indices in facts if fact]
        return context.theory.add(form, proved) if len(proved) == len(summands) else None

    return Lemma(form, derive, is_guess=any(lemma.is_guess for lemma, _, _ in summands), fixed=frozenset(form.free))


def hoeffding(context: Context, u: Form, weight: Form, index: Index) -> Iterator[Lemma]:
    """Σ weight × exp(v a) ≤ exp(v μ + v²/8), for u = v a, and a in [0, 1] with mean μ."""
    for share, rate in analysis.as_share_of_a_rate(u):
        for chord in analysis.bound(context, analysis.CONVEXITY, share, rate):
            for curve in analysis.bound(context, analysis.HOEFFDING, (weight * share).sum(index), rate):
                yield added(context, [(chord, weight, (index,)), (curve, ONE, ())])


def variances_of(context: Context, u: Form, is_in_one_round: bool) -> Iterator[Lemma]:
    """That u has a variance that is not negative, over each index of it that has a distribution."""
    indices = {v[0]: v for v in u.free if "=" not in v}
    w, t = indices.get("w", "w0"), indices.get("t", "t0")
    plain = {v: f"{v[0]}{OWN_INDICES + 60}" for v in u.free if "=" not in v}
    for v, own in plain.items():
        if v[0] == "w" and not is_in_one_round:
            yield _variance(context, u, CHANCE(v), (v,))
        elif v[0] == "i" and not is_in_one_round:
            yield _variance(context, u.at({v: own}), DRAWN(w, t, own) * power(ONE.sum(t), -1), (own, t))
        if v[0] in "mi" and len(u.terms) > 1:
            weight = WEIGHT(w, t, own) if v[0] == "m" else context.theory.defined("P", w, t, own).value
            yield _variance(context, u.at({v: own}), weight, (own,))


def _variance(context: Context, u: Form, weight: Form, over: tuple[Index, ...]) -> Lemma:
    mean = reduce(Form.sum, over, weight * u)
    return Lemma.of(context.summed(context.times(context.theory.square(u - mean), weight), *over))


def of_an_average(context: Context, atom: Atom) -> list[Lemma]:
    """For an atom that is such a symbol, or its logarithm."""
    symbol, indices, _ = atom
    if (symbol, indices) not in context.lemmas:
        s = body_at(symbol, indices) if symbol.kind == "log" else symbol(*indices)
        context.lemmas[symbol, indices] = list(_lemmas(context, s, is_under_log=symbol.kind == "log"))
    return context.lemmas[symbol, indices]


def _lemmas(context: Context, s: Form, is_under_log: bool) -> Iterator[Lemma]:
    (atoms,) = s.terms
    if len(atoms) != 1 or atoms[0][0].kind != "value" or s.sign != POSITIVE:
        return
    symbol, indices, _ = atoms[0]
    body, theory = body_at(symbol, indices), context.theory
    if len(body.terms) != 1 or len(summed_in(*body.terms)) != 1:
        return
    definition = Lemma.of(
        theory.instance(theory.definition(symbol), dict(zip(symbol.parameters, indices, strict=True)))
    )
    ((monomial, c),) = body.terms.items()
    summand, over = Target.opening(monomial, OWN_INDICES + 50)
    q = analysis.weights_in(summand, over[0])[0]
    a = Form.of(quotient(summand, *q.terms), c / Fraction(*q.terms.values()))
    if a.sign != POSITIVE:
        return
    exponent, ratio = log(a), a * power(s, -1)
    if is_under_log:
        # Jensen's inequality both ways: Σ q log a ≤ log s ≤ Σ (q a / s) log a.
        for at, weight, side in ((ratio, q, 1), (power(ratio, -1), q * ratio, -1)):
            for tangent in analysis.tangent(context, at):
                yield added(context, [(tangent, weight, over), (definition, side * power(s, -1), ())])
        # log s ≤ s − 1, with each bound on a.
        for bound, by in analysis.bounds_on_exp(context, exponent, DEBT, is_rare=False):
            if by == ONE and bound.form.terms.get(next(iter(a.terms))) == -1 and _count(bound.form, a) == 1:
                summands = [(analysis.tangent(context, s)[0], ONE, ()), (definition, -ONE, ()), (bound, q, over)]
                yield added(context, summands)
        return
    for bound, by in analysis.bounds_on_exp(context, exponent, DEBT, is_rare=False):
        if len(bound.form.terms) == 2:  # s is at most any constant that a is.
            yield added(context, [(definition, -ONE, ()), (bound, q * by, over)])
    # Jensen's again: s ≥ exp Σ q log a.
    mean = (q * exponent).sum(over[0])
    if exp(mean).is_product:
        yield added(
            context, [(analysis.taylor(context, exponent - mean)[0], q * exp(mean), over), (definition, ONE, ())]
        )
    # Chebyshev's: weighting by a = exp(rate × f) moves the mean of f the way of the rate.
    if exponent.is_product:
        f = Form.of([each for each in next(iter(exponent.terms)) if over[0] in each[1]])
        rate = Form.of(quotient(*exponent.terms, *f.terms), *exponent.terms.values())
        way, centre = 1 if rate.sign else -1, (q * f).sum(over[0])
        for bound in analysis.bound(context, analysis.MONOTONY, way * (f - centre), way * rate):
            if exp(rate * centre).is_product:
                yield added(context, [(bound, q * exp(rate * centre), over), (definition, -way * centre, ())])


def _count(form: Form, product: Form) -> int:
    """How many terms have the product in them."""
    return sum(set(*product.terms) <= set(monomial) for monomial in form.terms)
