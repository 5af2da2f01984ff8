"""What an audit can find, and the usual cure for each."""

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


CURES = {
    Kind.OVERFLOW: "Keep log weights, and subtract their maximum before calling exp.",
    Kind.LOST_WEIGHT: "Keep log weights or cumulative losses, so that a weight that underflows can come back.",
    Kind.ZERO_OVER_ZERO: "Divide only by the played action's probability, and give every other action no estimate.",
    Kind.WRONG_PROPENSITY: "Divide by the played action's whole probability, P_A = Σ_m Q_m E_mA.",
    Kind.NOT_A_DISTRIBUTION: "Normalise the weights, and mix as (1 − γ) Σ_m Q_m E_mi + γ/k for every action.",
    Kind.WRONG_UPDATE: "Multiply each weight by exp(η X̃_m); check η, the sign, and that X is a reward and not a loss.",
    Kind.HIDDEN_FLOOR: "Remove the clip or the ε, which biases the estimates; ix and auer are floors with a proof.",
    Kind.WRONG_SAMPLER: "Draw one uniform number a round, and compare it with the cumulative sums of P.",
    Kind.OTHER_VARIANT: "If that variant is the one you meant, state it; if not, check the estimator and the mixing.",
    Kind.WRONG_DISTRIBUTION: "Start from equal weights, use P_i = Σ_m Q_m E_mi, and log P before each update.",
    Kind.EXCEPTION: "Run the reproduction under a debugger; valid advice and rewards should never raise.",
}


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
        if exponent >= -4:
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
    """`entry` names the probability, such as "p[1]", that was `logged` where `exact` was due."""

    kind: Kind
    round: int
    detail: str = ""
    entry: str | None = None
    logged: float | None = None
    exact: tuple[float, float] | None = None
    reproduction: Reproduction | None = None

    @property
    def cure(self) -> str:
        return CURES[self.kind]

    @property
    def evidence(self) -> str:
        if self.exact is None:
            return self.detail
        lo, hi = self.exact
        digits = min(max(round(math.log10(hi / (hi - lo))) + 2, 3), 17) if math.inf > hi > lo else 17
        exact = f"{(lo + hi) / 2:.{digits}g} ± {(hi - lo) / 2:.1g}" if lo > 0 else f"below {hi:.2g}"
        exact = f"from {lo:.2g} to {hi:.2g}" if 0 < 2 * lo < hi else exact
        compared = f"{self.entry} is logged as {self.logged!r}, and should be {exact}"
        return f"{compared}; {self.detail}" if self.detail else compared

    def to_json(self) -> dict[str, Any]:
        result = {
            "round": self.round,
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
