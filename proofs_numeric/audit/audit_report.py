"""The result of an audit."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, Literal

from exp4_exact.description import Description
from exp4_exact.writing.destination import check_destination, whole_file
from exp4_exact.writing.display import Cell, Displayed, Marked, Sheet, Tone, headline
from proofs_numeric.audit.findings import Finding
from proofs_numeric.audit.replay.allowance import Rounding
from proofs_numeric.audit.replay.error_summary import ErrorPoint

Verdict = Literal["consistent", "inconsistent", "undecided"]

JSON_DIGITS = 14
SUFFIXES = (".html", ".htm")
EXIT_CODES = {"consistent": 0, "inconsistent": 1, "undecided": 3}
TONES: dict[str, Tone] = {"consistent": "good", "inconsistent": "bad", "undecided": "open"}
_SYMBOLS = {"eta": "η", "gamma": "γ", "delta": "δ"}


@dataclass(frozen=True, repr=False, kw_only=True)
class AuditReport(Displayed):
    """`doubt` says why a fault could have been missed. `series` has a few hundred points, for plotting.

    `is_pinned` is false where the `fitted` parameters are only a guess. `scope` says what was audited.
    """

    algorithm: Description
    is_pinned: bool
    fitted: tuple[str, ...]
    dtype: str
    rounds: int
    scope: str
    findings: tuple[Finding, ...]
    matches_instead: Description | None
    doubt: str | None
    worst: ErrorPoint | None
    series: tuple[ErrorPoint, ...]
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> Verdict:
        return "inconsistent" if self.findings else "undecided" if self.doubt else "consistent"

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    @property
    def first_fault(self) -> Finding | None:
        return self.findings[0] if self.findings else None

    @property
    def worst_ulps(self) -> float | None:
        """The worst relative error, in units of the dtype's spacing at 1."""
        return None if self.worst is None else self.worst.error / (2 * Rounding(self.dtype).unit)

    @property
    def held_against(self) -> str:
        names = " and ".join(", ".join(_SYMBOLS[name] for name in self.fitted).rsplit(", ", 1))
        if not self.is_pinned:
            return f"{self.algorithm} (a guess: {names} could not be fitted)"
        return f"{self.algorithm} ({names} fitted)" if names else str(self.algorithm)

    def save(self, path: str | os.PathLike[str], *, command: str = "AuditReport.save") -> None:
        """Write a web page that needs no network, with the error and the allowance plotted by round."""
        from proofs_numeric.audit.audit_page import page

        check_destination(path, SUFFIXES)
        with whole_file(path) as file:
            file.write(page(self, command))

    def to_json(self) -> dict[str, Any]:
        blank = dict.fromkeys(("eta", "gamma"))
        return {
            "verdict": self.verdict,
            **blank | self.algorithm.to_json(JSON_DIGITS) | ({} if self.is_pinned else dict.fromkeys(self.fitted)),
            "fitted": list(self.fitted),
            "dtype": self.dtype,
            "rounds": self.rounds,
            "worst_error": self.worst
            and {"round": self.worst.round, "relative": self.worst.error}
            | {"ulps": self.worst_ulps, "allowance": self.worst.allowance},
            "first_fault": self.first_fault and self.first_fault.to_json(),
            "findings": [finding.to_json() for finding in self.findings],
            "matches_instead": self.matches_instead and blank | self.matches_instead.to_json(JSON_DIGITS),
            "reason": self.doubt if self.verdict == "undecided" else None,
            "notes": list(self.notes),
        }

    @property
    def summary(self) -> list[str]:
        """The sentences between the verdict and the findings."""
        lines = [f"{self.scope}, held to {self.dtype} rounding."]
        if self.worst and self.is_pinned:
            error = f"{self.worst.error:.2g} ({self.worst_ulps:.2g} ulps)"
            lines.append(f"Worst relative error: {error}, where {self.worst.allowance:.2g} is allowed.")
        if self.verdict == "undecided":
            lines.append(f"This cannot tell: {self.doubt}.")
        if self.matches_instead:
            lines.append(f"It matches instead: {self.matches_instead}.")
        return [*lines, *self.notes]

    def sheet(self) -> Sheet:
        sheet: list[Cell] = [headline(self.verdict, self.held_against, TONES[self.verdict]), *self.summary]
        for finding in self.findings:
            sheet += ["", Marked(str(finding.kind), "bad", f" in round {finding.round:,}: {finding.evidence}.")]
            sheet += [str(finding.reproduction), finding.cure] if finding.reproduction else [finding.cure]
        return sheet
