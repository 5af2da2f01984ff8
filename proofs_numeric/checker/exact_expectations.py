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
from exp4_exact.arithmetic.precision import ladder
from exp4_exact.writing.decimals import is_tight
from proofs_numeric.checker.float_walk import block_of, walk_below
from proofs_numeric.checker.limits import Effort
from proofs_numeric.checker.merging import START, Key, Keys
from proofs_numeric.checker.options import Options
from proofs_numeric.checker.running_sums import Expectation
from proofs_numeric.checker.transition import CompiledLevel, Transition, WalkState
from proofs_numeric.claims.rounds import Rounds

SPARE_DIGITS = 8  # Millions of cuts, each this much below the tolerance, still stay within it.


def enclose_exactly(
    rounds: Rounds, expectations: Sequence[Expectation], digits: int, effort: Effort, options: Options
) -> list[Real]:
    """To `digits` if the effort allows, and truly in any case.

    Unless the options forbid floats, a tree that grows too wide is finished in batches. Rounding errors
    grow from round to round, so an exact start leaves them much less room.
    """
    transition, histories = Transition(rounds, {}, expectations), effort.histories
    values: list[Real] = [UNKNOWN] * len(expectations)
    for exact in ladder(digits):
        found, used = _walk(transition, digits, exact, replace(effort, histories=histories), options)
        values, histories = list(map(exact.intersect, values, found)), histories - used
        if histories <= 0 or all(is_tight(value, digits) for value in values):
            break
    return values


def _walk(
    transition: Transition, digits: int, exact: Exact, effort: Effort, options: Options
) -> tuple[list[Real], int]:
    """The values, and how many histories were entered."""
    totals = [exact.constant(each.offset) for each in transition.expectations]
    to_come = [each.still_to_come(exact) for each in transition.expectations]
    stage, keys, used = cache(lambda t: CompiledLevel(transition[t], exact)), Keys(transition.depth), 0
    waiting = [(1, {START: transition.start(exact)})]
    while waiting:
        t, states = waiting.pop()
        following: dict[Key, WalkState[Real]] = {}
        for key, state in states.items():
            charges = [exact.mul(state.probability, rest[t - 1]) for rest in to_come]
            if used >= effort.histories or all(is_tight(charge, digits + SPARE_DIGITS) for charge in charges):
                totals = list(map(exact.add, totals, charges))
                continue
            effort.progress(f"Enclosing expectations at {exact.bits} bits", (used := used + 1) / effort.histories)
            outcome = stage(t)(state)
            for index, share in outcome.shares.items():
                totals[index] = exact.add(totals[index], share)
            for child_key, child in zip(keys.after([key], transition.moves(t)), outcome.children, strict=True):
                if twin := following.get(child_key):
                    child = twin._replace(probability=exact.add(twin.probability, child.probability))
                following[child_key] = child
        if len(following) > effort.widest:
            used, most = effort.histories, options.most_paths
            is_walkable = len(following) * transition.leaves_below(t + 1, most) <= most
            if options.arithmetic == "batch" and is_walkable and not waiting:
                rest = walk_below(transition, block_of(t + 1, list(following.values())), options).means
                return [exact.add(total, rest.get(index, Fraction(0))) for index, total in enumerate(totals)], used
        entries = iter(following.items())
        while part := dict(islice(entries, options.limits.at_once)):
            waiting.append((t + 1, part))
    return totals, used
