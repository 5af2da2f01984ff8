"""What `prove` returns."""

from __future__ import annotations

import json
import os
from collections import Counter
from dataclasses import dataclass
from typing import Any

from exp4_exact import InputError, Instance
from exp4_exact.writing.destination import check_destination, whole_file
from exp4_exact.writing.display import Displayed
from exp4_exact.writing.sheet import Cell, Marked, Sheet, Table, Tone, headline
from proofs_numeric.checker.report import Report, Verdict

SUFFIXES = (".json",)
TONES: dict[Verdict, Tone] = {"fails": "bad", "undecided": "open", "holds": "good"}  # The gravest first.


@dataclass(frozen=True)
class Ruling:
    """On one claim. A claim that fails has the checker's `report` on its counterexample."""

    verdict: Verdict
    statement: str
    reason: str | None = None
    report: Report | None = None

    @property
    def counterexample(self) -> Instance | None:
        return None if self.report is None else self.report.instance


@dataclass(frozen=True, repr=False)
class Proof(Displayed):
    """`certificate` proves every claim that holds, and is None if there is none."""

    claims: dict[str, Ruling]
    shapes: str
    algorithm: str
    k: int | None
    M: int | None
    certificate: dict[str, Any] | None
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> Verdict:
        return next(verdict for verdict in TONES if any(each.verdict == verdict for each in self.claims.values()))

    def __bool__(self) -> bool:
        return self.verdict == "holds"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the certificate, with a line for each step."""
        check_destination(path, SUFFIXES)
        if self.certificate is None:
            raise InputError(f"{path}: not written, as no claim was proved")

        def spelled(value: Any, is_long: bool) -> str:
            if is_long:
                return "[\n" + ",\n".join(f"  {spelled(each, False)}" for each in value) + "\n ]"
            return json.dumps(value)

        lines = [f' "{key}": {spelled(value, isinstance(value, list))}' for key, value in self.certificate.items()]
        with whole_file(path) as file:
            file.write("{\n" + ",\n".join(lines) + "\n}\n")

    def to_json(self) -> dict[str, Any]:
        claims = {
            name: {
                "verdict": each.verdict,
                "scope": f"{self.shapes}; {self.algorithm}",
                "k": self.k,
                "M": self.M,
                "counterexample": each.counterexample and each.counterexample.to_dict(),
                "reason": each.reason,
                "statement": each.statement,
            }
            for name, each in self.claims.items()
        }
        return {"verdict": self.verdict, "claims": claims, "notes": list(self.notes)}

    def sheet(self) -> Sheet:
        verdict, count = self.verdict, len(self.claims)
        named = ", ".join(name for name, each in self.claims.items() if each.verdict == verdict)
        if verdict == "holds":
            named = (
                f"{named if count == 1 else 'both claims' if count == 2 else f'all {count} claims'}, for {self.shapes}"
            )
        elif Counter(each.verdict for each in self.claims.values())["holds"]:
            named += f". What holds, holds for {self.shapes}"
        rows: list[list[Cell]] = [
            [name, Marked(each.verdict, TONES[each.verdict]), each.statement] for name, each in self.claims.items()
        ]
        width = 3 if any(each.statement for each in self.claims.values()) else 2
        table = Table(["claim", "verdict", "statement"][:width], [row[:width] for row in rows])
        sheet: list[Cell | Table] = [headline(verdict, named, TONES[verdict]), self.algorithm, table]
        for name, each in self.claims.items():
            if each.reason:
                sheet.append(headline(name, each.reason))
            if each.report is not None:
                sheet += [*each.report.instance.sheet(), *each.report.sheet()]
        return [*sheet, *self.notes]
