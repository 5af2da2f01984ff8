"""True reports are confirmed, and each kind of false one is caught."""

import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from functools import cache

import pytest
from asked import findings_of, opinion_on
from made_instances import dense

from exp4_exact import Enclosure, Exp4, Instance, dot, exp, finite, implies, lecture, log, maximum, where
from exp4_exact.errors import Disagreement
from proofs_numeric import GALLERY, LEMMAS, check, history_claim, instance_claim, path_claim, step_claim
from proofs_numeric.checker import enclose

THREE = Instance([[1, 0]] * 3, [[1, 0], [0, 1]], eta=1)
QUARTER = GALLERY["potential-quarter"]


def pruned(r):
    kept = where(r.vote > "1/4", r.vote, 0)
    return kept / kept.sum()


@cache
def asked(instance, claims=LEMMAS, algorithm=None):
    report = check(instance, claims, algorithm=algorithm, jobs=1)
    return opinion_on(report, algorithm), findings_of(report, claims), report


def test_the_lemmas_are_confirmed_except_at_their_ties():
    second, findings, report = asked(lecture())
    opinions = second.on_every_path(findings, report.regret)
    assert [name for name in opinions if opinions[name].status == "abstained"] == ["well-defined", "unbiased"]
    assert "agree" in opinions["unbiased"].reason
    assert [second.on_witness(each).status for each in findings[2:]] == ["confirmed"] * 3


@pytest.mark.parametrize("name", [name for name, entry in GALLERY.items() if entry.claim.scope != "instance"])
def test_the_gallery_is_confirmed(name):
    entry = GALLERY[name]
    second, (finding,), _ = asked(entry.instance, (entry.claim,), entry.algorithm)
    assert second.on_witness(finding).status == "confirmed"


REMEMBERING = Exp4(
    memory={"V": 0},
    remember=lambda r: {"V": r.memory.V + dot(r.Q, r.L_tilde**2)},
    eta=lambda r: 1 / (maximum(r.advice, axis=0).sum() + r.memory.V),
    prior=["1/3", "2/3"],
    delta="1/10",
)
VOCABULARY = (
    history_claim(lambda h: h.probability(lambda r: r.X == 0) <= h.prior[1] + h.memory.V + h.delta, name="a"),
    history_claim(lambda h, i: h.expect(lambda r: r.L_hat)[i] <= len(h.supported) * h.eta + h.x[i], name="b"),
    step_claim(lambda r, m: {"x": implies(r.X > "1/2", r.next_Q[m] > "1/9"), "y": [finite(log(r.Q))]}, name="c"),
    path_claim(lambda p: p.fold(lambda best, r: maximum(best, r.Q), [0, 0]) >= p.final_Q / 2, name="d"),
    path_claim(lambda p: p.regret + p.share < p.expert_rewards[0] * p.discount + p.rewards[0][0], name="e"),
    instance_claim(lambda g: g.probability(lambda p: p.regret >= 2) <= g.regret / g.n * g.advice[0][0, 0], name="f"),
)


@pytest.mark.parametrize(
    "algorithm", [REMEMBERING, Exp4(share="1/10", memory={"V": 1}, remember=lambda r: {"V": r.X}, delta="1/2")]
)
def test_all_that_a_claim_can_read_is_there(algorithm):
    second, findings, report = asked(THREE, VOCABULARY, algorithm)
    opinions = [*second.on_every_path(findings, report.regret).values(), *map(second.on_witness, findings)]
    assert [opinion.reason for opinion in opinions] == [None] * 12


def tampered(**changes):
    second, (finding,), report = asked(QUARTER.instance, (QUARTER.claim,), QUARTER.algorithm)
    of_witness = {name: changes.pop(name) for name in ("path", "indices", "lhs", "rhs") if name in changes}
    return second, replace(finding, witness=replace(finding.witness, **of_witness), **changes), report


