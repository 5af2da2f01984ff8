"""Writing the kernel's facts as inequalities, with one letter for each index."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from proofs_numeric.explanation.proofs.citations import citation
from proofs_numeric.explanation.proofs.polynomial_terms import PolynomialTerms
from proofs_numeric.notation.term_writer import TermWriter
from proofs_numeric.notation.typeset import Typeset, joined
from proofs_numeric.prover.kernel.indexed_sums import DRAWN, Form, Index, Monomial, summed_in
from proofs_numeric.prover.kernel.inference import Fact
from proofs_numeric.prover.kernel.language import Inequality

SIGNS_BETWEEN = {">=": "≤", ">": "<", "==": "="}  # From the smaller side to the larger.


@dataclass(frozen=True)
class FactWriter:
    polynomials: PolynomialTerms
    terms: TermWriter

    def knowing(self, indices: Iterable[Index], drawn: Iterable[Index] = ()) -> FactWriter:
        """With letters for these indices too. An action that is known to have P > 0 is A."""
        terms = self.terms
        for index in indices:
            if index not in terms.shown and "=" not in index:
                terms = terms.with_index(index, is_drawn="@" in index or index in drawn)
        return FactWriter(self.polynomials, terms)

    def about(self, *facts: Fact) -> FactWriter:
        forms = [form for fact in facts for form in (fact.form, *(each.form for each in fact.given))]
        return self.knowing(sorted({index for form in forms for index in form.free}))

    def form(self, form: Form, *, folds_losses: bool = True) -> Typeset:
        terms = self.knowing(form.free).terms
        drawn = next((index for index, letter in terms.shown.items() if letter == "A"), None)
        return terms(self.polynomials(form, drawn, folds_losses=folds_losses))

    def inequality(self, fact: Fact | Inequality) -> Typeset:
        writer = self.knowing(fact.form.free)
        return joined(list(map(writer.form, sides(fact))), f" {SIGNS_BETWEEN[fact.relation]} ")


def sides(fact: Fact | Inequality) -> tuple[Form, Form]:
    """The smaller and the larger. A term with exp or log stands alone, since that is what such a fact is about."""
    terms = fact.form.terms.items()
    cited = citation(fact) if isinstance(fact, Fact) else None
    left_sides = {"definition": _is_one_symbol, "telescope": _is_outside_the_rounds, "tower": _has_the_draw}
    if cited and not cited.moves and (is_left := left_sides.get(cited.source.rule)):
        left = Form(each for each in terms if is_left(each[0]))
        sign = -1 if all(c < 0 for c in left.terms.values()) else 1
        return left * sign, (left - fact.form) * sign
    debts = [(atoms, -c) for atoms, c in terms if c < 0]
    left = Form([each for each in debts if any(symbol.kind in ("exp", "log") for symbol, _, _ in each[0])] or debts)
    return left, left + fact.form


def _is_one_symbol(monomial: Monomial) -> bool:
    return [symbol.kind for symbol, _, _ in monomial] == ["value"]


def _has_the_draw(monomial: Monomial) -> bool:
    return any(symbol is DRAWN for symbol, _, _ in monomial)


def _is_outside_the_rounds(monomial: Monomial) -> bool:
    return all(index[0] != "T" for index in summed_in(monomial))
