"""The parameters that an instance, an option or `Exp4(…)` may give."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exp4_exact.errors import InputError, quoted
from exp4_exact.formula.number import Number
from exp4_exact.reading.literals import rational
from exp4_exact.variants import RATES, VARIANTS


@dataclass(frozen=True)
class Parameters:
    """Each is None if not given. η and γ may also be formulas, and η the name of a rate."""

    eta: Any = None
    variant: str | None = None
    gamma: Any = None
    delta: Any = None

    @classmethod
    def read(cls, eta: object = None, variant: object = None, gamma: object = None, delta: object = None) -> Parameters:
        if not isinstance(variant, str | None):
            raise InputError(f"variant: expected a name, one of {', '.join(VARIANTS)}")
        name = None if variant is None else variant.strip().lower()
        if name is not None and name not in VARIANTS:
            raise InputError(f"variant: {quoted(variant)} is none of {', '.join(VARIANTS)}")
        if isinstance(eta, str) and eta.strip().lower() in RATES:
            eta = eta.strip().lower()
        elif isinstance(eta := _exact(eta, "eta (a number, tuned or anytime)"), Fraction) and eta <= 0:
            raise InputError(f"eta: must be positive, not {quoted(eta)}")
        if isinstance(gamma := _exact(gamma, "gamma"), Fraction) and gamma < 0:
            raise InputError(f"gamma: must not be negative, and is {quoted(gamma)}")
        if isinstance(delta := _exact(delta, "delta"), Fraction) and not 0 < delta < 1:
            raise InputError(f"delta: must be between 0 and 1, not {quoted(delta)}")
        return cls(eta, name, gamma, delta)

    def over(self, fallback: Parameters) -> Parameters:
        return Parameters(**vars(fallback) | {key: value for key, value in vars(self).items() if value is not None})


def _exact(value: object, place: str) -> object:
    if isinstance(value, Number):
        return value if value.rational is None else value.rational
    return value if value is None or callable(value) else rational(value, place)
