import copy
import inspect
import itertools
import re
from fractions import Fraction
from functools import cache

import pytest

from exp4_exact import Exp4, InputError, Instance, dot, log
from exp4_exact.errors import Disagreement
from proofs_numeric import LEMMAS, explain_proof, history_claim, prove
from proofs_numeric.explanation.blocks import CrossLink, NumberedFact, as_prose, as_text
from proofs_numeric.explanation.lemma_proofs import lemma_proofs, lemmas_theorem, shipped_certificate
from proofs_numeric.explanation.numerals import span
from proofs_numeric.explanation.path_values import NOW, PathValues
from proofs_numeric.explanation.proofs.citations import unwrapped
from proofs_numeric.explanation.proofs.numbered_facts import SELF_EVIDENT
from proofs_numeric.explanation.proofs.rule_reasons import reason_for
from proofs_numeric.prover.kernel.elementary import body_at
from proofs_numeric.prover.kernel.inference import RULES

DENSE = Instance([["1/5", "2/3"], ["3/4", "1/7"]], [["1/3", "2/3"], ["4/5", "1/5"], ["1/2", "1/2"]], eta="3/5")
BOOKKEEPING = {
    "instance",
    "total",
    "scale",
    "multiply",
    "add",
    "release",
    "support",
    "square",
    "soundness",
    "note_sign",
}


@cache
def fresh_proof():
    return prove(LEMMAS)


def test_the_lemmas_can_be_proved_afresh_and_are_what_ships():
    assert lemmas_theorem(fresh_proof().certificate).process == lemmas_theorem(shipped_certificate()).process


def test_a_shipped_certificate_is_believed_only_if_it_checks_and_is_about_the_lemmas():
    wrong_step, other_claim = copy.deepcopy(shipped_certificate()), copy.deepcopy(shipped_certificate())
    next(step for step in wrong_step["steps"] if step[0] == "bound")[1] = "exp(u) ≥ 1, for u ≥ 0"
    with pytest.raises(Disagreement, match="does not check"):
        lemmas_theorem(wrong_step)
    other_claim["claims"][2]["parts"] = other_claim["claims"][1]["parts"]
    with pytest.raises(Disagreement, match="other statements"):
        lemmas_theorem(other_claim)


def test_what_is_written_has_the_value_of_what_was_checked():
    """Each fact about one path, in the book's notation, is evaluated by playing that path."""
    notes, path = lemma_proofs(), PathValues(Exp4().rule_for(DENSE), DENSE, [1, 0])
    symbols = {letter: symbol for symbol, letter in notes.polynomials.named.items()}

    def plain(term):
        match term:
            case ("loss", *at):
                return "sub", ("number", "1"), ("x", *at)
            case ("named", "P", *at):
                return "P", *at
            case ("named", letter, *at):
                return plain(notes.polynomials(body_at(symbols[letter], tuple(at))))
            case ("indicator", (">", a, _)):
                return "where", plain(a), ("number", "1"), ("number", "0")
        return tuple(plain(each) if isinstance(each, tuple) else each for each in term)

    compared = 0
    for fact in notes.theorem.facts:
        drawn = next((index for index in fact.form.free if "@" in index), None)
        term = notes.polynomials(fact.form, drawn)
        if fact.given or any(word in str(term) for word in ("mean", "'D'", "'p'", "'S'")):
            continue
        for places in itertools.product(range(2), repeat=len(fact.form.free)):
            at = {index: 2 if index[0] == "t" else place for index, place in zip(fact.form.free, places, strict=True)}
            low, high = span(path.value(plain(term), at | {NOW: 2}))
            assert high >= 0 and (fact.relation != "==" or low <= 0), term  # noqa: PT018
        compared += 1
    assert compared > 60


