"""The instances that a search may try."""

from __future__ import annotations

from collections.abc import Iterable, Sized
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, product
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

from exp4_exact import InputError
from exp4_exact.errors import quoted
from exp4_exact.instance import row_text
from exp4_exact.reading.literals import rational
from exp4_exact.reading.rows import Advice, read_advice

Sizes: TypeAlias = int | Iterable[int] | None

IDENTITY = "identity"
RATES = Fraction(1, 10_000), Fraction(1_000)
LEAST_RATE, GREATEST_RATE = Fraction(1, 10**9), Fraction(10**9)
GREATEST_SIZE = 2_000
MOST_PATHS = 2**20  # Unless n is given. The checker walks as many in seconds.


class Shape(NamedTuple):
    n: int
    k: int
    M: int

    @property
    def size(self) -> int:
        return self.n * self.k * self.M


@dataclass(frozen=True)
class Space:
    """`advice` is None where it is searched, and `rates`, the range of η, where η is not."""

    n: tuple[int, ...]
    k: tuple[int, ...]
    M: tuple[int, ...]
    advice: Advice | str | None
    binary: bool
    rates: tuple[Fraction, Fraction] | None
    is_n_given: bool

    @classmethod
    def read(cls, n: Sizes, k: Sizes, M: Sizes, advice: Any, binary: bool, rates: Any, largest: Shape) -> Space:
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
        if (size := Shape(rounds[0], actions[0], experts[0]).size) > GREATEST_SIZE:
            raise InputError(f"n × k × M is at least {size:,}, and a search takes at most {GREATEST_SIZE:,}")
        return cls(rounds, actions, experts, advice, binary, rates and _rates(rates), n is not None)

    def __contains__(self, shape: Shape) -> bool:
        is_small = shape.size <= GREATEST_SIZE and (self.is_n_given or shape.k**shape.n <= MOST_PATHS)
        fits_advice = self.advice != IDENTITY or shape.k == shape.M
        return shape.n in self.n and shape.k in self.k and shape.M in self.M and is_small and fits_advice

    def shapes(self) -> list[Shape]:
        """A wide range is covered in steps that grow."""
        experts = self.M if self.advice else _ladder(self.M, 5)
        every = map(Shape._make, product(_ladder(self.n, 12), _ladder(self.k, 4), experts))
        return [shape for shape in every if shape in self]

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
        return f"{rewards}, {advice}" + (f", η from {self.rates[0]} to {self.rates[1]}" if self.rates else "")


def _sizes(given: Sizes, name: str, default: range) -> tuple[int, ...]:
    if given is None:
        return tuple(default)
    values = list(islice(given, GREATEST_SIZE + 1)) if isinstance(given, Iterable) else [given]
    if not values or not all(isinstance(value, Integral) for value in values):
        raise InputError(f"{name}: expected a whole number, or a range or list of them, not {quoted(given)}")
    if outside := [value for value in values if not default.start <= value <= GREATEST_SIZE]:
        raise InputError(f"{name}: must be from {default.start} to {GREATEST_SIZE:,}, not {quoted(outside[0])}")
    return tuple(sorted(set(map(int, values))))


def _ladder(values: tuple[int, ...], steps: int) -> tuple[int, ...]:
    if len(values) <= steps:
        return values
    return tuple(dict.fromkeys(values[round(len(values) ** (step / (steps - 1))) - 1] for step in range(steps)))


def _matrix(advice: Any) -> Advice:
    rows = list(advice) if isinstance(advice, Iterable) and not isinstance(advice, str) else []
    if len(rows) < 2 or not isinstance(rows[0], Sized) or len(rows[0]) < 2:
        raise InputError(f"advice: expected {IDENTITY}, or a matrix of at least 2 experts and 2 actions")
    return read_advice(rows, len(rows), len(rows[0]), "advice")[0]


def _rates(ends: Any) -> tuple[Fraction, Fraction]:
    if not isinstance(ends, list | tuple) or len(ends) != 2:
        raise InputError("the range of eta: expected its two ends")
    low, high = (rational(end, "the range of eta") for end in ends)
    if not LEAST_RATE <= low <= high <= GREATEST_RATE:
        raise InputError("the range of eta: give its lower end first, and both between 1e-9 and 1e9")
    return low, high
