"""The batch arithmetic against Arb. Truths sit at the very edge of what their batch allows."""

import math
import random
from functools import reduce
from itertools import combinations_with_replacement, product
from operator import or_

import numpy as np
import pytest
from arithmetic.arb_truth import BINARY, UNARY, ball, contains, is_known, precise_arb, true, true_sign  # noqa: F401
from flint import arb

from exp4_exact import exp, number
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.batch import MOST_OWED, Batch, Batched
from exp4_exact.arithmetic.signs import NEGATIVE, NONNEGATIVE, POSITIVE, REAL, UNDEFINED

pytestmark = pytest.mark.filterwarnings("error")

BATCHED = Batched()
SIZE, CHAINS = 6, 200
SPECIAL = [0.0, 5e-324, 3e-320, 2.0**-1022, 2.0**-1000, 1e-160, 2.0**-52, 1 - 2.0**-53, 1.0, 1 + 2.0**-35]
SPECIAL += [1.9309829080981096, 256.0, 256.001, 709.9, 745.2, 1e160, 2.0**1000, 1.7976931348623157e308]


def some_float(rng, is_wild):
    if not is_wild:
        return rng.uniform(0.01, 4)
    return rng.choice([rng.choice(SPECIAL), 0.0, rng.uniform(0, 4), math.ldexp(rng.random(), rng.randint(-1074, 1023))])


def some_entry(rng, sides, owed, is_wild):
    """Two ends, and a truth that is one of them moved outward by all that is owed."""
    lo, hi = sorted(rng.choice(sides) * some_float(rng, is_wild) for _ in range(2))
    if rng.random() < 0.5:
        hi = lo
    factor = 1 + arb(owed) / 2**53
    below = arb(lo) / factor if lo > 0 else arb(lo) * factor
    above = arb(hi) * factor if hi > 0 else arb(hi) / factor
    truth = rng.choice([below, above, *[arb(0)] * (lo < 0 < hi)])
    if is_wild and rng.random() < 0.2:
        lo, hi = rng.choice([(-math.inf if -1 in sides else -0.0, hi), (lo, math.inf if 1 in sides else -0.0)])
    return lo, hi, truth


def some_batch(rng, is_wild, size=SIZE):
    sides, owed = rng.choice([(1,), (1,), (-1,), (1, -1)]), rng.choice([0, 0, 1, 7, 1000])
    is_scalar = size == SIZE and rng.random() < 0.15
    lo, hi, truths = zip(*(some_entry(rng, sides, owed, is_wild) for _ in range(1 if is_scalar else size)), strict=True)
    sign = reduce(or_, [*map(true_sign, truths), NEGATIVE * (min(lo) < 0), POSITIVE * (max(hi) > 0)])
    batch = Batch(np.array(lo), np.array(hi), sign | UNDEFINED * (rng.random() < 0.1), owed)
    return (batch[0], truths * size) if is_scalar else (batch, truths)


def compared(batch, truths):
    """Hold the module's invariant, and return for how many entries Arb could."""
    factor = (batch.owed * (1 + arb(2) ** -52) / 2**53).exp()
    assert np.shape(batch.lo) == np.shape(batch.hi)
    assert np.all(batch.lo < np.inf)
    assert np.all(batch.hi > -np.inf)
    known = [(batch[index], truth) for index, truth in enumerate(truths) if is_known(truth)]
    for entry, truth in known:
        lo, hi = float(entry.lo), float(entry.hi)
        assert batch.sign & true_sign(truth)
        assert contains(BATCHED.enclosure(entry), truth)
        if truth is not None:
            assert not truth < (arb(lo) / factor if lo > 0 else arb(lo) * factor)
            assert not truth > (arb(hi) * factor if hi > 0 else arb(hi) / factor)
            assert lo >= 0 or batch.sign & NEGATIVE
            assert hi <= 0 or batch.sign & POSITIVE
    return len(known)


def applied(op, *operands):
    batches, truths = zip(*operands, strict=True)
    return getattr(BATCHED, op)(*batches), [true(op, *entries) for entries in zip(*truths, strict=True)]


def points(*values, sign=REAL, owed=0):
    return Batch(np.array(values, float), np.array(values, float), sign, owed), [arb(value) for value in values]


