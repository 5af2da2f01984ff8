"""Getting rid of exp and log first, as one would by hand. A step is kept only if what it leaves still seems true."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING

from proofs_numeric.prover.kernel.elementary import is_local
from proofs_numeric.prover.kernel.indexed_sums import ZERO, Form, Monomial, Symbol
from proofs_numeric.prover.kernel.inference import Fact
from proofs_numeric.prover.search.combination import Combiner
from proofs_numeric.prover.search.matching import CREDIT, DEBT, Use, size_of
from proofs_numeric.prover.search.symbol_lemmas import regrouping

if TYPE_CHECKING:
    from proofs_numeric.prover.search.context import Context

Chosen = tuple[Use, Fraction] | Fact  # A column with its multiple, whose lemma may yet fail, or an equation.

MOST_STEPS, MOST_BRANCHES = 6, 3


@cache
def _depth(symbol: Symbol) -> int:
    """How deeply exp and log are nested in it. Those of constants do not count."""
    if not hasattr(symbol, "body") or not symbol.parameters:
        return 0
    inner = max([_depth(each) for monomial in symbol.body.terms for each, _, _ in monomial], default=0)
    return inner + 1 if inner or symbol.kind in ("exp", "log") else 0


def _weight(monomial: Monomial) -> int:
    return sum(_depth(symbol) for symbol, _, _ in monomial)


def _weights(form: Form) -> list[int]:
    return sorted(filter(None, map(_weight, form.terms)), reverse=True)


def reductions(
    context: Context, goal: Form, seen: set[Form], steps: int = MOST_STEPS
) -> Iterator[tuple[Form, list[Chosen]]]:
    """What is left of the goal, with no exp or log, and the steps that leave it."""
    equations: list[Chosen] = list(regrouping(context, goal))
    goal -= sum((each.form for each in equations if isinstance(each, Fact)), ZERO)
    if not _weights(goal) or not is_local(goal):
        yield goal, equations
        return
    monomial = max(goal.terms, key=lambda each: (_weight(each), goal.terms[each] < 0))
    c, options = Fraction(goal.terms[monomial]), {}
    for use, terms in (
        Combiner(context, goal, False).candidates(monomial, CREDIT if c > 0 else DEBT, 0) if steps else ()
    ):
        rest = goal - Form(terms.items()) * (multiple := c / terms[monomial])
        is_new = rest not in options or not use.lemma.is_guess
        if is_new and _weights(rest) < _weights(goal) and rest.terms and context.seems_true(rest):
            options[rest] = use, multiple
    for rest in sorted(options, key=lambda each: (_weights(each), sum(map(size_of, each.terms))))[:MOST_BRANCHES]:
        if not context.budget.is_spent and rest not in seen:
            seen.add(rest)
            yield from (
                (left, [*equations, options[rest], *more]) for left, more in reductions(context, rest, seen, steps - 1)
            )
