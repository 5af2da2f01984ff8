"""The regret and its bound on one instance, as the learning rate varies."""

import math
from dataclasses import dataclass
from fractions import Fraction

from exp4_exact import Exp4, Instance, Number, Real, log, number
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.progress import Progress
from exp4_exact.rule import Setting
from exp4_exact.variants import tuned
from proofs_numeric.checker import enclose
from proofs_numeric.lemmas import regret_bound
from proofs_numeric.scopes import Game

DIGITS = 5
REACH = 12  # The rates run from the tuned one divided by this, to the tuned one times this.
FINE, COARSE = (10, 13, 16, 20, 25, 32, 40, 50, 63, 80), (10, 20, 50)
FEW_PATHS, FEW_ROUNDS = 2**12, 12


@dataclass(frozen=True)
class Rate:
    """The bound is `finding` + `noise`: log M / η, and η n k / 2."""

    eta: Real
    regret: Real
    bound: Real
    finding: Real
    noise: Real
    is_tuned: bool
    is_chosen: bool


def sweep(instance: Instance, algorithm: Exp4, paths: int, jobs: int | None, progress: Progress) -> tuple[Rate, ...]:
    """Round rates on both sides of the tuned one, with that and the algorithm's own. Each costs a walk."""
    setting = Setting(algorithm.rule_for(instance), 1)
    best, chosen = tuned(setting), setting.eta
    middle = float(best.value_in(ROUGH))
    mantissas = FINE if paths <= FEW_PATHS and instance.n <= FEW_ROUNDS else COARSE
    powers = range(math.floor(math.log10(middle / REACH)) - 1, math.ceil(math.log10(middle * REACH)))
    grid = [number(each * Fraction(10) ** power) for power in powers for each in mantissas]
    near = [eta for eta in grid if middle / REACH <= float(eta.value_in(ROUGH)) <= middle * REACH]
    etas = sorted(
        {eta.node: eta for eta in (*near, best, chosen)}.values(), key=lambda eta: ROUGH.enclose(eta.value_in(ROUGH)).lo
    )
    rates = []
    for index, eta in enumerate(etas):
        progress("Varying η", index / len(etas))
        values = enclose(_quantities, instance, algorithm=algorithm.with_parameters(eta=eta), digits=DIGITS, jobs=jobs)
        rates.append(Rate(*values, is_tuned=eta.node is best.node, is_chosen=eta.node is chosen.node))
    return tuple(rates)


def _quantities(game: Game) -> list[Number]:
    bound, finding = regret_bound(game).rhs, log(game.M) / game.eta
    return [game.eta, game.regret, bound, finding, bound - finding]
