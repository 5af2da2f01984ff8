"""The value of each line of the proof on one instance, and how much of the gap each step opens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exp4_exact import Number, Real, dot, exp, log, maximum, minimum, sqrt
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import sign_of
from exp4_exact.arithmetic.exact import Exact
from proofs_numeric.explanation.steps import STEPS, Step
from proofs_numeric.lemmas import regret_bound
from proofs_numeric.rounds import Play
from proofs_numeric.scopes import Game


@dataclass(frozen=True)
class Link:
    """`rise` is from the line before. `share` is its part of bound − regret, if that is known to be positive."""

    step: Step
    value: Real
    rise: Real | None
    share: Real | None

    @property
    def falls(self) -> bool:
        """Whether the line is provably below the one before, as it can be for a variant of Exp4."""
        return self.rise is not None and sign_of(self.rise) == signs.NEGATIVE


def lines(game: Game) -> list[Number]:
    """One number for each of `STEPS`."""

    def total(term: Callable[[Play], Any]) -> Any:
        return game.expect(lambda path: path.sum(term))

    eta, c = game.eta, log(game.M) / game.eta
    mean_loss = total(lambda r: dot(r.Q, r.L_tilde))
    return [
        game.regret,
        maximum(total(lambda r: r.X_tilde)) - total(lambda r: dot(r.Q, r.X_tilde)),
        c + mean_loss + total(_log_of_weights) / eta,
        c + mean_loss + total(_log_of_parabola) / eta,
        c + eta / 2 * total(spread),
        c + eta / 2 * total(lambda r: sum((1 - r.x[i]) ** 2 for i in r.supported)),
        c + eta / 2 * total(lambda r: len(r.supported)),
        regret_bound(game).rhs,
    ]


def linked(values: Sequence[Real], exact: Exact) -> tuple[Link, ...]:
    gap = exact.sub(values[-1], values[0])
    links = [Link(STEPS[0], values[0], None, None)]
    for step, before, value in zip(STEPS[1:], values[:-1], values[1:], strict=True):
        rise = exact.sub(value, before)
        links.append(Link(step, value, rise, exact.div(rise, gap) if sign_of(gap) == signs.POSITIVE else None))
    return tuple(links)


def spread(r: Play) -> Number:
    """V, the weighted mean square of the estimated losses."""
    return dot(r.Q, r.L_tilde**2)


# An expectation multiplies each term by P_A. On a tower that is (0, tiny] × [huge, ∞), and a logarithm stands in the
# way of cancelling. So each logarithm is held by a bound in which P_A does cancel. The bounds change no value.


def _log_of_weights(r: Play) -> Number:
    """log Σ_m Q_m exp(−η L̃_m). By Jensen's inequality it is at least −η ⟨Q, L̃⟩."""
    P, logarithm = r.propensity, log(dot(r.Q, exp(-r.eta * r.L_tilde)))
    held: Number = maximum(P * logarithm, -r.eta * P * dot(r.Q, r.L_tilde)) / P
    return held


def _log_of_parabola(r: Play) -> Number:
    """log(1 − η ⟨Q, L̃⟩ + η² V / 2). Its argument y is at least 1/2, and log y ≤ 2 √y."""
    P, y = r.propensity, dot(r.Q, 1 + (1 - r.eta * r.L_tilde) ** 2) / 2
    held: Number = minimum(P * log(maximum(y, Fraction(1, 2))), 2 * sqrt(P**2 * y)) / P
    return held
