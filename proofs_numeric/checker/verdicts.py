"""A claim's verdict, with its least slack and its witness, from the findings of an driver."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import accumulate
from operator import mul
from typing import NamedTuple

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Enclosure, Real, sign_of
from exp4_exact.arithmetic.node import Node
from exp4_exact.progress import Progress
from exp4_exact.writing.decimals import counted, is_tight, is_tower, written
from proofs_numeric.checker.driver import Driver
from proofs_numeric.checker.escalation import ALGEBRA, Conclusion
from proofs_numeric.checker.limits import precisions
from proofs_numeric.checker.options import Options
from proofs_numeric.checker.path_replay import Replay
from proofs_numeric.checker.report import Result, Verdict, Witness, worst
from proofs_numeric.checker.requirements import Actions, Requirement
from proofs_numeric.checker.running_sums import Totals
from proofs_numeric.checker.slacks import requirement_of, slack_sets, slacks
from proofs_numeric.claims.claim import Claim, Statement
from proofs_numeric.claims.rounds import Rounds


class Answer(NamedTuple):
    """The result for part of a claim."""

    verdict: Verdict
    means: tuple[str, ...]
    slack: Real | None
    witness: Witness | None
    reason: str | None


class TracedClaim:
    """A claim on an instance: the `slack_sets` and `formulas` that an driver must look into."""

    def __init__(self, claim: Claim, totals: Totals, options: Options, is_far_too_large: bool):
        self.claim, self.totals, self.digits = claim, totals, options.digits
        self._is_hopeless = claim.scope == "path" and is_far_too_large
        self.statements = [] if self._is_hopeless else claim.statements(totals.rounds)
        self._slack_digits = options.digits if claim.slack else None
        is_about_instance = claim.scope == "instance"
        self.slack_sets = (
            [] if is_about_instance else slack_sets(self._reported(options.progress), self._slack_digits, totals)
        )
        self.formulas = [node for each in self.statements for node in _nodes(each)] if is_about_instance else []

    def result(self, driver: Driver) -> Result:
        """The witness is the tightest among the parts that have the claim's own verdict."""
        if self._is_hopeless:
            answers = [Answer("undecided", (), None, None, _why_unfinished(driver, is_too_large=True))]
        elif self.claim.scope == "instance":
            answers = [self._of_instance(statement, driver) for statement in self.statements]
        else:
            answers = [self._of_slack_set(driver.settle(slack_set), driver) for slack_set in self.slack_sets]
        verdict, exact = worst(answer.verdict for answer in answers), precisions(self.digits)[0]
        reason = next((answer.reason for answer in answers if answer.reason), None) if verdict == "undecided" else None
        if verdict != "fails" and (broken := driver.unproved_premise):
            case = broken.witness or broken.doubt
            statement = broken.slack_set.sites[case.site if case else 0].statement
            how = "is false" if broken.fails else "could not be proved"
            verdict, reason = "undecided", f"it rests on “{statement.part}”, which {how} in round {statement.t}"
        measured = [answer.slack for answer in answers if answer.slack is not None]
        shown = [answer for answer in answers if answer.witness and answer.verdict == verdict]
        tightest = min(
            shown, key=lambda a: exact.enclose(a.slack).hi if a.slack is not None else math.inf, default=None
        )
        return Result(
            self.claim.summary,
            verdict,
            self.claim.scope,
            count_of(self.claim.scope, self.totals.rounds),
            tuple(dict.fromkeys(means for answer in answers for means in answer.means)) if answers else (ALGEBRA,),
            reduce(exact.min, measured) if measured else None,
            tightest and tightest.witness,
            reason,
        )

    def _reported(self, progress: Progress) -> Iterator[Statement]:
        for done, statement in enumerate(self.statements):
            progress(f"Simplifying {self.claim.name}", done / len(self.statements))
            yield statement

    def _of_slack_set(self, conclusion: Conclusion, driver: Driver) -> Answer:
        verdict: Verdict = "fails" if conclusion.fails else "holds" if conclusion.holds else "undecided"
        is_measured = conclusion.slack_set.requirement.digits is not None
        case = (conclusion.doubt or conclusion.witness) if verdict == "undecided" else conclusion.witness
        witness = None
        if case and (is_measured or verdict != "holds"):
            witness = self._witness(conclusion.slack_set.sites[case.site].statement, case.path)
        reason = None
        if verdict == "undecided":
            reason = (
                _why_open(conclusion.doubt.value, witness) if conclusion.doubt and witness else _why_unfinished(driver)
            )
        return Answer(verdict, conclusion.means, conclusion.least if is_measured else None, witness, reason)

    def _of_instance(self, statement: Statement, driver: Driver) -> Answer:
        requirement, exact = requirement_of(statement.relation.kind, self._slack_digits), precisions(self.digits)[0]

        def verdict_of(values: Sequence[Real]) -> Verdict:
            return worst(_verdict(requirement, slack) for slack in values[2:])

        def is_enough(values: Sequence[Real]) -> bool:
            return verdict_of(values) != "undecided" and all(is_tight(value, self.digits) for value in values)

        values, means = driver.enclose(_nodes(statement), is_enough)
        (lhs, rhs, *each_slack), verdict = values, verdict_of(values)
        slack = reduce(exact.min, each_slack)
        witness = Witness((), None, statement.indices, statement.part, lhs, statement.relation.kind, rhs)
        reason = None
        if verdict == "undecided":
            is_unfinished = not is_tight(slack, self.digits) and not sign_of(slack) & signs.UNDEFINED
            reason = _why_unfinished(driver) if is_unfinished else _why_open(slack, witness)
        return Answer(verdict, (means,), None if requirement.digits is None else slack, witness, reason)

    def _witness(self, statement: Statement, path: Actions) -> Witness:
        relation = statement.relation
        for exact in precisions(self.digits):
            replay = Replay(self.totals.rounds, path, exact, self.totals)
            lhs, rhs = (replay.value(side.node, statement.t) for side in (relation.lhs, relation.rhs))
            if all(is_tight(x, self.digits + 3) or (isinstance(x, Enclosure) and is_tower(x)) for x in (lhs, rhs)):
                break
        return Witness(path, statement.t, statement.indices, statement.part, lhs, relation.kind, rhs)


