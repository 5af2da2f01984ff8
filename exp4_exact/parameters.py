"""The parameters that an instance, an option or `Exp4(…)` may give."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exp4_exact.arithmetic import signs
from exp4_exact.errors import InputError, quoted
from exp4_exact.formula.number import Number, number
from exp4_exact.formula.vector import Vector
from exp4_exact.reading.literals import as_text, rational
from exp4_exact.reading.rows import Row, read_prior
from exp4_exact.variants import RATES, VARIANTS

# What each number must be, in words and as conditions.
_RANGES: dict[str, tuple[str, Callable[[Number], list[Any]]]] = {
    "eta": ("be positive", lambda x: [x > 0]),
    "gamma": ("not be negative", lambda x: [x >= 0]),
    "delta": ("be between 0 and 1", lambda x: [x > 0, x < 1]),
    "share": ("be from 0 to 1", lambda x: [x >= 0, x <= 1]),
    "discount": ("be above 0 and at most 1", lambda x: [x > 0, x <= 1]),
}


@dataclass(frozen=True)
class Parameters:
    """Each is None if not given. A number may be a formula such as `log(2)`; η and γ also functions, and η a name."""

    eta: Any = None
    variant: str | None = None
    gamma: Any = None
    delta: Any = None
    prior: Row | None = None
    share: Any = None
    discount: Any = None

    @classmethod
    def read(cls, eta: object = None, variant: object = None, *, prior: object = None, **numbers: object) -> Parameters:
        if not isinstance(variant, str | None):
            raise InputError(f"variant: expected a name, one of {', '.join(VARIANTS)}")
        name = None if variant is None else variant.strip().lower()
        if name is not None and name not in VARIANTS:
            raise InputError(f"variant: {quoted(variant)} is none of {', '.join(VARIANTS)}")
        if isinstance(eta, str) and eta.strip().lower() in RATES:
            eta = eta.strip().lower()
        else:
            eta = _in_range("eta", eta, "eta (a number, tuned or anytime)")
        if isinstance(prior, Vector):
            prior = [entry.rational for entry in prior]
        checked = {key: _in_range(key, value, key) for key, value in numbers.items()}
        return cls(eta, name, prior=None if prior is None else read_prior(prior), **checked)

    def over(self, fallback: Parameters) -> Parameters:
        return Parameters(**vars(fallback) | self.given)

    def require_experts(self, M: int) -> None:
        if self.prior is not None and len(self.prior) != M:
            raise InputError(f"prior: expected {M} entries, one for each expert, and found {len(self.prior)}")

    @property
    def given(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}

    @property
    def as_data(self) -> dict[str, Any]:
        """Those that a data file can hold, as it would hold them."""
        spellings: dict[type, Callable[[Any], Any]] = {str: str, Fraction: as_text, tuple: lambda x: [*map(as_text, x)]}
        return {key: spellings[type(value)](value) for key, value in self.given.items() if type(value) in spellings}


def _in_range(key: str, value: object, place: str) -> object:
    if value is None or (callable(value) and key in ("eta", "gamma")):
        return value
    exact = value if isinstance(value, Number) else number(rational(value, place))
    words, conditions = _RANGES[key]
    # A search passes η as an unknown, which is known to be positive.
    if any(each.choose(number(1), number(0)).node.sign != signs.POSITIVE for each in conditions(exact)):
        raise InputError(f"{key}: must {words}" + ("" if exact.rational is None else f", not {quoted(exact.rational)}"))
    return exact if exact.rational is None else exact.rational
