"""The learning rates that a sweep tries."""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from exp4_exact import InputError, Instance
from exp4_exact.errors import quoted
from exp4_exact.parameters import Parameters
from exp4_exact.reading.literals import rational, whole

POINTS, MOST_POINTS = 21, 1_000
LEAST_RATE, GREATEST_RATE = Fraction(1, 10**9), Fraction(10**9)
ROUNDING_SHARE = 0.3  # Of the step to its neighbour, by which a rate may move to become a rounder number.


def rates_for(instance: Instance, eta_range: Any, points: int | None, etas: Any) -> list[Any]:
    if etas is None:
        ends = _around_tuned(instance) if eta_range is None else read_rate_range(eta_range)
        return list(_spaced(*ends, POINTS if points is None else points))
    if eta_range is not None or points is not None:
        raise InputError("give either etas, or a range of eta with its points, not both")
    if isinstance(etas, str) or not isinstance(etas, Iterable):
        raise InputError(f"etas: expected a list of learning rates, not {quoted(etas)}")
    rates = [Parameters.read(eta).eta for eta, _ in zip(etas, range(MOST_POINTS + 1), strict=False)]
    if not 1 <= len(rates) <= MOST_POINTS:
        raise InputError(f"etas: there must be from 1 to {MOST_POINTS:,}")
    if any(rate is None or callable(rate) or (isinstance(rate, str) and rate != "tuned") for rate in rates):
        raise InputError("etas: each must be a number or tuned, and not a schedule")
    return rates


def read_rate_range(ends: Any) -> tuple[Fraction, Fraction]:
    if not isinstance(ends, list | tuple) or len(ends) != 2:
        raise InputError("the range of eta: expected its two ends, such as 0.01..1, or in Python (0.01, 1)")
    low, high = (rational(end, "the range of eta") for end in ends)
    if not LEAST_RATE <= low <= high <= GREATEST_RATE:
        raise InputError("the range of eta: give its lower end first, and both between 1e-9 and 1e9")
    return low, high


def _spaced(low: Fraction, high: Fraction, points: int) -> list[Fraction]:
    """Both ends, and between them round numbers that are evenly spaced on a logarithmic scale."""
    if not 2 <= whole(points, "points") <= MOST_POINTS:
        raise InputError(f"points: must be from 2 to {MOST_POINTS:,}, not {points:,}")
    step = math.log(high / low) / (points - 1)
    inner = [_rounded(float(low) * math.exp(step * index), ROUNDING_SHARE * step) for index in range(1, points - 1)]
    return sorted({low, high, *(rate for rate in inner if low < rate < high)})


def _around_tuned(instance: Instance) -> tuple[Fraction, Fraction]:
    tuned = Fraction(f"{math.sqrt(2 * math.log(instance.M) / (instance.n * instance.k)):.1g}")
    return tuned / 10, tuned * 10


def _rounded(rate: float, tolerance: float) -> Fraction:
    """The shortest decimal within that factor, given as a logarithm."""
    decimals = (Fraction(f"{rate:.{digits}g}") for digits in range(1, 17))
    return next((decimal for decimal in decimals if abs(math.log(decimal / rate)) <= tolerance), Fraction(rate))
