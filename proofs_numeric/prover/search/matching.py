"""Lemmas, and the ways in which one can be multiplied and summed so that it has a given monomial among its terms."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from proofs_numeric.prover.kernel.indexed_sums import (
    POSITIVE,
    Atom,
    Form,
    Index,
    Monomial,
    Rational,
    indices_of,
    normal,
    renamed,
    sign_of_atom,
    summed_in,
)
from proofs_numeric.prover.kernel.inference import Fact

DEBT, CREDIT = -1, 1
DIVISORS = ("value", "vote", "exp", "number")  # Kinds of symbol of which a lemma may need more than a target has.


@dataclass(eq=False)
class Lemma:
    """A polynomial that seems to be ≥ 0 or = 0. `derive` is called only if a proof needs it, and may fail."""

    form: Form
    derive: Callable[[], Fact | None]
    relation: str = ">="
    is_guess: bool = False
    fixed: frozenset[Index] = frozenset()  # Free indices that cannot be replaced.

    @staticmethod
    def of(fact: Fact) -> Lemma:
        fixed = frozenset(v for v in fact.form.free if not fact.is_general_in(v))
        return Lemma(fact.form, lambda: fact, fact.relation, fixed=fixed)

    @cached_property
    def fact(self) -> Fact | None:
        return self.derive()

    @property
    def has_failed(self) -> bool:
        return vars(self).get("fact", self) is None

    @cached_property
    def triggers(self) -> list[Trigger]:
        """For each term, the atoms that a target must have for the term to be worth matching with it."""
        triggers = []
        divisors = [term[0] for term in self.form.terms if len(term) == 1 and term[0][2] == 1 and not summed_in(term)]
        for term, c in self.form.terms.items():
            indexed = [atom for atom in term if atom[1]]
            needed = [atom for atom in indexed if atom[2] > 0 or summed_in([atom])] or indexed or list(term)
            if needed:
                triggers.append(Trigger(self, term, c, tuple(needed)))
            doubtful = [atom for atom in needed if sign_of_atom(*atom) != POSITIVE]
            if divisors and len(self.form.terms) == 2 and 0 < len(doubtful) < len(needed) and not summed_in(term):
                triggers.append(Trigger(self, term, c, tuple(doubtful)))  # s ≥ q u also says that u ≤ s/q.
            for symbol, indices, _ in divisors:  # s ≥ u also says that u/s ≤ 1.
                if symbol.sign and term != ((symbol, indices, 1),) and not summed_in(term):
                    others = [atom for atom in term if sign_of_atom(*atom) != POSITIVE]
                    triggers.append(Trigger(self, term, c, ((symbol, indices, -1), *others)))
        return triggers


class Trigger(NamedTuple):
    lemma: Lemma
    term: Monomial
    coefficient: Rational
    needed: Monomial


class Target(NamedTuple):
    """A monomial whose summed indices, `inner`, have been given names of free ones."""

    atoms: Monomial
    inner: tuple[Index, ...]

    @staticmethod
    def opening(monomial: Monomial, first_unused: int) -> Target:
        names = {v: f"{v[0].lower()}{first_unused + int(v[1:])}" for v in sorted(summed_in(monomial))}
        return Target(renamed(monomial, names), tuple(names.values()))

    def uses(self, index: Index) -> list[Atom]:
        return [atom for atom in self.atoms if index in atom[1]]


@dataclass(frozen=True)
class Use:
    """Σ over `summed` of the cofactor × the lemma at `names` × the `factor`, which is a second lemma."""

    lemma: Lemma
    names: dict[Index, Index]
    cofactor: Monomial
    summed: tuple[Index, ...]
    factor: Lemma | None = field(default=None)

    def terms(self) -> dict[Monomial, Rational]:
        closing = {v: f"{v[0].upper()}*{v}" for v in self.summed}
        names = closing | {u: closing.get(v, v) for u, v in self.names.items()}
        cofactor, bound = renamed(self.cofactor, closing), tuple(closing.values())
        others = self.factor.form.terms.items() if self.factor else [((), 1)]
        terms: dict[Monomial, Rational] = {}
        for other, d in others:
            rest = cofactor + renamed(other, closing)
            for term, c in self.lemma.form.terms.items():
                scale, monomial = normal(renamed(term, names) + rest, bound)
                c = c if scale == d == 1 else c * d * scale
                terms[monomial] = terms[monomial] + c if monomial in terms else c
        return {monomial: c for monomial, c in terms.items() if c}


def quotient(atoms: Iterable[Atom], divisor: Iterable[Atom]) -> Monomial:
    """Unlike the normal form, this leaves nothing of an atom that cancels."""
    exponents = {(symbol, indices): e for symbol, indices, e in atoms}
    for symbol, indices, e in divisor:
        exponents[symbol, indices] = exponents.get((symbol, indices), 0) - e
        if not exponents[symbol, indices]:
            del exponents[symbol, indices]
    return tuple([(*key, e) for key, e in exponents.items()])


def has_sign(atoms: Iterable[Atom]) -> bool:
    return all(sign_of_atom(*atom) for atom in atoms)


def matches(trigger: Trigger, target: Target, outer: Iterable[Index]) -> Iterator[Use]:
    """An index of the lemma that the trigger leaves open is tried at each of the target's, and at each of `outer`."""
    lemma, term, _, needed = trigger
    for names in _unified(needed, target.atoms, {v: v for v in lemma.fixed}):
        consumed = [v for u, v in names.items() if u < "a"]
        if not all(v in target.inner and list(names.values()).count(v) == 1 for v in consumed):
            continue
        summed = tuple(v for v in target.inner if v not in consumed)
        choices = [names]
        for u in lemma.form.free:
            if u not in names:
                options = sorted({v for v in (*summed, *outer) if v[0] == u[0]})
                choices = [each | {u: v} for each in choices for v in options]
        for each in choices:
            cofactor = quotient(target.atoms, renamed(term, each))
            if not indices_of(cofactor) & set(consumed):
                yield Use(lemma, {u: v for u, v in each.items() if u >= "a"}, cofactor, summed)


def _unified(needed: Monomial, atoms: Monomial, names: dict[Index, Index]) -> Iterator[dict[Index, Index]]:
    if not needed:
        yield names
        return
    symbol, indices, e = needed[0]
    for place, (other, theirs, d) in enumerate(atoms):
        if other == symbol and _is_enough(d, e, symbol.kind in DIVISORS or symbol.sign == POSITIVE):
            extended = dict(names)
            if all(extended.setdefault(u, v) == v for u, v in zip(indices, theirs, strict=True)):
                yield from _unified(needed[1:], atoms[:place] + atoms[place + 1 :], extended)


def _is_enough(held: Rational, needed: Rational, can_divide: bool) -> bool:
    if needed > 0:
        return held >= needed or (can_divide and held > 0)
    return held <= 0 if needed else held == 0


def size_of(monomial: Monomial) -> float:
    return len(summed_in(monomial)) + sum(_WEIGHTS.get(s.kind, 1) * _degree(s.kind, e) for s, _, e in monomial)


_WEIGHTS = {"exp": 3, "log": 3, "value": 1.5}


def _degree(kind: str, exponent: Rational) -> float:
    return 1 if kind == "exp" else abs(float(exponent)) or 0.5
