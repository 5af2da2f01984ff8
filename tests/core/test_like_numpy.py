"""Whatever numbers, vectors and matrices accept must mean what it means on NumPy's arrays of fractions."""

import random
from collections import Counter
from fractions import Fraction
from functools import reduce

import numpy as np
import pytest

from exp4_exact import InputError, Matrix, Number, Vector, dot, indicator, maximum, minimum, number, where
from exp4_exact.user_code import blamed_on_user

fractions = np.vectorize(lambda x: Fraction(str(x)), otypes=[object])


def exact(value):
    return fractions(np.array(value, dtype=object))[()]


def extreme(function):
    def of(*values, axis=None):
        return function.reduce(values[0], axis=axis) if len(values) == 1 else reduce(function, values)

    return of


OURS = {"dot": dot, "where": where, "indicator": indicator, "maximum": maximum, "minimum": minimum, "np": np}
NUMPYS = {"dot": np.dot, "where": np.where, "indicator": lambda c: np.where(c, Fraction(1), Fraction(0)), "np": np}
NUMPYS |= {"maximum": extreme(np.maximum), "minimum": extreme(np.minimum)}

# A square matrix hides a row that is taken for a column; the others have shapes that fit only one way.
GIVEN = [
    number("2/3"),
    number(-2),
    number(0),
    Vector(["1/2", -3, 2]),
    Vector([1, 0, -2]),
    Vector(["5/7", 2]),
    Vector([3]),
    Matrix([[1, 2, "1/3"], [-1, "3/4", 5]]),
    Matrix([[2, -1], [0, 3]]),
    Matrix([[1, "2/5", 3], [4, -5, 6], ["7/2", 8, -1]]),
    Matrix([[2], [-1], ["1/2"]]),
    Matrix([[1, -2, 2]]),
]
FOREIGN = [0, 2, -1, 0.5, Fraction(-3, 7), np.int64(3), np.uint8(2), np.int8(-2), np.float64(0.25), np.float32(1.5)]
FOREIGN += [np.array(2), [1, -2, 3], (2, "1/3"), np.array([2, 0, -1]), np.array([0.5, 2]), exact(["1/3", 1, -1])]
FOREIGN += [np.array([[1, 2], [3, -4]]), [[1, 0, 2], [2, -1, 1]], np.array([[1], [2]]), np.array([[1, 2, -3]])]
INDICES = ["0", "1", "-1", "-2", "2", "5", "np.int64(1)", "np.int8(-1)", "np.array(1)", ":", ":", "1:", ":-1", "::-1"]
INDICES += ["::2", "2:1", "np.int64(1):", "[0, 1]", "np.array([1, 0])", "True", "None", "...", "(0, 1)", "1.0"]

FORMS = {
    "operator": ["{a} {op} {b}", "{a} {op} {foreign}", "{foreign} {op} {a}"],
    "power": ["{a} ** {b}", "{a} ** {foreign}", "{foreign} ** {a}"],
    "sign": ["-{a}", "+{a}", "abs({a})"],
    "index": ["{a}[{i}]", "{a}[{i}, {j}]", "{a}[{i}][{j}]", "{a}[{i},]", "{a}.T"],
    "sum": ["{a}.sum()", "{a}.sum(axis={axis})", "{a}.sum({axis})", "sum({a})"],
    "product": [
        "{a} @ {b}",
        "{a} @ {foreign}",
        "{foreign} @ {a}",
        "dot({a}, {b})",
        "dot({foreign}, {a})",
        "{a}.dot({b})",
    ],
    "extreme": [
        "{extreme}({a})",
        "{extreme}({a}, axis={axis})",
        "{extreme}({a}, {b})",
        "{extreme}({foreign}, {a}, {b})",
    ],
    "choice": [
        "where({a} {relation} {b}, {c}, {foreign})",
        "where({foreign} {relation} {a}, {b}, {c})",
        "indicator(({a} {relation} {b}) {logic} ({c} > 0))",
        "indicator(np.True_ {logic} ({a} {relation} {foreign}))",
        "indicator(({a} {relation} {b})[{i}])",
    ],
}
WORDS = {"op": "+-*/", "i": INDICES, "j": INDICES, "axis": [0, 1, -1, -2, 2, None], "extreme": ["maximum", "minimum"]}
WORDS |= {"relation": ["<", "<=", "==", "!=", ">=", ">"], "logic": "&|"}


def as_fractions(ours):
    """None stands for an entry that is undefined or irrational."""
    if isinstance(ours, Number):
        return ours.rational
    assert isinstance(ours, Vector | Matrix), ours
    return np.array([as_fractions(entry) for entry in ours], dtype=object)


def compared(text, operands, foreign):
    """Our value if NumPy has the same one, and None if we refuse the expression or it has no rational value."""
    try:
        with blamed_on_user("the expression"):
            ours = eval(text, OURS | operands | {"foreign": foreign})
    except InputError:
        return None
    arrays = {name: as_fractions(operand) for name, operand in operands.items()}
    context = f"{text} with {arrays}, foreign = {foreign!r}"
    try:
        theirs = np.array(eval(text, NUMPYS | arrays | {"foreign": exact(foreign)}), dtype=object)
    except ZeroDivisionError:
        return None
    except Exception as error:
        pytest.fail(f"{context}: accepted, and NumPy says {error!r}")
    found = np.array(as_fractions(ours), dtype=object)
    assert found.shape == theirs.shape, context
    if any(isinstance(entry, float | complex) for entry in theirs.flat):  # A root, which NumPy rounds.
        pairs = zip(found.flat, theirs.flat, strict=True)
        assert all(x is None or complex(y) == pytest.approx(float(x)) for x, y in pairs), context
        return None
    assert found.tolist() == theirs.tolist(), context
    return ours


def is_small(ours):
    return all(abs(x.numerator) < 50 and x.denominator < 50 for x in np.array(as_fractions(ours), dtype=object).flat)


def agreements(seeds):
    """Each expression is built on the values of those before it."""
    counts = Counter()
    for rng in map(random.Random, seeds):
        pool = list(GIVEN)
        for _ in range(40):
            kind = rng.choice(list(FORMS))
            words = {name: rng.choice(choices) for name, choices in WORDS.items()}
            text = rng.choice(FORMS[kind]).format(a="a", b="b", c="c", foreign="foreign", **words)
            if (ours := compared(text, {name: rng.choice(pool) for name in "abc"}, rng.choice(FOREIGN))) is not None:
                counts[kind] += 1
                pool += [ours] * is_small(ours)
    return counts


def test_random_expressions_agree_with_numpy_or_are_refused():
    counts = agreements(range(200))
    assert min(counts[kind] for kind in FORMS) > 100, counts


def test_the_comparison_can_fail(monkeypatch):
    monkeypatch.setattr(Matrix, "__getitem__", lambda matrix, index: matrix.columns[index[0]])
    with pytest.raises(AssertionError):
        compared("a[0, :]", {"a": Matrix([[2, -1], [0, 3]])}, 0)
