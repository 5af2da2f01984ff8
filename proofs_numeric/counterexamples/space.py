"""The instances that a search may try."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby, islice
from numbers import Integral
from operator import itemgetter
from typing import Any, TypeAlias

from exp4_exact import InputError
from exp4_exact.errors import quoted
from exp4_exact.instance import row_text
from exp4_exact.reading.rows import Advice, read_advice
from proofs_numeric.checker.options import MOST_ACTIONS_OR_EXPERTS
from proofs_numeric.counterexamples.shapes import Assumption, Shape
from proofs_numeric.sweeps.learning_rates import read_rate_range

Sizes: TypeAlias = int | Iterable[int] | None

IDENTITY = "identity"
RATES = Fraction(1, 10_000), Fraction(1_000)
GREATEST_SIZE = 2_000  # n × k × M.
MOST_VALUES_TRIED = Shape(n=12, k=4, M=5)
MOST_PATHS_BY_DEFAULT = 2**20  # Unless n is given. The checker walks as many in seconds.


@dataclass(frozen=True)
class Space:
    """`advice` is None if it is searched. `rates` is the range of η, or None if η is fixed."""

    n: tuple[int, ...]
    k: tuple[int, ...]
    M: tuple[int, ...]
    advice: Advice | str | None
    binary: bool
    rates: tuple[Fraction, Fraction] | None
    is_n_given: bool
    assumption: Assumption | None

    @classmethod
    def read(
        cls, n: Sizes, k: Sizes, M: Sizes, advice: Any, binary: bool, assume: Any, rates: Any, largest: Shape
    ) -> Space:
        """`largest` ends each range that is not given."""
        rounds = _sizes(n, "n", range(1, largest.n + 1))
        actions, experts = _sizes(k, "k", range(2, largest.k + 1)), _sizes(M, "M", range(2, largest.M + 1))
        if isinstance(advice, str) and advice.strip().lower() == IDENTITY:
            either = actions if M is None else experts if k is None else tuple(sorted({*actions} & {*experts}))
            advice, actions, experts = IDENTITY, either, either
        elif advice is not None:
            advice = _matrix(advice)
            actions = (len(advice[0]),) if k is None or len(advice[0]) in actions else ()
            experts = (len(advice),) if M is None or len(advice) in experts else ()
        if not (actions and experts):
            raise InputError("advice: its numbers of experts and actions are not among the given M and k")
        if (least := Shape(rounds[0], actions[0], experts[0])).size > GREATEST_SIZE:
            raise InputError(f"n × k × M is {least.size:,} at {least}, and a search takes at most {GREATEST_SIZE:,}")
        rates, assumption = rates and read_rate_range(rates), None if assume is None else Assumption(assume)
        return cls(rounds, actions, experts, advice, binary, rates, n is not None, assumption)

    def __contains__(self, shape: Shape) -> bool:
        is_small = shape.size <= GREATEST_SIZE and (self.is_n_given or shape.k**shape.n <= MOST_PATHS_BY_DEFAULT)
        fits_advice = self.advice != IDENTITY or shape.k == shape.M
        is_in_bounds = is_small and fits_advice and shape.n in self.n and shape.k in self.k and shape.M in self.M
        return is_in_bounds and (self.assumption is None or self.assumption(shape))

    def shapes(self) -> list[Shape]:
        """Those at which a search starts. A wide range is covered in steps that grow."""
        small = (
            Shape(n, k, M)
            for n in self.n
            for k in self.k[: bisect_right(self.k, GREATEST_SIZE // n)]
            for M in self.M[: bisect_right(self.M, GREATEST_SIZE // (n * k))]
        )
        if not (allowed := [shape for shape in small if shape in self]):
            sizes = f"n up to {self.n[-1]}, k up to {self.k[-1]} and M up to {self.M[-1]}"
            raise InputError(f"assume: no shape within the bounds meets it; they are {sizes}")
        return _thinned(allowed)

    def fixed_advice(self, shape: Shape) -> Advice | None:
        if isinstance(self.advice, str):
            return tuple(tuple(Fraction(i == m) for i in range(shape.k)) for m in range(shape.M))
        return self.advice

    def __str__(self) -> str:
        rewards = "rewards of 0 and 1" if self.binary else "any rewards"
        if isinstance(self.advice, tuple):
            advice = f"the advice {', '.join(map(row_text, self.advice))}"
        else:
            advice = f"{self.advice or 'any'} advice"
        rates = self.rates and f"η from {self.rates[0]} to {self.rates[1]}"
        return ", ".join(str(part) for part in (rewards, advice, rates, self.assumption) if part)


def _sizes(given: Sizes, name: str, default: range) -> tuple[int, ...]:
    if given is None:
        return tuple(default)
    greatest = GREATEST_SIZE if name == "n" else MOST_ACTIONS_OR_EXPERTS
    values = list(islice(given, greatest + 1)) if isinstance(given, Iterable) else [given]
    if not values or not all(isinstance(value, Integral) for value in values):
        raise InputError(f"{name}: expected a whole number, or a range or list of them, not {quoted(given)}")
    ends = [given[0], given[-1]] if isinstance(given, range) else []
    if outside := [value for value in (*ends, *values) if not default.start <= value <= greatest]:
        raise InputError(f"{name}: must be from {default.start} to {greatest:,} in a search, not {outside[0]:,}")
    return tuple(sorted(set(map(int, values))))


def _thinned(shapes: Sequence[Shape], axis: int = 0) -> list[Shape]:
    """A few values of n, with a few of k for each, and a few of M for each of those. The shapes come sorted."""
    if axis == len(Shape._fields):
        return list(shapes)
    groups, steps = [list(group) for _, group in groupby(shapes, itemgetter(axis))], MOST_VALUES_TRIED[axis]
    if len(groups) > steps:
        kept = dict.fromkeys(round(len(groups) ** (step / (steps - 1))) - 1 for step in range(steps))
        groups = [groups[index] for index in kept]
    return [shape for group in groups for shape in _thinned(group, axis + 1)]


def _matrix(advice: Any) -> Advice:
    rows = list(advice) if isinstance(advice, Iterable) and not isinstance(advice, str) else []
    if len(rows) < 2 or not isinstance(rows[0], Sized) or len(rows[0]) < 2:
        raise InputError(f"advice: expected {IDENTITY}, or a matrix of at least 2 experts and 2 actions")
    return read_advice(rows, len(rows), len(rows[0]), "advice")[0]
