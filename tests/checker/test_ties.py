"""True claims whose slack is exactly 0 somewhere, bounds that say nothing, and thresholds that sit on a value."""

import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from made_instances import IDENTITY, dense, reference, towers

from exp4_exact import Exp4, InputError, Instance, dot, exp, lecture, log, maximum, minimum, sqrt, where
from exp4_exact.writing.decimals import is_tight
from proofs_numeric import check, enclose, history_claim, instance_claim, path_claim, step_claim
from proofs_numeric.checker.case_analysis import CaseAnalysis
from proofs_numeric.checker.limits import Limits
from proofs_numeric.claims.rounds import Rounds

NO_EXACT_WALK = Limits(after_floats=0, prover_work=0)


def update_rule(r, m):
    moved = r.Q * exp(-r.eta * r.L_tilde)
    return r.next_Q[m] == moved[m] / moved.sum()


def log_potential(path, m):
    moves = path.sum(lambda r: log(r.next_Q[m]) - log(r.Q[m]))
    return moves == log(path.final_Q[m]) + log(path.M)


def final_weights(path, m):
    weights = exp(-path.eta * path.sum(lambda r: r.L_tilde))
    return path.final_Q[m] == weights[m] / weights.sum()


def surprise(r):
    return r.X - r.expect(lambda other: other.X)


def martingale_variance(game, factor):
    variance = game.expect(lambda p: p.sum(lambda r: r.expect(lambda other: surprise(other) ** 2)))
    return game.expect(lambda p: p.sum(surprise) ** 2) == factor * variance


IDENTITIES = {
    "the update rule": step_claim(update_rule),
    "the log of a ratio": step_claim(
        lambda r: log(r.next_Q[0] / r.next_Q[1]) == log(r.Q[0] / r.Q[1]) + r.eta * (r.X_tilde[0] - r.X_tilde[1])
    ),
    "a root, squared": history_claim(lambda h: sqrt(h.Q) ** 2 == h.Q),
    "exp of log": history_claim(lambda h: exp(log(h.P[0]) / 2) == sqrt(h.P[0])),
    "a tie in an inequality": history_claim(lambda h: sqrt(h.Q[0] * h.Q[1]) <= sqrt(h.Q[0]) * sqrt(h.Q[1])),
    "a minimum and a maximum": history_claim(lambda h: minimum(h.Q[:2]) + maximum(h.Q[:2]) == h.Q[0] + h.Q[1]),
    "abs, squared": history_claim(lambda h: abs(h.Q[0] - h.Q[1]) ** 2 == (h.Q[0] - h.Q[1]) ** 2),
    "telescoping in expectation": instance_claim(
        lambda g: g.expect(lambda p: p.sum(lambda r: r.next_Q[0] - r.Q[0])) == g.expect(lambda p: p.final_Q[0]) - "1/3"
    ),
    "telescoping": path_claim(lambda p, m: p.sum(lambda r: r.next_Q[m] - r.Q[m]) == p.final_Q[m] - 1 / p.M),
    "telescoping logarithms": path_claim(log_potential),
    "telescoping ratios": path_claim(
        lambda p, m: p.sum(lambda r: log(r.next_Q[m] / r.Q[m])) == log(p.final_Q[m] / p.prior[m])
    ),
    "the final weights": path_claim(final_weights),
    "the variance of a martingale": instance_claim(lambda g: martingale_variance(g, 1)),
}


@pytest.mark.parametrize("claim", IDENTITIES.values(), ids=IDENTITIES)
def test_an_identity_is_proved_for_all_histories_at_once(claim):
    (result,) = check(dense(10, 2, 3), claim, limits=NO_EXACT_WALK).claims.values()
    assert (result.verdict, float(result.slack)) == ("holds", pytest.approx(0, abs=1e-10))


@pytest.mark.parametrize(
    ("claim", "algorithm"),
    [
        (step_claim(update_rule), Exp4("anytime")),
        (step_claim(update_rule), Exp4(1, discount="1/2")),
        (history_claim(lambda h: sqrt((h.Q[0] - "0.6") ** 2) == h.Q[0] - "0.6"), None),
        (path_claim(lambda p: p.sum(lambda r: r.next_Q[0] - r.Q[0]) == p.final_Q[0] - "1/3" + "1e-60"), None),
        (
            path_claim(lambda p: p.sum(lambda r: r.next_Q[0] - r.Q[0]) == p.final_Q[0] - 1 / p.M),
            Exp4(prior="0.2,0.3,0.5"),
        ),
        (path_claim(lambda p: p.sum(lambda r: r.t * (r.next_Q[0] - r.Q[0])) == p.n * p.final_Q[0] - 1 / p.M), None),
    ],
)
def test_what_only_looks_like_one_fails(claim, algorithm):
    assert check(dense(3, 2, 3), claim, algorithm=algorithm).verdict == "fails"


