"""One walk of one instance for many questions, and the follow-up that each answer needs."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain

from exp4_exact.arithmetic.enclosure import UNKNOWN, Real
from exp4_exact.arithmetic.graph import all_substituted
from exp4_exact.arithmetic.node import Node, evaluate, variables
from exp4_exact.arithmetic.precision import ladder
from exp4_exact.symbolic.zero_test import value_of
from exp4_exact.writing.decimals import is_tight
from proofs_numeric.checker import sampled_paths
from proofs_numeric.checker.counting import counts_by_scope
from proofs_numeric.checker.escalation import ALGEBRA, EXACT, FLOATS, Conclusion, Escalation
from proofs_numeric.checker.exact_expectations import enclose_exactly
from proofs_numeric.checker.float_walk import walk
from proofs_numeric.checker.limits import Effort
from proofs_numeric.checker.merging import shape_of
from proofs_numeric.checker.options import DIGITS, Options
from proofs_numeric.checker.premises import PREMISES
from proofs_numeric.checker.rescaled_slacks import by_ratios
from proofs_numeric.checker.running_sums import Totals
from proofs_numeric.checker.slacks import SlackSet, slack_sets
from proofs_numeric.checker.ties import Identities
from proofs_numeric.checker.transition import Transition
from proofs_numeric.checker.walk_summary import LowestSlacks
from proofs_numeric.claims.claim import Statement

# Two sides that still agree after so many more digits are taken for a tie, and left undecided.
TIE_DIGITS_ON_A_SMALL_TREE, TIE_DIGITS_ON_ANY_TREE, TIE_DIGITS_TIMES_PATHS = 1000, 20, 30_000


class SharedWalk:
    """Walks the tree at once, for these sets of slacks and for the expectations in these formulas.

    `premises` are those that are not yet proved: by default all.
    """

    def __init__(
        self,
        totals: Totals,
        wanted: Sequence[SlackSet],
        formulas: Sequence[Node],
        options: Options,
        premises: Iterable[Statement] | None = None,
    ):
        self.totals, self.rounds, self.options, limits = totals, totals.rounds, options, options.limits
        if premises is None:
            premises = chain.from_iterable(claim.statements(self.rounds) for claim in PREMISES)
        self._premises = slack_sets(premises, None, totals)
        varying = [each for each in (*wanted, *self._premises) if not each.is_constant]
        # Each expectation is wanted by itself too, to tell whether a bound is out of any learner's reach.
        means = variables(*map(totals.in_expectations, [*formulas, *variables(*formulas)]))
        expectations = [totals.expectation(mean) for mean in means]
        transition = Transition(self.rounds, {each: range(len(each.sites)) for each in varying}, expectations)
        shape = shape_of(transition, options.most_paths, limits)
        self.is_walked = shape is not None
        affordable = TIE_DIGITS_TIMES_PATHS // (shape.leaves if shape else self.rounds.sequence_count)
        self._tie_digits = max(TIE_DIGITS_ON_ANY_TREE, min(affordable, TIE_DIGITS_ON_A_SMALL_TREE))

        asked_for_exact = options.arithmetic == "exact" or options.digits > DIGITS
        histories = limits.on_request if asked_for_exact else limits.after_floats
        self._for_slacks = Effort(histories if shape else limits.without_a_walk, options.progress)
        self._for_means = Effort(histories, options.progress)
        if not shape or shape.leaves > 2 * histories:
            # Exact arithmetic can finish only if nearly all histories are negligible, so it stops once many are not.
            widest = limits.in_one_round if shape else limits.without_a_walk
            self._for_means = Effort(limits.after_floats, options.progress, widest)
        self._lowest: dict[SlackSet, LowestSlacks] = {}
        self._means: dict[Node, Real] = dict.fromkeys(means, UNKNOWN)
        self._digits_tried = dict.fromkeys(means, 0)
        if shape and transition.depth and options.arithmetic == "batch":
            summary, exact = walk(transition, shape, options), ladder(options.digits)[0]
            self._lowest = dict(zip(varying, summary.lowest, strict=True))
            for index, (mean, expectation) in enumerate(zip(means, expectations, strict=True)):
                self._means[mean] = exact.add(exact.constant(expectation.offset), summary.means[index])
        self._hints = {}
        if options.sample and varying and not shape:
            self._hints = dict(zip(varying, sampled_paths.hints(self.rounds, varying, options), strict=True))

    @cached_property
    def unproved_premise(self) -> Conclusion | None:
        """One that is false, if any is."""
        unproved = [conclusion for conclusion in map(self.settle, self._premises) if not conclusion.holds]
        return max(unproved, key=lambda conclusion: conclusion.fails, default=None)

    @cached_property
    def counts(self) -> dict[str, int | None]:
        """Of each scope, or None where it is not known."""
        is_countable = not (self.rounds.has_gaps and self.unproved_premise)
        return counts_by_scope(self.rounds, self.options.limits.for_counting if is_countable else 0)

    def settle(self, slack_set: SlackSet) -> Conclusion:
        escalation = Escalation(slack_set, self.totals, self._for_slacks)
        if slack_set.is_constant:
            return escalation.of_constants()
        conclusion = escalation.after(self._lowest.get(slack_set), self._hints.get(slack_set, ()))
        if conclusion.is_closed or not self.is_walked or not self._for_slacks.histories:
            return conclusion
        second = self._second_try(slack_set)
        return second if second and second.is_closed else conclusion

    def _second_try(self, slack_set: SlackSet) -> Conclusion | None:
        if (rewritten := by_ratios(slack_set, self.totals)) is None:
            return None
        options, transition = self.options, Transition(self.rounds, {rewritten: range(len(slack_set.sites))})
        shape = options.arithmetic == "batch" and shape_of(transition, options.most_paths, options.limits)
        lowest = walk(transition, shape, options).lowest[0] if shape else None
        return Escalation(rewritten, self.totals, self._for_slacks).after(lowest)

    def enclose(self, formulas: Sequence[Node], is_enough: Callable[[list[Real]], bool]) -> tuple[list[Real], str]:
        """The values of formulas in expectations, refined until enough or no further; and by what means."""
        nodes = list(map(self.totals.in_expectations, formulas))
        if self.unproved_premise and variables(*formulas):
            return [UNKNOWN] * len(nodes), ALGEBRA
        if not is_enough(self._values(nodes, self.options.digits)):
            identities = Identities(self.totals)
            totals = {mean: identities.mean(mean.label.quantity) for mean in variables(*nodes)}
            nodes = all_substituted(nodes, {mean: total for mean, total in totals.items() if total})
        digits, means = self.options.digits, variables(*nodes)
        while True:
            values = self._values(nodes, digits)
            is_stuck = any(
                not is_tight(self._means[mean], self._digits_tried[mean]) for mean in means if self._digits_tried[mean]
            )
            most_digits = self.options.digits + (self._tie_digits if means else TIE_DIGITS_ON_A_SMALL_TREE)
            if is_enough(values) or is_stuck or digits > most_digits:
                is_refined = any(self._digits_tried[mean] for mean in means)
                return values, EXACT if is_refined else FLOATS if means else ALGEBRA
            digits = digits + 2 if digits == self.options.digits else 3 * digits
            self._refine([mean for mean in means if not is_tight(self._means[mean], digits)], digits)

    def _values(self, nodes: Sequence[Node], digits: int) -> list[Real]:
        exact, known = ladder(digits)[0], {mean: self._means[mean] for mean in variables(*nodes)}
        return [value_of(node, exact) if node.is_constant else evaluate(node, exact, known) for node in nodes]

    def _refine(self, means: Sequence[Node], digits: int) -> None:
        if not means:
            return
        expectations = [self.totals.expectation(mean) for mean in means]
        values = enclose_exactly(self.rounds, expectations, digits, self._for_means, self.options)
        for mean, value in zip(means, values, strict=True):
            self._means[mean] = ladder(digits)[0].intersect(self._means[mean], value)
            self._digits_tried[mean] = digits
