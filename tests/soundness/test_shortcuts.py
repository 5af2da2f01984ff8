"""The shortcuts change no result: shifting losses, merging, cutting, splitting a maximum, giving up."""

import math
from fractions import Fraction

import numpy as np
import pytest
from made_instances import IDENTITY, dense
from plain_walk import Arb, plain_walk
from small_checks import THREE, result_of

from exp4_exact import Exp4, Instance, finite, log, maximum, minimum, number, sqrt
from exp4_exact.progress import silent
from proofs_numeric import check, enclose, history_claim, instance_claim, path_claim, step_claim
from proofs_numeric.checker import exact_expectations
from proofs_numeric.checker.limits import Effort, Limits
from proofs_numeric.checker.options import Options
from proofs_numeric.checker.running_sums import Totals
from proofs_numeric.claims.path_and_game import Game
from proofs_numeric.claims.rounds import Rounds
from proofs_numeric.lemmas import well_defined


def test_losses_that_are_read_are_not_shifted():
    instance = Instance([[0, 0]] * 3, [["1/2", "1/2"]] * 2)
    assert -1 in result_of(instance, history_claim(lambda h: h.losses[0] <= 1)).slack
    assert -2 in result_of(instance, path_claim(lambda p: p.sum(lambda r: r.losses[0]) <= 1)).slack
    assert float(enclose(lambda g: [g.expect(lambda p: p.sum(lambda r: r.losses[0]))], instance)[0]) == pytest.approx(3)
    for algorithm in (
        Exp4(mixing=lambda r: [1 / (2 + r.losses[0] ** 2), 1 - 1 / (2 + r.losses[0] ** 2)], estimator=lambda r: [0, 0]),
        Exp4(estimator=lambda r: [0, -r.losses[0] / 2]),
    ):
        instance = Instance([[1, 0]] * 3, IDENTITY, eta=1)
        earned = sum(float(r.P[0]) for r in algorithm.run(instance, actions=[0] * 3).rounds)
        assert float(check(instance, well_defined, algorithm=algorithm).regret) == pytest.approx(3 - earned)


def test_equal_moves_at_different_rates_are_not_merged():
    instance, claim = Instance([[1, 0]] * 4, IDENTITY), path_claim(lambda p: p.final_Q[0] <= 1)
    algorithm = Exp4(lambda r: 1 / r.t)
    earned = 0
    for path in np.ndindex(2, 2, 2, 2):
        rounds = algorithm.run(instance, actions=path).rounds
        earned += math.prod(float(r.P[r.action]) for r in rounds) * path.count(0)
    assert float(check(instance, claim, algorithm=algorithm).regret) == pytest.approx(4 - earned)


def test_a_rare_branch_is_not_cut_from_an_unbounded_expectation():
    """The rare action is played with probability 1e-40 or less, and carries half of the estimate."""
    rare = Fraction(1, 10**40)
    instance = Instance([[0, 0]] * 3, [[1 - rare, rare], [1, 0]], eta=1)

    def quantities(game):
        return [game.expect(lambda p: p.sum(lambda r: r.L_hat[1] if int(r.t) == 1 else r.Q[1] * 0) * p.final_Q[1])]

    assert float(enclose(quantities, instance, arithmetic="exact")[0]) == pytest.approx(
        float(enclose(quantities, instance)[0])
    )
    assert float(enclose(quantities, instance)[0]) > 0.5


@pytest.mark.parametrize("histories", [1, 2, 5])
def test_a_check_that_gives_up_still_encloses(histories):
    instance = dense(5, 2, 2)
    full = check(instance)
    part = check(
        instance, arithmetic="exact", max_paths=32, limits=Limits(on_request=histories, after_floats=histories)
    )
    for wide, tight in [(part.regret, full.regret), (part.claims["potential"].slack, full.claims["potential"].slack)]:
        assert wide.lo < tight.lo < tight.hi < wide.hi + 1e-12


@pytest.mark.parametrize(
    ("relation", "verdict"),
    [
        (lambda x, y: maximum(x, y) >= 1, "holds"),
        (lambda x, y: minimum(x, y) >= 1, "fails"),
        (lambda x, y: -minimum(x, y) >= -1, "holds"),
        (lambda x, y: -2 * minimum(x, y) >= -2, "holds"),
        (lambda x, y: 2 * maximum(x, y) >= 2, "holds"),
        (lambda x, y: minimum(x, y) <= 1, "holds"),
        (lambda x, y: maximum(x, y) <= 1, "fails"),
        (lambda x, y: minimum(x, y) * (x - 2) >= -1, "holds"),
        (lambda x, y: minimum(maximum(x, y), 5) >= 1, "holds"),
        (lambda x, y: minimum(5, maximum(x, y)) >= 1, "holds"),
        (lambda x, y: 1 / (1 + minimum(x, y)) <= "1/2", "fails"),
        (lambda x, y: (x + 1) * maximum(x, y) >= 2, "holds"),
        (lambda x, y: (x - 3) * maximum(x, y) >= -5, "fails"),
        (lambda x, y: maximum(x, y) + maximum(y, x) >= 2, "holds"),
        (lambda x, y: x**2 + y**2 <= 3, "fails"),
        (lambda x, y: x * y + 1 <= 1, "fails"),
        (lambda x, y: 2 * minimum(x, 1) ** 2 <= 2, "holds"),
        (lambda x, y: minimum(x, 1) <= 1, "holds"),
        (lambda x, y: minimum(x - 1, 0) ** 2 <= 0, "fails"),
        (lambda x, y: maximum(log(x - 3), y) <= 0, "undecided"),
        (lambda x, y: x + log(0) >= 0, "undecided"),
    ],
)
def test_a_minimum_or_maximum_of_sums_is_split_the_right_way(relation, verdict):
    claim = path_claim(lambda p: relation(p.sum(lambda r: r.A), p.sum(lambda r: 1 - r.A)))
    assert result_of(Instance([[0, 0]] * 2, IDENTITY), claim).verdict == verdict


