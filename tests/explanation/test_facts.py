import pytest
from sympy import Eq, Ge, Gt, Le, Rational, Symbol, exp, log

from proofs_numeric.explanation.calculus_facts import establishes, facts

z = Symbol("z")
UP, DOWN = (lambda s: s), (lambda s: -s)
ABOVE_MINUS_1 = [lambda s: exp(s) - 1, lambda s: exp(-s) - 1]
HAIR = Rational(1, 10**100)


def test_each_fact_is_established_and_its_false_version_rejected():
    assert [(fact.is_established, fact.rejects_false_version) for fact in facts()] == [(True, True)] * 5


@pytest.mark.parametrize(
    ("relation", "covers"),
    [
        (Le(exp(z), 1 + z + z**2 / 2), [DOWN, UP]),
        (Le(exp(z), 1 + z + z**2 / 2 - HAIR), [DOWN]),
        (Le(exp(z), 1 + z + (1 - HAIR) * z**2 / 2), [DOWN]),
        (Le(log(1 + z), (1 - HAIR) * z), ABOVE_MINUS_1),
        (Le(log(1 + z), (1 + HAIR) * z), ABOVE_MINUS_1),
        (Gt(exp(z), 1 + z), [UP]),  # They are equal at 0.
        (Eq(exp(-z), (1 + HAIR) / exp(z), evaluate=False), [UP]),
        (Ge(1 / (1 - z), 0), [UP]),  # It starts at 1 and only ever rises, but has a pole.
    ],
)
def test_the_check_rejects_what_is_false(relation, covers):
    assert not establishes(relation, z, covers)


def test_the_check_is_not_special_to_the_five_facts():
    assert establishes(Ge(exp(z), 1 + z), z, [UP, DOWN])
    assert establishes(Ge(exp(z), 1 + z + z**2 / 2), z, [UP])
