"""What the prover's kernel shows of a claim for every instance, so that the checker need not show it of this one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from exp4_exact import Exp4
from exp4_exact.arithmetic.enclosure import UNKNOWN
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.parameters import Parameters
from proofs_numeric.checker.premises import PREMISES
from proofs_numeric.checker.report import Result
from proofs_numeric.checker.slack_requirement import AT_LEAST_ZERO
from proofs_numeric.claims.claim import Claim
from proofs_numeric.lemmas import LEMMAS

if TYPE_CHECKING:
    from proofs_numeric.prover.shortcut import Settled, Shortcut

PROVER = "the prover"


class ProverFacts:
    """With no `work`, the kernel only puts both sides in its normal form, whose cost does not grow with n, k or M."""

    def __init__(self, algorithm: Exp4, k: int, M: int, work: int = 0):
        self._algorithm, self._k, self._M, self._work = algorithm, k, M, work

    def of(self, claim: Claim) -> Mapping[int, Settled]:
        """By their ordinals, the claim's statements that hold everywhere, and which of those are ties."""
        if is_built_in(claim, self._algorithm):
            return _of_built_ins(self._algorithm.parameters, claim, self._k, self._M, self._work)
        return self._shortcut.settled(claim, self._k, self._M)

    def as_last_resort(self, claim: Claim, count: int, undecided: Result) -> Result:
        """`count` is how many relations the claim returns."""
        if len(self.of(claim)) < count:
            return undecided
        known = UNKNOWN if undecided.slack is None else undecided.slack
        slack = ROUGH.intersect(known, AT_LEAST_ZERO) if claim.slack else None
        witness = undecided.witness if claim.slack else None
        return replace(undecided, verdict="holds", means=(PROVER,), slack=slack, witness=witness, reason=None)

    @cached_property
    def _shortcut(self) -> Shortcut:
        from proofs_numeric.prover.shortcut import Shortcut  # A tiny check never needs it.

        return Shortcut(self._algorithm, self._work)


def is_built_in(claim: Claim, algorithm: Exp4) -> bool:
    """Whether no user's code takes part."""
    is_only_data = not algorithm.own_code and algorithm.parameters.as_data.keys() == algorithm.parameters.given.keys()
    return is_only_data and claim in (*LEMMAS, *PREMISES)


@lru_cache(maxsize=256)
def _of_built_ins(parameters: Parameters, claim: Claim, k: int, M: int, work: int) -> Mapping[int, Settled]:
    """A user's function may read a global that has changed since the last check. These read nothing."""
    return ProverFacts(Exp4(**vars(parameters)), k, M, work)._shortcut.settled(claim, k, M)
