"""Expectations in exact arithmetic, merging equal histories and cutting negligible ones.

A history that is cut is charged its probability times the range of all that is still to come. That
range is unbounded unless the quantity is, so only a bounded quantity is ever cut short for free.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import islice

from exp4_exact.arithmetic.enclosure import UNKNOWN, Real
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.writing.decimals import is_tight
from proofs_numeric.checker.float_walk import block_of, walk_below
from proofs_numeric.checker.limits import Effort, precisions
from proofs_numeric.checker.merging import START, Key, Keys
from proofs_numeric.checker.options import MOST_PATHS
from proofs_numeric.checker.running_sums import Expectation
from proofs_numeric.checker.transition import CompiledLevel, Transition
from proofs_numeric.claims.rounds import Rounds
from proofs_numeric.workers import Workers

AT_ONCE = 4096  # Histories of a round.
SPARE_DIGITS = 8  # Millions of cuts, each this much below the tolerance, still stay within it.


def enclose_exactly(
    rounds: Rounds, expectations: Sequence[Expectation], digits: int, effort: Effort, floats: Workers | None
) -> list[Real]:
    """To `digits` if the effort allows, and truly in any case.

    With `floats`, a tree that grows too wide is finished in batches. Rounding errors grow from round
    to round, so an exact start leaves them much less room.
    """
    transition, histories = Transition(rounds, {}, expectations), effort.histories
    values: list[Real] = [UNKNOWN] * len(expectations)
    for exact in precisions(digits):
        found, used = _walk(transition, digits, exact, replace(effort, histories=histories), floats)
        values, histories = list(map(exact.intersect, values, found)), histories - used
        if histories <= 0 or all(is_tight(value, digits) for value in values):
            break
    return values


def _walk(
    transition: Transition, digits: int, exact: Exact, effort: Effort, floats: Workers | None
) -> tuple[list[Real], int]:
    totals = [exact.constant(each.offset) for each in transition.expectations]
    to_come = [each.still_to_come(exact) for each in transition.expectations]
    stage, keys, used = cache(lambda t: CompiledLevel(transition[t], exact)), Keys(transition.depth), 0
    waiting = [(1, {START: transition.start(exact)})]
    while waiting:
        t, states = waiting.pop()
        following: dict[Key, list[Real]] = {}
        for key, state in states.items():
            charges = [exact.mul(state[-1], rest[t - 1]) for rest in to_come]
            if used >= effort.histories or all(is_tight(charge, digits + SPARE_DIGITS) for charge in charges):
                totals = list(map(exact.add, totals, charges))
                continue
            effort.progress(f"Enclosing expectations at {exact.bits} bits", (used := used + 1) / effort.histories)
            outcome = stage(t)(state)
            for index, share in outcome.shares.items():
                totals[index] = exact.add(totals[index], share)
            moves = [branch.move for branch in transition[t].branches]
            for child_key, child in zip(keys.after([key], moves), outcome.children, strict=True):
                if (twin := following.setdefault(child_key, child)) is not child:
                    twin[-1] = exact.add(twin[-1], child[-1])
        if len(following) > effort.widest:
            used = effort.histories
            if floats and not waiting and len(following) * transition.leaves_below(t + 1, MOST_PATHS) <= MOST_PATHS:
                rest = walk_below(transition, block_of(t + 1, list(following.values())), floats, effort.progress).means
                return [exact.add(total, rest.get(index, Fraction(0))) for index, total in enumerate(totals)], used
        entries = iter(following.items())
        while part := dict(islice(entries, AT_ONCE)):
            waiting.append((t + 1, part))
    return totals, used
