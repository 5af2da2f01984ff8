"""Goals about whole runs. With the right potential, a sum over rounds is proved one round at a time."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import TYPE_CHECKING

from proofs_numeric.prover.kernel.elementary import body_at, exp, indicator, is_local, log, power
from proofs_numeric.prover.kernel.indexed_sums import (
    CHANCE,
    DRAWN,
    FINAL_WEIGHT,
    ONE,
    POSITIVE,
    PRIOR,
    SIZES,
    WEIGHT,
    ZERO,
    Atom,
    Form,
    Index,
    Monomial,
    Rejected,
    indices_of,
    renamed,
    summed_in,
)
from proofs_numeric.prover.kernel.inference import A, Fact, T, W
from proofs_numeric.prover.kernel.language import Inequality, Term
from proofs_numeric.prover.search.analysis import at_most_exp
from proofs_numeric.prover.search.expansion import symbols_in
from proofs_numeric.prover.search.matching import quotient

if TYPE_CHECKING:
    from proofs_numeric.prover.search.context import Context
    from proofs_numeric.prover.search.tactics import Seeker

EXPERT = "m1"  # The kernel's name for the expert of a potential.
LOG_WEIGHT = ("log", ("Q", W, T, EXPERT))
AVERAGED = ("sum", "m2", ("log", ("Q", W, T, "m2")))
WEIGHTED_BY_PRIOR = ("sum", "m2", ("mul", ("prior", "m2"), AVERAGED[2]))
MOST_EXPERTS = 2
FINISHING_WORK = 500
PER_ROUND = power(SIZES["t"](), -1)


def is_about_runs(form: Form) -> bool:
    return not is_local(form)


def attempts(seeker: Seeker, context: Context, goal: Inequality, work: int) -> Iterator[Fact | None]:
    form = goal.form
    if not seeker.is_sound:
        return
    if next(_maxima(form), None):
        yield at_the_maximum(seeker, context, goal, work)
        return
    potentials = list(_potentials(seeker, context, form))
    for share in (work // 4, work) if len(potentials) > 1 else (work,):  # A wrong potential must not use up the budget.
        for telescoped in potentials:
            yield _round_by_round(seeker, context, goal, telescoped, share)
    if any(symbol is CHANCE for monomial in form.terms for symbol, _, _ in monomial):
        yield _by_supermartingale(seeker, context, goal, work)
        yield _on_every_path(seeker, context, goal, work // 2)


def _opened(monomial: Monomial, c: Fraction | int, names: dict[Index, Index], dropped: list[Atom]) -> Form:
    return Form.of(renamed(quotient(monomial, dropped), names), c)


def _maxima(form: Form) -> Iterator[tuple[Form, Form, Index]]:
    """The goal as Σ_v 1{v is the argmax} × inner(v), for a maximum that the goal is the worse for."""
    found = [atom for monomial in form.terms for atom in monomial if _is_lone_maximum(atom)]
    for symbol, indices in dict.fromkeys((atom[0], atom[1][:-1]) for atom in found):
        index = next(v for n in range(1, 99) if (v := f"{symbol.parameters[-1][0]}{n}") not in form.free)
        inner = ZERO
        for monomial, c in form.terms.items():
            weights = [a for a in monomial if a[0] == symbol and a[1][:-1] == indices and _is_lone_maximum(a)][:1]
            inner += _opened(monomial, c, {atom[1][-1]: index for atom in weights}, weights)
        if not _gains_from(inner, body_at(symbol, (*indices, index)), index):
            yield symbol(*indices, index), inner, index


def _is_lone_maximum(atom: Atom) -> bool:
    return atom[0].kind == "argmax" and summed_in([atom]) == {atom[1][-1]}


def _gains_from(inner: Form, body: Form, index: Index) -> bool:
    """Whether the goal is the better for a large maximum, and so is not true of every entry."""
    monomial, c = max(term for term in body.terms.items() if index in indices_of(term[0]))
    return any(d * c > 0 for other, d in inner.terms.items() if all(map(_is_constant, quotient(other, monomial))))


def at_the_maximum(seeker: Seeker, context: Context, goal: Inequality, work: int) -> Fact | None:
    """What is true of every entry is true of the greatest."""
    for weight, inner, index in _maxima(goal.form):
        fact = seeker.prove(context, Inequality(inner), work)
        return fact and _finished(seeker, context, goal, [context.summed(context.times(fact, weight), index)])
    return None


def _on_every_path(seeker: Seeker, context: Context, goal: Inequality, work: int) -> Fact | None:
    inner = ZERO
    for monomial, c in goal.form.terms.items():
        chances = [atom for atom in monomial if atom[0] is CHANCE]
        if len(chances) > 1:
            return None
        inner += _opened(monomial, c, {atom[1][0]: W for atom in chances}, chances)
    fact = seeker.prove(context, Inequality(inner), work)
    return fact and _finished(seeker, context, goal, [context.summed(context.times(fact, CHANCE(W)), W)])


def _finished(seeker: Seeker, context: Context, goal: Inequality, facts: list[Fact]) -> Fact | None:
    """The goal, from the facts and a proof of what they leave."""
    rest = goal.form - sum((fact.form for fact in facts), ZERO)
    relation = ">=" if any(fact.relation == ">" for fact in facts) else goal.relation
    if rest.sign and relation == ">=":
        return seeker.add(goal.form, facts)
    left = Inequality(rest, relation)
    last = seeker.by_elimination(context, left, FINISHING_WORK) or seeker.combined(context, left, FINISHING_WORK)
    return last and seeker.add(goal.form, [*facts, last])


def _is_mean(form: Form) -> bool:
    return W not in form.free


def _potentials(seeker: Seeker, context: Context, form: Form) -> Iterator[list[Fact]]:
    """Equations to take from the goal: the user's potentials, c log Q_m for each likely c, and none."""
    experts = [v for v in form.free if v[0] == "m"]

    def telescoped(potential: Term, expert: Index, factor: Form) -> Fact:
        fact = seeker.scale(seeker.instance(seeker.telescope(potential), {EXPERT: expert}), factor)
        return context.summed(context.times(fact, CHANCE(W)), W) if _is_mean(form) else fact

    for potential in seeker.potentials:
        with suppress(Rejected):
            yield [telescoped(potential, experts[0] if experts else EXPERT, ONE)]
    with suppress(Rejected):
        ends = list(_final_terms(form))
        if any(potential != LOG_WEIGHT for potential, _, _ in ends):
            yield [telescoped(*each) for each in ends]
    for potential in () if experts else (AVERAGED, WEIGHTED_BY_PRIOR)[: 1 + ("prior" in symbols_in(form))]:
        with suppress(Rejected):
            moves = telescoped(potential, EXPERT, ONE).form
            for factor in dict.fromkeys(_factors(form, moves - _tower_terms(seeker, moves)[1], None, seeker)):
                yield [telescoped(potential, EXPERT, factor)]
    with suppress(Rejected):
        choices = []
        for expert in experts[:MOST_EXPERTS]:
            moves = telescoped(LOG_WEIGHT, expert, ONE).form
            factors = list(dict.fromkeys(_factors(form, moves - _tower_terms(seeker, moves)[1], expert, seeker)))
            factors += [factor * fact.form for fact in context.facts if _is_a_share(fact) for factor in factors]
            choices.append([(expert, factor) for factor in dict.fromkeys(factors)])
        for choice in product(*filter(None, choices)) if any(choices) else ():
            yield [telescoped(LOG_WEIGHT, *each) for each in choice]
    yield []


