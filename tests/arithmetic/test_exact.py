"""The exact arithmetic against Arb."""

import math
import pickle
import random
from fractions import Fraction

import mpmath
import pytest
from arithmetic.arb_truth import (
    BINARY,
    UNARY,
    ball,
    contains,
    is_known,
    of_end,
    precise_arb,  # noqa: F401
    true,
    true_sign,
)
from flint import arb
from mpmath import libmp

from exp4_exact import Enclosure
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import ANY_REAL, UNKNOWN
from exp4_exact.arithmetic.exact import LONGEST_FRACTION, Exact

PRECISIONS = (10, 53, 128, 700)
CHAINS = 300
TWO = Fraction(2)
# The first four are arguments at which mpmath's own intervals miss.
SPECIAL = [TWO**-52, Fraction(1.9309829080981096), 1 + TWO**-35, Fraction(1, 4) + TWO**-100]
SPECIAL += [Fraction(69 * 10**435), Fraction(0), Fraction(1), TWO**-1074, 1 - TWO**-200, TWO**26, Fraction(9, 4)]


def some_fraction(rng):
    ratio = Fraction(rng.randint(1, 10**6), rng.randint(1, 10**6))
    size = rng.choice([rng.choice(SPECIAL), rng.choice(SPECIAL), ratio, ratio * TWO ** rng.randint(-600, 600)])
    return rng.choice([1, 1, -1]) * size


def some_real(rng):
    """A fraction, or an enclosure of any precision with its truth at one end, and that truth."""
    x = some_fraction(rng)
    if rng.random() < 0.25:
        return x, ball(x)
    exact = Exact(rng.choice(PRECISIONS))
    value = exact.enclose(exact.hull(x, rng.choice([x, x, Fraction(0), some_fraction(rng)])))
    truth = rng.choice([of_end(value.low), of_end(value.high), *[arb(0)] * (0 in value)])
    low = libmp.fninf if rng.random() < 0.1 else value.low
    high = libmp.finf if rng.random() < 0.1 else value.high
    return Enclosure(low, high, rng.choice([signs.REAL, true_sign(truth), true_sign(truth) | signs.UNDEFINED])), truth


def applied(exact, op, *operands):
    values, truths = zip(*operands, strict=True)
    return getattr(exact, op)(*values), true(op, *truths)


def compared(value, truth):
    assert not is_known(truth) or contains(value, truth)
    return is_known(truth)


@pytest.mark.parametrize("bits", PRECISIONS)
@pytest.mark.parametrize("op", UNARY + BINARY)
def test_each_operation_contains_the_truth(op, bits):
    rng, exact = random.Random(f"{op} {bits}"), Exact(bits)
    cases = ([some_real(rng) for _ in range(1 + (op in BINARY))] for _ in range(250))
    assert sum(compared(*applied(exact, op, *operands)) for operands in cases) > 220


@pytest.mark.parametrize("bits", PRECISIONS)
def test_chains_of_operations_contain_the_truth(bits):
    rng, exact, count = random.Random(bits), Exact(bits), 0
    for _ in range(CHAINS):
        values = [some_real(rng) for _ in range(3)]
        for op in rng.choices(UNARY + BINARY, k=12):
            values.append(applied(exact, op, *rng.sample(values[-5:], 1 + (op in BINARY))))
            count += compared(*values[-1])
    assert count > 0.8 * CHAINS * 12


@pytest.mark.parametrize("op", ["exp", "log"])
@pytest.mark.parametrize("bits", [53, 200])
def test_exp_and_log_are_padded_where_the_truth_all_but_touches_an_end(op, bits):
    small = [sign * TWO**-power for power in range(1, 2 * bits) for sign in (1, -1)]
    for x in [*small, *(1 + x for x in small), *SPECIAL[:4], -SPECIAL[1]]:
        assert compared(*applied(Exact(bits), op, (x, ball(x))))


@pytest.mark.parametrize("op", UNARY + BINARY)
def test_ordinary_results_are_tight(op):
    exact = Exact(100)
    result = getattr(exact, op)(*[exact.enclose(x) for x in (Fraction(7, 3), Fraction(-1, 7))][: 1 + (op in BINARY)])
    assert result.is_bounded
    assert result.hi - result.lo < 2.0**-92


@pytest.mark.parametrize("op", ["add", "sub", "min", "max"])
@pytest.mark.parametrize("shift", [-5, 5])
@pytest.mark.parametrize("other_end", [-1, 1])
def test_zero_times_an_undefined_number_is_zero_whatever_its_ends(op, shift, other_end):
    exact = Exact(53)
    undefined = getattr(exact, op)(exact.sqrt(Fraction(-1)), Fraction(shift))
    assert undefined.sign == signs.UNDEFINED
    assert 0 in exact.mul(undefined, exact.hull(Fraction(0), Fraction(other_end)))


def test_rational_results_stay_fractions():
    exact, third, zero = Exact(53), Fraction(1, 3), Fraction(0)
    assert [getattr(exact, op)(third, Fraction(2)) for op in BINARY] == [
        Fraction(text) for text in ("7/3", "-5/3", "2/3", "1/6", "1/3", "2")
    ]
    assert (exact.exp(zero), exact.log(Fraction(1)), exact.sqrt(third**2), exact.mul(zero, UNKNOWN)) == (1, 0, third, 0)


