"""Slacks that are computed from the ratios of some weights."""

import pytest
from small_checks import THREE, result_of

from exp4_exact import Exp4, Instance, exp, log, minimum, sqrt
from proofs_numeric import history_claim
from proofs_numeric.checker.rescaled_slacks import by_ratios
from proofs_numeric.checker.running_sums import Totals
from proofs_numeric.checker.shared_walk import SharedWalk
from proofs_numeric.checker.slacks import slack_sets
from proofs_numeric.claims.rounds import Rounds
from proofs_numeric.lemmas import second_moment


@pytest.mark.parametrize("options", [{}, {"arithmetic": "exact"}], ids=["batch", "exact"])
def test_the_ratio_of_tower_small_weights_is_not_lost(options):
    instance = Instance([[0, 0]] * 6, [[1, 0], ["1/2", "1/2"], [0, 1]], eta=5)
    assert float(result_of(instance, second_moment, **options).slack) == pytest.approx(1 / 3, abs=1e-10)
    share = history_claim(lambda h: h.Q[0] / (h.Q[0] + h.Q[1]) <= h.Q[1] / (h.Q[1] + h.Q[2]) + "1e-6")
    assert result_of(instance, share, **options).verdict == "holds"


@pytest.mark.parametrize(
    ("formula", "is_of_degree_zero"),
    [
        (lambda a, b: a * b / (a**2 + b**2), True),
        (lambda a, b: exp(a / (a + b)), True),
        (lambda a, b: sqrt(a) / b, False),
        (lambda a, b: exp(a) / b, False),
        (lambda a, b: log(a) / b, False),
        (lambda a, b: a**2 / b, False),
        (lambda a, b: a / (b + a**2), False),
        (lambda a, b: minimum(a, "1/5") / b, False),
    ],
)
def test_only_a_formula_of_degree_zero_is_computed_by_ratios(formula, is_of_degree_zero):
    totals = Totals(Rounds.of(Exp4().rule_for(THREE), THREE))
    claim = history_claim(lambda h: formula(h.Q[0], h.Q[1]) <= 9)
    (slack_set,) = slack_sets(claim.statements(totals.rounds), 9, totals)
    assert (by_ratios(slack_set, totals) is not None) == is_of_degree_zero


@pytest.mark.parametrize("algorithm", [Exp4(1), Exp4("anytime")], ids=repr)
def test_ratios_give_the_slack_that_the_weights_give(algorithm, monkeypatch):
    claim = history_claim(lambda h: h.Q[0] / (h.Q[0] + 2 * h.Q[2]) + h.Q[2] / h.Q[1] >= 2 - h.t / 100)
    usual = result_of(THREE, claim, algorithm=algorithm).slack
    monkeypatch.setattr(SharedWalk, "settle", SharedWalk._second_try)
    assert float(result_of(THREE, claim, algorithm=algorithm).slack) == pytest.approx(float(usual), abs=1e-10)


def test_weights_that_are_normalised_another_way_have_other_ratios():
    totals = Totals(Rounds.of(Exp4(normalise=lambda w: w**2 / (w**2).sum()).rule_for(THREE), THREE))
    (slack_set,) = slack_sets(history_claim(lambda h: h.Q[0] / h.Q[1] <= 9).statements(totals.rounds), 9, totals)
    assert by_ratios(slack_set, totals) is None
