"""Code that is not what was stated gets its rule written down, and its fault named."""

import json

import numpy as np
import pytest
from configured_bandit import played
from float_bandits import Bandit, RawWeights, logged, made

from exp4_exact import Exp4
from proofs_numeric.audit import audit_log

AUER = {"gamma": 0.2, "eta": 0.2 / 3, "estimate": "reward"}
# What the code does, and what its rule must say.
RULES = {
    "late": (AUER | {"delay": 1}, ["γ = 0.2", "η = 1/15", "1 round late"]),
    "batched": ({"M": 4, "batch": 10}, ["advice[m][action]", "batches of 10"]),
    "shared": ({"share": 0.02, "M": 5, "decimals": 6}, ["α = 0.02"]),
    "discounted": ({"discount": 0.99, "fields": ("propensity",)}, ["0.99 × score[m]", "/ propensity"]),
    "exp3s": (AUER | {"exp3s": 0.01}, ["e × 0.01 / M"]),
    "mixed losses": ({"gamma": 0.1, "binary": True}, ["γ = 0.1", "−(1 − reward) / p[action]"]),
    "played only": ({"estimate": "played only", "eta": 0.05, "dtype": np.float32}, ["p[action] + 1", "η = 0.05"]),
    "falling gamma": ({"gamma": lambda t: 0.5 / t**0.5, "estimate": "reward", "eta": 0.02}, ["γ = 0.5 / √t"]),
    "prior": ({"prior": [0.7, 0.2, 0.1], "dtype": np.float32}, ["prior = (0.7, 0.2, 0.1)"]),
    "own rates": ({"eta": lambda t: 0.4 / (t + 1) ** 0.5, "per_round": True}, ["0.4 / √(t + 1)", "+ η × [m"]),
    "rate tied to a falling gamma": (
        {"gamma": lambda t: min(1, 2 / t**0.5), "eta": lambda t: min(1, 2 / t**0.5) / 3, "estimate": "reward"},
        ["γ = min(1, 2 / √t)", "η = 1/3 × γ"],
    ),
    "floor": ({"floor": 0.1, "eta": 0.2}, ["raised to 0.1"]),
    "clip, late": ({"clip": 2, "delay": 12, "M": 3}, ["±2", "12 rounds late"]),
    "irrational": ({"eta": np.pi / 50, "padding": 0.03, "decimals": 6}, ["η = 0.06283", "(p[action] + 0.03)"]),
}


@pytest.fixture
def written(tmp_path):
    def write(records, name="log.jsonl"):
        (path := tmp_path / name).write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    return write


@pytest.mark.parametrize("name", RULES)
def test_the_rule_from_one_log_passes_another_and_can_be_checked(name, cli, written, tmp_path):
    features, said = RULES[name]
    file = tmp_path / "rule.py"
    found = cli("audit", written(played(100, **features)), "--json", "--save-rule", file).json["matches_instead"]
    assert [words for words in said if words not in found["rule"]] == []
    assert file.read_text() == found["python"]
    again = cli("audit", written(played(100, seed=1, **features)), "--variant", f"{file}:algorithm", *found["options"])
    assert (again.code, "fitted" in again.out) == (0, False)
    if "lambda" in found["python"]:
        assert cli("check", "--variant", f"{file}:algorithm", "--jobs", 1).code in (0, 1)


