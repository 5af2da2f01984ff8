"""The first seeds of the sweep. `python tests/soundness/sweep.py` runs it in full."""

from collections import Counter
from fractions import Fraction

import pytest
from brute_force import Value, sqrt
from trials import agrees, claim_trial, lemmas_trial

from exp4_exact import Enclosure
from exp4_exact.arithmetic.enclosure import UNKNOWN


def test_the_lemmas_agree_with_a_plain_walk():
    counts = sum(map(lemmas_trial, range(120)), Counter())
    assert counts["finite comparisons"] > 0.95 * counts["comparisons"]
    assert sum(count for name, count in counts.items() if name.startswith("wide")) <= 1


def test_random_claims_agree_with_brute_force():
    counts = sum(map(claim_trial, range(300)), Counter())
    assert min(counts["true, holds"], counts["false, fails"]) > 80
    assert counts["undefined, undecided"] > 10
    assert counts["true, undecided"] == counts["false, undecided"] == 0


@pytest.mark.parametrize("truth", [Value("1/3"), sqrt(2), Value(None)], ids=repr)
def test_the_comparison_can_fail(truth):
    assert agrees(UNKNOWN, truth)
    assert not any(
        agrees(ours, truth) for ours in (Fraction(1), Enclosure.of_floats(2, 3), Enclosure.of_floats(0, 0.3))
    )
