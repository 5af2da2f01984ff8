"""Proving claims about one algorithm, one after another. Each that is proved serves the later ones as a fact."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from exp4_exact.errors import Disagreement
from proofs_numeric.prover.front.any_algorithm import AnyAlgorithm
from proofs_numeric.prover.kernel.certificate import MOST_WORK, verified
from proofs_numeric.prover.kernel.indexed_sums import Rejected, allowance, indices_of
from proofs_numeric.prover.kernel.inference import SOUNDNESS, Fact
from proofs_numeric.prover.kernel.language import Inequality, Proposition, Term
from proofs_numeric.prover.search.candidate_facts import symbols_in
from proofs_numeric.prover.search.context import Budget
from proofs_numeric.prover.search.induction import generalised
from proofs_numeric.prover.search.probes import Probes
from proofs_numeric.prover.search.recording import Proved, certificate_of
from proofs_numeric.prover.search.tactics import Obstacle, Seeker

GOALS_A_BUDGET = 3  # A proposition may spend the work of so many goals.
SOUNDNESS_WORK = 2_000
KERNEL_WORK_A_COLUMN = 400


class Stuck(Exception):
    """`obstacle` is None where the formula could not even be put in normal form."""

    label: str | None = None  # Of the part of the claim.

    def __init__(self, obstacle: Obstacle | None, detail: str = "", *, is_about_definedness: bool = False):
        self.obstacle, self.detail, self.is_about_definedness = obstacle, detail, is_about_definedness

    @property
    def unpaid_sizes(self) -> set[str]:
        """Those of n, k and M that are in a debt with no indices."""
        debts = [m for m in self.obstacle.unpaid.terms if not indices_of(m)] if self.obstacle else []
        return {symbol.kind for monomial in debts for symbol, _, _ in monomial} & {"n", "k", "M"}


class Campaign:
    """`propositions` are all that it will be asked for. Without `uses_programme`, it only ever rewrites."""

    def __init__(self, model: AnyAlgorithm, propositions: Iterable[Proposition], uses_programme: bool = True):
        self.words = model.words(term for each in propositions for term in (*each.premises, each.conclusion))
        process = model.process(self.words)
        self.process, probes = process, Probes(process.k, process.M, model.coverage.prior)
        self.budget = Budget(SOUNDNESS_WORK * GOALS_A_BUDGET)
        with np.errstate(all="ignore"), allowance(MOST_WORK):
            seekers = [Seeker(process, in_losses, probes, self.budget, uses_programme) for in_losses in (True, False)]
            self.seeker = min(seekers, key=_size_of_estimates)
        self.unsound: Stuck | None = None
        facts = []
        for proposition in SOUNDNESS:
            try:
                facts += self.prove(proposition, SOUNDNESS_WORK)
            except Stuck as stuck:
                self.unsound = stuck
                return
        self.seeker.kept.append(self.seeker.soundness(facts))
        self.seeker.assumed = self.seeker.context.supposing([])

    def hint(self, potential: Term) -> None:
        self.seeker.potentials.append(potential)

    @property
    def known(self) -> int:
        """How many facts it has learnt."""
        return len(self.seeker.context.facts) - len(self.seeker.assumed.facts)

    def prove(self, proposition: Proposition, work: int, *, is_alone: bool = False) -> list[Fact]:
        """Raises `Stuck` if about so much work for each goal finds no proof. Facts can mislead, hence `is_alone`."""
        seeker, budget = self.seeker, self.budget
        budget.spent, budget.limit = 0, work * GOALS_A_BUDGET
        seeker.context.clues.squares.clear()
        seeker.context.answers.clear()  # An earlier failure may have been for want of budget.
        self._context = (seeker.assumed if is_alone else seeker.context).supposing([])
        try:
            with np.errstate(all="ignore"), allowance(MOST_WORK + KERNEL_WORK_A_COLUMN * budget.limit):
                *earlier, last = seeker.goals(proposition)
                facts = [self._fact(*each, work, True) for each in earlier if each[1].form.terms]
                facts.append(self._fact(*last, work, False))
                self._learn(facts[-1])
        except (Rejected, ArithmeticError, RecursionError) as error:
            raise Stuck(None, str(error)) from None
        return facts

    def _fact(self, given: frozenset[Inequality], goal: Inequality, work: int, is_about_definedness: bool) -> Fact:
        seeker = self.seeker
        needed = frozenset(each for each in given if not _is_plain(each))
        context = self._context.supposing(needed) if needed else self._context
        seeker.obstacle = None
        if fact := seeker.prove(context, goal, work):
            return fact
        raise Stuck(seeker.obstacle, "no step of the search applies", is_about_definedness=is_about_definedness)

    def _learn(self, fact: Fact) -> None:
        for hypothesis in fact.given:
            fact = self.seeker.discharge(fact, *hypothesis)
        self.seeker.context.learn(generalised(self.seeker, fact))

    def certificate(self, claims: dict[str, Proved]) -> dict[str, Any]:
        """It has been through the kernel, and says what was asked. Raises `Stuck` if not."""
        certificate = certificate_of(self.seeker, claims)
        try:
            theorem = verified(certificate)
        except Rejected as error:
            raise Stuck(None, f"a proof was found, but its certificate is refused: {error}") from None
        stated = {name: [each for each, _ in parts] for name, parts in theorem.claims.items()}
        if theorem.process != self.process or stated != {name: [p for p, _ in each] for name, each in claims.items()}:
            raise Disagreement("a certificate proves something other than the claim")
        return certificate


def _is_plain(hypothesis: Inequality) -> bool:
    return hypothesis.relation != "==" and hypothesis.form.sign > (hypothesis.relation == ">")


def _size_of_estimates(seeker: Seeker) -> int:
    """Whether to reckon in losses or in rewards depends on which makes the estimates simpler."""
    try:
        estimates = seeker.defined("X_hat", "w0", "t0", seeker.playable("w0", "t0", "i0"), "i1").value
    except Rejected:
        return 0
    bodies: Sequence[Any] = [symbol.body for symbol in symbols_in(estimates) if hasattr(symbol, "body")]
    return sum(len(form.terms) for form in [estimates, *bodies])
