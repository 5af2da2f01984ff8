"""Looking for a counterexample among all that a proof would have to cover. Each one is the checker's."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

from exp4_exact import Exp4, Instance
from exp4_exact.progress import Progress
from proofs_numeric.catalogue import exhibit_of
from proofs_numeric.checker import Report, check
from proofs_numeric.claims.claim import Claim
from proofs_numeric.counterexamples import search
from proofs_numeric.counterexamples.space import GREATEST_SIZE
from proofs_numeric.prover.front.any_algorithm import STAND_INS, Coverage

TRIED = {"gamma": ["1/4", "1/100", "9/10"], "delta": ["1/4", "9/10", "1/100"]}  # The search varies η itself.
SMALL_SHAPE = 3
MANY, LONG = 40, 300  # Actions or experts, and rounds.
MOST_PATHS = 2**12


def on_a_small_instance(claim: Claim, coverage: Coverage) -> Report:
    """It shows the user's own mistakes as `check` does, and whether the claim survives one instance."""
    k, M = coverage.k or SMALL_SHAPE, coverage.M or SMALL_SHAPE
    rewards = [[Fraction((i + t) % 3, 3) for i in range(k)] for t in range(2 if k <= SMALL_SHAPE else 1)]
    advice = [[Fraction((i == m % k) + (i == (m * m + 1) % k), 2) for i in range(k)] for m in range(M)]
    return _checked(replace(claim, slack=False), coverage, rewards, advice)


def counterexample(
    claim: Claim, coverage: Coverage, sizes: set[str], budget: float, progress: Progress
) -> Report | None:
    """The gallery's own, then a search of small shapes, then corners that are too large for a search.

    `sizes` are those of n, k and M that the proof could not pay for, which the claim may fail for.
    """
    if exhibit := exhibit_of(claim):
        known = exhibit.instance
        if coverage.k in (None, known.k) and coverage.M in (None, known.M):
            report = _checked(claim, coverage, known.rewards, known.advice, known.parameters.eta, most_paths=None)
            if report.verdict == "fails":
                return report
    k, M = coverage.k, coverage.M or (SMALL_SHAPE if coverage.is_any_prior else None)
    algorithms = list(_algorithms(coverage, M or 2)) if (k or 2) * (M or 2) <= GREATEST_SIZE else []
    for done, algorithm in enumerate(algorithms):
        progress(f"Looking for a counterexample to {claim.name}", done / len(algorithms))
        outcome = search(claim, algorithm, k=k, M=M, budget=budget / len(algorithms), jobs=1)
        if outcome.verdict == "fails":
            return outcome.report
    reports = (_checked(claim, coverage, *corner) for corner in _corners(claim, coverage, sizes))
    return next((report for report in reports if report.verdict == "fails"), None)


def _checked(
    claim: Claim, coverage: Coverage, rewards: Any, advice: Any, eta: Any = None, most_paths: int | None = MOST_PATHS
) -> Report:
    """The instance carries the parameters, so that a saved counterexample is complete."""
    given: dict[str, Any] = {name: STAND_INS[name] for name in coverage.open}
    given |= {"eta": eta} if eta and "eta" in given else {}
    given |= {"prior": _skewed(Instance(rewards, advice).M)} if coverage.is_any_prior else {}
    algorithm = coverage.algorithm.with_parameters(**given)
    instance = Instance(rewards, advice, **algorithm.parameters.as_data)
    return check(instance, claim, algorithm=algorithm, max_paths=most_paths, jobs=1)


def _corners(claim: Claim, coverage: Coverage, sizes: set[str]) -> Iterator[tuple[Any, Any]]:
    """Rewards that are all alike, with experts who all agree or all differ. Only the `sizes` are made large."""
    few, many = (coverage.k or 2, coverage.M or 2), (coverage.k or MANY, coverage.M or MANY)
    shapes = [(1, *few)] + [(1, *many)] * (claim.scope in ("history", "step") and bool(sizes & {"k", "M"}))
    shapes += [(1, many[0], few[1])] * ("k" in sizes) + [(LONG, *few)] * ("n" in sizes and max(few) < MANY)
    for n, k, M in dict.fromkeys(shapes):
        agreeing, differing = ([[int(i == m % span) for i in range(k)] for m in range(M)] for span in (1, k))
        for advice in (differing, agreeing) if n == 1 else (agreeing,):
            yield from (([[reward] * k] * n, advice) for reward in (0, 1))


def _algorithms(coverage: Coverage, M: int) -> Iterator[Exp4]:
    names = [name for name in coverage.open if name in TRIED]
    prior = _skewed(M) if coverage.is_any_prior else None
    for place in range(len(TRIED["gamma"]) if "gamma" in names else 1):
        yield coverage.algorithm.with_parameters(**{name: TRIED[name][place] for name in names}, prior=prior)


def _skewed(M: int) -> list[Fraction]:
    return [Fraction(1, 20 * M)] * (M - 1) + [1 - Fraction(M - 1, 20 * M)]
