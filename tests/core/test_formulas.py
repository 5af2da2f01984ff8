"""A formula means what it says, or is refused with advice on what to write."""

import math
from fractions import Fraction

import numpy as np
import pytest

from exp4_exact import (
    FormulaError,
    InputError,
    Matrix,
    Number,
    Vector,
    dot,
    exp,
    indicator,
    log,
    maximum,
    minimum,
    number,
    sqrt,
    where,
)
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.graph import GRAPH, variable
from exp4_exact.arithmetic.node import evaluate
from exp4_exact.round import behind_leader

EXACT = Exact(100)
X = Number(GRAPH, variable("x"))
KINDS = {"a variable": X, "a constant": number("9/4"), "a value in a run": Number(EXACT, Fraction(9, 4))}

REFUSED = [
    (lambda x: 1 if x > 0 else 2, "cannot branch"),
    (lambda x: x or 1, "cannot branch"),
    (lambda x: max(x, 1), "minimum"),
    (lambda x: 0 < x < 1, "cannot branch"),
    (lambda x: x in (0, 1), "cannot branch"),
    (lambda x: sorted([x, x + 1]), "cannot branch"),
    (lambda x: (x > 0) * x, "cannot branch"),
    (lambda x: all(Vector([x, 1]) > 0), "cannot branch"),
    (lambda x: 1 if Vector([x, 1]) > 0 else 2, "cannot branch"),
    (lambda x: 1 if x != 0 else 2, "cannot branch"),
    (lambda x: x > 0 & x, "brackets"),
    (lambda x: (Vector([x, 1]) > 0) + (Vector([x, 1]) > 0), "not a number"),
    (lambda x: 0.5**x, r"number\(0.5\)"),
    (lambda x: Fraction(1, 3) ** Vector([x, 1]), "wrap the base"),
    (lambda x: x + np.log(np.float32(2)), "looks rounded"),
    (lambda x: x + np.float16(1 / 3), "looks rounded"),
    (lambda x: x + EXACT.log(Fraction(2)), "found Enclosure"),
    (lambda x: Vector([x, 1])[True], "whole number or a slice"),
    (lambda x: dot("12", [x, 1]), "found one number"),
    (lambda x: maximum(Matrix([[x, 1], [2, 3]])), "axis=0"),
    (math.exp, "use exp, log and sqrt from exp4_exact"),
    (math.log, "use exp, log and sqrt from exp4_exact"),
    (np.exp, "use exp, log and sqrt from exp4_exact"),
    (lambda x: np.log(Vector([x, 1])), "use exp, log and sqrt from exp4_exact"),
    (float, "cannot become a float"),
    (int, "whole constant"),
    (lambda x: x + 1 / 3, r"Fraction\(1, 3\)"),
    (lambda x: x <= math.log(2), "looks rounded"),
    (lambda x: x ** (1 / 3), "looks rounded"),
    (lambda x: np.float64(1 / 3) * x, "looks rounded"),
    (lambda x: Vector([x, 1]) + Vector([1, 2, 3]), "2 and 3 entries"),
    (lambda x: number(Vector([x, 1])), "got several"),
    (lambda x: minimum([]), "of nothing"),
]

MEANT = [
    (lambda x: x + 0.1, "2.35"),
    (lambda x: 1 - x, "-5/4"),
    (lambda x: Fraction(1, 3) / x, "4/27"),
    (lambda x: np.float64(0.1) * x - np.int64(1), "-0.775"),
    (lambda x: x * np.float32(0.1), "0.225"),
    (lambda x: abs(-x), "9/4"),
    (lambda x: x**5, Fraction(9, 4) ** 5),
    (lambda x: x**-1.5, "8/27"),
    (lambda x: (x * x) ** 0.25, "3/2"),
    (lambda x: 16**x, 512),
    (lambda x: number(0.0625) ** x, "1/512"),
    (lambda x: number(0) ** x, 0),
    (lambda x: (x - x) ** 0, 1),
    (lambda x: (-x) ** (4 * x - 6), Fraction(-9, 4) ** 3),
    (lambda x: Matrix([[1, x], [3, 4]])[0, :].sum(), "13/4"),
    (lambda x: Matrix([[1, x], [3, 4]])[:, 0].sum(), 4),
    (lambda x: maximum(Matrix([[1, x], [3, 2]]), axis=0).sum(), "21/4"),
    (lambda x: where(x > 2, x, log(-x)), "9/4"),
    (lambda x: where((x < 0) & (log(-x) > 0), 1, 2), 2),
    (lambda x: indicator((x >= "9/4") | (x != x)) + indicator(~(x > "9/4")) + indicator(x == 2), 2),
    (lambda x: where(Vector([x, 1]) > 2, x, [5, 7]).sum(), "37/4"),
    (lambda x: exp(2 * log(sqrt(x))), "9/4"),
    (lambda x: maximum(x, 1, 2) - minimum(Vector([x, 3])), 0),
    (lambda x: minimum(Vector([x, 1]), 2).sum(), 3),
    (lambda x: dot([x, 1], 1 / Vector([x, 2])), "3/2"),
    (lambda x: (Vector([x, 1]) @ Matrix([[1, 2], [3, 4]]))[1], "17/2"),
    (lambda x: (Matrix([[1, 2], [3, 4]]) @ [x, 1])[1], "43/4"),
    (lambda x: (x >= 1).slack + (x <= 3).slack, 2),
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("formula", "advice"), REFUSED)
def test_refused(kind, formula, advice):
    with pytest.raises(FormulaError, match=advice):
        formula(KINDS[kind])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("formula", "expected"), MEANT)
def test_meant(kind, formula, expected):
    result = formula(KINDS[kind])
    value = evaluate(result.node, EXACT, {X.node: Fraction(9, 4)}) if result.arithmetic is GRAPH else result.value
    assert value == Fraction(expected) if isinstance(value, Fraction) else expected in value
    assert float(value) == pytest.approx(Fraction(expected), rel=1e-15)


@pytest.mark.parametrize("constant", [math.nan, math.inf, "x"])
def test_a_constant_must_be_a_finite_number(constant):
    with pytest.raises(InputError, match="not a finite number"):
        X + constant


@pytest.mark.parametrize("losses", [(1, 2), (2, 2), (3, 1, 2), (5, 4, 3, 3), (1, 7, 1, 0, 9)])
def test_gaps_behind_the_leader(losses):
    assert [gap.rational for gap in behind_leader(Vector(losses))] == [loss - min(losses) for loss in losses]


def test_a_fraction_of_numpy_integers_is_an_ordinary_fraction():
    assert type(number(Fraction(np.int64(2**40 + 1), 7)).rational.numerator) is int


def test_a_condition_on_a_thousand_entries_is_shallow():
    assert indicator((Vector(range(1, 3001)) > 0).all()).rational == 1
