"""What a search has to work with: the theory, what is already proved, the hypotheses, and a budget."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce

import numpy as np

from proofs_numeric.prover.kernel.elementary import is_local
from proofs_numeric.prover.kernel.indexed_sums import ONE, ZERO, Form, Index, Symbol
from proofs_numeric.prover.kernel.inference import Fact, Theory
from proofs_numeric.prover.kernel.language import Inequality
from proofs_numeric.prover.search.matching import Lemma, Trigger, Use
from proofs_numeric.prover.search.probes import POINTS, Probes


@dataclass
class Budget:
    """Work is counted in columns, and in as much of the solver's work, so a result never depends on the clock."""

    limit: int
    spent: int = 0
    report: Callable[[float], None] = lambda _: None

    def spend(self, work: int) -> None:
        self.spent += work

    @property
    def is_spent(self) -> bool:
        self.report(min(1, self.spent / max(self.limit, 1)))
        return self.spent > self.limit


@dataclass
class Clues:
    """What stood under squares and logarithms, before the normal form took them apart."""

    squares: list[Form] = field(default_factory=list)
    logarithms: list[Form] = field(default_factory=list)


Prove = Callable[["Context", Inequality], Fact | None]


class Context:
    """`prove_aside` is the search to use for a lemma's premises."""

    def __init__(self, theory: Theory, probes: Probes, budget: Budget, clues: Clues, prove_aside: Prove):
        self.theory, self.probes, self.budget, self.clues, self._prove_aside = (
            theory,
            probes,
            budget,
            clues,
            prove_aside,
        )
        self.facts: list[Fact] = []
        self.given: frozenset[Inequality] = frozenset()
        self.points = np.ones(POINTS, bool)  # Those at which the assumptions and the hypotheses are true.
        self.lemmas: dict[Hashable, list[Lemma]] = {}
        self.triggers: dict[Symbol, list[Trigger]] = {}
        self.failures: dict[tuple[Inequality, int], int] = {}  # The work that a goal has defied, with so many facts.
        self.answers: dict[Inequality, Fact | None] = {}

    def supposing(self, hypotheses: Iterable[Inequality]) -> Context:
        inner = Context(self.theory, self.probes, self.budget, self.clues, self._prove_aside)
        new = sorted(set(hypotheses) - self.given, key=lambda each: (list(each.form.terms), each.relation))
        inner.given, inner.points = self.given.union(new), self.points
        inner.answers = {goal: fact for goal, fact in self.answers.items() if fact}
        for fact in self.facts:
            inner.learn(fact)
        for hypothesis in new:
            inner.assume(fact := self.theory.suppose(*hypothesis))
            if hypothesis.relation == ">" and hypothesis.form.is_product and hypothesis.form.sign:
                inner.learn(self._not_zero(fact))
        return inner

    def _not_zero(self, positive: Fact) -> Fact:
        """1{u > 0} ≥ 1, from u > 0."""
        theory, u = self.theory, positive.form
        contradiction = theory.add(ZERO, [positive, theory.suppose(-u, ">=")])
        return theory.either(u, theory.plain(ZERO), theory.absurd(contradiction, -ONE, ">="))

    def assume(self, fact: Fact) -> None:
        self.points = self.points & self.probes.where_true(Inequality(fact.form, fact.relation))
        self.learn(fact)

    def learn(self, fact: Fact) -> None:
        if not (fact.form.sign and fact.relation == ">=") and fact not in self.facts:
            self.facts.append(fact)
            for trigger in Lemma.of(fact).triggers:
                self.triggers.setdefault(trigger.needed[0][0], []).append(trigger)

    def seems_true(self, form: Form, relation: str = ">=") -> bool:
        if form.sign and relation == ">=":
            return True
        self.budget.spend(1)
        return not self.probes.refute(Inequality(form, relation), self.points)

    def is_likely(self, form: Form) -> bool:
        """The probes know nothing of whole runs, so there it takes a proof."""
        return self.seems_true(form) and (is_local(form) or self.prove(form) is not None)

    def prove(self, form: Form, relation: str = ">=") -> Fact | None:
        return self._prove_aside(self, Inequality(form, relation))

    def guess(self, form: Form) -> list[Lemma]:
        """The lemma that the form is not negative, unless that is plain or seems false."""
        if form.sign or not self.is_likely(form):
            return []
        return [Lemma(form, lambda: self.prove(form), is_guess=True, fixed=self.fixed_in(form))]

    def fixed_in(self, form: Form) -> frozenset[Index]:
        assumed = {v for hypothesis in self.given if not hypothesis.form.sign for v in hypothesis.form.free}
        return frozenset(assumed.intersection(form.free))

    def first_unused(self, form: Form) -> int:
        """A number from which on no index of the form or of a hypothesis is named."""
        indices = [v for each in (form, *[hypothesis.form for hypothesis in self.given]) for v in each.free]
        return max([int(v[1:].partition("@")[0]) // 10 + 1 for v in indices if "=" not in v], default=1) * 10

    def times(self, fact: Fact, factor: Form) -> Fact:
        if factor == ONE:
            return fact
        if fact.relation == "==":
            return self.theory.scale(fact, factor)
        return self.theory.multiply(fact, self.theory.plain(factor))

    def column(self, use: Use, multiple: Fraction) -> Fact | None:
        """None if a lemma in it cannot be proved after all."""
        theory, fact = self.theory, use.lemma.fact
        if fact is None or (multiple < 0 and fact.relation != "=="):
            return None
        if names := {u: v for u, v in use.names.items() if u != v}:
            fact = theory.instance(fact, names)
        if use.factor and use.factor.fact:
            fact = theory.multiply(fact, use.factor.fact)
        return self.summed(self.times(fact, Form.of(use.cofactor, multiple)), *use.summed)

    def summed(self, fact: Fact, *indices: Index) -> Fact:
        return reduce(self.theory.total, indices, fact)
