"""An explanation, and the ways to get it out."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from exp4_exact import Exp4, Instance, Real
from exp4_exact.progress import Progress, silent
from exp4_exact.writing.decimals import as_json
from exp4_exact.writing.destination import check_destination, whole_file
from exp4_exact.writing.display import Displayed, Sheet, as_html
from proofs_numeric.checker.report import Report, Verdict
from proofs_numeric.explanation.calculus_facts import CalculusFact
from proofs_numeric.explanation.chain_values import ChainLink
from proofs_numeric.explanation.notation import plain
from proofs_numeric.explanation.overview import Overview
from proofs_numeric.explanation.views import lecture_sheet
from proofs_numeric.explanation.worked_path import WorkedPath

SUFFIXES = (".html", ".tex")


@dataclass(frozen=True, repr=False)
class Explanation(Displayed):
    """`report` is the check of the five lemmas. `chain` runs from the regret up to the bound."""

    algorithm: Exp4
    report: Report
    chain: tuple[ChainLink, ...]
    facts: tuple[CalculusFact, ...]
    worked: WorkedPath | None

    @property
    def instance(self) -> Instance:
        return self.report.instance

    @property
    def verdict(self) -> Verdict:
        return self.report.verdict

    @property
    def overview(self) -> Overview:
        return Overview(self.report, self.chain)

    def sheet(self) -> Sheet:
        overview = self.overview
        return [
            *lecture_sheet.opening(overview),
            *lecture_sheet.middle(overview),
            *lecture_sheet.closing(self.facts, self.worked),
        ]

    def _repr_html_(self) -> str:
        from proofs_numeric.explanation.views import lecture_page

        opening, closing = lecture_sheet.opening(self.overview), list(lecture_sheet.closing(self.facts, self.worked))
        return as_html(opening) + lecture_page.for_notebook(self.overview) + as_html(closing)

    def to_json(self) -> dict[str, Any]:
        def real(value: Real | None) -> dict[str, str] | None:
            return None if value is None else as_json(value, self.report.digits + 3)

        chain = [
            {"step": link.step.name, "value": real(link.value), "rise": real(link.rise), "share": real(link.share)}
            | {"line": link.step.line, "inequality": link.step.inequality, "reason": plain(link.step.reason)}
            for link in self.chain
        ]
        facts = [
            {"name": fact.name, "statement": plain(fact.statement), "established": fact.is_established}
            for fact in self.facts
        ]
        run = self.worked and self.worked.trace.to_json()
        return self.report.to_json() | {"chain": chain, "facts": facts, "run": run}

    def save(
        self,
        path: str | PathLike[str],
        *,
        command: str | None = None,
        jobs: int | None = None,
        progress: Progress = silent,
    ) -> None:
        """Write a web page, or LaTeX if the name ends in .tex. `command` is what it says it was made by."""
        from proofs_numeric.explanation.views import handout, lecture_page

        command = command or f"explain(…).save({Path(path).name!r})"
        check_destination(path, SUFFIXES)
        is_latex = Path(path).suffix.lower() == ".tex"
        with whole_file(path) as file:
            file.write(
                handout.render(self, command) if is_latex else lecture_page.render(self, command, jobs, progress)
            )
