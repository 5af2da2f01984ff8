"""What a claim's comparisons come to in balls, and whether a reported number can be a given ball's."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal

from flint import arb
from mpmath.libmp import finf, fninf

from exp4_exact import Enclosure, Number, Real
from exp4_exact.arithmetic import signs
from exp4_exact.formula.condition import Condition, Relation
from proofs_numeric.second_opinion.balls import Ball, Balls, as_arb, is_number, side_of

Truth = Literal["false", "undefined", "unknown", "tie", "true"]

SHARP_RADIUS = 2.0**-64  # A wider ball has lost its precision: around 0, it suggests no tie.
SHOWN_DIGITS = 20
_SIGNS = {-1: signs.NEGATIVE, 0: signs.ZERO, 1: signs.POSITIVE, None: signs.REAL}


@dataclass(frozen=True)
class Evaluated:
    """One statement at one case."""

    truth: Truth
    kind: str
    lhs: Ball
    rhs: Ball
    slack: Ball = None

    @property
    def has_slack(self) -> bool:
        return self.kind != "finite"


def evaluated(returned: Any, balls: Balls) -> Iterator[Evaluated]:
    """Each statement in what a claim's function returned. A combination of comparisons reads as indicator ≥ 1."""
    if isinstance(returned, Relation):
        yield _compared(returned, balls)
    elif isinstance(returned, Condition):
        one, zero = Number(balls, Fraction(1)), Number(balls, Fraction(0))
        found = _compared(returned.choose(one, zero) >= one, balls)
        yield replace(found, truth="tie") if found.truth == "unknown" and is_number(found.lhs) else found
    else:
        for each in returned.values() if isinstance(returned, Mapping) else returned:
            yield from evaluated(each, balls)


def _compared(relation: Relation, balls: Balls) -> Evaluated:
    kind, lhs, rhs = relation.kind, relation.lhs.value_in(balls), relation.rhs.value_in(balls)
    if kind == "finite":
        return Evaluated("false" if lhs is None else "true" if is_number(lhs) else "unknown", kind, lhs, rhs)
    slack = balls.sub(lhs, rhs) if kind in (">", ">=") else balls.sub(rhs, lhs)
    if kind == "==":
        slack = balls.min(slack, balls.neg(slack))
    return Evaluated(_truth(slack, is_strict=kind in ("<", ">")), kind, lhs, rhs, slack)


def _truth(slack: Ball, *, is_strict: bool) -> Truth:
    if slack is None:
        return "undefined"
    if (side := side_of(slack)) is None:
        return "tie" if is_sharp(slack) else "unknown"
    return "true" if side == 1 or (side == 0 and not is_strict) else "false"


def is_sharp(ball: Ball) -> bool:
    return not isinstance(ball, arb) or (ball.is_finite() and bool(ball.rad() < SHARP_RADIUS))


def decisive(truths: Collection[Truth], verdict: str) -> Truth:
    """Which of its statements' truths a claim's verdict must answer to. What is in doubt may yet be false."""
    doubts: list[Truth] = ["unknown", "tie"]
    order: list[Truth] = ["false", *doubts, "undefined"] if verdict == "fails" else ["false", "undefined", *doubts]
    return next((truth for truth in order if truth in truths), "true")


def can_be(reported: Real, ball: Ball) -> bool:
    """False only if the two are certainly different numbers."""
    if ball is None:
        return isinstance(reported, Enclosure) and bool(reported.sign & signs.UNDEFINED)
    if not is_number(ball):
        return True
    if not isinstance(reported, Enclosure):
        return reported == ball if isinstance(ball, Fraction) else ball.overlaps(as_arb(reported))
    is_above = reported.high != finf and as_arb(ball) > _point(reported.high)
    return bool(reported.sign & _SIGNS[side_of(ball)]) and not exceeds(reported, ball) and not is_above


def exceeds(reported: Real, ball: Ball) -> bool:
    """Whether the reported number is certainly the greater."""
    if ball is None or not is_number(ball):
        return False
    if isinstance(reported, Enclosure):
        return reported.low != fninf and bool(as_arb(ball) < _point(reported.low))
    return ball < reported if isinstance(ball, Fraction) else bool(ball < as_arb(reported))


def shown(ball: Ball) -> str:
    return "undefined" if ball is None else as_arb(ball).str(SHOWN_DIGITS)


def _point(end: tuple[int, int, int, int]) -> arb:
    is_negative, mantissa, exponent, _ = map(int, end)
    return arb((-mantissa if is_negative else mantissa, exponent))
