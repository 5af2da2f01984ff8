from fractions import Fraction

import pytest
from learners import RATES as LEARNT_RATES

from exp4_exact import Exp4, FormulaError, InputError, Instance, dot, finite, log, maximum, sqrt, where
from proofs_numeric.checker import check
from proofs_numeric.claims.claim import history_claim, instance_claim, path_claim, step_claim
from proofs_numeric.counterexamples import search, searcher
from proofs_numeric.counterexamples.attempts import Attempt, attempted
from proofs_numeric.counterexamples.shapes import Shape
from proofs_numeric.gallery import CONTROL, GALLERY
from proofs_numeric.lemmas import LEMMAS, potential, regret_bound, second_moment, unbiased


@pytest.fixture(autouse=True)
def no_deadline(monkeypatch):
    """A busy machine must not change a result. The budget still fixes the amount of work."""
    monkeypatch.setattr(searcher, "monotonic", lambda: 0)


def refuted(claim, algorithm=None, **bounds):
    instance = search(claim, algorithm, jobs=1, **bounds).counterexample
    assert check(instance, [claim], algorithm=algorithm).verdict == "fails"
    return instance


def numbers_of(instance):
    return [x for rows in (instance.rewards, *instance.advice) for row in rows for x in row]


def spread(r):
    return dot(r.Q, r.L_tilde**2)


@pytest.mark.parametrize("exhibit", list(GALLERY.values())[:8], ids=lambda exhibit: exhibit.name)
def test_the_gallery_is_refuted_with_no_hint(exhibit, tmp_path):
    search(exhibit.claim, jobs=1).counterexample.save(tmp_path / "found.json")
    found = Instance.load(tmp_path / "found.json")
    assert check(found, [exhibit.claim]).verdict == "fails"
    assert found.n <= exhibit.instance.n
    assert max(x.denominator for x in [*numbers_of(found), found.parameters.eta]) <= 10


@pytest.mark.parametrize("claim", [*LEMMAS, CONTROL.claim], ids=lambda claim: claim.name)
def test_a_true_claim_gets_a_nearest_miss_and_no_verdict(claim):
    outcome = search(claim, budget=0.5, jobs=1)
    assert (outcome.verdict, outcome.counterexample, outcome.report.verdict) == ("undecided", None, "holds")
    assert (outcome.instance.n, outcome.instance.k, outcome.instance.M) in outcome.tried
    for advice, x in zip(outcome.instance.advice, outcome.instance.rewards, strict=True):
        earned = [sum(p * reward for p, reward in zip(row, x, strict=True)) for row in advice]
        assert max(earned) - min(earned) > 0.09  # There is something to learn.


def test_the_greatest_regret_is_at_one_action_winning_throughout():
    outcome = search(regret_bound, Exp4("tuned"), worst="regret", n=range(1, 8), k=2, advice="identity", binary=True)
    expected = [0.5, 0.8677591, 1.1912205, 1.4813492, 1.7465673, 1.9916031, 2.2195610]
    assert [float(finding.regret) for finding in outcome.findings] == pytest.approx(expected, abs=1e-7)
    assert [finding.instance.rewards for finding in outcome.findings] == [((1, 0),) * n for n in range(1, 8)]
    assert outcome.instance.n == 7


def test_the_least_slack_is_found_inside_the_range():
    # In one round the slack is log 2 / η + ηℓ² − ℓ, which is least at ℓ = 1/(2η).
    outcome = search(potential, Exp4(2), worst="slack", n=1, k=2, advice="identity")
    assert float(outcome.findings[0].slack) == pytest.approx(0.6931471805599453 / 2 - 1 / 8)
    assert Fraction(3, 4) in outcome.instance.rewards[0]


def test_the_slack_leads_to_a_spot_that_sampling_would_miss():
    @step_claim
    def off_the_spot(r):
        return (r.X - 0.37) ** 2 + (r.advice[0, 0] - 0.81) ** 2 + (r.eta - 7) ** 2 >= 1e-5

    assert refuted(off_the_spot).parameters.eta == 7


def test_a_claim_with_everything_on_one_side_still_guides():
    @path_claim
    def moved(path, m):
        terms = path.sum(lambda r: r.X_tilde[m] - dot(r.Q, r.X_tilde) - r.eta / 4 * spread(r))
        return terms - log(path.M) / path.eta <= 0

    assert refuted(moved).n == 3


def test_expectations_are_followed_past_the_paths_that_can_be_listed():
    claim = instance_claim(lambda game: game.regret <= sqrt(2 * game.n * game.k * log(game.M)))
    assert refuted(claim, n=14, k=2, M=2).n == 14


