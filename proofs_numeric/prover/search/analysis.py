"""Bounds on exp and log, at the arguments that a monomial and its goal suggest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from proofs_numeric.prover.kernel.elementary import body_at, exp, factored, log, power
from proofs_numeric.prover.kernel.indexed_sums import (
    NOT_NEGATIVE,
    ONE,
    POSITIVE,
    ZERO,
    Atom,
    Form,
    Index,
    Monomial,
    as_form,
    summed_in,
)
from proofs_numeric.prover.kernel.inference import BOUNDS, Fact
from proofs_numeric.prover.kernel.language import Inequality
from proofs_numeric.prover.search.matching import DEBT, Lemma, Target, quotient

if TYPE_CHECKING:
    from proofs_numeric.prover.search.context import Context

AT_LEAST_ONE, QUADRATIC_BELOW, QUADRATIC_ABOVE, PADE, CONVEXITY, BERNSTEIN, HOEFFDING, MONOTONY, ROOTS, *LOGARITHMS = (
    BOUNDS
)


def bound(context: Context, name: str, u: Form, v: Form = ZERO) -> list[Lemma]:
    """One of the kernel's bounds, if its premises seem true."""
    if (name, u, v) not in context.lemmas:
        premises, conclusion = BOUNDS[name](u, v)

        def derive() -> Fact | None:
            facts = [fact for premise in premises if (fact := context.prove(premise))]
            return context.theory.bound(name, u, v, facts) if len(facts) == len(premises) else None

        is_guess = not all(premise.sign for premise in premises)
        is_likely = all(map(context.is_likely, premises))
        context.lemmas[name, u, v] = [Lemma(conclusion, derive, is_guess=is_guess)] if is_likely else []
    return context.lemmas[name, u, v]


def taylor(context: Context, u: Form, degree: int = 1) -> list[Lemma]:
    if ("taylor", u, degree) not in context.lemmas:
        context.lemmas["taylor", u, degree] = [Lemma.of(context.theory.taylor(u, degree))]
    return context.lemmas["taylor", u, degree]


def exponent_of(atoms: Sequence[Atom]) -> Form:
    return sum((e * body_at(symbol, indices) for symbol, indices, e in atoms if symbol.kind == "exp"), ZERO)


def exponents_in(target: Target) -> list[Form]:
    """Of each exponential alone, of those that have indices, and of all."""
    atoms = [atom for atom in target.atoms if atom[0].kind == "exp"]
    groups = [*([atom] for atom in atoms), [atom for atom in atoms if atom[1]], atoms]
    return list(dict.fromkeys(exponent_of(group) for group in groups if group))


def bounds_on_exp(context: Context, u: Form, side: int, is_rare: bool) -> Iterator[tuple[Lemma, Form]]:
    """Lemmas, each with a product by which it is to be multiplied to have exp(u) in it."""
    direct, inverted = [], []
    if not is_rare and side == DEBT:
        direct = bound(context, QUADRATIC_ABOVE, u) + bound(context, PADE, u) + bound(context, BERNSTEIN, u, ONE)
        inverted = bound(context, AT_LEAST_ONE, -u) + taylor(context, -u)
        if not (-u).sign:
            inverted += bound(context, AT_LEAST_ONE, 1 - u)
    elif not is_rare:
        direct = taylor(context, u) + bound(context, AT_LEAST_ONE, u) + bound(context, QUADRATIC_BELOW, u)
    else:
        direct = taylor(context, u, 3) + taylor(context, u) + bound(context, PADE, u)
        inverted = bound(context, PADE, -u) + bound(context, QUADRATIC_BELOW, -u) + taylor(context, -u)
        inverted += taylor(context, -u - 1) + bound(context, AT_LEAST_ONE, -u)
        direct += bound(context, AT_LEAST_ONE, u + 1) + bound(context, AT_LEAST_ONE, u)
    if side == DEBT:
        for share, rate in as_share_of_a_rate(u):
            direct = direct + bound(context, BERNSTEIN if is_rare else CONVEXITY, share, rate)
    yield from ((lemma, ONE) for lemma in direct)
    yield from ((lemma, exp(u)) for lemma in inverted)


