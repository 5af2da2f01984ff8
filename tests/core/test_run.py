"""Runs of Exp4 and its variants, against the textbook's update written again in Arb."""

import json
import random
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest
from arithmetic.arb_truth import ball, contains, precise_arb  # noqa: F401
from flint import arb

from exp4_exact import Enclosure, Exp4, Instance, lecture
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import sign_of
from exp4_exact.writing.decimals import is_tight

REFERENCE = Path(__file__).parents[1] / "reference"
EXPECTED = json.loads((REFERENCE / "expected.json").read_text())
IDENTITY = [[1, 0], [0, 1]]


def some_instance(rng, n, k, M):
    def row():
        weights = [rng.choice([0, rng.randint(1, 9)]) for _ in range(k)]
        weights[rng.randrange(k)] += 1
        return [Fraction(weight, sum(weights)) for weight in weights]

    rewards = [[Fraction(rng.randint(0, 4), 4) for _ in range(k)] for _ in range(n)]
    return Instance(rewards, [[row() for _ in range(M)] for _ in range(n)])


def in_arb(instance, actions, variant="exp4", eta=None, gamma=None, delta=None):
    """Each round's Q, P, X̂ and X̃, and last the final Q alone."""
    n, k, M = instance.n, instance.k, instance.M
    gamma = gamma and ball(gamma)
    gains = [arb(0)] * M

    def rate(t):
        if eta == "anytime":
            return (arb(M).log() / (t * k)).sqrt()
        if eta is not None:
            return ball(eta)
        return (
            (2 * arb(M).log() / (n * k)).sqrt() if variant in ("exp4", "ix") else gamma / k / (1 + (delta is not None))
        )

    def weights(t):
        powers = [(rate(t) * gain).exp() for gain in gains]
        return [power / sum(powers) for power in powers]

    for t, (rewards, advice, A) in enumerate(zip(instance.rewards, instance.advice, actions, strict=True), 1):
        E, X, Q = [list(map(ball, row)) for row in advice], ball(rewards[A]), weights(t)
        P = [sum(Q[m] * E[m][i] for m in range(M)) for i in range(k)]
        if variant in ("auer", "exp4p"):
            P = [(1 - gamma) * p + gamma / k for p in P]
            X_hat = [X / P[A] if i == A else arb(0) for i in range(k)]
        else:
            shift = 0 if variant == "exp4" else gamma or rate(t) / 2
            X_hat = [1 - (1 - X) / (P[A] + shift) if i == A else arb(1) for i in range(k)]
        X_tilde = [sum(E[m][i] * X_hat[i] for i in range(k)) for m in range(M)]
        if variant == "exp4p":
            width = ((M / ball(delta)).log() / (k * n)).sqrt()
            X_tilde = [X_tilde[m] + width * sum(E[m][i] / P[i] for i in range(k)) for m in range(M)]
        gains = [gain + x for gain, x in zip(gains, X_tilde, strict=True)]
        yield from (*Q, *P, *X_hat, *X_tilde)
    yield from weights(n + 1)


def assert_agrees(trace, **parameters):
    values = [x for r in trace.rounds for x in (*r.Q, *r.P, *r.X_hat, *r.X_tilde)] + list(trace.final_Q)
    for value, truth in zip(values, in_arb(trace.instance, trace.actions, **parameters), strict=True):
        assert truth.rad() < 1e-100
        if truth.contains(0):
            assert sign_of(value) & signs.ZERO
        else:
            assert contains(value, truth)
            assert is_tight(value, trace.digits, relative=True)


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"eta": "3/2"},
        {"eta": "1e-12"},
        {"eta": "anytime"},
        {"variant": "ix"},
        {"variant": "ix", "eta": "anytime"},
        {"variant": "ix", "gamma": "1/2", "eta": 2},
        {"variant": "auer", "gamma": "1/10"},
        {"variant": "auer", "gamma": 1, "eta": "anytime"},
        {"variant": "exp4p", "gamma": "1/5", "delta": "0.05"},
    ],
    ids=str,
)
def test_every_value_of_a_run_agrees_with_arb(parameters):
    rng = random.Random(0)
    for seed in range(8):
        instance = some_instance(rng, rng.randint(1, 7), rng.randint(2, 4), rng.randint(2, 4))
        assert_agrees(Exp4(**parameters).run(instance, seed=seed, digits=30), **parameters)


def test_a_long_run_raises_its_own_precision():
    rng = random.Random(1)
    instance = Instance([[rng.randint(0, 1), rng.randint(0, 1)] for _ in range(1200)], IDENTITY)
    trace = Exp4(eta=1).run(instance, seed=1, digits=30)
    assert_agrees(trace, eta=1)
    bits = [x.low[3] for r in trace.rounds for x in r.Q if isinstance(x, Enclosure)]
    assert max(bits) > 1.5 * bits[0]


