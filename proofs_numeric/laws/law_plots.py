"""A law as two plots: its probabilities, and its tail on a logarithmic scale."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from exp4_exact.writing.sheet import MOST_ROWS
from proofs_numeric.pages.plot import Axis, Line, Mark, Plot
from proofs_numeric.plotted import position

if TYPE_CHECKING:
    from proofs_numeric.laws.law import Law

MOST_STEMS, COLUMNS = 120, 60
LEAST_SHOWN = 1e-12  # Of the tail.
NEGLIGIBLE = 1e-5  # The probability that may lie beyond each end of a plot of many atoms.
MARGIN = 0.04


def masses_plot(law: Law) -> Plot:
    points = _points(law, [position(atom.probability) for atom in law.atoms], NEGLIGIBLE)
    if len(points) <= MOST_STEMS:
        label, lines = "probability", [Line("", [(x, 0), (x, mass)]) for x, mass in points]
    else:
        values, masses = zip(*points, strict=True)
        heights, edges = np.histogram(values, COLUMNS, weights=masses)
        points = list(zip(np.repeat(edges, 2)[1:-1].tolist(), np.repeat(heights, 2).tolist(), strict=True))
        label = f"probability, in {COLUMNS} columns"
        lines = [Line("", points, floor=[(points[0][0], 0), (points[-1][0], 0)])]
    y = Axis(label, 0, (1 + MARGIN) * max((mass for _, mass in points), default=0) or 1)
    mean = [Mark("mean", position(law.mean), "second")] if math.isfinite(position(law.mean)) else []
    x = _axis(law.name, points)
    return Plot(f"{law.title}: its probabilities", x, y, lines, [mark for mark in mean if x.low <= mark.x <= x.high])


def tail_plot(law: Law) -> Plot:
    points = _points(law, list(map(position, law.tails)), LEAST_SHOWN)
    x, least = _axis("c", points), max(min((tail for _, tail in points), default=1), LEAST_SHOWN)
    edges = [x.low, *(value for value, _ in points)]
    steps = [(edge, tail) for index, (_, tail) in enumerate(points) for edge in edges[index : index + 2]]
    y = Axis(f"P({law.name} ≥ c)", least / 2, 1 + MARGIN, log=True)
    return Plot(f"{law.title}: its upper tail", x, y, [Line("", [*steps, (edges[-1], 0)])])


def _points(law: Law, heights: list[float], negligible_tail: float) -> list[tuple[float, float]]:
    """Each atom that has a place on an axis. Of many, the far ends are left out."""
    tails, is_short = [*map(position, law.tails), 0], len(law.atoms) <= MOST_ROWS
    return [
        (x, heights[index])
        for index, atom in enumerate(law.atoms)
        if math.isfinite(x := position(atom.value)) and math.isfinite(heights[index])
        if is_short or not (tails[index] < negligible_tail or tails[index + 1] > 1 - NEGLIGIBLE)
    ]


def _axis(label: str, points: list[tuple[float, float]]) -> Axis:
    tight = Axis.around(label, (x for x, _ in points))
    margin = MARGIN * (tight.high - tight.low)
    return Axis(label, tight.low - margin, tight.high + margin)
