"""The rows of a law, and how groups of paths become them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from math import ceil
from typing import Any, NamedTuple

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Enclosure, Real, sign_of
from exp4_exact.arithmetic.exact import Exact

ANY_PROBABILITY = Enclosure.of_floats(0, 1)
SHARP_DIGITS = 3  # A single value that is known to fewer digits, as a tower is, is called blurred.


@dataclass(frozen=True)
class Atom:
    """A value and its probability. If it `is_bin`, it is a set of paths whose values all lie within `value`."""

    value: Real
    probability: Real
    is_bin: bool = False

    @property
    def is_certain(self) -> bool:
        """Whether its probability is proved to be positive."""
        return sign_of(self.probability) == signs.POSITIVE


class Groups(NamedTuple):
    """Every path is in exactly one. The blurred are kept apart, since one of them could overlap all the others."""

    sharp: list[Atom]
    blurred: list[Atom]


def atoms_of(groups: Groups, most: int, exact: Exact) -> list[Atom]:
    """In the order of their lower ends. What may be a value of two groups is in a bin."""
    sharp, blurred = (_at_most(_disjoint(each, exact), most, exact) for each in groups)
    atoms = sorted([*sharp, *blurred], key=lambda atom: _order(atom, exact))
    result, highest = [], None
    for atom, following in zip(atoms, [*atoms[1:], None], strict=True):
        is_above_earlier = highest is None or _is_below(highest, atom.value, exact)
        is_alone = is_above_earlier and (following is None or _is_below(atom.value, following.value, exact))
        highest = atom.value if highest is None else exact.max(highest, atom.value)
        probability = exact.intersect(atom.probability, ANY_PROBABILITY) if len(atoms) > 1 else Fraction(1)
        result.append(Atom(atom.value, probability, atom.is_bin or not is_alone))
    return result


def total(atoms: Iterable[Atom], exact: Exact) -> Real:
    nothing: Real = Fraction(0)
    return reduce(exact.add, (atom.probability for atom in atoms), nothing)


def _disjoint(groups: Sequence[Atom], exact: Exact) -> list[Atom]:
    atoms: list[Atom] = []
    for group in sorted(groups, key=lambda atom: _order(atom, exact)):
        if atoms and not _is_below(atoms[-1].value, group.value, exact):
            group = _joined([atoms.pop(), group], exact)
        atoms.append(group)
    return atoms


def _at_most(atoms: list[Atom], most: int, exact: Exact) -> list[Atom]:
    if len(atoms) <= most:
        return atoms
    size = ceil(len(atoms) / most)
    return [_joined(atoms[start : start + size], exact) for start in range(0, len(atoms), size)]


def _joined(atoms: Sequence[Atom], exact: Exact) -> Atom:
    if len(atoms) == 1:
        return atoms[0]
    value = reduce(exact.hull, (atom.value for atom in atoms))
    return Atom(value, total(atoms, exact), is_bin=isinstance(value, Enclosure))


def _is_below(a: Real, b: Real, exact: Exact) -> bool:
    return sign_of(exact.sub(b, a)) == signs.POSITIVE


def _order(atom: Atom, exact: Exact) -> tuple[Any, ...]:
    """Where lower ends round to the same number, an open end at 0 comes last, and fractions are compared exactly."""
    value = atom.value
    return exact.enclose(value).lo, sign_of(value) == signs.POSITIVE, () if isinstance(value, Enclosure) else (value,)
