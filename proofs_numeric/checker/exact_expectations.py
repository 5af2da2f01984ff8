"""Expectations in exact arithmetic, merging equal histories and cutting negligible ones.

A history that is cut is charged its probability times the range of all that is still to come. That
range is unbounded unless the quantity is, so only a bounded quantity is ever cut short for free.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import islice, takewhile

from exp4_exact.arithmetic.enclosure import UNKNOWN, Real
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.node import ordered
from exp4_exact.arithmetic.precision import ladder
from exp4_exact.writing.decimals import is_tight
from proofs_numeric.checker.float_walk import block_of, walk_below
from proofs_numeric.checker.limits import Effort
from proofs_numeric.checker.merging import START, Key, Keys, shape_of
from proofs_numeric.checker.options import Options
from proofs_numeric.checker.running_sums import Expectation
from proofs_numeric.checker.transition import CompiledLevel, Level, Transition, WalkState
from proofs_numeric.claims.rounds import Rounds

SPARE_DIGITS = 8  # Millions of cuts, each this much below the tolerance, still stay within it.
FLOAT_DIGITS = 12  # More than these are beyond floats, however exact their start.
MOST_NUMBERS_HELD = 2**16  # In the states that Arb hands on to the floats: about 25 MB.
RUNGS_IN_ARB = 2  # What is still wide at twice the bits is a tower.


def enclose_exactly(
    rounds: Rounds, expectations: Sequence[Expectation], digits: int, effort: Effort, options: Options
) -> list[Real]:
    """To `digits` if the effort allows, and truly in any case.

    Unless the options ask for exact arithmetic alone, Arb is tried first, and a tree that is too wide for
    either is finished in floats. Their errors grow from round to round, so a sharp start leaves them much less room.
    """
    transition, histories = Transition(rounds, {}, expectations), effort.histories
    if options.arithmetic == "batch" and (found := _in_arb(transition, digits, options)):
        return found
    values: list[Real] = [UNKNOWN] * len(expectations)
    for exact in ladder(digits):
        found, used = _walk(transition, digits, exact, replace(effort, histories=histories), options)
        values, histories = list(map(exact.intersect, values, found)), histories - used
        if histories <= 0 or all(is_tight(value, digits) for value in values):
            break
    return values


def _in_arb(transition: Transition, digits: int, options: Options) -> list[Real] | None:
    """None on towers, on a tree that is tiny or too large, and where fractions may give the very value."""
    limits = options.limits
    shape = shape_of(transition, options.most_paths, limits) if transition.depth else None
    if not shape or shape.leaves < limits.worth_arb:
        return None
    if all(_has_rational_chances(transition[t]) for t in range(1, transition.depth + 1)):
        return None
    from proofs_numeric.checker.arb_walk import enclose_in_arb, sharp_start

    precisions = ladder(digits)[:RUNGS_IN_ARB]
    if shape.leaves <= (limits.arb_leaves_on_request if options.digits > FLOAT_DIGITS else limits.arb_leaves):
        return next(
            filter(None, (enclose_in_arb(transition, shape, digits, each, options) for each in precisions)), None
        )
    widest = min(2 * limits.in_one_round, MOST_NUMBERS_HELD // len(transition[1].state.flat()))
    head, exact = list(takewhile(lambda targets: max(targets) < widest, shape.head)), precisions[0]
    sums, states = sharp_start(transition, head, exact)
    is_sharp = all(is_tight(value, digits + SPARE_DIGITS) for state in states for value in [*sums, *state.flat()])
    if not is_sharp or any(exact.at_most(state.probability, Fraction(1, 10**digits)) for state in states):
        return None  # Where histories are negligible, cutting them does better.
    totals = [exact.add(exact.constant(each.offset), x) for each, x in zip(transition.expectations, sums, strict=True)]
    return _finished_in_floats(transition, len(head) + 1, states, totals, exact, options)


def _finished_in_floats(
    transition: Transition, t: int, states: list[WalkState[Real]], totals: list[Real], exact: Exact, options: Options
) -> list[Real]:
    rest = walk_below(transition, block_of(t, states), options).means
    return [exact.add(total, rest[index]) for index, total in enumerate(totals)]


def _has_rational_chances(level: Level) -> bool:
    used = set(ordered([branch.state.probability for branch in level.branches], lambda _: False))
    updates = [node for branch in level.branches for node in branch.state.learner]
    for variables, formulas in ((level.Q, level.weights), (level.state.learner, updates)):
        used.update(() if used.isdisjoint(variables) else ordered(formulas, lambda _: False))
    return not any(node.op in ("exp", "log", "sqrt", "pow") for node in used)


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
                return _finished_in_floats(transition, t + 1, list(following.values()), totals, exact, options), used
        entries = iter(following.items())
        while part := dict(islice(entries, options.limits.at_once)):
            waiting.append((t + 1, part))
    return totals, used
