"""The rule that a log was found to follow, as a report gives it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from exp4_exact.description import Description


@dataclass(frozen=True, kw_only=True)
class IdentifiedRule(Description):
    """`python` defines it as `algorithm`, which `audit` accepts together with `options`.

    It is None where rewards meet the wrong decisions, which no algorithm can state.
    `arguments` gives the whole rule as
    command-line words, where they can. `parts` and `meant` have a formula for each part of the rule, as
    the code has it and as it was stated. η and γ are enclosures, as wide as the log leaves them.
    """

    name: str
    python: str | None
    options: tuple[str, ...]
    arguments: tuple[str, ...] | None
    parts: dict[str, str] = field(hash=False)
    meant: dict[str, str] = field(hash=False)

    @property
    def rule(self) -> str:
        return "; ".join(f"{part}: {formula}" for part, formula in self.parts.items())

    @property
    def differences(self) -> list[str]:
        return [part for part, formula in self.parts.items() if formula != self.meant[part]]

    def to_json(self, digits: int) -> dict[str, Any]:
        written = {"rule": self.rule, "python": self.python, "options": list(self.options)}
        compared = {"parts": self.parts, "meant": self.meant, "differences": self.differences}
        return super().to_json(digits) | written | compared

    def __str__(self) -> str:
        return self.name
