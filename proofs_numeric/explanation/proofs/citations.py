"""How a step uses an earlier fact. The kernel renames, multiplies and sums in turn, and a reader at once."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from proofs_numeric.prover.kernel.indexed_sums import ONE, Form, Index, Monomial
from proofs_numeric.prover.kernel.inference import Fact

AT_THE_DRAW = "at the draw"


class Citation(NamedTuple):
    """`used` is the `source` at other indices. Each move is a factor, an index to sum over, or `AT_THE_DRAW`."""

    source: Fact
    used: Fact
    moves: tuple[Form | Index, ...]


def as_step(fact: Fact) -> tuple[Any, ...]:
    return fact.rule, *fact.arguments


def unwrapped(fact: Fact) -> Fact:
    """Without the steps that restate a fact and change nothing."""
    if fact.rule == "add":
        parts = [each for each in fact.arguments[1] if each.form.terms or each.relation == ">"]
        if len(parts) == 1 and (parts[0].form, parts[0].relation) == (fact.form, fact.relation):
            return unwrapped(parts[0])
    if fact.rule == "note_sign" or (fact.rule == "instance" and fact.arguments[0].form == fact.form):
        return unwrapped(fact.arguments[0])
    return fact


def citation(fact: Fact) -> Citation:
    fact = unwrapped(fact)
    match as_step(fact):
        case "total", inner, _ if general := _for_every_action(unwrapped(inner)):
            return _then(general, AT_THE_DRAW)
        case "total", inner, index:
            return _then(inner, index)
        case "scale", inner, factor:
            return _then(inner, factor)
        case "multiply", a, b if "plain" in (a.rule, b.rule):
            return _then(a, b.form) if b.rule == "plain" else _then(b, a.form)
        case "instance", inner, _:
            return Citation(unwrapped(inner), fact, ())
    return Citation(fact, fact, ())


def is_term_of_a_sum(use: Citation) -> bool:
    """Whether it is Σ_v (1 − 1{u = v}) f(v) ≥ 0."""
    if use.source.rule != "square" or len(use.moves) != 2 or use.used is not use.source:
        return False
    atoms = [atom for monomial in (ONE - use.source.form).terms for atom in monomial]
    return len(atoms) == 1 and atoms[0][0].startswith("same") and use.moves[1] in atoms[0][1]


def simplifications(fact: Fact, vote: str) -> Iterator[str]:
    """The rules by which the sums in a citation come out simpler than they were written, as prose."""
    rule, *arguments = as_step(fact := unwrapped(fact))
    if rule not in ("total", "scale", "multiply") or is_term_of_a_sum(citation(fact)):
        return
    inner = arguments[0] if arguments[0].rule != "plain" else arguments[1]
    if isinstance(inner, Fact):
        yield from simplifications(inner, vote)
    for monomial in inner.form.terms if rule == "total" else ():
        summed = sorted((symbol.kind, e) for symbol, indices, e in monomial if arguments[1] in indices)
        if summed == [("Q", 1), ("advice", 1)] and arguments[1][0] == "m":
            is_drawn = any("@" in index for _, indices, _ in monomial for index in indices)
            yield "$Σ_m Q_m L̃_m = ℓ_A$" if is_drawn and _is_a_loss(monomial) else f"$Σ_m Q_m E_mi = {vote}_i$"
            if not is_drawn and any(symbol.kind == "vote" and e == -1 for symbol, _, e in monomial):
                yield f"${vote}_i/{vote}_i = 1{{{vote}_i > 0}}$"
        elif summed in ([("Q", 1)], [("advice", 1)], [("vote", 1)]) and arguments[1][0] == "mi"[summed != [("Q", 1)]]:
            yield {"Q": "$Σ_m Q_m = 1$", "advice": "$Σ_i E_mi = 1$", "vote": f"$Σ_i {vote}_i = 1$"}[summed[0][0]]


def _is_a_loss(monomial: Monomial) -> bool:
    return {("outcome", 1), ("vote", -1)} <= {(symbol.kind, e) for symbol, _, e in monomial}


def _then(inner: Fact, move: Form | Index) -> Citation:
    source, used, moves = citation(inner)
    return Citation(source, used, moves if move == ONE else (*moves, move))


def _for_every_action(fact: Fact) -> Fact | None:
    """What is known of each action that can be drawn, if the fact is just that times the indicator of the draw."""
    if fact.rule != "add" or len(fact.arguments[1]) != 2:
        return None
    general, guard = map(citation, fact.arguments[1])
    is_whole = fact.form == fact.arguments[1][0].form + fact.arguments[1][1].form
    factors = [atoms for move in general.moves if isinstance(move, Form) for atoms in move.terms]
    is_drawn = len(general.moves) == 1 and [[atom[0] for atom in atoms] for atoms in factors] == [["drawn"]]
    if guard.source.rule != "support" or not (is_whole and is_drawn):
        return None
    return general.used.arguments[0] if general.used.rule == "release" else general.used
