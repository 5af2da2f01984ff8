import math
from fractions import Fraction

import pytest
from made_instances import IDENTITY, dense, reference

from exp4_exact import Exp4, FormulaError, Instance, dot, exp, finite, lecture, log, maximum, minimum, sqrt, where
from exp4_exact.writing.decimals import written
from proofs_numeric import check, enclose, history_claim, instance_claim, path_claim, step_claim


def only(instance, claim, **options):
    (result,) = check(instance, claim, **options).claims.values()
    return result


@path_claim
def potential_in_losses(path, m):
    learner = path.sum(lambda r: dot(r.Q, r.L_tilde) - r.eta * dot(r.Q, (1 - r.X_tilde) * (1 - r.X_tilde)) / 2)
    return log(path.M) / path.eta + path.sum(lambda r: r.L_tilde[m]) - learner >= 0


@path_claim
def potential_with_a_maximum(path):
    gain = maximum(path.sum(lambda r: r.X_tilde)) - path.sum(lambda r: dot(r.P, r.X_hat))
    spread = path.sum(lambda r: sum(q * (1 - 2 * x + x**2) for q, x in zip(r.Q, r.X_tilde, strict=True)))
    return gain - path.eta * spread / 2 <= log(path.M) / path.eta


@history_claim
def second_moment_by_hand(h):
    return h.k - sum(h.Q[m] * h.expect(lambda r, m=m: (r.X_tilde[m] - 1) ** 2) for m in h.experts) >= 0


@pytest.mark.parametrize("name", ["tower", "sparse", "lecture"])
@pytest.mark.parametrize(
    ("claim", "lemma"),
    [
        (potential_in_losses, "potential"),
        (potential_with_a_maximum, "potential"),
        (second_moment_by_hand, "second-moment"),
    ],
)
def test_a_restatement_is_decided_as_the_lemma_is(name, claim, lemma):
    result, built_in = only(reference(name), claim), check(reference(name)).claims[lemma]
    assert result.verdict == "holds"
    assert float(result.slack) == pytest.approx(float(built_in.slack), abs=1e-9)


TRUE = {
    "a pathwise identity": path_claim(lambda p: p.sum(lambda r: dot(r.Q, r.X_tilde)) == p.sum(lambda r: r.X)),
    "a pathwise tie": path_claim(lambda p: p.sum(lambda r: r.X / 3) <= p.sum(lambda r: maximum(r.x) / 3)),
    "a root of a sum": path_claim(
        lambda p: sqrt(p.sum(lambda r: r.L_tilde[0] ** 2)) <= 1 + p.sum(lambda r: r.L_tilde[0])
    ),
    "final weights": path_claim(lambda p, m: [p.final_Q[m] > 0, p.final_Q.sum() == 1]),
    "a strict bound": history_claim(lambda h, m: h.Q[m] < 1),
    "an absolute value": history_claim(lambda h, m: abs(h.expect(lambda r: r.X_tilde[m]) - dot(h.advice[m], h.x)) <= 0),
    "entropy": history_claim(lambda h: -dot(h.Q, log(h.Q)) <= log(h.M)),
    "the exponential inequality": step_claim(
        lambda r, m: exp(-r.L_tilde[m]) <= 1 - r.L_tilde[m] + r.L_tilde[m] ** 2 / 2
    ),
    "a minimum": step_claim(lambda r: minimum(r.L_tilde) <= 1),
    "equal expectations": instance_claim(
        lambda g, m: g.expect(lambda p: p.sum(lambda r: r.X_tilde[m])) == g.expert_rewards[m]
    ),
    "a variance": instance_claim(
        lambda g: g.expect(lambda p: p.sum(lambda r: r.X)) ** 2 <= g.expect(lambda p: p.sum(lambda r: r.X) ** 2)
    ),
    "the tuned bound": instance_claim(
        lambda g: log(g.M) / g.eta + g.eta * g.n * g.k / 2 == sqrt(2 * g.n * g.k * log(g.M))
    ),
}


