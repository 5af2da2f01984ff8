"""Line plots. Their floats only place ink: a number that a reader should trust goes in the page's text.

    {% from "plot.html" import figure %}
    {{ figure(plot) }}

Every position is a percentage, so that a plot fills any width while its labels keep their size.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

MOST_TICKS, FEW_DECADES = 6, 3
FAR_OUTSIDE = 1_000  # Per cent. Browsers drop a line whose coordinates are astronomical.

Colour = Literal["first", "second", "muted", "bad"]
Point = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    log: bool = False

    @classmethod
    def around(cls, label: str, values: Iterable[float], *, log: bool = False) -> Axis:
        """An axis that spans those of the values that it can show."""
        shown = [value for value in values if math.isfinite(value) and (value > 0 or not log)] or [1.0]
        low, high = min(shown), max(shown)
        if low == high:
            low, high = (low / 10, high * 10) if log else (low - 1, high + 1)
        return cls(label, low, high, log)

    def place(self, value: float) -> float:
        """How far along the axis a value is, in per cent."""
        low, high, at = (self._scaled(each) for each in (self.low, self.high, value))
        return round(max(-FAR_OUTSIDE, min(100 * (at - low) / (high - low), FAR_OUTSIDE)), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Round values, each with its place and its label."""
        low, high = self._scaled(self.low), self._scaled(self.high)
        if self.log and high - low < FEW_DECADES:
            near = [digit * 10.0**power for power in range(math.floor(low), math.ceil(high) + 1) for digit in (1, 3)]
            return [(self.place(value), _label(value)) for value in near if self.low <= value <= self.high]
        least = max((high - low) / MOST_TICKS, 1 if self.log else 0)
        unit = 10.0 ** math.floor(math.log10(least))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least)
        marks = [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
        values = [10**mark for mark in marks] if self.log else marks
        return [(self.place(value), _label(value)) for value in values]

    def _scaled(self, value: float) -> float:
        return value if not self.log else math.log10(value) if value > 0 else -math.inf


@dataclass(frozen=True)
class Line:
    """With `floor`, it is the band between `points` and those."""

    label: str
    points: Sequence[Point]
    colour: Colour = "first"
    dashed: bool = False
    floor: Sequence[Point] = ()


@dataclass(frozen=True)
class Mark:
    """A vertical rule, with a label at its top."""

    label: str
    x: float
    colour: Colour = "muted"


@dataclass(frozen=True)
class Plot:
    """`description` is for those who cannot see it."""

    description: str
    x: Axis
    y: Axis
    lines: Sequence[Line]
    marks: Sequence[Mark] = ()

    def outline(self, line: Line) -> str:
        points = [point for point in (*line.points, *reversed(line.floor)) if not any(map(math.isnan, point))]
        return " ".join(f"{self.x.place(x):g},{100 - self.y.place(y):g}" for x, y in points)


def _label(value: float) -> str:
    mantissa, _, exponent = f"{value:,.6g}".partition("e")
    return (f"{mantissa}e{int(exponent)}" if exponent else mantissa).replace("-", "−")
