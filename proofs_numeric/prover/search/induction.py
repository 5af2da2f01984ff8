"""Goals about whole runs. With the right potential, a sum over rounds is proved one round at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from proofs_numeric.prover.kernel.elementary import body_at, is_local
from proofs_numeric.prover.kernel.indexed_sums import (
    CHANCE,
    DRAWN,
    POSITIVE,
    ZERO,
    Atom,
    Form,
    Index,
    indices_of,
    summed_in,
)
from proofs_numeric.prover.kernel.inference import A, Fact, T, W
from proofs_numeric.prover.kernel.language import Inequality
from proofs_numeric.prover.search.matching import quotient
from proofs_numeric.prover.search.potentials import potentials_for
from proofs_numeric.prover.search.round_terms import (
    PER_ROUND,
    finished,
    is_constant,
    is_mean,
    of_one_round,
    opened,
    tower_terms,
    unused_action,
)
from proofs_numeric.prover.search.tails import by_supermartingale

if TYPE_CHECKING:
    from proofs_numeric.prover.search.context import Context
    from proofs_numeric.prover.search.tactics import Seeker


def is_about_runs(form: Form) -> bool:
    return not is_local(form)


def attempts(seeker: Seeker, context: Context, goal: Inequality, work: int) -> Iterator[Fact | None]:
    form = goal.form
    if not seeker.is_sound:
        return
    if next(_maxima(form), None):
        yield at_the_maximum(seeker, context, goal, work)
        return
    potentials = list(potentials_for(seeker, context, form))
    for share in (work // 4, work) if len(potentials) > 1 else (work,):  # A wrong potential must not use up the budget.
        for telescoped in potentials:
            yield _round_by_round(seeker, context, goal, telescoped, share)
    if any(symbol is CHANCE for monomial in form.terms for symbol, _, _ in monomial):
        yield by_supermartingale(seeker, context, goal, work)
        yield _on_every_path(seeker, context, goal, work // 2)


def _round_by_round(
    seeker: Seeker, context: Context, goal: Inequality, telescoped: list[Fact], work: int
) -> Fact | None:
    rest = goal.form - sum((fact.form for fact in telescoped), ZERO)
    towers, moved = tower_terms(seeker, rest)
    i = unused_action(rest)
    action = seeker.playable(W, T, i)
    each, others = of_one_round(rest - moved, action)
    is_drawn = action in each.free
    is_played = Inequality(seeker.defined("P", W, T, action).value, ">")
    needs_guard = is_drawn and is_played.form.sign != POSITIVE
    in_the_round = context.supposing([is_played]) if needs_guard else context
    # What does not grow with n is shared out among the rounds, or else kept for the two ends.
    once = Form((m, c) for m, c in rest.terms.items() if all(is_constant(a) and a[0] != "n" for a in m))
    for kept in dict.fromkeys([ZERO, once]):
        is_possible = seeker.is_possible(in_the_round, Inequality(each - kept * PER_ROUND))
        if is_possible and finished(seeker, context, Inequality(others + kept, goal.relation), []):
            each -= kept * PER_ROUND
            break
    else:
        return None
    if not (step := seeker.prove(in_the_round, Inequality(each), work)):
        return None
    general = generalised(seeker, step, is_played if needs_guard else None)
    if not general.given:
        seeker.context.learn(general)
    if is_drawn:
        guard = seeker.instance(seeker.support(), {A: i})
        facts = [context.times(general, DRAWN(W, T, i)), seeker.scale(guard, each.at({action: i}))]
        general = context.summed(seeker.add(DRAWN(W, T, i) * each.at({action: i}), facts), i)
    total = context.summed(general, T)
    if is_mean(goal.form):
        total = context.summed(context.times(total, CHANCE(W)), W)
    return finished(seeker, context, goal, [*telescoped, *towers, total])


def generalised(seeker: Seeker, fact: Fact, hypothesis: Inequality | None = None) -> Fact:
    """The fact for every action, played or not."""
    if hypothesis:
        fact = seeker.discharge(fact, *hypothesis)
    for index in fact.form.free:
        if "@" in index and not any(index in each.form.free for each in fact.given):
            fact = seeker.release(fact, index)
    return fact


def _on_every_path(seeker: Seeker, context: Context, goal: Inequality, work: int) -> Fact | None:
    inner = ZERO
    for monomial, c in goal.form.terms.items():
        chances = [atom for atom in monomial if atom[0] is CHANCE]
        if len(chances) > 1:
            return None
        inner += opened(monomial, c, {atom[1][0]: W for atom in chances}, chances)
    fact = seeker.prove(context, Inequality(inner), work)
    return fact and finished(seeker, context, goal, [context.summed(context.times(fact, CHANCE(W)), W)])


def at_the_maximum(seeker: Seeker, context: Context, goal: Inequality, work: int) -> Fact | None:
    """What is true of every entry is true of the greatest."""
    for weight, inner, index in _maxima(goal.form):
        fact = seeker.prove(context, Inequality(inner), work)
        return fact and finished(seeker, context, goal, [context.summed(context.times(fact, weight), index)])
    return None


def _maxima(form: Form) -> Iterator[tuple[Form, Form, Index]]:
    """The goal as Σ_v 1{v is the argmax} × inner(v), for a maximum that the goal is the worse for."""
    found = [atom for monomial in form.terms for atom in monomial if _is_lone_maximum(atom)]
    for symbol, indices in dict.fromkeys((atom[0], atom[1][:-1]) for atom in found):
        index = next(v for n in range(1, 99) if (v := f"{symbol.parameters[-1][0]}{n}") not in form.free)
        inner = ZERO
        for monomial, c in form.terms.items():
            weights = [a for a in monomial if a[0] == symbol and a[1][:-1] == indices and _is_lone_maximum(a)][:1]
            inner += opened(monomial, c, {atom[1][-1]: index for atom in weights}, weights)
        if not _gains_from(inner, body_at(symbol, (*indices, index)), index):
            yield symbol(*indices, index), inner, index


def _is_lone_maximum(atom: Atom) -> bool:
    return atom[0].kind == "argmax" and summed_in([atom]) == {atom[1][-1]}


def _gains_from(inner: Form, body: Form, index: Index) -> bool:
    """Whether the goal is the better for a large maximum, and so is not true of every entry."""
    monomial, c = max(term for term in body.terms.items() if index in indices_of(term[0]))
    return any(d * c > 0 for other, d in inner.terms.items() if all(map(is_constant, quotient(other, monomial))))
