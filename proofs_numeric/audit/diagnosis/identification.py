"""Identifying the rule that a log follows: the search, over ever more of its rounds."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from exp4_exact.progress import Progress
from proofs_numeric.audit.diagnosis.regression import Fit, OutOfWork, Regression, WorkBudget
from proofs_numeric.audit.diagnosis.rule_family import TERMS, FamilyMember
from proofs_numeric.audit.diagnosis.short_numbers import with_short_numbers, written_length
from proofs_numeric.audit.diagnosis.stepwise_search import (
    grown,
    look_alikes,
    pruned,
    simplest_members,
    start_terms,
    unusual_members,
)
from proofs_numeric.audit.diagnosis.timing_search import LONGEST_STILL, before_learning, likely_timings
from proofs_numeric.audit.logs.round_block import RoundBlock
from proofs_numeric.audit.logs.timing import Timing
from proofs_numeric.audit.replay.allowance import Rounding

SEARCH_WORK, FINISHING_WORK = 2.5e6, 1.5e6
OPENING_ROUNDS = 32  # The search starts on so many rounds of learning, and on more if each shows little.
START_ROUNDS = 6
NUMBERS_PER_EXPERT = 6
ENOUGH_ROUNDS = 256  # A rule that explains so many is worth a replay on intervals.
GROWTH = 4
PAST_A_MISFIT = 24
MOST_TIMINGS = 4
ENOUGH_BATCHES, OPENING_BATCHES = 12, 3
USUAL_ETA = 0.1
NEARLY_AS_WELL, MOST_STRICTNESS = 2.5, 30
BETTER = 2
GREATEST_ETA = 2  # A greater one is more likely an artefact of the search than a source of noise.
FLOAT32_MISFIT = 1e-5  # A rule that is this near is likely right, and has run in part in float32.
NEAREST_DIGITS = 3


@dataclass(frozen=True)
class NearestRule:
    """The best member that a failed search saw: its worst relative error in `rounds`, and where it first departs."""

    member: FamilyMember
    error: float
    rounds: int
    is_start_explained: bool

    def sentences(self, parts: dict[str, str]) -> Iterator[str]:
        if self.is_start_explained:
            yield "Its probabilities are explained until the weights move, so it is the update that departs."
        else:
            yield "Its first probabilities are unexplained already, so the mixing, the advice or the logging departs."
        rule = "; ".join(parts.values())
        yield f"The nearest rule is off by a relative {self.error:.1g} in the first {self.rounds:,} rounds: {rule}."


def likely_start(block: RoundBlock, k: int, rounding: Rounding, timing: Timing) -> FamilyMember:
    """A simple member whose first weights are about those that these rounds start from."""
    M, budget = len(block.logged) - k, WorkBudget(np.inf)
    shown = Regression(block[:1], k, rounding, USUAL_ETA, budget).numbers_per_round
    regression = Regression(block[: START_ROUNDS + 2 * M // shown], k, rounding, USUAL_ETA, budget)
    fits = simplest_members(regression, FamilyMember(start_terms(regression)), timing)
    return min((regression.fitted(fit.member) for fit in fits), key=lambda fit: fit.cost).member


class RuleSearch:
    """The search for a member of the family that explains `block`, the first rounds of a log.

    `timing` is what the user stated. After a search that failed, `nearest` is the best member that it saw.
    """

    def __init__(self, block: RoundBlock, k: int, rounding: Rounding, timing: Timing, progress: Progress):
        self._block, self._k, self._M = block, k, len(block.logged) - k
        self._rounding, self._timing = rounding, timing
        self._budget = WorkBudget(SEARCH_WORK, progress)
        self._exact: Fit | None = None
        self._timings: list[Timing] = []  # Those that are nearly as likely as the one found.
        self._rounds = 0  # That `_exact` explains.
        self.nearest: NearestRule | None = None
        self.relative_radii: dict[str, float] = {}  # How well the log pins the terms of the member found last.

    @property
    def nearest_error(self) -> float:
        return self.nearest.error if self.nearest and not self._exact else np.inf

    def explaining(self, rounds: int = ENOUGH_ROUNDS) -> FamilyMember | None:
        """The simplest member that explains so many rounds, or else most of them. None if there is nothing new."""
        before = self._rounds
        with suppress(OutOfWork):
            if not self._exact:
                self._open()
            if self._exact:
                rounds = max(rounds, ENOUGH_BATCHES * self._exact.member.timing.batch)
            while self._exact and self._rounds < min(rounds, len(self._block)) and self._extend(self._exact, rounds):
                pass
        return self._finished(self._exact) if self._exact and self._rounds > before else None

    def more_exact(self, failed_round: int) -> FamilyMember | None:
        """A member that explains the rounds up to this one far better, where the noise hid the last one's fault."""
        if not self._exact or failed_round > self._rounds:
            return None
        member, self._rounds = self._exact.member, min(self._rounds, max(failed_round, OPENING_ROUNDS) + PAST_A_MISFIT)
        with suppress(OutOfWork):
            regression = self._regression(self._rounds, member, self._budget, MOST_STRICTNESS)
            start = regression.fitted(member)
            if (fit := grown(regression, start, self._timings)).cost < start.cost / BETTER:
                return self._finished(self._regression(self._rounds, member, self._budget).measured(fit.member))
        return None

    def _finished(self, exact: Fit) -> FamilyMember | None:
        """The shortest member that fits nearly as well as the best. The best shows how much noise there really is."""
        budget, found = WorkBudget(FINISHING_WORK), []
        with suppress(OutOfWork):
            regression = self._regression(self._rounds, exact.member, budget)
            fits = [regression.fitted(member) for member in (exact.member, *look_alikes(exact.member))]
            self._exact = best = min(fits, key=lambda fit: fit.worst)
            strictness = max(1 / max(NEARLY_AS_WELL * best.worst, 1 / MOST_STRICTNESS), 1)
            regression = self._regression(self._rounds, exact.member, budget, strictness)
            for fit in sorted(fits, key=lambda fit: fit.worst):
                if fit.worst * strictness <= 1:
                    fit = pruned(regression, regression.measured(fit.member))
                    radii = regression.radii(fit.member) if fit.member.free else {}
                    found.append((with_short_numbers(regression, fit), fit, radii))
        if not found:
            return None
        self._keep_nearest(regression, found[0][1], is_start_explained=True)
        member, self._exact, radii = min(found, key=lambda each: written_length(each[0]))
        self.relative_radii = {name: min(2 * r / abs(member[name]), 1) for name, r in radii.items() if member[name]}
        return member

    def _open(self) -> None:
        usual = FamilyMember({"eta": USUAL_ETA})
        member, still = before_learning(lambda rounds: self._regression(rounds, usual, self._budget), len(self._block))
        if still == min(len(self._block), LONGEST_STILL):
            whole = self._regression(len(self._block), usual, self._budget)
            if (fit := whole.measured(member.with_terms({"eta": Fraction(0), "baseline": Fraction(1)}))).is_exact:
                self._exact, self._rounds = fit, len(self._block)
                return
            still = fit.exact_rounds
        shown = self._regression(1, usual, self._budget).numbers_per_round
        rounds = max(OPENING_BATCHES * still + 1, still + OPENING_ROUNDS + NUMBERS_PER_EXPERT * self._M // shown)
        regression = self._regression(rounds, usual, self._budget)
        least_cost, is_start_explained = np.inf, still > 1 or regression.may_start_equal
        for start, timings in self._starts(regression, member, still):
            if not self.nearest:
                self._keep_nearest(regression, start, is_start_explained)
            fit = grown(regression, start, timings)
            if fit.is_exact:
                self._exact, self._rounds, self._timings = fit, len(regression.block), timings
                return
            if fit.cost < least_cost:
                least_cost = fit.cost
                self._keep_nearest(regression, fit, is_start_explained)
            if self.nearest_error < FLOAT32_MISFIT:
                return

    def _keep_nearest(self, regression: Regression, fit: Fit, is_start_explained: bool) -> None:
        member, error = fit.member, regression.worst_relative_error(fit)
        rounded = {name: Fraction(f"{member[name]:.{NEAREST_DIGITS}g}") for name in TERMS if name in member}
        self.nearest = NearestRule(member.with_terms(rounded), error, len(regression.block), is_start_explained)

    def _starts(self, regression: Regression, member: FamilyMember, still: int) -> Iterator[tuple[Fit, list[Timing]]]:
        """Members to start from, each with the timings that it may change to.

        Other timings than the stated one come first if the weights are slow to move, and otherwise last.
        """
        starts = simplest_members(regression, member, self._timing)
        unusual = unusual_members(regression, self._timing)[0]
        if unusual.cost < starts[0].cost:
            yield unusual, []
        is_logged = not np.isnan(self._block.applied).any()
        if is_logged or still <= self._timing.due(1):
            yield starts.pop(0), []
        timings = [] if is_logged else likely_timings(still, self._M)
        others = [simplest_members(regression, member, timing) for timing in timings if timing != self._timing]
        ranked = sorted([fits[0] for fits in others] + starts[:1], key=lambda fit: fit.cost)[:MOST_TIMINGS]
        likeliest = [fit.member.timing for fit in ranked] + timings[:2]
        yield ranked[0], list(dict.fromkeys(likeliest))
        yield from ((fit, []) for fit in starts + ranked[1:] if fit is not ranked[0])

    def _extend(self, exact: Fit, wanted: int) -> bool:
        """Explain more rounds, with another term if need be."""
        rounds = min(GROWTH * self._rounds, max(wanted, ENOUGH_ROUNDS), len(self._block))
        regression = self._regression(rounds, exact.member, self._budget)
        if not (fit := regression.fitted(exact.member)).is_exact:
            rounds = min(max(regression.measured(exact.member).exact_rounds, self._rounds) + PAST_A_MISFIT, rounds)
            regression = self._regression(rounds, exact.member, self._budget)
            fit = grown(regression, regression.measured(exact.member), self._timings)
        if fit.is_exact:
            self._exact, self._rounds = fit, rounds
        else:
            self._keep_nearest(regression, fit, is_start_explained=True)
        return fit.is_exact

    def _regression(self, rounds: int, member: FamilyMember, budget: WorkBudget, strictness: float = 1) -> Regression:
        return Regression(
            self._block[:rounds], self._k, self._rounding, min(abs(member["eta"]), GREATEST_ETA), budget, strictness
        )
