"""Each table holds exactly the signs that numbers of the given signs can produce."""

from functools import reduce
from itertools import product
from operator import or_

import pytest
from arithmetic.arb_truth import BINARY, UNARY, true, true_sign
from flint import arb

from exp4_exact.arithmetic import signs

EXAMPLES = [None, *map(arb, (-2, -1, -0.5, 0, 0.5, 1, 2))]


@pytest.mark.parametrize("op", [op for op in UNARY + BINARY if op != "div"])
def test_table(op):
    for given in product(range(signs.ANYTHING + 1), repeat=1 + (op in BINARY)):
        cases = product(*([x for x in EXAMPLES if true_sign(x) & sign] for sign in given))
        reached = reduce(or_, (true_sign(true(op, *case)) for case in cases), 0)
        assert reduce(list.__getitem__, given, getattr(signs, op.upper())) == reached


def test_the_cases_are_distinct_and_the_sets_hold_what_their_names_say():
    assert (signs.NEGATIVE, signs.ZERO, signs.POSITIVE, signs.UNDEFINED) == (1, 2, 4, 8)
    assert (signs.NONPOSITIVE, signs.NONZERO, signs.NONNEGATIVE, signs.REAL, signs.ANYTHING) == (3, 5, 6, 7, 15)


def test_between_and_implies():
    ends = [(-2, -1), (-1, 0), (-0.0, 0.0), (-1, 1), (0, 1), (1, 2)]
    expected = [signs.NEGATIVE, signs.NONPOSITIVE, signs.ZERO, signs.REAL, signs.NONNEGATIVE, signs.POSITIVE]
    assert [signs.between(*pair) for pair in ends] == expected
    assert signs.implies(signs.POSITIVE, signs.NONNEGATIVE)
    assert not signs.implies(signs.NONNEGATIVE, signs.POSITIVE)
    assert not signs.implies(signs.POSITIVE | signs.UNDEFINED, signs.REAL)
