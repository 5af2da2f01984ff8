"""One walk of one instance for many questions, and the follow-up that each answer needs."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from exp4_exact import finite
from exp4_exact.arithmetic.enclosure import UNKNOWN, Real
from exp4_exact.arithmetic.exact import Exact, bits_for
from exp4_exact.arithmetic.node import Node, evaluate, variables
from exp4_exact.symbolic.closed_form import value_of
from exp4_exact.writing.decimals import is_tight
from proofs_numeric.checker import limits, sampled_paths
from proofs_numeric.checker.escalation import ALGEBRA, EXACT, FLOATS, Conclusion, Escalation
from proofs_numeric.checker.exact_expectations import enclose_exactly
from proofs_numeric.checker.float_walk import walk
from proofs_numeric.checker.limits import Effort
from proofs_numeric.checker.merging import shape_of
from proofs_numeric.checker.options import DIGITS, Options
from proofs_numeric.checker.running_sums import Totals
from proofs_numeric.checker.slacks import SlackSet, slack_sets
from proofs_numeric.checker.transition import Transition
from proofs_numeric.checker.walk_summary import LowestSlacks
from proofs_numeric.checker.weight_ratios import by_ratios
from proofs_numeric.claims.claim import history_claim
from proofs_numeric.claims.rounds import History

MOST_TIE_DIGITS = 1000


@history_claim(slack=False)
def premises(h: History) -> Any:
    """Without these there are no paths, and no expectations, to speak of."""
    return {
        "ΣP = 1": h.P.sum() == 1,
        "P > 0 for an action that is ever played": [h.P[i] > 0 if i in h.supported else h.P[i] == 0 for i in h.actions],
        "the estimates are finite": [finite(r.X_tilde) for r in h.steps],
    }


class Driver:
    """Walks the tree at once, for these slack_sets and for the expectations in these formulas."""

    def __init__(self, totals: Totals, wanted: Sequence[SlackSet], formulas: Iterable[Node], options: Options):
        self.totals, self.rounds, self.options = totals, totals.rounds, options
        self._premises = slack_sets(premises.statements(self.rounds), None, totals)
        varying = [slack_set for slack_set in (*wanted, *self._premises) if not slack_set.is_constant]
        means = variables(*map(totals.in_expectations, formulas))
        expectations = [totals.expectation(mean) for mean in means]
        transition = Transition(
            self.rounds, {slack_set: range(len(slack_set.sites)) for slack_set in varying}, expectations
        )
        shape = None if options.sample else shape_of(transition, options.most_paths)
        self.is_walked = shape is not None

        asked_for_exact = options.arithmetic == "exact" or options.digits > DIGITS
        histories = limits.ON_REQUEST if asked_for_exact else limits.ESCALATION
        self._for_slacks = Effort(histories if shape else 0 if options.sample else limits.GLANCE, options.progress)
        self._for_means = Effort(histories, options.progress)
        if not shape or shape.leaves > 2 * histories:  # Only cutting can finish, and it soon shows whether it will.
            self._for_means = Effort(limits.ESCALATION, options.progress, limits.WIDE if shape else limits.GLANCE)
        self._lowest: dict[SlackSet, LowestSlacks] = {}
        self._means: dict[Node, Real] = dict.fromkeys(means, UNKNOWN)
        self._digits_tried = dict.fromkeys(means, 0)
        if shape and transition.depth and options.arithmetic == "batch":
            summary, exact = walk(transition, shape, options.workers, options.progress), Exact(bits_for(options.digits))
            self._lowest = dict(zip(varying, summary.lowest, strict=True))
            for index, (mean, expectation) in enumerate(zip(means, expectations, strict=True)):
                self._means[mean] = exact.add(exact.constant(expectation.offset), summary.means[index])
        self._hints = {}
        if options.sample and varying:
            hints = sampled_paths.hints(self.rounds, varying, options.sample, options.seed, options.progress)
            self._hints = dict(zip(varying, hints, strict=True))

    @cached_property
    def unproved_premise(self) -> Conclusion | None:
        return next((conclusion for conclusion in map(self.settle, self._premises) if not conclusion.holds), None)

    def settle(self, slack_set: SlackSet) -> Conclusion:
        escalation = Escalation(slack_set, self.totals, self._for_slacks)
        if slack_set.is_constant:
            return escalation.of_constants()
        if self.options.sample and slack_set.sums:
            return escalation.of_sample(self._hints[slack_set])
        conclusion = escalation.after(self._lowest.get(slack_set), self._hints.get(slack_set, ()))
        if conclusion.is_closed or not self.is_walked:
            return conclusion
        second = self._second_try(slack_set)
        return second if second and second.is_closed else conclusion

    def _second_try(self, slack_set: SlackSet) -> Conclusion | None:
        if (rewritten := by_ratios(slack_set, self.totals)) is None:
            return None
        options, transition = self.options, Transition(self.rounds, {rewritten: range(len(slack_set.sites))})
        shape = options.arithmetic == "batch" and shape_of(transition, options.most_paths)
        lowest_slacks = walk(transition, shape, options.workers, options.progress).lowest[0] if shape else None
        return Escalation(rewritten, self.totals, self._for_slacks).after(lowest_slacks)

    def enclose(self, formulas: Sequence[Node], is_enough: Callable[[list[Real]], bool]) -> tuple[list[Real], str]:
        """The values of formulas in expectations, refined until enough or no further; and by what means."""
        nodes = list(map(self.totals.in_expectations, formulas))
        if self.unproved_premise and variables(*formulas):
            return [UNKNOWN] * len(nodes), ALGEBRA
        digits, means = self.options.digits, variables(*nodes)
        while True:
            exact = Exact(bits_for(digits))
            known = {mean: self._means[mean] for mean in means}
            values = [value_of(node, exact) if node.is_constant else evaluate(node, exact, known) for node in nodes]
            is_stuck = any(
                not is_tight(self._means[mean], self._digits_tried[mean]) for mean in means if self._digits_tried[mean]
            )
            if is_enough(values) or is_stuck or digits > self.options.digits + MOST_TIE_DIGITS:
                is_refined = any(self._digits_tried[mean] for mean in means)
                return values, EXACT if is_refined else FLOATS if means else ALGEBRA
            digits = digits + 2 if digits == self.options.digits else 3 * digits
            self._refine([mean for mean in means if not is_tight(self._means[mean], digits)], digits)

    def _refine(self, means: Sequence[Node], digits: int) -> None:
        if not means:
            return
        floats = self.options.workers if self.is_walked and self.options.arithmetic == "batch" else None
        expectations = [self.totals.expectation(mean) for mean in means]
        values = enclose_exactly(self.rounds, expectations, digits, self._for_means, floats)
        for mean, value in zip(means, values, strict=True):
            self._means[mean] = Exact(bits_for(digits)).intersect(self._means[mean], value)
            self._digits_tried[mean] = digits
