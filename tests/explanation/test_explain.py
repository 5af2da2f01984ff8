import random
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import plain_exp4
import pytest

from exp4_exact import Exp4, InputError, Instance, lecture
from exp4_exact.writing.decimals import is_tight, written
from proofs_numeric import GALLERY, check, explain
from proofs_numeric.claims.rounds import Rounds
from proofs_numeric.explanation.blocks import as_text
from proofs_numeric.explanation.gallery_refutations import what_breaks
from proofs_numeric.explanation.horizons import longer_games
from proofs_numeric.explanation.numerals import span
from proofs_numeric.explanation.path_tree import grow

REFERENCE = Path(__file__).parents[1] / "reference"
LECTURE = "1.062267310 1.062267310 1.928120102 2.148766942 2.393594507 2.497663833 3.122079792 3.330218445"


def random_instance(seed, n, k, M):
    generator = random.Random(seed)

    def row():
        weights = [generator.choice([0, 1, 3]) for _ in range(k)]
        weights[generator.randrange(k)] += 1
        return [Fraction(weight, sum(weights)) for weight in weights]

    rewards = [[Fraction(generator.randint(0, 4), 4) for _ in range(k)] for _ in range(n)]
    return Instance(rewards, [[row() for _ in range(M)] for _ in range(n)])


def contains(value, truth):
    margin = plain_exp4.mp.mpf(10) ** -45 * max(1, abs(truth))
    lo, hi = [plain_exp4.real(value)] * 2 if isinstance(value, Fraction) else (value.lo, value.hi)
    return truth - margin <= hi and truth + margin >= lo


def test_the_chain_on_the_lecture_instance():
    chain = explain().chain
    assert [written(link.value) for link in chain] == LECTURE.split()
    assert sum(float(link.share) for link in chain[1:]) == pytest.approx(1)


@pytest.mark.parametrize("name", ["tower", "sparse", "large-eta"])
@pytest.mark.parametrize("eta", [None, "1e-9", "1e6"])
def test_every_line_is_tight_and_none_is_below_the_one_before(name, eta):
    instance = Instance.load(REFERENCE / f"{name}.json")
    if eta:
        instance = Instance(instance.rewards[:7], instance.advice[:7])
    explanation = explain(instance, algorithm=Exp4(eta))
    assert explanation.verdict == "holds"
    assert all(is_tight(link.value, 9) for link in explanation.chain)
    assert all(span(before.value)[0] <= span(link.value)[1] for before, link in pairwise(explanation.chain))
    assert not any(link.falls for link in explanation.chain)


