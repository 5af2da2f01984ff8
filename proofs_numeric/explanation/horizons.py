"""How long a game must be for the bound to say something, and to show that Exp4 learns."""

from fractions import Fraction
from math import prod
from operator import mul
from typing import Any

from exp4_exact import Exp4, Instance, Real, lecture, log, number, sqrt
from exp4_exact.arithmetic.graph import ROUGH
from proofs_numeric.checker import enclose
from proofs_numeric.checker.empty_bounds import greatest_regret
from proofs_numeric.explanation.blocks import Block, Grid, Section, noted, prose, said
from proofs_numeric.explanation.numerals import brief

SHORT_REPEATS = (1, 2, 4)
MOST_PATHS, MOST_ADVICE = 2**12, 1_000  # The regret is computed up to so many paths, and entries of advice in all.
BITE = Fraction(1, 10)  # The table goes on until the bound is this part of the regret of never learning.
DIGITS = 5


def longer_games(instance: Instance, **options: Any) -> Section:
    """The options are those of `enclose`."""
    is_own = _idle_regret(instance) > 0
    played = instance if is_own else lecture()
    worst, idle, repeats = greatest_regret(played), _idle_regret(played), [*SHORT_REPEATS, 10]
    while not ROUGH.at_most(_tuned_bound(played, repeats[-1]), BITE * idle * repeats[-1]):
        repeats.append(10 * repeats[-1])
    rows = [
        [
            *(_large(Fraction(times * each)) for each in (played.n, worst, idle)),
            brief(_tuned_bound(played, times)),
            _regret(played, times, options),
        ]
        for times in dict.fromkeys([*repeats[: len(SHORT_REPEATS) + 2], *repeats[-2:]])
    ]
    subject = "the example" if is_own else "the built-in example (on this one all experts earn the same)"
    blocks: list[Block] = [
        said(
            "Play {} over and over. The worst possible regret grows in proportion to $n$, and so does that of a "
            "learner who never changes its equal weights. The bound at the tuned rate grows only like the square root "
            "of $n$. Once it is below the first, it says something. Once it is below the second, it bites: Exp4 must "
            "be learning.",
            subject,
        ),
        Grid([prose("rounds $n$"), "worst possible", "never learning", "the bound", "Exp4’s regret"], rows),
        noted("Exp4’s regret is left blank where this page would have too many different paths to add up."),
    ]
    return Section("horizon", "Longer games", blocks)


def _idle_regret(instance: Instance) -> Fraction:
    """That of a learner whose weights stay equal: the best expert's reward less the average expert's."""
    rounds = list(zip(instance.advice, instance.rewards, strict=True))
    earned = [sum(sum(map(mul, E[m], x), Fraction(0)) for E, x in rounds) for m in range(instance.M)]
    return Fraction(max(earned)) - Fraction(sum(earned), instance.M)


def _large(value: Fraction) -> str:
    return f"{int(value):,}" if value.denominator == 1 and value < 10**9 else brief(value)


def _tuned_bound(instance: Instance, times: int) -> Real:
    bound: Real = sqrt(2 * times * instance.n * instance.k * log(number(instance.M))).value_in(ROUGH)
    return bound


def _regret(instance: Instance, times: int, options: dict[str, Any]) -> str:
    if times * instance.n * instance.k * instance.M > MOST_ADVICE:
        return ""
    paths = prod(sum(map(any, zip(*advice, strict=True))) for advice in instance.advice)
    if paths**times > MOST_PATHS:
        return ""
    repeated = Instance(instance.rewards * times, instance.advice * times)
    return brief(enclose(lambda game: game.regret, repeated, algorithm=Exp4("tuned"), digits=DIGITS, **options)[0])
