"""What cannot be followed at every length is refused, with its line. It is never misread."""

import pytest
from proving_by_hand import certificate_for

from exp4_exact import Exp4, implies, indicator, sqrt
from proofs_numeric import LEMMAS, history_claim, path_claim, step_claim
from proofs_numeric.prover.front.any_algorithm import AnyAlgorithm, Coverage
from proofs_numeric.prover.front.propositions import parts_of
from proofs_numeric.prover.front.refusals import Inexpressible, MemoryFound
from proofs_numeric.prover.shortcut import Shortcut

EXP4 = AnyAlgorithm(Coverage(Exp4()))


def caught(h):
    try:
        return len(h.Q) > 5
    except Exception:
        return h.k >= 2


def through_a_helper(h):
    return caught(h)


REFUSED = {
    "a loop": (history_claim, lambda h: sum(h.Q[0] for _ in h.actions) <= 1, "whole vectors"),
    "a loop over a vector": (history_claim, lambda h: sum(h.Q) <= 1, "whole vectors"),
    "a loop over the columns": (history_claim, lambda h: [c.sum() >= 0 for c in h.advice.columns], "whole vectors"),
    "a length": (history_claim, lambda h: len(h.P) <= h.k, "whole vectors"),
    "a numbered entry": (history_claim, lambda h: h.P[0] + h.P[1] == 1, "whole vectors"),
    "a slice": (history_claim, lambda h: h.P[1:].sum() <= 1, "whole vectors"),
    "a list of its own": (history_claim, lambda h: (h.P * [1, 2]).sum() <= 2, "whole vectors"),
    "experts against actions": (history_claim, lambda h: (h.P * h.Q).sum() <= 1, "meets one over the experts"),
    "an expert as an action": (history_claim, lambda h, m: h.P[m] <= 1, "meets one over the experts"),
    "a range": (history_claim, lambda h: [h.k >= j for j in range(h.k)], "no one value"),
    "the value of k": (history_claim, lambda h: h.k >= (3 if h.k.rational == 2 else 2), "no one value"),
    "the number of a round": (history_claim, lambda h: h.t <= int(h.t), "no one value"),
    "a branch on an index": (history_claim, lambda h, m: h.Q[m] <= (0 if m else 1), "stands for all of them"),
    "a branch on two indices": (history_claim, lambda h, m, j: h.Q[m] <= (0 if m == j else 1), "cannot branch"),
    "arithmetic on an index": (history_claim, lambda h, m: h.Q[m - 1] <= 1, "stands for all of them"),
    "an index as a key": (step_claim, lambda r: {0: 0}.get(r.A, 1) >= r.X, "stands for all of them"),
    "an index as text": (step_claim, lambda r: (0 if f"{r.A}" == "0" else 1) >= r.X, "stands for all of them"),
    "the support": (history_claim, lambda h, i: h.P[i] >= (i in h.supported), "implies"),
    "a fold": (path_claim, lambda p: p.fold(lambda best, r: best + r.X, 0) >= 0, "path.sum"),
    "the table of rewards": (path_claim, lambda p: p.rewards[0].sum() >= 0, "no list of the rounds"),
    "the losses": (history_claim, lambda h, m: h.losses[m] >= 0, "weights Q"),
    "a function of each row": (history_claim, lambda h: h.advice.by_rows(lambda row: row.sum()) == 1, "each entry"),
    "identity": (history_claim, lambda h, m, j: h.Q[m] <= (0 if m is j else 1), "try, is"),
    "a type": (history_claim, lambda h, m: h.Q[m] <= (0 if isinstance(m, int) else 1), "try, is"),
    "a caught error": (history_claim, caught, "try, is"),
    "one caught by a helper": (history_claim, through_a_helper, "try, is"),
}


