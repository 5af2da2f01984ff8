"""The course of `prove`: for each claim a small instance, then a proof, and failing that a counterexample."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from exp4_exact import Exp4, InputError
from exp4_exact.errors import quoted
from exp4_exact.progress import Progress
from exp4_exact.reading.literals import whole
from exp4_exact.tracing.tracer import NO_MEMORY
from exp4_exact.user_code import LocatedError, blamed_on_user, place_of
from proofs_numeric.catalogue import Wanted, resolved
from proofs_numeric.checker import Report
from proofs_numeric.claims.claim import Claim
from proofs_numeric.lemmas import LEMMAS, regret_bound, tuned_regret_bound, well_defined
from proofs_numeric.prover import obstacles
from proofs_numeric.prover.campaign import Campaign, Stuck
from proofs_numeric.prover.front.any_algorithm import AnyAlgorithm, Coverage
from proofs_numeric.prover.front.claim_arguments import ChangesWithTheRound
from proofs_numeric.prover.front.propositions import Part, parts_of, potential_of
from proofs_numeric.prover.front.refusals import Inexpressible, MemoryFound
from proofs_numeric.prover.kernel.certificate import GREATEST_SHAPE
from proofs_numeric.prover.proof import Proof, Ruling
from proofs_numeric.prover.refutation import counterexample, on_a_small_instance
from proofs_numeric.prover.search.recording import Proved

WORK_A_SECOND = 600  # For one goal. A claim has a few goals and a few attempts, and the rest goes on counterexamples.
SHARE_FOR_COUNTEREXAMPLES = 0.5  # Of the budget, if the claim gives no sign of being false.
IF_LIKELY_FALSE = 2
GREATEST_BUDGET = 10**5


@dataclass(frozen=True)
class Request:
    claims: list[Claim]
    using: list[Claim]
    is_default: bool
    coverage: Coverage
    potential: Callable[..., Any] | None
    budget: float

    @classmethod
    def read(
        cls, wanted: Wanted | Iterable[Wanted], algorithm: Exp4 | None, using: Any, k: Any, M: Any, prior: Any,
        potential: Any, budget: Any,
    ) -> Request:  # fmt: skip
        _, claims, algorithm = resolved(None, wanted, algorithm)
        if using := list(using) if isinstance(using, Iterable) and not isinstance(using, str) else [using]:
            using = [claim for claim in resolved(None, [*claims, *using], algorithm)[1] if claim not in claims]
        if algorithm.parameters.eta == "tuned":
            claims = [tuned_regret_bound if claim is regret_bound else claim for claim in claims]
        if prior not in (None, "any") or (prior and algorithm.parameters.prior):
            raise InputError('prior: it is "any", or else a list of numbers that goes in the algorithm')
        if M is None and algorithm.parameters.prior:
            M = len(algorithm.parameters.prior)
        for name, size in (("k", k), ("M", M)):
            if size is not None and not 2 <= whole(size, name) <= GREATEST_SHAPE:
                raise InputError(f"{name}: must be from 2 to {GREATEST_SHAPE}, not {quoted(size)}")
        if not (potential is None or callable(potential)):
            raise InputError(f"potential: expected a function of r and m, not {quoted(potential)}")
        if isinstance(budget, bool) or not isinstance(budget, int | float) or not 0 < budget <= GREATEST_BUDGET:
            raise InputError(f"budget: expected seconds, above 0 and at most {GREATEST_BUDGET:,}, not {quoted(budget)}")
        coverage = Coverage(algorithm, k and int(k), M and int(M), is_any_prior=bool(prior))
        coverage.small_rule()
        return cls(claims, using, wanted is LEMMAS, coverage, potential, budget)


class Prover:
    def __init__(self, request: Request, progress: Progress):
        self.request, self.coverage, self.progress = request, request.coverage, progress
        self.work = max(1, int(WORK_A_SECOND * request.budget))
        self.parts: dict[Claim, list[Part]] = {}
        self.refusals: dict[Claim, Inexpressible] = {}
        self.proved: dict[str, Proved] = {}
        self.helpers = [lemma for lemma in LEMMAS if lemma is not well_defined and lemma not in request.claims]
        self.campaign: Campaign | None = None

    def run(self) -> Proof:
        request = self.request
        claims, notes = [*request.using, *request.claims], []
        reports = {claim: on_a_small_instance(claim, self.coverage) for claim in claims}
        self._trace(claims)
        rulings = {}
        for claim in claims:
            if request.is_default and isinstance(self.refusals.get(claim), ChangesWithTheRound):
                notes.append(f"{claim.name} is left out: {self.refusals[claim]}.")
                continue
            ruling = self._ruling(claim, reports[claim])
            if claim in request.claims:
                rulings[claim.name] = ruling
            elif ruling.verdict != "holds":
                notes.append(f"{claim.name} was not used as a fact. Its own verdict is {ruling.verdict}.")
        certificate = None
        if self.campaign and self.proved:
            try:
                certificate = self.campaign.certificate(self.proved)
            except Stuck:
                notes.append("The proofs are too large for one certificate; prove fewer claims at a time to get one.")
        used = self.campaign.words if self.campaign else set()
        shapes, algorithm = obstacles.shapes_covered(self.coverage), obstacles.algorithm_covered(self.coverage, used)
        return Proof(rulings, shapes, algorithm, self.coverage.k, self.coverage.M, certificate, tuple(notes))

    def _trace(self, claims: list[Claim]) -> None:
        try:
            model = AnyAlgorithm(self.coverage)
        except Inexpressible as refusal:
            self.refusals = dict.fromkeys(claims, refusal)
            return
        except MemoryFound:
            raise LocatedError(f"the algorithm: {NO_MEMORY}") from None
        for claim in [*claims, *self.helpers]:
            try:
                self.parts[claim] = parts_of(claim, model)
            except Inexpressible as refusal:
                self.refusals[claim] = refusal
            except MemoryFound:
                raise LocatedError(f"{place_of(claim.function)}: {NO_MEMORY}") from None
        if self.parts.keys() & claims:
            self.campaign = Campaign(model, [part.proposition for parts in self.parts.values() for part in parts])
            self._hint(self.campaign, model)

    def _hint(self, campaign: Campaign, model: AnyAlgorithm) -> None:
        if potential := self.request.potential:
            try:
                with blamed_on_user(place_of(potential)):
                    campaign.hint(potential_of(potential, model))
            except LocatedError as error:
                raise LocatedError(f"potential: {error}") from None

    def _ruling(self, claim: Claim, small: Report) -> Ruling:
        statement, reason = claim.summary, str(self.refusals.get(claim, ""))
        sizes: set[str] = set()
        share = SHARE_FOR_COUNTEREXAMPLES if small.verdict != "fails" else IF_LIKELY_FALSE
        if small.verdict != "fails" and self.campaign and claim in self.parts:
            try:
                self.proved[claim.name] = self._proved(self.campaign, claim)
                return Ruling("holds", statement)
            except Stuck as stuck:
                reason = obstacles.explained(stuck, self.campaign, claim, self.coverage)
                sizes = stuck.unpaid_sizes
                if stuck.obstacle and stuck.obstacle.is_false:  # What is false of one round may take many to show.
                    share, sizes = IF_LIKELY_FALSE, sizes | ({"n"} if claim.scope in ("path", "instance") else set())
        budget = self.request.budget * share
        report = counterexample(claim, self.coverage, sizes, budget, self.progress)
        if (report := small if report is None else report).verdict == "fails":
            return Ruling("fails", statement, "the checker refutes it on this instance", report)
        return Ruling("undecided", statement, f"{reason}. No counterexample was found.")

    def _proved(self, campaign: Campaign, claim: Claim) -> Proved:
        if campaign.unsound:
            raise campaign.unsound
        campaign.budget.report = lambda share: self.progress(f"Proving {claim.name}", share)
        proved = []
        for part in self.parts[claim]:
            try:
                proved.append((part.proposition, self._facts(campaign, part)))
            except Stuck as stuck:
                stuck.label = part.label
                raise
        campaign.certificate({claim.name: proved})
        return proved

    def _facts(self, campaign: Campaign, part: Part) -> Any:
        """With what is known so far; then with the built-in lemmas too, or else with nothing."""
        had_facts = campaign.known > 0
        try:
            return campaign.prove(part.proposition, self.work)
        except Stuck as stuck:
            if stuck.obstacle is None or (stuck.obstacle.is_false and "t0" in part.proposition.variables):
                raise
            before, helpers, self.helpers = campaign.known, self.helpers, []
            for helper in [each for lemma in helpers for each in self.parts.get(lemma, ())]:
                with suppress(Stuck):
                    campaign.prove(helper.proposition, self.work // 2, is_alone=True)
            for is_alone in [False] * (campaign.known > before) + [True] * had_facts:
                with suppress(Stuck):
                    return campaign.prove(part.proposition, self.work, is_alone=is_alone)
            raise
