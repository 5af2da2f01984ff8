"""The lecture for the terminal: the verdict and the waterfall first, and then what they mean."""

from collections.abc import Iterator, Sequence

from exp4_exact.writing.sheet import Cell, Marked, Table, headline
from proofs_numeric.explanation import introduction
from proofs_numeric.explanation.blocks import as_text, prose, said
from proofs_numeric.explanation.lecture_notes import Lecture
from proofs_numeric.explanation.overview import Overview
from proofs_numeric.explanation.proof_steps import LEGEND
from proofs_numeric.explanation.views.block_sheet import as_sheet
from proofs_numeric.explanation.waterfall import Bar
from proofs_numeric.explanation.witness_words import counterexample

BAR_WIDTH = 16  # With it the waterfall fits 80 columns.


def opening(overview: Overview, notes: Sequence[str]) -> list[Cell]:
    lesson = f"{overview.sizes} {overview.moral}".strip()
    return [headline(overview.verdict, overview.finding, overview.tone), overview.scope, lesson, *notes]


def body(lecture: Lecture) -> Iterator[Cell | Table]:
    bars = lecture.overview.bars
    yield Table(["step", "value", "rise", "of gap", ""], [[b.name, b.value, b.rise, b.share, _drawn(b)] for b in bars])
    for name, result in lecture.report.claims.items():
        if result.verdict == "fails":
            yield headline(name, as_text(counterexample(result)), "bad")
    yield from as_sheet([introduction.symbols(), *introduction.algorithm(lecture.rule).blocks])
    yield from as_sheet([said(LEGEND), lecture.derivation()])
    rows: list[list[Cell]] = [
        [
            as_text(prose(fact.statement)),
            Marked("established", "good") if fact.is_established else Marked("not established", "open"),
            as_text(prose(fact.false_version)) if fact.rejects_false_version else "",
        ]
        for fact in lecture.facts
    ]
    yield Table(["fact", "", "the same check rejects"], rows)
    yield from as_sheet(lecture.worked_sections())


def _drawn(bar: Bar) -> Cell:
    start, end = round(bar.start * BAR_WIDTH), round(bar.end * BAR_WIDTH)
    block = {"total": "█", "rise": "▒", "fall": "<", "range": "─"}[bar.kind]
    return Marked("·" * start + block * (end - start), "bad" if bar.kind == "fall" else "plain")
