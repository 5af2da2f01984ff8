"""The stops of the slider: the regret and its bound on one instance, at several learning rates."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import mpmath

from exp4_exact import Exp4, Instance, Number, Real, log, number
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.stages import Setting
from exp4_exact.variants import tuned
from proofs_numeric.sweeps import sweep

DIGITS = 5
REACH = 1  # Decades on each side of the tuned rate.
MOST_FAR_RATES = 10
FINE, COARSE, DECADES = (10, 13, 16, 20, 25, 32, 40, 50, 63, 80), (10, 20, 50), (10,)
FEW_PATHS, LITTLE_ADVICE, MUCH_ADVICE = 2**12, 100, 1_000  # Each stop costs a walk, and a trace of all the advice.


@dataclass(frozen=True)
class SliderStop:
    """The bound is `finding` + `noise`: log M / η, and η n k / 2."""

    is_tuned: bool
    is_chosen: bool
    eta: Real
    regret: Real
    bound: Real
    finding: Real
    noise: Real


def slider_stops(instance: Instance, algorithm: Exp4, paths: int, **options: Any) -> tuple[SliderStop, ...]:
    """Round rates on both sides of the tuned one, with that and the algorithm's own. The options are `sweep`'s."""
    setting = Setting(algorithm.rule_for(instance), 1)
    best, chosen = tuned(setting), setting.eta
    advice = instance.n * instance.k * instance.M
    mantissas = FINE if paths <= FEW_PATHS and advice <= LITTLE_ADVICE else COARSE if advice <= MUCH_ADVICE else DECADES
    grid = map(number, _round_rates(_decades(best), _decades(chosen), mantissas))
    etas = sorted({eta.node: eta for eta in (*grid, best, chosen)}.values(), key=_decades)
    points = sweep(instance, [], etas=etas, algorithm=algorithm, digits=DIGITS, **options).points
    stops = []
    for eta, point in zip(etas, points, strict=True):
        finding, noise = log(setting.M) / eta, eta * setting.n * setting.k / 2
        terms = [each.value_in(ROUGH) for each in (finding + noise, finding, noise)]
        stops.append(SliderStop(eta.node is best.node, eta.node is chosen.node, point.eta, point.regret, *terms))
    return tuple(stops)


def _round_rates(best: float, chosen: float, mantissas: Sequence[int]) -> Iterator[Fraction]:
    """Those near the tuned rate, and a few powers of ten from there out to the chosen one. Both come as logarithms."""
    for power in range(math.floor(best) - 3, math.ceil(best) + 1):
        near = [mantissa for mantissa in mantissas if abs(power + math.log10(mantissa) - best) <= REACH]
        yield from (mantissa * Fraction(10) ** power for mantissa in near)
    between = range(math.ceil(min(best, chosen)), math.ceil(max(best, chosen)))
    yield from (Fraction(10) ** power for power in between[:: len(between) // MOST_FAR_RATES + 1])


def _decades(eta: Number) -> float:
    return float(mpmath.log10(ROUGH.enclose(eta.value_in(ROUGH)).lo))
