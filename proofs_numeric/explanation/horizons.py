"""How long a game must be for the bound to say something."""

from fractions import Fraction
from math import prod
from typing import Any

from exp4_exact import Exp4, Instance, Real, lecture, log, number, sqrt
from exp4_exact.arithmetic.graph import ROUGH
from proofs_numeric.checker import enclose
from proofs_numeric.checker.emptiness import greatest_regret
from proofs_numeric.explanation.blocks import Block, Grid, Section, noted, prose, said
from proofs_numeric.explanation.numerals import brief, percent

SHORT_REPEATS = (1, 2, 4)
MOST_PATHS, MOST_ADVICE = 2**12, 1_000  # The regret is computed up to so many paths, and entries of advice in all.
BITE = Fraction(1, 10)  # The table goes on until the bound is this part of the worst regret.
DIGITS = 5


def longer_games(instance: Instance, **options: Any) -> Section:
    """The options are those of `enclose`."""
    is_own = greatest_regret(instance) > 0
    played = instance if is_own else lecture()
    worst, repeats = greatest_regret(played), [*SHORT_REPEATS, 10]
    while not ROUGH.at_most(_tuned_bound(played, repeats[-1]), BITE * worst * repeats[-1]):
        repeats.append(10 * repeats[-1])
    rows = []
    for times in dict.fromkeys([*repeats[: len(SHORT_REPEATS) + 2], *repeats[-2:]]):
        bound = _tuned_bound(played, times)
        share = percent(ROUGH.div(bound, times * worst))
        rows.append(
            [f"{times * played.n:,}", _large(times * worst), brief(bound), share, _regret(played, times, options)]
        )
    subject = "the example" if is_own else "the built-in example (on this one no learner has any regret)"
    blocks: list[Block] = [
        said(
            "Play {} over and over, with Exp4 at the tuned rate. The worst possible regret grows like $n$ and the "
            "bound like $√n$. Once the bound is under 100% of the worst, it bites: it shows that Exp4 learns.",
            subject,
        ),
        Grid([prose("rounds $n$"), "worst possible regret", "the bound", "bound ÷ worst", "Exp4’s regret"], rows),
        noted(
            "Exp4’s regret is left blank where the paths are too many to add up. There, the theorem is all that we "
            "know."
        ),
    ]
    return Section("horizon", "Longer games", blocks)


def _large(value: Fraction) -> str:
    return f"{int(value):,}" if value.denominator == 1 else brief(value)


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
