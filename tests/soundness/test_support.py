"""Which histories occur, and what may be assumed of them."""

from fractions import Fraction

import pytest
from made_instances import IDENTITY, dense
from small_checks import THREE, result_of

from exp4_exact import Exp4, Instance, maximum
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


@pytest.mark.parametrize(
    "claim",
    [
        path_claim(lambda p: p.sum(lambda r: r.A) >= 1),
        step_claim(lambda r: r.Q[0] + r.A >= ("1/2" if int(r.t) == 2 else 0)),
        instance_claim(lambda g: g.regret >= 100),
    ],
    ids=lambda claim: claim.scope,
)
def test_a_path_that_never_occurs_refutes_nothing(claim):
    instance = Instance([[0, 0]] * 2, IDENTITY, eta=1)
    assert result_of(instance, claim, algorithm=Exp4(mixing=_starving)).verdict == "undecided"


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