@pytest.mark.parametrize(("decorator", "function", "advice"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_names_the_line_and_what_to_write(decorator, function, advice):
    with pytest.raises(Inexpressible, match=rf"test_front_end\.py, line \d+: .*{advice}"):
        parts_of(decorator(function), EXP4)


def running_total(path):
    total = [0]

    def term(r):
        total[0] += r.X
        return total[0]

    return path.sum(term) <= path.n


def first_round_kept(path):
    kept = {}
    return path.sum(lambda r: kept.setdefault("X", r.X) - r.X) == 0


def calls_counted(path):
    calls = []
    return path.sum(lambda r: calls.append(r) or 0) + len(calls) <= path.n + 1


def leaked(path):
    seen = []
    path.sum(lambda r: seen.append(r.X) or 0)
    return seen[0] <= 1


@pytest.mark.parametrize("function", [running_total, first_round_kept, calls_counted, leaked])
def test_hidden_memory_is_found(function):
    with pytest.raises(MemoryFound):
        parts_of(path_claim(function), EXP4)


@pytest.mark.parametrize(
    ("algorithm", "advice"),
    [
        (Exp4(memory={"V": 0}, remember=lambda r: {"V": r.memory.V + r.X}), "memory"),
        (Exp4(normalise=lambda weights: weights / weights.sum()), "update="),
        (Exp4(lambda r: 1 / sqrt(1 + (r.advice * r.advice).sum())), "reads the advice"),
        (Exp4(estimator=lambda r: r.played * r.losses.sum()), "cumulative losses"),
        (Exp4(mixing=lambda r: [r.vote[i] for i in r.actions]), "whole vectors"),
    ],
)
def test_an_algorithm_that_cannot_be_followed(algorithm, advice):
    with pytest.raises(Inexpressible, match=advice):
        AnyAlgorithm(Coverage(algorithm))


def test_parts_with_loops_and_branches_are_followed_at_one_shape():
    algorithm = Exp4(estimator=lambda r: [1 - (1 - r.X) / r.P[i] if i == r.A else 1 for i in r.actions])
    assert certificate_for(LEMMAS[1:2], algorithm, k=2, M=2)


def test_no_claim_is_proved_unless_the_weights_stay_in_the_simplex_and_P_is_a_distribution():
    trivial = [history_claim(lambda h: h.k >= 2)]
    assert certificate_for(trivial, Exp4(update=lambda r: r.Q * (1 - r.eta * r.L_tilde))) is None
    assert certificate_for(trivial, Exp4(mixing=lambda r: r.vote + r.gamma)) is None


def test_an_action_is_never_minus_one():
    claim = step_claim(lambda r: indicator(r.A == -1) == indicator(r.A == 1))
    assert certificate_for([claim], work=300, k=2, M=2) is None


def test_what_a_part_assigns_to_the_round_ends_with_its_call():
    def estimator(r):
        r.eta *= 0
        return 1 - r.played * (1 - r.X) / r.propensity

    frozen = step_claim(lambda r: r.next_Q == r.Q)
    assert certificate_for([frozen], Exp4(estimator=estimator, share=0), work=300) is None


def test_an_undefined_premise_is_not_a_false_one():
    assert certificate_for([history_claim(lambda h, i: implies(1 / h.P[i] < 0, h.k < 0))], work=300) is None
    assert certificate_for([history_claim(lambda h, i: implies((h.P[i] > 0) & (1 / h.P[i] < 0), h.k < 0))])


def test_the_shortcut_settles_identities_and_signs_by_their_ordinals():
    shortcut = Shortcut(Exp4("1/2"))
    claim = history_claim(lambda h: [h.Q > 0, h.P.sum() == 1, h.k >= 3, h.P <= 1, h.Q.sum() <= 1])
    holding = dict.fromkeys([0, 1, 2, 5, 6], "holds")
    assert shortcut.settled(claim, k=2, M=3) == holding | {3: "tie", 7: "tie"}
    assert shortcut.settled(history_claim(lambda h: h.P[0] <= 1), k=2, M=3) == {}
    assert Shortcut(Exp4(memory={"V": 0}, remember=lambda r: {"V": r.X})).settled(claim, k=2, M=3) == {}


def test_memory_that_has_not_shown_yet_is_not_proved_harmless():
    calls = []

    def late(r):
        calls.append(r)
        return int(len(calls) > 5000)

    def from_an_iterator(path):
        terms = iter([0] * 5000 + [1] * 5000)
        return path.sum(lambda r: next(terms)) == 0

    for claim in (lambda path: path.sum(late) == 0, from_an_iterator):
        with pytest.raises(Inexpressible, match=r"test_front_end.py, line \d+: a function that changes"):
            parts_of(path_claim(claim), EXP4)
    with pytest.raises(Inexpressible, match="a function that changes"):
        AnyAlgorithm(Coverage(Exp4(estimator=lambda r: 1 - r.played * (1 - r.X) / r.propensity + late(r))))


@pytest.mark.parametrize("name", ["share", "discount"])
def test_a_parameter_that_the_learner_lacks_is_not_taken_for_any_value(name):
    claim = path_claim(lambda path: getattr(path, name) <= 1)
    with pytest.raises(Inexpressible, match=f"give --{name}"):
        parts_of(claim, EXP4)
    assert certificate_for([claim], Exp4(**{name: "1/2"}))