@pytest.mark.parametrize(
    "claim",
    [
        history_claim(lambda h: h.expect(spread) <= h.k - Fraction(1, 10**30), name="by a hair"),
        history_claim(lambda h: h.expect(spread) < h.k, name="by a tie"),
        step_claim(lambda r: finite(1 / r.P), name="undefined"),
        step_claim(lambda r: r.next_Q >= 1e-30, name="on a tiny scale"),
        step_claim(lambda r: r.L_hat <= 10**9, name="on a rare action"),
        history_claim(lambda h: [h.x[i] > 0 for i in h.actions if h.x[i].rational < 0.5], name="needs a value"),
        history_claim(lambda h: h.k <= len(h.supported), name="needs the support"),
    ],
    ids=lambda claim: claim.name,
)
def test_failures_that_floats_hardly_see(claim):
    instance = refuted(claim)
    assert instance.n == 1
    assert all(x.denominator <= 10 or str(x.denominator).strip("0") == "1" for x in numbers_of(instance))


def test_a_true_claim_that_branches_on_the_advice_is_not_refuted():
    @history_claim
    def unbiased_where_played(h, i):
        is_played = any(entry.rational != 0 for entry in h.advice.columns[i])
        return [h.expect(lambda r: r.X_hat[i]) == h.x[i]] if is_played else []

    outcome = search(unbiased_where_played, budget=0.5, jobs=1)
    assert (outcome.counterexample, outcome.report.verdict) == (None, "holds")


def test_floats_that_always_cry_wolf_refute_nothing(monkeypatch):
    monkeypatch.setattr("proofs_numeric.counterexamples.floats.Floats.square", lambda _, a: 5 * a * a)
    outcome = search(second_moment, budget=0.3, jobs=1)
    assert (outcome.counterexample, outcome.report.verdict) == (None, "holds")


def test_an_own_estimator_is_searched_and_said_to_be_missing_from_the_file():
    clipped = Exp4(estimator=lambda r: 1 - r.played * ((1 - r.X) / maximum(r.propensity, 0.01)))
    outcome = search(unbiased, clipped, jobs=1)
    assert check(outcome.counterexample, [unbiased], algorithm=clipped).verdict == "fails"
    assert check(outcome.counterexample, [unbiased]).verdict == "holds"
    assert "cannot hold your estimator" in repr(outcome)


@pytest.mark.parametrize("eta", [Fraction(1, 3), "tuned", "anytime"])
def test_a_given_rate_is_kept(eta):
    claim = step_claim(lambda r: r.next_Q >= r.Q / 2)
    assert refuted(claim, Exp4(eta)).parameters.eta == eta


def test_the_counterexample_stays_within_the_bounds():
    advice = [[1, 0, 0], [0, "1/2", "1/2"]]
    claim = GALLERY["potential-without-log"].claim
    instance = refuted(claim, n=[3, 5], advice=advice, binary=True, eta_range=("1/70", "1/60"))
    assert instance.advice == Instance([[0] * 3] * 3, advice).advice
    assert {x for row in instance.rewards for x in row} <= {0, 1}
    assert Fraction(1, 70) <= instance.parameters.eta <= Fraction(1, 60)


@pytest.mark.parametrize(("eta", "seed"), [(None, 0), ("tuned", 1)])
def test_a_counterexample_is_fit_for_a_paper(eta, seed):
    instance = refuted(instance_claim(lambda game: game.regret >= 0), Exp4(eta), seed=seed)
    assert instance.n <= 4
    assert max(x.denominator for x in numbers_of(instance)) <= 5


def pruned(r):
    kept = where(r.vote > "1/10", r.vote, 0)
    return kept / kept.sum()


@pytest.mark.parametrize(
    ("claim", "algorithm"),
    [
        (step_claim(lambda r: r.Q <= "3/4"), Exp4(prior="0.7,0.2,0.1", discount="1/2")),
        (step_claim(lambda r: r.next_Q >= r.Q / 2), Exp4(share="1/10")),
        (step_claim(lambda r: r.next_Q >= r.Q * 0.9), Exp4(variant="exp3s", gamma="1/2", share="1/10")),
        (instance_claim(lambda game: game.regret <= game.n / 2), Exp4(**LEARNT_RATES["disagreement"])),
        (step_claim(lambda r: r.memory.V <= 3), Exp4(**LEARNT_RATES["spread"])),
        (unbiased, Exp4(mixing=pruned)),
        (path_claim(lambda path: path.fold(lambda best, r: maximum(best, r.L_tilde[0]), 0) <= 5), Exp4()),
        (history_claim(lambda h: h.probability(lambda r: r.propensity < 0.1) <= 0.05), Exp4()),
        (instance_claim(lambda game: game.probability(lambda path: path.regret >= game.n) <= 0.1), Exp4()),
    ],
    ids=["prior", "share", "exp3s", "advice", "memory", "pruning", "fold", "an event", "on the threshold"],
)
def test_every_learner_and_kind_of_formula_is_searched(claim, algorithm, tmp_path):
    refuted(claim, algorithm).save(tmp_path / "found.json")
    saved, given = Instance.load(tmp_path / "found.json").parameters, algorithm.parameters
    assert (saved.prior, saved.share, saved.discount) == (given.prior, given.share, given.discount)


