"""Telling that two histories have exactly the same state, and how large that leaves the tree.

Equal enclosures are not equal values, so no number is compared. Two histories merge when they made
the same varying moves in the same order, and added the same constants in any order. A move that
only adds constants, as after a zero loss, commutes with the others.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from proofs_numeric.checker.limits import Limits
from proofs_numeric.checker.transition import Move, Transition

# An id of a history's sequence of varying moves; and, packed in one integer, how often it added each constant.
Key = tuple[int, int]

START: Key = (0, 0)


class Keys:
    def __init__(self, rounds: int) -> None:
        self._counter_bits = rounds.bit_length()
        self._numbers: dict[Hashable, int] = {}
        self._counters: dict[Hashable, int] = {}
        self._sequences: dict[Hashable, int] = {}

    def after(self, keys: Iterable[Key], moves: Iterable[Move]) -> list[Key]:
        """The key of each history after each move."""
        numbered = [
            (
                None if move.varying is None else self._numbers.setdefault(move.varying, len(self._numbers)),
                1 << self._counter_bits * self._counters.setdefault(move.constants, len(self._counters)),
            )
            for move in moves
        ]
        sequences = self._sequences
        return [
            (sequence if move is None else sequences.setdefault((sequence, move), len(sequences) + 1), counters + one)
            for sequence, counters in keys
            for move, one in numbered
        ]


@dataclass(frozen=True)
class TreeShape:
    """The tree's *head* is walked a round at a time, merging as it goes; the rest depth first.

    `head[t − 1]` gives, for each state and branch of round t in turn, the index of the state that follows.
    """

    head: list[list[int]]
    leaves: int


def shape_of(transition: Transition, most_leaves: int, limits: Limits) -> TreeShape | None:
    """None if, even after merging, the tree has more leaves than that."""
    keys, states, head = Keys(transition.depth), [START], []
    seen, is_merging = 0, False
    for t in range(1, transition.depth):
        moves = transition.moves(t)
        too_wide = len(states) * len(moves) > limits.merged_in_one_round or seen > limits.merged_in_all
        if too_wide or (len(states) >= limits.block and not is_merging):
            break
        numbers: dict[Key, int] = {}
        head.append([numbers.setdefault(key, len(numbers)) for key in keys.after(states, moves)])
        states, seen, is_merging = list(numbers), seen + len(head[-1]), len(numbers) < len(head[-1])
    leaves = len(states) * transition.leaves_below(len(head) + 1, most_leaves)
    return TreeShape(head, leaves) if leaves <= most_leaves else None
