"""Squares that may pay for a monomial: variances, Cauchy–Schwarz, and the inequality of the means."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations
from typing import TYPE_CHECKING

from proofs_numeric.prover.kernel.elementary import power
from proofs_numeric.prover.kernel.indexed_sums import Atom, Form, Index, Monomial, renamed, summed_in
from proofs_numeric.prover.search.matching import CREDIT, Lemma, Target, Use, has_sign, quotient, size_of

if TYPE_CHECKING:
    from proofs_numeric.prover.search.context import Context

MOST_PARTNERS = 6
GREATEST_RATIO = 8  # In size, of a debt to the credit that it is paired with.


def square(context: Context, u: Form) -> Lemma:
    if ("square", u) not in context.lemmas:
        context.lemmas["square", u] = [Lemma.of(context.theory.square(u))]
    return context.lemmas["square", u][0]


def _root(atoms: Sequence[Atom], may_be_fractional: bool) -> Form | None:
    halves = [(s, v, e if s.is_indicator else Fraction(e) / 2) for s, v, e in atoms]
    is_whole = [e.denominator == 1 or (may_be_fractional and s.sign) for s, _, e in halves]
    return Form.of(halves) if all(is_whole) else None


def variances(
    context: Context, target: Target, side: int, weights: Mapping[Index, list[Form]], is_rare: bool
) -> Iterator[Use]:
    """Σ_v q (f − Σ q f)², where a credit has Σ q f² in it, or a debt (Σ q f)²."""
    if side == CREDIT:
        for v in target.inner:
            for weight in weights[v]:
                q = next(iter(weight.terms))
                inside = quotient(target.uses(v), [atom for atom in q if v in atom[1]])
                if inside and (f := _root(inside, is_rare)):
                    rest = quotient(target.atoms, inside)
                    yield Use(square(context, f - (weight * f).sum(v)), {}, rest, target.inner)
        return
    for u, v in combinations(target.inner, 2):
        first, second = target.uses(u), target.uses(v)
        if u[0] == v[0] and not set(first) & set(second) and sorted(renamed(first, {u: v})) == sorted(second):
            rest = tuple(atom for atom in target.atoms if atom not in first + second)
            for weight in weights[v]:
                q = next(iter(weight.terms))
                deviation = Form.of(quotient(second, q)) - Form.of(second).sum(v)
                yield Use(square(context, deviation), {}, rest + q, tuple(x for x in target.inner if x != u))


def cauchy_schwarz(context: Context, target: Target) -> Iterator[Use]:
    """(Σ a)(Σ b) ≥ (Σ √(ab))², as ½ Σ_u Σ_v a(u) b(v) (1 − r(v)/r(u))² with r = √(a/b)."""
    for u, v in combinations(target.inner, 2):
        a, b = target.uses(u), target.uses(v)
        if u[0] == v[0] and not set(a) & set(b) and (r := _root(quotient(a, renamed(b, {v: u})), True)):
            yield Use(square(context, 1 - r.at({u: v}) * power(r, -1)), {}, target.atoms, target.inner)


def means(context: Context, debt: Monomial, amounts: Mapping[Monomial, float], first_unused: int) -> Iterator[Use]:
    """c (1 − λ r)², where c is a credit among the `amounts` and c r is the debt."""
    opened = Target.opening(debt, first_unused)
    options = []
    for credit, amount in amounts.items():
        if amount > 0 and credit != debt:
            partner = Target.opening(credit, first_unused)
            if summed_in(credit) <= summed_in(debt):
                ratio = quotient(opened.atoms, partner.atoms)
                options.append((size_of(ratio), partner, ratio, amount))
    for size, partner, atoms, amount in sorted(options, key=lambda option: option[0])[:MOST_PARTNERS]:
        if size > GREATEST_RATIO or not has_sign(partner.atoms):
            continue
        ratio_form = Form.of(atoms)
        for v in opened.inner:
            if v not in partner.inner:
                ratio_form = ratio_form.sum(v)
        exact = Fraction(abs(amounts.get(debt, 2 * amount)) / (2 * amount)).limit_denominator(64)
        for scale in dict.fromkeys([exact, Fraction(1), Fraction(2), Fraction(1, 2)]):
            yield Use(square(context, 1 - scale * ratio_form), {}, partner.atoms, partner.inner)