@pytest.mark.parametrize("assume", [lambda shape: shape.k + 5 == shape.M, "M == k + 5 and not n > 9"])
def test_only_shapes_that_are_assumed_are_tried(assume):
    outcome = search(step_claim(lambda r: r.next_Q <= 2 * r.Q), assume=assume, jobs=1)
    assert {shape.M - shape.k for shape in outcome.tried} == {5}
    assert (outcome.counterexample.k, outcome.counterexample.M) == (2, 7)


def test_an_assumption_can_make_a_claim_true():
    claim = step_claim(lambda r: r.L_tilde <= r.k)
    assert refuted(claim, n=1).M == 3
    outcome = search(claim, n=1, assume=lambda shape: log(shape.M) <= log(shape.k + 0.5), budget=0.5, jobs=1)
    assert (outcome.counterexample, outcome.report.verdict) == (None, "holds")


def test_an_exception_at_one_shape_names_it():
    claim = step_claim(lambda r: [1, 1][int(r.M) - 2] >= r.X)
    with pytest.raises(FormulaError, match=r"line \d+: IndexError.*\(at n = 1, k = 2, M = 4; assume"):
        search(claim, M=range(2, 6), jobs=1)


@pytest.mark.parametrize("shape", [{"k": 2, "M": 1000}, {"k": 60, "M": 2}], ids=str)
def test_many_actions_or_experts(shape):
    instance = refuted(step_claim(lambda r: r.L_hat[0] <= 1.5), n=1, budget=5, **shape)
    assert (instance.k, instance.M) == (shape["k"], shape["M"])


def test_the_seed_fixes_the_result():
    first, again, other = (search(potential, n=2, k=2, M=3, budget=0.1, seed=seed) for seed in (1, 1, 2))
    assert first.to_json() == again.to_json()
    tables = [
        attempted(each.task, Attempt(Shape(2, 2, 3), 0)).miss.draft.table.tolist() for each in (first, again, other)
    ]
    assert tables[0] == tables[1] != tables[2]


def test_a_claim_may_have_nothing_to_say_of_the_first_round():
    assert refuted(step_claim(lambda r: r.Q <= "3/4" if int(r.t) > 1 else [])).n == 2


def test_the_clock_cuts_the_work_short_and_says_so(monkeypatch):
    readings = iter([0])
    monkeypatch.setattr(searcher, "monotonic", lambda: next(readings, 1000))
    outcome = search(potential, jobs=1)
    assert list(outcome.tried) == [(1, 2, 2)]
    assert "The time ran out" in repr(outcome)


def test_a_mistake_in_the_claim_is_an_error_at_its_line():
    with pytest.raises(FormulaError, match=r"test_search\.py, line \d+: .*cannot branch"):
        search(step_claim(lambda r: r.X <= 1 if r.X > 0 else []))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 0}, "n: must be from 1"),
        ({"k": range(1, 3)}, "k: must be from 2"),
        ({"M": 2.5}, "M: expected a whole number"),
        ({"n": range(1, 10**12)}, "n: must be from 1 to 2,000"),
        ({"n": 100, "k": 100}, "at most 2,000"),
        ({"advice": [[1, 0], [1, 1]]}, "expert 1: the row sums to 2"),
        ({"advice": [[1, 0], [0, 1]], "k": 3}, "not among the given"),
        ({"advice": "uniform"}, "advice: expected identity"),
        ({"eta_range": (2, 1)}, "lower end first"),
        ({"eta_range": (1, 2), "algorithm": Exp4(1)}, "not both"),
        ({"algorithm": Exp4("anytime")}, "stated for a constant eta"),
        ({"M": 1001}, "M: must be from 2 to 1,000 in a search, not 1,001"),
        ({"k": range(2, 10**6)}, "not 999,999"),
        ({"assume": lambda shape: shape.M > 99}, "no shape within the bounds"),
        ({"assume": "__import__('os')"}, "expected a comparison in n, k and M"),
        ({"assume": "M <= 9**9**9**9"}, "OverflowError"),
        ({"assume": "M - k"}, "expected a comparison"),
        ({"assume": True}, "expected a function of the shape"),
        ({"assume": lambda shape: 1 / (shape.k - 3) > 0}, r"line \d+: ZeroDivisionError.* \(at n = 1, k = 3, M = 2\)"),
        ({"worst": "luck"}, "slack or regret"),
        ({"budget": float("nan")}, "budget"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_bounds_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        search(potential, **options)
