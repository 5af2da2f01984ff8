"""Which algorithm a result is about, with its parameters as numbers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from exp4_exact.arithmetic.enclosure import Real
from exp4_exact.arithmetic.precision import ladder
from exp4_exact.formula.vector import Matrix
from exp4_exact.reading.rows import Advice
from exp4_exact.round import Rule
from exp4_exact.stages import Setting
from exp4_exact.variants import RATES
from exp4_exact.writing.decimals import as_json, written

_SYMBOLS = {"gamma": "γ", "delta": "δ", "share": "share α", "discount": "discount ρ"}
LONGEST_PRIOR_SHOWN = 8


@dataclass(frozen=True)
class Description:
    """`rate` is "tuned", "anytime", "constant" or "schedule". Under a schedule `eta` is round 1's."""

    variant: str
    rate: str
    eta: Real
    gamma: Real | None
    delta: Real | None
    share: Real | None = None
    discount: Real | None = None
    prior: tuple[Real, ...] | None = None

    @classmethod
    def of(cls, rule: Rule, digits: int, advice: Advice | None = None) -> Description:
        """`advice` is round 1's, for a rate that reads it."""
        exact, first = ladder(digits)[0], Setting(rule.traced, 1, None if advice is None else Matrix(advice))
        unnamed = "schedule" if rule.is_schedule else "constant"
        return cls(
            variant=rule.variant.name,
            rate=next((name for name, rate in RATES.items() if rate is rule.rate), unnamed),
            eta=first.eta.value_in(exact),
            prior=None if rule.prior is None else tuple(entry.value_in(exact) for entry in rule.prior),
            **{key: None if getattr(rule, key) is None else getattr(first, key).value_in(exact) for key in _SYMBOLS},
        )

    def to_json(self, digits: int) -> dict[str, Any]:
        given = {name: as_json(value, digits) for name, value in {"eta": self.eta, **self._numbers}.items()}
        prior = {} if self.prior is None else {"prior": [as_json(entry, digits) for entry in self.prior]}
        return {"variant": self.variant, "rate": self.rate, **given, **prior}

    def __str__(self) -> str:
        return ", ".join(self.phrases)

    @property
    def phrases(self) -> list[str]:
        symbol = "η₁" if self.rate in ("anytime", "schedule") else "η"
        rate = f"{symbol} = {written(self.eta, 6)}" + ("" if self.rate == "constant" else f" ({self.rate})")
        others = [f"{_SYMBOLS[name]} = {written(value, 6)}" for name, value in self._numbers.items()]
        if self.prior is not None:
            shown = [written(entry, 6) for entry in self.prior[:LONGEST_PRIOR_SHOWN]]
            others.append(f"prior ({', '.join(shown + ['…'] * (len(self.prior) > LONGEST_PRIOR_SHOWN))})")
        return [self.variant, rate, *others]

    @property
    def _numbers(self) -> dict[str, Real]:
        return {name: getattr(self, name) for name in _SYMBOLS if getattr(self, name) is not None}
