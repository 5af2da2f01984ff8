"""Tracing an instance and its claims, and keeping the statements that are left for the checker to decide."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from exp4_exact import Exp4, Instance
from exp4_exact.user_code import blamed_on_user
from proofs_numeric.checker.merging import shape_of
from proofs_numeric.checker.options import Options, require_checkable
from proofs_numeric.checker.premises import before_the_draw, finite_estimates, finite_state
from proofs_numeric.checker.prover_facts import ProverFacts
from proofs_numeric.checker.slacks import is_evident
from proofs_numeric.checker.transition import Transition
from proofs_numeric.claims.claim import Claim, Statement
from proofs_numeric.claims.rounds import Rounds

MOST_TERMS_WITHOUT_A_WALK = 1000  # With more, ranges alone are unlikely to settle a claim about paths, and are slow.


@dataclass(frozen=True)
class Remaining:
    """The `statements` still to decide, of a claim that returns `count` relations.

    With `is_partial`, more of them have been proved whose slack is known only not to be negative.
    """

    statements: list[Statement]
    count: int
    is_partial: bool = False


class TracedInstance:
    def __init__(self, instance: Instance, algorithm: Exp4, options: Options):
        self.algorithm, self.options = algorithm.for_instance(require_checkable(instance)), options
        self.rule = self.algorithm.rule(instance.n, instance.k, instance.M)
        self.rounds = rounds = Rounds.of(self.rule, instance)
        self.is_tiny = instance.n * instance.k * instance.M <= options.limits.always_simplified
        self._facts = None if self.is_tiny else ProverFacts(self.algorithm, instance.k, instance.M)
        with blamed_on_user("the algorithm"):
            for t, _ in enumerate(rounds):
                options.progress("Tracing the rounds", t / rounds.n)
            rounds.after(rounds[1].steps[0])  # A mistake in any part shows here.
            only_losses = len(rounds.first_state) == instance.M
            rounds.has_finite_states = only_losses and len(self._proved(finite_estimates)) == instance.M
            if rounds.has_gaps:  # The prover's witness of a tie is the first case, which may then be no case.
                self._facts = None
        claims = [before_the_draw, finite_estimates, *([] if only_losses else [finite_state])]
        self.premises = [statement for claim in claims for statement in self.remaining(claim).statements]

    @cached_property
    def is_far_too_large(self) -> bool:
        """Then a claim about paths is not even traced: the chance that ranges settle it is not worth the wait."""
        rounds, options = self.rounds, self.options
        if options.sample or sum(len(each.steps) for each in rounds) * rounds.rule.M <= MOST_TERMS_WITHOUT_A_WALK:
            return False
        if rounds.rule.k**rounds.n <= options.most_paths:
            return False
        return shape_of(Transition(rounds, {}, depth=rounds.n), options.most_paths, options.limits) is None

    def remaining(self, claim: Claim) -> Remaining:
        if claim.scope in ("path", "instance"):
            statements = list(claim.statements(self.rounds))
            return Remaining(statements, 1 + max(statement.ordinal for statement in statements))
        _, at_one_case = next(groupby(claim.statements(self.rounds), lambda s: (s.t, s.action, s.indices)))
        first, proved = list(at_one_case), self._proved(claim)
        # A proved inequality still needs a walk for its least slack, if there can be one.
        needs_a_walk = claim.slack and "holds" in proved.values() and not self.is_far_too_large
        skipped = {ordinal for ordinal, how in proved.items() if how == "tie" or not needs_a_walk}
        statements = [
            replace(s, is_tie=proved[s.ordinal] == "tie") for s in first if s.ordinal in skipped and claim.slack
        ]
        is_partial = not all(statement.is_tie for statement in statements)
        if len(skipped) < len(first):
            for statement in claim.statements(self.rounds, skipped):
                self.options.progress(f"Tracing {claim.name}", ((statement.t or 1) - 1) / self.rounds.n)
                if claim.slack or not is_evident(statement):  # There can be millions of those.
                    statements.append(statement)
        return Remaining(statements, len(first), is_partial)

    def _proved(self, claim: Claim) -> Mapping[int, str]:
        return self._facts.of(claim) if self._facts else {}
