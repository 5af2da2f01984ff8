"""What an audit can find."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from exp4_exact.writing.destination import whole_file
from proofs_numeric.audit.logs.file_formats import LogRecord
from proofs_numeric.audit.logs.recorder import as_line


class Kind(StrEnum):
    OVERFLOW = "overflow"
    LOST_WEIGHT = "lost weight"
    ZERO_OVER_ZERO = "zero over zero"
    WRONG_PROPENSITY = "wrong propensity"
    NOT_A_DISTRIBUTION = "not a distribution"
    WRONG_UPDATE = "wrong update"
    HIDDEN_FLOOR = "hidden floor"
    WRONG_SAMPLER = "wrong sampler"
    OTHER_VARIANT = "other variant"
    WRONG_DISTRIBUTION = "wrong distribution"
    EXCEPTION = "exception"
    STALE_PROPENSITY = "stale propensity"
    NEVER_LEARNS = "never learns"
    REVERSED_SIGN = "reversed sign"
    UNIFORM_FALLBACK = "uniform fallback"


# The kinds that an update causes, and a later record shows.
OF_AN_UPDATE = set(Kind) - {
    Kind.NOT_A_DISTRIBUTION,
    Kind.WRONG_SAMPLER,
    Kind.WRONG_DISTRIBUTION,
    Kind.EXCEPTION,
    Kind.LOST_WEIGHT,
    Kind.UNIFORM_FALLBACK,
}
LEAST_DIGITS, MOST_DIGITS = 3, 17
FEW_ZEROS = 4


@dataclass(frozen=True)
class ErrorPoint:
    """A logged probability's distance from the replay's, and the most that was allowed, both relative."""

    round: int
    error: float
    allowance: float


@dataclass(frozen=True)
class Reproduction:
    """The shortest run found that shows a fault. `log10_probability` is that of its actions, under the logged P."""

    scenario: str
    log10_probability: float
    records: tuple[LogRecord, ...] = field(repr=False)
    path: str | None = None

    @property
    def probability(self) -> str:
        exponent = math.floor(self.log10_probability)
        if exponent >= -FEW_ZEROS:
            return f"{10**self.log10_probability:.3g}"
        return f"{math.floor(10 ** (self.log10_probability - exponent + 1)) / 10}e{exponent}"

    def __str__(self) -> str:
        saved = f", saved as {self.path}" if self.path else ""
        return f"Found by {self.scenario}, on a path of probability {self.probability}{saved}."

    def save(self, path: str | os.PathLike[str]) -> None:
        with whole_file(path) as file:
            file.writelines(map(as_line, self.records))


@dataclass(frozen=True)
class Finding:
    """`entry` names the probability, such as "p[1]", that was `logged` where `exact` was due.

    `round` and `line` are those of the first wrong record, and `update_round` is the round whose update came last
    before it. `series` has the errors of the run that shows it.
    """

    kind: Kind
    round: int
    detail: str = ""
    entry: str | None = None
    logged: float | None = None
    exact: tuple[float, float] | None = None
    reproduction: Reproduction | None = None
    update_round: int | None = None
    line: int | None = None
    cure: str = ""
    series: tuple[ErrorPoint, ...] = field(default=(), repr=False)

    @property
    def place(self) -> str:
        line = "" if self.line is None else f" (line {self.line:,})"
        update = "" if self.update_round is None else f", after the update of round {self.update_round:,}"
        return f"in round {self.round:,}{line}{update}"

    @property
    def evidence(self) -> str:
        if self.exact is None:
            return self.detail
        lo, hi = self.exact
        digits = (
            min(max(round(math.log10(hi / (hi - lo))) + 2, LEAST_DIGITS), MOST_DIGITS)
            if math.inf > hi > lo
            else MOST_DIGITS
        )
        exact = f"{(lo + hi) / 2:.{digits}g} ± {(hi - lo) / 2:.1g}" if lo > 0 else f"below {hi:.2g}"
        exact = f"from {lo:.2g} to {hi:.2g}" if 0 < 2 * lo < hi else exact
        compared = f"{self.entry} is logged as {self.logged!r}, and should be {exact}"
        return f"{compared}; {self.detail}" if self.detail else compared

    def to_json(self) -> dict[str, Any]:
        result = {
            "round": self.round,
            "update_round": self.update_round,
            "line": self.line,
            "kind": str(self.kind),
            "entry": self.entry,
            "logged": None if self.logged is None else repr(self.logged),
            "exact": self.exact and {"lo": repr(self.exact[0]), "hi": repr(self.exact[1])},
            "evidence": self.evidence,
            "cure": self.cure,
        }
        if shown := self.reproduction:
            result |= {"scenario": shown.scenario, "path_probability": shown.probability, "log": shown.path}
        return result
