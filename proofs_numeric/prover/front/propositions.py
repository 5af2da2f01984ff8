"""A claim as propositions: each is a comparison, with the premises under which it is claimed."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count, product
from typing import Any, NamedTuple

from exp4_exact.errors import FormulaError
from exp4_exact.formula.condition import Both, Condition, Either, Known, Not, Relation
from exp4_exact.formula.number import number
from proofs_numeric.claims.claim import EXPERT_NAMES, Claim
from proofs_numeric.prover.front.any_algorithm import AnyAlgorithm
from proofs_numeric.prover.front.claim_arguments import AnyGame, AnyPath, AnyRound, AnyStep, Viewpoint
from proofs_numeric.prover.front.indexed_terms import Variable, term_of
from proofs_numeric.prover.front.inspection import require_formula
from proofs_numeric.prover.front.refusals import Inexpressible, MemoryFound, call_users, refuse, watching
from proofs_numeric.prover.front.unknown_length import AnyConditions, AnyIndex, Every
from proofs_numeric.prover.kernel.certificate import MOST_VARIABLES_OR_PREMISES
from proofs_numeric.prover.kernel.language import Proposition, Term

MOST_PROPOSITIONS = 2_000
Names = Mapping[Variable, str]


class Part(NamedTuple):
    """Of the `place`-th condition that the claim returns. `over` is "m" or "i" if that is a vector of conditions."""

    label: str | None
    place: int
    over: str | None
    is_comparison: bool  # Not several, combined.
    proposition: Proposition


def parts_of(claim: Claim, model: AnyAlgorithm) -> list[Part]:
    """Raises `Inexpressible` if the claim is not one formula for all that the model covers."""
    require_formula(claim.function)
    try:
        return _traced(claim, model, by_cases=False)
    except Inexpressible:
        if not (model.coverage.k and model.coverage.M):
            raise
        return _traced(claim, model, by_cases=True)


def _traced(claim: Claim, model: AnyAlgorithm, by_cases: bool) -> list[Part]:
    with watching():  # The two traces call each function a different number of times, which shows up a count of calls.
        first, again = (_parts(claim, Viewpoint(model, by_cases, calls)) for calls in (1, 2))
        if first != again:
            raise MemoryFound
    return first


def _parts(claim: Claim, viewpoint: Viewpoint) -> list[Part]:
    rule, w, t = viewpoint.rule, Variable("w"), Variable("t")
    axes = [rule.action_axis] * (claim.scope == "step")
    axes += [rule.expert_axis if word in EXPERT_NAMES else rule.action_axis for word in claim.index_names]
    names = {"instance": {}, "path": {w: "w0"}}.get(claim.scope, {w: "w0", t: "t0"})
    choices: Iterable[Any] = product(*[range(axis.size or 0) for axis in axes])
    if not viewpoint.by_cases:
        variables = [Variable(axis.sort) for axis in axes]
        choices = [list(map(AnyIndex, axes, variables))]
        for variable in variables:
            names = _with(names, variable)
    parts = []
    for indices in choices:
        drawn: tuple[str, ...] = ()
        if claim.scope == "step":
            action, *indices = indices
            subject: Any = AnyStep(viewpoint, w, t, action)
            drawn = ("w0", "t0", f"i={action}" if viewpoint.by_cases else "i0")
        elif claim.scope == "history":
            subject = AnyRound(viewpoint, w, t)
        else:
            subject = AnyPath(viewpoint, w) if claim.scope == "path" else AnyGame(viewpoint)
        for place, (label, condition) in enumerate(_conditions(call_users(claim.function, subject, *indices))):
            over = condition.axis.sort if isinstance(condition, AnyConditions) else None
            single = condition.at(Variable(over)) if over else condition
            is_comparison = isinstance(single, Relation) and single.kind != "finite"
            for inner, premises, conclusion in _clauses(condition.all() if over else condition, True, names):
                proposition = Proposition(tuple(inner.values()), drawn, premises, conclusion)
                parts.append(Part(label, place, over, is_comparison, proposition))
                if len(parts) > MOST_PROPOSITIONS or len(premises) > MOST_VARIABLES_OR_PREMISES:
                    refuse("the claim has too many cases for a proof; prove it in parts")
    if not parts:
        raise FormulaError("the claim returns no comparison")
    return parts


def _with(names: Names, variable: Variable) -> dict[Variable, str]:
    return {**names, variable: next(v for n in count() if (v := f"{variable.sort}{n}") not in names.values())}


def _conditions(returned: Any, label: str | None = None) -> Iterator[tuple[str | None, Any]]:
    if isinstance(returned, Condition | AnyConditions) and not isinstance(returned, Known):
        yield label, returned
    elif isinstance(returned, Mapping):
        for name, value in returned.items():
            yield from _conditions(value, str(name))
    elif isinstance(returned, Iterable) and not isinstance(returned, str):
        for value in call_users(list, returned):
            yield from _conditions(value, label)
    else:
        raise FormulaError("a claim must return a comparison of exact numbers, such as lhs <= rhs")


def _clauses(condition: Condition, truth: bool, names: Names) -> Iterator[tuple[Names, tuple[Term, ...], Term]]:
    """Implications that together say that the condition has this truth value."""
    if isinstance(condition, Not):
        yield from _clauses(condition.condition, not truth, names)
    elif isinstance(condition, Every) and truth:
        variable = Variable(condition.conditions.axis.sort)
        yield from _clauses(condition.conditions.at(variable), truth, _with(names, variable))
    elif isinstance(condition, Both | Either) and isinstance(condition, Both) == truth:
        yield from _clauses(condition.first, truth, names)
        yield from _clauses(condition.second, truth, names)
    elif isinstance(condition, Both | Either):
        for inner, premises, conclusion in _clauses(condition.second, truth, names):
            yield from ((inner, case + premises, conclusion) for case in _cases(condition.first, not truth, inner))
    else:
        yield names, (), _comparison(condition, truth, names)


def _cases(condition: Condition, truth: bool, names: Names) -> Iterator[tuple[Term, ...]]:
    """The ways in which the condition has this truth value, each as comparisons in the order of their reading."""
    if isinstance(condition, Not):
        yield from _cases(condition.condition, not truth, names)
    elif isinstance(condition, Both | Either):
        goes_on = isinstance(condition, Both)  # The value of the first at which the second is read.
        if truth != goes_on:
            yield from _cases(condition.first, truth, names)
        for first in _cases(condition.first, goes_on, names):
            yield from (first + second for second in _cases(condition.second, truth, names))
    else:
        yield (_comparison(condition, truth, names),)


def _comparison(condition: Condition, truth: bool, names: Names) -> Term:
    if isinstance(condition, Relation):
        lhs, kind, rhs = term_of(condition.lhs, names), condition.kind, term_of(condition.rhs, names)
        if kind in (">=", ">"):
            lhs, kind, rhs = rhs, "<=" if kind == ">=" else "<", lhs
        if truth:
            return (kind, lhs) if kind == "finite" else (kind, lhs, rhs)
        if kind in ("<=", "<"):
            return "<" if kind == "<=" else "<=", rhs, lhs
    return "<", ("number", "0"), term_of(condition.choose(number(int(truth)), number(int(not truth))), names)


def potential_of(function: Callable[..., Any], model: AnyAlgorithm) -> Term:
    """A hint Φ(r, m), as the kernel's telescoping rule takes it."""
    w, t, m = Variable("w"), Variable("t"), Variable("m")
    with watching():
        r, expert = AnyRound(Viewpoint(model, False, 1), w, t), AnyIndex(model.rule.expert_axis, m)
        arguments = (r, expert)[: len(inspect.signature(function).parameters)]
        return term_of(number(call_users(function, *arguments)), {w: "w0", t: "t0", m: "m1"})
