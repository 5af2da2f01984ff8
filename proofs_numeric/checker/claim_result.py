"""A claim's verdict, with its least slack and its witness, from the walk's conclusions."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from exp4_exact import Disagreement
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Enclosure, Real, sign_of
from exp4_exact.arithmetic.node import Node
from exp4_exact.arithmetic.precision import ladder
from exp4_exact.progress import Progress
from exp4_exact.writing.decimals import is_tight, is_tower
from proofs_numeric.checker import reasons
from proofs_numeric.checker.empty_bounds import is_empty
from proofs_numeric.checker.escalation import ALGEBRA, Conclusion
from proofs_numeric.checker.options import Options
from proofs_numeric.checker.path_replay import Replay
from proofs_numeric.checker.report import Result, Verdict, Witness, worst
from proofs_numeric.checker.running_sums import Totals
from proofs_numeric.checker.shared_walk import SharedWalk
from proofs_numeric.checker.slack_requirement import Actions, Requirement
from proofs_numeric.checker.slacks import requirement_of, slack_sets, slacks
from proofs_numeric.claims.claim import Claim, Statement

EXTRA_WITNESS_DIGITS = 3  # The sides get more digits than the slack, which is their difference.


class Answer(NamedTuple):
    """The result for part of a claim."""

    verdict: Verdict
    means: tuple[str, ...]
    slack: Real | None
    witness: Witness | None
    reason: str | None


class TracedClaim:
    """A claim on an instance: the `slack_sets` and the `formulas` in expectations that the walk must look into."""

    def __init__(self, claim: Claim, statements: Sequence[Statement], totals: Totals, options: Options):
        self.claim, self.statements, self.totals, self.digits = claim, statements, totals, options.digits
        self._exact = ladder(options.digits)[0]
        self._slack_digits = options.digits if claim.slack else None
        self._about_the_instance = statements if claim.scope == "instance" else []
        self.formulas = [node for statement in self._about_the_instance for node in _nodes(statement)]
        about_the_tree = [] if self._about_the_instance else self._reported(options.progress)
        self.slack_sets = slack_sets(about_the_tree, self._slack_digits, totals)

    def result(self, walk: SharedWalk) -> Result:
        """The witness is the tightest among the parts that have the claim's own verdict."""
        answers = [self._of_instance(statement, walk) for statement in self._about_the_instance]
        answers += [self._of_slack_set(walk.settle(each), walk) for each in self.slack_sets]
        verdict, exact = worst(answer.verdict for answer in answers), self._exact
        reason = next((answer.reason for answer in answers if answer.reason), None) if verdict == "undecided" else None
        measured = [answer.slack for answer in answers if answer.slack is not None]
        if (premise := walk.unproved_premise) and verdict != "fails":
            verdict, reason = "undecided", reasons.of_premise(premise)
        if premise or any(sign_of(slack) & signs.UNDEFINED for slack in measured):
            measured = []  # There may be no least slack to speak of.
        shown = [answer for answer in answers if answer.witness and answer.verdict == verdict]
        for witness in filter(None, (answer.witness for answer in shown)):
            self._require_agreement(witness, verdict)
        tightest = min(shown, key=lambda a: math.inf if a.slack is None else exact.enclose(a.slack).hi, default=None)
        return Result(
            self.claim.summary,
            verdict,
            self.claim.scope,
            walk.counts[self.claim.scope],
            tuple(dict.fromkeys(means for answer in answers for means in answer.means)) if answers else (ALGEBRA,),
            reduce(exact.min, measured) if measured else None,
            tightest and tightest.witness,
            reason,
            is_empty=verdict == "holds" and self._is_empty(walk),
        )

    def _is_empty(self, walk: SharedWalk) -> bool:
        def value_of(mean: Node) -> Real:
            return walk.enclose([mean], lambda _: True)[0][0]

        return self.claim.scope in ("path", "instance") and is_empty(self.statements, self.totals.rounds, value_of)

    def _reported(self, progress: Progress) -> Iterator[Statement]:
        for statement in self.statements:
            progress(f"Simplifying {self.claim.name}", ((statement.t or 1) - 1) / self.totals.rounds.n)
            yield statement

    def _of_slack_set(self, conclusion: Conclusion, walk: SharedWalk) -> Answer:
        if conclusion.holds and conclusion.fails:
            raise Disagreement(f"{self.claim.name} was both proved and refuted")
        verdict: Verdict = "fails" if conclusion.fails else "holds" if conclusion.holds else "undecided"
        is_measured = conclusion.slack_set.requirement.digits is not None
        case = (conclusion.doubt or conclusion.witness) if verdict == "undecided" else conclusion.witness
        witness, reason = None, None
        if case and (is_measured or verdict != "holds"):
            witness = self._witness(conclusion.slack_set.sites[case.site].statement, case.path)
        if verdict == "undecided":
            doubt = conclusion.doubt
            reason = reasons.of_case(doubt, witness) if doubt and witness else reasons.of_effort(walk, self.claim)
        witness = witness if case and case.is_certain else None
        return Answer(verdict, conclusion.means, conclusion.least if is_measured else None, witness, reason)

    def _of_instance(self, statement: Statement, walk: SharedWalk) -> Answer:
        requirement = requirement_of(statement.relation.kind, self._slack_digits)

        def verdict_of(values: Sequence[Real]) -> Verdict:
            return worst(_verdict(requirement, slack) for slack in values[2:])

        def is_enough(values: Sequence[Real]) -> bool:
            return verdict_of(values) != "undecided" and all(is_tight(value, self.digits) for value in values)

        values, means = walk.enclose(_nodes(statement), is_enough)
        (lhs, rhs, *each_slack), verdict = values, verdict_of(values)
        slack, reason = reduce(self._exact.min, each_slack), None
        witness = _witness_of(statement, (), lhs, rhs)
        if verdict == "undecided":
            is_unfinished = not is_tight(slack, self.digits) and not sign_of(slack) & signs.UNDEFINED
            is_unfinished |= not walk.is_walked
            reason = reasons.of_effort(walk, self.claim) if is_unfinished else reasons.of_slack(slack, witness)
        return Answer(verdict, (means,), None if requirement.digits is None else slack, witness, reason)

    def _witness(self, statement: Statement, path: Actions) -> Witness:
        def is_sharp(side: Real) -> bool:
            return is_tight(side, self.digits + EXTRA_WITNESS_DIGITS) or (
                isinstance(side, Enclosure) and is_tower(side)
            )

        for exact in ladder(self.digits):
            replay = Replay(self.totals.rounds, path, exact, self.totals)
            lhs, rhs = (
                replay.value(side.node, statement.t) for side in (statement.relation.lhs, statement.relation.rhs)
            )
            if is_sharp(lhs) and is_sharp(rhs):
                break
        return _witness_of(statement, path, lhs, rhs)

    def _require_agreement(self, witness: Witness, verdict: Verdict) -> None:
        """The sides are computed apart from the slack that gave the verdict."""
        exact, kind = self._exact, witness.relation
        above, below = exact.sub(witness.lhs, witness.rhs), exact.sub(witness.rhs, witness.lhs)
        differences = {"==": [above, below], ">=": [above], ">": [above], "finite": [witness.lhs]}.get(kind, [below])
        by_sides = worst(_verdict(requirement_of(kind, None), difference) for difference in differences)
        if {verdict, by_sides} == {"holds", "fails"}:
            raise Disagreement(
                f"{self.claim.name} {verdict} by its slack, but at {witness.place} its sides are "
                f"{witness.lhs} and {witness.rhs}"
            )


def _witness_of(statement: Statement, path: Actions, lhs: Real, rhs: Real) -> Witness:
    return Witness(path, statement.t, statement.indices, statement.part, lhs, statement.relation.kind, rhs)


def _nodes(statement: Statement) -> list[Node]:
    return [statement.relation.lhs.node, statement.relation.rhs.node, *slacks(statement.relation)]


def _verdict(requirement: Requirement, slack: Real) -> Verdict:
    return "holds" if requirement.is_met(slack) else "fails" if requirement.is_broken(slack) else "undecided"
