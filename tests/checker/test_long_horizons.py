from fractions import Fraction

import pytest
from made_instances import IDENTITY, dense

from exp4_exact import Instance
from exp4_exact.writing.decimals import is_tight
from proofs_numeric import GALLERY, check, enclose, history_claim, instance_claim, path_claim
from proofs_numeric.lemmas import potential

PER_HISTORY = ["well-defined", "unbiased", "second-moment"]


def test_too_many_paths_still_prove_the_per_history_lemmas(cli, tmp_path):
    dense(70, 4, 4).save(file := tmp_path / "long.json")
    outcome = cli("check", file, "--json")
    assert outcome.code == 3
    assert outcome.err.startswith("There are too many paths")
    assert outcome.json["paths"] == 4**70
    assert [outcome.json["claims"][name]["verdict"] for name in PER_HISTORY] == ["holds"] * 3
    assert outcome.json["claims"]["potential"]["verdict"] == "undecided"
    assert "--sample N" in outcome.json["claims"]["potential"]["reason"]


def test_an_unwalked_regret_is_wide_but_true():
    instance = dense(12, 2, 2)
    walked, unwalked = check(instance).regret, check(instance, max_paths=10).regret
    assert unwalked.lo < walked.lo < walked.hi < unwalked.hi


def test_a_sample_never_proves():
    result = check(dense(36, 2, 2, eta=1), potential, sample=500).claims["potential"]
    assert result.verdict == "undecided"
    assert "proves nothing" in result.reason


def test_a_sample_takes_no_verdict_away():
    assert check(dense(6, 2, 2, eta=1), sample=5).to_json() == check(dense(6, 2, 2, eta=1)).to_json()


def test_a_sample_is_not_suggested_for_what_it_cannot_refute():
    claims = check(dense(40, 2, 2), [potential, instance_claim(lambda g: g.regret <= 1, name="mean")]).claims
    assert ["--sample" in claims[name].reason for name in ("potential", "mean")] == [True, False]


def test_a_sample_refutes_on_an_extreme_path():
    instance, claim = Instance([["0.9", "0.1"]] * 60, IDENTITY, eta="1/50"), GALLERY["potential-first-order"].claim
    result = check(instance, claim, sample=1).claims[claim.name]
    assert result.verdict == "fails"
    assert float(result.witness.lhs) > float(result.witness.rhs)


def test_a_sample_finds_a_late_failure_and_is_seeded():
    late = history_claim(lambda h: h.Q[0] <= ("1/2" if int(h.t) == 250 else 1))
    first, again = (check(dense(250, 2, 2), late, sample=50, seed=3) for _ in range(2))
    assert first.verdict == "fails"
    assert first.to_json() == again.to_json()


def test_equal_enclosures_are_not_merged():
    third = Fraction(1, 3)
    instance = Instance([[third, third + Fraction(1, 10**30)]] * 3, [["1/2", "1/2"]] * 2)
    result = check(instance, path_claim(lambda p: p.sum(lambda r: r.X) <= 1, name="sum")).claims["sum"]
    assert result.verdict == "fails"
    assert result.slack == Fraction(-3, 10**30) or Fraction(-3, 10**30) in result.slack


def test_negligible_branches_are_cut_from_an_expectation():
    instance = Instance([[Fraction(99, 100) - Fraction(t, 1000), 0] for t in range(40)], IDENTITY, eta=500)
    (regret,) = enclose(lambda game: [game.regret], instance)
    assert is_tight(regret, 9)


@pytest.mark.parametrize("n", [5, 9])
def test_merging_changes_nothing(n):
    """A nudge of 1e-30 keeps every history apart, and moves no value that is shown."""
    merged = check(Instance([[1, "1/4"]] * n, [[1, 0], ["1/3", "2/3"]]))
    apart = check(Instance([[1 - Fraction(t + 1, 10**30), "1/4"] for t in range(n)], [[1, 0], ["1/3", "2/3"]]))
    assert float(merged.regret) == pytest.approx(float(apart.regret), abs=1e-11)
    for name in ("second-moment", "potential"):
        assert float(merged.claims[name].slack) == pytest.approx(float(apart.claims[name].slack), abs=1e-11)


def test_a_sum_that_depends_on_the_order_of_moves_is_not_merged_away():
    """Playing 1 first or last gives the same weights at the end, and different sums on the way."""
    instance = Instance([[1, 0]] * 4, IDENTITY, eta="1/10")
    claim = path_claim(lambda p: p.sum(lambda r: r.Q[0]) + 10 * (p.sum(lambda r: r.X) - 3) ** 2 >= 0, name="sum")
    assert check(instance, claim).claims["sum"].witness.path == (0, 0, 0, 1)
    claim = path_claim(lambda p: p.sum(lambda r: r.Q[0]) - 10 * (p.sum(lambda r: r.X) - 3) ** 2 <= 9, name="sum")
    assert check(instance, claim).claims["sum"].witness.path == (1, 0, 0, 0)
