"""Deciding several claims on one instance, by the cheapest means that settle each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod

from exp4_exact import Real
from exp4_exact.writing.decimals import is_tight
from proofs_numeric.checker.driver import Driver
from proofs_numeric.checker.options import DIGITS, Options
from proofs_numeric.checker.report import Result
from proofs_numeric.checker.running_sums import Totals
from proofs_numeric.checker.verdicts import TracedClaim
from proofs_numeric.claims.claim import Claim, Statement
from proofs_numeric.claims.rounds import Rounds
from proofs_numeric.claims.scopes import Game

# Simplifying one entry of advice in one round takes about as long as it saves on so many paths.
PATHS_WORTH_AN_ENTRY = 1000


@dataclass(frozen=True)
class Decided:
    results: Mapping[Claim, Result]
    regret: Real
    driver: Driver


def decided(statements: Mapping[Claim, Sequence[Statement]], rounds: Rounds, options: Options) -> Decided:
    """Floats go first, on the formulas as they were written. Algebra is spent only on what they leave open."""
    results: dict[Claim, Result] = {}
    regret, value = Game(rounds).regret.node, None
    for totals, settings in _attempts(rounds, options):
        traced = [
            TracedClaim(claim, each, totals, settings) for claim, each in statements.items() if claim not in results
        ]
        formulas = [node for each in traced for node in each.formulas] + [regret] * (value is None)
        driver = Driver(totals, [slack_set for each in traced for slack_set in each.slack_sets], formulas, settings)
        is_last = settings is options
        if driver.unproved_premise and not is_last:
            continue
        found = {each.claim: each.result(driver) for each in traced}
        results |= {c: result for c, result in found.items() if is_last or _is_settled(c, result, options.digits)}
        if value is None:
            (enclosed,), _ = driver.enclose([regret], lambda values: is_tight(values[0], options.digits))
            value = enclosed if is_last or is_tight(enclosed, options.digits) else None
        if value is not None and len(results) == len(statements):
            return Decided(results, value, driver)
    raise AssertionError("the last attempt keeps every result")


def _attempts(rounds: Rounds, options: Options) -> Iterator[tuple[Totals, Options]]:
    """A tiny instance goes straight to algebra, which costs it nothing and gives it exact fractions."""
    entries, paths = rounds.n * rounds.rule.k * rounds.rule.M, prod(len(history.steps) for history in rounds)
    may_use_floats = options.arithmetic == "batch" and options.digits <= DIGITS
    is_worthwhile = entries > options.limits.always_simplified and paths <= PATHS_WORTH_AN_ENTRY * entries
    if may_use_floats and is_worthwhile and paths <= options.most_paths:
        yield Totals(rounds.as_written()), replace(options, limits=replace(options.limits, after_floats=0))
    yield Totals(rounds), options


def _is_settled(claim: Claim, result: Result, digits: int) -> bool:
    has_its_slack = not claim.slack or (result.slack is not None and is_tight(result.slack, digits))
    return result.verdict != "undecided" and has_its_slack
