"""Formulas that are exactly 0, and formulas a hair from it: worked out by hand, and at random against Arb."""

import random
import subprocess
import sys
from fractions import Fraction
from functools import reduce
from operator import mul

import pytest
from arb_truth import ball, precise_arb, true  # noqa: F401

from exp4_exact import Number, exp, log, maximum, minimum, number, sqrt, where
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import sign_of
from exp4_exact.arithmetic.graph import GRAPH, ROUGH, variable
from exp4_exact.arithmetic.node import Node, ordered
from exp4_exact.symbolic.zero_test import is_zero, value_of


def unknown(name, sign):
    return Number(GRAPH, variable(name, sign))


p, q, eta = (unknown(name, signs.POSITIVE) for name in ("p", "q", "eta"))
x, y = (unknown(name, signs.REAL) for name in "xy")
nonnegative, negative = unknown("nonnegative", signs.NONNEGATIVE), unknown("negative", signs.NEGATIVE)

HAIR = Fraction(1, 10**100)
TIE = log(4) - 2 * log(2)
TINY = log(1 + exp(-70)) - log(1 + exp(-71))
TUNED = sqrt(2 * log(6) / 15)
LARGE_PRIMES = 2**61 - 1, 2**31 - 1


def softmax(a, b):
    return exp(-eta * a) / (exp(-eta * a) + exp(-eta * b))


def update_rule():
    before = softmax(x, y), softmax(y, x)
    loss = 1 / (before[0] + before[1] / 4)
    moved = before[0] * exp(-eta * loss), before[1] * exp(-eta * loss / 4)
    return moved[0] / (moved[0] + moved[1]) - softmax(x + loss, y + loss / 4)


CONSTANT_TIES = [
    TIE,
    -(TIE**2),
    sqrt(TIE**2),
    minimum(TIE, 0),
    where(TIE > 0, 1, 0),
    where(TIE >= 0, log(4), 5) - 2 * log(2),
    sqrt(8) - 2 * sqrt(2),
    sqrt(2) * sqrt(8 * exp(2)) - 4 * exp(1),
    exp(2) - exp(1) ** 2,
    exp(1 / sqrt(2)) - exp(sqrt(2) / 2),
    exp(log(3) / 2) - sqrt(3),
    exp(2 * log(3) - log(2)) - "9/2",
    1 / log(4) - 1 / log(2) / 2,
    1 / (1 + sqrt(2)) - (sqrt(2) - 1),
    log("10/21") - log(2) - log(5) + log(3) + log(7),
    log(LARGE_PRIMES[0] * LARGE_PRIMES[1]) - log(LARGE_PRIMES[0]) - log(LARGE_PRIMES[1]),
    log(6**200) - 200 * log(6),
    log(1 + exp(-1)) + 1 - log(1 + exp(1)),
    log((1 + exp(1)) * (2 + sqrt(3))) - log(1 + exp(1)) - log(2 + sqrt(3)),
    log(log(4)) - log(log(2)) - log(2),
    sqrt((1 - log(3)) ** 2) + 1 - log(3),
    sqrt(TINY**2) - TINY,
    log(6) / TUNED + TUNED * 15 / 2 - sqrt(30 * log(6)),
    number(8) ** Fraction(1, 3) - 2,
    number(2) ** sqrt(2) * number(3) ** sqrt(2) - number(6) ** sqrt(2),
]
IDENTITIES = [
    update_rule(),
    sqrt(p) ** 2 - p,
    sqrt(nonnegative) ** 2 - nonnegative,
    sqrt(softmax(x, y)) ** 2 - softmax(x, y),
    sqrt(4 + x * x) ** 2 - x * x - 4,
    sqrt(negative**2) + negative,
    sqrt(x**2) ** 2 - x**2,
    exp(log(p)) - p,
    exp(log(p + q)) - q - p,
    exp(x) * exp(-x) - 1,
    log(softmax(x, y) / softmax(y, x)) - eta * (y - x),
    log(negative**2) - 2 * log(-negative),
    log(p / (p + q)) + log(1 + q / p),
    (p ** Fraction(1, 3)) ** 3 - p,
    where(x > 0, p + q, q + p) - p - q,
    nonnegative ** Fraction(1, 3) * nonnegative ** Fraction(2, 3) - nonnegative,
    p**x * p**y - p ** (x + y),
    maximum(x + y, p) - maximum(y + x, p),
]
NO_IDENTITIES = [
    sqrt(TINY**2),
    sqrt(x**2) - x,
    sqrt(negative**2) - negative,
    sqrt((1 - log(3)) ** 2) - 1 + log(3),
    sqrt(x**2 * y**2) - x * y,
    exp(log(negative**2) / 2) - negative,
    sqrt(x) ** 2 - x,
    exp(log(nonnegative)) - nonnegative,
    nonnegative / nonnegative - 1,
    log(p + q) - log(p) - log(q),
    where(x > 0, p, q) - q,
    (x**3) ** Fraction(1, 3) - x,
    exp(x * y) - exp(x) * exp(y),
    maximum(x, y) - minimum(x, y),
    p - unknown("p", signs.REAL),
]


def shown(formula):
    return repr(formula.node)[:60]


@pytest.mark.parametrize("tie", CONSTANT_TIES, ids=shown)
def test_a_closed_form_is_zero_and_a_hair_from_it_is_not(tie):
    assert value_of(tie.node, ROUGH) == 0
    assert value_of((tie + HAIR * log(3)).node, ROUGH) != 0


@pytest.mark.parametrize("identity", IDENTITIES, ids=shown)
def test_an_identity_is_zero_and_a_hair_from_it_is_not(identity):
    assert is_zero(identity.node)
    assert not is_zero((identity + HAIR * x).node)