def test_no_step_that_the_certificate_needs_is_left_out():
    notes = lemma_proofs()
    facts = [fact for fact in notes.theorem.facts if fact.rule not in (*BOOKKEEPING, *SELF_EVIDENT)]
    assert {"bound", "tangent", "telescope", "tower"} <= {fact.rule for fact in facts}
    assert [fact.rule for fact in facts if not notes.numbering.is_numbered(unwrapped(fact))] == []


def test_each_of_the_kernels_rules_has_its_words():
    worded = set(re.findall(r'case \(?"(\w+)"|\| \("(\w+)"', inspect.getsource(reason_for)))
    folded_away = {"add", "instance", "total", "scale", "soundness", "note_sign"}
    assert {name for names in worded for name in names if name} | folded_away == set(RULES)


def test_a_line_cites_only_lines_before_it():
    notes = lemma_proofs()
    lines = [
        each
        for blocks in (notes.soundness, *notes.claims.values())
        for each in blocks
        if isinstance(each, NumberedFact)
    ]
    assert [line.number for line in lines] == list(range(1, len(lines) + 1))
    for line in lines:
        reasons = [
            line.reason,
            *(each for step in (line.derivation.lines if line.derivation else ()) for each in step.reasons),
        ]
        cited = [int(each.text[1:-1]) for reason in reasons for each in as_prose(reason) if isinstance(each, CrossLink)]
        assert all(number < line.number for number in cited)


def test_what_a_reader_needs_to_check_a_line_is_named():
    notes = lemma_proofs()
    lines = [
        each
        for each in (*notes.soundness, *notes.claims["second-moment"], *notes.claims["potential"])
        if isinstance(each, NumberedFact)
    ]
    reasons = {as_text(line.statement): as_text(line.reason) for line in lines}
    links = " ".join(
        as_text(step.reasons[0]) for line in lines if line.derivation for step in line.derivation.lines[1:]
    )
    induction = next(line.number for line in lines if "By induction" in as_text(line.reason))
    assert reasons["0 < next Q_m"].endswith("is built of positive numbers.")
    assert f"by ({induction})" in reasons["log Z_A ≤ Z_A − 1"]
    assert "log(next Q_m) − log Q_m = −log Z_A − η L̃_m" in " ".join(reasons.values())
    assert "P_i/P_i = 1{P_i > 0}" in links
    assert "Σ_m Q_m L̃_m = ℓ_A and Σ_m Q_m = 1" in links
    assert "times −" not in links


def test_the_command_writes_a_proof_and_shows_its_short_form(cli, tmp_path):
    outcome = cli("prove", "--only", "second-moment", "-o", tmp_path / "proof.html")
    assert outcome.code == 0
    assert "= Σ_i (ℓ_i²/P_i) Σ_m Q_m E_mi²" in outcome.out
    assert "<title>A proof of second-moment</title>" in (tmp_path / "proof.html").read_text(encoding="utf-8")


def test_a_users_claim_gets_its_reasons_from_calculus():
    entropy = history_claim(lambda h: -dot(h.Q, log(h.Q)) <= log(h.M), name="entropy")
    assert "This is log w ≤ w − 1" in " ".join(
        as_text(block.reason) for block in explain_proof(prove(entropy)).notes.claims["entropy"]
    )


def test_there_is_nothing_to_explain_without_a_proof(cli, tmp_path):
    with pytest.raises(InputError, match="no proof to explain"):
        explain_proof(prove(history_claim(lambda h: h.k <= Fraction(1))))
    assert cli("prove", "--only", "second-moment-k-minus-1", "-o", tmp_path / "proof.tex").code == 1
    assert not list(tmp_path.iterdir())


def test_a_written_proof_states_the_whole_range_of_delta(tmp_path):
    explain_proof(prove(history_claim(lambda h: log(1 / h.delta) > 0, name="sign"))).save(tmp_path / "sign.tex")
    assert r"0<\delta <1" in re.search(r"Take any instance.*", (tmp_path / "sign.tex").read_text())[0]
