"""The variables in a claim about a path or the instance. Each one's name says what it stands for.

Nothing is computed here: the checker, or a search, finds their values.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.graph import all_substituted, variable
from exp4_exact.arithmetic.node import Node, variables


@dataclass(frozen=True)
class Sum:
    """Σ_t of a term along a path. `terms[t − 1]` has the term for each step of round t."""

    terms: tuple[tuple[Node, ...], ...]

    def variable(self) -> Node:
        each_round = (reduce(or_, (term.sign for term in terms)) for terms in self.terms)
        return variable(self, reduce(lambda a, b: signs.ADD[a][b], each_round))


@dataclass(frozen=True)
class Mean:
    """The expectation over paths of a formula in sums."""

    quantity: Node

    def variable(self) -> Node:
        sign = self.quantity.sign
        return self.quantity if self.quantity.is_constant else variable(self, signs.ADD[sign][sign])


@dataclass(frozen=True)
class Given:
    """A reward, an entry of advice or η that a search leaves open. It is the same on every path."""

    place: Hashable


@dataclass(frozen=True)
class Fold:
    """Numbers that are carried along a path, from `first`.

    `updates[t − 1]` has, for each step of round t, their next values as formulas in `carried(…)`.
    """

    first: tuple[Node, ...]
    updates: tuple[tuple[tuple[Node, ...], ...], ...]

    @staticmethod
    def carried(count: int) -> list[Node]:
        return [variable(("carried", index), signs.ANYTHING) for index in range(count)]

    @cached_property
    def variables(self) -> list[Node]:
        """The values at the start of a round. Their signs are widened until no update leaves them."""
        every = [node for row in self.updates for nodes in row for node in nodes]
        size, found, assumed = len(self.first), [node.sign for node in self.first], None
        while found != assumed:
            assumed = found
            own = [variable(Folded(self, index), sign) for index, sign in enumerate(assumed)]
            updated = all_substituted(every, dict(zip(self.carried(size), own, strict=True)))
            found = [reduce(or_, (node.sign for node in updated[index::size]), assumed[index]) for index in range(size)]
        return own

    def after(self, t: int, index: int) -> list[Node]:
        """`variables` at the end of round t, after its step of that index."""
        renaming = dict(zip(self.carried(len(self.first)), self.variables, strict=True))
        return all_substituted(self.updates[t - 1][index], renaming)


@dataclass(frozen=True)
class Folded:
    fold: Fold
    index: int


def folds_in(nodes: Iterable[Node]) -> Sequence[Fold]:
    return list(dict.fromkeys(node.label.fold for node in variables(*nodes) if isinstance(node.label, Folded)))
