"""Any `Exp4` can be audited: correct code for it passes, and code for another learner does not."""

import numpy as np
import pytest
from configured_bandit import played
from float_bandits import Bandit, logged, made

from exp4_exact import Exp4, FormulaError, Vector, dot, exp, log, maximum, sqrt, where
from proofs_numeric.audit import audit_log

PRIOR = [0.7, 0.2, 0.1]
PRECISIONS = {"float64": {}, "float32": {"dtype": np.float32}, "6 decimals": {"decimals": 6}}
AUER = {"gamma": 0.3, "estimate": "reward"}
STATED = {
    "prior": ({"prior": PRIOR}, Exp4(0.1, prior=PRIOR), {}),
    "prior in normalise": ({"prior": PRIOR}, Exp4(0.1, normalise=lambda w: Vector(PRIOR) * w / dot(PRIOR, w)), {}),
    "share": ({"share": 0.02, "prior": PRIOR}, Exp4(0.1, share=0.02, prior=PRIOR), {}),
    "discount": ({"discount": 0.6, "prior": PRIOR}, Exp4(0.1, discount=0.6, prior=PRIOR), {}),
    "exp3s": (AUER | {"exp3s": 0.01}, Exp4(variant="exp3s", gamma=0.3, share=0.01), {}),
    "delay": (AUER | {"delay": 2}, Exp4(variant="auer", gamma=0.3), {"delay": 2}),
    "batch": ({"batch": 7, "delay": 3, "share": 0.02}, Exp4(0.1, share=0.02), {"batch": 7, "delay": 3}),
    "own rates": (
        {"eta": lambda t: 0.3 / t**0.5, "per_round": True},
        Exp4(lambda r: 0.3 / sqrt(r.t), update=lambda r: r.Q * exp(-r.eta * r.L_tilde)),
        {},
    ),
}


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("kind", STATED)
def test_correct_code_passes_until_its_update_doubles(kind, precision):
    features, algorithm, options = STATED[kind]
    seed = len(kind) + len(precision)
    logging = {"M": (None, 3)[seed % 2], "fields": (("p",), ("p",), ("propensity",))[seed % 3]}
    records = played(180, seed=seed, doubled_from=131, **features | logging | PRECISIONS[precision])
    assert audit_log(records[:131], algorithm, **options).verdict == "consistent"
    assert 131 < audit_log(records, algorithm, **options).first_fault.round < 146


@pytest.mark.parametrize("kind", ["prior", "prior in normalise", "discount", "own rates"])
def test_a_long_float32_log_of_an_additive_rule_stays_sharp(kind):
    features, algorithm, _ = STATED[kind]
    report = audit_log(played(1500, dtype=np.float32, **features), algorithm)
    assert report.verdict == "consistent"
    assert report.series[-1].allowance < 1e-3


class Unshifted(Bandit):
    def expert_weights(self):
        weights = np.exp(-self.rate() * self.state) + self.dtype(0.01)
        return weights / weights.sum()


class Spread(Bandit):
    spread = 0

    def rate(self):
        return np.sqrt(self.dtype(np.log(self.M)) / (self.k + self.spread))

    def update(self, action, reward):
        self.spread += self.Q @ self.losses(action, self.dtype(reward)) ** 2
        super().update(action, reward)


class Disagreeing(Bandit):
    disagreement = 0

    def rate(self):
        return self.dtype(np.sqrt(np.log(self.M) / self.disagreement))

    def probabilities(self, advice):
        self.disagreement += advice.max(0).sum()
        return super().probabilities(advice)


class Prod(Bandit):
    style = "normalised"

    def update(self, action, reward):
        weights = self.state * (1 - self.rate() * self.state * self.losses(action, self.dtype(reward)) / 2)
        self.state = weights / weights.sum()


class SparesTheWeak(Bandit):
    style = "normalised"

    def losses(self, action, reward):
        return super().losses(action, reward) * np.where(self.Q > 0.2, 1, 0.5).astype(self.dtype)


class SkipsRareActions(Bandit):
    def losses(self, action, reward):
        return super().losses(action, reward) * (self.P[action] > 0.25)


class ReadsItsLosses(Bandit):
    def divisor(self, action):
        return self.P[action] + 1 / (1 + self.state.sum())


