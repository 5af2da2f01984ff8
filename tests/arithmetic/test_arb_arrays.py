"""The arithmetic on arrays of Arb's balls, against the exact one, which shares no code with it."""

import random
from fractions import Fraction

import numpy as np
import pytest
from arithmetic.test_exact import some_fraction

from exp4_exact import Enclosure
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.arb_arrays import ArbArrays, ball_of, enclosure_of
from exp4_exact.arithmetic.enclosure import UNKNOWN, sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.operations import OPERATIONS

ARB, FINE = ArbArrays(100), Exact(3000)


@pytest.mark.parametrize("op", sorted(OPERATIONS.keys() - {"narrow"}))
def test_a_finite_ball_contains_the_truth_and_the_truth_is_then_defined(op):
    rng, finite = random.Random(op), 0
    undefined = FINE.log(Fraction(-1))
    values = [Fraction(0), Fraction(1, 3), Fraction(-2), Fraction(7), undefined]
    cases = [[rng.choice([*values, some_fraction(rng)]) for _ in range(OPERATIONS[op].arity)] for _ in range(120)]
    with ARB.working():
        columns = [np.array(list(map(ball_of, column))) for column in zip(*cases, strict=True)]
        results = list(map(enclosure_of, getattr(ARB, op)(*columns)))
    for case, result in zip(cases, results, strict=True):
        if result is not UNKNOWN:
            finite += 1
            truth = getattr(FINE, op)(*case)
            assert not sign_of(truth) & signs.UNDEFINED
            FINE.intersect(result, truth)  # It raises if they disagree.
    assert finite > 30


def test_an_open_condition_or_an_open_end_tells_nothing():
    with ARB.working():
        one = ball_of(Fraction(1))
        assert enclosure_of(ARB.where(ball_of(Enclosure.of_floats(-1, 1)), one, one + 1)) is UNKNOWN
        assert enclosure_of(ARB.reciprocal(ball_of(Enclosure.of_floats(1, np.inf)))) is UNKNOWN


@pytest.mark.parametrize("text", ["1/3", "-1/3", "1e-400", "-7e400", "0"])
def test_conversions_round_outward_and_lose_little(text):
    x = Fraction(text)
    for value in (x, FINE.enclose(x), FINE.hull(x, 2 * x)):
        with ARB.working():
            back = FINE.enclose(enclosure_of(ball_of(value)))
        assert x in back
        assert 2 * x in back if 2 * x in FINE.enclose(value) else x * (1 + Fraction(1, 2**95)) not in back


def test_an_exact_zero_comes_back_as_a_fraction_so_that_it_can_settle_a_tie():
    with ARB.working():
        assert enclosure_of(ball_of(Fraction(1, 3)) * ball_of(Fraction(0))) == Fraction(0)
