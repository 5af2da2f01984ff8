"""Correct code passes, and a log that cannot tell says so."""

import math
from itertools import product

import numpy as np
import pytest
from float_bandits import Bandit, logged, made, stated

from exp4_exact import Exp4, sqrt
from proofs_numeric.audit import audit_log
from proofs_numeric.audit.logs.layout import LogLayout
from proofs_numeric.audit.logs.log_reader import Log
from proofs_numeric.audit.replay.sampler_bets import SamplerTest

VARIANTS = {"exp4": 0, "ix": 0.05, "auer": 0.2, "exp4p": 0.2}
STYLES = ("losses", "rewards", "log", "normalised")
CASES = list(product(VARIANTS, STYLES, (np.float64, np.float32), (None, 6)))


@pytest.mark.parametrize(("seed", "case"), list(enumerate(CASES)), ids=str)
def test_correct_code_is_consistent(seed, case):
    variant, style, dtype, decimals = case
    kind = made(variant=variant, gamma=VARIANTS[variant], eta=0.03, style=style, dtype=dtype)
    advice, fields = ("dense", "votes", "exp3")[seed % 3], (("p",), ("propensity",), ("p", "q"))[seed // 3 % 3]
    records = logged(kind, 300, seed=seed, advice=advice, decimals=decimals, fields=fields)
    assert audit_log(records, stated(kind)).verdict == "consistent"


def test_a_long_float32_run_is_consistent_and_its_series_stays_short():
    kind = made(eta=0.01, style="rewards", dtype=np.float32)
    report = audit_log(logged(kind, 10_000, advice="votes", decimals=6), stated(kind))
    assert (report.verdict, report.rounds) == ("consistent", 10_000)
    assert 100 < len(report.series) <= 400
    assert all(point.error <= point.allowance for point in report.series)


@pytest.mark.parametrize(
    ("advice", "rare_rounds"), [("exp3", (1, 2, 3, 4)), ([[1 - 1e-7, 1e-7], [1 - 4e-7, 4e-7]], (4,))], ids=str
)
def test_a_propensity_that_prints_as_zero_is_no_fault(advice, rare_rounds):
    losses = {1: 1, 2: 1, 3: 2e-4, 4: 1e-6}
    records = logged(
        made(eta=1.0),
        60,
        k=2,
        advice=advice,
        actions=lambda t, P: int(t in rare_rounds),
        rewards=lambda t: (0.5, 1 - losses.get(t, 0)),
        decimals=6,
    )
    assert (records[3]["action"], records[3]["p"][1]) == (1, 0)
    assert audit_log(records, Exp4(1)).findings == ()


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("decimals", [None, 6])
def test_fitted_bounds_hold_the_true_parameters(variant, decimals):
    kind = made(variant=variant, gamma=VARIANTS[variant], eta=math.pi / 100)
    report = audit_log(logged(kind, 150, decimals=decimals), Exp4(variant=variant))
    assert report.verdict == "consistent"
    assert repr(kind.eta) in report.algorithm.eta
    assert not kind.gamma or repr(kind.gamma) in report.algorithm.gamma
    assert "fitted" in repr(report).splitlines()[0]


def test_short_rewards_are_exact_unless_only_rounding_explains_them():
    rounded = [record | {"reward": round(record["reward"], 2)} for record in logged(Bandit, 100)]
    report = audit_log(rounded, Exp4(0.1))
    assert report.verdict == "consistent"
    assert "must have been rounded" in repr(report)
    exact = logged(made(eta=0.1001), 100, rewards=lambda t: [t / 100] * 3)
    assert audit_log(exact, Exp4(0.1)).first_fault.round == 2


def test_rates():
    anytime, tuned = logged(made(eta="anytime"), 100), logged(made(eta=math.sqrt(2 * math.log(4) / 300)), 100)
    assert audit_log(anytime, Exp4("anytime")).verdict == "consistent"
    assert audit_log(anytime).algorithm.rate == "anytime"
    assert audit_log(anytime, Exp4(0.1)).matches_instead.rate == "anytime"
    assert audit_log(tuned, Exp4("tuned")).verdict == "consistent"
    assert audit_log(tuned[:50], Exp4("tuned")).verdict == "inconsistent"
    assert audit_log(tuned[:50], Exp4("tuned"), n=100).verdict == "consistent"


def test_a_users_own_variant():
    class Own(Bandit):
        def rate(self):
            return [0.5, 0.25][self.t % 2]

        def mixed(self, vote):
            return np.sqrt(vote) / np.sqrt(vote).sum()

        def divisor(self, action):
            return self.P[action] + self.Q[0] / self.t

    algorithm = Exp4(
        lambda r: ["1/2", "1/4"][len(range(r.t)) % 2],
        mixing=lambda r: sqrt(r.vote) / sqrt(r.vote).sum(),
        estimator=lambda r: 1 - r.played * (1 - r.X) / (r.propensity + r.Q[0] / r.t),
    )
    records = logged(Own, 60, fields=("p", "q"))
    assert audit_log(records, algorithm).verdict == "consistent"
    assert audit_log(logged(Bandit, 60), algorithm).verdict == "inconsistent"


def test_float32_is_recognised_and_a_stated_dtype_is_kept():
    records = logged(made(dtype=np.float32), 100)
    assert audit_log(records, Exp4(0.1)).dtype == "float32"
    report = audit_log(records, Exp4(0.1), dtype="float64")
    assert report.verdict == "inconsistent"
    assert "within float32 rounding" in repr(report)


@pytest.mark.parametrize(
    ("records", "algorithm", "reason"),
    [
        (logged(Bandit, 50, rewards=lambda t: (1, 1, 1)), Exp4(0.1), "no round moves the weights"),
        (logged(made(eta=1e-4), 50, advice="exp3", decimals=3), Exp4(1e-4), "never move by much more"),
        (logged(Bandit, 2), Exp4(), "too few"),
    ],
)
def test_a_log_that_cannot_tell_is_undecided(records, algorithm, reason):
    report = audit_log(records, algorithm)
    assert (report.verdict, report.exit_code) == ("undecided", 3)
    assert reason in report.to_json()["reason"]


def test_each_bet_on_the_sampler_is_fair():
    """Ville's inequality needs an expected capital of at most 1."""
    P, expected = [0.7, 0.2999, 0.0001], 0
    for action, p in enumerate(P):
        block = next(Log([(1, {"action": action, "reward": 1, "p": P})], LogLayout(), 17, first_action=0).blocks())
        test = SamplerTest(3)
        test.passes(block, block.bounds[:, :3])
        expected += p * np.exp(test._log_capital)
    assert 0.999 < expected.min() <= expected.max() <= 1


@pytest.mark.parametrize(("doubled_from", "verdict"), [(None, "consistent"), (60, "inconsistent")])
def test_many_actions_share_one_formula_for_the_update(doubled_from, verdict):
    draw, losses, records = np.random.default_rng(0), np.zeros(6), []
    for t in range(1, 101):
        advice, weights = draw.dirichlet(np.ones(9), 6), np.exp(-0.05 * losses)
        p = weights @ advice / weights.sum()
        action, reward = int(draw.choice(9, p=p)), draw.random()
        records.append({"action": action, "reward": reward, "p": p.tolist(), "advice": advice.tolist()})
        losses += (2 if doubled_from and t >= doubled_from else 1) * advice[:, action] * (1 - reward) / p[action]
    report = audit_log(records, Exp4("0.05"))
    assert (report.verdict, [each.round for each in report.findings]) == (verdict, [61] * bool(doubled_from))