class AlternatesGamma(Bandit):
    variant = "auer"
    gamma = property(lambda self: [0.5, 0.25][self.t % 2])


def disagreement(r):
    return r.memory.E + maximum(r.advice, axis=0).sum()


OWN = {
    Unshifted: Exp4(0.1, normalise=lambda w: (w + 0.01) / (w + 0.01).sum()),
    Spread: Exp4(
        lambda r: sqrt(log(r.M) / (r.k + r.memory.V)),
        memory={"V": 0},
        remember=lambda r: {"V": r.memory.V + dot(r.Q, r.L_tilde**2)},
    ),
    Disagreeing: Exp4(
        lambda r: sqrt(log(r.M) / disagreement(r)), memory={"E": 0}, remember=lambda r: {"E": disagreement(r)}
    ),
    Prod: Exp4(0.1, update=lambda r: r.Q * (1 - r.eta * r.Q * r.L_tilde / 2)),
    SparesTheWeak: Exp4(0.1, update=lambda r: r.Q * exp(-r.eta * r.L_tilde * where(r.Q > 0.2, 1, 0.5))),
    SkipsRareActions: Exp4(
        0.1, estimator=lambda r: 1 - r.played * where(r.propensity > 0.25, (1 - r.X) / r.propensity, 0)
    ),
    ReadsItsLosses: Exp4(0.1, estimator=lambda r: 1 - r.played * (1 - r.X) / (r.propensity + 1 / (1 + r.losses.sum()))),
    AlternatesGamma: Exp4(0.1, variant="auer", gamma=lambda r: ["1/2", "1/4"][int(r.t) % 2]),
}


@pytest.mark.parametrize("kind", OWN, ids=lambda kind: kind.__name__)
@pytest.mark.parametrize(("dtype", "decimals"), [(np.float64, None), (np.float32, None), (np.float64, 6)])
def test_a_learner_of_ones_own_passes_its_own_code(kind, dtype, decimals):
    assert audit_log(logged(made(kind, dtype=dtype), 200, decimals=decimals), OWN[kind]).verdict == "consistent"


@pytest.mark.parametrize("kind", OWN, ids=lambda kind: kind.__name__)
def test_a_learner_of_ones_own_is_what_the_log_is_held_against(kind):
    """The book's code fails it, and is recognised."""
    report = audit_log(logged(Bandit, 100), OWN[kind])
    assert (report.verdict, report.matches_instead.arguments) == ("inconsistent", ("--eta", "0.1"))


def test_hidden_memory_is_refused():
    calls = []

    def estimator(r):
        calls.append(r.X)
        return r.played * calls[0]

    with pytest.raises(FormulaError, match="depends on its earlier calls"):
        audit_log(logged(Bandit, 10), Exp4(0.1, estimator=estimator))


def test_log_weights_that_are_never_rescaled_get_their_own_allowance():
    class Growing(Bandit):
        dtype = np.float32

        def expert_weights(self):
            weights = np.exp(self.state - self.state.max())
            return weights / weights.sum()

        def update(self, action, reward):
            moved = self.state + 2 * self.rate() * (1 - self.losses(action, self.dtype(reward)))
            self.state = np.logaddexp(
                moved + np.log(self.dtype(0.9)), np.logaddexp.reduce(moved) - np.log(self.dtype(30))
            )

    assert audit_log(logged(made(Growing, eta=0.5), 1500, advice="exp3"), Exp4(1, share=0.1)).verdict == "consistent"


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize(
    ("features", "algorithm", "options"),
    [
        ({}, Exp4(), {}),
        ({"M": 5}, Exp4(0.1), {}),
        ({"M": 3, "share": 0.02}, Exp4(0.1, share=0.02), {}),
        ({"discount": 0.9, "delay": 2}, Exp4(0.1, discount=0.9), {"delay": 2}),
    ],
    ids=["Exp3", "advice", "share", "discount and delay"],
)
def test_a_log_may_start_mid_run(features, algorithm, options, precision):
    records = played(350, doubled_from=300, **features | PRECISIONS[precision])[150:]
    assert audit_log(records[:150], algorithm, fit_prior=True, **options).verdict == "consistent"
    assert 150 < audit_log(records, algorithm, fit_prior=True, **options).first_fault.round < 160
