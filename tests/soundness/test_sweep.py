"""The first seeds of the sweep. `python tests/soundness/sweep.py` runs it in full."""

from collections import Counter

import pytest
from trials import claim_trial, lemmas_trial


def test_the_lemmas_agree_with_a_plain_walk():
    counts = sum(map(lemmas_trial, range(100)), Counter())
    assert counts["finite comparisons"] > 0.95 * counts["comparisons"]
    assert sum(count for name, count in counts.items() if name.startswith("wide")) <= 1


def test_random_claims_about_random_learners_agree_with_the_second_opinion():
    counts = sum(map(claim_trial, range(150)), Counter())
    assert min(counts["true, holds"], counts["false, fails"]) > 40
    assert counts["confirmed"] > 120
    assert counts["undefined, undecided"] > 5
    assert counts["true, undecided"] == counts["false, undecided"] == 0
    for feature in ("prior", "share", "discount", "memory", "update", "mixing", "where", "fold"):
        assert counts[f"with {feature}"] > 10, feature


@pytest.mark.parametrize("seed", [413, 1684])
def test_an_expectation_to_which_native_code_adds_nothing_is_0(seed):
    counts = claim_trial(seed)
    assert counts["confirmed"] + counts["abstained"] == 1