CLIPPED = Exp4(1, estimator=lambda r: 1 - r.played * (1 - r.X) / maximum(r.propensity, "1/3"))


@pytest.mark.parametrize(
    ("slack", "is_proved"),
    [
        (lambda h: maximum(h.Q) - h.Q[0], True),
        (lambda h: h.Q[1] - minimum(h.Q), True),
        (lambda h: where(h.Q[0] > h.Q[1], h.Q[0] - h.Q[1], 0), True),
        (lambda h: 1 - h.x[0] - h.expect(lambda r: r.L_hat[0]), True),
        (lambda h: minimum(h.Q) - h.Q[0], False),
        (lambda h: where(h.Q[0] > h.Q[1], 0, h.Q[0] - h.Q[1]), False),
        (lambda h: where(h.Q[0] > h.Q[1], 0, (h.Q[1] - h.Q[0]) * h.Q[2] - "1e-30"), False),
        (lambda h: h.expect(lambda r: r.L_hat[0]) - 1 + h.x[0], False),
        (lambda h: maximum(h.Q[0] - h.Q[1], 0) * (h.Q[2] - "1/2"), False),
    ],
)
def test_the_cases_of_a_choice(slack, is_proved):
    instance = dense(1, 2, 3)
    rounds = Rounds.of(CLIPPED.rule_for(instance), Instance(instance.rewards, [[1, 0], ["1/9", "8/9"], [0, 1]]))
    assert CaseAnalysis(rounds.simplify).proves(slack(rounds[1]).node) == is_proved


def taylor(r):
    x = r.eta * r.L_tilde
    return exp(-x) <= 1 - x + x**2 / 2


@pytest.mark.parametrize(
    ("claim", "algorithm"),
    [
        (step_claim(taylor), None),
        (history_claim(lambda h, m: maximum(h.Q) >= h.Q[m]), None),
        (history_claim(lambda h: h.Q ** Fraction(1, 3) <= 1), None),
        (step_claim(lambda r: dot(r.next_Q, log(r.next_Q / r.Q)) >= 0), None),
        (
            history_claim(lambda h, i: h.expect(lambda r: r.L_hat[i]) <= 1 - h.x[i]),
            CLIPPED,
        ),
    ],
)
def test_an_easy_inequality_holds_on_towers(claim, algorithm):
    assert check(towers(7, eta="1/2"), claim, algorithm=algorithm)


def test_the_normal_form_spares_a_large_instance_all_polynomials():
    script = "from made_instances import dense; import proofs_numeric, sys"
    script += "; assert proofs_numeric.check(dense(2, 2, 40)) and 'sympy' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[1], timeout=60)


def test_a_claim_that_the_prover_would_misread_is_still_refuted():
    assert check(dense(6, 3, 3), history_claim(lambda h, m, j: h.Q[m] >= (m is j), slack=False)).verdict == "fails"
    later = step_claim(lambda r, i: r.X * (r.t - 1) * (i is r.A) == 0, slack=False)
    assert check(dense(6, 3, 3), later).verdict == "fails"


@pytest.mark.parametrize(("k", "M"), [(2, 170), (60, 2)])
def test_many_experts_or_actions(k, M):
    assert check(dense(1, k, M), jobs=2)


@pytest.mark.parametrize(("k", "M", "size"), [(2, 1001, "M is 1,001"), (1001, 2, "k is 1,001"), (400, 400, "160,000")])
def test_too_many_are_refused_at_once(k, M, size):
    with pytest.raises(InputError, match=size):
        check(Instance([[0] * k], [[1] + [0] * (k - 1)] * M))


def test_weights_that_are_written_as_p_and_1_minus_p_sum_to_1():
    def log_barrier(w):
        d = log(w[1] / w[0])
        p = 2 / (2 + d + sqrt(4 + d * d))
        return [p, 1 - p]

    assert check(Instance([[1, 0]] * 4, IDENTITY), "regret-bound", algorithm=Exp4("1/2", normalise=log_barrier))


