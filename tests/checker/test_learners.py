"""Learners with a prior, forgetting or memory: every tool goes through the one state."""

import math
from fractions import Fraction
from itertools import product

import pytest
from learners import RATES, ROWS, learner_of
from made_instances import IDENTITY, dense, reference

from exp4_exact import Exp4, InputError, Instance, dot, exp, indicator, lecture, log, maximum, sqrt, where
from exp4_exact.writing.decimals import is_tight
from proofs_numeric import check, enclose, history_claim, instance_claim, path_claim, search, step_claim
from proofs_numeric.checker.limits import Limits
from proofs_numeric.checker.merging import shape_of
from proofs_numeric.checker.transition import Transition
from proofs_numeric.claims.rounds import Rounds

ARITHMETICS = pytest.mark.parametrize("arithmetic", ["batch", "exact"])


SECOND_ORDER = Exp4("1/2", update=lambda r: r.Q * (1 - r.eta * r.Q * r.L_tilde / 2))


def is_near(value, expected):
    return is_tight(value, 9) and abs(float(value) - float(expected)) < 1e-9


def regret_by_runs(instance, algorithm):
    earned = 0
    for path in product(range(instance.k), repeat=instance.n):
        rounds = algorithm.run(instance, actions=path).rounds
        earned += math.prod(float(r.P[r.action]) for r in rounds) * sum(r.reward for r in rounds)
    return enclose(lambda game: maximum(game.expert_rewards), instance)[0] - earned


@ARITHMETICS
@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['instance']} {row['algorithm']}")
def test_the_reference_regrets(row, arithmetic):
    claim = instance_claim(lambda game: game.regret <= game.n, name="claim")
    report = check(reference(row["instance"]), claim, algorithm=learner_of(row), arithmetic=arithmetic, confirm=True)
    assert is_near(report.regret, row["regret"])
    assert report.claims["claim"].second_opinion.status == "confirmed"


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['instance']} {row['algorithm']}")
def test_the_reference_probabilities(row):
    events = {
        "P(regret >= c)": lambda path: path.regret >= row["c"],
        "P(regret > c)": lambda path: path.regret > row["c"],
        "P(final_Q[0] > final_Q[1] + 1/100)": lambda path: path.final_Q[0] > path.final_Q[1] + "1/100",
    }
    instance, algorithm = reference(row["instance"]), learner_of(row)
    found = enclose(
        lambda game: list(map(game.probability, events.values())), instance, algorithm=algorithm, confirm=True
    )
    assert [is_near(value, row[name]) for name, value in zip(events, found, strict=True)] == [True] * 3


@pytest.mark.parametrize(
    "algorithm",
    [
        SECOND_ORDER,
        Exp4(**RATES["disagreement"], share="1/9"),
        Exp4(**RATES["spread"], prior="0.5,0.3,0.2", discount=0.5),
    ],
    ids=["update", "share", "discount"],
)
def test_runs_and_checks_follow_the_same_learner(algorithm):
    instance = dense(3, 2, 3)
    regret = float(check(instance, "unbiased", algorithm=algorithm).regret)
    assert regret == pytest.approx(regret_by_runs(instance, algorithm), abs=1e-10)
    assert regret != pytest.approx(float(check(instance, "unbiased", algorithm=Exp4("1/2")).regret), abs=1e-4)


def test_a_search_follows_it_too():
    stable = step_claim(lambda r, m: r.next_Q[m] >= r.Q[m] / 2)
    options = {"n": 2, "k": 2, "M": 2, "budget": 2, "jobs": 1}
    assert search(stable, Exp4("1/2"), **options).verdict == "fails"
    assert search(stable, SECOND_ORDER, **options).report.verdict == "holds"


def test_the_step_by_step_learner_gives_a_rate_the_latest_advice():
    instance, algorithm = lecture(), Exp4(**RATES["disagreement"])
    learner, trace = algorithm.learner(k=2, M=2), algorithm.run(instance, actions=[1, 1, 0, 1])
    assert (Fraction(1, 2),) * 2 == learner.Q
    for advice, x, action in zip(instance.advice, instance.rewards, trace.actions, strict=True):
        learner.observe(x[learner.choose(advice, action=action)])
    assert float(learner.Q[0]) == float(trace.final_Q[0])
    on_that_path = path_claim(lambda p: -p.sum(lambda r: (r.A - (1, 1, 0, 1)[int(r.t) - 1]) ** 2) <= -p.final_Q[0])
    (result,) = check(instance, on_that_path, algorithm=algorithm).claims.values()
    assert float(result.witness.rhs) == pytest.approx(-float(trace.final_Q[0]))


