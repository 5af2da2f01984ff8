"""Paying a goal's debts with columns.

Monomials are expanded into columns in two orders at once: nearest to the goal first, and those that the programme's
cheapest partial proof leaves unpaid. A monomial is expanded twice, with the common lemmas and later with the rare ones.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from fractions import Fraction
from itertools import count
from math import inf
from typing import TYPE_CHECKING, Any

import numpy as np

from proofs_numeric.prover.kernel.indexed_sums import (
    POSITIVE,
    Form,
    Monomial,
    OverLimit,
    Rational,
    indices_of,
    sign_of_monomial,
    summed_in,
)
from proofs_numeric.prover.kernel.inference import Fact
from proofs_numeric.prover.search.candidate_facts import Expander
from proofs_numeric.prover.search.matching import CREDIT, DEBT, Use, size_of
from proofs_numeric.prover.search.programme import NEGLIGIBLE, Programme, rational_multiples

if TYPE_CHECKING:
    from proofs_numeric.prover.search.context import Context

STRICTNESS, MARGIN = "strictness", Fraction(1, 1024)  # A row that only what is strictly positive can pay.
COLUMN_COST, GUESS_COST = 0.02, 0.2
PRICES = (1, 12, 1000)  # Of leaving a monomial unpaid, by how often it has been expanded.
SECOND_EXPANSION = 2.5  # How much further from the goal it counts as.
LEAST_USEFUL_MULTIPLE = 0.02  # Of what would cancel the monomial that a column was made for.
MOST_GROWTH, MOST_SUMS = 12, 5
GREEDY_STEPS = 12


class Combiner:
    def __init__(self, context: Context, goal: Form, is_strict: bool):
        self.context, self.goal, self.is_strict = context, goal, is_strict
        self.expander = Expander(context, goal)
        self.unpaid = Form((m, c) for m, c in goal.terms.items() if c < 0 or not sign_of_monomial(m))
        self.simplest_unpaid = self.unpaid  # Of any partial proof so far. It says best where the search sticks.
        value, error = context.probes.range_of(goal.terms)
        self._spare = np.where(context.points, value + 10 * error, np.nan)
        self._largest = max(map(size_of, goal.terms), default=0) + MOST_GROWTH
        self._most_sums = max([MOST_SUMS, *[len(summed_in(monomial)) for monomial in goal.terms]])
        self._columns: dict[int, tuple[Use, int, dict[Any, Rational]]] = {}
        self._seen: set[tuple[bool, frozenset[Any]]] = set()
        self._slacks: dict[tuple[Any, int], int] = {}
        self._depths: dict[tuple[Monomial, int], float] = {}
        self._amounts: dict[tuple[Monomial, int], float] = {}
        self._expansions: dict[tuple[Monomial, int], int] = {}
        self._queue: list[tuple[float, int, Monomial, int, int]] = []
        self._prices: dict[Monomial, float] = {}
        self._ticks = count()

    def greedily(self) -> Fact | None:
        """Without the programme: take any column that leaves fewer debts."""

        def badness(u: Form) -> tuple[int, float]:
            debts = [m for m, c in u.terms.items() if c < 0 or not sign_of_monomial(m)]
            return len(debts), sum(map(size_of, debts))

        rest = self.goal
        facts: list[Fact] = []
        for _ in range(GREEDY_STEPS):
            if rest.sign:
                fact = self.context.theory.add(self.goal, facts)
                return fact if fact.relation == ">" or not self.is_strict else None
            options = [
                (rest - Form(terms.items()) * (multiple := Fraction(c) / terms[monomial]), use, multiple)
                for monomial, c in rest.terms.items()
                if c < 0 or any(symbol.kind == "value" for symbol, _, _ in monomial) or not sign_of_monomial(monomial)
                for use, terms in self.candidates(monomial, CREDIT if c > 0 else DEBT, 0)
                if not use.lemma.is_guess
            ]
            best = min(options, key=lambda option: badness(option[0]), default=None)
            if best is None or badness(best[0]) >= badness(rest) or not (used := self.context.column(*best[1:])):
                return None
            rest = rest - used.form
            facts.append(used)
        return None

    def by_programme(self, work: int) -> Fact | None:
        budget = self.context.budget
        end = budget.spent + work
        self._programme = Programme()
        if self.is_strict:
            self._programme.add_row(STRICTNESS, -float(MARGIN), is_equation=False)
            self._slacks[STRICTNESS, DEBT] = self._programme.add_column({STRICTNESS: -1}, PRICES[-1])
        for monomial, c in self.goal.terms.items():
            self._reach(monomial, CREDIT if c > 0 else DEBT, 0, abs(float(c)))
        urgent: list[tuple[Monomial, int]] = []
        while budget.spent < end and not budget.is_spent:
            before = len(self._columns)
            for monomial, side in urgent:
                self._expand(monomial, side)
            share = budget.spent + (work - (end - budget.spent)) // (12 if urgent else 4) + 20
            while self._queue and budget.spent < share:
                _, _, monomial, side, times = heapq.heappop(self._queue)
                if self._expansions.get((monomial, side), 0) == times:
                    self._expand(monomial, side)
            if len(self._columns) == before and not urgent and not self._queue:
                return None
            while (used := self._solved()) is not None and not self.unpaid.terms and STRICTNESS not in self._rest:
                if fact := self._exactly(used):
                    return fact
                if budget.spent >= end or budget.is_spent:
                    return None
            urgent = self._urgent()
        return None

    def _solved(self) -> dict[int, float]:
        multiples, iterations = self._programme.solve()
        self.context.budget.spend(4 + len(self._columns) // 150 + iterations // 6)
        used = {column: x for column, x in multiples.items() if column in self._columns}
        rest: dict[Any, float] = {monomial: float(c) for monomial, c in self.goal.terms.items()}
        for column, x in used.items():
            for key, c in self._columns[column][2].items():
                rest[key] = rest.get(key, 0) - x * float(c)
        rest.pop(STRICTNESS, None)
        self._rest = {key: c for key, c in rest.items() if abs(c) > 100 * NEGLIGIBLE}
        self.unpaid = Form(
            (m, Fraction(c).limit_denominator(10**8)) for m, c in self._rest.items() if c < 0 or not sign_of_monomial(m)
        )
        if self._slacks.get((STRICTNESS, DEBT)) in multiples:
            self._rest[STRICTNESS] = -1
        return used

    def _urgent(self) -> list[tuple[Monomial, int]]:
        left = {monomial: c for monomial, c in self._rest.items() if monomial != STRICTNESS}
        self.expander.remainder = left
        self.simplest_unpaid = min(
            self.simplest_unpaid, self.unpaid, key=lambda u: sum(2 + size_of(m) for m in u.terms)
        )
        sides = [(monomial, CREDIT if c > 0 else DEBT) for monomial, c in left.items()]
        for monomial, side in sides:
            self._reach(monomial, side, self._depths.get((monomial, -side), 0) + 1, abs(left[monomial]))
        return [key for key in sides if self._expansions.get(key, 0) < len(PRICES) - 1]

    def _reach(self, monomial: Monomial, side: int, depth: float, amount: float) -> None:
        if monomial not in self._programme.rows:
            sign = sign_of_monomial(monomial)
            self._prices[monomial] = (1 + size_of(monomial) / 2) * (1 + depth / 4) / min(max(amount, 1e-4), 1e4)
            self._programme.add_row(monomial, float(self.goal.terms.get(monomial, 0)), is_equation=not sign)
            for each in (DEBT,) if sign else (DEBT, CREDIT):
                self._slacks[monomial, each] = self._programme.add_column({monomial: each}, self._price(monomial, 0))
            if self.is_strict and sign == POSITIVE:
                self._programme.add_column({monomial: 1, STRICTNESS: -1}, 0)
        self._amounts[monomial, side] = min(amount, self._amounts.get((monomial, side), inf))
        if depth < self._depths.get((monomial, side), inf):
            self._depths[monomial, side] = depth
            for times in range(len(PRICES) - 1):
                heapq.heappush(
                    self._queue, (depth + times * SECOND_EXPANSION, next(self._ticks), monomial, side, times)
                )

    def _price(self, monomial: Monomial, expansions: int) -> float:
        return PRICES[expansions] * self._prices[monomial]

    def candidates(self, monomial: Monomial, side: int, times: int) -> Iterator[tuple[Use, dict[Monomial, Rational]]]:
        for use in self.expander.uses(monomial, side, is_rare=times > 0):
            length = len(use.lemma.form.terms) * (2 if use.factor else 1)
            self.context.budget.spend(1 + length * max(1, len(use.summed) - 1) ** 2 // 4)
            try:
                terms = use.terms()
            except OverLimit:
                continue
            if (c := terms.get(monomial, 0)) and (c * side > 0 or use.lemma.relation == "=="):
                yield use, terms

    def _expand(self, monomial: Monomial, side: int) -> None:
        times = self._expansions.get((monomial, side), 0)
        self._expansions[monomial, side] = times + 1
        if (monomial, side) in self._slacks:
            self._programme.set_cost(self._slacks[monomial, side], self._price(monomial, times + 1))
        size, depth = size_of(monomial), self._depths[monomial, side] + times
        for use, terms in self.candidates(monomial, side, times):
            direction = 1 if terms[monomial] * side > 0 else -1
            terms = terms if direction == 1 else {key: -c for key, c in terms.items()}
            is_too_large = any(size_of(m) > self._largest or len(summed_in(m)) > self._most_sums for m in terms)
            if is_too_large or (key := (use.lemma.is_guess, frozenset(terms.items()))) in self._seen:
                continue
            natural = self._amounts[monomial, side] / abs(float(terms[monomial]))
            greatest = inf if use.lemma.relation == "==" else self._greatest_multiple(terms)
            if greatest < LEAST_USEFUL_MULTIPLE * natural:
                continue
            self._seen.add(key)
            distance = depth + (1 if greatest > 0.99 * natural else 2)
            if not use.lemma.form.free and indices_of(monomial) and depth:  # It can as well be used last.
                distance += 1
            for other, c in terms.items():
                if other != monomial:
                    growth = max(-1.2, size_of(other) - size) / 2
                    self._reach(other, DEBT if c > 0 else CREDIT, distance + growth, natural * abs(float(c)))
            entries: dict[Any, Rational] = dict(terms)
            if self.is_strict and use.lemma.relation == ">" and not use.factor and _is_positive(use):
                entries[STRICTNESS] = -1
            cost = GUESS_COST if use.lemma.is_guess else COLUMN_COST * (1 + sum(map(size_of, terms)) / 50)
            self._columns[self._programme.add_column(entries, cost, 1.001 * greatest)] = use, direction, entries

    def _greatest_multiple(self, terms: dict[Monomial, Rational]) -> float:
        """Every column of a proof is at most the goal, at every point."""
        value, error = self.context.probes.range_of(terms)
        ratios = (self._spare / (value - 10 * error))[value > 100 * error]
        return max(0.0, float(np.fmin.reduce(ratios, initial=inf)))

    def _exactly(self, used: dict[int, float]) -> Fact | None:
        """The kernel's word on the programme's solution. If there is none, some column of it is forbidden."""
        uses = [self._columns[column] for column in used]
        failed = next((each for use, _, _ in uses for each in (use.lemma, use.factor) if each and not each.fact), None)
        if failed:
            for column, (use, _, _) in self._columns.items():
                if failed in (use.lemma, use.factor):
                    self._programme.forbid(column)
            return None
        multiples = rational_multiples(self.goal.terms, [terms for _, _, terms in uses], list(used.values()))
        scaled = [(use, x * direction) for (use, direction, _), x in zip(uses, multiples, strict=True) if x]
        facts = [fact for use, x in scaled if (fact := self.context.column(use, x))]
        if (self.goal - sum((fact.form for fact in facts), Form())).sign:
            fact = self.context.theory.add(self.goal, facts)
            if fact.relation == ">" or not self.is_strict:
                return fact
        if used:
            self._programme.forbid(min(used, key=used.__getitem__))
        self.context.budget.spend(50)
        return None


def _is_positive(use: Use) -> bool:
    return sign_of_monomial(use.cofactor) == POSITIVE
