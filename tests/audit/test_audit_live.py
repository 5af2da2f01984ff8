"""Live audits, and the examples that use them."""

import json
import runpy
from pathlib import Path

import float_bandits as bandits
import numpy as np
import pytest
from float_bandits import Bandit, DoubledFrom, made, stated

from exp4_exact import Exp4, InputError
from proofs_numeric.audit import assert_matches, audit_live, audit_log, with_saved_logs

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("kind", "name", "latest"),
    [
        (made(bandits.RawWeights, dtype=np.float32), "overflow", 400),
        (bandits.NoShift, "overflow", 711),
        (bandits.LostWeight, "lost weight", 150),
        (bandits.ZeroOverZero, "zero over zero", 2),
        (bandits.SampledExpertsPropensity, "wrong propensity", 2),
        (bandits.ExpertsWeightAsPropensity, "wrong propensity", 2),
        (bandits.GammaTimesK, "not a distribution", 1),
        (bandits.FloorForOne, "not a distribution", 1),
        (bandits.AddsExponential, "wrong update", 2),
        (bandits.FlippedSign, "reversed sign", 2),
        (bandits.SwapsLossAndReward, "wrong update", 2),
        (DoubledFrom, "wrong update", 2),
        (made(DoubledFrom, start=1001, dtype=np.float32), "wrong update", 1003),
        (bandits.ClippedP, "hidden floor", 1),
        (bandits.ClippedDivisor, "hidden floor", 2),
        (bandits.PaddedDivisor, "hidden floor", 2),
        (made(bandits.PaddedDivisor, dtype=np.float32), "hidden floor", 24),
        (bandits.PlaysArgmax, "wrong sampler", 50),
        (bandits.DrawsAfresh, "wrong sampler", 1500),
    ],
)
def test_each_fault_is_named_and_its_saved_log_shows_it_again(kind, name, latest, tmp_path):
    report = with_saved_logs(
        audit_live(kind, stated(kind), n=max(latest + 10, 3000 * (name == "lost weight"), 50), k=3, M=2), tmp_path
    )
    (finding,) = report.findings
    assert finding.kind == name
    assert len(finding.reproduction.records) == finding.round <= latest
    again = audit_log(finding.reproduction.path, stated(kind), dtype=report.dtype, digits=17)
    assert again.first_fault.round == finding.round


@pytest.mark.parametrize(
    "settings",
    [
        {"eta": 1.0},
        {"style": "log", "dtype": np.float32},
        {"eta": "anytime", "style": "rewards"},
        {"variant": "ix", "gamma": 0.05, "dtype": np.float32},
        {"variant": "auer", "gamma": 0.5, "eta": 0.25, "style": "log"},
        {"variant": "exp4p", "gamma": 0.2, "eta": 0.03},
    ],
    ids=str,
)
def test_correct_code_passes(settings):
    assert assert_matches(made(**settings), stated(made(**settings)), n=600).verdict == "consistent"


def test_assert_matches_takes_the_variants_defaults_and_explains_a_failure(tmp_path, monkeypatch):
    class Tuned(Bandit):
        def rate(self):
            return np.sqrt(2 * np.log(self.M) / (self.n * self.k))

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert_matches(Tuned, Exp4(), n=50)
    with pytest.raises(AssertionError, match=r"(?s)η = 0\.1001\..*wrong update in round 2.*saved as"):
        assert_matches(made(eta=0.1001), Exp4(0.1), n=50)
    with pytest.raises(AssertionError):
        assert_matches(Bandit, Exp4(), n=50)


def test_only_actions_that_the_code_could_draw_are_forced():
    played = []

    class Watched(made(eta=1.0)):
        def update(self, action, reward):
            played.append(self.P[action])
            super().update(action, reward)

    audit_live(Watched, Exp4(1), n=300)
    assert 1e-12 <= min(played) < 1e-9


def test_an_exception_is_a_finding_with_the_probability_of_its_path():
    class Fragile(Bandit):
        def update(self, action, reward):
            if reward == 0:
                raise KeyError("no reward")
            super().update(action, reward)

    finding = audit_live(Fragile, Exp4(0.1), n=50).first_fault
    (record,) = finding.reproduction.records
    assert (finding.kind, finding.round, finding.evidence) == ("exception", 1, "KeyError: 'no reward'")
    assert float(finding.reproduction.probability) == pytest.approx(record["p"][record["action"]], rel=0.01)


