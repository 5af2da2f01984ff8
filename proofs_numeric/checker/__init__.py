"""The checker: deciding claims on every path of an instance.

`goals` turns a claim into slacks, and `transition` lays them out round by round. `float_walk` encloses
them on every path in floats, and `escalation` takes what is still open to exact ranges and exact
arithmetic. Each witness is then confirmed by a `replay`.
"""

from collections.abc import Callable, Iterable
from typing import Any

from exp4_exact import Exp4, InputError, Instance, Real
from exp4_exact.config import algorithm_or_default
from exp4_exact.description import Description
from exp4_exact.writing.decimals import is_tight
from proofs_numeric.catalogue import Wanted, posed
from proofs_numeric.checker.driver import Driver
from proofs_numeric.checker.merging import shape_of
from proofs_numeric.checker.options import Options
from proofs_numeric.checker.report import Report, Result, Witness
from proofs_numeric.checker.running_sums import Totals
from proofs_numeric.checker.transition import Transition
from proofs_numeric.checker.verdicts import TracedClaim, count_of
from proofs_numeric.claims.rounds import Rounds, as_numbers, nodes_of
from proofs_numeric.claims.scopes import Game, Mean, NeedsConstantRate, require_only
from proofs_numeric.lemmas import LEMMAS
from proofs_numeric.user_code import blamed_on_user

__all__ = ["TOO_MANY_PATHS", "Options", "Report", "Result", "Witness", "check", "enclose"]

MOST_ENTRIES, MOST_TERMS_ON_A_CHANCE = 2_000_000, 1000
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
    (instance, chosen, algorithm), settings = posed(instance, claims, algorithm), Options.read(options)
    totals, questions, notes = _traced(instance, algorithm, settings), {}, list(instance.notes)
    if is_far_too_large := _is_far_too_large(totals.rounds, settings):
        settings.progress(TOO_MANY_PATHS, 0)
    for claim in chosen:
        settings.progress(f"Tracing {claim.name}", 0)
        try:
            questions[claim.name] = TracedClaim(claim, totals, settings, is_far_too_large)
        except NeedsConstantRate as error:
            notes.append(f"{claim.name} is left out: {error}.")
    if not questions:
        raise InputError(f"there is nothing to check. {' '.join(notes)}".strip())

    regret = Game(totals.rounds).regret.node
    slack_sets = [slack_set for question in questions.values() for slack_set in question.slack_sets]
    formulas = [regret, *(node for question in questions.values() for node in question.formulas)]
    driver = Driver(totals, slack_sets, formulas, settings)
    results = {name: question.result(driver) for name, question in questions.items()}
    (value,), _ = driver.enclose([regret], lambda values: is_tight(values[0], settings.digits))
    description = Description.of(totals.rounds.rule, settings.digits)
    return Report(instance, description, count_of("path", totals.rounds), value, results, settings.digits, tuple(notes))


def enclose(
    quantities: Callable[[Game], Any], instance: Instance, *, algorithm: Exp4 | None = None, **options: Any
) -> tuple[Real, ...]:
    """The values of expectations, such as `lambda game: [game.regret]`. They are wide if the paths are too many."""
    settings = Options.read(options)
    totals = _traced(instance, algorithm, settings)
    with blamed_on_user("the quantities"):
        nodes = nodes_of(as_numbers(quantities(Game(totals.rounds))))
        require_only(Mean, nodes)
    driver = Driver(totals, [], nodes, settings)
    return tuple(driver.enclose(nodes, lambda values: all(is_tight(value, settings.digits) for value in values))[0])


def _traced(instance: Instance, algorithm: Exp4 | None, settings: Options) -> Totals:
    algorithm = algorithm_or_default(algorithm).for_instance(instance)
    if instance.n * instance.k * instance.M > MOST_ENTRIES:
        raise InputError(f"the instance is too large to check: n × k × M may be at most {MOST_ENTRIES:,}")
    with blamed_on_user("the algorithm"):
        rounds = Rounds.of(algorithm.rule(instance.n, instance.k, instance.M), instance)
        for t, _ in enumerate(rounds):
            settings.progress("Tracing the rounds", t / instance.n)
        rounds.refuse_memory_in_algorithm()
    return Totals(rounds)


def _is_far_too_large(rounds: Rounds, settings: Options) -> bool:
    """Then a claim about paths is not even traced: the chance that ranges settle it is not worth the wait."""
    if settings.sample or sum(len(history.supported) for history in rounds) * rounds.rule.M <= MOST_TERMS_ON_A_CHANCE:
        return False
    return shape_of(Transition(rounds, {}, depth=rounds.n), settings.most_paths) is None
