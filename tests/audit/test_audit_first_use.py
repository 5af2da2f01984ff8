"""What people's own code and logs look like at first, and the slips that they make."""

from functools import partial

import float_bandits as bandits
import numpy as np
import pandas as pd
import pytest
from float_bandits import Bandit, DoubledFrom, first_difference, logged, made, stated

from exp4_exact import Exp4, InputError
from proofs_numeric.audit import audit_live, audit_log

ETA = Exp4(0.1)


class Mixed(Bandit):
    """Keeps float32 weights, and computes P in float64 so that NumPy's `choice` accepts it."""

    dtype = np.float32

    def mixed(self, vote):
        return vote.astype(float) / vote.astype(float).sum()


@pytest.mark.parametrize("decimals", [10, 12, 15])
@pytest.mark.parametrize("algorithm", [ETA, Exp4()])
def test_float32_is_recognised_at_any_number_of_digits(decimals, algorithm, tmp_path):
    frame = pd.DataFrame(logged(made(dtype=np.float32), 40))
    frame.to_json(path := tmp_path / "log.jsonl", orient="records", lines=True, double_precision=decimals)
    report = audit_log(path, algorithm)
    assert (report.verdict, report.dtype) == ("consistent", "float32")
    assert audit_log(logged(Bandit, 40, decimals=decimals), algorithm).dtype == "float64"


@pytest.mark.parametrize("algorithm", [ETA, Exp4()])
def test_mixed_precision_is_no_fault_and_no_pass_until_the_dtype_is_stated(algorithm):
    records = logged(Mixed, 40)
    report = audit_log(records, algorithm)
    assert (report.verdict, "state the dtype" in report.doubt) == ("undecided", True)
    assert audit_log(records, algorithm, dtype="float32").verdict == "consistent"
    assert audit_log(records, algorithm, dtype="float64").verdict == "inconsistent"


def test_mixed_precision_does_not_hide_the_round_of_a_real_fault():
    kind = made(DoubledFrom, start=30, dtype=np.float32, mixed=Mixed.mixed)
    assert audit_log(logged(kind, 60), ETA).first_fault.round == 31


def test_an_epsilon_in_the_normaliser_is_not_taken_for_mixed_precision():
    fault = audit_log(logged(made(mixed=lambda self, vote: vote / (1 + 1e-8 * self.Q.max())), 40), ETA).first_fault
    assert (fault.kind, fault.round) == ("not a distribution", 1)


def test_a_tiny_epsilon_is_not_taken_for_another_eta():
    report = audit_live(made(divisor=lambda self, action: self.P[action] + 1e-12), ETA, n=300)
    assert [finding.kind for finding in report.findings] == ["hidden floor"]


@pytest.mark.parametrize("audit", [partial(audit_log, logged(Mixed, 20)), partial(audit_live, Mixed, n=50)])
def test_arguments_as_people_give_them(audit):
    assert audit(ETA, dtype=np.float32).verdict == "consistent"
    with pytest.raises(InputError, match="expected float64 or float32"):
        audit(ETA, dtype="half")
    with pytest.raises(InputError, match="expected one such as Exp4"):
        audit("exp4")


def test_a_clip_is_named_from_propensities_alone():
    setting = {"advice": [[1 - 1e-5, 1e-5], [1 - 4e-5, 4e-5]], "actions": lambda t, P: 0, "fields": ("propensity",)}
    records, twin = (logged(kind, 40, **setting) for kind in (bandits.ClippedP, Bandit))
    fault = audit_log(records, ETA).first_fault
    assert (fault.kind, fault.round) == ("hidden floor", first_difference(records, twin, "propensity"))
    assert "raised to 0.001" in fault.evidence


def test_propensities_alone_show_k_even_if_the_first_is_vague_or_wrong():
    setting = {"advice": "exp3", "fields": ("propensity",)}
    report = audit_log(logged(made(eta=0.01), 500, k=70, decimals=3, **setting), Exp4(0.01))
    assert ("k = 70," in report.scope, report.findings) == (True, ())
    assert audit_log(logged(bandits.GammaTimesK, 40, **setting), stated(bandits.GammaTimesK)).first_fault.round == 1


@pytest.mark.parametrize(
    ("records", "algorithm", "said"),
    [
        (logged(bandits.SwapsLossAndReward, 40), ETA, "takes each reward for a loss"),
        (logged(bandits.SwapsLossAndReward, 40), Exp4(), "takes each reward for a loss"),
        (logged(made(eta=0.1000000123), 40), ETA, "η is 0.1000000123,"),
        (logged(Bandit, 20) + logged(Bandit, 20, seed=1), ETA, "a second run began here"),
        ([{name: r[name] for name in ("action", "reward", "p")} for r in logged(Bandit, 9)], ETA, "no advice is Exp3"),
    ],
)
def test_a_slip_in_logging_is_pointed_out(records, algorithm, said):
    assert said in audit_log(records, algorithm).first_fault.evidence


def test_a_frame_saved_by_columns_gets_the_cure(tmp_path):
    pd.DataFrame(logged(Bandit, 5)).to_json(tmp_path / "log.json")
    with pytest.raises(InputError, match="orient='records', lines=True"):
        audit_log(tmp_path / "log.json")


def test_exp4p_is_fitted_from_propensities_alone():
    records = logged(made(variant="exp4p", gamma=0.1), 50, k=2, M=5, fields=("propensity",))
    assert audit_log(records, Exp4(variant="exp4p")).held_against.startswith("exp4p, η = 0.100000, γ = 0.100000")


def test_attributes_are_not_taken_for_the_optional_methods():
    assert audit_live(made(weights=np.ones(2)), ETA, n=50).verdict == "consistent"


def test_an_overflow_late_in_the_horizon_is_found_live():
    assert audit_live(made(bandits.NoShift, eta=1), Exp4(1), n=900, k=2, M=2).first_fault.kind == "overflow"


def test_wide_bounds_are_not_reported_as_an_error():
    assert audit_live(Bandit, ETA, n=2000).worst.error < 1e-6


def test_a_python_file_is_not_read_as_a_log(cli):
    outcome = cli("audit", "mine.py")
    assert (outcome.code, "mine.py:MyExp4" in outcome.err) == (2, True)
