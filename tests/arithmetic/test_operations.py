"""pow, where and defined in each arithmetic, against Arb; and what the table of operations enforces."""

import math
import random
from fractions import Fraction
from functools import reduce
from itertools import combinations_with_replacement, product
from operator import or_

import numpy as np
import pytest
from arithmetic import test_batch, test_exact
from arithmetic.arb_truth import BINARY, UNARY, ball, contains, is_known, precise_arb, true, true_sign  # noqa: F401
from flint import arb

from exp4_exact import Enclosure
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.batch import Batch, Batched
from exp4_exact.arithmetic.enclosure import UNKNOWN, sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.graph import GRAPH, literal, variable
from exp4_exact.arithmetic.node import Arithmetic, evaluate
from exp4_exact.arithmetic.operations import OPERATIONS
from exp4_exact.errors import Disagreement

pytestmark = pytest.mark.filterwarnings("error")

TESTED_HERE = ("pow", "where", "defined")
VALUES = [Fraction(text) for text in ("0", "1", "-1", "2", "-3", "1/2", "-1/2", "1/3", "-5/4", "4", "20001")]
EXACT, BATCHED = Exact(80), Batched()


def arity(op):
    return 2 if op == "div" else OPERATIONS[op].arity


def test_every_operation_is_held_against_arb_somewhere():
    assert OPERATIONS.keys() == {*UNARY, *BINARY, *TESTED_HERE, "narrow"} - {"div"}


@pytest.mark.parametrize("op", TESTED_HERE)
def test_the_signs_are_exactly_those_that_can_occur(op):
    examples = [None, *map(arb, (-2, -1, -0.5, 0, 0.5, 1, 2))]
    for given in product(range(1, signs.ANYTHING + 1), repeat=arity(op)):
        cases = product(*([x for x in examples if true_sign(x) & sign] for sign in given))
        assert OPERATIONS[op].sign(*given) == reduce(or_, (true_sign(true(op, *case)) for case in cases))


@pytest.mark.parametrize("op", TESTED_HERE)
def test_zeros_negative_bases_and_undefined_operands_in_each_arithmetic(op):
    operands = [(literal(x), ball(x)) for x in VALUES] + [(GRAPH.log(literal(-1)), None)]
    for case in product(operands if arity(op) < 3 else [*operands[:3], operands[-1]], repeat=arity(op)):
        nodes, truths = zip(*case, strict=True)
        truth = true(op, *truths)
        assert contains(getattr(GRAPH, op)(*nodes).rough, truth)
        assert contains(getattr(EXACT, op)(*map(EXACT.constant, nodes)), truth)
        assert contains(BATCHED.enclosure(getattr(BATCHED, op)(*map(BATCHED.constant, nodes))), truth)


@pytest.mark.parametrize("bits", [10, 53, 700])
def test_exact_chains_contain_the_truth(bits):
    rng, exact, count = random.Random(bits), Exact(bits), 0
    for _ in range(150):
        values = [test_exact.some_real(rng) for _ in range(2)] + [(x, ball(x)) for x in rng.sample(VALUES, 2)]
        for op in rng.choices([*UNARY, *BINARY, *TESTED_HERE * 4], k=10):
            values.append(test_exact.applied(exact, op, *rng.sample(values[-6:], arity(op))))
            count += test_exact.compared(*values[-1])
    assert count > 1200


@pytest.mark.parametrize("is_wild", [False, True])
def test_batch_chains_contain_the_truth(is_wild):
    rng, count = random.Random(7), 0
    for _ in range(120):
        values = [test_batch.some_batch(rng, is_wild) for _ in range(4)]
        for op in rng.choices([*UNARY, *BINARY, *TESTED_HERE * 4], k=10):
            values.append(test_batch.applied(op, *rng.sample(values[-6:], arity(op))))
            count += test_batch.compared(*values[-1])
    assert count > 0.8 * 1200 * test_batch.SIZE


