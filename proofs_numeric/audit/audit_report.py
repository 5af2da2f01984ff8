"""The result of an audit."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from exp4_exact.description import Description
from exp4_exact.errors import InputError
from exp4_exact.writing.destination import check_destination, whole_file
from exp4_exact.writing.display import Displayed
from exp4_exact.writing.sheet import Cell, Marked, Sheet, Table, Tone, headline
from proofs_numeric.audit.diagnosis.identified_rule import IdentifiedRule
from proofs_numeric.audit.findings import ErrorPoint, Finding
from proofs_numeric.audit.logs.timing import Timing
from proofs_numeric.audit.replay.allowance import Rounding

Verdict = Literal["consistent", "inconsistent", "undecided"]

JSON_DIGITS = 14
SUFFIXES = (".html", ".htm")
EXIT_CODES = {"consistent": 0, "inconsistent": 1, "undecided": 3}
TONES: dict[str, Tone] = {"consistent": "good", "inconsistent": "bad", "undecided": "open"}
_SYMBOLS = {"eta": "η", "gamma": "γ", "delta": "δ", "share": "α", "prior": "the first weights"}
_BY_GRAVITY = ("inconsistent", "undecided", "consistent")


@dataclass(frozen=True, repr=False, kw_only=True)
class AuditReport(Displayed):
    """`doubt` says why a fault could have been missed. `series` has a few hundred points, for plotting.

    `is_pinned` is false where the `fitted` parameters are only a guess. `scope` says what was audited.
    `sampler_bias` is how far each action's chance may have been from P, on average, unnoticed. `runs` has a report for
    each run of a grouped log.
    """

    algorithm: Description
    timing: Timing
    is_pinned: bool
    fitted: tuple[str, ...]
    dtype: str
    rounds: int
    scope: str
    findings: tuple[Finding, ...]
    matches_instead: IdentifiedRule | None
    doubt: str | None
    worst: ErrorPoint | None
    series: tuple[ErrorPoint, ...]
    sampler_bias: float | None = None
    ignored_columns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    runs: Mapping[str, AuditReport] = field(default_factory=dict, hash=False)

    @staticmethod
    def of_runs(runs: Mapping[str, AuditReport]) -> AuditReport:
        """The report of the first run with the gravest verdict, holding all the runs'."""
        name, worst = min(runs.items(), key=lambda run: _BY_GRAVITY.index(run[1].verdict))
        return replace(worst, runs=runs, scope=f"Run {name}: {worst.scope}")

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
        stated = f"{self.algorithm}" + f"; rewards applied {self.timing}" * self.timing.is_late
        if not self.is_pinned:
            return f"{stated} (a guess: {names} could not be fitted)"
        return f"{stated} ({names} fitted)" if names else stated

    def save_rule(self, path: str | os.PathLike[str]) -> None:
        """Write the rule that the code follows instead, as a Python file that defines `algorithm`."""
        check_destination(path, (".py",))
        if not (self.matches_instead and self.matches_instead.python):
            raise InputError(f"{path}: not written, as the report has no other rule in Python")
        with whole_file(path) as file:
            file.write(self.matches_instead.python)

    def save(self, path: str | os.PathLike[str], *, command: str = "AuditReport.save") -> None:
        """Write a web page that needs no network, with the error and the allowance plotted by round."""
        from proofs_numeric.audit.audit_page import page

        check_destination(path, SUFFIXES)
        with whole_file(path) as file:
            file.write(page(self, TONES[self.verdict], command))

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
            "sampler_bias": self.sampler_bias if self.verdict == "consistent" else None,
            "delay": self.timing.delay,
            "batch": self.timing.batch,
            "ignored_columns": list(self.ignored_columns),
            "notes": list(self.notes),
            **({"runs": {name: run.to_json() for name, run in self.runs.items()}} if self.runs else {}),
        }

    @property
    def summary(self) -> list[str]:
        """The sentences between the verdict and the findings."""
        lines = [f"{self.scope}, held to {self.dtype} rounding."]
        if self.worst and self.is_pinned and not self.findings:
            error = f"{self.worst.error:.2g} ({self.worst_ulps:.2g} ulps)"
            lines.append(f"Worst relative error: {error}, where {self.worst.allowance:.2g} is allowed.")
        if self.verdict == "consistent":
            lines.append(_of_the_sampler(self.sampler_bias))
        if self.verdict == "undecided":
            lines.append(f"This cannot tell: {self.doubt}.")
        if self.matches_instead:
            lines.append(f"It matches instead: {self.matches_instead}.")
        return [*lines, *self.notes]

    @property
    def comparison(self) -> Table | None:
        """The rule that the code follows, with the stated one beside it wherever they differ."""
        if not (rule := self.matches_instead):
            return None
        rows = [
            (part, formula, Marked("≠", "bad", f" {rule.meant[part]}") if part in rule.differences else "the same")
            for part, formula in rule.parts.items()
        ]
        return Table(("part", "the code", "what was stated"), rows)

    @property
    def run_table(self) -> Table | None:
        def row(name: str, run: AuditReport) -> tuple[Cell, ...]:
            fault = f"{run.first_fault.kind} {run.first_fault.place}" if run.first_fault else ""
            return name, f"{run.rounds:,}", Marked(run.verdict, TONES[run.verdict]), fault

        runs = sorted(self.runs.items(), key=lambda run: _BY_GRAVITY.index(run[1].verdict))
        rows = Table.abridged(len(runs), lambda index: row(*runs[index]))
        return Table(("run", "rounds", "verdict", "first fault"), rows) if runs else None

    def sheet(self) -> Sheet:
        sheet: list[Cell | Table] = [headline(self.verdict, self.held_against, TONES[self.verdict]), *self.summary]
        for table in filter(None, (self.run_table, self.comparison)):
            sheet += ["", table]
        for finding in self.findings:
            sheet += ["", Marked(str(finding.kind), "bad", f" {finding.place}: {finding.evidence}.")]
            sheet += [str(finding.reproduction), finding.cure] if finding.reproduction else [finding.cure]
        return sheet


def _of_the_sampler(bias: float | None) -> str:
    if bias is None:
        return "The sampler was not tested: every action was imposed."
    return f"The sampler could still be biased by up to {bias:.2g} in an action's probability."
