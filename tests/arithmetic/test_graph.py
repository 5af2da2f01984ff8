"""Folding, sharing and laying out a formula never change its value."""

import pickle
import random
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from arithmetic.arb_truth import BINARY, UNARY, ball, contains, is_known, precise_arb, true, true_sign  # noqa: F401

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.batch import Batch, Batched
from exp4_exact.arithmetic.enclosure import sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.graph import GRAPH, ONE, ZERO, literal, substituted, variable
from exp4_exact.arithmetic.node import evaluate
from exp4_exact.arithmetic.program import Program

VALUES = [Fraction(text) for text in ("0", "0", "1", "1", "-1", "1/3", "-5/2", "4")]
FORMULAS = 600
X, Y = variable("x"), variable("y")


def some_formulas(rng):
    """Variables, their values, and formulas each with the truth of its unfolded text."""
    values = rng.choices(VALUES, k=2)
    inputs = [variable(index, rng.choice([signs.REAL, sign_of(x)])) for index, x in enumerate(values)]
    formulas = [(literal(x), ball(x)) for x in rng.sample(VALUES, 2)]
    formulas += zip(inputs, map(ball, values), strict=True)
    for op in rng.choices([*UNARY, *BINARY, "sub", "sub", "mul"], k=10):
        nodes, truths = zip(*rng.choices(formulas[-5:], k=1 + (op in BINARY)), strict=True)
        formulas.append((getattr(GRAPH, op)(*nodes), true(op, *truths)))
    return inputs, values, [(node, truth) for node, truth in formulas if is_known(truth)]


def test_random_formulas_keep_their_values_in_every_arithmetic():
    rng, exact, batched = random.Random(0), Exact(80), Batched()
    for inputs, values, formulas in (some_formulas(rng) for _ in range(FORMULAS)):
        nodes, truths = zip(*rng.choices(formulas, k=6), strict=True)
        walked = [evaluate(node, exact, dict(zip(inputs, values, strict=True))) for node in nodes]
        laid_out = Program(inputs, nodes, exact)(values)
        batches = Program(inputs, nodes, batched)([Batch.interleaved([Batch.of(x)], 2) for x in values])
        for results in (walked, laid_out, [batched.enclosure(batch[1]) for batch in batches]):
            assert all(map(contains, results, truths))
        for node, truth in formulas:
            assert node.sign & true_sign(truth)
            assert not node.is_constant or contains(node.rough, truth)


def test_equal_formulas_are_one_node_and_constants_fold():
    assert GRAPH.exp(GRAPH.add(X, Y)) is GRAPH.exp(GRAPH.add(X, Y))
    assert GRAPH.sum([literal(Fraction(1, 3))] * 3) is GRAPH.product([]) is ONE
    assert GRAPH.sub(X, X) is GRAPH.mul(ZERO, GRAPH.log(X)) is ZERO
    assert GRAPH.sub(X, GRAPH.sub(X, Y)) is GRAPH.neg(GRAPH.sub(GRAPH.sub(X, Y), X)) is Y
    assert variable("x", signs.POSITIVE) is not X


def test_zeros_and_ones_vanish_on_either_side():
    assert GRAPH.add(X, ZERO) is GRAPH.add(ZERO, X) is GRAPH.sub(X, ZERO) is X
    assert GRAPH.mul(X, ONE) is GRAPH.mul(ONE, X) is GRAPH.min(X, X) is GRAPH.max(X, X) is X
    assert GRAPH.mul(X, ZERO) is GRAPH.mul(ZERO, X) is ZERO


def test_a_variable_may_be_zero_unless_it_says_otherwise():
    assert not GRAPH.reciprocal(X).is_defined
    assert GRAPH.reciprocal(variable("x", signs.POSITIVE)).is_defined


def test_substitution_replaces_whole_formulas_and_folds_again():
    e, weight = GRAPH.exp(ONE), GRAPH.exp(Y)
    formula = GRAPH.add(GRAPH.mul(weight, X), GRAPH.mul(e, Y))
    assert substituted(formula, {weight: ONE}) is GRAPH.add(X, GRAPH.mul(e, Y))
    assert substituted(formula, {X: ZERO, Y: ONE}) is e


def test_constants_that_share_an_enclosure_stay_apart():
    root, hair = GRAPH.sqrt(literal(2)), literal(Fraction(1, 10**100))
    above = GRAPH.add(root, hair)
    for gap in (GRAPH.sub(above, GRAPH.min(above, root)), GRAPH.sub(GRAPH.max(root, above), root)):
        assert sign_of(Exact(500).constant(gap)) == signs.POSITIVE


def test_what_may_be_undefined_does_not_cancel():
    risky = GRAPH.log(X)
    difference = GRAPH.sub(risky, Y)
    for node in (GRAPH.sub(risky, risky), GRAPH.sub(risky, difference), GRAPH.sub(difference, risky)):
        assert not node.is_defined


def test_narrowing_to_different_signs_gives_different_nodes():
    for sign, value in ((signs.POSITIVE, Fraction(2)), (signs.NEGATIVE, Fraction(-2))):
        narrowed = GRAPH.narrow(X, sign)
        assert narrowed is not GRAPH.narrow(X, signs.NONNEGATIVE)
        assert narrowed.sign == sign
        assert Program([X], [narrowed], Exact(53))([value]) == [value]


def test_a_pickled_formula_is_rebuilt_in_another_process_and_rejoins_its_own():
    nodes = [node for node, _ in some_formulas(random.Random(1))[2]] + [GRAPH.narrow(X, signs.POSITIVE)]
    echo = "import pickle, sys; pickle.dump(pickle.load(sys.stdin.buffer), sys.stdout.buffer)"
    sent = pickle.dumps((GRAPH, nodes))
    answer = subprocess.run([sys.executable, "-c", echo], input=sent, capture_output=True, check=True, timeout=60)
    assert pickle.loads(answer.stdout) == (GRAPH, nodes)


def test_a_program_can_be_called_again_and_leaves_its_inputs_alone():
    batched, x = Batched(), Batch(np.array([1.0, 2.0]), np.array([1.0, 2.0]))
    program = Program([X], [GRAPH.exp(GRAPH.mul(GRAPH.exp(ONE), X)), X], batched)
    first, second = program([x]), program([x])
    assert list(first[0].lo) == list(second[0].lo) == pytest.approx(np.exp(np.e * x.lo))
    assert list(second[1].lo) == list(second[1].hi) == [1, 2]


def test_an_input_may_be_a_formula():
    weight = GRAPH.exp(X)
    program = Program([weight, Y], [GRAPH.add(GRAPH.mul(weight, Y), Y), weight], Exact(53))
    assert program([Fraction(3), Fraction(5)]) == [20, 3]


def test_a_program_refuses_a_variable_that_is_no_input():
    with pytest.raises(ValueError, match="y"):
        Program([X], [GRAPH.add(X, Y)], Exact(53))


def test_a_long_formula_needs_no_recursion():
    assert Program([X], [GRAPH.sum([X] * 5000)], Exact(53))([Fraction(1, 5)]) == [1000]
