"""Whatever is printed about a number is true of it."""

import decimal
import re
from decimal import Decimal
from fractions import Fraction
from itertools import product

import pytest
from arithmetic.arb_truth import ball, of_end, precise_arb  # noqa: F401
from flint import arb
from hypothesis import given
from hypothesis import strategies as st
from mpmath import libmp

from exp4_exact import Enclosure, InputError
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import ANY_REAL, UNKNOWN
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.writing.decimals import as_json, checked_digits, is_tight, is_tower, written

EXACT = Exact(200)
INF = float("inf")
HUGE = EXACT.exp(Fraction(10**12))
TINY = EXACT.reciprocal(HUGE)
some_digits = st.integers(1, 40)


@st.composite
def enclosures(draw):
    exponent = draw(st.integers(-300, 100) | st.integers(-30_000, 30_000) | st.integers(-(2**31), 2**31))
    low = draw(st.integers(-(2**150), 2**150))
    high = low + draw(st.integers(0, 2 ** draw(st.integers(0, 152))))
    return Enclosure(libmp.from_man_exp(low, exponent), libmp.from_man_exp(high, exponent))


def read(text):
    """Arb's value of a decimal, without expanding its exponent."""
    if "inf" in text:
        return arb(float(text))
    sign, digits, exponent = Decimal(text).as_tuple()
    return (-1) ** sign * int("".join(map(str, digits))) * arb(10) ** exponent


def is_between(lo, value, hi):
    return not read(lo) > of_end(value.low) and not read(hi) < of_end(value.high)


@given(enclosures(), some_digits)
def test_written_digits_are_correctly_rounded_for_every_number_enclosed(value, digits):
    text = written(value, digits)
    if interval := re.fullmatch(r"\[(.*), (.*)\]", text):
        assert is_between(interval[1], value, interval[2])
    elif bound := re.fullmatch(r"positive, < (.*)|negative, > (.*)", text):
        assert is_between(bound[2] or "0", value, bound[1] or "0")
    else:
        shown = Decimal(text).as_tuple()
        assert len(shown.digits) <= digits
        for end in (value.low, value.high):
            assert not abs(of_end(end) - read(text)) > arb(10) ** shown.exponent / 2


@given(enclosures(), some_digits)
def test_json_ends_contain_the_enclosure_and_keep_its_tightness(value, digits):
    ends = as_json(value, digits)
    assert is_between(ends["lo"], value, ends["hi"])
    if is_tight(value, digits) and "inf" not in ends["lo"] + ends["hi"]:
        lo, hi = read(ends["lo"]), read(ends["hi"])
        assert hi - lo < arb(10) ** -digits * arb(1).max(abs(lo).min(abs(hi)))


@pytest.mark.parametrize("relative", [False, True])
@pytest.mark.parametrize("digits", [1, 3, 9, 28])
def test_tight_means_tight(digits, relative):
    starts = [Fraction(text) for text in ("0", "1e-40", "0.001", "0.99", "1", "3", "1023.9", "1024")]
    widths = [Fraction(2) ** power * share for power in range(-110, 12) for share in (1, Fraction(99, 100))]
    for start, width, side in product(starts, widths, (1, -1)):
        lo, hi = side * start - width / 2, side * start + width / 2
        size = min(abs(lo), abs(hi)) if lo * hi > 0 else 0
        allowed = (size if relative else max(size, 1)) / Fraction(10) ** digits
        tight = is_tight(Exact(300).hull(lo, hi), digits, relative=relative)
        assert width < allowed / 8 if tight else width > allowed / 100


def test_a_point_is_tight_even_at_zero():
    assert is_tight(Enclosure.of_floats(0, 0), 30, relative=True)


def test_digits_have_a_range():
    assert [checked_digits(digits) for digits in (1, 2000)] == [1, 2000]
    for digits in (0, 2001):
        with pytest.raises(InputError, match="from 1 to 2,000"):
            checked_digits(digits)


@given(st.fractions() | st.fractions(-1, 1, max_denominator=10**30), some_digits)
def test_a_fraction_is_given_exactly_and_enclosed(value, digits):
    ends = as_json(value, digits)
    assert Fraction(ends["lo"]) <= value == Fraction(ends["exact"]) <= Fraction(ends["hi"])
    text = written(value, digits)
    assert Fraction(text) == value or abs(Fraction(text) - value) <= Fraction(10) ** Decimal(text).as_tuple()[2] / 2


