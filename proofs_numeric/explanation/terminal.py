"""An explanation as a sheet, for the terminal and for Jupyter."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from exp4_exact.display import Cell, Marked, Sheet, Table, headline
from proofs_numeric.explanation.notation import plain
from proofs_numeric.explanation.numerals import short
from proofs_numeric.explanation.overview import Bar, Overview
from proofs_numeric.explanation.steps import LEGEND
from proofs_numeric.explanation.worked import WorkedPath
from proofs_numeric.lemmas import potential

if TYPE_CHECKING:
    from proofs_numeric.explanation.result import Explanation

BAR_WIDTH = 20


def sheet(explanation: Explanation) -> Sheet:
    overview = Overview(explanation)
    waterfall = [[bar.name, bar.value, bar.rise, bar.share, _drawn(bar)] for bar in overview.bars]
    proof = []
    for link in explanation.chain:
        step = link.step
        uses = f"\nby {step.inequality}" if step.inequality else ""
        proof.append([step.name, Marked(f"{step.relation} {step.line}", rest=f"{uses}\n{plain(step.reason)}\n")])
    facts = [
        [
            plain(fact.statement),
            Marked("established", "good") if fact.is_established else Marked("not established", "open"),
            plain(fact.false_version) if fact.rejects_false_version else "",
        ]
        for fact in explanation.facts
    ]
    return [
        headline(overview.verdict, overview.finding, overview.tone),
        overview.scope,
        overview.lesson,
        *overview.notes,
        Table(["step", "value", "rise", "of gap", ""], waterfall),
        plain(LEGEND),
        Table(["step", "the proof"], proof),
        Table(["fact", "by sympy", "the same check rejects"], facts),
        *(_worked(explanation.worked) if explanation.worked else []),
    ]


def _drawn(bar: Bar) -> Cell:
    start, end = round(bar.start * BAR_WIDTH), round(bar.end * BAR_WIDTH)
    block = {"total": "█", "rise": "▒", "fall": "◀", "range": "─"}[bar.kind]
    return Marked("·" * start + block * (end - start), "bad" if bar.kind == "fall" else "plain")


def _worked(worked: WorkedPath) -> Iterator[Cell | Table]:
    yield headline("One path", worked.caption)
    for t, stages in worked.rounds.items():
        yield Table([f"round {t}", ""], [[stage.name, "\n".join(stage.workings)] for stage in stages])
    yield headline(potential.name, potential.summary)
    rows = [[str(sides.expert), short(sides.lhs), short(sides.rhs)] for sides in worked.potential]
    yield Table(["expert m", "left side", "right side"], rows)
