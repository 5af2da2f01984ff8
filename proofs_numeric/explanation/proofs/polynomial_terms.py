"""The kernel's polynomials as terms in the book's notation.

Factors move out of the sums that do not bind them. A sum over the action that is drawn becomes that action A, and one
over paths an expectation. Where the estimated loss is one product, that product is written L̃ again.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import reduce
from itertools import chain, count

from proofs_numeric.notation.term_writer import ONE, ZERO
from proofs_numeric.prover.kernel.elementary import body_at
from proofs_numeric.prover.kernel.indexed_sums import (
    ADVICE,
    CHANCE,
    DRAWN,
    NOT_NEGATIVE,
    OUTCOME,
    VOTE,
    Atom,
    Form,
    Index,
    Monomial,
    Symbol,
    renamed,
    summed_in,
)
from proofs_numeric.prover.kernel.inference import A, M, T, Theory, W
from proofs_numeric.prover.kernel.language import Term

ABBREVIATIONS = "ZSUWYFGH"
ORDER_OF_FACTORS = ("number", "eta", "gamma", "delta", "n", "k", "M", "t", "chance", "prior", "Q", "advice", "outcome")
ESTIMATED_LOSS = Symbol("L_tilde")  # It is made here only to be shown.
vars(ESTIMATED_LOSS).update(kind="L_tilde", sign=NOT_NEGATIVE)


class PolynomialTerms:
    """`named` has the letter of each symbol that has been given one so far, for the document to define."""

    def __init__(self, theory: Theory):
        self.theory = theory
        self.named: dict[Symbol, str] = {}
        self.used: dict[Symbol, None] = {}  # Those of them that have been written since it was last emptied.
        self._spare = chain(ABBREVIATIONS, (f"Z{number}" for number in count(2)))
        self._indices = count()
        P = theory.defined("P", W, T, A).value
        self._P = next((atoms[0][0] for atoms, c in P.terms.items() if len(atoms) == c == 1 == atoms[0][2]), None)
        loss = 1 - theory.defined("X_tilde", W, T, A, M).value
        ((atoms, c),) = loss.terms.items() if loss.is_product else [((), 0)]
        self._loss: Monomial = atoms if c == 1 and (ADVICE, (T, M, A), 1) in atoms else ()

    @property
    def vote(self) -> str:
        """The letter for Σ_m Q_m E_mi."""
        return "P" if self._P == VOTE else "v"

    def __call__(self, form: Form, drawn: Index | None = None, *, folds_losses: bool = True) -> Term:
        """`drawn` is the free index that is shown as A, if there is one."""
        total: Term | None = None
        for monomial, c in sorted(form.terms.items(), key=lambda each: (each[1] < 0, _size(each[0]))):
            fresh = {index: f"{index[0].lower()}#{next(self._indices)}" for index in sorted(summed_in(monomial))}
            term = self._nested(renamed(monomial, fresh), list(fresh.values()), abs(Fraction(c)), drawn, folds_losses)
            total = (term if c > 0 else ("neg", term)) if total is None else ("add" if c > 0 else "sub", total, term)
        return total or ZERO

    def _nested(self, atoms: Monomial, summed: list[Index], c: Fraction, drawn: Index | None, folds: bool) -> Term:
        atoms = self._with_losses(atoms, drawn) if folds and drawn and self._loss else atoms
        inside = [atom for atom in atoms if set(atom[1]) & set(summed)]
        draws = {atom[1][2]: atom for atom in inside if atom[0] is DRAWN and drawn is None}
        outside = self._product([atom for atom in atoms if atom not in inside], c, drawn, folds)
        if not summed:
            return outside
        index = min(summed, key=lambda index: ("wtim".index(index[0]), index not in draws))
        weight = draws.get(index) or next((atom for atom in inside if atom == (CHANCE, (index,), 1)), None)
        others = [each for each in summed if each != index]
        rest = tuple(atom for atom in inside if atom != weight)
        body = self._nested(rest, others, Fraction(1), index if index in draws else drawn, folds)
        bound = ("played", *draws[index][1], body) if index in draws else ("mean" if weight else "sum", index, body)
        return bound if outside == ONE else ("mul", outside, bound)

    def _with_losses(self, atoms: Monomial, drawn: Index) -> Monomial:
        """Each power of the product that is L̃_m, as one atom."""
        paths = {index for _, indices, _ in atoms for index in indices if index[0] == "w"}
        exponents = {(symbol, indices): e for symbol, indices, e in atoms}
        for _, (t, m, action), power in [atom for atom in atoms if atom[0] is ADVICE]:
            at = {W: min(paths, default=W), T: t, M: m, A: action}
            needed = {(each, indices): e * power for each, indices, e in renamed(self._loss, at)}
            if action == drawn and power > 0 and all(exponents.get(key, 0) / e >= 1 for key, e in needed.items()):
                for key, e in needed.items():
                    exponents[key] -= e
                    if not exponents[key]:
                        del exponents[key]
                exponents[ESTIMATED_LOSS, (at[W], t, action, m)] = power
        return tuple((symbol, indices, e) for (symbol, indices), e in exponents.items())

    def _product(self, atoms: Sequence[Atom], c: Fraction, drawn: Index | None, folds: bool) -> Term:
        above: list[Term] = [("number", str(c.numerator))] * (c.numerator != 1)
        below: list[Term] = [("number", str(c.denominator))] * (c.denominator != 1)
        last: list[Term] = []
        for symbol, indices, e in sorted(atoms, key=_place_of_factor):
            if symbol.kind != "exp":
                base = self._base(symbol, indices, drawn, folds)
                is_last = e == 0 or (e > 0 and symbol.is_indicator)
                (last if is_last else below if e < 0 else above).append(_power(base, abs(Fraction(e)), symbol))
        if exponents := [body_at(symbol, indices) * e for symbol, indices, e in atoms if symbol.kind == "exp"]:
            last.insert(0, ("exp", self(sum(exponents, Form()), drawn, folds_losses=folds)))
        quotient = [("mul", _times(above), ("reciprocal", _times(below)))] if below else above
        return _times([*quotient, *last])

    def _base(self, symbol: Symbol, indices: tuple[Index, ...], drawn: Index | None, folds: bool) -> Term:
        if symbol == self._P:
            return "named", "P", *indices
        if symbol.kind in ("log", "number", "indicator"):
            body = self(body_at(symbol, indices), drawn, folds_losses=folds)
            return {"log": ("log", body), "number": body, "indicator": ("indicator", (">", body, ZERO))}[symbol.kind]
        if symbol.kind in ("value", "argmax") or symbol in (VOTE, DRAWN, CHANCE):
            if symbol not in self.named:
                self.named[symbol] = {VOTE: "v", DRAWN: "D", CHANCE: "p"}.get(symbol) or next(self._spare)
            self.used[symbol] = None
            return "named", self.named[symbol], *indices
        if symbol is OUTCOME:
            return "loss" if self.theory.in_losses else "x", *indices
        return symbol.kind, *indices


def _power(base: Term, exponent: Fraction, symbol: Symbol) -> Term:
    if exponent == 0:
        return "indicator", (">" if symbol.sign else "!=", base, ZERO)
    if exponent == Fraction(1, 2):
        return "sqrt", base
    return base if exponent == 1 else ("pow", base, ("number", str(exponent)))


def _times(factors: Iterable[Term]) -> Term:
    kept = [factor for factor in factors if factor != ONE]
    return reduce(lambda a, b: ("mul", a, b), kept) if kept else ONE


def _place_of_factor(atom: Atom) -> int:
    kind = atom[0].kind
    return ORDER_OF_FACTORS.index(kind) if kind in ORDER_OF_FACTORS else len(ORDER_OF_FACTORS)


def _size(monomial: Monomial) -> tuple[int, Fraction]:
    return len(summed_in(monomial)), sum((abs(Fraction(e)) for _, _, e in monomial), Fraction(0))
