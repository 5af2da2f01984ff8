"""Looking for an instance on which a claim fails.

Floats guide the search and decide nothing: whatever is reported has been through the checker.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from exp4_exact import Exp4, InputError
from exp4_exact.progress import Progress, silent
from proofs_numeric.claims.path_and_game import NeedsConstantRate

if TYPE_CHECKING:
    from collections.abc import Callable
    from concurrent.futures import Executor

    from proofs_numeric.claims.claim import Claim
    from proofs_numeric.counterexamples.outcome import Outcome
    from proofs_numeric.counterexamples.shapes import Shape
    from proofs_numeric.counterexamples.space import Sizes

__all__ = ["search"]


def search(
    claim: Claim | str,
    algorithm: Exp4 | None = None,
    *,
    worst: Literal["slack", "regret"] | None = None,
    n: Sizes = None,
    k: Sizes = None,
    M: Sizes = None,
    assume: Callable[[Shape], Any] | str | None = None,
    advice: Any = None,
    binary: bool = False,
    eta_range: tuple[object, object] | None = None,
    budget: float = 60,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
    progress: Progress = silent,
) -> Outcome:
    """Find a small, certified counterexample to `claim`, or else the nearest miss.

    With `worst`, find instead the instance with the least slack or the greatest regret, for each n.

    `n`, `k` and `M` are each a number, a range or a list. `assume` keeps to the shapes that meet a condition,
    such as `lambda shape: shape.M <= shape.k` or "M <= k". `advice` is "identity" or one matrix for all rounds,
    and `binary` keeps rewards to 0 and 1. η is searched, within `eta_range`, unless `algorithm` has one.
    `budget` is in seconds: with `seed` it fixes the work, and it stops a machine too slow for that.
    """
    from proofs_numeric.counterexamples.searcher import Searcher
    from proofs_numeric.counterexamples.task import Task
    from proofs_numeric.workers import Workers

    bounds = {"n": n, "k": k, "M": M, "assume": assume, "advice": advice, "binary": binary}
    task = Task.read(claim, algorithm, worst, seed, budget, eta_range, **bounds)
    try:
        return Searcher(task, progress).run(Workers(jobs, scheduler, executor))
    except NeedsConstantRate as error:
        raise InputError(f"{task.claim.name} cannot be searched: {error}") from None
