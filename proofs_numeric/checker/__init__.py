"""The checker: deciding claims on every path of an instance.

`slacks` turns a claim into slacks, and `transition` lays them out round by round. `float_walk` encloses
them on every path in floats, and `escalation` takes what is still open to exact ranges and exact
arithmetic. Each witness is then replayed, and put to the second opinion.
"""

from collections.abc import Callable, Iterable
from typing import Any

from exp4_exact import Exp4, Instance, Real
from exp4_exact.config import algorithm_or_default
from exp4_exact.description import Description
from exp4_exact.formula.shapes import as_numbers, nodes_of
from exp4_exact.user_code import blamed_on_user
from exp4_exact.writing.decimals import is_tight
from proofs_numeric.catalogue import Wanted, resolved
from proofs_numeric.checker import reasons
from proofs_numeric.checker.confirmation import confirmed
from proofs_numeric.checker.deciding import decided
from proofs_numeric.checker.driver import Driver
from proofs_numeric.checker.merging import shape_of
from proofs_numeric.checker.options import Options, require_checkable
from proofs_numeric.checker.report import Report, Result, Witness
from proofs_numeric.checker.running_sums import Totals
from proofs_numeric.checker.slacks import is_evident
from proofs_numeric.checker.transition import Transition
from proofs_numeric.claims.claim import Claim, Statement
from proofs_numeric.claims.rounds import Rounds
from proofs_numeric.claims.scopes import Game, NeedsConstantRate
from proofs_numeric.lemmas import LEMMAS

__all__ = ["TOO_MANY_PATHS", "Options", "Report", "Result", "Witness", "check", "enclose"]

MOST_TERMS_WITHOUT_A_WALK = 1000  # With more, ranges alone are unlikely to settle a claim about paths, and are slow.
TOO_MANY_PATHS = "There are too many paths to walk. Proving what algebra can, round by round."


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
    (instance, chosen, algorithm), settings = resolved(instance, claims, algorithm), Options.read(options)
    rule = algorithm.rule_for(require_checkable(instance))
    rounds, notes = _traced(Rounds.of(rule, instance), settings), list(instance.notes)
    if is_far_too_large := _is_far_too_large(rounds, settings):
        settings.progress(TOO_MANY_PATHS, 0)
    statements: dict[Claim, list[Statement]] = {}
    left_out: dict[Claim, str] = {}
    for claim in chosen:
        try:
            if claim.scope != "path" or not is_far_too_large:
                statements[claim] = _statements(claim, rounds, settings)
        except NeedsConstantRate as error:
            left_out[claim] = str(error)
    if claims is LEMMAS:  # Nobody asked for these by name, so those that do not apply are no failure to decide.
        notes += [f"{claim.name} is left out: {reason}." for claim, reason in left_out.items()]
        chosen = [claim for claim in chosen if claim not in left_out]
    found = decided(statements, rounds, settings)
    counts = found.driver.counts

    def undecided(claim: Claim) -> Result:
        reason = left_out.get(claim) or reasons.too_many_paths(found.driver, claim)
        return Result(claim.summary, "undecided", claim.scope, counts[claim.scope], (), None, None, reason)

    results = {claim.name: found.results.get(claim) or undecided(claim) for claim in chosen}
    notes += [reasons.of_emptiness(name, instance) for name, result in results.items() if result.is_empty]
    description = Description.of(rule, settings.digits, instance.advice[0])
    report = Report(instance, description, counts["path"], found.regret, results, settings.digits, tuple(notes))
    return confirmed(report, chosen, rule, settings)


def enclose(
    quantities: Callable[[Game], Any], instance: Instance, *, algorithm: Exp4 | None = None, **options: Any
) -> tuple[Real, ...]:
    """The values of expectations, such as `lambda game: [game.regret]`. They are wide if the paths are too many."""
    settings, rule = Options.read(options), algorithm_or_default(algorithm).rule_for(require_checkable(instance))
    totals = Totals(_traced(Rounds.of(rule, instance), settings))
    nodes = nodes_of(totals.rounds.tracer.traced(quantities, as_numbers)(Game(totals.rounds)))
    driver = Driver(totals, [], nodes, settings)
    values, _ = driver.enclose(nodes, lambda values: all(is_tight(value, settings.digits) for value in values))
    if settings.confirm:
        from proofs_numeric.second_opinion import SecondOpinion

        SecondOpinion(rule, instance, driver.counts["path"]).on_expectations(quantities, values)
    return tuple(values)


def _traced(rounds: Rounds, settings: Options) -> Rounds:
    with blamed_on_user("the algorithm"):
        for t, history in enumerate(rounds):
            settings.progress("Tracing the rounds", t / rounds.n)
            for step in history.steps:
                rounds.after(step)
    return rounds


def _statements(claim: Claim, rounds: Rounds, settings: Options) -> list[Statement]:
    """Where no slack is sought, those that are evident are dropped at once: there can be millions."""
    found = []
    for statement in claim.statements(rounds):
        settings.progress(f"Tracing {claim.name}", ((statement.t or 1) - 1) / rounds.n)
        if claim.slack or claim.scope in ("path", "instance") or not is_evident(statement):
            found.append(statement)
    return found


def _is_far_too_large(rounds: Rounds, settings: Options) -> bool:
    """Then a claim about paths is not even traced: the chance that ranges settle it is not worth the wait."""
    if settings.sample or sum(len(history.steps) for history in rounds) * rounds.rule.M <= MOST_TERMS_WITHOUT_A_WALK:
        return False
    return shape_of(Transition(rounds, {}, depth=rounds.n), settings.most_paths, settings.limits) is None
