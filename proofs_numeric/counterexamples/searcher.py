"""The search itself: make the planned attempts in order, and put what they bring back to the checker."""

from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from time import monotonic

import numpy as np

from exp4_exact.progress import Progress
from proofs_numeric.checker import check
from proofs_numeric.counterexamples.attempts import planned
from proofs_numeric.counterexamples.climbing import Candidate, attempted, best_of, climb
from proofs_numeric.counterexamples.drafts import Drafts
from proofs_numeric.counterexamples.outcome import CheckedInstance, Outcome
from proofs_numeric.counterexamples.scoring import DOUBT, Scorer, ranking, with_branching_probed
from proofs_numeric.counterexamples.shrinking import simplest, smallest
from proofs_numeric.counterexamples.space import Shape
from proofs_numeric.counterexamples.task import Task
from proofs_numeric.workers import Workers

PATHS_A_SECOND = 2**17  # Of budget, that one check may walk.
MOST_TIES = 16  # A tie in floats may be a failure by a hair, so the first few go to the checker.


class Searcher:
    def __init__(self, task: Task, progress: Progress):
        self._deadline = monotonic() + 0.9 * task.budget  # The result has yet to be simplified and checked.
        self._task, self._progress = with_branching_probed(task), progress
        self._tried: Counter[Shape] = Counter()
        self._is_cut_short = False

    def run(self, workers: Workers) -> Outcome:
        with closing(self._leads(workers)) as leads:
            findings = self._worst_for_each_n(leads) if self._task.worst else [self._refutation_or_miss(leads)]
        return Outcome(self._task, tuple(findings), dict(self._tried), self._is_cut_short)

    def _leads(self, workers: Workers) -> Generator[Candidate, None, None]:
        small, large = planned(self._task)
        batches = [small, large] if workers == Workers() and large else [small + large]
        done, total = 0, len(small) + len(large)
        for batch in batches:
            with workers.results(partial(attempted, self._task), batch, is_large=batch is large) as results:
                for leads, tried in results:
                    self._tried[leads[0].draft.shape] += tried
                    self._progress("Searching", (done := done + 1) / total)
                    yield from leads
                    if done < total and self._is_late():
                        return

    def _refutation_or_miss(self, leads: Iterator[Candidate]) -> CheckedInstance:
        misses, undecided, ties = [], None, 0
        for lead in leads:
            if lead.score < DOUBT or (lead.score <= 0 and (ties := ties + 1) <= MOST_TIES):
                finding = self._followed(lead)
                if finding.verdict == "fails":
                    return finding
                if finding.verdict == "undecided" and lead.score < DOUBT:
                    undecided = undecided or finding
            misses.append(lead._replace(score=np.inf if lead.score < DOUBT else max(lead.score, 0)))
        return undecided or self._tidied(_best(misses), tolerance=1e-2)

    def _followed(self, lead: Candidate) -> CheckedInstance:
        """Shrinking is quick with floats. Where they turn out to mislead, the checker does it."""
        if lead.score < DOUBT:
            small = smallest(self._task, lead, self._is_late)
            if (finding := self._checked(self._simplified(small.draft, 2 * DOUBT))).verdict != "holds":
                return finding
        if (finding := self._checked(lead.draft)).verdict != "fails":
            return finding

        def first_refuted(drafts: Drafts) -> int | None:
            indices = (index for index in range(len(drafts)) if not self._is_late())
            return next((index for index in indices if self._checked(drafts[index]).verdict == "fails"), None)

        return self._checked(simplest(lead.draft, first_refuted))

    def _worst_for_each_n(self, leads: Iterator[Candidate]) -> list[CheckedInstance]:
        first = next(leads)
        self._checked(first.draft)  # The regret guides without the claim, and a mistake in that should show at once.
        every, findings = [first, *leads], []
        for n in sorted({lead.draft.shape.n for lead in every}):
            lead = _best([lead for lead in every if lead.draft.shape.n == n])
            scorer, rng = Scorer.of(self._task, lead.draft.shape), np.random.default_rng(self._task.seed)
            if not self._is_late():
                lead = best_of(scorer, climb(scorer, lead.draft, ranking(self._task), rng)[0][0])
            findings.append(self._tidied(lead, tolerance=1e-7))
        return findings

    def _tidied(self, lead: Candidate, tolerance: float) -> CheckedInstance:
        return self._checked(self._simplified(lead.draft, lead.score + tolerance * abs(lead.score) + 1e-12))

    def _simplified(self, draft: Drafts, highest_score: float) -> Drafts:
        scorer, measure = Scorer.of(self._task, draft.shape), ranking(self._task)

        def first_fit(drafts: Drafts) -> int | None:
            if monotonic() > self._deadline + 2:
                return None
            fits = np.flatnonzero(scorer.scores(drafts, measure) <= highest_score)
            return int(fits[0]) if len(fits) else None

        return simplest(draft, first_fit)

    def _checked(self, draft: Drafts) -> CheckedInstance:
        task, instance = self._task, self._task.instance(draft)
        most_paths = int(PATHS_A_SECOND * max(task.budget, 10))
        report = check(instance, task.claim, algorithm=task.algorithm, max_paths=most_paths, jobs=1)
        return CheckedInstance(instance, report)

    def _is_late(self) -> bool:
        self._is_cut_short = monotonic() > self._deadline
        return self._is_cut_short


def _best(leads: list[Candidate]) -> Candidate:
    """Of those that are as good but for rounding, the smallest."""
    return min(leads, key=lambda lead: (round(lead.score, 9), lead.draft.shape.size))