def _final_terms(form: Form) -> Iterator[tuple[Term, Index, Form]]:
    """Each term of the goal in the weights alone, as a potential, its expert, and a constant factor."""
    for monomial, c in form.terms.items():
        atoms = [atom for atom in monomial if not _is_constant(atom) and atom[0] is not CHANCE]
        experts = sorted({v for _, indices, _ in atoms for v in indices if v[0] in "mM"})
        names = {v: EXPERT if v[0] == "m" else f"m{2 + place}" for place, v in enumerate(experts)}
        factors = [_as_term(atom, names) for atom in atoms]
        if all(factors) and not is_local(Form.of(atoms)) and len(free := [v for v in experts if v[0] == "m"]) <= 1:
            term = reduce(lambda a, b: ("mul", a, b), factors)
            for v in summed_in(atoms) & set(experts):
                term = "sum", names[v], term
            yield term, [*free, EXPERT][0], Form.of(filter(_is_constant, monomial), c)


def _as_term(atom: Atom, names: dict[Index, Index]) -> Term:
    """With Q for the final weights. It is empty if the atom is no function of those and the prior."""
    symbol, indices, e = atom
    expert = next((names[v] for v in indices if v in names), None)
    term: Term = ("Q", W, T, expert) if symbol in (WEIGHT, FINAL_WEIGHT) else ("prior", expert) * (symbol is PRIOR)
    if symbol.kind == "log" and len(inner := next(iter(symbol.body.terms))) == 1 and expert:
        term = (argument := _as_term((inner[0][0], indices, 1), names)) and ("log", argument)
    return term if e == 1 or not term else ("pow", term, ("number", str(e)))