@pytest.mark.parametrize("power", [-4000, -1600, 1600, 4000])
@pytest.mark.parametrize("side", [1, -1])
def test_an_end_a_hair_from_a_power_of_ten_is_rounded_away_from_it(power, side):
    for hair in (Fraction(1, 10**50), Fraction(-1, 10**50)):
        x = side * (1 + hair) * Fraction(10) ** power
        ends = as_json(EXACT.enclose(x))
        assert read(ends["lo"]) < ball(x) < read(ends["hi"])


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Fraction(7, 16), "7/16"),
        (Fraction(2, 3) + Fraction(1, 10**20), "0.6666666667"),
        (EXACT.exp(Fraction(1)), "2.718281828"),
        (EXACT.exp(Fraction(-(10**6))), "3.296831478e-434295"),
        (EXACT.sub(Fraction(1), TINY), "1.000000000"),
        (Enclosure.of_floats(1.23451, 1.23459), "1.235"),
        (Enclosure.of_floats(1.23449, 1.23451), "1.2345"),
        (Enclosure.of_floats(1.231, 1.239), "[1.231, 1.240]"),
        (Enclosure.of_floats(1.2311, 1.2329), "1.23"),
        (Enclosure.of_floats(1 / 3, 2 / 3), "[0.3333, 0.6667]"),
        (Enclosure.of_floats(0, 0), "[0, 0]"),
        (Enclosure.of_floats(0, 0.002), "[0, 0.002001]"),
        (Enclosure.of_floats(0, 0.002, signs.POSITIVE), "positive, ≤ 0.002001"),
        (Enclosure.of_floats(-0.002, 0, signs.NEGATIVE), "negative, ≥ -0.002001"),
        (TINY, "positive, < 1e-999999999"),
        (EXACT.neg(TINY), "negative, > -1e-999999999"),
        (HUGE, "finite, ≥ 1e1000000000"),
        (EXACT.neg(HUGE), "finite, ≤ -1e1000000000"),
        (Enclosure.of_floats(0, INF), "finite, ≥ 0"),
        (Enclosure.of_floats(-INF, 0), "finite, ≤ 0"),
        (Enclosure.of_floats(0, INF, signs.POSITIVE), "> 0"),
        (Enclosure.of_floats(-INF, 0, signs.NEGATIVE), "< 0"),
        (ANY_REAL, "finite"),
        (UNKNOWN, "perhaps undefined"),
        (EXACT.log(Fraction(0)), "undefined"),
    ],
)
def test_written(value, text):
    assert written(value) == text
    with decimal.localcontext(prec=2, rounding=decimal.ROUND_UP):
        assert written(value) == text


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Fraction(7, 16), {"lo": "0.4375", "hi": "0.4375", "exact": "7/16"}),
        (Fraction(-11), {"lo": "-11", "hi": "-11", "exact": "-11"}),
        (TINY, {"lo": "0", "hi": "1e-9999", "sign": "positive"}),
        (EXACT.neg(TINY), {"lo": "-1e-9999", "hi": "0", "sign": "negative"}),
        (HUGE, {"lo": "1e9999", "hi": "inf"}),
        (EXACT.neg(HUGE), {"lo": "-inf", "hi": "-1e9999"}),
        (Enclosure.of_floats(0, 1), {"lo": "0", "hi": "1"}),
        (Enclosure.of_floats(1, 2, signs.ANYTHING), {"lo": "-inf", "hi": "inf", "sign": "perhaps undefined"}),
    ],
)
def test_json(value, expected):
    assert as_json(value) == expected


@pytest.mark.parametrize("exponent", [2**32 - 2, 2**32 + 2, -(2**32) - 2, 2 - 2**32])
def test_the_bounds_given_for_a_tower_are_true_where_towers_begin(exponent):
    value = Enclosure(end := libmp.from_man_exp(1, exponent), end)
    assert is_tower(value) == is_tower(EXACT.neg(value)) == (abs(exponent) > 2**32)
    bound = read(written(value).split()[-1]) / of_end(end)
    assert bound < 1 if exponent > 2**32 else bound > 1 if exponent < -(2**32) else abs(bound - 1) < 1e-9


def test_what_is_unbounded_or_perhaps_undefined_is_neither_tight_nor_a_tower():
    wide = [EXACT.hull(x, Fraction(1)) for x in (TINY, HUGE)]
    for value in (ANY_REAL, Enclosure.of_floats(1, 1, signs.ANYTHING), Enclosure.of_floats(-INF, 0), *wide):
        assert not is_tight(value, 1)
        assert not is_tower(value)
    assert is_tight(Fraction(1, 3), 2000)
