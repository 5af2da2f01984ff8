"""`prove`, as users meet it."""

import subprocess
import sys

import pytest

from exp4_exact import Exp4, FormulaError, InputError, Instance, dot, log, sqrt
from proofs_numeric import LEMMAS, check, confirm, history_claim, path_claim, prove
from proofs_numeric.lemmas import spread

QUICK = 1  # A budget.


def test_the_five_lemmas_with_a_certificate(cli, tmp_path):
    outcome = cli("prove", "--json", "-o", tmp_path / "proof.json")
    assert outcome.code == 0
    assert outcome.json["claims"]["potential"] == {
        "verdict": "holds",
        "scope": "every n, k, M and instance; exp4, any η > 0",
        "k": None,
        "M": None,
        "counterexample": None,
        "reason": None,
        "statement": LEMMAS[3].summary,
    }
    assert list(confirm(tmp_path / "proof.json").claims) == [lemma.name for lemma in LEMMAS]


def test_a_counterexample_is_a_whole_instance(cli, tmp_path):
    outcome = cli(
        "prove", "--only", "unbiased", "--variant", "ix", "--json", "--budget", QUICK, "-o", tmp_path / "p.json"
    )
    assert (outcome.code, list(tmp_path.iterdir())) == (1, [])
    assert check(Instance(**outcome.json["claims"]["unbiased"]["counterexample"]), "unbiased").verdict == "fails"


def test_a_claim_that_fails_only_at_a_large_size():
    result = prove(history_claim(lambda h: h.k <= 20, name="few"), budget=QUICK).claims["few"]
    assert result.verdict == "fails"
    assert result.counterexample.k > 20


def test_a_claim_that_fails_only_at_a_long_horizon():
    claim = path_claim(lambda path: path.sum(lambda r: r.X) <= 100, name="short")
    assert prove(claim, budget=QUICK / 4).claims["short"].counterexample.n > 100


def test_a_loop_is_undecided_with_its_line_and_holds_at_one_shape():
    claim = history_claim(lambda h: sum(h.Q[m] for m in h.experts) == 1, name="loop")
    result = prove(claim, budget=QUICK).claims["loop"]
    assert result.verdict == "undecided"
    assert "test_prove_command.py, line" in result.reason
    assert "--k and --M" in result.reason
    assert (
        prove(claim, k=3, M=2)
        .to_json()["claims"]["loop"]["scope"]
        .startswith("every n and instance with k = 3 and M = 2")
    )


def test_a_hint_for_the_potential_and_the_term_that_is_unpaid_without_it():
    claim = path_claim(lambda path: path.sum(lambda r: 1 / sqrt(r.t)) <= 2 * sqrt(path.n), name="roots")
    assert prove(claim, potential=lambda r: 2 * sqrt(r.t - 1))
    without = prove(claim, budget=QUICK)
    assert (without.verdict, without.certificate) == ("undecided", None)
    assert "a potential" in without.claims["roots"].reason


def test_using_is_proved_first_and_what_is_false_in_it_is_no_fact():
    true = history_claim(lambda h: h.expect(spread) <= h.M, name="true")
    false = history_claim(lambda h: h.expect(spread) <= 0, name="false")
    follows = history_claim(lambda h: h.expect(spread) <= h.Q.sum() / 100, name="follows")
    proof = prove(follows, using=[true, false], budget=QUICK)
    assert (proof.verdict, list(proof.claims)) == ("fails", ["follows"])
    assert list(confirm(proof.certificate).claims) == ["true"]
    assert proof.notes == ("false was not used as a fact. Its own verdict is fails.",)


def test_every_prior_or_one_prior(cli):
    claim = history_claim(lambda h: dot(h.Q, log(h.Q / h.prior)) >= 0)
    assert "π > 0 with sum 1" in confirm(prove(claim, prior="any").certificate).hypotheses
    assert cli("prove", "--only", "unbiased", "--prior", "0.7,0.2,0.1", "--json").json["claims"]["unbiased"]["M"] == 3


def test_under_a_schedule_the_claims_about_one_rate_are_left_out():
    proof = prove(algorithm=Exp4("anytime"))
    assert (proof.verdict, len(proof.claims), len(proof.notes)) == ("holds", 3, 2)


def test_a_mistake_in_a_claim_is_an_error_as_in_check():
    calls = []
    with pytest.raises(FormulaError, match="cannot branch"):
        prove(history_claim(lambda h: h.k >= 2 if h.Q[0] > 0 else h.k >= 3))
    with pytest.raises(FormulaError, match="earlier calls"):
        prove(path_claim(lambda path: path.sum(lambda r: calls.append(1) or len(calls)) >= 0))


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"k": 1}, "k: must be from 2"),
        ({"M": 2.5}, "M"),
        ({"budget": 0}, "budget"),
        ({"prior": "uniform"}, "prior"),
        ({"potential": 3}, "potential"),
        ({"algorithm": Exp4(prior="1/2,1/2"), "M": 3}, "prior: expected 3"),
        ({"algorithm": Exp4(gamma="1/2")}, "gamma"),
    ],
)
def test_bad_options(options, complaint):
    with pytest.raises(InputError, match=complaint):
        prove("unbiased", **options)


def test_only_a_search_imports_the_solver(tmp_path):
    prove("second-moment").save(path := tmp_path / "proof.json")
    program = f"""
import sys, proofs_numeric, proofs_numeric.cli
proofs_numeric.confirm({str(path)!r})
assert not any(name.startswith(("proofs_numeric.prover.search", "proofs_numeric.prover.front")) for name in sys.modules)
proofs_numeric.check()
assert "highspy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
