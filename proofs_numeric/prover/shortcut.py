"""For `check`: which statements of a claim the kernel proves for every instance, at almost no cost."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from itertools import groupby
from typing import Literal

from exp4_exact import Exp4, InputError
from proofs_numeric.claims.claim import Claim
from proofs_numeric.prover.campaign import Campaign, Stuck
from proofs_numeric.prover.front.any_algorithm import AnyAlgorithm, Coverage
from proofs_numeric.prover.front.propositions import Part, parts_of
from proofs_numeric.prover.front.refusals import Inexpressible, MemoryFound

Settled = Literal["tie", "holds"]
GREEDY_WORK = 200


class Shortcut:
    """For an algorithm that has all its parameters, as `for_instance` gives it.

    With no `work` it uses the normal form, plain signs and a few rewritings, and never imports the solver.
    """

    def __init__(self, algorithm: Exp4, work: int = 0):
        self._coverage = Coverage(algorithm, is_any_prior=algorithm.parameters.prior is not None, keeps_defaults=True)
        self._work = work

    @cached_property
    def _campaign(self) -> tuple[AnyAlgorithm, Campaign] | None:
        with suppress(Inexpressible, MemoryFound, InputError):
            campaign = Campaign(model := AnyAlgorithm(self._coverage), [], uses_programme=self._work > 0)
            return None if campaign.unsound else (model, campaign)
        return None

    def settled(self, claim: Claim, k: int, M: int) -> dict[int, Settled]:
        """By the `ordinal` of a `Statement`: those that are defined and true wherever the claim is about.

        A "tie" is a single comparison whose two sides are always equal.
        """
        if self._campaign is None:
            return {}
        model, campaign = self._campaign
        try:
            parts = parts_of(claim, model)
        except (Inexpressible, MemoryFound):
            return {}
        settled: dict[int, Settled] = {}
        first = 0
        for (_, over), group in groupby(parts, lambda part: (part.place, part.over)):
            ordinals = range(first, first := first + {"i": k, "m": M, None: 1}[over])
            with suppress(Stuck):
                settled |= dict.fromkeys(ordinals, self._proved(campaign, list(group)))
        return settled

    def _proved(self, campaign: Campaign, parts: list[Part]) -> Settled:
        """Every fact is made by a rule of the kernel, which is then asked whether they settle the proposition."""
        proved = [campaign.prove(part.proposition, self._work or GREEDY_WORK, is_alone=True) for part in parts]
        for part, facts in zip(parts, proved, strict=True):
            campaign.seeker.check(part.proposition, facts)
        is_tie = parts[0].is_comparison and proved[0][-1].relation == "==" and len(parts) == 1
        return "tie" if is_tie else "holds"
