"""Noticing that a claim about the regret holds only because its bound is out of any learner's reach."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce

from exp4_exact import Enclosure, Instance
from exp4_exact.arithmetic.enclosure import UNKNOWN, Real
from exp4_exact.arithmetic.graph import GRAPH, ROUGH, literal
from exp4_exact.arithmetic.node import Node, evaluate, variables
from proofs_numeric.checker.slacks import requirement_of, slacks
from proofs_numeric.claims.claim import Statement
from proofs_numeric.claims.path_variables import Mean, Sum
from proofs_numeric.claims.rounds import Rounds


def greatest_regret(instance: Instance) -> Fraction:
    """That of a learner which plays a worst action in every round."""
    rounds = list(zip(instance.advice, instance.rewards, strict=True))
    best = max(sum(e * x_i for E, x in rounds for e, x_i in zip(E[m], x, strict=True)) for m in range(instance.M))
    return best - sum(map(min, instance.rewards), Fraction(0))


def is_empty(statements: Sequence[Statement], rounds: Rounds, value_of: Callable[[Node], Real]) -> bool:
    """Whether they speak of the rewards earned, and would hold whichever actions had earned them.

    Any other expectation keeps the value that `value_of` gives it.
    """
    known: dict[Node, Real] = {}
    sides = [slack for statement in statements for slack in slacks(statement.relation)]
    means = [node for node in variables(*sides) if isinstance(node.label, Mean)]
    for node in variables(*sides, *(mean.label.quantity for mean in means)):
        if isinstance(node.label, Sum) and (earned := _under_any_play(node.label, rounds)) is not None:
            known[node] = earned
    free = [mean for mean in means if known.keys() >= set(variables(mean.label.quantity))]
    if not free and known.keys().isdisjoint(variables(*sides)):
        return False
    known |= {mean: evaluate(mean.label.quantity, ROUGH, known) if mean in free else value_of(mean) for mean in means}
    for node in set(variables(*sides)) - known.keys():
        known[node] = Enclosure(UNKNOWN.low, UNKNOWN.high, node.sign)
    return all(
        requirement_of(statement.relation.kind, None).is_met(evaluate(slack, ROUGH, known))
        for statement in statements
        for slack in slacks(statement.relation)
    )


def _under_any_play(total: Sum, rounds: Rounds) -> Real | None:
    """The range of a sum whose term is a constant of the round plus or minus the reward. None for any other sum."""
    if not all(term.rational is not None for row in total.terms for term in row):
        return None
    ranges: list[Real] = []
    for direction in (1, -1):
        low = high = Fraction(0)
        for terms, history in zip(total.terms, rounds, strict=True):
            rewards = [direction * reward.node.label for reward in history.x]
            rest = {GRAPH.sub(term, literal(rewards[step.A])) for term, step in zip(terms, history.steps, strict=True)}
            if len(rest) > 1:
                break
            constant = rest.pop().label
            low, high = low + constant + min(rewards), high + constant + max(rewards)
        else:
            ranges += [low, high]
    return reduce(ROUGH.hull, ranges) if ranges else None
