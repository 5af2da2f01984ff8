"""The checker: deciding claims on every path of an instance.

`slacks` turns a claim into slacks, and `transition` lays them out round by round. `float_walk` encloses
them on every path in floats, and `escalation` takes what is still open to exact ranges and exact
arithmetic. Each witness is then replayed, and put to the second opinion.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from exp4_exact import Exp4, Instance, Real
from exp4_exact.config import algorithm_or_default
from exp4_exact.description import Description
from proofs_numeric.catalogue import Wanted, resolved
from proofs_numeric.checker import reasons
from proofs_numeric.checker.cross_check import confirmed
from proofs_numeric.checker.deciding import decided, expectations
from proofs_numeric.checker.float_walk import WITHOUT_THE_EXTRA
from proofs_numeric.checker.options import Options
from proofs_numeric.checker.report import Report, Result, Witness
from proofs_numeric.checker.statements import TracedInstance
from proofs_numeric.claims.claim import Claim
from proofs_numeric.claims.path_and_game import Game, NeedsConstantRate
from proofs_numeric.lemmas import LEMMAS

__all__ = ["NOTICES", "Options", "Report", "Result", "Witness", "check", "checked", "enclose", "enclosed"]

TOO_MANY_PATHS = "There are too many paths to walk. Proving what algebra can, round by round."
NOTICES = (TOO_MANY_PATHS, WITHOUT_THE_EXTRA)  # These go to `progress` as tasks do, but are meant to be read once.


def check(
    instance: Instance | None = None,
    claims: Wanted | Iterable[Wanted] = LEMMAS,
    *,
    algorithm: Exp4 | None = None,
    **options: Any,
) -> Report:
    """Decide each claim, given as itself or by name, on the instance. `Options` lists the options.

    Left out, the instance is `lecture()`, or the one that refutes a claim from the gallery.
    """
    instance, chosen, algorithm = resolved(instance, claims, algorithm)
    traced = TracedInstance(instance, algorithm, Options.read(options))
    return checked(traced, chosen, are_asked_for=claims is not LEMMAS)


def checked(traced: TracedInstance, chosen: Sequence[Claim], *, are_asked_for: bool = True) -> Report:
    """Unless the claims `are_asked_for`, one that does not apply is left out with a note, and is not undecided."""
    instance, settings, notes = traced.instance, traced.options, list(traced.instance.notes)
    if traced.is_far_too_large:
        settings.progress(TOO_MANY_PATHS, 0)
    remaining, left_out = {}, {}
    for claim in chosen:
        try:
            if claim.scope != "path" or not traced.is_far_too_large:
                remaining[claim] = traced.remaining(claim)
        except NeedsConstantRate as error:
            left_out[claim] = str(error)
    if not are_asked_for:
        notes += [f"{claim.name} is left out: {reason}." for claim, reason in left_out.items()]
        chosen = [claim for claim in chosen if claim not in left_out]
    found = decided(remaining, traced)
    counts = found.walk.counts

    def undecided(claim: Claim) -> Result:
        reason = left_out.get(claim) or reasons.too_many_paths(found.walk, claim)
        return Result(claim.summary, "undecided", claim.scope, counts[claim.scope], (), None, None, reason)

    results = {claim.name: found.results.get(claim) or undecided(claim) for claim in chosen}
    notes += [reasons.of_emptiness(name, instance) for name, result in results.items() if result.is_empty]
    description = Description.of(traced.rule, settings.digits, instance.advice[0])
    report = Report(instance, description, counts["path"], found.regret, results, settings.digits, tuple(notes))
    return confirmed(report, chosen, traced.rule, settings)


def enclose(
    quantities: Callable[[Game], Any], instance: Instance, *, algorithm: Exp4 | None = None, **options: Any
) -> tuple[Real, ...]:
    """The values of expectations, such as `lambda game: [game.regret]`. They are wide if the paths are too many."""
    return enclosed(TracedInstance(instance, algorithm_or_default(algorithm), Options.read(options)), quantities)


def enclosed(traced: TracedInstance, quantities: Callable[[Game], Any]) -> tuple[Real, ...]:
    values, walk = expectations(quantities, traced)
    if traced.options.confirm:
        from proofs_numeric.second_opinion import SecondOpinion

        SecondOpinion(traced.rule, traced.instance, walk.counts["path"]).on_expectations(quantities, values)
    return tuple(values)