@pytest.mark.parametrize("seed", range(9))
def test_the_chain_contains_what_the_plain_formulas_give(seed):
    instance, eta = random_instance(seed, 3, 2 + seed % 2, 2 + seed // 5), ["1e-9", "1/3", "2"][seed % 3]
    chain = explain(instance, algorithm=Exp4(eta), digits=9 + 21 * (seed % 2)).chain
    for link, truth in zip(chain, plain_exp4.chain(instance, plain_exp4.real(eta)), strict=True):
        assert contains(link.value, truth), link.step.name
        assert is_tight(link.value, 9 + 21 * (seed % 2))


def test_too_many_paths_give_ranges_and_say_so():
    explanation = explain(random_instance(0, 50, 3, 2))
    assert explanation.verdict == "undecided"
    assert "known only as ranges" in repr(explanation)
    assert [bar.kind for bar in explanation.overview.bars[:5]] == ["range"] * 5
    assert (
        0
        < span(explanation.chain[2].value)[0]
        < span(explanation.chain[3].value)[1]
        <= span(explanation.chain[4].value)[1]
    )


def test_a_variant_shows_the_step_that_it_breaks(cli):
    outcome = cli("explain", "--variant", "ix", "--actions", "1,1,0,1")
    assert outcome.code == 1
    assert "breaks at “unbiasedness”" in outcome.out
    assert "X̂_1 = 1 − 1{A = 1} ((1 − X) / (P_A + γ)) = 1 − (1 − 0) / (0.5 + 0.2081) = −0.4122\n" in outcome.out


@pytest.mark.parametrize(
    ("algorithm", "step", "assumption"),
    [
        (Exp4(variant="ix"), "unbiasedness", "the credits are right on average"),
        (Exp4(variant="auer", gamma="0.1"), "unbiasedness", "actions are drawn from the vote"),
        (Exp4(prior=["0.2", "0.8"]), "one weight ≤ all weights", "the weights start equal"),
        (Exp4(1, update=lambda r: r.Q), "one weight ≤ all weights", "the weights start equal"),
    ],
)
def test_a_broken_step_names_the_one_assumption_that_broke(algorithm, step, assumption):
    link = next(link for link in explain(algorithm=algorithm).chain if link.breaks)
    assert link.step.name == step
    assert [each.words[: len(assumption)] for each, _ in link.unmet] == [assumption]


@pytest.mark.parametrize(
    "algorithm", [Exp4(share="0.1"), Exp4(discount="1/2"), Exp4(variant="exp4p", gamma=0.5, delta=0.5)]
)
def test_each_sign_in_the_chain_is_true_of_its_numbers(algorithm):
    chain = explain(algorithm=algorithm).chain
    assert any(link.unmet for link in chain)
    for before, link in pairwise(chain):
        a, b = float(before.value), float(link.value)
        assert {"=": abs(a - b) < 1e-9, "≤": a <= b + 1e-9, "<": a < b, ">": a > b}[link.relation]


def test_estimating_rewards_breaks_the_exponential_inequality():
    chain = explain(Instance([[1, 1]] * 2, [[1, 0], [0, 1]]), algorithm=Exp4(1, variant="auer", gamma=0)).chain
    broken = {link.step.name: [each.words for each, _ in link.unmet] for link in chain if link.breaks}
    assert broken["the exponential inequality"] == ["no estimated loss is negative, $L̃_m ≥ 0$"]
    assert "unbiasedness" not in broken


def test_a_path_is_worked_with_its_numbers_in_the_formulas(cli):
    outcome = cli("explain", "--eta", "1/2", "--actions", "1,1,0,1")
    assert outcome.code == 0
    assert "X̂_1 = 1 − 1{A = 1} ((1 − X) / P_A) = 1 − (1 − 0) / 0.5 = −1\n" in outcome.out
    assert "Q_1 exp(η X̃_1) = 0.5 × exp(0.5 × (−1)) = 0.3033\n" in outcome.out
    assert "P_0 = Σ_m Q_m E_m0 = 0.7311 × 1 + 0.2689 × 0.5 = 0.8655\n" in outcome.out


def test_a_tower_is_worked_in_words_and_never_as_zero():
    text = repr(explain(Instance([[0, 0]] * 9, [[1, 0], [0, 1]]), actions=[0] * 9))
    assert "1 − (1 − 0) / tiny = −huge" in text
    assert "“Tiny” is positive" in text


def test_json(cli):
    result = cli("explain", "--json", "--actions", "0,0,0,0").json
    for link, expected in zip(result["chain"], LECTURE.split(), strict=True):
        assert link["step"]
        assert [round(Fraction(link["value"][end]), 9) for end in ("lo", "hi")] == [Fraction(expected)] * 2
    assert [r["action"] for r in result["run"]["rounds"]] == [0] * 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--eta", "anytime"], "constant rate"),
        (["--actions", "0,0,1,0"], "action 1 is impossible"),
        (["--actions", "0"], "expected 4"),
        (["--digits", "0"], "digits"),
        (["-o", "proof.pdf"], "must end in .html or .tex"),
        (["-o", "missing/proof.tex"], "cannot be written"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(cli, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    outcome = cli("explain", *arguments)
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err
    assert not list(tmp_path.iterdir())


def test_an_algorithm_for_which_the_lines_mean_nothing_is_refused():
    with pytest.raises(InputError, match="not a distribution"):
        explain(algorithm=Exp4(mixing=lambda r: 2 * r.vote))
    with pytest.raises(InputError, match="normalised"):
        explain(algorithm=Exp4(normalise=lambda weights: weights))


def test_a_cut_tree_keeps_the_likeliest_paths_and_the_given_ones():
    instance, eta = random_instance(1, 6, 2, 2), plain_exp4.real(1)
    paths = [((), 1, [eta / 2] * 2)]
    for t in range(instance.n):
        paths = [
            ((*path, action), chance * P, next_Q)
            for path, chance, Q in paths
            for action, P, _, _, next_Q in plain_exp4.draws(instance, eta, t, Q)
        ]
    ranked = [path for path, _, _ in sorted(paths, key=lambda each: -each[1])]
    report = check(instance, algorithm=Exp4(1))
    tree = grow(Rounds.of(Exp4(1).rule_for(instance), instance), report, [ranked[-2]])
    assert set(tree.leaves) == {*ranked[:8], ranked[-2], report.claims["potential"].witness.path} != set(ranked)
    forks = {fork.path: fork for fork in tree.nodes}
    for path, chance, Q in paths:
        if path in forks:
            assert contains(forks[path].probability, chance)
            assert all(map(contains, forks[path].Q, Q))


def test_every_exhibit_fails_but_the_control():
    cards = what_breaks().blocks[-1].cards
    assert [card.badge.word for card in cards] == ["fails"] * len(GALLERY) + ["holds"]
    *false, control = [as_text(card.blocks[-1].entries[-1][1][0]) for card in cards]
    assert all(" > " in sides or " ≠ " in sides for sides in false)
    assert control.startswith("1 ≤ 2")


def test_longer_games_go_on_until_the_bound_bites():
    rows = longer_games(lecture()).blocks[1].rows
    twice = Instance(lecture().rewards * 2, lecture().advice * 2)
    regret, *_, bound = plain_exp4.chain(twice, plain_exp4.tuned(twice))
    assert rows[1] == ["8", "6", "2.5", f"{float(bound):.3f}", f"{float(regret):.3f}"]
    assert rows[-1][:4] == ["4,000", "3,000", "1,250", "105.3"]


def test_many_experts_or_actions_are_explained_with_progress(tmp_path):
    tasks = set()
    for name, instance in {"experts": random_instance(0, 1, 2, 9), "actions": random_instance(0, 1, 9, 2)}.items():
        explanation = explain(instance, progress=lambda task, _: tasks.add(task))
        assert explanation.verdict == "holds"
        explanation.save(tmp_path / f"{name}.html", progress=lambda task, _: tasks.add(task))
        assert "stops after its first 6" in (tmp_path / f"{name}.html").read_text(encoding="utf-8")
    assert {"Tracing the rounds", "Writing the lecture"} <= tasks
