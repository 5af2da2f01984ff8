from decimal import Decimal
from fractions import Fraction

import pytest
from made_instances import EXPECTED, REFERENCE, dense, reference

from exp4_exact import Exp4, lecture
from proofs_numeric import check
from proofs_numeric.checker import float_walk

NAMES = ["well-defined", "unbiased", "second-moment", "potential", "regret-bound"]


def assert_encloses(real, expected, digits):
    """The reference is rounded to 45 digits, so it may be off by one unit in the last."""
    lo, hi, value = Fraction(real["lo"]), Fraction(real["hi"]), Fraction(expected)
    unit = Fraction(10) ** (Decimal(expected).adjusted() - 44)
    assert lo - unit <= value <= hi + unit
    assert hi - lo <= Fraction(1, 10**digits) * max(1, abs(value))


def assert_matches_reference(report, name, digits):
    expected = EXPECTED[name]
    assert {name: claim["verdict"] for name, claim in report["claims"].items()} == dict.fromkeys(NAMES, "holds")
    assert report["paths"] == int(expected["paths"])
    assert_encloses(report["regret"], expected["regret"], digits)
    assert_encloses(report["claims"]["potential"]["slack"], expected["potential_slack"], digits)
    if "second_moment_slack" in expected:
        assert_encloses(report["claims"]["second-moment"]["slack"], expected["second_moment_slack"], digits)
    assert report["claims"]["unbiased"]["slack"]["exact"] == "0"
    witness = report["claims"]["potential"]["witness"]
    at_witness = Fraction(witness["rhs"]["lo"]) - Fraction(witness["lhs"]["hi"])
    assert abs(at_witness - Fraction(expected["potential_slack"])) < Fraction(1, 10**digits) * max(1, at_witness)


@pytest.mark.parametrize("name", EXPECTED)
def test_every_claim_holds_with_the_reference_values(cli, name):
    outcome = cli("check", REFERENCE / f"{name}.json", "--json")
    assert outcome.code == 0
    assert_matches_reference(outcome.json, name, 9)


@pytest.mark.parametrize("name", ["lecture", "dense"])
def test_forty_digits(cli, name):
    assert_matches_reference(cli("check", REFERENCE / f"{name}.json", "--json", "--digits", 40).json, name, 40)


@pytest.mark.parametrize("name", ["lecture", "dense", "tiny-eta", "losing-arm"])
def test_exact_arithmetic_agrees_and_uses_no_batch(name, monkeypatch):
    batched = check(reference(name))
    monkeypatch.setattr(float_walk, "Batched", None)
    exact = check(reference(name), arithmetic="exact")
    assert_matches_reference(exact.to_json(), name, 9)
    assert exact.claims["potential"].witness.path == batched.claims["potential"].witness.path


def test_the_built_in_instance_is_the_reference_one():
    assert lecture() == reference("lecture")


def test_a_million_paths_need_no_exact_arithmetic():
    report = check(dense(20, 2, 2))
    assert report.verdict == "holds"
    assert report.paths == 2**20
    assert report.claims["potential"].means == report.claims["regret-bound"].means == ("float enclosures",)


def test_a_witness_replays_in_a_run():
    instance = reference("dense")
    witness = check(instance).claims["potential"].witness
    rounds, m = Exp4().run(instance, actions=witness.path).rounds, witness.indices["m"]
    averages = [sum(float(q) * float(x) for q, x in zip(r.Q, r.X_tilde, strict=True)) for r in rounds]
    assert sum(float(r.X_tilde[m]) for r in rounds) - sum(averages) == pytest.approx(float(witness.lhs), abs=1e-10)
