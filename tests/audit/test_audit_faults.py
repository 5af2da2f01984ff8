"""Each planted fault is caught in a log, and named, at the right round."""

import float_bandits as bandits
import numpy as np
import pytest
from float_bandits import Bandit, DoubledFrom, first_difference, logged, made, stated

from exp4_exact import Exp4
from proofs_numeric.audit import audit_log

VOTERS = [[1, 0], [1, 0], [0, 1]]
ONE_SIDED = {"advice": "exp3", "k": 2, "rewards": lambda t: (1, 0)}
RARE = {
    "advice": [[1 - 1e-5, 1e-5], [1 - 4e-5, 4e-5]],
    "actions": lambda t, P: int(t == 7),
    "rewards": lambda t: (0.5, 0.999),
}
REVERSAL = {
    "advice": "exp3",
    "k": 2,
    "actions": lambda t, P: int(t <= 3),
    "rewards": lambda t: (0, 0.975 if t == 3 else 0),
}


def fault(records, algorithm, **options):
    report = audit_log(records, algorithm, **options)
    assert report.verdict == "inconsistent"
    return report.first_fault.kind, report.first_fault.round


@pytest.mark.parametrize(
    ("kind", "name", "setting"),
    [
        (bandits.SampledExpertsPropensity, "wrong propensity", {"advice": VOTERS, "rewards": lambda t: (0.75, 1)}),
        (bandits.ExpertsWeightAsPropensity, "wrong propensity", {}),
        (bandits.GammaTimesK, "not a distribution", {}),
        (bandits.FloorForOne, "not a distribution", {}),
        (bandits.AddsExponential, "wrong update", {}),
        (bandits.FlippedSign, "reversed sign", {}),
        (bandits.SwapsLossAndReward, "wrong update", {}),
        (DoubledFrom, "wrong update", {}),
        (bandits.ClippedP, "hidden floor", RARE),
        (bandits.ClippedPUnnormalised, "hidden floor", RARE),
        (bandits.ClippedDivisor, "hidden floor", RARE),
        (bandits.PaddedDivisor, "hidden floor", {}),
    ],
)
def test_a_fault_is_named_where_it_first_differs_from_its_corrected_twin(kind, name, setting):
    records = logged(kind, 60, **setting)
    corrected = made(variant=kind.variant, gamma=kind.gamma)
    twin = logged(corrected, 60, **setting | {"actions": lambda t, P: records[t - 1]["action"]})
    assert fault(records, stated(kind)) == (name, first_difference(records, twin))
    assert audit_log(twin, stated(kind)).verdict == "consistent"


@pytest.mark.parametrize("kind", [bandits.RawWeights, bandits.NoShift])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_overflow(kind, dtype):
    records = logged(made(kind, dtype=dtype), 3200, **ONE_SIDED)
    first = next(t for t, record in enumerate(records, 1) if not abs(sum(record["p"]) - 1) < 1e-3)
    assert fault(records, stated(kind)) == ("overflow", first)


def test_a_lost_weight_is_a_fault_only_once_it_should_be_back():
    twin, records = (logged(made(bandits.LostWeight, style=style), 800, **REVERSAL) for style in ("log", "normalised"))
    due = next(t for t, record in enumerate(twin, 1) if t > 4 and record["p"][1] > 1e-290)
    assert twin[4]["p"][1] == records[4]["p"][1] == 0
    kind, found = fault(records, Exp4(1), digits=17)
    assert kind == "lost weight"
    assert due - 25 < found <= due
    assert fault(records, Exp4(1))[0] == "lost weight"
    assert audit_log(records[: due - 25], Exp4(1), digits=17).verdict == "consistent"
    assert audit_log(twin, Exp4(1), digits=17).verdict == "consistent"


def test_a_weight_that_sticks_at_the_smallest_float_under_mixing_is_lost_and_is_no_floor():
    kind = made(variant="auer", gamma=0.1, eta=0.3, style="normalised", dtype=np.float32)
    records = logged(kind, 450, k=2, advice="exp3", actions=lambda t, P: int(t > 400), rewards=lambda t: (1, 1))
    assert fault(records, stated(kind))[0] == "lost weight"


def test_nan_in_the_first_round():
    finding = audit_log([{"action": 0, "reward": 1, "p": [np.nan, np.nan]}]).first_fault
    assert finding.evidence.startswith("p[0] is logged as nan, and should be 0.5")


