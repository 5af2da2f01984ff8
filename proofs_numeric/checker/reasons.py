"""Why a claim is undecided, or holds for a dull reason, and what to try."""

from exp4_exact import Instance
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Real, sign_of
from exp4_exact.writing.decimals import counted, is_tight, written
from proofs_numeric.checker.empty_bounds import greatest_regret
from proofs_numeric.checker.escalation import Conclusion
from proofs_numeric.checker.report import Witness
from proofs_numeric.checker.shared_walk import SharedWalk
from proofs_numeric.checker.slack_requirement import Case
from proofs_numeric.claims.claim import Claim

GREATEST_ORDINARY_EXPONENT = 9  # A slack that is wider than 10 to this power comes from towers.


def of_emptiness(name: str, instance: Instance) -> str:
    greatest = written(greatest_regret(instance), 6)
    return f"{name} is empty here: it would hold for any learner, and no regret on this instance can exceed {greatest}."


def of_premise(premise: Conclusion) -> str:
    case = premise.witness if premise.fails else premise.doubt or premise.witness
    statement = premise.slack_set.sites[case.site if case else 0].statement
    how = "is false" if premise.fails else "could not be proved"
    return f"it rests on “{statement.part}”, which {how}" + (f" in round {statement.t}" if case else "")


def of_case(case: Case, witness: Witness) -> str:
    if case.is_certain:
        return of_slack(case.value, witness)
    return (
        f"it may fail at {witness.place}, where an action's probability may be exactly 0; move the threshold a little"
    )


def of_slack(slack: Real, witness: Witness) -> str:
    if sign_of(slack) & signs.UNDEFINED:
        certainty = "is" if sign_of(slack) == signs.UNDEFINED else "may be"
        return f"at {witness.place} it {certainty} undefined; look for x/0, or a log or root outside its domain"
    if is_tight(slack, 1):
        margin = "abs(lhs - rhs) <= 1e-9" if witness.relation == "==" else "a small margin"
        return (
            f"at {witness.place} the slack is {written(slack, 3)}, which may be a tie that algebra does not show; "
            f"try it with {margin}"
        )
    if is_tight(slack, -GREATEST_ORDINARY_EXPONENT):
        return f"at {witness.place} a condition may be an exact tie that algebra does not show; move it a little"
    return f"at {witness.place} the two sides are too large to compare; try fewer rounds or a smaller η"


def of_effort(walk: SharedWalk, claim: Claim) -> str:
    options = walk.options
    if walk.is_walked:
        if options.arithmetic == "exact":
            return "exact arithmetic reached its limit, or a condition is an exact tie; try fewer rounds, or a margin"
        return "floats could not settle it, and exact arithmetic reached its limit; --arithmetic exact goes further"
    if options.sample and claim.scope != "instance":
        return f"no failure showed on {options.sample:,} random paths and the extreme ones, but a sample proves nothing"
    return too_many_paths(walk, claim)


def too_many_paths(walk: SharedWalk, claim: Claim) -> str:
    """A sample shows single paths, so it cannot refute a claim about expectations."""
    paths, limit = walk.counts["path"], walk.options.most_paths
    advice = "--sample N looks for a failure on N of them"
    if claim.scope == "instance":
        advice = "`prove` may settle it for every horizon"
    subject = "the paths" if paths is None else counted(paths, "path", "paths")
    return f"{subject} are too many to walk (the limit, --max-paths, is {limit:,} after merging); {advice}"
