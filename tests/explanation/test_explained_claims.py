import pytest

from exp4_exact import Exp4, InputError, Instance, dot, lecture, log, maximum, sqrt
from proofs_numeric import explain, history_claim, instance_claim, path_claim, step_claim
from proofs_numeric.lemmas import gain, spread

IDENTITY = [[1, 0], [0, 1]]


def text_of(claims, instance=None, **options):
    return " ".join(repr(explain(instance or lecture(), claims, **options)).split())


def test_a_failing_path_is_worked_through_with_each_rounds_terms():
    @path_claim
    def first_order(path, m):
        return gain(path, m) <= log(path.M) / path.eta

    text = text_of([first_order], Instance([[1, 0]] * 2, IDENTITY, eta=1))
    assert "It is false on the path 1, 1, for expert 0, where its two sides are 2 > 0.6931." in text
    assert "1 1 1 2 1 1.000 sum 2.000" in text
    assert "right side log M / η = log 2 / 1 = 0.6931" in text
    assert "X̂_1 = 1 − 1{A = 1} ((1 − X) / P_A) = 1 − (1 − 0) / 0.1192 = −7.389" in text


def test_the_tightest_history_has_each_draw():
    claim = history_claim(lambda h: h.expect(spread) <= maximum(h.advice, axis=0).sum(), name="by-advice")
    text = text_of([claim], Instance([[0, "1/2"]], [[1, 0], ["1/2", "1/2"]]))
    assert "It is tightest in round 1, where its two sides are 0.9583 ≤ 1.5." in text
    assert "0 0.75 1.111 1 0.25 0.5 mean 0.9583" in text
    assert "Σ_i max_m E_mi = 1 + 0.5 = 1.5" in text


def test_the_right_entry_of_the_right_part_is_worked():
    claim = step_claim(lambda r: {"easy": r.Q <= 1, "hard": r.next_Q >= r.Q / 2}, name="parts")
    text = text_of([claim], Instance([[1, 0]], IDENTITY, eta=1))
    assert "in the part “hard, entry 1”" in text
    assert "right side Q_1/2 = 0.5/2 = 0.25" in text


def test_a_learner_with_memory_shows_its_own_formulas():
    adaptive = Exp4(
        memory={"V": 0},
        remember=lambda r: {"V": r.memory.V + dot(r.Q, r.L_tilde**2)},
        eta=lambda r: sqrt(log(r.M) / (r.k + r.memory.V)),
    )
    claim = path_claim(lambda path: path.sum(lambda r: r.eta) >= 2, name="rates")
    text = text_of([claim], Instance([[0, 0]] * 2, IDENTITY), algorithm=adaptive)
    assert "η = √(log M / (k + V)) = √(log 2 / (2 + 2)) = 0.4163" in text
    assert "0.5887 2" in text and "sum 1.005" in text  # noqa: PT018


def test_what_is_no_one_formula_is_shown_as_its_code():
    @path_claim
    def best_reward(path):
        return path.fold(lambda best, r: maximum(best, r.X), 0) >= 1

    text = text_of([best_reward])
    assert "return path.fold(lambda best, r: maximum(best, r.X), 0) >= 1" in text
    assert "It is false on the path 1, 1, 0, 1, where its two sides are 0 < 1." in text


def test_the_command_takes_a_file_and_its_exit_code_is_their_verdict(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from proofs_numeric import instance_claim\n@instance_claim\ndef small(game):\n    return game.regret <= 1\n"
    )
    outcome = cli("explain", "--claims", tmp_path / "mine.py", "--json")
    assert outcome.code == 1
    assert outcome.json["claims"]["small"]["formulas"] == [{"text": "R_n ≤ 1", "latex": r"R_{n}\le 1"}]


def test_a_path_cannot_be_chosen_for_claims():
    with pytest.raises(InputError, match="tightest or failing"):
        explain(lecture(), [instance_claim(lambda game: game.regret <= 1)], actions=[0] * 4)


def test_an_expectation_is_worked_out_path_by_path():
    claim = instance_claim(lambda game: game.regret <= game.probability(lambda path: path.regret >= 2), name="tail")
    text = text_of([claim], Instance([[1, 0]] * 2, IDENTITY, eta=1))
    # After action 1 pays nothing at P = 1/2, its probability is 1 / (1 + e²) = 0.1192.
    assert "0, 0 0.25 2 0 0, 1 0.25 1 0 1, 0 0.4404 1 0 1, 1 0.05960 0 1 mean 1.190 0.05960" in text
