"""The result of an audit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from exp4_exact.description import Description
from exp4_exact.display import Cell, Displayed, Marked, Sheet, Table, Tone, headline
from proofs_numeric.audit.findings import Finding
from proofs_numeric.audit.rounding import Rounding
from proofs_numeric.audit.tally import Point

Verdict = Literal["consistent", "inconsistent", "undecided"]

JSON_DIGITS = 14
EXIT_CODES = {"consistent": 0, "inconsistent": 1, "undecided": 3}
TONES: dict[str, Tone] = {"consistent": "good", "inconsistent": "bad", "undecided": "open"}
_SYMBOLS = {"eta": "η", "gamma": "γ", "delta": "δ"}


@dataclass(frozen=True, repr=False, kw_only=True)
class AuditReport(Displayed):
    """`algorithm` is None where no parameters could be fitted. `doubt` says why a fault could have been missed.

    `series` has a few hundred points, for plotting. `scope` says what was audited.
    """

    variant: str
    algorithm: Description | None
    fitted: tuple[str, ...]
    dtype: str
    rounds: int
    scope: str
    findings: tuple[Finding, ...]
    matches_instead: Description | None
    doubt: str | None
    worst: Point | None
    series: tuple[Point, ...]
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
        if self.algorithm is None:
            return f"{self.variant}, with no {names} found that fits"
        return f"{self.algorithm} ({names} fitted)" if names else str(self.algorithm)

    def to_json(self) -> dict[str, Any]:
        blank = dict.fromkeys(("eta", "gamma"))
        return {
            "verdict": self.verdict,
            "variant": self.variant,
            **blank,
            **(self.algorithm.to_json(JSON_DIGITS) if self.algorithm else {}),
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

    def sheet(self) -> Sheet:
        sheet: list[Cell | Table] = [headline(self.verdict, self.held_against, TONES[self.verdict])]
        sheet.append(f"{self.scope}, held to {self.dtype} rounding.")
        if self.worst:
            error, ulps = self.worst.error, self.worst_ulps
            sheet.append(
                f"Worst relative error: {error:.2g} ({ulps:.2g} ulps), where {self.worst.allowance:.2g} is allowed."
            )
        if self.verdict == "undecided":
            sheet.append(f"This cannot tell: {self.doubt}.")
        if self.matches_instead:
            sheet.append(headline("Matches instead", str(self.matches_instead)))
        sheet += self.notes
        for finding in self.findings:
            sheet += ["", Marked(str(finding.kind), "bad", f" in round {finding.round:,}: {finding.evidence}.")]
            if shown := finding.reproduction:
                saved = f", saved as {shown.path}" if shown.path else ""
                sheet.append(f"Found by {shown.scenario}, on a path of probability {shown.probability}{saved}.")
            sheet.append(finding.cure)
        return sheet
