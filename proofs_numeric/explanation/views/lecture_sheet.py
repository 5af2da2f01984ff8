"""An explanation as a sheet, for the terminal. Jupyter shows the same, but for a typeset `middle`."""

from collections.abc import Iterator, Sequence

from exp4_exact.writing.display import Cell, Marked, Table, headline
from proofs_numeric.explanation.calculus_facts import CalculusFact
from proofs_numeric.explanation.notation import plain
from proofs_numeric.explanation.numerals import short
from proofs_numeric.explanation.overview import Overview
from proofs_numeric.explanation.proof_steps import LEGEND, ROUND, STEPS, ProofStep
from proofs_numeric.explanation.views.waterfall import Bar
from proofs_numeric.explanation.worked_path import WorkedPath
from proofs_numeric.lemmas import potential

BAR_WIDTH = 16  # With it the waterfall fits 80 columns.


def opening(overview: Overview) -> list[Cell]:
    return [
        headline(overview.verdict, overview.finding, overview.tone),
        overview.scope,
        overview.lesson,
        *overview.notes,
    ]


def middle(overview: Overview) -> Iterator[Cell | Table]:
    rows: list[list[Cell]] = [[bar.name, bar.value, bar.rise, bar.share, _drawn(bar)] for bar in overview.bars]
    yield Table(["step", "value", "rise", "of gap", ""], rows)
    yield Table(["a round of Exp4", ""], [[name, plain(text)] for name, text in ROUND.items()])
    yield plain(LEGEND)
    yield Table(["the proof"], [[_argued(step)] for step in STEPS])


def closing(facts: Sequence[CalculusFact], worked: WorkedPath | None) -> Iterator[Cell | Table]:
    rows: list[list[Cell]] = [
        [
            plain(fact.statement),
            Marked("established", "good") if fact.is_established else Marked("not established", "open"),
            plain(fact.false_version) if fact.rejects_false_version else "",
        ]
        for fact in facts
    ]
    yield Table(["fact", "by sympy", "the same check rejects"], rows)
    if worked:
        yield headline("One path", worked.caption)
        for t, stages in worked.rounds.items():
            yield Table([f"round {t}", ""], [[stage.name, "\n".join(stage.workings)] for stage in stages])
        yield headline(potential.name, potential.summary)
        sides = [[str(each.expert), short(each.lhs), short(each.rhs)] for each in worked.potential]
        yield Table(["expert m", "left side", "right side"], sides)


def _drawn(bar: Bar) -> Cell:
    start, end = round(bar.start * BAR_WIDTH), round(bar.end * BAR_WIDTH)
    block = {"total": "█", "rise": "▒", "fall": "<", "range": "─"}[bar.kind]
    return Marked("·" * start + block * (end - start), "bad" if bar.kind == "fall" else "plain")


def _argued(step: ProofStep) -> Cell:
    uses = f"\nby {step.inequality}" if step.inequality else ""
    space = "" if step is STEPS[-1] else "\n"
    return Marked(step.name, rest=f"\n{step.relation} {step.line}{uses}\n{plain(step.reason)}{space}")