@pytest.mark.parametrize("is_wild", [False, True])
@pytest.mark.parametrize("op", UNARY + BINARY)
def test_each_operation_contains_the_truth(op, is_wild):
    rng = random.Random(op)
    cases = ([some_batch(rng, is_wild) for _ in range(1 + (op in BINARY))] for _ in range(150))
    assert sum(compared(*applied(op, *operands)) for operands in cases) > 140 * SIZE


@pytest.mark.parametrize("is_wild", [False, True])
def test_chains_of_operations_contain_the_truth(is_wild):
    rng, count = random.Random(1), 0
    for _ in range(CHAINS):
        values = [some_batch(rng, is_wild) for _ in range(3)]
        for op in rng.choices(UNARY + BINARY, k=12):
            values.append(applied(op, *rng.sample(values[-5:], 1 + (op in BINARY))))
            count += compared(*values[-1])
    assert count > 0.8 * CHAINS * 12 * SIZE


@pytest.mark.parametrize("is_wild", [False, True])
def test_settled_ends_enclose_as_they_stand(is_wild):
    rng = random.Random(2)
    for batch, truths in (some_batch(rng, is_wild) for _ in range(200)):
        settled = BATCHED.settle(batch)
        assert settled.owed == 0
        assert compared(settled, truths) == SIZE


@pytest.mark.parametrize("op", UNARY + BINARY)
def test_ordinary_results_are_tight_and_defined(op):
    operands = [points(0.3, 2.5, 200.0)[0], points(-0.7, 1.1, 3.0)[0]][: 1 + (op in BINARY)]
    result = BATCHED.settle(getattr(BATCHED, op)(*operands))
    assert np.all(result.hi - result.lo < 2e-14 * np.maximum(1, abs(result.hi)))
    assert not result.sign & UNDEFINED


@pytest.mark.parametrize("zero", [(0.0, 1.0, NONNEGATIVE), (-1.0, 0.0, signs.NONPOSITIVE), (-1.0, 1.0, REAL)])
@pytest.mark.parametrize("op", ["add", "sub", "min", "max"])
@pytest.mark.parametrize("shift", [-5.0, 5.0])
def test_zero_times_an_undefined_number_is_zero_whatever_its_ends(zero, op, shift):
    undefined = applied(op, applied("sqrt", points(-1.0, sign=NEGATIVE)), points(shift))
    factor = Batch(np.array(zero[:1]), np.array(zero[1:2]), zero[2]), [arb(0)]
    assert compared(*applied("mul", undefined, factor)) == compared(*applied("mul", factor, undefined)) == 1


@pytest.mark.parametrize("op", UNARY)
def test_a_wide_entry_contains_what_each_of_its_ends_gives(op):
    ends = [sign * size for sign in (-1, 1) for size in (0.0, 5e-324, 1e-200, 0.5, 300.0, 1e308)]
    for lo, hi in combinations_with_replacement(sorted(ends), 2):
        result, truths = applied(op, (Batch(*np.array([lo, hi]), signs.between(lo, hi)), [arb(lo), arb(hi)]))
        assert compared(result, truths) == 2


def test_the_log_of_an_entry_with_an_open_end_stays_open():
    result = BATCHED.log(Batch(np.array([0.0, 1.0]), np.array([1.0, np.inf]), POSITIVE))
    assert (result.lo[0], result.hi[1]) == (-np.inf, np.inf)


def test_a_product_keeps_what_a_perhaps_undefined_factor_owes():
    factor = points(1.0, sign=POSITIVE | UNDEFINED, owed=1000)[0], [1 + arb(1000) / 2**53]
    assert compared(*applied("mul", factor, points(1.0, sign=POSITIVE))) == 1


def test_a_product_of_any_signs_contains_each_corner_though_it_underflows_or_overflows():
    intervals = list(combinations_with_replacement([-1e200, -1.0, -1e-200, 0.0, 1e-200, 1.0, 1e200], 2))
    for a, b in product(intervals, repeat=2):
        result = BATCHED.mul(Batch(*np.array(a)), Batch(*np.array(b)))
        assert compared(result, [arb(p) * arb(q) for p in a for q in b]) == 4


@pytest.mark.parametrize("op", ["reciprocal", "log"])
def test_a_result_may_be_undefined_only_if_an_entry_may_be_outside_the_domain(op):
    assert getattr(BATCHED, op)(Batch(np.array([0.0, 1.0]), np.array([1.0, 1.0]))).sign & UNDEFINED
    for sign in (NONNEGATIVE, REAL):
        assert not getattr(BATCHED, op)(points(0.5, 2.0, sign=sign)[0]).sign & UNDEFINED