@pytest.mark.parametrize("name", [name for name in EXPECTED if "final_Q" in EXPECTED[name]])
def test_final_weights_match_the_reference(cli, name):
    actions = ",".join(map(str, EXPECTED[name]["actions"]))
    result = cli("run", REFERENCE / f"{name}.json", "--actions", actions, "--digits", 40, "--json").json
    for ends, expected in zip(result["final_Q"], map(Fraction, EXPECTED[name]["final_Q"]), strict=True):
        lo, hi, last_unit = Fraction(ends["lo"]), Fraction(ends["hi"]), expected / 10**44
        assert lo - last_unit <= expected <= hi + last_unit
        assert hi - lo < expected / 10**40


def test_on_the_tower_every_weight_is_positive_and_every_estimate_finite(cli):
    trace = Exp4().run(Instance.load(REFERENCE / "tower.json"), actions=[0] * 14)
    assert len(trace.rounds) == 14
    assert all(sign_of(q) == signs.POSITIVE for q in (*trace.final_Q, *(q for r in trace.rounds for q in r.Q)))
    assert not any(sign_of(x) & signs.UNDEFINED for r in trace.rounds for x in (*r.X_hat, *r.X_tilde))

    arguments = ("run", REFERENCE / "tower.json", "--actions", ",".join("0" * 14))
    assert "Final Q: positive, < 1e-999999999; 1.00000000000" in cli(*arguments).out
    assert cli(*arguments, "--json").json["final_Q"][0] == {"lo": "0", "hi": "1e-9999", "sign": "positive"}


def test_ten_thousand_sampled_rounds_have_thirty_digits():
    rng = random.Random(2)
    trace = Exp4().run(Instance([rng.choices([0, 1], k=2) for _ in range(10_000)], IDENTITY), seed=0, digits=30)
    assert all(is_tight(x, 30, relative=True) for r in trace.rounds for x in (*r.Q, *r.P, *r.X_hat, *r.X_tilde))
    *_, last = in_arb(trace.instance, trace.actions)
    assert last.rad() < 1e-100
    assert contains(trace.final_Q[-1], last)


def test_values_stay_fractions_while_they_are_rational():
    first, second, third, _ = Exp4().run(lecture(), actions=[1, 1, 0, 1]).rounds
    assert (first.Q, first.P, first.X_hat) == ((Fraction(1, 2),) * 2, (Fraction(1, 2),) * 2, (1, -1))
    assert isinstance(second.Q[0], Enclosure)
    assert (third.P, third.X_hat) == ((1, 0), (0, 1))


def test_json_has_the_documented_keys(cli):
    result = cli("run", "--seed", 3, "--variant", "ix", "--eta", "0.1", "--json").json
    assert list(result) == ["variant", "rate", "eta", "gamma", "seed", "rounds", "final_Q", "notes"]
    assert [list(r) for r in result["rounds"]] == [["Q", "P", "action", "reward", "X_hat", "X_tilde"]] * 4
    assert (result["eta"]["exact"], result["gamma"]["exact"], result["seed"]) == ("1/10", "1/20", 3)


def test_the_table_shows_correctly_rounded_digits(cli):
    shown = cli("run", "--actions", "1,1,0,1", "--digits", 25).out.splitlines()[-1]
    assert shown == "Final Q: " + "; ".join(f"{Decimal(q):.25g}" for q in EXPECTED["lecture"]["final_Q"])


def test_options_override_the_file_and_drop_the_parameters_of_its_variant(cli, tmp_path):
    Instance([[1, 0]], IDENTITY, eta="1/4", variant="auer", gamma="1/2").save(path := tmp_path / "a.json")
    assert "auer, η = 1/4, γ = 1/2;" in cli("run", path).out
    assert "auer, η = 2, γ = 1/3;" in cli("run", path, "--eta", 2, "--gamma", "1/3").out
    assert "ix, η = 1/4, γ = 1/8;" in cli("run", path, "--variant", "ix").out


def test_a_users_own_estimator_runs_from_a_file(cli, tmp_path):
    (file := tmp_path / "mine.py").write_text(
        "from exp4_exact import Exp4\nmine = Exp4(estimator=lambda r: r.played * r.X / r.propensity)\n"
    )
    result = cli("run", "--variant", f"{file}:mine", "--actions", "0,0,0,0", "--json").json
    assert [x["exact"] for x in result["rounds"][0]["X_hat"]] == ["2", "0"]