def test_folding_a_formula_keeps_its_value():
    rng, count = random.Random(8), 0
    for _ in range(500):
        values = rng.choices(VALUES[:-1], k=3)
        inputs = [variable(index, rng.choice([signs.REAL, sign_of(x)])) for index, x in enumerate(values)]
        formulas = [*((literal(x), ball(x)) for x in VALUES[:2]), *zip(inputs, map(ball, values), strict=True)]
        for op in rng.choices(["log", "reciprocal", "sub", "mul", "exp", *TESTED_HERE * 2], k=6):
            nodes, truths = zip(*rng.choices(formulas, k=arity(op)), strict=True)
            formulas.append((node := getattr(GRAPH, op)(*nodes), truth := true(op, *truths)))
            if is_known(truth):
                count += 1
                assert node.sign & true_sign(truth)
                assert contains(evaluate(node, EXACT, dict(zip(inputs, values, strict=True))), truth)
    assert count > 2700


def test_ordinary_powers_are_tight_and_whole_ones_exact():
    assert [EXACT.pow(Fraction(-2, 3), Fraction(3)), EXACT.pow(Fraction(4), Fraction(-1, 2))] == [Fraction(-8, 27), 0.5]
    third = Fraction(1, 3)
    for value in (EXACT.pow(Fraction(8), third), BATCHED.enclosure(BATCHED.pow(*map(Batch.of, (Fraction(8), third))))):
        assert 2 in value
        assert value.hi - value.lo < 1e-13


def test_a_power_of_a_tower_small_weight_stays_positive():
    weight = reduce(lambda x, _: EXACT.exp(x), range(6), Fraction(2))
    weight = EXACT.exp(EXACT.neg(weight))
    for exponent in (Fraction(1, 3), Fraction(-1, 3)):
        assert sign_of(EXACT.pow(weight, exponent)) == signs.POSITIVE
        assert BATCHED.pow(Batch.of(weight), Batch.of(exponent)).sign == signs.POSITIVE


def test_an_open_condition_gives_both_cases_and_a_decided_one_only_its_own():
    two, five = Fraction(2), Fraction(5)
    assert EXACT.where(Enclosure.of_floats(0, 1), two, five).floats() == (2, 5)
    assert EXACT.where(Enclosure.of_floats(0, 1, signs.POSITIVE), two, UNKNOWN) == two
    assert EXACT.where(Enclosure.of_floats(-1, 0), UNKNOWN, five) == five
    chosen = BATCHED.where(Batch(np.array([0.0, 1, -1]), np.array([1.0, 1, 0])), Batch.of(two), Batch.of(five))
    assert (list(chosen.lo), list(chosen.hi)) == ([2, 2, 5], [5, 2, 5])
    assert EXACT.defined(UNKNOWN).floats() == BATCHED.enclosure(BATCHED.defined(Batch.of(UNKNOWN))).floats() == (0, 1)


@pytest.mark.parametrize("op", sorted(OPERATIONS.keys() - {"sub"}))
def test_an_arithmetic_that_lacks_an_operation_cannot_be_defined(op):
    methods = dict.fromkeys([*OPERATIONS, "constant"], lambda *_: None)
    type("Whole", (Arithmetic,), methods)()
    del methods[op]
    with pytest.raises(TypeError, match=f"Partial lacks the operations {op}$"):
        type("Partial", (Arithmetic,), methods)


def descriptions():
    """Every kind of value on a small grid, with the points of a finer grid that it allows. None is undefined."""
    grid = [Fraction(quarter, 4) for quarter in range(-6, 7)]
    yield from ((Fraction(x), {x}) for x in (-1, 0, 1))
    for (lo, hi), sign in product(combinations_with_replacement([-math.inf, -1, 0, 1, math.inf], 2), range(1, 16)):
        allowed = {x for x in grid if lo <= x <= hi and sign_of(x) & sign}
        if allowed or (sign == signs.UNDEFINED and lo < math.inf and hi > -math.inf):
            yield Enclosure.of_floats(lo, hi, sign), allowed | ({None} if sign & signs.UNDEFINED else set())


def test_intersect_and_narrow_disagree_exactly_when_no_number_is_left():
    def check(result, allowed):
        if not allowed:
            with pytest.raises(Disagreement):
                result()
        else:
            value = result()
            assert all(contains(value, None if x is None else ball(x)) for x in allowed)

    for (a, in_a), (b, in_b) in combinations_with_replacement(descriptions(), 2):
        check(lambda a=a, b=b: EXACT.intersect(a, b), in_a & in_b)
    for (a, in_a), sign in product(descriptions(), range(1, signs.ANYTHING + 1)):
        allowed = {x for x in in_a if (signs.UNDEFINED if x is None else sign_of(Fraction(x))) & sign}
        check(lambda a=a, sign=sign: EXACT.narrow(a, sign), allowed)