@pytest.mark.parametrize("formula", NO_IDENTITIES, ids=shown)
def test_a_rule_is_not_applied_outside_its_domain(formula):
    assert not is_zero(formula.node)


def test_a_near_tie_in_a_maximum_is_no_tie():
    near = TIE + exp(-88) * exp(-80)
    assert not is_zero(maximum(0, near).node)
    assert not is_zero(maximum(near, 0).node)
    assert not is_zero((maximum(-near, near) + near).node)


def test_a_constant_that_is_undefined_is_not_zero():
    assert sign_of(value_of((TIE * (1 / (TIE + TIE) + 1 / TIE) + 1 / TIE - 1 / TIE).node, ROUGH)) & signs.UNDEFINED


def test_an_unknown_operation_is_a_symbol():
    def mystery(a):
        return Number(GRAPH, Node("mystery", (a.node,), signs.REAL, None))

    assert is_zero((mystery(x + y) - mystery(y + x)).node)
    assert not is_zero((mystery(x) - mystery(y)).node)
    assert not is_zero((mystery(x) - x).node)


def test_the_work_is_bounded():
    product = reduce(mul, [1 + unknown(index, signs.REAL) for index in range(40)])
    assert not is_zero((product * (x + y) - product * x - product * y).node)
    assert not is_zero((exp(10**30 * log(2)) * x - exp(10**30 * log(2) - log(2)) * 2 * x).node)
    assert not is_zero(update_rule().node, work=50)


def test_a_thousand_weights_sum_to_one():
    weights = [exp(-eta * unknown(index, signs.REAL)) for index in range(1000)]
    total = sum(weights)
    assert is_zero((sum(weight / total for weight in weights) - 1).node)


def test_sympy_has_no_part_in_it():
    script = """
import sys
from exp4_exact import log
from exp4_exact.symbolic.zero_test import is_zero
assert is_zero((log(4) - 2 * log(2)).node) and "sympy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


# Each is true of positive numbers, and some are false of others. The last few are false, but only just.
REWRITINGS = [
    lambda a, b: (log(a * b), log(a) + log(b)),
    lambda a, b: (log(a * a / (b * b)), 2 * log(a) - log(b**2)),
    lambda a, b: (log(a**2 * b**2) / 2, log(sqrt(a**2)) + log(sqrt(b**2))),
    lambda a, b: (exp(a + b), exp(a) * exp(b)),
    lambda a, b: (exp(log(a**2) / 2), a),
    lambda a, b: (exp(log(a) - log(b)), a / b),
    lambda a, b: (sqrt(a**2), a),
    lambda a, b: (sqrt(a**2), -a),
    lambda a, b: (sqrt(a**2 * b**2), a * b),
    lambda a, b: (sqrt(a * b), sqrt(a) * sqrt(b)),
    lambda a, b: (sqrt(a) ** 3, a * sqrt(a)),
    lambda a, b: (sqrt(a * a * b + a * a), a * sqrt(b + 1)),
    lambda a, b: ((a * a - b * b) / (a + b), a - b),
    lambda a, b: (1 / a + 1 / b, (a + b) / (a * b)),
    lambda a, b: ((a + b) ** 2, a * a + 2 * a * b + b * b),
    lambda a, b: (maximum(a, b), maximum(a + TIE, b)),
    lambda a, b: (a, a + HAIR * b),
    lambda a, b: (log(1 + HAIR * a), HAIR * a),
    lambda a, b: (sqrt(a**2 + HAIR), sqrt(a**2)),
]
LEAVES = [p, q, x, nonnegative, negative, *map(number, (2, 12, "3/4", -1, "-5/2")), log(2), exp(-1), sqrt(3), TINY]
CONTEXTS = [lambda a, b: a + b, lambda a, b: b - a, mul, lambda a, b: b / a, lambda a, b: exp(a / (1 + b**2))]
CONTEXTS += [lambda a, _: log(a), lambda a, _: sqrt(a), lambda a, b: sqrt(a**2 + b**2), lambda a, _: log(1 + a**2)]


def random_pair(rng, depth):
    if not depth:
        return (rng.choice(LEAVES),) * 2
    (a, other_a), (b, other_b) = random_pair(rng, depth - 1), random_pair(rng, rng.randrange(depth))
    if rng.random() < 0.5:
        context = rng.choice(CONTEXTS)
        return context(a, b), context(other_a, other_b)
    rewriting = rng.choice(REWRITINGS)
    return rewriting(a, b)[0], rewriting(other_a, other_b)[1]


def truth_at_random(rng, root):
    known = {}
    for node in ordered([root], lambda _: False):
        if node.op == "variable":
            sides = [side for side in (-1, 0, 1) if node.sign & sign_of(Fraction(side))]
            known[node] = ball(rng.choice(sides) * Fraction(rng.randint(1, 30), 8))
        else:
            known[node] = true(node.op, *map(known.get, node.args)) if node.args else ball(node.rational)
        if node is not root and known[node] is not None and 0 in known[node] and not known[node].is_zero():
            return known[node]  # A tie on the way, past which Arb cannot tell.
    return known[root]


def zeros_confirmed(seeds):
    found = 0
    for rng in map(random.Random, seeds):
        left, right = random_pair(rng, rng.randint(1, 3))
        if (node := (left - right).node).args and is_zero(node):
            found += 1
            for _ in range(4):
                truth = truth_at_random(rng, node)
                assert truth is not None, node
                assert 0 in truth, node
    return found


def test_whatever_is_called_zero_is_zero_in_arb():
    assert zeros_confirmed(range(2000)) > 300
