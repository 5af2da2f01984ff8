"""The second opinion's arithmetic, on the conventions that it must share with the rest of the toolkit."""

import itertools
from fractions import Fraction

import pytest
from flint import arb, ctx

from exp4_exact import exp, log, sqrt
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.graph import literal
from exp4_exact.arithmetic.node import Node
from exp4_exact.arithmetic.operations import OPERATIONS
from proofs_numeric.second_opinion.balls import NOT_KNOWN, Abstention, Balls, is_number
from proofs_numeric.second_opinion.evaluation import can_be

NEAR_ZERO = arb(0, 1e-50)
RATIONALS = [literal(Fraction(text)) for text in ("0", "1", "-1", "2", "-8", "9/4", "1/3", "-1/2")]
OPERANDS = [*RATIONALS, log(3).node, (-sqrt(2)).node, log(-1).node]


@pytest.mark.parametrize("op", sorted(OPERATIONS.keys() - {"narrow"}))
def test_each_operation_agrees_with_the_exact_arithmetic_and_knows_as_much(op):
    balls, exact = Balls(10**6), Exact(100)
    with ctx.workprec(200):
        for nodes in itertools.product(OPERANDS, repeat=OPERATIONS[op].arity):
            ours, theirs = (getattr(each, op)(*map(each.constant, nodes)) for each in (balls, exact))
            assert can_be(theirs, ours), (nodes, ours, theirs)
            assert is_number(ours) or not isinstance(theirs, Fraction), nodes


def test_what_may_be_zero_leaves_the_result_unknown():
    balls = Balls(100)
    results = [balls.mul(NEAR_ZERO, None), balls.reciprocal(NEAR_ZERO), balls.log(NEAR_ZERO), balls.sqrt(NEAR_ZERO)]
    results += [
        balls.where(NEAR_ZERO, Fraction(1), None),
        balls.pow(NOT_KNOWN, Fraction(0)),
        balls.mul(NOT_KNOWN, None),
    ]
    assert all(result is not None and not is_number(result) for result in results)
    assert balls.mul(Fraction(0), NOT_KNOWN) == 0


def test_an_open_condition_leaves_both_branches():
    either = Balls(100).where(NEAR_ZERO, Fraction(1), Fraction(5))
    assert 1 in either
    assert 5 in either


def test_a_constant_is_evaluated_from_its_formula_alone():
    misjudged = Node("exp", (literal(1),), signs.NEGATIVE, Fraction(-7))
    assert Balls(100).constant(misjudged).overlaps(arb(1).exp())
    assert Balls(100).constant(exp(0).node) == 1


def test_the_work_is_bounded():
    with pytest.raises(Abstention):
        Balls(3).pow(Fraction(3), Fraction(100))
