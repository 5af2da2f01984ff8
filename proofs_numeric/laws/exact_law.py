"""A law from the walk in exact arithmetic. No history is cut, since one of any probability may give an atom."""

from collections.abc import Hashable
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import numpy as np

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Enclosure, Real, sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.writing.decimals import is_tight
from proofs_numeric.checker.float_walk import block_of
from proofs_numeric.checker.limits import Effort
from proofs_numeric.checker.merging import START, Key, Keys
from proofs_numeric.checker.transition import CompiledLevel, Transition, WalkState
from proofs_numeric.checker.walk_summary import Block
from proofs_numeric.laws.atoms import ANY_PROBABILITY, SHARP_DIGITS, Atom, Groups
from proofs_numeric.laws.path_quantity import PathQuantity


class MergedHistory(NamedTuple):
    """A state, and one of the sequences of actions that lead to it."""

    state: WalkState[Real]
    path: tuple[int, ...]


def exact_law(quantity: PathQuantity, exact: Exact, effort: Effort) -> Groups | None:
    """None if it would take more than the effort."""
    t, histories = _walked(quantity.transition, exact, effort)
    if t < quantity.transition.depth:
        return None
    by_sums: dict[Hashable, list[WalkState[Real]]] = {}
    for index, (state, _) in enumerate(histories):
        is_rational = not any(isinstance(total, Enclosure) for total in state.sums)
        by_sums.setdefault(tuple(state.sums) if is_rational else index, []).append(state)
    groups, value_at = Groups([], []), quantity.exactly(exact)
    for alike in by_sums.values():
        atom = Atom(value_at(alike[0].sums), reduce(exact.add, (_mass(state, exact) for state in alike)))
        (groups.sharp if is_tight(atom.value, SHARP_DIGITS) else groups.blurred).append(atom)
    return groups


def exact_start(transition: Transition, exact: Exact, effort: Effort) -> Block:
    """The first rounds, for floats to finish. It leaves rounding errors fewer rounds in which to grow."""
    t, histories = _walked(transition, exact, effort)
    block = block_of(t, [history.state for history in histories])
    return replace(block, prefixes=np.array([history.path for history in histories], block.prefixes.dtype))


def _walked(transition: Transition, exact: Exact, effort: Effort) -> tuple[int, list[MergedHistory]]:
    """The last round that the effort reaches, and the histories at its start."""
    keys, histories, entered = Keys(transition.depth), {START: MergedHistory(transition.start(exact), ())}, 0
    for t in range(1, transition.depth):
        if entered + len(histories) > effort.histories:
            return t, list(histories.values())
        level, following = CompiledLevel(transition[t], exact), dict[Key, MergedHistory]()
        for key, (state, path) in histories.items():
            effort.progress(f"Walking the tree at {exact.bits} bits", (entered := entered + 1) / effort.histories)
            children = zip(keys.after([key], transition.moves(t)), level(state).children, strict=True)
            for branch, (child_key, child) in zip(transition[t].branches, children, strict=True):
                if twin := following.get(child_key):
                    child = child._replace(probability=exact.add(twin.state.probability, child.probability))
                if sign_of(child.is_reached) != signs.ZERO:
                    following[child_key] = MergedHistory(child, (*path, branch.actions[0]))
        histories = following
    return transition.depth, list(histories.values())


def _mass(state: WalkState[Real], exact: Exact) -> Real:
    """A path has a positive probability, however small. A sequence of actions that may be no path may have 0."""
    if sign_of(state.is_reached) == signs.POSITIVE:
        return exact.narrow(state.probability, signs.POSITIVE)
    return exact.intersect(exact.hull(Fraction(0), state.probability), ANY_PROBABILITY)
