"""A certified law, what can be asked of it, and its views."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from exp4_exact import InputError, Instance, Number, Real, number
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Enclosure, sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.precision import ladder
from exp4_exact.description import Description
from exp4_exact.errors import quoted
from exp4_exact.reading.literals import rational
from exp4_exact.writing.decimals import as_json, counted, is_tight, written
from exp4_exact.writing.sheet import MOST_ROWS, Sheet, Table, headline
from proofs_numeric.checker.report import Confirmation
from proofs_numeric.laws.atoms import ANY_PROBABILITY, Atom, total
from proofs_numeric.plotted import Plotted, ends

if TYPE_CHECKING:
    from proofs_numeric.pages.plot import Plot

PLAIN_DENOMINATOR = 10
RANGE_DIGITS = 6
QUANTILES_SHOWN = ("0.001", "0.01", "0.05", "0.25", "0.5", "0.75", "0.95", "0.99", "0.999", "0.999999")


@dataclass(frozen=True, repr=False, eq=False)
class Law(Plotted):
    """`atoms` come least value first, and every path is in exactly one.

    `probability_of` walks the tree again, for an event of the value that the bins cannot settle.
    """

    name: str
    instance: Instance
    algorithm: Description
    paths: int | None
    atoms: tuple[Atom, ...]
    mean: Real
    digits: int
    second_opinion: Confirmation | None
    probability_of: Callable[[Callable[[Number], Any]], Real]

    def tail(self, c: Any, *, strict: bool = False) -> Real:
        """P(value ≥ c), or if `strict` P(value > c). `c` is a number, text such as "3/2", or an exact formula."""
        threshold, exact = _constant(c, "tail"), self._exact
        wanted, level = signs.POSITIVE if strict else signs.NONNEGATIVE, threshold.value_in(exact)
        sides = [(atom, sign_of(exact.sub(atom.value, level))) for atom in self.atoms]
        inside = total((atom for atom, side in sides if signs.implies(side, wanted)), exact)
        outside = total((atom for atom, side in sides if not side & wanted), exact)
        unsure = total((atom for atom, side in sides if side & wanted and side & ~wanted), exact)
        part = exact.hull(Fraction(0), unsure)
        tail = self._either_way(exact.add(inside, part), exact.add(outside, part))
        if is_tight(part, self.digits):
            return tail
        return exact.intersect(tail, self.probability_of(lambda x: x > threshold if strict else x >= threshold))

    def quantile(self, p: Any) -> Real:
        """The least value v with P(value ≤ v) ≥ p, for 0 < p ≤ 1. If it falls in a bin, that encloses it."""
        exact = self._exact
        level = _constant(p, "quantile").value_in(exact)
        if sign_of(level) != signs.POSITIVE or not exact.at_most(level, Fraction(1)):
            raise InputError(f"quantile: p must be above 0 and at most 1, not {written(level)}")
        allowed = exact.sub(Fraction(1), level)
        spare = [sign_of(exact.sub(allowed, beyond)) for beyond in self.tails[1:]] + [signs.ZERO]
        first = next(index for index, side in enumerate(spare) if side & signs.NONNEGATIVE)
        last = next(index for index, side in enumerate(spare) if not side & signs.NEGATIVE)
        return exact.hull(self.atoms[first].value, reduce(exact.max, (atom.value for atom in self.atoms[: last + 1])))

    @cached_property
    def tails(self) -> tuple[Real, ...]:
        """For each atom, the probability of it and of those after it."""
        masses: list[Real] = [atom.probability for atom in self.atoms]
        before = accumulate([Fraction(0), *masses[:-1]], self._exact.add)
        return tuple(map(self._either_way, list(accumulate(masses[::-1], self._exact.add))[::-1], before))

    @property
    def is_sharp(self) -> bool:
        """Whether every probability is known to the digits that were asked for."""
        return all(is_tight(atom.probability, self.digits) for atom in self.atoms)

    @property
    def title(self) -> str:
        return f"The law of the {self.name}" if self.name in ("regret", "quantity") else f"The law of {self.name}"

    def to_json(self) -> dict[str, Any]:
        digits = self.digits + 3
        atoms = [
            {"value": as_json(atom.value, digits), "probability": as_json(atom.probability, digits)}
            | {"tail": as_json(tail, digits), "bin": atom.is_bin}
            for atom, tail in zip(self.atoms, self.tails, strict=True)
        ]
        return {
            "quantity": self.name,
            **{"n": self.instance.n, "k": self.instance.k, "M": self.instance.M},
            **self.algorithm.to_json(digits),
            "paths": self.paths,
            "mean": as_json(self.mean, digits),
            "atoms": atoms,
            "second_opinion": self.second_opinion and vars(self.second_opinion),
            "notes": list(self._notes()),
        }

    def csv_rows(self) -> Iterator[Sequence[str]]:
        yield "value", "value_lo", "value_hi", "probability_lo", "probability_hi", "tail_lo", "tail_hi", "bin"
        for atom, tail in zip(self.atoms, self.tails, strict=True):
            numbers = [end for each in (atom.value, atom.probability, tail) for end in ends(each, self.digits)]
            yield as_json(atom.value).get("exact", ""), *numbers, str(int(atom.is_bin))

    def sheet(self) -> Sheet:
        if len(self.atoms) <= MOST_ROWS:
            return [*self._heading(), self._table(), *self._notes()]
        rows = [[p, self._value(self.quantile(p))] for p in QUANTILES_SHOWN]
        rows = [["least", self._value(self.atoms[0].value)], *rows, ["greatest", self._value(self.quantile(1))]]
        pointer = "Every row is in --json, -o law.csv and -o law.html; in Python, in .atoms."
        return [*self._heading(), Table(["quantile", self.name], rows), pointer, *self._notes()]

    def full_sheet(self) -> Sheet:
        return [*self._heading(), *self._notes(), self._table()]

    def plots(self) -> list[Plot]:
        from proofs_numeric.laws.law_plots import masses_plot, tail_plot

        return [masses_plot(self), tail_plot(self)]

    @cached_property
    def _exact(self) -> Exact:
        return ladder(self.digits)[0]

    def _either_way(self, probability: Real, of_the_opposite: Real) -> Real:
        """A small probability is known best by itself, and a large one by its opposite."""
        exact = self._exact
        return exact.intersect(exact.intersect(probability, ANY_PROBABILITY), exact.sub(Fraction(1), of_the_opposite))

    def _heading(self) -> Sheet:
        bins = sum(atom.is_bin for atom in self.atoms)
        counts = (len(self.atoms) - bins, "value", "values"), (bins, "bin", "bins")
        paths = "paths not counted" if self.paths is None else counted(self.paths, "path", "paths")
        return [
            headline(self.title, " and ".join(counted(*count) for count in counts if count[0])),
            f"{self.instance.dimensions}; {paths}; {self.algorithm}",
            f"mean: {self._written(self.mean)}",
        ]

    def _table(self) -> Table:
        rows = [
            [self._value(atom.value) + " (bin)" * atom.is_bin, self._written(atom.probability), self._written(tail)]
            for atom, tail in zip(self.atoms, self.tails, strict=True)
        ]
        return Table([self.name, "probability", "this or more"], rows)

    def _notes(self) -> Iterator[str]:
        if any(atom.is_bin for atom in self.atoms):
            yield "A bin holds values that are too many to list (see --max-atoms), or that cannot be told apart."
        if not all(atom.is_certain for atom in self.atoms):
            yield "A row whose probability is not proved positive may belong to no path at all."
        if not self.is_sharp:
            yield "Some probabilities are known only as shown; --arithmetic exact goes further."
        if opinion := self.second_opinion:
            yield f"The second opinion {opinion.status}" + (f": {opinion.reason}." if opinion.reason else " every row.")
        yield from self.instance.notes

    def _value(self, value: Real) -> str:
        if isinstance(value, Enclosure) and value.is_bounded and not is_tight(value, RANGE_DIGITS):
            return "{lo} to {hi}".format(**as_json(value, RANGE_DIGITS - 3))
        text = self._written(value)
        is_hard_to_read = "/" in text and Fraction(text).denominator > PLAIN_DENOMINATOR
        return f"{text} ≈ {float(value):.4g}" if is_hard_to_read else text

    def _written(self, value: Real) -> str:
        return written(value, self.digits + 1)


def _constant(given: Any, place: str) -> Number:
    if isinstance(given, Enclosure):
        raise InputError(f"{place}: {quoted(given)} is only an enclosure; give a fraction or an exact formula")
    if not isinstance(given, Number):
        return number(rational(given, place))
    if not given.node.is_constant or not given.node.is_defined:
        raise InputError(f"{place}: the formula must be a constant, and defined")
    return given