@pytest.mark.parametrize("claim", TRUE.values(), ids=TRUE)
def test_a_true_claim_holds(claim):
    assert only(Instance([[1, "1/3"], ["1/2", 0], ["1/5", 1]], [[1, 0], ["1/4", "3/4"]]), claim).verdict == "holds"


def test_a_strict_claim_fails_on_a_tie():
    assert (
        only(reference("tower"), history_claim(lambda h: h.expect(lambda r: dot(r.Q, r.L_tilde**2)) < h.k)).verdict
        == "fails"
    )


def test_the_expectation_of_a_square_is_right():
    instance = Instance([[1, 0], [1, "1/2"]], IDENTITY, eta=1)
    (value,) = enclose(lambda g: [g.expect(lambda p: p.sum(lambda r: r.X) ** 2)], instance)
    first = 1 / (1 + math.exp(-2))
    assert float(value) == pytest.approx((4 + 2.25) / 4 + (first + (1 - first) / 4) / 2, abs=1e-12)


def test_an_undefined_claim_is_undecided_and_says_where():
    result = only(lecture(), history_claim(lambda h, i: h.P[i] * 0 + 1 / h.P[i] >= 1))
    assert result.verdict == "undecided"
    assert "round 3" in result.reason
    assert "undefined" in result.reason


def test_a_division_by_zero_is_not_cancelled_away():
    assert only(lecture(), history_claim(lambda h: (d := h.Q[0] - h.Q[1]) / d == 1)).verdict == "fails"
    assert only(lecture(), history_claim(lambda h: finite(1 / (h.Q[0] - h.Q[1])))).verdict == "fails"


def test_a_witness_names_the_entry_of_a_vector():
    assert only(lecture(), history_claim(lambda h: h.Q >= "1/4")).witness.part == "entry 1"


def remembering(path):
    seen = []
    return path.sum(lambda r: seen.append(r.Q[0]) or abs(seen[-1] - seen[max(len(seen) - 2, 0)])) <= 0


def leaking(path):
    seen = []
    return path.sum(lambda r: seen.append(r.Q[0]) or 0) <= seen[-1]


MISTAKES = {
    "minimum": history_claim(lambda h: max(h.Q[0], h.Q[1]) <= 1),
    "cannot branch": history_claim(lambda h: 0 <= h.Q[0] <= 1),
    "exp, log and sqrt": history_claim(lambda h: math.exp(h.eta) >= 1),
    "Fraction": history_claim(lambda h: h.Q[0] >= 1 / 3),
    "gave nothing": history_claim(lambda h: None),
    "gave a bool": history_claim(lambda h: len(h.Q) > 1),
    "range over": history_claim(lambda h, z: h.Q[z] > 0),
    "that round alone": path_claim(remembering),
    "another sum": path_claim(lambda p: p.sum(lambda r: r.X * p.sum(lambda s: s.X)) >= 0),
    "inside another": instance_claim(lambda g: g.expect(lambda p: (p.sum(lambda r: r.X) - g.regret) ** 2) >= 0),
    "path.fold": path_claim(leaking),
}


@pytest.mark.parametrize(("advice", "claim"), MISTAKES.items(), ids=MISTAKES)
def test_a_mistake_gets_advice_and_no_verdict(advice, claim):
    with pytest.raises(FormulaError, match=advice):
        check(lecture(), claim)


def test_a_schedule_leaves_out_what_needs_a_constant_rate():
    report = check(lecture(), algorithm=Exp4("anytime"))
    assert list(report.claims) == ["well-defined", "unbiased", "second-moment"]
    assert report.verdict == "holds"
    assert [note.split()[0] for note in report.notes] == ["potential", "regret-bound"]


@pytest.mark.parametrize("others", [[], ["unbiased"]])
def test_a_claim_that_was_asked_for_and_is_left_out_is_undecided(others):
    report = check(lecture(), [potential_in_losses, *others], algorithm=Exp4("anytime"))
    assert report.verdict == "undecided"
    assert "constant eta" in report.claims[potential_in_losses.name].reason


