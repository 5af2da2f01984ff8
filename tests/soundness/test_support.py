"""Which histories occur, and what may be assumed of them."""

import math
from fractions import Fraction

import pytest
from made_instances import IDENTITY, dense
from small_checks import THREE, result_of

from exp4_exact import Exp4, FormulaError, Instance, indicator, maximum, number, sqrt
from proofs_numeric import check, history_claim, instance_claim, path_claim, step_claim
from proofs_numeric.lemmas import well_defined


def test_a_failure_is_shown_under_an_action_that_can_be_played():
    algorithm = Exp4(3, mixing=lambda r: [2 * r.vote[0] - "0.9", 2 * r.vote[1] - "0.1"])
    result = result_of(THREE, well_defined, algorithm=algorithm)
    assert result.verdict == "fails"
    assert result.witness.path[-1] == 1


def _starving(r):
    """It plays action 0 in round 2 only after action 1 in round 1."""
    chance = maximum(r.Q[0] - "1/2", 0) if int(r.t) == 2 else r.vote[0]
    return [chance, 1 - chance]


@pytest.mark.parametrize("options", [{}, {"arithmetic": "exact"}], ids=["batch", "exact"])
@pytest.mark.parametrize(
    ("claim", "verdict", "count"),
    [
        (path_claim(lambda p: p.sum(lambda r: r.A) >= 1), "holds", 3),
        (path_claim(lambda p: p.sum(lambda r: r.A) >= 2), "fails", 3),
        (step_claim(lambda r: r.Q[0] + r.A >= ("1/2" if int(r.t) == 2 else 0)), "holds", 5),
        (step_claim(lambda r: r.propensity > 0, slack=False), "holds", 5),
        (instance_claim(lambda g: g.probability(lambda p: p.sum(lambda r: r.A) == 0) <= 0), "holds", 1),
    ],
)
def test_a_path_of_probability_0_is_no_path(claim, verdict, count, options):
    instance = Instance([[0, 0]] * 2, IDENTITY, eta=1)
    result = result_of(instance, claim, algorithm=Exp4(mixing=_starving), confirm=True, **options)
    assert (result.verdict, result.count) == (verdict, count)


def _pruned(r):
    kept = maximum(r.vote - "1/4", 0)
    return kept / kept.sum()


@pytest.mark.parametrize("options", [{}, {"arithmetic": "exact"}], ids=["batch", "exact"])
def test_paths_of_probability_0_do_not_count_towards_the_least_slack(options):
    algorithm = Exp4(1, mixing=_pruned, estimator=lambda r: 1 - r.played * (1 - r.X) / (r.propensity + "1/10"))
    claim = history_claim(lambda h: h.Q[1] >= "1/4")
    result = result_of(Instance([[1, 0]] * 3, IDENTITY), claim, algorithm=algorithm, **options)
    assert float(result.slack) == pytest.approx(1 / (1 + math.exp(1 / 0.6)) - 1 / 4)


def test_pruning_works_with_the_books_estimator_on_a_deep_tree():
    claim = history_claim(lambda h, i: h.expect(lambda r: r.L_hat[i]) == indicator(h.P[i] > 0) * (1 - h.x[i]))
    report = check(dense(9, 2, 3, eta=1), claim, algorithm=Exp4(mixing=_pruned), confirm=True)
    assert report.verdict == "holds"
    assert 1 < report.paths < 2**9


def test_a_probability_that_may_be_exactly_0_gives_no_verdict():
    def on_the_edge(r):
        chance = maximum(sqrt(2 + sqrt(3)) - (sqrt(6) + sqrt(2)) / 2, 0)
        return [1 - chance, chance]

    result = result_of(THREE, step_claim(lambda r: number(r.A) <= 0), algorithm=Exp4(mixing=on_the_edge))
    assert (result.verdict, result.count) == ("undecided", None)


def test_a_support_that_depends_on_the_history_cannot_be_listed():
    with pytest.raises(FormulaError, match="indicator"):
        check(THREE, history_claim(lambda h: h.k >= len(h.supported)), algorithm=Exp4(mixing=_pruned))


def test_a_history_after_an_undefined_estimate_refutes_nothing():
    algorithm = Exp4(estimator=lambda r: [1, 1 / (r.Q[0] - r.Q[1])], mixing=lambda r: ["1/2", "1/2"])
    assert result_of(THREE, history_claim(lambda h: h.t <= 1), algorithm=algorithm).verdict == "undecided"


def test_an_action_is_supported_however_rare():
    instance = Instance([[1, 0]], [[1, 0], [1 - Fraction(1, 10**400), Fraction(1, 10**400)]])
    assert result_of(instance, step_claim(lambda r: r.X == 1)).witness.path == (1,)


def test_support_is_read_from_the_range_where_signs_do_not_show_it():
    algorithm = Exp4(mixing=lambda r: [maximum(1 - r.vote[1], 0), 1 - r.vote[0]])
    for advice, paths in [(IDENTITY, 4), ([[1, 0], [1, 0]], 1)]:
        report = check(Instance([[0, 0]] * 2, advice), algorithm=algorithm)
        assert (report.verdict, report.paths) == ("holds", paths)


def test_a_negative_probability_is_not_dropped_from_the_support_unnoticed():
    algorithm = Exp4(mixing=lambda r: [1, 1, -1])
    instance = Instance([[0, 0, 0]], [[1, 0, 0], [0, 1, 0]])
    assert result_of(instance, history_claim(lambda h: h.t >= 1), algorithm=algorithm).verdict == "undecided"


@pytest.mark.parametrize(
    "normalise",
    [lambda w: w / 2, lambda w: [2 * w[0] / w.sum() - "1/2", 2 * w[1] / w.sum() - "1/2"]],
    ids=["sum", "sign"],
)
def test_weights_off_the_simplex_are_not_taken_to_be_on_it(normalise):
    algorithm = Exp4(1, normalise=normalise, mixing=lambda r: ["1/2", "1/2"])
    claim = history_claim(lambda h: [h.Q > 0, h.Q.sum() == 1], slack=False)
    assert result_of(Instance([[0, 0]] * 2, IDENTITY), claim, algorithm=algorithm).verdict == "fails"


def test_each_round_has_its_own_rate():
    instance = dense(3, 2, 2)
    hidden, plain = Exp4(lambda r: 1 if r.t.rational == 1 else 2), Exp4(2)
    assert float(check(instance, algorithm=hidden).regret) == pytest.approx(
        float(check(instance, algorithm=plain).regret)
    )
