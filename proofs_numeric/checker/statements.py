"""Tracing an instance and its claims, and keeping the statements that are left for the checker to decide."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, takewhile

from exp4_exact import Exp4, Instance
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.user_code import blamed_on_user
from proofs_numeric.checker.merging import shape_of
from proofs_numeric.checker.options import Options, require_checkable
from proofs_numeric.checker.path_replay import Replay
from proofs_numeric.checker.premises import before_the_draw, finite_estimates, finite_state
from proofs_numeric.checker.prover_facts import ProverFacts, is_built_in
from proofs_numeric.checker.slacks import is_evident, requirement_of, slacks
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
        self.instance = instance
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
            if only_losses and self._is_built_in(finite_estimates):
                rounds.has_finite_states = len(self._proved(finite_estimates)) == instance.M
            if rounds.has_gaps:  # A proved tie takes the first step for its witness, and that step may never occur.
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
        if not self._is_built_in(claim) and proved and self._fails_in_round_1(claim):
            proved = {}
        skipped = {ordinal for ordinal, how in proved.items() if not self._needs_a_walk(claim, how)}
        statements = [statement for statement in first if statement.ordinal in skipped and claim.slack]
        is_partial = any(proved[statement.ordinal] != "tie" for statement in statements)
        if len(skipped) < len(first):
            for statement in claim.statements(self.rounds, skipped):
                self.options.progress(f"Tracing {claim.name}", ((statement.t or 1) - 1) / self.rounds.n)
                if claim.slack or not is_evident(statement):  # There can be millions of those.
                    statements.append(statement)
        ties = {ordinal for ordinal, how in proved.items() if how == "tie"}
        marked = [replace(each, is_tie=True) if each.ordinal in ties else each for each in statements]
        return Remaining(marked, len(first), is_partial)

    def _needs_a_walk(self, claim: Claim, how: str) -> bool:
        """An inequality does for its least slack. Users' code does as a check on how the prover has read it."""
        return not self.is_far_too_large and (not self._is_built_in(claim) or (claim.slack and how != "tie"))

    def _is_built_in(self, claim: Claim) -> bool:
        return is_built_in(claim, self.algorithm)

    def _fails_in_round_1(self, claim: Claim) -> bool:
        """The prover's indices are no integers, so a slip such as `m is j` makes it read another function."""
        replay = Replay(self.rounds.as_written(), (), ROUGH)
        return any(
            requirement_of(statement.relation.kind, None).is_broken(replay.value(slack, 1))
            for statement in takewhile(lambda statement: statement.t == 1, claim.statements(self.rounds))
            for slack in slacks(statement.relation)
        )

    def _proved(self, claim: Claim) -> Mapping[int, str]:
        return self._facts.of(claim) if self._facts else {}