def test_an_entry_that_straddles_zero_does_not_spoil_the_reciprocals_of_the_others():
    result = BATCHED.reciprocal(Batch(np.array([-1.0, 2.0]), np.array([1.0, 2.0]), signs.NONZERO))
    assert (list(result.lo), list(result.hi), result.sign) == ([-np.inf, 0.5], [np.inf, 0.5], signs.NONZERO)


@pytest.mark.parametrize("other", [1 + 2.0**-30, -1 - 2.0**-30])
def test_repeated_squaring_pays_before_too_much_is_owed(other):
    value = points(1 + 2.0**-52, 1 - 2.0**-53, sign=POSITIVE)
    value = applied("min", value, points(other, other, sign=REAL if other < 0 else POSITIVE))
    for _ in range(58):
        value = applied("mul", value, value)
        assert value[0].owed < MOST_OWED
        assert compared(*value) == 2


@pytest.mark.parametrize("is_wild", [False, True])
@pytest.mark.parametrize("size", [1, 2, 63, 64, 65, 131])
def test_total_contains_the_sum(size, is_wild):
    rng = random.Random(size)
    for batch, truths in (some_batch(rng, is_wild, size) for _ in range(12)):
        total, truth = BATCHED.total(batch), sum(truths)
        assert compared(total, [truth]) == is_known(truth)


@pytest.mark.parametrize("least", [0, -1])
@pytest.mark.parametrize("size", [3, 65, 131, 1000])
def test_total_counts_each_entry_once_and_tightly(size, least):
    batch, truths = points(*np.random.default_rng(size).uniform(least, 1, size), sign=signs.between(least, 1))
    total = BATCHED.settle(BATCHED.total(batch))
    assert compared(total, [sum(truths)]) == 1
    assert total.hi - total.lo < 1e-13 * size


def test_total_survives_cancellation():
    batch, truths = points(1e30, 1.0, -1e30)
    assert compared(BATCHED.total(batch), [sum(truths)]) == 1


def test_total_owes_for_terms_that_each_vanish_in_the_sum():
    batch, truths = points(1.0, *[2.0**-53] * 6, sign=POSITIVE)
    assert compared(BATCHED.total(batch), [sum(truths)]) == 1


def test_total_of_an_undefined_entry_is_undefined():
    batch, _ = applied("log", points(2.0, -1.0))
    assert BATCHED.total(batch).sign & UNDEFINED


def test_an_empty_batch_goes_through_every_operation_and_sums_to_zero():
    for sign in (POSITIVE, REAL):
        empty = points(sign=sign)[0]
        for op in UNARY + BINARY:
            assert getattr(BATCHED, op)(*[empty] * (1 + (op in BINARY))).lo.size == 0
        assert compared(BATCHED.total(empty), [arb(0)]) == 1


def test_interleaving_keeps_the_order_the_signs_and_what_is_owed():
    rng = random.Random(3)
    for _ in range(40):
        batches, truths = zip(*(some_batch(rng, is_wild=False) for _ in range(3)), strict=True)
        in_order = [truth for entries in zip(*truths, strict=True) for truth in entries]
        assert compared(Batch.interleaved(batches, SIZE), in_order) == 3 * SIZE


def test_narrowing_to_the_true_signs_keeps_the_truth():
    rng = random.Random(4)
    for batch, truths in (some_batch(rng, is_wild=True, size=2) for _ in range(300)):
        narrowed = BATCHED.narrow(batch, sign := reduce(or_, map(true_sign, truths)))
        assert narrowed.sign == sign
        assert compared(narrowed, truths) == 2


@pytest.mark.parametrize("text", ["0", "1/3", "-1/3", "1e-400", "-1e-400", "1e-310", "1e400", "-1e400", "1e-30"])
def test_constants_contain_the_truth(text):
    assert compared(BATCHED.constant(number(text).node), [ball(text)]) == 1
    assert compared(BATCHED.constant(exp(number(text)).node), [ball(text).exp()]) == 1


def test_the_callers_error_handling_neither_weakens_nor_trips_ours():
    for handling in ("ignore", "raise"):
        with np.errstate(all=handling):
            tiny = points(1e-200, 1e200, 5e-324, sign=POSITIVE, owed=1)
            for op in UNARY + BINARY:
                assert compared(*applied(op, *[tiny] * (1 + (op in BINARY)))) == 3