def _is_a_share(fact: Fact) -> bool:
    """Such as 1 − γ > 0. A mixture follows the weights only with that share of its mass."""
    return fact.rule == "assumption" and fact.relation == ">"


def _is_constant(atom: Atom) -> bool:
    return not atom[1] and atom[0].is_local


def _factors(form: Form, moves: Form, expert: Index | None, seeker: Seeker) -> Iterator[Form]:
    """Each c for which c × the telescoped log Q_m cancels log M, or log final Q, or the expert's gain."""
    goal = form - _tower_terms(seeker, form)[1]
    for monomial, c in sorted(moves.terms.items(), key=lambda term: len(term[0])):
        is_log = any(symbol.kind == "log" for symbol, _, _ in monomial)
        if (expert and len(monomial) == 1) or (expert or "M0") in indices_of(monomial):
            core = monomial if is_log and len(monomial) == 1 else tuple(a for a in monomial if not _is_constant(a))
            alike = [(m, d) for m, d in goal.terms.items() if set(core) <= set(m)]
            rests = [(rest, d) for m, d in alike if all(map(_is_constant, rest := quotient(m, core)))]
            factor = sum(
                (Form.of(quotient(rest, quotient(monomial, core)), Fraction(d) / c) for rest, d in rests), ZERO
            )
            if factor.terms:
                yield factor


def _place(monomial: Monomial) -> dict[Index, Index] | None:
    """If the monomial is a sum over rounds, or the mean of one: which of its indices are the path, round and action."""
    summed = summed_in(monomial)
    rounds, paths = ([v for v in summed if v[0] == sort] for sort in "TW")
    if len(rounds) != 1 or len(paths) > 1:
        return None
    drawn = [indices[2] for symbol, indices, _ in monomial if symbol is DRAWN]
    if len(drawn) > 1 or not set(drawn) <= summed:
        return None
    return {rounds[0]: T} | dict.fromkeys(paths, W) | dict.fromkeys(drawn, A)


def _of_one_round(form: Form, action: Index) -> tuple[Form, Form]:
    """The term for one round and its action, with constants shared out evenly, and what is no sum over rounds."""
    each, others = ZERO, ZERO
    for monomial, c in form.terms.items():
        if names := _place(monomial):
            names = {u: action if v == A else v for u, v in names.items()}
            each += _opened(monomial, c, names, [atom for atom in monomial if atom[0] in (CHANCE, DRAWN)])
        elif is_local(term := Form([(monomial, c)])):
            each += term * PER_ROUND
        else:
            others += Form([(monomial, c)])
    return each, others


def _action_for(form: Form) -> Index:
    return next(v for n in range(99) if (v := f"i{n}") not in form.free)


