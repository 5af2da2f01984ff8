"""Everything that may pay for one monomial of a goal, or spend it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING

from proofs_numeric.prover.kernel.elementary import body_at, exp, is_local, power
from proofs_numeric.prover.kernel.indexed_sums import (
    ADVICE,
    ONE,
    SAME,
    VOTE,
    WEIGHT,
    ZERO,
    Atom,
    Form,
    Index,
    Monomial,
    OverLimit,
    Rejected,
    Symbol,
    indices_of,
    renamed,
    summed_in,
)
from proofs_numeric.prover.search import analysis, averages, squares
from proofs_numeric.prover.search.matching import CREDIT, DEBT, Lemma, Target, Trigger, Use, has_sign, matches, quotient
from proofs_numeric.prover.search.symbol_lemmas import E, lemmas_of, numeric_bounds

if TYPE_CHECKING:
    from proofs_numeric.prover.search.context import Context

MOST_INSTANCES = 6  # Of one clue, at the indices of one monomial.


def symbols_in(form: Form) -> list[Symbol]:
    """With those in the bodies of its symbols."""
    found = {symbol: None for monomial in form.terms for symbol, _, _ in monomial}
    for symbol in list(found):
        found |= dict.fromkeys(symbols_in(symbol.body) if hasattr(symbol, "body") else ())
    return list(found)


class Expander:
    def __init__(self, context: Context, goal: Form):
        self.context, self.goal = context, goal
        self.remainder: dict[Monomial, float] = {}  # What the best partial proof leaves of the goal.
        self._outer = sorted({*goal.free, *[v for hypothesis in context.given for v in hypothesis.form.free]})
        self._first_unused = context.first_unused(goal)
        self._symbols = symbols_in(goal)
        self._triggers: dict[Symbol, list[Trigger]] = {}
        self._known: set[Symbol] = set()
        self._indexed: set[Form] = set()
        for symbol in self._symbols:
            self._meet(symbol)
        for u in filter(self._is_relevant, context.clues.squares):
            with suppress(Rejected):
                self._index([squares.square(context, u)] * (len(u.terms) > 1))
                self._index(averages.variances_of(context, u, is_local(goal)))

    def uses(self, monomial: Monomial, side: int, is_rare: bool) -> Iterator[Use]:
        target = Target.opening(monomial, self._first_unused)
        found = [self._of_exp(target, side, is_rare), self._of_log(monomial, target, side, is_rare)]
        found.append(squares.variances(self.context, target, side, self._weights(target), is_rare))
        if is_rare:
            found += [self._products(target, side), self._of_squares(monomial, target, side)]
        else:
            found += [self._matched(view, side) for view in self._views(target)]
            found += [self._of_constants(target), self._single_terms(target, side), self._of_averages(target, side)]
            found += [self._above_log(target, side)]
        if is_rare != any("=" in v for v in self._outer):
            found.append(self._of_fixed_shape(target))
        for each in found:
            with suppress(OverLimit):
                yield from (use for use in each if self._is_allowed(use))

    def _is_allowed(self, use: Use) -> bool:
        if any(e < 0 and symbol.kind == "value" and symbol not in self._symbols for symbol, _, e in use.cofactor):
            return False
        return not use.lemma.has_failed and (use.lemma.relation == "==" or has_sign(use.cofactor))

    def _is_relevant(self, clue: Form) -> bool:
        return all(symbol in self._symbols for monomial in clue.terms for symbol, indices, _ in monomial if indices)

    def _meet(self, symbol: Symbol) -> None:
        if symbol not in self._known:
            self._known.add(symbol)
            self._index(lemmas_of(self.context, symbol))

    def _index(self, lemmas: Iterable[Lemma]) -> None:
        for lemma in lemmas:
            if lemma.form not in self._indexed and not (lemma.is_guess and lemma.form == self.goal):
                self._indexed.add(lemma.form)
                for trigger in lemma.triggers:
                    self._triggers.setdefault(trigger.needed[0][0], []).append(trigger)

    def _views(self, target: Target) -> Iterator[Target]:
        """The target, and the same with one vote written out as a sum."""
        yield target
        m = f"m{self._first_unused + 9}"
        for symbol, indices, e in target.atoms:
            if symbol is VOTE and e >= 1 and any(s.kind == "argmax" or s.kind == "prior" for s in self._symbols):
                w, t, i = indices
                atoms = (*quotient(target.atoms, [(VOTE, indices, 1)]), (WEIGHT, (w, t, m), 1), (ADVICE, (t, m, i), 1))
                yield Target(atoms, (*target.inner, m))

    def _matched(self, target: Target, side: int) -> Iterator[Use]:
        for symbol in dict.fromkeys(symbol for symbol, _, _ in target.atoms):
            self._meet(symbol)
            for trigger in self._triggers.get(symbol, []) + self.context.triggers.get(symbol, []):
                if trigger.coefficient * side > 0 or trigger.lemma.relation == "==":
                    yield from matches(trigger, target, self._outer)

    def _placed(self, lemma: Lemma, target: Target, side: int, anchor: Iterable[Atom], by: Form = ONE) -> Iterator[Use]:
        """For a lemma that is already in the target's indices: each term of `by` × lemma with the anchor in it."""
        needed, (multiplier,) = set(anchor), by.terms
        held = {(symbol, indices): e for symbol, indices, e in target.atoms}
        for term, c in lemma.form.terms.items():
            shifted = quotient(term, [(symbol, indices, -e) for symbol, indices, e in multiplier])
            if c * side > 0 and needed <= set(shifted):
                sums = tuple(atom for atom in term if summed_in([atom]))
                if sums:
                    fixed = replace(lemma, derive=lambda: lemma.fact, fixed=frozenset(lemma.form.free))
                    yield from matches(Trigger(fixed, term, c, sums), target, ())
                elif all(s.sign == 2 or e < 0 or held.get((s, v), 0) >= e for s, v, e in term):
                    yield Use(lemma, {}, quotient(target.atoms, term), target.inner)

    def _instances(self, clue: Form, target: Target) -> list[Form]:
        """The clue at the indices of the target and of the goal."""
        available = sorted({*indices_of(target.atoms), *self._outer})
        options = [[v for v in available if v[0] == u[0]] for u in clue.free]
        choices = list(product(*options))[:MOST_INSTANCES]
        return [clue.at(dict(zip(clue.free, choice, strict=True))) for choice in choices]

    @cached_property
    def _exponents(self) -> list[tuple[Form, int]]:
        """Of the exponentials in each term of the goal, with the term's side."""
        terms = [(Target.opening(monomial, self._first_unused + 20), c) for monomial, c in self.goal.terms.items()]
        found = [(analysis.exponent_of(target.atoms), CREDIT if c > 0 else DEBT) for target, c in terms]
        return [each for each in dict.fromkeys(found) if each[0] != ZERO]

    def _of_exp(self, target: Target, side: int, is_rare: bool) -> Iterator[Use]:
        context, exponents = self.context, analysis.exponents_in(target)
        for u in exponents:
            if u.rational is not None or not (value := exp(u)).is_product:
                continue
            (anchor,) = value.terms
            for lemma, by in analysis.bounds_on_exp(context, u, side, is_rare):
                yield from self._placed(lemma, target, side, anchor, by)
            for v in target.inner if side == DEBT and not is_rare else ():
                rest = quotient(target.uses(v), anchor)
                if (weight := Form.of(rest)) in analysis.weights_in(rest, v):
                    for lemma in averages.hoeffding(context, u, weight, v):
                        others = tuple(x for x in target.inner if x != v)
                        yield Use(lemma, {}, quotient(quotient(target.atoms, anchor), rest), others)
        for clue, other_side in self._exponents if exponents else ():
            for other in self._instances(clue, target) if other_side != side else ():
                gap = (exponents[-1] - other) * side  # The credit's exponent less the debt's.
                if gap.terms and (ratio := exp(gap)).is_product:
                    cofactor = target.atoms if side == DEBT else quotient(target.atoms, *ratio.terms)
                    for lemma in analysis.taylor(context, gap) + analysis.bound(context, analysis.AT_LEAST_ONE, gap):
                        yield Use(lemma, {}, cofactor, target.inner)

    @cached_property
    def _log_partners(self) -> list[Form]:
        """What else stands under a logarithm in the goal, or is an exponential."""
        logs = [symbol.body for symbol in self._symbols if symbol.kind == "log"]
        bodies = [self.goal, *[symbol.body for symbol in self._symbols if symbol.kind == "value"]]
        terms = [Target.opening(monomial, 0).atoms for body in bodies for monomial in body.terms]
        exponentials = [Form.of([atom for atom in atoms if atom[0].kind == "exp"]) for atoms in terms]
        return [each for each in dict.fromkeys(logs + exponentials) if each != ONE and each.is_product]

    def _of_log(self, monomial: Monomial, target: Target, side: int, is_rare: bool) -> Iterator[Use]:
        for atom in target.atoms:
            if atom[0].kind != "log" or atom[2] < 1 or (w := body_at(*atom[:2])).rational is not None:
                continue
            logarithm: Atom = (atom[0], atom[1], 1)
            partners = [each for clue in self._log_partners for each in self._instances(clue, target) if each != w]
            points = [w * power(each, direction) for each in partners for direction in (1, -1)]
            for clue in self.context.clues.logarithms:
                if any(symbol == s for ((s, _, _),) in w.terms for symbol, _, _ in next(iter(clue.terms))):
                    points += [power(each, d) for each in self._instances(clue, target) for d in (1, -1)]
            is_alone = sum(s.kind == "log" and bool(v) for m in self.goal.terms for s, v, _ in m) == 1 and is_local(
                self.goal
            )
            is_of_a_sum = any(s.kind == "value" for s, _, _ in next(iter(w.terms)))
            if (
                is_alone
                and is_of_a_sum
                and not target.inner
                and (point := analysis.solved_for_log(self.goal, monomial, logarithm))
            ):
                points.append(w * power(point, -1))
            points += [analysis.with_fellow_logs(self.goal, monomial, logarithm)] * (not target.inner)
            points += [w * power(analysis.TWO, direction) for direction in (1, -1) if is_rare or not atom[1]]
            for point in dict.fromkeys([w, *points]):
                if point.is_product and point.rational is None:
                    lemmas = analysis.bounds_on_log(self.context, point, side, is_rare=False)
                    for lemma in lemmas + analysis.bounds_on_log(self.context, point, side, True) * is_rare:
                        yield from self._placed(lemma, target, side, [logarithm])

    def _above_log(self, target: Target, side: int) -> Iterator[Use]:
        """w ≥ 1 + log w, for the part w of a credit whose logarithm the goal may have in it."""
        logs = {s for each in self._symbols if each.kind == "log" for atoms in each.body.terms for s, _, _ in atoms}
        if side == CREDIT and any(symbol in logs for symbol, _, _ in target.atoms):
            for v in target.inner:
                for (weight,) in (each.terms for each in analysis.weights_in(target.atoms, v)):
                    w = tuple(a for a in quotient(target.atoms, weight) if a[0] in logs or a[0].kind == "exp")
                    for lemma in analysis.tangent(self.context, Form.of(w)):
                        yield Use(lemma, {}, quotient(target.atoms, w), target.inner)

    def _of_averages(self, target: Target, side: int) -> Iterator[Use]:
        for atom in target.atoms:
            for lemma in averages.of_an_average(self.context, atom) if atom[0].kind in ("value", "log") else ():
                for trigger in lemma.triggers:
                    if trigger.coefficient * side > 0:
                        yield from matches(trigger, target, ())

    def _of_constants(self, target: Target) -> Iterator[Use]:
        for symbol, indices, e in target.atoms:
            if symbol.kind in ("exp", "log", "number") and symbol.body.rational is not None:
                atom = (symbol, indices, 1 if symbol.kind == "log" else e)
                if atom not in self.context.lemmas:
                    self.context.lemmas[atom] = numeric_bounds(self.context, Form.of([atom]))
                for lemma in self.context.lemmas[atom]:
                    yield Use(lemma, {}, quotient(target.atoms, [atom]), target.inner)
            elif e.denominator == 2 and symbol.kind != "exp":  # A root is at most 1, or at least 1, as its square is.
                root = symbol(*indices, exponent=Fraction(1, 2))
                for u, v in ((root, ONE), (ONE, root)):
                    for lemma in analysis.bound(self.context, analysis.ROOTS, u, v):
                        yield Use(lemma, {}, quotient(target.atoms, *root.terms), target.inner)
                        yield Use(lemma, {}, target.atoms, target.inner)

    def _single_terms(self, target: Target, side: int) -> Iterator[Use]:
        """A sum is at least any one of its terms, and so a term at most the sum."""
        for v in target.inner if side == CREDIT else ():
            for u in (*self._outer, *target.inner):
                if u[0] == v[0] and u != v and (u in self._outer or u < v):
                    yield Use(squares.square(self.context, 1 - SAME[v[0]](u, v)), {}, target.atoms, target.inner)

    def _of_fixed_shape(self, target: Target) -> Iterator[Use]:
        """A sum is written out, or a term is seen as one of a sum."""
        process, theory = self.context.theory.process, self.context.theory
        for v in sorted(indices_of(target.atoms)):
            if {"m": process.M, "i": process.k}.get(v[0]) and "=" in v:
                index = f"{v[0]}{self._first_unused + 9}"
                yield Use(Lemma.of(theory.cases(index)), {}, renamed(target.atoms, {v: index}), (*target.inner, index))
            elif {"m": process.M, "i": process.k}.get(v[0]):
                yield Use(Lemma.of(theory.cases(v)), {}, target.atoms, target.inner)

    def _weights(self, target: Target) -> dict[Index, list[Form]]:
        """For each summed index, the distributions over it that are at hand."""
        indices = sorted({*indices_of(target.atoms), *self._outer})
        rounds = [(w, t) for w in indices for t in indices if w[0] + t[0] == "wt"][:1]
        weights = {}
        for v in target.inner:
            usual = [self.context.theory.defined("P", w, t, v).value for w, t in rounds if v[0] == "i"]
            usual += [WEIGHT(w, t, v) for w, t in rounds if v[0] == "m"]
            weights[v] = list(dict.fromkeys(analysis.weights_in(target.atoms, v) + usual))
        return weights

    def _of_squares(self, monomial: Monomial, target: Target, side: int) -> Iterator[Use]:
        if side == CREDIT:
            yield from squares.cauchy_schwarz(self.context, target)
            return
        for amounts in ({key: float(c) for key, c in self.goal.terms.items()}, self.remainder):
            yield from squares.means(self.context, monomial, amounts, self._first_unused)

    def _products(self, target: Target, side: int) -> Iterator[Use]:
        """A lemma times a simple bound such as 1 − x, with either term of that bound matched."""
        for orientation in (side, -side):
            for use in [*self._matched(target, orientation), *self._of_exp(target, orientation, is_rare=False)]:
                if use.lemma.relation == "==" or len(use.lemma.form.terms) > 4:
                    continue
                for factor in self._simple_bounds(use):
                    for term, c in factor.form.terms.items():
                        if c * orientation * side > 0 and set(term) <= {
                            (s, v, 1) for s, v, e in use.cofactor if e >= 1
                        }:
                            yield replace(use, cofactor=quotient(use.cofactor, term), factor=factor)

    def _simple_bounds(self, use: Use) -> Iterator[Lemma]:
        atoms = [*use.cofactor, *[atom for term in use.lemma.form.terms for atom in renamed(term, use.names)]]
        atoms += [
            atom for term in self.goal.terms for atom in term if atom[0].kind in ("gamma", "indicator", "outcome")
        ]
        for symbol, indices in dict.fromkeys(atom[:2] for atom in atoms if not summed_in([atom])):
            if symbol.kind in ("outcome", "advice", "gamma", "eta") or symbol.is_indicator:
                yield from self._guessed(1 - symbol(*indices))
        for u, v in product(self._outer, use.summed):  # A lemma at one index is at most its sum.
            if u[0] == v[0] and u[0] in "mi":
                yield from self._guessed(1 - SAME[u[0]](u, v))
        if any(symbol in self._known for ((symbol, _, _),) in E.terms):
            yield from self._guessed(E - 2)

    def _guessed(self, form: Form) -> list[Lemma]:
        if form not in self.context.lemmas:
            self.context.lemmas[form] = self.context.guess(form)
        return self.context.lemmas[form]
