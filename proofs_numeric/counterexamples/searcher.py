"""The search itself: make the planned attempts in order, and put what they bring back to the checker."""

from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from time import monotonic

import numpy as np

from exp4_exact.progress import Progress
from proofs_numeric.checker import check
from proofs_numeric.counterexamples.attempts import HOW_TO_AVOID, AttemptResult, attempted, planned
from proofs_numeric.counterexamples.climbing import Candidate, best_of, climb
from proofs_numeric.counterexamples.drafts import Drafts
from proofs_numeric.counterexamples.outcome import CheckedInstance, Outcome
from proofs_numeric.counterexamples.scoring import DOUBT, NEAREST_MISS, Measure, Scorer, ranking
from proofs_numeric.counterexamples.shapes import Shape, naming
from proofs_numeric.counterexamples.shrinking import Shrinker
from proofs_numeric.counterexamples.simplifying import simplest
from proofs_numeric.counterexamples.task import Task
from proofs_numeric.workers import Workers

SHARE_FOR_SEARCHING = 0.9  # Of the budget. The result has yet to be simplified and checked.
GRACE_SECONDS = 2  # For simplifying a result that came late.
PATHS_A_SECOND, FEWEST_PATHS_CHECKED = 2**17, 2**20  # One check may walk so many, for each second of the budget.
MOST_TIES = 16  # A tie in floats may be a failure by a hair, so the first few go to the checker.
# Simpler numbers may cost so much of a score:
MISS_TOLERANCE, WORST_TOLERANCE, LEAST_TOLERANCE = 1e-2, 1e-7, 1e-12
SCORE_DIGITS = 9


class Searcher:
    def __init__(self, task: Task, progress: Progress):
        self._deadline = monotonic() + SHARE_FOR_SEARCHING * task.budget
        self._task, self._progress = task, progress
        self._tried: Counter[Shape] = Counter()
        self._is_cut_short = False

    def run(self, workers: Workers) -> Outcome:
        self._progress("Searching", 0)
        with closing(self._results(workers)) as results:
            findings = self._worst_for_each_n(results) if self._task.worst else [self._refutation_or_miss(results)]
        return Outcome(self._task, tuple(findings), dict(self._tried), self._is_cut_short)

    def _results(self, workers: Workers) -> Generator[AttemptResult, None, None]:
        small, large = planned(self._task)
        batches = [small, large] if workers == Workers() and large else [small + large]
        done, total = 0, len(small) + len(large)
        for batch in batches:
            with workers.results(partial(attempted, self._task), batch, is_large=batch is large) as results:
                for result in results:
                    self._tried[result.miss.draft.shape] += result.tried
                    self._progress("Searching", (done := done + 1) / total)
                    yield result
                    if done < total and self._is_late():
                        return

    def _refutation_or_miss(self, results: Iterator[AttemptResult]) -> CheckedInstance:
        misses, undecided, ties = [], None, 0
        for result in results:
            for candidate in result.candidates:
                looks_false = candidate.score < DOUBT
                if looks_false or (candidate.score <= 0 and (ties := ties + 1) <= MOST_TIES):
                    finding = self._put_to_the_test(candidate)
                    if finding.verdict == "fails":
                        return finding
                    if finding.verdict == "undecided" and looks_false:
                        undecided = undecided or finding
            # One that looks false and is not has a score that means nothing.
            misses.append(
                result.miss._replace(score=np.inf if result.miss.score < DOUBT else max(result.miss.score, 0))
            )
        if undecided:
            return undecided
        nearest = self._refined(best := _best(misses), NEAREST_MISS)
        if nearest.score < DOUBT and (finding := self._put_to_the_test(nearest)).verdict == "fails":
            return finding
        return self._tidied(best if nearest.score < DOUBT else nearest, NEAREST_MISS, MISS_TOLERANCE)

    def _put_to_the_test(self, candidate: Candidate) -> CheckedInstance:
        """It is shrunk first, which is quick with floats. Where they turn out to mislead, the checker does that."""
        if candidate.score < DOUBT:
            self._progress("Shrinking a counterexample", 0)
            simplify = partial(self._simplified, measure=ranking(self._task), highest_score=2 * DOUBT)
            shrunk = Shrinker(self._task, self._is_late, simplify).shrunk(candidate.draft)
            if (finding := self._checked(shrunk)).verdict != "holds":
                return finding
        if (finding := self._checked(candidate.draft)).verdict != "fails":
            return finding

        def first_refuted(drafts: Drafts) -> int | None:
            indices = (index for index in range(len(drafts)) if not self._is_late())
            return next((index for index in indices if self._checked(drafts[index]).verdict == "fails"), None)

        return self._checked(simplest(candidate.draft, first_refuted, self._is_late))

    def _worst_for_each_n(self, results: Iterator[AttemptResult]) -> list[CheckedInstance]:
        first, measure = next(results), ranking(self._task)
        self._checked(
            first.miss.draft
        )  # A search for regret never traces the claim, so a mistake in it would show late.
        every = [candidate for result in (first, *results) for candidate in result.candidates]
        horizons = sorted({candidate.draft.shape.n for candidate in every})
        best = (_best([candidate for candidate in every if candidate.draft.shape.n == n]) for n in horizons)
        return [self._tidied(self._refined(candidate, measure), measure, WORST_TOLERANCE) for candidate in best]

    def _refined(self, candidate: Candidate, measure: Measure) -> Candidate:
        """After one more climb, if there is time."""
        if self._is_late():
            return candidate
        scorer, rng = Scorer(self._task, candidate.draft.shape), np.random.default_rng(self._task.seed)
        with naming(candidate.draft.shape, HOW_TO_AVOID):
            return best_of(scorer, climb(scorer, candidate.draft, measure, rng)[0][0], measure)

    def _tidied(self, candidate: Candidate, measure: Measure, tolerance: float) -> CheckedInstance:
        highest_score = candidate.score + tolerance * abs(candidate.score) + LEAST_TOLERANCE
        return self._checked(self._simplified(candidate.draft, measure, highest_score))

    def _simplified(self, draft: Drafts, measure: Measure, highest_score: float) -> Drafts:
        scorer = Scorer(self._task, draft.shape)

        def first_fit(drafts: Drafts) -> int | None:
            is_eligible = ~drafts.is_trivial if measure.without_trivial else True
            fits = np.flatnonzero((scorer.scores(drafts, measure) <= highest_score) & is_eligible)
            return int(fits[0]) if len(fits) else None

        with naming(draft.shape, HOW_TO_AVOID):
            return simplest(draft, first_fit, partial(self._is_late, GRACE_SECONDS))

    def _checked(self, draft: Drafts) -> CheckedInstance:
        task, instance = self._task, self._task.instance(draft)
        most_paths = max(int(PATHS_A_SECOND * task.budget), FEWEST_PATHS_CHECKED)
        with naming(draft.shape, HOW_TO_AVOID):
            report = check(instance, task.claim, algorithm=task.algorithm, max_paths=most_paths, jobs=1)
        return CheckedInstance(instance, report)

    def _is_late(self, grace: float = 0) -> bool:
        is_late = monotonic() > self._deadline + grace
        self._is_cut_short |= is_late
        return is_late


def _best(candidates: list[Candidate]) -> Candidate:
    """Of those that are as good but for rounding, the smallest."""
    return min(candidates, key=lambda each: (round(each.score, SCORE_DIGITS), each.draft.shape.size))
