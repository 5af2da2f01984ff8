"""Which algorithm a result is about, with its parameters as numbers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from exp4_exact.arithmetic.enclosure import Real
from exp4_exact.arithmetic.exact import Exact, bits_for
from exp4_exact.round import Rule, Setting
from exp4_exact.variants import RATES
from exp4_exact.writing.decimals import as_json, written


@dataclass(frozen=True)
class Description:
    """`rate` is "tuned", "anytime", "constant" or "schedule". Under a schedule `eta` is round 1's."""

    variant: str
    rate: str
    eta: Real
    gamma: Real | None
    delta: Real | None

    @classmethod
    def of(cls, rule: Rule, digits: int) -> Description:
        exact, first = Exact(bits_for(digits)), Setting(rule, 1)
        unnamed = "schedule" if rule.is_schedule else "constant"
        return cls(
            rule.variant.name,
            next((name for name, rate in RATES.items() if rate is rule.rate), unnamed),
            first.eta.value_in(exact),
            None if rule.gamma is None else first.gamma.value_in(exact),
            None if rule.delta is None else first.delta.value_in(exact),
        )

    def to_json(self, digits: int) -> dict[str, Any]:
        numbers = {"eta": self.eta, "gamma": self.gamma, "delta": self.delta}
        given = {name: as_json(value, digits) for name, value in numbers.items() if value is not None}
        return {"variant": self.variant, "rate": self.rate, **given}

    def __str__(self) -> str:
        symbol = "η₁" if self.rate in ("anytime", "schedule") else "η"
        rate = f"{symbol} = {written(self.eta, 6)}" + ("" if self.rate == "constant" else f" ({self.rate})")
        others = [f"{name} = {written(x, 6)}" for name, x in (("γ", self.gamma), ("δ", self.delta)) if x is not None]
        return ", ".join([self.variant, rate, *others])
