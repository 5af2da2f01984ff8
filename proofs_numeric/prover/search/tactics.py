"""Ways to reduce a goal to others, tried in turn until the columns can pay what is left."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from proofs_numeric.prover.kernel.elementary import body_at, given_that, indicator, is_local, log, power
from proofs_numeric.prover.kernel.indexed_sums import ONE, POSITIVE, ZERO, Atom, Form, Rejected, summed_in
from proofs_numeric.prover.kernel.inference import Fact, Theory
from proofs_numeric.prover.kernel.language import Inequality, Process, Sense, Term
from proofs_numeric.prover.search import induction
from proofs_numeric.prover.search.analysis import ROOTS
from proofs_numeric.prover.search.combination import Combiner
from proofs_numeric.prover.search.context import Budget, Clues, Context
from proofs_numeric.prover.search.elimination import reductions
from proofs_numeric.prover.search.probes import Probes

ASIDE_WORK = 500  # For a lemma's premise, or the sign of a symbol.
DEEPEST_ASIDE = 3
MOST_REDUCTIONS = 2
LARGEST_SQUARED = 12  # Terms of a goal with roots.


class Obstacle(NamedTuple):
    """Where a search stuck: the terms that it could not pay for. With `is_false`, the goal is false at some weights."""

    unpaid: Form
    is_false: bool
    is_of_one_round: bool


class Seeker(Theory):
    """A theory that looks for the proofs it needs. Without `uses_programme`, it only takes greedy steps."""

    def __init__(self, process: Process, in_losses: bool, probes: Probes, budget: Budget, uses_programme: bool):
        super().__init__(process, in_losses)
        self.uses_programme = uses_programme
        self.kept: list[Fact] = []  # Steps that change what the kernel knows, so that every certificate needs them.
        self.potentials: list[Term] = []
        self.obstacle: Obstacle | None = None
        self._examined: set[Form] = set()
        self._aside: list[Inequality] = []
        self.context = Context(self, probes, budget, Clues(), self._prove_aside)
        for place in range(len(process.assumptions)):
            self.context.assume(self.assumption(place))
        for fact in list(self.context.facts):  # Such as 1 − γ, whose symbol is then known to be positive.
            if fact.relation == ">":
                self.as_product(fact.form)
        self.assumed = self.context.supposing([])  # It stays without the claims that are proved later.

    def sign(self, body: Form) -> int:
        if body.sign != POSITIVE and not (-body).sign and body not in self._examined:
            self._examined.add(body)
            if fact := self.context.prove(body):
                is_positive = self.context.probes.where_true(Inequality(-body)) & self.context.points
                fact = fact if is_positive.any() else self.context.prove(body, ">") or fact
                self.kept.append(self.note_sign(fact))
        return super().sign(body)

    def _operation(self, word: str, *arguments: Sense) -> Sense:
        result, clues, first = super()._operation(word, *arguments), self.context.clues, arguments[0].value
        if (word == "square" or (word == "mul" and first == arguments[1].value)) and first.free:
            _note(clues.squares, first)
        if word == "log" and first.terms and len(next(iter((w := self.as_product(first)).terms))) > 1:
            _note(clues.logarithms, w)
        return result

    def _prove_aside(self, context: Context, goal: Inequality) -> Fact | None:
        if goal not in context.answers:
            if goal in self._aside or (len(self._aside) >= DEEPEST_ASIDE and not goal.form.sign):
                return None
            obstacle = self.obstacle
            self._aside.append(goal)
            try:
                context.answers[goal] = self.prove(context, goal, ASIDE_WORK // len(self._aside))
            finally:
                self._aside.pop()
            self.obstacle = obstacle
        return context.answers[goal]

    def prove(self, context: Context, goal: Inequality, work: int) -> Fact | None:
        if goal.form.sign and (fact := self.plain(goal.form)).settles(context.given, goal):
            return fact
        if known := next((fact for fact in context.facts if fact.settles(context.given, goal)), None):
            return known
        if known := context.answers.get(goal):
            return known
        if not self.is_possible(context, goal) or context.budget.is_spent:
            return None
        for attempt in self._attempts(context, goal, work):
            if attempt:
                context.answers[goal] = attempt
                return attempt
        return None

    def is_possible(self, context: Context, goal: Inequality) -> bool:
        if not (seems_true := context.seems_true(*goal)):
            self._meet(Obstacle(Form((m, c) for m, c in goal.form.terms.items() if c < 0), True, True))
        return seems_true

    def _meet(self, obstacle: Obstacle) -> None:
        """Of all that a search meets, one in an inequality of a round that seems true says most."""
        known = [self.obstacle] if self.obstacle else []
        self.obstacle = max([obstacle, *known], key=lambda each: (each.is_of_one_round, not each.is_false))

    def _attempts(self, context: Context, goal: Inequality, work: int) -> Iterator[Fact | None]:
        form, relation = goal
        if not context.points.any() and not self._aside:
            yield self._by_contradiction(context, goal, [], work // 4)
        if relation == "==":
            above = self.prove(context, Inequality(form), work)
            if above and above.relation != "==":
                below = self.prove(context, Inequality(-form), work)
                above = below and self.antisymmetry(above, below)
            yield above
            return
        if split := next((a for m in form.terms for a in m if _is_a_case(a)), None):
            yield self._in_both_cases(context, goal, split, work)
        if induction.is_about_runs(form):
            yield self._by_logarithms(context, goal, work)
            yield self.combined(context, goal, work // 32)
            yield from induction.attempts(self, context, goal, work)
            yield self._by_squaring(context, goal, work // 4)
            yield self.combined(context, goal, work // 4)
        else:
            yield induction.at_the_maximum(self, context, goal, work // 2)
            if self.uses_programme and not self._aside:
                yield self.combined(context, goal, work // 24)
                yield self.by_elimination(context, goal, work // 3)
            yield self.combined(context, goal, work)
            yield self._by_squaring(context, goal, work // 2)
            yield None if self._aside else self._by_logarithms(context, goal, work // 2)
        if context.given and not self._aside:
            yield self._by_contradiction(context, goal, [_opposite(goal)], work // 4)

    def _by_contradiction(self, context: Context, goal: Inequality, more: list[Inequality], work: int) -> Fact | None:
        """Show that a hypothesis is false, given the others and `more`."""
        obstacle, inner = self.obstacle, context.supposing(more)
        for fact in [fact for fact in context.facts if fact.rule == "suppose"]:
            for side in (fact, self.scale(fact, -ONE)) if fact.relation == "==" else (fact,):
                opposite = _opposite(Inequality(side.form, side.relation))
                if denial := self.combined(inner, opposite, work):
                    return self.absurd(self.add(ZERO, [side, denial]), *goal)
        self.obstacle = obstacle
        return None

    def combined(self, context: Context, goal: Inequality, work: int) -> Fact | None:
        if context.failures.get(key := (goal, len(context.facts)), -1) >= work:
            return None
        with suppress(Rejected):  # The normal form of a product can depend on the order of its making.
            combiner = Combiner(context, goal.form, goal.relation == ">")
            fact = combiner.by_programme(work) if self.uses_programme else combiner.greedily()
            if not fact and not self._aside and not context.budget.is_spent:
                context.failures[key] = work
            if not fact:
                self._meet(Obstacle(combiner.simplest_unpaid, False, is_local(goal.form)))
            return fact
        return None

    def by_elimination(self, context: Context, goal: Inequality, work: int) -> Fact | None:
        with suppress(Rejected):
            for rest, steps in islice(reductions(context, goal.form, set()), MOST_REDUCTIONS):
                facts = [each if isinstance(each, Fact) else context.column(*each) for each in steps]
                if facts and all(facts) and (last := self.combined(context, Inequality(rest, goal.relation), work)):
                    return self.add(goal.form, [*filter(None, facts), last])
        return None

    def _in_both_cases(self, context: Context, goal: Inequality, atom: Atom, work: int) -> Fact | None:
        """An indicator is 1 or 0. The hypothesis that says which is left out unless it is needed."""
        u, facts = body_at(*atom[:2]) if atom[0].kind == "indicator" else Form.of([atom]), []
        if indicator(u) != Form.of([atom]):
            return None
        for hypothesis, is_one in ((Inequality(u, ">"), True), (Inequality(-u), False)):
            case = Inequality(given_that(atom, goal.form * Form.of([atom] * is_one), is_one), goal.relation)
            fact = self.prove(context, case, work // 2) or self.prove(context.supposing([hypothesis]), case, work // 2)
            if not fact:
                return None
            facts.append(fact)
        return fact if (fact := self.either(u, *facts)).form == goal.form else None

    def _by_logarithms(self, context: Context, goal: Inequality, work: int) -> Fact | None:
        """Of two positive products, the greater has the greater logarithm."""
        credit, debt = (Form((m, c * side) for m, c in goal.form.terms.items() if c * side > 0) for side in (1, -1))
        if not all(each.is_product and each.sign == POSITIVE for each in (credit, debt)):
            return None
        ratio = credit * power(debt, -1)
        if not any(symbol.kind == "exp" and symbol.body != ONE for symbol, _, _ in next(iter(ratio.terms))):
            return None
        fact = self.prove(context, Inequality(log(ratio), goal.relation), work)
        return fact and self.add(
            goal.form, [context.times(each, debt) for each in (fact, self.tangent(self.plain(ratio)))]
        )

    def _by_squaring(self, context: Context, goal: Inequality, work: int) -> Fact | None:
        """With the roots of one side apart from all else, both sides are squared."""
        terms = goal.form.terms.items()
        roots = [(m, c) for m, c in terms if any(e.denominator == 2 and s.kind != "exp" for s, _, e in m)]
        if not roots or len(terms) > LARGEST_SQUARED or goal.relation == ">":
            return None
        credits, debts = Form(each for each in roots if each[1] > 0), Form(each for each in roots if each[1] < 0)
        for v in dict.fromkeys(filter(lambda v: v.terms, [credits, goal.form - debts])):
            u = v - goal.form
            if len((squares := v * v - u * u).terms) <= len(terms) + 2 and work > ASIDE_WORK // 4:
                premises = [context.prove(v)]
                premises.insert(0, premises[0] and self.prove(context, Inequality(squares), work))
                if premises[0] and premises[1]:
                    return self.bound(ROOTS, u, v, [premises[0], premises[1]])
        return None


def _is_a_case(atom: Atom) -> bool:
    """An indicator with no summed index, or at a fixed shape that of an index having one value."""
    symbol, indices, _ = atom
    is_numbered = symbol.startswith("same") and any("=" in v for v in indices)
    return is_numbered or (symbol.kind == "indicator" and not summed_in([atom]))


def _opposite(inequality: Inequality) -> Inequality:
    return Inequality(-inequality.form, ">=" if inequality.relation == ">" else ">")


def _note(clues: list[Form], clue: Form) -> None:
    if clue not in clues and clue != ONE:
        clues.append(clue)
