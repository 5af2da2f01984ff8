"""Exponential moments by a supermartingale, and from those the probabilities of tails."""

from __future__ import annotations

from typing import TYPE_CHECKING

from proofs_numeric.prover.kernel.elementary import body_at, exp, indicator, is_local, log, power
from proofs_numeric.prover.kernel.indexed_sums import (
    CHANCE,
    POSITIVE,
    Form,
)
from proofs_numeric.prover.kernel.inference import A, Fact, T, W
from proofs_numeric.prover.kernel.language import Inequality
from proofs_numeric.prover.search.analysis import at_most_exp
from proofs_numeric.prover.search.round_terms import (
    finished,
    is_constant,
    of_one_round,
    opened,
)

if TYPE_CHECKING:
    from proofs_numeric.prover.search.context import Context
    from proofs_numeric.prover.search.tactics import Seeker


def by_supermartingale(seeker: Seeker, context: Context, goal: Inequality, work: int) -> Fact | None:
    """E exp(S) ≤ bound, and by Markov's inequality P(S > c) ≤ bound."""
    means = [(m, c) for m, c in goal.form.terms.items() if any(symbol is CHANCE for symbol, _, _ in m)]
    if len(means) != 1 or len(chances := [atom for atom in means[0][0] if atom[0] is CHANCE]) != 1:
        return None
    ((monomial, c),) = means
    bound, inside = goal.form - Form(means), opened(monomial, -c, {chances[0][1][0]: W}, chances)
    if not inside.is_product:
        return None
    for u in [body_at(s, v) for s, v, _ in next(iter(inside.terms)) if s.kind == "indicator"]:
        if inside == indicator(u):
            return _tail(seeker, context, goal, bound, Inequality(u, ">"), work)
        if inside == -indicator(u):
            return _tail(seeker, context, goal, bound + 1, Inequality(-u), work)
    if bound.is_product and inside.sign == bound.sign == POSITIVE:
        return _exponential_mean(seeker, context, goal, bound, log(inside), [], work)
    return None


def _tail(seeker: Seeker, context: Context, goal: Inequality, bound: Form, event: Inequality, work: int) -> Fact | None:
    """The rate is one with which a constant of the event gives log(bound), or twice that, as for a Gaussian tail."""
    if not bound.is_product or bound.sign != POSITIVE:
        return None
    constants = [Form([term]) for term in event.form.terms.items() if all(map(is_constant, term[0]))]
    rates = [
        Form([term]) * power(each, -1) * times
        for times in (1, 2)
        for term in log(bound).terms.items()
        for each in constants
    ]
    for rate in dict.fromkeys(rate for rate in rates if rate.sign == POSITIVE):
        markov = context.summed(context.times(at_most_exp(context, event, rate), CHANCE(W)), W)
        if fact := _exponential_mean(seeker, context, goal, bound, rate * event.form, [markov], work):
            return fact
    return None


def _exponential_mean(
    seeker: Seeker, context: Context, goal: Inequality, bound: Form, exponent: Form, facts: list[Fact], work: int
) -> Fact | None:
    f, others = of_one_round(exponent - log(bound), A)
    if others.terms or A in exponent.free or not is_local(f):
        return None
    step = seeker.prove(context, Inequality(1 - (seeker.defined("P", W, T, A).value * exp(f)).sum(A)), work)
    return step and finished(seeker, context, goal, [*facts, context.times(seeker.supermartingale(f, step), bound)])
