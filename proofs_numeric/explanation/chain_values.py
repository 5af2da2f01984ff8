"""The value of each line of the proof on one instance, and how much of the gap each step opens."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exp4_exact import Number, Real, dot, exp, log, maximum, minimum, sqrt
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import UNKNOWN, sign_of
from exp4_exact.arithmetic.exact import Exact, bits_for
from exp4_exact.round import behind_leader
from exp4_exact.writing.decimals import is_tight
from proofs_numeric.checker import Report, Result, enclosed
from proofs_numeric.checker.statements import TracedInstance
from proofs_numeric.claims.history_and_round import Play
from proofs_numeric.claims.path_and_game import Game
from proofs_numeric.explanation.introduction import has_book_weights
from proofs_numeric.explanation.numerals import is_pinned
from proofs_numeric.explanation.proof_steps import STEPS, ProofStep, StepAssumption
from proofs_numeric.lemmas import regret_bound, spread, well_defined


@dataclass(frozen=True)
class ChainLink:
    """`rise` is from the line before. `share` is its part of bound − regret, if that is known to be positive.

    `unmet` has each of the step's assumptions that is not known to be true here, with what the checker found of it.
    """

    step: ProofStep
    value: Real
    rise: Real | None
    share: Real | None
    unmet: tuple[tuple[StepAssumption, Result | None], ...] = ()

    @property
    def falls(self) -> bool:
        """Whether the line is provably below the one before, as it can be for a variant of Exp4."""
        return self.rise is not None and sign_of(self.rise) == signs.NEGATIVE

    @property
    def breaks(self) -> bool:
        """Whether it falls, or provably differs from a line that it should equal."""
        differs = self.step.relation == "=" and self.rise is not None and not sign_of(self.rise) & signs.ZERO
        return self.falls or differs

    @property
    def relation(self) -> str:
        """The sign that is true between the line before and this one, or a question mark."""
        if self.breaks:
            return ">" if self.falls else "<"
        if not self.unmet or self.rise is None:
            return self.step.relation
        needed = signs.ZERO if self.step.relation == "=" else signs.NONNEGATIVE
        return self.step.relation if signs.implies(sign_of(self.rise), needed) else "?"


def links(report: Report, traced: TracedInstance) -> tuple[ChainLink, ...]:
    """One link for each of `STEPS`. An assumption that the report lacks is taken as met."""

    def unmet(step: ProofStep) -> Iterator[tuple[StepAssumption, Result | None]]:
        for each in step.assumptions:
            result = report.claims.get(each.claim.name) if each.claim else None
            if (result and result.verdict != "holds") or not (each.claim or has_book_weights(traced.rule)):
                yield each, result

    exact = Exact(bits_for(report.digits))
    values = _values(report, traced, exact)
    gap = exact.sub(values[-1], values[0])
    chain = [ChainLink(STEPS[0], values[0], None, None)]
    for step, before, value in zip(STEPS[1:], values[:-1], values[1:], strict=True):
        rise = exact.sub(value, before)
        share = exact.div(rise, gap) if sign_of(gap) == signs.POSITIVE else None
        chain.append(ChainLink(step, value, rise, share, tuple(unmet(step))))
    return tuple(chain)


def _values(report: Report, traced: TracedInstance, exact: Exact) -> list[Real]:
    """Where the paths are too many, little can be computed of the two lines with logarithms.

    But they are at least c, by Jensen's inequality, and at most the next line if no estimated loss is negative.
    """
    are_bracketed = report.claims[well_defined.name].verdict == "holds"
    are_hopeless = are_bracketed and not is_pinned(report.regret)

    log_of_weights = _log_of_exponential_weights if has_book_weights(traced.rule) else _log_of_any_weights

    losses = [1 - x[i] for t, x in enumerate(report.instance.rewards, 1) for i in traced.rounds.actions(t)]

    def quantities(game: Game) -> list[Number]:
        def total(term: Callable[[Play], Any]) -> Any:
            return game.expect(lambda path: path.sum(term))

        def with_logarithm(logarithm: Callable[[Play], Number]) -> Any:
            return c + total(lambda r: dot(r.Q, r.L_tilde) + logarithm(r) / eta)

        eta, c = game.eta, log(game.M) / game.eta
        return [
            c,
            maximum(total(lambda r: r.X_tilde)) - total(lambda r: dot(r.Q, r.X_tilde)),
            c + eta / 2 * total(spread),
            c + eta / 2 * sum(loss**2 for loss in losses),
            c + eta / 2 * len(losses),
            regret_bound(game).rhs,
            *([] if are_hopeless else map(with_logarithm, (log_of_weights, _log_of_parabola))),
        ]

    found = enclosed(traced, quantities)
    c, estimated, second_order, *last = found[:6]
    logarithmic = list(found[6:] or [UNKNOWN] * 2)
    if are_bracketed:
        bracket = exact.hull(c, second_order)
        logarithmic = [x if is_tight(x, report.digits) else exact.intersect(x, bracket) for x in logarithmic]
    return [report.regret, estimated, *logarithmic, second_order, *last]


def _log_of_any_weights(r: Play) -> Number:
    return log(dot(r.Q, exp(-r.eta * r.L_tilde)))


# An expectation multiplies each term by P_A. On a tower that is (0, tiny] × [huge, ∞), and a logarithm stands in the
# way of cancelling. So each logarithm is held by a bound in which P_A does cancel. The bounds change no value.


def _log_of_exponential_weights(r: Play) -> Number:
    """log Σ_m Q_m exp(−η L̃_m), which is at least −η ⟨Q, L̃⟩. The largest term is factored out, lest all underflow."""
    P, losses = r.propensity, behind_leader(r.losses) + r.L_tilde
    logarithm = log(maximum(r.Q)) - r.eta * minimum(losses) + log(exp(-r.eta * behind_leader(losses)).sum())
    held: Number = maximum(P * logarithm, -r.eta * P * dot(r.Q, r.L_tilde)) / P
    return held


def _log_of_parabola(r: Play) -> Number:
    """log(1 − η ⟨Q, L̃⟩ + η² V / 2). Its argument y is at least 1/2, and log y ≤ 2 √y."""
    P, y = r.propensity, dot(r.Q, 1 + (1 - r.eta * r.L_tilde) ** 2) / 2
    held: Number = minimum(P * log(maximum(y, Fraction(1, 2))), 2 * sqrt(P**2 * y)) / P
    return held