def test_zero_over_zero():
    records = logged(bandits.ZeroOverZero, 5, advice=[[1, 0], [1, 0]])
    assert fault(records, Exp4(0.1)) == ("zero over zero", 2)


def test_a_padded_divisor_needs_full_precision_or_a_rare_action():
    assert audit_log(logged(bandits.PaddedDivisor, 60, decimals=6), Exp4(0.1)).verdict == "consistent"
    rare = RARE | {"advice": [[1 - 1e-7, 1e-7], [1 - 3e-7, 3e-7]], "rewards": lambda t: (0.5, 0.5)}
    records = logged(made(bandits.PaddedDivisor, dtype=np.float32), 60, fields=("p", "q"), **rare)
    assert fault(records, Exp4(0.1)) == ("hidden floor", 8)


@pytest.mark.parametrize("kind", [bandits.PlaysArgmax, bandits.DrawsAfresh])
@pytest.mark.parametrize("field", ["p", "propensity"])
def test_a_wrong_sampler(kind, field):
    name, found = fault(logged(kind, 2000, advice="exp3", rewards=lambda t: (1, 1, 1), fields=(field,)), Exp4(0.1))
    assert name == "wrong sampler"
    assert found < (50 if kind is bandits.PlaysArgmax else 1500)


def test_an_impossible_action_is_a_wrong_draw():
    records = logged(Bandit, 5, advice=[[1, 0], [1, 0]])
    records[3] |= {"action": 1, "reward": 1}
    assert fault(records, Exp4(0.1), digits=17) == ("wrong sampler", 4)


@pytest.mark.parametrize("decimals", [None, 6])
def test_an_eta_that_is_a_thousandth_off(decimals):
    report = audit_log(logged(made(eta=0.1001), 300, decimals=decimals), Exp4(0.1))
    assert (report.first_fault.kind, report.first_fault.round) == ("wrong update", 2)
    assert "0.1001" in report.matches_instead.eta


def test_a_float32_update_that_goes_wrong_late():
    kind = made(DoubledFrom, start=50_001, eta=0.003, dtype=np.float32)
    name, found = fault(logged(kind, 50_100), stated(kind))
    assert name == "wrong update"
    assert 50_002 <= found <= 50_010


def test_many_experts_in_float32_stay_in_focus():
    kind = made(DoubledFrom, start=4_001, eta=0.05, dtype=np.float32)
    assert 4_002 <= fault(logged(kind, 4_100, k=4, M=10), stated(kind))[1] <= 4_010


def test_a_fault_is_found_and_named_when_eta_is_fitted():
    assert fault(logged(made(DoubledFrom, start=40), 100), Exp4()) == ("wrong update", 41)
    assert fault(logged(bandits.SampledExpertsPropensity, 100), Exp4())[0] == "wrong propensity"


@pytest.mark.parametrize(
    "settings",
    [
        {"variant": "ix", "gamma": 0.05},
        {"variant": "auer", "gamma": 0.2, "eta": 0.04},
        {"variant": "exp4p", "gamma": 0.2, "eta": 0.04},
    ],
    ids=lambda settings: settings["variant"],
)
def test_another_variant_is_recognised_with_its_parameters(settings):
    kind = made(**settings)
    report = audit_log(logged(kind, 200), Exp4(kind.eta))
    instead = report.matches_instead
    assert (report.first_fault.kind, instead.variant) == ("other variant", kind.variant)
    assert str(kind.eta) in instead.eta
    assert str(kind.gamma) in instead.gamma


def test_a_propensity_that_is_not_the_logged_one_is_a_fault():
    records = logged(Bandit, 20, fields=("p", "propensity"))
    assert audit_log(records, Exp4(0.1)).verdict == "consistent"
    records[10]["propensity"] /= 2
    assert fault(records, Exp4(0.1)) == ("wrong propensity", 11)


def test_the_finding_has_the_logged_and_the_exact_value():
    records = logged(Bandit, 20)
    truth = records[9]["p"]
    records[9]["p"] = [truth[0] + 1e-9, truth[1] - 0.5e-9, truth[2] - 0.5e-9]
    finding = audit_log(records, Exp4(0.1)).first_fault
    entry = int(finding.entry[2])
    assert (finding.round, finding.logged) == (10, records[9]["p"][entry])
    assert finding.exact[0] <= truth[entry] <= finding.exact[1] < finding.exact[0] + 1e-11