def test_support_follows_the_variant():
    assert check(lecture()).paths == 8
    assert check(lecture(), algorithm=Exp4(variant="auer", gamma="1/10")).paths == 16


@pytest.mark.parametrize(
    "algorithm",
    [
        Exp4(variant="ix"),
        Exp4(variant="auer", gamma="1/5"),
        Exp4(variant="exp4p", gamma="1/5", delta="1/10"),
        Exp4("anytime"),
    ],
    ids=repr,
)
def test_a_variants_regret_is_the_average_over_its_runs(algorithm):
    instance, earned = dense(3, 2, 3), 0
    for path in [(a, b, c) for a in (0, 1) for b in (0, 1) for c in (0, 1)]:
        rounds = algorithm.run(instance, actions=path).rounds
        earned += math.prod(float(r.P[r.action]) for r in rounds) * sum(r.reward for r in rounds)
    pairs = list(zip(instance.advice, instance.rewards, strict=True))
    best = max(sum(Fraction(E[m][i] * x[i]) for E, x in pairs for i in (0, 1)) for m in range(3))
    assert float(check(instance, algorithm=algorithm).regret) == pytest.approx(best - earned, abs=1e-10)


def test_a_claim_that_is_false_here_and_undefined_there_has_no_least_slack():
    result = only(lecture(), step_claim(lambda r: 1 / r.X >= 2))
    assert (result.verdict, result.slack, result.witness.path) == ("fails", None, (0,))


def test_one_piece_of_a_maximum_may_hold_where_the_whole_fails():
    result = only(lecture(), path_claim(lambda p: maximum(p.sum(lambda r: r.X), p.n + 1) <= 4))
    assert (result.verdict, result.slack) == ("fails", -1)


@pytest.mark.parametrize(
    ("first", "update", "losses"),
    [
        (lambda p: (0 * p.prior, 0), lambda s, r: (s[0] + r.L_tilde, s[1] + r.X), lambda s: s[0]),
        (lambda p: [p.prior, [0, 0]], lambda s, r: (r.Q, s[1] + r.L_tilde), lambda s: s[1]),
        (lambda p: {"L": 0 * p.prior, "X": 0}, lambda s, r: {"X": r.X, "L": s["L"] + r.L_tilde}, lambda s: s["L"]),
    ],
)
def test_a_fold_carries_tuples_and_dicts_of_vectors(first, update, losses):
    by_fold = check(lecture(), path_claim(lambda p: losses(p.fold(update, first(p)))[1] <= 4), confirm=True)
    by_sum = check(lecture(), path_claim(lambda p: p.sum(lambda r: r.L_tilde[1]) <= 4))
    (folded,), (summed,) = by_fold.claims.values(), by_sum.claims.values()
    assert (folded.verdict, folded.witness.path) == (summed.verdict, summed.witness.path)
    assert written(folded.slack, 8) == written(summed.slack, 8)


def test_a_fold_of_several_parts_keeps_its_shape_and_has_no_other_memory():
    calls = []

    def counting(value, r):
        calls.append(r.A)
        return value[0], value[1] + len(calls)

    for update, cause in ((lambda s, r: (s[1], s[0]), "same shape"), (counting, "earlier calls")):
        with pytest.raises(FormulaError, match=rf"test_own_claims.py, line \d+: .*{cause}"):
            check(lecture(), path_claim(lambda p, update=update: p.fold(update, (p.prior, 0))[1] <= 4))


def test_a_round_has_the_conditional_expectations_of_its_history():
    asked = path_claim(lambda p: p.sum(lambda r: r.expect(lambda s: s.X * r.X) + r.probability(lambda s: s.X > 0)) <= 5)
    by_hand = path_claim(lambda p: p.sum(lambda r: r.P @ r.x * r.X + r.P @ where(r.x > 0, 1, 0)) <= 5)
    (one,), (other,) = (check(lecture(), claim, confirm=True).claims.values() for claim in (asked, by_hand))
    assert written(one.slack, 8) == written(other.slack, 8)