def as_share_of_a_rate(u: Form) -> Iterator[tuple[Form, Form]]:
    """u as a product in which the second factor has no index."""
    ((atoms, c),) = factored(u, POSITIVE)[0].terms.items()
    rates = [Form.of([atom for atom in atoms if not atom[1]], c), ONE]
    for rate in dict.fromkeys(rates):
        for signed in (rate, -rate):
            if (share := u * power(signed, -1)).rational is None:
                yield share, signed


def tangent(context: Context, w: Form) -> list[Lemma]:
    """log w ≤ w − 1, times the indicator of w > 0 unless that is known."""
    if ("tangent", w) not in context.lemmas:
        theory, lemmas = context.theory, []
        if w.sign == POSITIVE:
            lemmas = [Lemma.of(theory.tangent(theory.plain(w)))]
        elif w.sign == NOT_NEGATIVE:
            lemmas = [Lemma.of(theory.discharge(theory.tangent(theory.suppose(w, ">")), w, ">"))]
        elif context.seems_true(w):
            lemmas = [Lemma(w - 1 - log(w), lambda: (f := context.prove(w, ">")) and theory.tangent(f), is_guess=True)]
        context.lemmas["tangent", w] = lemmas
    return context.lemmas["tangent", w]


def bounds_on_log(context: Context, w: Form, side: int, is_rare: bool) -> list[Lemma]:
    """Upper bounds on log w for a debt, and lower ones for a credit."""
    inverse = power(w, -1)
    small, large = (w, inverse) if side == DEBT else (inverse, w)
    if is_rare:
        return [lemma for name in LOGARITHMS[1:] for lemma in bound(context, name, large)]
    return tangent(context, small) + bound(context, LOGARITHMS[0], large)


def weights_in(atoms: Monomial, index: Index) -> list[Form]:
    """The distributions over the index that are among the atoms, and the uniform one."""
    found = [s(*v) for s, v, e in atoms if (s.is_distribution or s.kind == "value") and v[-1:] == (index,) and e > 0]
    return [*found, power(ONE.sum(index), -1)]


def solved_for_log(goal: Form, monomial: Monomial, logarithm: Atom) -> Form | None:
    """exp of what the goal compares the logarithm with. The tangent there gives nothing away."""
    factor = Form.of(quotient(monomial, [logarithm]), goal.terms.get(monomial, 1))
    if monomial not in goal.terms or not factor.is_product or POSITIVE not in (factor.sign, (-factor).sign):
        return None
    point = exp(Form.of([logarithm]) - goal * power(factor, -1))
    return point if point.is_product else None


def with_fellow_logs(goal: Form, monomial: Monomial, logarithm: Atom) -> Form:
    """The argument of the one logarithm that all those of the goal with this one's factor add up to."""
    factor, total = quotient(monomial, [logarithm]), ZERO
    for other, c in goal.terms.items() if monomial in goal.terms else ():
        if len(rest := quotient(other, factor)) == 1 and rest[0][0].kind == "log" and not summed_in(other):
            total += Form.of(rest, Fraction(c) / goal.terms[monomial])
    return exp(total)


def at_most_exp(context: Context, event: Inequality, rate: Form) -> Fact:
    """The indicator of u > 0, or of u ≥ 0, is at most exp(rate × u), for a rate that is not negative."""
    theory, u = context.theory, event.form
    inside = theory.bound(AT_LEAST_ONE, rate * u, ZERO, [context.times(theory.suppose(*event), rate)])
    outside = theory.plain(exp(rate * u))
    return theory.either(u, inside, outside) if event.relation == ">" else theory.either(-u, outside, inside)


TWO = as_form(2)
