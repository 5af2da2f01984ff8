"""Deciding several claims on one instance, by the cheapest means that settle each."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from exp4_exact import Real
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.formula.number_or_vector import as_numbers, nodes_of
from exp4_exact.writing.decimals import is_tight
from proofs_numeric.checker.claim_result import TracedClaim
from proofs_numeric.checker.options import Options
from proofs_numeric.checker.prover_facts import ProverFacts
from proofs_numeric.checker.report import Result
from proofs_numeric.checker.running_sums import Totals
from proofs_numeric.checker.shared_walk import SharedWalk
from proofs_numeric.checker.slack_requirement import AT_LEAST_ZERO
from proofs_numeric.checker.statements import Remaining, TracedInstance
from proofs_numeric.claims.claim import Claim
from proofs_numeric.claims.path_and_game import Game

# Simplifying one entry of advice in one round takes about as long as it saves on so many paths.
PATHS_WORTH_AN_ENTRY = 1000


@dataclass(frozen=True)
class Decided:
    results: Mapping[Claim, Result]
    regret: Real
    walk: SharedWalk


def decided(claims: Mapping[Claim, Remaining], instance: TracedInstance) -> Decided:
    """Floats go first, on the formulas as they were written, and algebra is spent only on what they leave open.

    What is undecided after that is put to the prover.
    """
    options, results = instance.options, dict[Claim, Result]()
    regret, value = Game(instance.rounds).regret.node, None
    for totals, settings in attempts(instance):
        traced = [TracedClaim(c, each.statements, totals, settings) for c, each in claims.items() if c not in results]
        slack_sets = [slack_set for each in traced for slack_set in each.slack_sets]
        formulas = [node for each in traced for node in each.formulas] + [regret] * (value is None)
        walk, is_last = SharedWalk(totals, slack_sets, formulas, settings, instance.premises), settings is options
        if walk.unproved_premise and not is_last:
            continue
        found = {each.claim: each.result(walk) for each in traced}
        results |= {c: result for c, result in found.items() if is_last or _is_settled(c, result, options.digits)}
        if value is None:
            (enclosed,), _ = walk.enclose([regret], lambda values: is_tight(values[0], options.digits))
            value = enclosed if is_last or is_tight(enclosed, options.digits) else None
        if value is not None and len(results) == len(claims):
            break
    assert value is not None
    prover = ProverFacts(instance.algorithm, instance.rule.k, instance.rule.M, options.limits.prover_work)
    for claim, result in results.items():
        if claims[claim].is_partial and result.slack is not None:
            results[claim] = result = replace(result, slack=ROUGH.min(result.slack, AT_LEAST_ZERO))
        # Past --max-paths, a claim about paths is left to `prove`, which has a budget and a certificate.
        is_in_scope = walk.is_walked or claim.scope in ("history", "step")
        if result.verdict == "undecided" and is_in_scope and options.limits.prover_work:
            options.progress(f"Proving {claim.name}", 0)
            results[claim] = prover.as_last_resort(claim, claims[claim].count, result)
    return Decided(results, value, walk)


def expectations(quantities: Callable[[Game], Any], instance: TracedInstance) -> tuple[Sequence[Real], SharedWalk]:
    """Their values, by the same means in the same order, and the walk that gave them."""
    options, rounds = instance.options, instance.rounds
    nodes = nodes_of(rounds.tracer.traced(quantities, as_numbers)(Game(rounds)))

    def are_tight(values: Sequence[Real]) -> bool:
        return all(is_tight(value, options.digits) for value in values)

    for totals, settings in attempts(instance):
        walk, is_last = SharedWalk(totals, [], nodes, settings, instance.premises), settings is options
        if is_last or not walk.unproved_premise:
            values, _ = walk.enclose(nodes, are_tight)
            if are_tight(values):
                break
    return values, walk


def attempts(instance: TracedInstance) -> Iterator[tuple[Totals, Options]]:
    """A tiny instance goes straight to algebra, which costs it little and gives it exact fractions."""
    rounds, options = instance.rounds, instance.options
    entries, paths = rounds.n * rounds.rule.k * rounds.rule.M, rounds.sequence_count
    may_use_floats = options.arithmetic == "batch"
    if may_use_floats and not instance.is_tiny and paths <= min(PATHS_WORTH_AN_ENTRY * entries, options.most_paths):
        without_search = replace(options.limits, after_floats=0, on_request=0)
        yield Totals(rounds.as_written()), replace(options, limits=without_search)
    yield Totals(rounds), options


def _is_settled(claim: Claim, result: Result, digits: int) -> bool:
    has_its_slack = not claim.slack or (result.slack is not None and is_tight(result.slack, digits))
    return result.verdict != "undecided" and has_its_slack
