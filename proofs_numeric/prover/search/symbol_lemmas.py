"""The lemmas that come with a symbol, wherever it stands."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from math import ceil, floor
from typing import TYPE_CHECKING

from proofs_numeric.prover.kernel.elementary import exp, indicator, is_local
from proofs_numeric.prover.kernel.indexed_sums import (
    ADVICE,
    BASIC,
    ONE,
    POSITIVE,
    SAME,
    VOTE,
    WEIGHT,
    ZERO,
    Form,
    Index,
    Monomial,
    Symbol,
    as_form,
    sign_of_atom,
)
from proofs_numeric.prover.kernel.inference import Fact
from proofs_numeric.prover.search.matching import Lemma, Target, quotient

if TYPE_CHECKING:
    from proofs_numeric.prover.search.context import Context

AXIOMS = {
    "k": ["k ≥ 2"],
    "M": ["M ≥ 2"],
    "delta": ["δ < 1"],
    "n": ["n ≥ 1", "t ≤ n"],
    "t": ["t ≥ 1", "t ≤ n"],
    "outcome": ["rewards are in [0, 1]"],
}
E, GAMMA = exp(ONE), BASIC["gamma"]()
LONGEST_UNDER_ABS = 2  # Terms of u, up to which |u| is compared with its square.
PRECISION = 10**5  # Of the rational bounds on constants such as e and log 2.
OWN_INDICES = 9000  # Numbers of indices from here on are kept for these lemmas.


def lemmas_of(context: Context, symbol: Symbol) -> list[Lemma]:
    if symbol not in context.lemmas:
        context.lemmas[symbol] = list(_lemmas(context, symbol))
    return context.lemmas[symbol]


def _lemmas(context: Context, symbol: Symbol) -> Iterator[Lemma]:
    theory = context.theory
    indices = [f"{v[0]}{OWN_INDICES + place}" for place, v in enumerate(symbol.parameters)]
    value = symbol(*indices)
    yield from (Lemma.of(theory.axiom(name)) for name in AXIOMS.get(symbol.kind, ()))
    if symbol.is_indicator:
        yield Lemma.of(theory.square(1 - value))
    elif symbol.is_distribution:
        yield Lemma.of(at_most_its_sum(context, value, indices[-1]))
    if symbol.sign != POSITIVE and not symbol.is_indicator:
        yield Lemma.of(theory.square(1 - symbol(*indices, exponent=0)))
    if symbol in (VOTE, ADVICE):
        w, t, m, i = (f"{sort}{OWN_INDICES}" for sort in "wtmi")
        yield Lemma.of(at_most_its_sum(context, WEIGHT(w, t, m) * ADVICE(t, m, i), m))
    if symbol.kind == "drawn" and theory.is_sound:
        yield Lemma.of(theory.support())
    if symbol.kind == "argmax":
        yield Lemma.of(above := theory.maximum(symbol))
        yield Lemma.of(theory.total(above, symbol.parameters[-1]))
    if symbol.kind == "indicator":
        for u, relation in ((symbol.body, ">"), (-symbol.body, ">=")):
            yield Lemma.of(theory.discharge(theory.suppose(u, relation), u, relation))
        if len(symbol.body.terms) <= LONGEST_UNDER_ABS and is_local(symbol.body):  # |u| ≤ u² + 1/4.
            yield Lemma.of(theory.square((2 * symbol(*symbol.parameters) - 1) * symbol.body - Fraction(1, 2)))
    if symbol.kind == "value":
        yield from _of_a_sum(context, symbol)


def at_most_its_sum(context: Context, term: Form, index: Index) -> Fact:
    """A term that is not negative is at most its sum over the index."""
    if term.sign == POSITIVE and index[0] in "mi":
        return context.theory.below_its_sum(term, index)
    other = f"{index[0]}{OWN_INDICES + 99}"
    elsewhere = context.theory.square(1 - SAME[index[0]](index, other))
    return context.summed(context.times(elsewhere, term.at({index: other})), other)


def _of_a_sum(context: Context, symbol: Symbol) -> Iterator[Lemma]:
    theory, value = context.theory, symbol(*symbol.parameters)
    yield Lemma.of(definition := theory.definition(symbol))
    for equation in regrouping(context, definition.form) if symbol.parameters else ():
        yield Lemma.of(theory.add(definition.form - equation.form, [definition, theory.scale(equation, -ONE)]))
    yield from context.guess(1 - value)
    yield from context.guess(value - 1)
    for monomial, c in symbol.body.terms.items():
        target = Target.opening(monomial, OWN_INDICES)
        if symbol.body.sign:
            facts = [definition]
            for place, index in enumerate(target.inner):
                rest = context.summed(theory.plain(Form.of(target.atoms, c)), *target.inner[place + 1 :])
                facts.append(at_most_its_sum(context, rest.form, index))
            above = theory.add(value - Form.of(target.atoms, c), facts)
            yield Lemma.of(above)
            if symbol.sign != POSITIVE:  # Where the sum is 0, so is each term.
                yield Lemma.of(theory.multiply(above, theory.square(1 - indicator(value))))
        else:
            term = Form.of(_without_indicators(target.atoms), max(c, -c))
            yield from context.guess(value - term)
            yield from context.guess(term - value)


def _without_indicators(atoms: Monomial) -> Monomial:
    return tuple(atom for atom in atoms if atom[0].kind != "indicator" and sign_of_atom(*atom))


def regrouping(context: Context, goal: Form) -> Iterator[Fact]:
    """Equations that give the factors e − 2 and 1 − γ symbols of their own, so that a term with one is a monomial."""
    for a, factor in ((E, E - 2), (GAMMA, 1 - GAMMA)):
        ((atom,),) = a.terms
        rests = {monomial: Form.of(quotient(monomial, [atom])) for monomial in goal.terms}
        scale = Fraction(factor.terms[()]) / factor.terms[atom,]
        paired = [m for m, rest in rests.items() if goal.terms.get(next(iter(rest.terms))) == scale * goal.terms[m]]
        if paired and (definition := _named(context, factor)):
            rewritten = [m for m in goal.terms if atom in m] if a == E else paired
            multiple = sum((goal.terms[m] * rests[m] for m in rewritten), ZERO)
            equation = context.theory.scale(definition, multiple * -factor.terms[atom,])
            goal -= equation.form
            yield equation


def _named(context: Context, u: Form) -> Fact | None:
    """The equation s = u, with a symbol s that is known not to be negative."""
    if not context.seems_true(u):
        return None
    ((atoms, scale),) = context.theory.as_product(u).terms.items()
    symbol = atoms[0][0]
    return context.theory.scale(context.theory.definition(symbol), scale * ONE) if symbol.sign else None


def numeric_bounds(context: Context, constant: Form) -> list[Lemma]:
    """Rational bounds on a power of e or of a whole number, or on the logarithm of one."""
    value = float(context.probes.range_of(constant.terms)[0][0])
    if not 1e-3 < value < 1e3:
        return []
    lower, upper = Fraction(floor(value * PRECISION), PRECISION), Fraction(ceil(value * PRECISION), PRECISION)
    sides = ((constant - lower, lower), (upper - constant, upper))
    return [Lemma(goal, partial(_bounded, context, constant, goal, bound), ">=") for goal, bound in sides]


def _bounded(context: Context, constant: Form, goal: Form, bound: Fraction) -> Fact | None:
    theory = context.theory
    ((symbol, _, exponent),), is_lower = next(iter(constant.terms)), goal == constant - bound
    if symbol.kind == "number":
        u, v = (as_form(bound), constant) if is_lower else (constant, as_form(bound))
        if not (gap := v * v - u * u).sign:
            return None
        return theory.bound("u ≤ v, for u² ≤ v² and v ≥ 0", u, v, [theory.plain(gap), theory.plain(v)])
    if symbol.kind == "exp":
        series = theory.taylor(as_form(exponent if is_lower else -exponent), 41)
        series = series if is_lower else context.times(series, constant)
        scale = 1 if is_lower else -1 / Fraction(series.form.terms[next(iter(constant.terms))])
        facts = [context.times(series, as_form(scale))]
    else:  # log c ≤ b follows from c exp(−b) ≤ 1, and so on.
        u = goal * -1
        series = theory.taylor(as_form(-bound if is_lower else bound), 41)
        below = _below_one(context, exp(u), series)
        facts = [theory.taylor(u, 1), below] if below else []
    return theory.add(goal, facts) if (goal - sum((fact.form for fact in facts), Form())).sign else None


def _below_one(context: Context, product: Form, series: Fact) -> Fact | None:
    """c exp(b) ≤ 1, from a lower bound on exp(−b)."""
    least = -Fraction(series.form.terms[()])
    fact = context.times(series, product * (1 / least)) if least > 0 else None
    return context.theory.add(ONE - product, [fact]) if fact and (ONE - product - fact.form).sign else None
