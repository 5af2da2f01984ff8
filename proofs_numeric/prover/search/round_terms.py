"""Taking a goal about whole runs apart into the term of one round and the rest."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING

from proofs_numeric.prover.kernel.elementary import is_local, power
from proofs_numeric.prover.kernel.indexed_sums import (
    CHANCE,
    DRAWN,
    SIZES,
    ZERO,
    Atom,
    Form,
    Index,
    Monomial,
    renamed,
    summed_in,
)
from proofs_numeric.prover.kernel.inference import A, Fact, T, W
from proofs_numeric.prover.kernel.language import Inequality
from proofs_numeric.prover.search.matching import quotient

if TYPE_CHECKING:
    from proofs_numeric.prover.search.context import Context
    from proofs_numeric.prover.search.tactics import Seeker

FINISHING_WORK = 500
PER_ROUND = power(SIZES["t"](), -1)


def opened(monomial: Monomial, c: Fraction | int, names: dict[Index, Index], dropped: list[Atom]) -> Form:
    return Form.of(renamed(quotient(monomial, dropped), names), c)


def is_constant(atom: Atom) -> bool:
    return not atom[1] and atom[0].is_local


def is_mean(form: Form) -> bool:
    return W not in form.free


def place_of_round(monomial: Monomial) -> dict[Index, Index] | None:
    """If the monomial is a sum over rounds, or the mean of one: which of its indices are the path, round and action."""
    summed = summed_in(monomial)
    rounds, paths = ([v for v in summed if v[0] == sort] for sort in "TW")
    if len(rounds) != 1 or len(paths) > 1:
        return None
    drawn = [indices[2] for symbol, indices, _ in monomial if symbol is DRAWN]
    if len(drawn) > 1 or not set(drawn) <= summed:
        return None
    return {rounds[0]: T} | dict.fromkeys(paths, W) | dict.fromkeys(drawn, A)


def of_one_round(form: Form, action: Index) -> tuple[Form, Form]:
    """The term for one round and its action, with constants shared out evenly, and what is no sum over rounds."""
    each, others = ZERO, ZERO
    for monomial, c in form.terms.items():
        if names := place_of_round(monomial):
            names = {u: action if v == A else v for u, v in names.items()}
            each += opened(monomial, c, names, [atom for atom in monomial if atom[0] in (CHANCE, DRAWN)])
        elif is_local(term := Form([(monomial, c)])):
            each += term * PER_ROUND
        else:
            others += Form([(monomial, c)])
    return each, others


def unused_action(form: Form) -> Index:
    return next(v for n in range(99) if (v := f"i{n}") not in form.free)


def tower_terms(seeker: Seeker, form: Form) -> tuple[list[Fact], Form]:
    """The equation that puts P in the place of the draw, in the mean of each sum over rounds."""
    drawn = Form((m, c) for m, c in form.terms.items() if place_of_round(m) and {CHANCE, DRAWN} <= {a[0] for a in m})
    if not drawn.terms:
        return [], ZERO
    spare = unused_action(form) if A not in form.free else "i99"
    f = of_one_round(drawn.at({A: spare}) if A in form.free else drawn, A)[0]
    f = Form((m, c) for m, c in f.terms.items() if is_local(Form([(m, c)])))
    fact = seeker.total(seeker.tower(f), T)
    fact = seeker.instance(fact, {spare: A}) if A in form.free else fact
    return [fact], fact.form


def finished(seeker: Seeker, context: Context, goal: Inequality, facts: list[Fact]) -> Fact | None:
    """The goal, from the facts and a proof of what they leave."""
    rest = goal.form - sum((fact.form for fact in facts), ZERO)
    relation = ">=" if any(fact.relation == ">" for fact in facts) else goal.relation
    if rest.sign and relation == ">=":
        return seeker.add(goal.form, facts)
    left = Inequality(rest, relation)
    last = seeker.by_elimination(context, left, FINISHING_WORK) or seeker.combined(context, left, FINISHING_WORK)
    return last and seeker.add(goal.form, [*facts, last])
