"""A reported law, against the value and the probability of each path of the plain walk."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, Protocol

from exp4_exact import Real
from exp4_exact.errors import Disagreement, InputError
from exp4_exact.progress import Progress
from proofs_numeric.second_opinion.balls import Abstention, Ball, is_number
from proofs_numeric.second_opinion.evaluation import can_be, exceeds, shown
from proofs_numeric.second_opinion.plain_tree import PlainPath, PlainTree, path_probability


class ReportedAtom(Protocol):
    @property
    def value(self) -> Real: ...
    @property
    def probability(self) -> Real: ...


def masses_of(
    atoms: Sequence[ReportedAtom], quantity: Callable[[Any], Any], tree: PlainTree, paths: int, progress: Progress
) -> list[Ball]:
    """For each atom, the probability of the paths whose values lie in it. The atoms must be in order."""
    try:
        if not all(atom.value < following.value for atom, following in pairwise(atoms)):
            raise Disagreement("the rows of the law are out of order")
    except InputError:
        raise Abstention("some rows of the law overlap") from None
    masses: list[Ball] = [Fraction(0)] * len(atoms)
    ends = ((steps, path) for steps, path in tree.walk() if isinstance(path, PlainPath))
    for count, (steps, path) in enumerate(ends):
        progress("Asking the second opinion", count / paths)
        value = tree.value(tree.concrete(quantity(path)))
        if value is not None and not is_number(value):
            raise Abstention("Arb cannot follow numbers of this size")
        above = bisect_left(atoms, True, key=lambda atom: exceeds(atom.value, value))
        holders = [index for index in range(max(above - 2, 0), above) if can_be(atoms[index].value, value)]
        if not holders and not any(can_be(atom.value, value) for atom in atoms):
            actions = ",".join(str(step.A) for step in steps)
            raise Disagreement(f"Arb finds the value {shown(value)} on the path {actions}, and the law lacks it")
        if len(holders) != 1:
            raise Abstention("Arb cannot tell in which row a value lies")
        masses[holders[0]] = tree.balls.add(masses[holders[0]], tree.value(path_probability(steps)))
    if tree.is_incomplete:
        raise Abstention("Arb cannot tell some probabilities from 0")
    return masses