@pytest.mark.parametrize(
    ("algorithm", "states"),
    [
        (Exp4(1), 6),
        (Exp4(1, prior="1/3,2/3"), 6),
        (Exp4(1, memory={"t": 0}, remember=lambda r: {"t": r.memory.t + 1}), 6),
        (Exp4(1, discount="1/2"), 32),
        (Exp4(1, share="1/9"), 32),
        (Exp4(1, memory={"last": 0}, remember=lambda r: {"last": r.X}), 32),
        (Exp4("anytime"), 32),
    ],
    ids=repr,
)
def test_a_round_with_no_loss_is_merged_away_only_if_it_changes_nothing(algorithm, states):
    instance = Instance([[1, 0]] * 6, IDENTITY)
    transition = Transition(Rounds.of(algorithm.rule_for(instance), instance), {}, depth=6)
    assert shape_of(transition, 64, Limits()).leaves == 2 * states


@ARITHMETICS
def test_a_fold_follows_a_running_value(arithmetic):
    def switches(path):
        return path.fold(lambda so_far, r: (r.A, so_far[1] + indicator((r.t > 1) & (so_far[0] != r.A))), (0, 0))[1]

    claims = [
        path_claim(lambda p: p.fold(lambda best, r: maximum(best, r.X), 0) >= "1/2", name="best"),
        path_claim(lambda p: switches(p) <= 3, name="switches"),
        instance_claim(lambda g: g.expect(switches) <= 2, name="mean"),
    ]
    results = check(Instance([[1, 0]] * 5, IDENTITY), claims, arithmetic=arithmetic, confirm=True).claims
    assert (results["best"].witness.path, float(results["best"].slack)) == ((1,) * 5, pytest.approx(-0.5))
    assert (results["switches"].witness.path, results["switches"].witness.lhs) == ((0, 1, 0, 1, 0), 4)
    assert [result.second_opinion.status for result in results.values()] == ["confirmed"] * 3


def test_claims_read_the_prior_the_memory_and_delta():
    algorithm = Exp4(**RATES["spread"], prior="3/4,1/4", delta="1/10")
    claims = [
        history_claim(lambda h: h.memory["V"] <= h.delta, name="memory"),
        history_claim(lambda h: where(h.t == 1, h.Q, h.prior) == ["3/4", "1/4"], name="prior"),
    ]
    assert [result.verdict for result in check(lecture(), claims, algorithm=algorithm).claims.values()] == [
        "fails",
        "holds",
    ]


@ARITHMETICS
def test_the_branch_that_is_not_taken_may_be_undefined(arithmetic):
    claim = history_claim(lambda h: where(h.Q[0] > h.Q[1], log(h.Q[0] - h.Q[1]), -1) <= 0)
    assert check(dense(6, 2, 2), claim, arithmetic=arithmetic)


def test_floats_alone_cope_with_such_a_branch():
    claim = path_claim(lambda p: p.sum(lambda r: where(r.Q[0] > "0.51", sqrt(r.Q[0] - "0.51"), 0)) <= 12)
    assert check(dense(12, 2, 2), claim, limits=Limits(after_floats=0))


def test_an_open_condition_leaves_both_branches():
    tie = sqrt(2 + sqrt(3)) - (sqrt(6) + sqrt(2)) / 2
    (value,) = enclose(lambda game: where(tie > 0, 1, 2), lecture())
    assert (1 in value, 2 in value, 3 in value) == (True, True, False)