def test_a_fraction_that_grows_too_long_becomes_an_enclosure():
    long = Fraction(1, 3 ** (LONGEST_FRACTION // 2))
    product = Exact(53).mul(long, long)
    assert isinstance(product, Enclosure)
    assert long * long in product
    assert isinstance(Exact(53).add(long, TWO**-9000), Enclosure)


def test_a_tower_stays_positive_and_finite_and_more_bits_tell_more():
    exact, tower = Exact(64), Fraction(2)
    for _ in range(8):
        tower = exact.exp(tower)
    weight = exact.exp(exact.neg(tower))
    assert (weight.sign, weight.lo, exact.reciprocal(weight).sign) == (signs.POSITIVE, 0, signs.POSITIVE)
    assert 0 not in weight
    assert 0 < Exact(128).exp(exact.neg(tower)).hi < weight.hi


def test_at_most_hull_intersect_and_narrow_never_contradict_the_truth():
    rng, exact = random.Random(5), Exact(53)
    for _ in range(1500):
        (a, x), (b, y) = some_real(rng), some_real(rng)
        assert not (exact.at_most(a, b) and x > y)
        assert contains(exact.narrow(a, true_sign(x)), x)
        assert contains(exact.abs(a), abs(x))
        hull = exact.hull(a, b)
        for between in (x, y, (x + y) / 2, *[arb(0)] * (x * y < 0)):
            compared(hull, between)
        assert contains(exact.intersect(a, hull), x)
        assert contains(exact.intersect(hull, b), y)


def test_what_may_be_undefined_is_never_in_order_or_a_fraction():
    exact, perhaps_one = Exact(53), Enclosure.of_floats(1, 1, signs.ANYTHING)
    assert not exact.at_most(perhaps_one, Fraction(2))
    assert not exact.at_most(Fraction(0), perhaps_one)
    assert exact.intersect(perhaps_one, perhaps_one).sign & signs.UNDEFINED


@pytest.mark.parametrize("exponent", [-(10**6), 10**6])
def test_a_point_with_a_huge_exponent_is_not_expanded(exponent):
    point = Enclosure(end := libmp.from_man_exp(1, exponent), end)
    assert isinstance(Exact(53).intersect(point, point), Enclosure)


def test_a_tie_is_in_order_where_it_is_certain():
    exact, third = Exact(53), Fraction(1, 3)
    assert exact.at_most(third, third)
    assert exact.at_most(Enclosure.of_floats(0, 1), Fraction(1))
    assert exact.hull(third, third) == third


def test_intersecting_sharpens():
    exact = Exact(53)
    assert exact.intersect(Enclosure.of_floats(0, 2), Enclosure.of_floats(1, 3)).floats() == (1, 2)
    assert exact.intersect(Enclosure.of_floats(0, 1), Enclosure.of_floats(1, 3)) == 1
    narrowed = exact.narrow(Enclosure.of_floats(-1, 2, signs.ANYTHING), signs.POSITIVE)
    assert (narrowed.floats(), narrowed.sign) == ((0, 2), signs.POSITIVE)


def test_floats_round_outward():
    rng = random.Random(6)
    edges = [sign * TWO**power * 4 / 3 for sign in (1, -1) for power in (*range(-1080, -995), *range(995, 1030))]
    for x in [*edges, *(some_fraction(rng) for _ in range(500))]:
        lo, hi = Exact(128).enclose(x).floats()
        assert lo <= x <= hi


@pytest.mark.parametrize("ends", [(-math.inf, 1), (1, math.inf), (-math.inf, math.inf), (-1, 2)])
def test_an_open_end_stays_open(ends):
    value = Enclosure.of_floats(*ends)
    assert (value.floats(), value.is_bounded) == (ends, ends == (-1, 2))


def test_what_is_unknown_may_be_anything():
    assert (UNKNOWN.floats(), UNKNOWN.sign) == ((-math.inf, math.inf), signs.ANYTHING)
    assert (ANY_REAL.floats(), ANY_REAL.sign) == ((-math.inf, math.inf), signs.REAL)


def test_either_end_is_shortened_before_mpmath_sees_it():
    long = Fraction(1, 4) + TWO**-100
    for other in (Fraction(0), Fraction(1)):
        value = Exact(53).enclose(Exact(200).hull(long, other))
        assert long in value
        assert max(value.low[3], value.high[3]) <= 53


def test_exp_never_works_on_an_absurd_end():
    end = libmp.from_man_exp(1, 2**70)
    assert Exact(53).exp(Enclosure(libmp.mpf_neg(end), end)).floats() == (0, math.inf)


def test_membership_is_exact():
    half = Enclosure.of_floats(0.25, 0.5)
    hair = Fraction(1, 10**100)
    inside = [x in half for x in (Fraction(1, 4) - hair, "1/4", "0.5", Fraction(1, 2) + hair)]
    assert inside == [False, True, True, False]


def test_mpmaths_global_precision_plays_no_part_and_enclosures_pickle():
    with mpmath.workprec(5):
        e = pickle.loads(pickle.dumps(Exact(200).exp(Fraction(1))))
        lo, hi = e.lo, e.hi
    assert contains(e, arb(1).exp())
    assert 0 < hi - lo < 2.0**-195


@pytest.mark.parametrize("bits", [53, 200])
@pytest.mark.parametrize("power", [-400, -45, -22, -21, -10])
def test_exp_of_close_ends_contains_both_and_adds_little(power, bits):
    exact = Exact(bits)
    for x in (Fraction(-7, 2), Fraction(1, 2**60), Fraction(300)):
        result = exact.exp(exact.hull(x, x + TWO**power))
        assert contains(result, ball(x).exp())
        assert contains(result, ball(x + TWO**power).exp())
        assert (of_end(result.high) / of_end(result.low)).log() < 2.0**power * 1.001 + 2.0 ** (12 - bits)
