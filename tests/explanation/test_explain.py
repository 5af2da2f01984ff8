import random
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import plain_exp4
import pytest

from exp4_exact import Exp4, InputError, Instance
from exp4_exact.writing.decimals import is_tight, written
from proofs_numeric import GALLERY, explain
from proofs_numeric.explanation.gallery_refutations import refutations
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
    assert "(1 − X) / P_1" not in outcome.out  # That is Exp4's estimator, and not the one that ran.


def test_a_path_is_worked_with_its_numbers_in_the_formulas(cli):
    outcome = cli("explain", "--eta", "1/2", "--actions", "1,1,0,1")
    assert outcome.code == 0
    assert "X̂_1 = 1 − (1 − X) / P_1 = 1 − (1 − 0) / 0.5 = −1\n" in outcome.out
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
    tree = grow(Exp4(1).rule_for(instance), instance, len(ranked), ranked[-1], [ranked[-2]])
    assert set(tree.leaves) == {*ranked[:8], *ranked[-2:]} != set(ranked)
    forks = {fork.path: fork for fork in tree.forks}
    for path, chance, Q in paths:
        if path in forks:
            assert contains(forks[path].probability, chance)
            assert all(map(contains, forks[path].Q, Q))


def test_every_exhibit_fails_but_the_control():
    *false, control = refutations()
    assert {each.exhibit.name: each.verdict for each in false} == dict.fromkeys(GALLERY, "fails")
    assert all(">" in each.sides or "≠" in each.sides for each in false)
    assert (control.verdict, control.sides) == ("holds", "1 ≤ 2")
