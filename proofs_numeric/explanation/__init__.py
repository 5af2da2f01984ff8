"""Teaching: the regret proof on one instance, a user's claims worked through, and a certificate as a written proof.

The modules here decide what is said, as `blocks`. Those in `views` decide how it looks.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, overload

from exp4_exact import Exp4, InputError, Instance, lecture
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import sign_of
from exp4_exact.config import algorithm_or_default
from exp4_exact.progress import Progress, silent
from proofs_numeric.catalogue import Wanted, resolved
from proofs_numeric.checker import check, checked
from proofs_numeric.checker.options import DIGITS, Options, require_checkable
from proofs_numeric.checker.statements import TracedInstance
from proofs_numeric.lemmas import LEMMAS

if TYPE_CHECKING:
    from proofs_numeric.explanation.walkthrough import ClaimsExplanation, Explanation, WrittenProof
    from proofs_numeric.prover.proof import Proof

OWN_CLAIMS = "explain --claims shows your own claims about it"


class _Settings(TypedDict, total=False):
    algorithm: Exp4 | None
    actions: Sequence[int] | None
    digits: int
    jobs: int | None
    progress: Progress


@overload
def explain(instance: Instance | None = None, claims: None = None, **options: Unpack[_Settings]) -> Explanation: ...
@overload
def explain(
    instance: Instance | None, claims: Wanted | Iterable[Wanted], **options: Unpack[_Settings]
) -> ClaimsExplanation: ...
def explain(
    instance: Instance | None = None,
    claims: Wanted | Iterable[Wanted] | None = None,
    *,
    algorithm: Exp4 | None = None,
    actions: Sequence[int] | None = None,
    digits: int = DIGITS,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Explanation | ClaimsExplanation:
    """Give each line of the proof its value, to 10^−digits × max(1, |value|). With `actions`, also work that path.

    Under a variant of Exp4 the lines are the same, and the explanation shows which assumption of which step fails.
    With `claims`, those are explained in the place of the proof, each at its tightest or failing case.
    """
    from proofs_numeric.explanation.walkthrough import ClaimsExplanation

    options: dict[str, Any] = {"digits": digits, "jobs": jobs, "progress": progress}
    if claims is None:
        return _lecture(lecture() if instance is None else instance, algorithm_or_default(algorithm), actions, options)
    if actions is not None:
        raise InputError("actions: with claims, the path that is worked is each claim's tightest or failing one")
    instance, chosen, algorithm = resolved(instance, claims, algorithm)
    report = check(instance, chosen, algorithm=algorithm, **options)
    return ClaimsExplanation(report, tuple(chosen), algorithm.rule_for(instance))


def explain_proof(proof: Proof) -> WrittenProof:
    """Write out what `prove` has proved, as numbered lines and chains of inequalities."""
    from proofs_numeric.explanation.walkthrough import WrittenProof

    if getattr(proof, "certificate", None) is None:
        raise InputError("there is no proof to explain: pass a result of prove(…) in which some claim holds")
    return WrittenProof(proof)


def _lecture(
    instance: Instance, algorithm: Exp4, actions: Sequence[int] | None, options: dict[str, Any]
) -> Explanation:
    from proofs_numeric.explanation.calculus_facts import facts
    from proofs_numeric.explanation.chain_values import links
    from proofs_numeric.explanation.proof_steps import ASSUMED_CLAIMS
    from proofs_numeric.explanation.walkthrough import Explanation

    algorithm = algorithm.for_instance(instance)
    if (rule := algorithm.rule_for(require_checkable(instance))).is_schedule:
        raise InputError(f"eta: the proof is for a constant rate, such as a number or tuned; {OWN_CLAIMS}")
    run = None if actions is None else algorithm.run(instance, actions=actions)
    traced = TracedInstance(instance, algorithm, Options.read(options))
    rounds = traced.rounds
    if not all(rounds.inputs(t).Q for t in range(1, instance.n + 1)) and not rule.keeps_weights_positive:
        raise InputError(f"variant: the proof needs weights that are positive and normalised; {OWN_CLAIMS}")
    assumed = ASSUMED_CLAIMS if rule.variant.departs & {"mixing", "estimator", "bonus"} else ()
    report = checked(traced, [*LEMMAS, *assumed])
    if sign_of(report.regret) & signs.UNDEFINED:
        raise InputError("variant: its P is not a distribution or its estimates are not finite; check shows where")
    if "mixing" in rule.variant.departs and rounds.has_gaps:
        raise InputError(f"variant: the proof needs each round's support to be the same at every history; {OWN_CLAIMS}")
    chain = links(report, traced)
    of_the_lemmas = replace(report, claims={lemma.name: report.claims[lemma.name] for lemma in LEMMAS})
    return Explanation(algorithm, rounds, of_the_lemmas, chain, facts(), run)
