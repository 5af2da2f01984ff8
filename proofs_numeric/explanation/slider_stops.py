"""The regret and its bound on one instance, as the learning rate varies."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import mpmath

from exp4_exact import Exp4, Instance, Number, Real, log, number
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.progress import Progress
from exp4_exact.stages import Setting
from exp4_exact.variants import tuned
from proofs_numeric.checker import enclose
from proofs_numeric.claims.scopes import Game
from proofs_numeric.lemmas import regret_bound

DIGITS = 5
REACH = 1.1  # Decades on each side of the tuned rate.
MOST_FAR_RATES = 10
FINE, COARSE = (10, 13, 16, 20, 25, 32, 40, 50, 63, 80), (10, 20, 50)
FEW_PATHS, FEW_ROUNDS = 2**12, 12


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


def sweep(
    instance: Instance, algorithm: Exp4, paths: int, jobs: int | None, progress: Progress
) -> tuple[SliderStop, ...]:
    """Round rates on both sides of the tuned one, with that and the algorithm's own. Each costs a walk."""
    setting = Setting(algorithm.rule_for(instance), 1)
    best, chosen = tuned(setting), setting.eta
    mantissas = FINE if paths <= FEW_PATHS and instance.n <= FEW_ROUNDS else COARSE
    grid = map(number, _round_rates(_decades(best), _decades(chosen), mantissas))
    etas = sorted({eta.node: eta for eta in (*grid, best, chosen)}.values(), key=_decades)
    rates = []
    for index, eta in enumerate(etas):
        progress("Varying η", index / len(etas))
        values = enclose(_quantities, instance, algorithm=algorithm.with_parameters(eta=eta), digits=DIGITS, jobs=jobs)
        rates.append(SliderStop(eta.node is best.node, eta.node is chosen.node, *values))
    return tuple(rates)


def _round_rates(best: float, chosen: float, mantissas: Sequence[int]) -> Iterator[Fraction]:
    """Those near the tuned rate, and a few powers of ten from there out to the chosen one. Both come as logarithms."""
    for power in range(math.floor(best) - 3, math.ceil(best) + 1):
        near = [mantissa for mantissa in mantissas if abs(power + math.log10(mantissa) - best) <= REACH]
        yield from (mantissa * Fraction(10) ** power for mantissa in near)
    between = range(math.ceil(min(best, chosen)), math.ceil(max(best, chosen)))
    yield from (Fraction(10) ** power for power in between[:: len(between) // MOST_FAR_RATES + 1])


def _decades(eta: Number) -> float:
    return float(mpmath.log10(ROUGH.enclose(eta.value_in(ROUGH)).lo))


def _quantities(game: Game) -> list[Number]:
    bound, finding = regret_bound(game).rhs, log(game.M) / game.eta
    return [game.eta, game.regret, bound, finding, bound - finding]