@pytest.mark.parametrize(
    ("features", "algorithm", "options", "kind", "rounds"),
    [
        (
            AUER | {"delay": 1, "stale": "newest"},
            Exp4(variant="auer", gamma=0.2),
            {"delay": 1},
            "stale propensity",
            (4, 2),
        ),
        ({"batch": 5, "stale": "recomputed", "M": 4}, Exp4(0.1), {"batch": 5}, "stale propensity", (6, 5)),
        ({"eta": 0}, Exp4(), {}, "never learns", (2, 1)),
        ({"eta": 0, "gamma": 0.1, "M": 4, "decimals": 6}, Exp4(variant="auer"), {}, "never learns", (2, 1)),
        ({"eta": -0.01}, Exp4(0.01), {}, "reversed sign", (2, 1)),
        (AUER | {"eta": -0.02}, Exp4(0.02), {}, "reversed sign", (2, 1)),
        (AUER | {"estimate": "unweighted"}, Exp4(variant="auer", gamma=0.2), {}, "wrong propensity", (2, 1)),
        ({"delay": 3}, Exp4(0.1), {}, "other variant", (2, 1)),
        ({"prior": [0.5, 0.3, 0.2]}, Exp4(0.1), {}, "wrong distribution", (1, None)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named_with_both_its_rounds(features, algorithm, options, kind, rounds):
    fault = audit_log(played(100, **features), algorithm, **options).first_fault
    assert (fault.kind, (fault.round, fault.update_round)) == (kind, rounds)


def test_an_eta_that_is_tied_to_gamma_is_not_fitted_unless_asked(cli, written):
    arguments = "audit", written(played(60, **AUER | {"eta": 0.2})), "--variant", "auer", "--gamma", 0.2, "--json"
    found = cli(*arguments).json
    assert "3 times what it should be" in found["first_fault"]["evidence"]
    assert "pass --variant auer --eta 0.2 --gamma 0.2" in found["first_fault"]["cure"]
    assert found["matches_instead"]["differences"] == ["rate"]
    assert cli(*arguments, "--eta", "fit").json["verdict"] == "consistent"


class FallsBack(Bandit):
    eta = 0.3

    def expert_weights(self):
        is_tiny = np.exp(-self.eta * self.state).sum() < 1e-6
        return np.full(self.M, 1 / self.M) if is_tiny else super().expert_weights()


def test_a_uniform_fallback():
    records = logged(FallsBack, 200, advice="exp3")
    first = next(t for t, record in enumerate(records, 1) if t > 1 and len(set(record["p"])) == 1)
    fault = audit_log(records).first_fault
    assert (fault.kind, fault.round) == ("uniform fallback", first)


def test_a_rule_that_holds_for_a_while_is_given_with_what_ends_it():
    report = audit_log(played(150, doubled_from=100, **AUER), Exp4(0.1))
    assert [(each.kind, each.round) for each in report.findings] == [("other variant", 2), ("wrong update", 101)]
    assert report.matches_instead is None
    assert "Before round 101 it follows auer" in report.notes[0]


def test_a_softmax_that_is_shifted_the_wrong_way_overflows():
    class WrongShift(Bandit):
        eta, dtype = 1, np.float32

        def expert_weights(self):
            weights = np.exp(-self.rate() * (self.state - self.state.max()))
            return weights / weights.sum()

    setting = {"advice": "exp3", "k": 2, "rewards": lambda t: (1, 0), "actions": lambda t, P: int(3 < t < 8)}
    assert audit_log(logged(WrongShift, 12, **setting), Exp4(1)).first_fault.kind == "overflow"


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("algorithm", [Exp4(variant="auer", gamma=1), Exp4()], ids=["stated", "not stated"])
def test_an_overflow_behind_a_uniform_p_is_an_overflow(dtype, algorithm):
    kind = made(RawWeights, gamma=1.0, eta=0.5, dtype=dtype)
    records = logged(kind, 1600, advice="exp3", k=2, rewards=lambda t: (1, 0))
    assert audit_log(records, algorithm, digits=17).findings[-1].kind == "overflow"


class LogsAfterUpdating(Bandit):
    """Its record holds the very array that the update then changes."""

    variant, gamma = "auer", 0.2

    def record(self, advice, reward):
        self.probabilities(advice)
        self.update(action := self.draw(), reward)
        return {"action": action, "reward": reward, "p": self.probabilities(advice), "advice": advice}


def test_probabilities_that_are_logged_after_the_update():
    random, bandit = np.random.default_rng(0), LogsAfterUpdating(3, 4, 80)
    records = [bandit.record(random.dirichlet(np.ones(3), 4), random.random()) for _ in range(80)]
    fault = audit_log(records, Exp4(0.1, variant="auer", gamma=0.2)).first_fault
    assert (fault.kind, fault.round) == ("wrong distribution", 1)
    assert "logged after the round's update" in fault.evidence


def test_a_batch_that_counts_a_repeated_action_once():
    class Indexes(Bandit):
        waiting = ()

        def update(self, action, reward):
            self.waiting = [*self.waiting, (action, (1 - reward) / self.P[action])]
            if len(self.waiting) == 6:
                actions, losses = zip(*self.waiting, strict=True)
                self.state[list(actions)] += losses
                self.waiting = ()

    report = audit_log(logged(Indexes, 80, advice="exp3"), Exp4(0.1), batch=6)
    assert (report.first_fault.round, report.matches_instead.python) == (7, None)
    assert "only the last of each action's" in report.first_fault.evidence


def test_a_share_that_is_added_to_raw_weights():
    class Raw(Bandit):
        variant, gamma, style = "auer", 0.3, "normalised"
        raw = 1

        def update(self, action, reward):
            self.raw = self.raw * np.exp(-self.eta * self.losses(action, reward)) + np.e * 0.02 / self.M
            self.state = self.raw / self.raw.sum()

    report = audit_log(logged(Raw, 80), Exp4(variant="exp3s", gamma=0.3, share=0.02))
    assert "e × 0.02 / M, from w[m] = 1 and never normalised" in report.matches_instead.rule
