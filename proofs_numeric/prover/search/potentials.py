"""Potentials that a goal suggests, each as the equation that telescopes it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import TYPE_CHECKING

from proofs_numeric.prover.kernel.elementary import is_local
from proofs_numeric.prover.kernel.indexed_sums import (
    CHANCE,
    FINAL_WEIGHT,
    ONE,
    PRIOR,
    WEIGHT,
    ZERO,
    Atom,
    Form,
    Index,
    Rejected,
    indices_of,
    summed_in,
)
from proofs_numeric.prover.kernel.inference import Fact, T, W
from proofs_numeric.prover.kernel.language import Term
from proofs_numeric.prover.search.candidate_facts import symbols_in
from proofs_numeric.prover.search.matching import quotient
from proofs_numeric.prover.search.round_terms import (
    is_constant,
    is_mean,
    tower_terms,
)

if TYPE_CHECKING:
    from proofs_numeric.prover.search.context import Context
    from proofs_numeric.prover.search.tactics import Seeker

EXPERT = "m1"  # The kernel's name for the expert of a potential.
LOG_WEIGHT = ("log", ("Q", W, T, EXPERT))
AVERAGED = ("sum", "m2", ("log", ("Q", W, T, "m2")))
WEIGHTED_BY_PRIOR = ("sum", "m2", ("mul", ("prior", "m2"), AVERAGED[2]))
MOST_EXPERTS = 2


def potentials_for(seeker: Seeker, context: Context, form: Form) -> Iterator[list[Fact]]:
    """Equations to take from the goal: the user's potentials, c log Q_m for each likely c, and none."""
    experts = [v for v in form.free if v[0] == "m"]

    def telescoped(potential: Term, expert: Index, factor: Form) -> Fact:
        fact = seeker.scale(seeker.instance(seeker.telescope(potential), {EXPERT: expert}), factor)
        return context.summed(context.times(fact, CHANCE(W)), W) if is_mean(form) else fact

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
            for factor in dict.fromkeys(_factors(form, moves - tower_terms(seeker, moves)[1], None, seeker)):
                yield [telescoped(potential, EXPERT, factor)]
    with suppress(Rejected):
        choices = []
        for expert in experts[:MOST_EXPERTS]:
            moves = telescoped(LOG_WEIGHT, expert, ONE).form
            factors = list(dict.fromkeys(_factors(form, moves - tower_terms(seeker, moves)[1], expert, seeker)))
            factors += [factor * fact.form for fact in context.facts if _is_a_share(fact) for factor in factors]
            choices.append([(expert, factor) for factor in dict.fromkeys(factors)])
        for choice in product(*filter(None, choices)) if any(choices) else ():
            yield [telescoped(LOG_WEIGHT, *each) for each in choice]
    yield []


def _factors(form: Form, moves: Form, expert: Index | None, seeker: Seeker) -> Iterator[Form]:
    """Each c for which c × the telescoped log Q_m cancels log M, or log final Q, or the expert's gain."""
    goal = form - tower_terms(seeker, form)[1]
    for monomial, c in sorted(moves.terms.items(), key=lambda term: len(term[0])):
        is_log = any(symbol.kind == "log" for symbol, _, _ in monomial)
        if (expert and len(monomial) == 1) or (expert or "M0") in indices_of(monomial):
            core = monomial if is_log and len(monomial) == 1 else tuple(a for a in monomial if not is_constant(a))
            alike = [(m, d) for m, d in goal.terms.items() if set(core) <= set(m)]
            rests = [(rest, d) for m, d in alike if all(map(is_constant, rest := quotient(m, core)))]
            factor = sum(
                (Form.of(quotient(rest, quotient(monomial, core)), Fraction(d) / c) for rest, d in rests), ZERO
            )
            if factor.terms:
                yield factor


def _is_a_share(fact: Fact) -> bool:
    """Such as 1 − γ > 0. A mixture follows the weights only with that share of its mass."""
    return fact.rule == "assumption" and fact.relation == ">"


def _final_terms(form: Form) -> Iterator[tuple[Term, Index, Form]]:
    """Each term of the goal in the weights alone, as a potential, its expert, and a constant factor."""
    for monomial, c in form.terms.items():
        atoms = [atom for atom in monomial if not is_constant(atom) and atom[0] is not CHANCE]
        experts = sorted({v for _, indices, _ in atoms for v in indices if v[0] in "mM"})
        names = {v: EXPERT if v[0] == "m" else f"m{2 + place}" for place, v in enumerate(experts)}
        factors = [_as_term(atom, names) for atom in atoms]
        if all(factors) and not is_local(Form.of(atoms)) and len(free := [v for v in experts if v[0] == "m"]) <= 1:
            term = reduce(lambda a, b: ("mul", a, b), factors)
            for v in summed_in(atoms) & set(experts):
                term = "sum", names[v], term
            yield term, [*free, EXPERT][0], Form.of(filter(is_constant, monomial), c)


def _as_term(atom: Atom, names: dict[Index, Index]) -> Term:
    """With Q for the final weights. It is empty if the atom is no function of those and the prior."""
    symbol, indices, e = atom
    expert = next((names[v] for v in indices if v in names), None)
    term: Term = ("Q", W, T, expert) if symbol in (WEIGHT, FINAL_WEIGHT) else ("prior", expert) * (symbol is PRIOR)
    if symbol.kind == "log" and len(inner := next(iter(symbol.body.terms))) == 1 and expert:
        term = (argument := _as_term((inner[0][0], indices, 1), names)) and ("log", argument)
    return term if e == 1 or not term else ("pow", term, ("number", str(e)))
