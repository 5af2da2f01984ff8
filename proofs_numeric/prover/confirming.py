"""What a certificate proves, in words. No user's code is run, and no search."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from exp4_exact.errors import InputError, quoted
from exp4_exact.writing.display import Displayed
from exp4_exact.writing.sheet import Cell, Marked, Sheet, headline
from proofs_numeric.prover.kernel.certificate import Theorem, verified
from proofs_numeric.prover.kernel.indexed_sums import OverLimit, Rejected
from proofs_numeric.prover.kernel.language import words_in
from proofs_numeric.prover.statement_text import Writer

MOST_MEBIBYTES = 8
RANGES = {"eta": "η > 0", "gamma": "γ > 0", "delta": "0 < δ < 1", "prior": "π > 0 with sum 1"}
PLAIN_NAME = re.compile(r"[\w-]{1,80}")


@dataclass(frozen=True, repr=False)
class CheckedCertificate(Displayed):
    """`claims` has each claim's statements. They hold under the `hypotheses`, of the algorithm that is defined."""

    hypotheses: tuple[str, ...]
    definitions: tuple[str, ...]
    claims: dict[str, tuple[str, ...]]
    theorem: Theorem

    @classmethod
    def of(cls, theorem: Theorem) -> CheckedCertificate:
        process = theorem.process
        propositions = [proposition for parts in theorem.claims.values() for proposition, _ in parts]
        terms = [*process.assumptions, *[term for _, term in process.definitions.values()]]
        used = words_in(*terms, *[term for each in propositions for term in (*each.premises, each.conclusion)])
        writer = Writer(process, used)
        sizes = [f"{name} = {size}" if size else f"{name} ≥ 2" for name, size in (("k", process.k), ("M", process.M))]
        ranges = [text for name, text in RANGES.items() if name in used]
        assumed = [writer.comparison(each, {}) for each in process.assumptions]
        hypotheses = tuple(dict.fromkeys(["n ≥ 1", *sizes, *ranges, *assumed]))
        claims = {name: tuple(writer.proposition(each) for each, _ in parts) for name, parts in theorem.claims.items()}
        return cls(hypotheses, tuple(map(writer.definition, process.definitions)), claims, theorem)

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": "holds",
            "hypotheses": list(self.hypotheses),
            "definitions": list(self.definitions),
            "claims": {name: {"statements": list(statements)} for name, statements in self.claims.items()},
            "steps": self.theorem.steps,
        }

    def sheet(self) -> Sheet:
        count = "1 claim" if len(self.claims) == 1 else f"{len(self.claims)} claims"
        sheet: list[Cell] = [
            headline("confirmed", f"{count}, in {self.theorem.steps:,} steps", "good"),
            f"For all rewards x in [0, 1] and all advice E, with {', '.join(self.hypotheses)}.",
            "Q starts as first_Q. In each round A is drawn from P, and Q becomes next_Q, where",
            _indented(self.definitions),
        ]
        for name, statements in self.claims.items():
            is_plain = PLAIN_NAME.fullmatch(name)  # Any other might pass for a statement.
            sheet.append(Marked(name if is_plain else quoted(name), rest=f"\n{_indented(statements)}"))
        return sheet


def _indented(lines: tuple[str, ...]) -> str:
    return "\n".join(f"  {line}" for line in lines)


def confirmed(certificate: str | os.PathLike[str] | Mapping[str, Any]) -> CheckedCertificate:
    if not isinstance(certificate, str | os.PathLike | Mapping):
        raise InputError(f"expected a certificate or the name of its file, not {quoted(certificate)}")
    place = "the certificate" if isinstance(certificate, Mapping) else os.fspath(certificate)
    try:
        return CheckedCertificate.of(verified(dict(certificate) if isinstance(certificate, Mapping) else _read(place)))
    except OverLimit as error:
        raise InputError(f"{place}: too large to check: {error}") from None
    except Rejected as error:
        raise InputError(f"{place}: not confirmed: {error}") from None


def _read(path: str) -> Any:
    try:
        with open(path, "rb") as file:
            content = file.read(MOST_MEBIBYTES * 2**20 + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(content) > MOST_MEBIBYTES * 2**20:
        raise OverLimit(f"it has more than {MOST_MEBIBYTES} MiB")
    try:
        return json.loads(content)
    except RecursionError:
        raise OverLimit("it is nested too deeply") from None
    except ValueError:
        raise Rejected("it is not JSON; exp4-exact prove -o proof.json writes a certificate") from None
