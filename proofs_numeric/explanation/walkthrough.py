"""What `explain` and `explain_proof` return, and the ways to get each out."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from exp4_exact import Instance, Real
from exp4_exact.progress import Progress, silent
from exp4_exact.round import Rule
from exp4_exact.writing.decimals import as_json
from exp4_exact.writing.destination import check_destination, whole_file
from exp4_exact.writing.display import Displayed, as_html
from exp4_exact.writing.sheet import Sheet
from proofs_numeric.checker.report import Report, Verdict
from proofs_numeric.claims.claim import Claim
from proofs_numeric.explanation import introduction
from proofs_numeric.explanation.blocks import Document, Paragraph, Section, as_text, noted, prose, said, stamp
from proofs_numeric.explanation.claim_notes import claims_document
from proofs_numeric.explanation.lecture_notes import Lecture
from proofs_numeric.explanation.proofs.proof_notes import ProofNotes
from proofs_numeric.explanation.views import SUFFIXES, block_sheet, lecture_sheet
from proofs_numeric.notation.traced_formulas import claim_statements
from proofs_numeric.prover.kernel.certificate import verified
from proofs_numeric.prover.proof import Proof


class Walkthrough(Displayed):
    @abstractmethod
    def document(self, is_page: bool, **options: Any) -> Document: ...

    def save(
        self,
        path: str | PathLike[str],
        *,
        command: str | None = None,
        jobs: int | None = None,
        progress: Progress = silent,
    ) -> None:
        """Write a web page, or LaTeX if the name ends in .tex. `command` is what it says it was made by."""
        from proofs_numeric.explanation.views import handout, web_page  # Jinja is slow to import.

        check_destination(path, SUFFIXES)
        is_page = Path(path).suffix.lower() != ".tex"
        document = self.document(is_page, jobs=jobs, progress=progress)
        text = (web_page if is_page else handout).render(document, command or f"explain(…).save({Path(path).name!r})")
        with whole_file(path) as file:
            file.write(text)

    def _repr_html_(self) -> str:
        from proofs_numeric.explanation.views import web_page

        document = self.document(False)
        return web_page.for_notebook([*document.opening, *document.sections])


@dataclass(frozen=True, repr=False)
class Explanation(Lecture, Walkthrough):
    """The regret proof, followed on one instance."""

    @property
    def instance(self) -> Instance:
        return self.report.instance

    @property
    def verdict(self) -> Verdict:
        return self.report.verdict

    def opening(self) -> Sheet:
        """What the terminal gets when the rest goes to a file."""
        return lecture_sheet.opening(self.overview, self.notes)

    def sheet(self) -> Sheet:
        return [*lecture_sheet.opening(self.overview, self.overview.notes), *lecture_sheet.body(self)]

    def _repr_html_(self) -> str:
        from proofs_numeric.explanation.views import web_page

        sections = [introduction.algorithm(self.rule), self.chain_section()]
        return as_html(self.opening()) + web_page.for_notebook([*sections, *self.worked_sections()])

    def to_json(self) -> dict[str, Any]:
        def real(value: Real | None) -> dict[str, str] | None:
            return None if value is None else as_json(value, self.report.digits + 3)

        chain = [
            {"step": link.step.name, "value": real(link.value), "rise": real(link.rise), "share": real(link.share)}
            | {"line": link.step.line, "inequality": link.step.inequality, "reason": as_text(prose(link.step.reason))}
            | {"unmet": [as_text(prose(assumption.words)) for assumption, _ in link.unmet]}
            for link in self.chain
        ]
        facts = [
            {"name": fact.name, "statement": as_text(prose(fact.statement)), "established": fact.is_established}
            for fact in self.facts
        ]
        return self.report.to_json() | {"chain": chain, "facts": facts, "run": self.run and self.run.to_json()}


@dataclass(frozen=True, repr=False)
class ClaimsExplanation(Walkthrough):
    """A user's own claims, each worked through on one instance."""

    report: Report
    claims: tuple[Claim, ...]
    rule: Rule

    @property
    def verdict(self) -> Verdict:
        return self.report.verdict

    def document(self, is_page: bool, **options: Any) -> Document:
        return claims_document(self.report, self.claims, self.rule)

    def opening(self) -> Sheet:
        return self.report.sheet()

    def sheet(self) -> Sheet:
        sections = self.document(False).sections[-len(self.claims) :]
        return [*self.report.sheet()[:2], *block_sheet.as_sheet(sections)]

    def to_json(self) -> dict[str, Any]:
        found, instance = self.report.to_json(), self.report.instance
        for claim in self.claims:
            formulas = [each.formula for each in claim_statements(claim, instance.k, instance.M)]
            found["claims"][claim.name]["formulas"] = [{"text": each.text, "latex": each.latex} for each in formulas]
        return found


@dataclass(frozen=True, repr=False)
class WrittenProof(Walkthrough):
    """What `prove` has proved, line by line. The certificate is checked again, and only what checked is written."""

    proof: Proof

    @cached_property
    def notes(self) -> ProofNotes:
        return ProofNotes(verified(self.proof.certificate))

    def document(self, is_page: bool, **options: Any) -> Document:
        proof, notes = self.proof, self.notes
        opening = [
            said(
                "Proved for {}, as long as there are two or more actions and experts. The algorithm: {}",
                proof.shapes,
                proof.algorithm,
            ),
            noted(
                "A program found this proof, and a separate one checked each of its {} small steps. They are grouped "
                "here into numbered lines.",
                f"{notes.theorem.steps:,}",
            ),
        ]
        for name, ruling in proof.claims.items():
            if ruling.verdict != "holds":
                opening.append(
                    said(
                        "Left out: {}, which {}.",
                        name,
                        prose("is {}" if ruling.verdict == "undecided" else "{}", stamp(ruling.verdict)),
                    )
                )
        general = said(
            "Each numbered line is true for every expert and action that it names, in every round of every path."
        )
        sections = [introduction.notation(), Section("setting", "The setting", [*notes.setting, general])]
        sections.append(Section("soundness", "The weights are well defined", notes.soundness))
        for place, (name, blocks) in enumerate(notes.claims.items()):
            stated = [Paragraph(prose("*To prove:* {}", each)) for each in notes.statements[name]]
            sections.append(Section(f"claim-{place}", name, [*stated, *blocks]))
        names = list(notes.claims)
        return Document(
            f"A proof of {names[0]}" if len(names) == 1 else f"Proofs of {len(names)} claims", opening, sections
        )

    def sheet(self) -> Sheet:
        """The short form: each numbered line, and the chain of inequalities that ends each claim's proof."""
        return block_sheet.short_proof(self.notes)