def _tower_terms(seeker: Seeker, form: Form) -> tuple[list[Fact], Form]:
    """The equation that puts P in the place of the draw, in the mean of each sum over rounds."""
    drawn = Form((m, c) for m, c in form.terms.items() if _place(m) and {CHANCE, DRAWN} <= {a[0] for a in m})
    if not drawn.terms:
        return [], ZERO
    spare = _action_for(form) if A not in form.free else "i99"
    f = _of_one_round(drawn.at({A: spare}) if A in form.free else drawn, A)[0]
    f = Form((m, c) for m, c in f.terms.items() if is_local(Form([(m, c)])))
    fact = seeker.total(seeker.tower(f), T)
    fact = seeker.instance(fact, {spare: A}) if A in form.free else fact
    return [fact], fact.form


def _round_by_round(
    seeker: Seeker, context: Context, goal: Inequality, telescoped: list[Fact], work: int
) -> Fact | None:
    rest = goal.form - sum((fact.form for fact in telescoped), ZERO)
    towers, moved = _tower_terms(seeker, rest)
    i = _action_for(rest)
    action = seeker.playable(W, T, i)
    each, others = _of_one_round(rest - moved, action)
    obstacle = seeker.obstacle
    once = Form((m, c) for m, c in rest.terms.items() if all(_is_constant(a) and a[0] != "n" for a in m))
    for kept in dict.fromkeys([ZERO, once]):  # What does not grow with n may be needed for the ends, not the rounds.
        if _finished(seeker, context, Inequality(others + kept, goal.relation), []):
            each -= kept * PER_ROUND
            break
    else:
        seeker.obstacle = obstacle
        return None
    is_drawn = action in each.free
    is_played = Inequality(seeker.defined("P", W, T, action).value, ">")
    needs_guard = is_drawn and is_played.form.sign != POSITIVE
    step = seeker.prove(context.supposing([is_played]) if needs_guard else context, Inequality(each), work)
    if not step:
        return None
    general = generalised(seeker, step, is_played if needs_guard else None)
    if not general.given:
        seeker.context.learn(general)
    if is_drawn:
        guard = seeker.instance(seeker.support(), {A: i})
        facts = [context.times(general, DRAWN(W, T, i)), seeker.scale(guard, each.at({action: i}))]
        general = context.summed(seeker.add(DRAWN(W, T, i) * each.at({action: i}), facts), i)
    total = context.summed(general, T)
    if _is_mean(goal.form):
        total = context.summed(context.times(total, CHANCE(W)), W)
    return _finished(seeker, context, goal, [*telescoped, *towers, total])


def generalised(seeker: Seeker, fact: Fact, hypothesis: Inequality | None = None) -> Fact:
    """The fact for every action, played or not."""
    if hypothesis:
        fact = seeker.discharge(fact, *hypothesis)
    for index in fact.form.free:
        if "@" in index and not any(index in each.form.free for each in fact.given):
            fact = seeker.release(fact, index)
    return fact


def _by_supermartingale(seeker: Seeker, context: Context, goal: Inequality, work: int) -> Fact | None:
    """E exp(S) ≤ bound, and by Markov's inequality P(S > c) ≤ bound."""
    means = [(m, c) for m, c in goal.form.terms.items() if any(symbol is CHANCE for symbol, _, _ in m)]
    if len(means) != 1 or len(chances := [atom for atom in means[0][0] if atom[0] is CHANCE]) != 1:
        return None
    ((monomial, c),) = means
    bound, inside = goal.form - Form(means), _opened(monomial, -c, {chances[0][1][0]: W}, chances)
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
    constants = [Form([term]) for term in event.form.terms.items() if all(map(_is_constant, term[0]))]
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
    f, others = _of_one_round(exponent - log(bound), A)
    if others.terms or A in exponent.free or not is_local(f):
        return None
    step = seeker.prove(context, Inequality(1 - (seeker.defined("P", W, T, A).value * exp(f)).sum(A)), work)
    return step and _finished(seeker, context, goal, [*facts, context.times(seeker.supermartingale(f, step), bound)])
