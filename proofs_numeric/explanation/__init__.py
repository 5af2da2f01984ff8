"""The proof of Exp4's regret bound, walked through on one instance with certified numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from exp4_exact import Exp4, InputError, Instance, lecture
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import sign_of
from exp4_exact.config import algorithm_or_default
from exp4_exact.progress import Progress, silent
from proofs_numeric.checker import check
from proofs_numeric.checker.options import DIGITS, require_checkable
from proofs_numeric.claims.rounds import Rounds

if TYPE_CHECKING:
    from proofs_numeric.explanation.walkthrough import Explanation


def explain(
    instance: Instance | None = None,
    *,
    algorithm: Exp4 | None = None,
    actions: Sequence[int] | None = None,
    digits: int = DIGITS,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Explanation:
    """Give each line of the proof its value, to 10^−digits × max(1, |value|). With `actions`, also work that path.

    Under a variant of Exp4 the lines are the same, and the explanation shows which step fails.
    """
    from proofs_numeric.explanation.calculus_facts import facts
    from proofs_numeric.explanation.chain_values import links
    from proofs_numeric.explanation.walkthrough import Explanation
    from proofs_numeric.explanation.worked_path import work

    instance = lecture() if instance is None else instance
    algorithm = algorithm_or_default(algorithm).for_instance(instance)
    if (rule := algorithm.rule_for(require_checkable(instance))).is_schedule:
        raise InputError("eta: the proof is for a constant rate; give a number or tuned")
    if not rule.keeps_weights_positive or rule.prior is not None or rule.discount is not None:
        raise InputError("variant: the proof is for exp4's own weights: no prior, share, discount, update or normalise")
    worked = None if actions is None else work(instance, algorithm, actions)
    report = check(instance, algorithm=algorithm, digits=digits, jobs=jobs, progress=progress)
    if sign_of(report.regret) & signs.UNDEFINED:
        raise InputError("variant: its P is not a distribution or its estimates are not finite; check shows where")
    if "mixing" in algorithm.parts and Rounds.of(rule, instance).has_gaps:
        raise InputError("variant: the proof needs each round's support to be the same at every history")
    chain = links(report, algorithm, jobs=jobs, progress=progress)
    return Explanation(algorithm, report, chain, facts(), worked)