def test_normalise_gets_the_weights_that_it_was_promised():
    floored = Exp4(1, normalise=lambda w: (w + "1/10") / (w + "1/10").sum())
    instance = Instance([[0, 0]] * 2, [["3/4", "1/4"], ["1/4", "3/4"]])
    peak = (math.exp(-1 / 2) + 0.1) / (math.exp(-1 / 2) + math.exp(-3 / 2) + 0.2)
    (result,) = check(instance, history_claim(lambda h: h.Q <= 1), algorithm=floored).claims.values()
    assert float(result.slack) == pytest.approx(1 - peak)
    assert float(floored.run(instance, actions=[0, 0]).rounds[1].Q[1]) == pytest.approx(peak)


@pytest.mark.parametrize(
    ("normalise", "ignores_scale"),
    [
        (lambda w: w / w.sum(), True),
        (lambda w: sqrt(w) * [1, 2] / dot(sqrt(w), [1, 2]), True),
        (lambda w: w / w.sum() / 2 + "1/4", True),
        (lambda w: (w + 1) / (w + 1).sum(), False),
        (lambda w: exp(w) / exp(w).sum(), False),
        (lambda w: maximum(w, "1/9") / maximum(w, "1/9").sum(), False),
        (lambda w: where(w[0] > "1/2", w, w[::-1]) / w.sum(), False),
    ],
)
def test_the_losses_are_shifted_only_where_that_changes_nothing(normalise, ignores_scale):
    assert Exp4(1, normalise=normalise).rule(1, 2, 2).ignores_scale == ignores_scale


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"prior": "0.5,0.6"}, "prior: the row sums to 11/10"),
        ({"prior": [1, 0]}, "expert 1: the probability must be positive"),
        ({"prior": [2, -1]}, "is negative"),
        ({"prior": "1/3,1/3,1/3"}, "expected 2 entries"),
        ({"share": "1.1"}, "share: must be from 0 to 1"),
        ({"share": -log(2)}, "share: must be from 0 to 1"),
        ({"discount": 0}, "discount: must be above 0"),
        ({"share": 0, "discount": 1}, "cannot go with a share"),
        ({"variant": "exp3s", "gamma": 0.1}, "share: exp3s has no default"),
        ({"memory": {"V": 0}}, "go together"),
        ({"variant": "ix", "gamma": lambda r: r.P[0]}, "the round has no 'P' here"),
        ({"eta": lambda r: r.Q[0], "share": "1/5"}, "the round has no 'Q' here"),
        ({"update": lambda r: r.Q * r.x}, "the round has no 'x' here"),
        ({"memory": {"V": 0}, "remember": lambda r: {"W": 1}}, "the names V, and gave W"),
        ({"memory": {"V": 0}, "remember": lambda r: {"V": r.Q}}, "keep the shape of V"),
        ({"memory": {"V": 0}, "remember": lambda r: {"V": r.memory.W}}, "the memory has no 'W' here; it has V"),
        ({"eta": lambda r: [1, 1, 1, 1][int(r.t) - 1]}, r"test_learners\.py, line \d+: IndexError.*round n \+ 1"),
    ],
)
def test_a_learner_that_makes_no_sense_gets_one_line(given, cause):
    for use in (lambda: check(algorithm=Exp4(**given)), lambda: Exp4(**given).run(lecture(), seed=0)):
        with pytest.raises(InputError, match=cause):
            use()


def test_a_rate_that_stops_being_positive_proves_nothing():
    algorithm = Exp4(lambda r: 1 - r.memory.L, memory={"L": 0}, remember=lambda r: {"L": r.memory.L + 1 - r.X})
    assert "“η > 0”, which is false" in check(claims="unbiased", algorithm=algorithm).claims["unbiased"].reason


def test_an_instance_file_holds_the_new_parameters(tmp_path):
    instance = Instance([[1, 0]], IDENTITY, prior=[0.7, 0.3], share="1/20", variant="exp3s", gamma=0.5)
    for name in ("a.json", "a.toml"):
        instance.save(tmp_path / name)
        assert Instance.load(tmp_path / name) == instance
    assert Exp4(variant="ix").for_instance(instance).parameters.given.keys() == {"variant", "prior"}


def test_a_bonus_that_reads_the_estimated_losses_is_not_dropped():
    trace = Exp4(1, bonus=lambda r: -(r.L_tilde**2)).run(Instance([[0, 0]], IDENTITY), actions=[0])
    assert float(trace.final_Q[0]) == pytest.approx(1 / (1 + math.exp(6)))