def test_an_undefined_term_does_not_cancel_in_a_sum():
    def twice(subject):
        return subject.sum(lambda r: log(r.X)) - subject.sum(lambda r: log(r.X))

    assert result_of(THREE, path_claim(lambda p: twice(p) >= 0)).verdict == "undecided"
    assert result_of(THREE, instance_claim(lambda g: g.expect(twice) >= 0)).verdict == "undecided"
    assert result_of(THREE, path_claim(lambda p: finite(twice(p)))).verdict == "fails"


def test_a_sum_that_is_zero_wins_over_an_undefined_factor():
    assert result_of(THREE, path_claim(lambda p: finite(p.sum(lambda r: r.t - 2) / 0))).verdict == "holds"


def test_a_sample_of_every_path_proves_nothing():
    for claim in (
        path_claim(lambda p: (p.sum(lambda r: r.X) - 1) ** 2 >= "1e-9"),
        path_claim(lambda p: finite(1 / (p.sum(lambda r: r.X) - "1.7" - "1e-30"))),
    ):
        assert result_of(THREE, claim, sample=100, max_paths=1, limits=Limits(without_a_walk=0)).verdict == "undecided"


@pytest.mark.parametrize("options", [{}, {"arithmetic": "exact"}], ids=["batch", "exact"])
def test_a_move_that_changes_one_of_two_sums_is_not_null(options):
    """Action 0 has no loss, but what it adds to the first sum depends on when it is played."""

    def claim(p):
        return p.sum(lambda r: r.Q[0] * (1 - r.A)) + (p.sum(lambda r: r.X) - 1) ** 2 * p.sum(lambda r: r.X - 3) <= "0.6"

    result = result_of(
        Instance([[1, 0], [1, 0], [0, 0]], [IDENTITY, IDENTITY, [[0, 1]] * 2], eta=1), path_claim(claim), **options
    )
    assert (result.verdict, result.witness.path) == ("fails", (1, 0, 1))


@pytest.mark.parametrize("at_once", [1, 100])
@pytest.mark.parametrize("widest", [1, 3, math.inf])
def test_an_exact_start_and_a_finish_in_floats_count_each_history_once(widest, at_once):
    options = Options(jobs=1, limits=Limits(at_once=at_once))
    instance = Instance([[1, "1/2"]] * 6, IDENTITY, eta="1/2")
    totals = Totals(Rounds.of(Exp4().rule_for(instance), instance))
    earned = totals.expectation(Game(totals.rounds).expect(lambda p: p.sum(lambda r: r.X)).node)
    (value,) = exact_expectations.enclose_exactly(totals.rounds, [earned], 9, Effort(1000, silent, widest), options)
    assert float(value) == pytest.approx(6 - float(plain_walk(instance, Arb(100)).regret), abs=1e-11)


def test_histories_that_wait_are_not_forgotten_when_floats_take_over():
    options = Options(jobs=1, limits=Limits(at_once=1))
    instance = Instance([[0, 0, 0]] * 4, [[[1, 0, 0], [0, 1, 0]], *[[[1, 0, 0], [0, "1/2", "1/2"]]] * 3], eta=1)
    totals = Totals(Rounds.of(Exp4().rule_for(instance), instance))
    spread = totals.expectation(Game(totals.rounds).expect(lambda p: p.sum(lambda r: r.Q[0] ** 2)).node)
    whole, part = (
        exact_expectations.enclose_exactly(totals.rounds, [spread], 9, Effort(1000, silent, widest), options)[0]
        for widest in (math.inf, 2)
    )
    assert part.lo <= whole.lo <= whole.hi <= part.hi


@pytest.mark.parametrize("options", [{}, {"arithmetic": "exact"}, {"digits": 20}], ids=str)
def test_the_least_slack_is_the_least_over_all_sites(options):
    instance = Instance([[0, 0]] * 3, IDENTITY, eta=1)
    claim = history_claim(lambda h: [h.Q[0] >= "-1/2", 2 * h.Q[0] ** 2 >= -3, h.Q[1] * h.Q[0] >= "-2/5"])
    rarest = 1 / (1 + math.exp(2 + 1 + math.exp(2)))
    assert float(result_of(instance, claim, **options).slack) == pytest.approx(0.4 + rarest * (1 - rarest), abs=1e-11)


def test_a_settled_site_does_not_hide_a_failure_by_a_hair():
    claim = history_claim(lambda h: [h.Q[0] >= "-1e-13", h.Q[1] <= number("1/3") - "1e-30" + (h.t - 1)])
    assert result_of(THREE, claim).verdict == "fails"
    assert result_of(THREE, claim, arithmetic="exact").verdict == "fails"


def test_the_earlier_of_two_near_ties_does_not_hide_the_later():
    instance = Instance([["1/3", Fraction(1, 3) + Fraction(1, 10**30)]], IDENTITY)
    result = result_of(instance, claim := step_claim(lambda r: r.X * r.Q[0] <= "1/6"))
    assert result.verdict == "fails"
    assert float(result.slack) == pytest.approx(-5e-31, abs=1e-40)
    assert result_of(instance, claim, limits=Limits(after_floats=0)).verdict == "undecided"


def test_a_constant_that_may_be_undefined_has_no_range():
    claim = path_claim(lambda p: p.sum(lambda r: r.X) + sqrt(log(4) - 2 * log(2) - "1e-200") >= 0, slack=False)
    assert result_of(THREE, claim).verdict == "undecided"
