"""The checker's steps, one at a time: the tally, closing, support, merging and cutting."""

import math
from fractions import Fraction

import numpy as np
import pytest
from made_instances import IDENTITY, dense

from exp4_exact import Enclosure, Exp4, Instance, finite, log, maximum, minimum
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.batch import Batch
from exp4_exact.arithmetic.enclosure import ANY_REAL, UNKNOWN
from exp4_exact.arithmetic.graph import ROUGH, ZERO
from proofs_numeric import check, enclose, history_claim, instance_claim, path_claim, step_claim
from proofs_numeric.checker import effort, survey
from proofs_numeric.checker.cases import Case, Requirement
from proofs_numeric.checker.goals import floors
from proofs_numeric.checker.plan import Probe
from proofs_numeric.checker.survey import Block, Tally
from proofs_numeric.checker.totals import Totals
from proofs_numeric.lemmas import potential, well_defined
from proofs_numeric.rounds import Rounds

SIGN_ONLY, MEASURED = Requirement(signs.NONNEGATIVE, None), Requirement(signs.NONNEGATIVE, 9)
THREE = Instance([[1, "1/3"], ["1/2", 0], ["1/5", 1]], [[1, 0], ["1/4", "3/4"], ["1/2", "1/2"]])


def result_of(instance, claim, **options):
    (result,) = check(instance, claim, **options).claims.values()
    return result


def batch(*ends, sign=signs.REAL):
    return Batch(*np.array(ends, float).T, sign)


def tally_of(requirement, *blocks):
    """Each block is a site and its slacks. Row r of block b has the path (b, r)."""
    tally = Tally(requirement)
    for index, (site, slacks) in enumerate(blocks):
        if tally.may_matter(Batch.of(Fraction(0)), slacks):
            paths = np.array([(index, row) for row in range(len(slacks.lo))])
            tally.record(slacks, Probe(0, site, (), ZERO, ZERO), Block(3, [], paths))
    return tally


def test_the_quick_test_passes_over_nothing_that_rounding_could_bring_down():
    tally, one = Tally(SIGN_ONLY), Batch.of(Fraction(1))
    assert not tally.may_matter(one, batch((-0.5, 9), (0, 1)))
    assert tally.may_matter(one, batch((0, 1), (-1 + 1e-12, 9)))
    assert tally.may_matter(Batch(np.float64(-1), np.float64(5)), batch((0.5, 1)))
    assert tally.may_matter(Batch.of(Fraction(0)), batch((0, 1)))
    assert tally.may_matter(one, batch((5, 6), sign=signs.ANYTHING))
    assert tally.may_matter(Batch(one.lo, one.hi, signs.ANYTHING), batch((5, 6)))


def test_a_tally_keeps_every_path_that_may_be_the_least():
    tally = tally_of(MEASURED, (0, batch((1, 4), (3, 5), (4.5, 6))), (0, batch((2, 3), (3, 9), (3.5, 4))))
    assert (tally.least[0].lo, tally.least[0].hi) == (1, 3)
    assert tally.suspects == [(0, 0), (0, 1), (1, 0), (1, 1)]


def test_a_site_with_skipped_blocks_reports_no_least_slack():
    tally = tally_of(MEASURED, (0, batch((5, 5))), (1, batch((1, 1))), (0, batch((3, 3))))
    assert list(tally.least) == [1]


def test_a_tally_keeps_a_tie_and_what_may_be_undefined():
    assert list(tally_of(Requirement(signs.POSITIVE, None), (0, batch((0, 0)))).least) == [0]
    perhaps = batch((1, 2), sign=signs.POSITIVE | signs.UNDEFINED)
    assert list(tally_of(Requirement(signs.REAL, None), (0, perhaps)).least) == [0]
    assert tally_of(MEASURED, (0, batch((0.5, 0.5))), (0, perhaps)).suspects == [(0, 0), (1, 0)]


@pytest.mark.parametrize("sizes", [[3], [2, 1], [3, 1]])
def test_forgotten_suspects_count_until_the_ceiling_is_below_them_all(sizes, monkeypatch):
    monkeypatch.setattr(survey, "MOST_SUSPECTS", 2)
    blocks = [(0, batch(*[(2 + index + row / 10, 9) for row in range(size)])) for index, size in enumerate(sizes)]
    assert tally_of(MEASURED, *blocks).suspects is None
    assert tally_of(MEASURED, *blocks, (0, batch((1, 2)))).suspects is None
    assert tally_of(MEASURED, *blocks, (0, batch((1, 1.5)))).suspects == [(len(sizes), 0)]


