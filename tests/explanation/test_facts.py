from fractions import Fraction

import pytest

from proofs_numeric.explanation.calculus_facts import ALL, NEGATIVE, POSITIVE, establishes, facts

HAIR, HALF = Fraction(1, 10**100), Fraction(1, 2)


def test_each_fact_is_established_and_its_false_version_rejected():
    assert [(fact.is_established, fact.rejects_false_version) for fact in facts()] == [(True, True)] * 5


@pytest.mark.parametrize(
    ("statement", "sides"),
    [
        (lambda z, up, down: (z * z * HALF + z + 1 - up).is_nonnegative(), ALL),
        (lambda z, up, down: (z * z * HALF + z + 1 - HAIR - up).is_nonnegative(), NEGATIVE),
        (lambda z, up, down: (z * z * (HALF - HAIR) + z + 1 - up).is_nonnegative(), NEGATIVE),
        (lambda z, up, down: ((up - 1) * (1 - HAIR) - z).is_nonnegative(), ALL),
        (lambda z, up, down: ((up - 1) * (1 + HAIR) - z).is_nonnegative(), ALL),
        (lambda z, up, down: (up - 1 - z).is_positive(), POSITIVE),  # It is 0 at 0.
        (lambda z, up, down: (z * up).is_positive(), POSITIVE),
        (lambda z, up, down: (up * down - 1 - HAIR).is_zero(), POSITIVE),
    ],
)
def test_the_check_rejects_what_is_false(statement, sides):
    assert not establishes(statement, sides)


def test_the_check_is_not_special_to_the_five_facts():
    assert establishes(lambda z, up, down: (up - 1 - z - z * z * HALF).is_nonnegative(), POSITIVE)
    assert establishes(lambda z, up, down: (up + down - 2 - z * z).is_nonnegative())