def test_an_unproved_tie_is_named_with_its_round():
    def denested(h):
        return sqrt(h.Q[0] + h.Q[1] + 2 * sqrt(h.Q[0] * h.Q[1])) <= sqrt(h.Q[0]) + sqrt(h.Q[1]) + maximum(3 - h.t, 0)

    (result,) = check(dense(3, 2, 3), history_claim(denested)).claims.values()
    assert result.verdict == "undecided"
    assert "round 3" in result.reason
    assert "tie" in result.reason


def test_a_threshold_on_a_value_of_the_regret_is_decided_in_floats():
    instance = Instance([[Fraction(1 + t % 3, 3), Fraction(t % 2, 7)] for t in range(12)], IDENTITY)
    c = Fraction(1, 3)  # The regret of playing action 1 in round 1 alone.

    def tails(game):
        return [
            game.probability(event)
            for event in (lambda p: p.regret >= c, lambda p: p.regret > c, lambda p: p.regret == c)
        ]

    at_least, above, equal = enclose(tails, instance, limits=NO_EXACT_WALK, digits=9)
    assert all(is_tight(value, 9) for value in (at_least, above, equal))
    assert float(at_least) - float(above) == pytest.approx(float(equal))
    assert equal.lo > 1e-6


def test_merging_keeps_a_tail_quick_on_a_long_instance():
    long = reference("long")
    (tail,) = enclose(lambda g: g.probability(lambda p: p.regret >= 40), Instance(long.rewards[:100], long.advice[0]))
    assert is_tight(tail, 9)
    assert 0 < tail.lo < tail.hi < 1


@pytest.mark.parametrize(
    ("claim", "is_empty"),
    [
        (instance_claim(lambda g: g.regret <= 3), True),
        (instance_claim(lambda g: g.regret < 3), False),
        (instance_claim(lambda g: g.regret <= "2.9"), False),
        (instance_claim(lambda g, m: g.expect(lambda p: p.sum(lambda r: 1 - r.X)) <= 7 - g.expert_rewards[m]), True),
        (instance_claim(lambda g: g.regret <= 3 + g.expect(lambda p: p.final_Q[0])), True),
        (instance_claim(lambda g: g.regret <= 2 + g.expect(lambda p: p.final_Q[0])), False),
        (instance_claim(lambda g: g.probability(lambda p: p.regret > 4) <= "0.1"), True),
        (instance_claim(lambda g: g.probability(lambda p: p.regret >= 3) <= "0.1"), False),
        (path_claim(lambda p: p.regret <= 3), True),
        (path_claim(lambda p: p.final_Q[0] <= 3), False),
    ],
)
def test_a_bound_that_no_learner_could_break_is_called_empty(claim, is_empty):
    report = check(lecture(), claim)
    (result,) = report.claims.values()
    assert (result.verdict, result.is_empty, "no regret on this instance can exceed 3" in str(report)) == (
        "holds",
        is_empty,
        is_empty,
    )


def test_any_learner_may_play_an_action_that_no_expert_does():
    instance = Instance([[1, "1/2", 0]], [[1, 0, 0], [0, 1, 0]])
    assert [bool(check(instance, instance_claim(lambda g, c=c: g.regret <= c)).notes) for c in ("3/4", 1)] == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    "claim",
    [
        instance_claim(lambda g: martingale_variance(g, 1 + Fraction(1, 10**30))),
        instance_claim(lambda g: g.expect(lambda p: p.sum(surprise) ** 3) == 0),
        instance_claim(lambda g: g.expect(lambda p: p.sum(surprise) * p.sum(lambda r: r.X) / 10**30) == 0),
    ],
)
def test_what_is_nearly_a_martingale_is_not_taken_for_one(claim):
    assert check(lecture(), claim, confirm=True).verdict == "fails"


@pytest.mark.parametrize("changed", [{"discount": "0.999999999"}, {"share": "1e-30"}, {"prior": ["0.4", "0.6"]}])
def test_the_final_weights_of_another_learner_are_not_those_of_exp4(changed):
    assert check(lecture(), path_claim(final_weights), algorithm=Exp4(**changed)).verdict == "fails"
