"""The result of a sweep, and its views."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any

from exp4_exact import Instance, Real
from exp4_exact.arithmetic.enclosure import Enclosure
from exp4_exact.arithmetic.precision import ladder
from exp4_exact.description import Description
from exp4_exact.writing.decimals import as_json, counted, is_tight, written
from exp4_exact.writing.sheet import Cell, Marked, Sheet, Table, headline, printable
from proofs_numeric.checker.report import TONES, Result, Verdict, worst
from proofs_numeric.plotted import Plotted, ends, position

if TYPE_CHECKING:
    from proofs_numeric.pages.plot import Plot

RATE_DIGITS = 6


@dataclass(frozen=True)
class SweepPoint:
    """What a check finds at one rate. `claims` has each claim's verdict, least slack and witness."""

    algorithm: Description
    regret: Real
    claims: Mapping[str, Result]

    @property
    def eta(self) -> Real:
        return self.algorithm.eta

    @property
    def label(self) -> str:
        """η as a decimal, so that a column of them reads in order."""
        is_short = not isinstance(self.eta, Enclosure) and 10**12 % self.eta.denominator == 0
        return f"{float(self.eta):.13g}" if is_short else written(self.eta, RATE_DIGITS)


@dataclass(frozen=True, repr=False)
class Sweep(Plotted):
    """`points` come least η first. It is true only if every claim holds at every one, and says nothing in between."""

    instance: Instance
    points: tuple[SweepPoint, ...]
    digits: int
    notes: tuple[str, ...]

    @property
    def verdict(self) -> Verdict:
        return worst(result.verdict for point in self.points for result in point.claims.values())

    def __bool__(self) -> bool:
        return self.verdict == "holds"

    @property
    def title(self) -> str:
        return "A sweep of the learning rate"

    def to_json(self) -> dict[str, Any]:
        digits = self.digits + 3
        points = [
            point.algorithm.to_json(digits)
            | {"regret": as_json(point.regret, digits)}
            | {"claims": {name: result.to_json(digits) for name, result in point.claims.items()}}
            for point in self.points
        ]
        shape = {"n": self.instance.n, "k": self.instance.k, "M": self.instance.M}
        return {"verdict": self.verdict, **shape, "points": points, "notes": list(self._remarks())}

    def csv_rows(self) -> Iterator[Sequence[str]]:
        """A claim's name comes last in its headings, so that no spreadsheet takes it for a formula."""
        columns = [f"{what}_{printable(name)}" for name in self._names for what in ("verdict", "slack_lo", "slack_hi")]
        yield "eta", "regret_lo", "regret_hi", *columns
        for point in self.points:
            cells = [cell for each in point.claims.values() for cell in (each.verdict, *ends(each.slack, self.digits))]
            yield ends(point.eta, self.digits)[0], *ends(point.regret, self.digits), *cells

    def sheet(self) -> Sheet:
        first, last = self.points[0], self.points[-1]
        scope = f"{counted(len(self.points), 'value', 'values')} of η, from {first.label} to {last.label}"
        names = [name for name in self._names if any(p.claims[name].verdict == self.verdict for p in self.points)]
        subject = "every claim, at each of" if self.verdict == "holds" else f"{', '.join(names)}, at some of"
        rows = [
            [point.label, self._written(point.regret), *map(self._cell, point.claims.values())] for point in self.points
        ]
        return [
            headline(self.verdict, f"{subject} {scope}", TONES[self.verdict]) if names else headline("Regret", scope),
            f"{self.instance.dimensions}; {self._algorithm}",
            *(["In the table, a claim's column has its least slack."] if names else []),
            *self.notes,
            Table(["η", "expected regret", *self._names], rows),
            *self._remarks(),
        ]

    def plots(self) -> list[Plot]:
        """The regret, and then each claim that has a slack other than 0."""
        from proofs_numeric.pages.plot import Axis, Line, Plot

        etas = [position(point.eta) for point in self.points]
        x = Axis.around("learning rate η", etas, log=True)
        curves = {"expected regret": [position(point.regret) for point in self.points]}
        slacks = {name: [position(point.claims[name].slack) for point in self.points] for name in self._names}
        curves |= {f"least slack of {name}": ys for name, ys in slacks.items() if any(abs(y) > 0 for y in ys)}
        plots = []
        for index, (label, ys) in enumerate(curves.items()):
            lines = [Line("", list(zip(etas, ys, strict=True)), "second" if index else "first")]
            if index and min(filter(math.isfinite, ys)) < 0:
                lines.append(Line("it fails below this line", [(x.low, 0), (x.high, 0)], "bad", dashed=True))
            plots.append(Plot(f"The {label}, against η", x, Axis.around(label, [*ys, *[0] * bool(index)]), lines))
        return plots

    @property
    def _names(self) -> list[str]:
        return list(self.points[0].claims)

    @property
    def _algorithm(self) -> str:
        """The variant, and those of its parameters that are the same at every rate."""
        each = [point.algorithm.phrases for point in self.points]
        return ", ".join(phrase for phrase in each[0] if all(phrase in others for others in each))

    def _cell(self, result: Result) -> Cell:
        slack = "" if result.slack is None or result.reason else self._written(result.slack)
        if result.verdict == "holds" and slack:
            return slack
        return Marked(result.verdict, TONES[result.verdict], slack and f" {slack}")

    def _remarks(self) -> Iterator[str]:
        for name in self._names:
            for verdict, run in groupby(self.points, lambda point: point.claims[name].verdict):  # noqa: B023
                first, *others = run
                where = f"each η tried from {first.label} to {others[-1].label}" if others else f"η = {first.label}"
                if verdict == "fails":
                    yield f"{name} fails at {where}."
                elif verdict == "undecided":
                    yield f"{name} is undecided at {where}. At {first.label}, {first.claims[name].reason}."
        if not all(is_tight(point.regret, self.digits) for point in self.points):
            yield "At some rates the expected regret is known only as shown."

    def _written(self, value: Real) -> str:
        """Fractions too are decimals, so that a column can be compared at a glance."""
        is_fraction = not isinstance(value, Enclosure) and value.denominator > 1
        return written(ladder(self.digits)[0].enclose(value) if is_fraction else value, self.digits + 1)