@pytest.mark.parametrize(("kind", "verdict"), [(Bandit, "consistent"), (bandits.FlippedSign, "inconsistent")])
def test_exp3_that_draws_for_itself_and_tells_only_a_propensity(kind, verdict):
    class Unforceable:
        def __init__(self, k, seed):
            self.inner = kind(k, k, None, seed)

        def choose(self):
            P = self.inner.probabilities(np.eye(self.inner.k))
            self.action = self.inner.draw()
            return self.action, P[self.action]

        def observe(self, reward):
            self.inner.update(self.action, reward)

    assert audit_live(Unforceable, Exp4(0.1), n=300).verdict == verdict


@pytest.mark.parametrize(
    ("adapter", "message"),
    [
        (3, "must be a class"),
        (lambda k, M, rate: None, "only for k, M, n and seed"),
        (lambda k, M: object(), "needs the methods"),
        (lambda k: Bandit(k, k, 1), "does not take M is Exp3"),
        (made(probabilities=lambda self, advice: None), "must give a list of 2 numbers"),
    ],
)
def test_a_mistake_in_the_adapter_is_bad_input_and_no_verdict(adapter, message):
    with pytest.raises(InputError, match=message):
        audit_live(adapter, n=50)


def test_the_command_audits_a_file_and_saves_reproductions(cli, tmp_path):
    target = f"{EXAMPLES / 'audit_own_code.py'}:MyExp4"
    outcome = cli("audit", target, "--horizon", 1500, "--shape", "2,2", "--save", tmp_path, "--json")
    fault = outcome.json["first_fault"]
    assert (outcome.code, fault["kind"], outcome.json["fitted"]) == (1, "lost weight", ["eta"])
    assert json.loads(Path(fault["log"]).read_text().splitlines()[-1])["p"][1] == 0


def test_the_command_audits_a_module(cli):
    assert cli("audit", "float_bandits:Bandit", "--eta", 0.1, "--horizon", 50).code == 0
    assert "no adapter named 'Nothing'" in cli("audit", "float_bandits:Nothing").err
    assert cli("audit", "no_such_module:Bandit").code == 2


def test_river_is_auer_and_overflows():
    pytest.importorskip("river", reason="river is not installed")
    report = audit_live(runpy.run_path(str(EXAMPLES / "audit_river.py"))["RiverExp3"], k=2, n=43_500)
    instead, overflow = report.matches_instead, report.findings[-1]
    assert instead.variant == "auer"
    assert "0.1" in instead.gamma
    assert "0.05" in instead.eta
    assert overflow.kind == "overflow"
    assert 14_000 < overflow.round < 14_400


def test_the_exp4_package_matches_no_variant():
    pytest.importorskip("exp4", reason="exp4 is not installed")
    report = audit_live(runpy.run_path(str(EXAMPLES / "audit_exp4_package.py"))["Exp4Package"])
    assert (report.verdict, report.matches_instead) == ("inconsistent", None)
    assert "matches no variant" in repr(report)


class Remembers(Bandit):
    """It is told whose reward it gets, and has kept that round's advice and P."""

    def probabilities(self, advice):
        self.drawn = [*getattr(self, "drawn", ()), (advice, super().probabilities(advice))]
        return self.P

    def update(self, action, reward, round):
        advice, P = self.drawn[round - 1]
        self.state = self.state + advice[:, action] * (1 - reward) / self.stored(P)[action]

    def stored(self, P):
        return P


class HoldsBack(Remembers):
    def update(self, action, reward):
        self.waiting = [*getattr(self, "waiting", ()), (action, reward, len(self.drawn))]
        if len(self.waiting) > 2:
            super().update(*self.waiting.pop(0))


@pytest.mark.parametrize(
    ("kind", "delay", "found"),
    [
        (Remembers, 0, []),
        (Remembers, 2, []),
        (HoldsBack, 2, []),
        (Bandit, 2, ["stale propensity"]),
        (made(Remembers, stored=lambda self, P: self.P), 0, ["stale propensity"]),
    ],
)
def test_late_rewards(kind, delay, found):
    report = audit_live(kind, Exp4(0.1), n=60, k=3, M=2, delay=delay)
    assert ([finding.kind for finding in report.findings], report.doubt) == (found, None)


def test_a_finding_is_plotted_on_the_run_that_shows_it():
    finding = audit_live(bandits.LostWeight, Exp4(1), n=3000, k=2, M=2).first_fault
    assert finding.series[-1].round == finding.round
    assert finding.series[-1].error >= finding.series[-1].allowance