def test_what_is_met_broken_and_neither():
    strict, is_finite = Requirement(signs.POSITIVE, None), Requirement(signs.REAL, None)
    undefined = Enclosure.of_floats(-math.inf, math.inf, signs.UNDEFINED)
    perhaps_negative = Enclosure.of_floats(-2, -1, signs.ANYTHING)
    values = [Fraction(-1), Fraction(0), Fraction(1), ANY_REAL, UNKNOWN, undefined, perhaps_negative]
    for requirement, expected in [(SIGN_ONLY, "bmm????"), (strict, "bbm????"), (is_finite, "mmmm?b?")]:
        assert ["m" * requirement.is_met(x) + "b" * requirement.is_broken(x) or "?" for x in values] == list(expected)


def test_a_subtree_is_closed_only_if_it_can_change_nothing():
    def is_closed(requirement, lo, witness):
        return requirement.is_closed(Enclosure.of_floats(lo, 9), witness and Case((), 0, Fraction(witness)), ROUGH)

    assert [is_closed(SIGN_ONLY, lo, witness) for lo, witness in [(0, None), (-1, "-1/2")]] == [True] * 2
    assert [is_closed(MEASURED, lo, witness) for lo, witness in [(2, "1"), (1 - 1e-12, "1")]] == [True] * 2
    for requirement, lo, witness in [
        (SIGN_ONLY, -1, "1"),
        (MEASURED, -1e-30, "0"),
        (MEASURED, 1, "2"),
        (MEASURED, 1, None),
    ]:
        assert not is_closed(requirement, lo, witness)


def test_an_outlook_covers_every_last_action():
    instance = dense(2, 2, 2)
    totals = Totals(Rounds.of(Exp4().rule_for(instance), instance))
    (floor,) = floors(path_claim(lambda p: p.sum(lambda r: r.X - r.Q[0]) >= 0).statements(totals.rounds), 9, totals)
    at_start = {each.variable: Fraction(0) for each in floor.sums}
    for lows in [(-0.125, 0.125), (0.125, -0.125)]:
        known = {site: Enclosure.of_floats(low, math.inf) for site, low in enumerate(lows)}
        assert floor.outlook(known, ROUGH)(1, at_start).lo == -0.125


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
    algorithm = Exp4(estimator=lambda r: r.played / (r.Q[0] - r.Q[1]))
    assert result_of(THREE, history_claim(lambda h: h.t <= 1), algorithm=algorithm).verdict == "undecided"


def test_an_action_is_supported_however_rare():
    instance = Instance([[1, 0]], [[1, 0], [1 - Fraction(1, 10**400), Fraction(1, 10**400)]])
    assert result_of(instance, step_claim(lambda r: r.X == 1)).witness.path == (1,)


def test_support_is_read_from_the_range_where_signs_do_not_show_it():
    algorithm = Exp4(mixing=lambda r: [1 - r.vote[1], 1 - r.vote[0]])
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
    claim = history_claim(lambda h: [h.Q > 0, h.Q.sum() == 1])
    assert result_of(Instance([[0, 0]] * 2, IDENTITY), claim, algorithm=algorithm).verdict == "fails"


def test_each_round_has_its_own_rate():
    instance = dense(3, 2, 2)
    hidden, plain = Exp4(lambda r: 1 if r.t.rational == 1 else 2), Exp4(2)
    assert float(check(instance, algorithm=hidden).regret) == pytest.approx(
        float(check(instance, algorithm=plain).regret)
    )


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
def test_a_check_that_gives_up_still_encloses(histories, monkeypatch):
    instance = dense(5, 2, 2)
    full = check(instance)
    monkeypatch.setattr(effort, "ON_REQUEST", histories)
    monkeypatch.setattr(effort, "ESCALATION", histories)
    part = check(instance, arithmetic="exact")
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
    assert result_of(THREE, potential, sample=100).verdict == "undecided"
