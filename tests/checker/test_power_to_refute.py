"""The checks can fail: planted algorithms and planted bounds are refuted, with witnesses that replay."""

from fractions import Fraction

import pytest
from made_instances import IDENTITY

from exp4_exact import Exp4, Instance, dot, lecture, maximum
from proofs_numeric import GALLERY, LEMMAS, check
from proofs_numeric.gallery import CONTROL

LOSING = Instance([[1, 0]] * 6, IDENTITY, eta=1)

WRONG_ALGORITHMS = {
    "reward estimator": (
        Exp4(estimator=lambda r: r.played * r.X / r.propensity),
        Instance([[1, 1]] * 2, IDENTITY, eta=1),
        {"well-defined", "potential"},
    ),
    "biased denominator": (
        Exp4(estimator=lambda r: 1 - r.played * (1 - r.X) / (r.propensity + "1/10")),
        lecture(),
        {"unbiased"},
    ),
    "squared denominator": (
        Exp4(estimator=lambda r: 1 - r.played * (1 - r.X) / r.propensity**2),
        Instance([[0, 0]] * 2, IDENTITY),
        {"unbiased", "second-moment"},
    ),
    "flipped sign": (
        Exp4(estimator=lambda r: 1 + r.played * (1 - r.X) / r.propensity),
        Instance([[1, 0]] * 12, IDENTITY),
        {"well-defined", "unbiased", "regret-bound"},
    ),
    "mixture that does not sum to 1": (Exp4(mixing=lambda r: "0.9" * r.vote + "0.1"), LOSING, {"well-defined"}),
    "update that does not normalise": (Exp4(normalise=lambda weights: weights / 2), LOSING, {"well-defined"}),
}


@pytest.mark.parametrize(("algorithm", "instance", "refuted"), WRONG_ALGORITHMS.values(), ids=WRONG_ALGORITHMS)
def test_a_wrong_algorithm_is_refuted(algorithm, instance, refuted):
    report = check(instance, algorithm=algorithm)
    assert report.verdict == "fails"
    assert {name for name, result in report.claims.items() if result.verdict == "fails"} >= refuted


def test_each_lemma_is_refuted_by_some_wrong_algorithm():
    assert set().union(*(refuted for *_, refuted in WRONG_ALGORITHMS.values())) == {lemma.name for lemma in LEMMAS}


@pytest.mark.parametrize("name", ["mixture that does not sum to 1", "update that does not normalise"])
def test_nothing_holds_where_p_is_no_distribution(name):
    algorithm, instance, _ = WRONG_ALGORITHMS[name]
    for lemma in LEMMAS:
        (result,) = check(instance, lemma, algorithm=algorithm).claims.values()
        assert result.verdict == "fails" or "ΣP = 1" in result.reason


def test_failing_witnesses_replay_in_a_run():
    algorithm, short = WRONG_ALGORITHMS["flipped sign"][0], Instance([[0, 0]] * 2, IDENTITY, eta=1)
    claims = check(short, algorithm=algorithm).claims

    witness = claims["potential"].witness
    rounds = algorithm.run(short, actions=witness.path).rounds
    averages = [sum(float(q) * float(x) for q, x in zip(r.Q, r.X_tilde, strict=True)) for r in rounds]
    gain = sum(float(r.X_tilde[witness.indices["m"]]) for r in rounds) - sum(averages)
    assert gain == pytest.approx(float(witness.lhs))
    assert gain > float(witness.rhs)

    witness = claims["well-defined"].witness
    last = algorithm.run(Instance(short.rewards[: witness.round], IDENTITY, eta=1), actions=witness.path).rounds[-1]
    assert 1 - max(map(float, last.X_hat)) == pytest.approx(float(witness.lhs))
    assert float(witness.lhs) < 0


GALLERY_VALUES = {
    "potential-reward-estimator": ((0, 1), {"m": 1}, "6.389056", "4.887675"),
    "unbiased-ix": ((), {"m": 1}, "1/2", "0"),
    "second-moment-k-minus-1": ((), {}, "2", "1"),
    "second-moment-pathwise": ((0,), {}, "3", "2"),
    "unbiased-every-action": ((), {"i": 1}, "1", "0"),
    "potential-without-log": ((1,), {"m": 0}, "1", "1/2"),
    "potential-first-order": ((1,), {"m": 0}, "1", "0.693147"),
    "potential-quarter": ((1, 1, 1), {"m": 0}, "5/2", "2.482589"),
    "potential-quarter-binary": ((1, 1, 1, 1), {"m": 0}, "4", "3.958473"),
    "regret-any-rate": ((), {}, "7.408670", "7.258043"),
    "regret-swapped": ((), {}, "62.730074", "60.697085"),
}


@pytest.mark.parametrize("name", GALLERY)
def test_the_gallery_is_refuted_with_the_reference_values(name):
    exhibit, (path, indices, lhs, rhs) = GALLERY[name], GALLERY_VALUES[name]
    result = check(exhibit.instance, exhibit.claim, algorithm=exhibit.algorithm).claims[name]
    assert result.verdict == "fails"
    assert (result.witness.path, result.witness.indices) == (path, indices)
    assert float(result.witness.lhs) == pytest.approx(float(Fraction(lhs)), abs=1e-6)
    assert float(result.witness.rhs) == pytest.approx(float(Fraction(rhs)), abs=1e-6)


def test_the_control_is_not_refuted():
    for instance in (CONTROL.instance, lecture(), Instance([[1, 1]] * 8, IDENTITY, eta=1)):
        assert check(instance, CONTROL.claim, algorithm=CONTROL.algorithm.with_parameters(eta=1)).verdict == "holds"


def test_a_mixing_that_starves_an_action_is_biased():
    def clipped(r):
        kept = maximum(r.vote - "0.3", 0)
        return kept / dot(kept, [1, 1])

    report = check(LOSING, algorithm=Exp4(mixing=clipped))
    assert [report.claims[name].verdict for name in ("well-defined", "unbiased")] == ["fails"] * 2