@pytest.mark.parametrize(
    "change",
    [
        {"verdict": "holds"},
        {"slack": Fraction(-1, 100)},
        {"path": (1, 1, 0)},
        {"indices": {"m": 1}},
        {"lhs": Fraction(5, 2) + Fraction(1, 10**100)},
        {"rhs": Enclosure.of_floats(2.4825887, 3)},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_wrong_witness_is_caught(change):
    second, finding, _ = tampered(**change)
    with pytest.raises(Disagreement):
        second.on_witness(finding)


@pytest.mark.parametrize("change", [{"verdict": "holds"}, {"slack": Fraction(-1)}, {"slack": Fraction(0)}], ids=str)
def test_a_wrong_verdict_or_least_slack_is_caught(change):
    second, finding, report = tampered(**change)
    with pytest.raises(Disagreement):
        second.on_every_path([finding], report.regret)


def test_a_true_claim_that_is_said_to_fail_is_caught():
    second, findings, report = asked(lecture())
    with pytest.raises(Disagreement, match="says that it fails"):
        second.on_every_path([replace(findings[3], verdict="fails")], report.regret)


def test_a_wrong_regret_or_count_is_caught():
    second, _, report = asked(lecture())
    with pytest.raises(Disagreement, match="regret"):
        second.on_every_path([], Enclosure.of_floats(1.0622674, 2))
    with pytest.raises(Disagreement, match="paths"):
        opinion_on(replace(report, paths=15), None).on_every_path([], report.regret)


def test_a_path_of_probability_0_is_no_path():
    claim = history_claim(lambda h: h.Q[1] >= "1/4")
    second, (finding,), report = asked(THREE, (claim,), Exp4(mixing=pruned))
    assert second.on_every_path([finding], report.regret)[claim.name].status == "confirmed"
    with pytest.raises(Disagreement, match="cannot occur"):
        second.on_witness(replace(finding, witness=replace(finding.witness, path=(1, 1))))


def test_nothing_holds_where_p_is_no_distribution():
    second, (finding,), report = asked(THREE, (step_claim(lambda r: r.X <= 2),), Exp4(mixing=lambda r: r.vote * 2))
    assert second.on_every_path([finding], report.regret)[finding.name].status == "abstained"
    with pytest.raises(Disagreement, match="sum to 1"):
        second.on_every_path([replace(finding, verdict="holds")], report.regret)


def test_expectations():
    def quantities(game):
        return [game.regret, game.expect(lambda path: path.regret**2)]

    second, values = asked(lecture())[0], enclose(quantities, lecture())
    assert second.on_expectations(quantities, values).status == "confirmed"
    with pytest.raises(Disagreement):
        second.on_expectations(quantities, values[::-1])


def test_more_bits_settle_a_hair():
    second, (finding,), _ = asked(THREE, (history_claim(lambda h: exp(h.Q[0] * "1e-300") <= 1),))
    assert (finding.verdict, second.on_witness(finding).status) == ("fails", "confirmed")


def test_it_abstains_on_towers_and_past_its_limits():
    second, findings, report = asked(Instance([[0, 0]] * 9, [[1, 0], [0, 1]], eta=9), LEMMAS[3:])
    assert {each.status for each in second.on_every_path(findings, report.regret).values()} == {"abstained"}
    second, findings, report = asked(dense(15, 2, 2), LEMMAS[3:])
    assert "16,384 paths" in second.on_every_path(findings, report.regret)["potential"].reason
    assert [second.on_witness(each).status for each in findings] == ["confirmed", "abstained"]
    uncounted = opinion_on(replace(report, paths=None), None, most_paths=10)
    assert "10 paths" in uncounted.on_every_path(findings, report.regret)["potential"].reason


def test_beside_a_tower_a_false_case_is_still_found():
    claim = path_claim(lambda path: path.sum(lambda r: r.A) <= 3)
    second, (finding,), report = asked(Instance([[0, 0]] * 9, [[1, 0], [0, 1]], eta=9), (claim,))
    with pytest.raises(Disagreement, match="says that it holds"):
        second.on_every_path([replace(finding, verdict="holds")], report.regret)


def test_a_claim_may_be_false_on_one_path_and_undefined_on_another():
    report = check(THREE, path_claim(lambda path: 1 / path.sum(lambda r: r.X) >= 1), confirm=True)
    assert [(each.verdict, each.second_opinion.status) for each in report.claims.values()] == [("fails", "confirmed")]


def test_a_function_that_fails_on_concrete_numbers_shows_nothing():
    second, finding, report = tampered(function=lambda path, m: 1 / 0)
    assert "ZeroDivisionError" in second.on_witness(finding).reason
    assert "ZeroDivisionError" in second.on_every_path([finding], report.regret)[finding.name].reason


def test_arb_is_not_loaded_before_it_is_needed():
    script = "import sys, proofs_numeric.cli; assert 'flint' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
