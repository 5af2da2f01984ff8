"""Ranges and cancellation, on cases that are worked out by hand."""

from fractions import Fraction

import pytest

from exp4_exact import Number, exp, log, sqrt
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import sign_of
from exp4_exact.arithmetic.graph import GRAPH, ROUGH, literal, variable
from exp4_exact.arithmetic.node import evaluate
from exp4_exact.symbolic.polynomials import unknown_weights
from exp4_exact.symbolic.ranges import Range
from exp4_exact.symbolic.simplifier import Simplifier

a, b, c = (Number(GRAPH, weight) for weight in unknown_weights(3))
real = Number(GRAPH, variable("real"))
positive = Number(GRAPH, variable("positive", signs.POSITIVE))
nonnegative = Number(GRAPH, variable("nonnegative", signs.NONNEGATIVE))
negative = Number(GRAPH, variable("negative", signs.NEGATIVE))
HAIR = Fraction(1, 10**100)


def simplified(formula):
    return Simplifier()([formula.node])[0]


RANGES = {
    "a weight": (a, 0, 1, True),
    "an average": (2 * a + 3 * b + 5 * c, 2, 5, True),
    "all the weights": (7 * (a + b + c), 7, 7, False),
    "a reciprocal": (1 / (a + 2 * b), Fraction(1, 2), None, True),
    "a reciprocal, negated": (-1 / (a + 2 * b), None, Fraction(-1, 2), True),
    "a negative divisor": (c / (-a - b), None, 0, True),
    "a negative divisor that is irrational": (c / (a * (1 - sqrt(3)) + b * (1 - sqrt(2))), None, 0, True),
    "a ratio of some weights": ((a + b) / (a + 4 * b), Fraction(1, 4), 1, True),
    "a positive unknown": (positive * a, 0, None, True),
    "an unknown that may be zero": (nonnegative * a, 0, None, False),
    "a weight beside such an unknown": (a / (a + nonnegative), 0, 1, False),
    "a square": (real**2, 0, None, False),
    "an odd power": (real**3, None, None, False),
    "a negative unknown": (negative * a, None, None, False),
    "a divisor with mixed coefficients": (1 / ((a - b) ** 2 + c**2), None, None, False),
}


@pytest.mark.parametrize(("formula", "low", "high", "is_open"), RANGES.values(), ids=RANGES)
def test_a_range(formula, low, high, is_open):
    found = simplified(formula).range
    assert [end and end.rational for end in (found.low, found.high)] == [low, high]
    assert found.is_open == is_open


def test_an_end_is_open_only_if_it_is_never_reached():
    zero, one, minus_one = map(literal, (0, 1, -1))
    for closed, never_zero, sign in [
        (Range(zero, one), Range(zero, one, True), signs.POSITIVE),
        (Range(minus_one, zero), Range(minus_one, zero, True), signs.NEGATIVE),
    ]:
        for each in (never_zero, never_zero + closed, closed + never_zero, never_zero | never_zero):
            assert sign_of(each.enclosure(ROUGH)) == sign
        for each in (closed, closed + closed, never_zero | closed, closed | never_zero, never_zero | Range.at(zero)):
            assert sign_of(each.enclosure(ROUGH)) == sign | signs.ZERO


def test_ranges_add_and_join_end_by_end():
    def ends(found):
        return [end and end.rational for end in (found.low, found.high)]

    low, high, above = Range(literal(1), literal(2)), Range(literal(3), literal(5)), Range(literal(0), None)
    assert ends(low + high) == [4, 7]
    assert ends(low | high) == ends(high | low) == [1, 5]
    assert ends(low + above) == ends(above + low) == [1, None]
    assert ends(low | above) == ends(above | low) == [0, None]
    assert (low + high).enclosure(ROUGH).floats() == (4, 7)
    assert above.enclosure(ROUGH).floats() == (0, float("inf"))


def test_the_ends_of_a_range_are_rounded_outward():
    third = Fraction(1, 3)
    found = Range(literal(third), literal(2 * third)).enclosure(ROUGH)
    assert third in found
    assert 2 * third in found


def test_a_ratio_of_some_weights_keeps_its_value():
    history = dict(zip(unknown_weights(3), map(Fraction, ("1/2", "1/3", "1/6")), strict=True))
    assert evaluate(simplified((a + b) / (a + 4 * b)).node, ROUGH, history) == Fraction(5, 11)


def test_only_a_weight_is_known_to_be_at_most_one():
    assert simplified(sqrt(a)).enclosure(ROUGH).floats() == (0, 1)
    assert simplified(sqrt(positive)).enclosure(ROUGH).floats() == (0, float("inf"))


def test_a_tie_between_irrational_coefficients_leaves_the_ends_closed():
    assert simplified(log(4) * a - 2 * log(2) * a).sign(signs.POSITIVE) == signs.ZERO
    assert simplified((log(4) - 2 * log(2)) * c / a).sign(signs.POSITIVE) & signs.ZERO


CANCELLED = {
    "a quotient": (a + 2 * b) * (1 / (a + 2 * b)) - 1,
    "a sum of quotients": a / (a + b) + b / (a + b) - 1,
    "the simplex": 1 - a - b - c,
    "a difference of squares": (a**2 - b**2) / (a + b) - (a - b),
    "a constant remainder": (2 * a + 3 * b + 4 * c) / (a + 2 * b + 3 * c) - 1 - 1 / (a + 2 * b + 3 * c),
    "a divisor that is safe only by its range": (1 - a) / (b + c) * (1 - b) / (1 - b) - 1,
    "inside an atom": exp(a + b) - exp(1 - c),
}


@pytest.mark.parametrize("formula", CANCELLED.values(), ids=CANCELLED)
def test_an_identity_collapses_and_a_hair_does_not(formula):
    assert simplified(formula).node is literal(0)
    assert simplified(formula + HAIR).node is literal(HAIR)


UNSAFE = {
    "a divisor that changes sign": (a - b) / (a - b) - 1,
    "a divisor that may be zero": nonnegative / nonnegative - 1,
    "a logarithm": log(nonnegative) - log(nonnegative),
    "a root": sqrt(a - b) - sqrt(a - b),
    "a divisor that is zero": 1 / (1 - a - b - c) - 1 / (1 - a - b - c),
}


@pytest.mark.parametrize("formula", UNSAFE.values(), ids=UNSAFE)
def test_what_may_be_undefined_is_not_cancelled(formula):
    assert simplified(formula).sign(signs.REAL) & signs.UNDEFINED


def test_a_high_power_is_left_as_written():
    assert simplified(1 - a**1000).sign(signs.NONNEGATIVE) == signs.NONNEGATIVE