def count_of(scope: str, rounds: Rounds) -> int:
    sizes = list(accumulate((len(history.supported) for history in rounds), mul, initial=1))
    return {"history": sum(sizes[:-1]), "step": sum(sizes[1:]), "path": sizes[-1], "instance": 1}[scope]


def _nodes(statement: Statement) -> list[Node]:
    return [statement.relation.lhs.node, statement.relation.rhs.node, *slacks(statement.relation)]


def _verdict(requirement: Requirement, slack: Real) -> Verdict:
    return "holds" if requirement.is_met(slack) else "fails" if requirement.is_broken(slack) else "undecided"


def _why_open(slack: Real, witness: Witness) -> str:
    if sign_of(slack) & signs.UNDEFINED:
        certainty = "is" if sign_of(slack) == signs.UNDEFINED else "may be"
        return f"at {witness.place} it {certainty} undefined; look for x/0, or a log or root outside its domain"
    if is_tight(slack, 1):
        return (
            f"at {witness.place} the slack is {written(slack, 3)}, which may be a tie that algebra does not show; "
            "try it with a small margin"
        )
    return f"at {witness.place} the two sides are too large to compare; try fewer rounds or a smaller η"


def _why_unfinished(driver: Driver, *, is_too_large: bool = False) -> str:
    paths, options = counted(count_of("path", driver.rounds), "path", "paths"), driver.options
    if options.sample:
        return f"no failure showed on {options.sample:,} random paths and the extreme ones, but a sample proves nothing"
    if is_too_large or not driver.is_walked:
        return (
            f"{paths} are too many to walk (the limit, --max-paths, is {options.most_paths:,} after merging); "
            "--sample N looks for a failure on N of them"
        )
    return "floats could not settle it, and exact arithmetic reached its limit; --arithmetic exact goes further"
