import random
import re
from fractions import Fraction
from xml.etree import ElementTree

import pytest

from exp4_exact import Enclosure, Exp4, dot, exp, indicator, log, maximum, minimum, sqrt, where
from proofs_numeric import LEMMAS, history_claim, instance_claim, path_claim, step_claim
from proofs_numeric.explanation.numerals import brief, fixed, listed
from proofs_numeric.notation.plain_parser import parsed
from proofs_numeric.notation.term_writer import TermWriter
from proofs_numeric.notation.traced_formulas import algorithm_definitions, claim_statements
from proofs_numeric.pages import mathml


@pytest.mark.parametrize(
    ("plain", "typeset"),
    [
        ("log M / η + η n k / 2", r"\frac{\log M}{\eta }+\frac{\eta nk}{2}"),
        ("(η/2) Σ_j Q_j L̃_j²", r"\frac{\eta }{2}\sum _{j}Q_{j}\widetilde{L}_{j}^{2}"),
        ("1 − (1 − X) / P_0", r"1-\frac{1-X}{P_{0}}"),
        ("1 + z + z²/2", r"1+z+\frac{z^{2}}{2}"),
        ("√(2 log M / (n k))", r"\sqrt{\frac{2\log M}{nk}}"),
        ("E[X̂_i] = E_mi", r"\mathbb{E}[\widehat{X}_{i}]=E_{mi}"),
        ("−1.5e-300 < 1e7", r"-1.5\times 10^{-300}<10^{7}"),
    ],
)
def test_plain_notation_becomes_the_formula_that_it_means(plain, typeset):
    assert parsed(plain).latex == typeset


def written(claim, k=2, M=2):
    return [statement.formula.text for statement in claim_statements(claim, k, M)]


def test_the_lemmas_trace_to_the_books_own_statements():
    unbiased, second_moment, potential, regret_bound = LEMMAS[1:]
    assert [written(lemma) for lemma in (unbiased, second_moment, regret_bound)] == [
        [lemma.summary] for lemma in (unbiased, second_moment, regret_bound)
    ]
    assert written(potential) == ["Σ_t (X̃_m − ⟨Q, X̃⟩) ≤ log M / η + (η/2) Σ_t Σ_j Q_j L̃_j²"]


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        (history_claim(lambda h: maximum(h.advice, axis=0).sum() * h.eta >= 1), "η Σ_i max_m E_mi ≥ 1"),
        (history_claim(lambda h: h.Q.sum() * h.P.sum() == 1), "(Σ_m Q_m) Σ_i P_i = 1"),
        (history_claim(lambda h: h.probability(lambda r: r.X == 0) < h.delta), "Pr(X = 0 | history) < δ"),
        (history_claim(lambda h, i: h.x[i] - (h.P[i] - h.share) != 0), "x_i − (P_i − α) ≠ 0"),
        (step_claim(lambda r: (r.X > 0) | (r.propensity <= 1)), "X > 0 or P_A ≤ 1"),
        (step_claim(lambda r: r.next_Q <= exp(1) * r.Q), "next Q_m ≤ e Q_m for every m"),
        (step_claim(lambda r: where(r.eta < r.X, r.X, r.t) >= abs(-r.X)), "(X if X > η else t) ≥ |−X|"),
        (step_claim(lambda r: indicator(r.gamma <= r.X) <= minimum(r.X, 1)), "1{X ≥ γ} ≤ min(X, 1)"),
        (path_claim(lambda path, m: path.final_Q[m] >= path.prior[m] ** 2), "final Q_m ≥ π_m²"),
        (instance_claim(lambda game: game.regret <= sqrt(game.n / log(game.M))), "R_n ≤ √(n / (log M))"),
    ],
)
def test_a_claim_is_written_from_its_traced_formula(claim, expected):
    assert written(claim) == [expected]


def test_a_loop_is_written_out_only_at_a_small_shape():
    claim = history_claim(lambda h: sum(h.P[i] ** 2 for i in h.actions) <= 1)
    assert written(claim, k=3) == ["P_0² + P_1² + P_2² ≤ 1"]
    assert written(claim, k=50) == []


def test_an_algorithms_own_parts_are_written():
    algorithm = Exp4(
        eta=lambda r: 1 / sqrt(r.k + r.memory.total_V),
        mixing=lambda r: (r.vote + 1 / r.k) / 2,
        memory={"total_V": 0},
        remember=lambda r: {"total_V": r.memory.total_V + dot(r.Q, r.L_tilde**2)},
    )
    formulas = {each.part: each.formula.text for each in algorithm_definitions(algorithm.rule(3, 2, 2))}
    assert formulas["rate"] == "η = 1 / √(k + total_V)"
    assert formulas["vote"] == "P_i = (Σ_m Q_m E_mi + 1/k) / 2"
    assert formulas["memory"] == "next total_V = total_V + Σ_m Q_m L̃_m²"


def random_term(generator, depth):
    if not depth:
        return generator.choice([("n",), ("k",), ("M",), ("number", "3"), ("number", "-2"), ("number", "5/7")])
    word = generator.choice(["add", "sub", "mul", "mul", "neg", "reciprocal", "square"])
    arity = 1 if word in ("neg", "reciprocal", "square") else 2
    return word, *[random_term(generator, generator.randrange(depth)) for _ in range(arity)]


VALUES = {"n": Fraction(11), "k": Fraction(13), "M": Fraction(17)}


def value_of(term):
    if term[0] == "number" or not term[1:]:
        return Fraction(term[1]) if term[1:] else VALUES[term[0]]
    a, b = (*map(value_of, term[1:]), None)[:2]
    steps = {"add": lambda: a + b, "sub": lambda: a - b, "mul": lambda: a * b}
    return (steps | {"neg": lambda: -a, "reciprocal": lambda: 1 / a, "square": lambda: a * a})[term[0]]()


def read_latex(latex):
    """As a person reads it: braces group, and neighbours multiply."""
    latex = re.sub(r"\\left|\\right", "", latex).replace(r"\times ", "*").replace("^{2}", "**2")
    while "{" in latex:
        latex = re.sub(r"\\frac{([^{}]*)}{([^{}]*)}", r"((\1)/(\2))", latex)
    latex = re.sub(r"(?<=[\dnkM)])(?=[nkM(])|(?<=[nkM)])(?=\d)", "*", latex)
    return eval(re.sub(r"\d+", r"Fraction(\g<0>)", latex), {"Fraction": Fraction, **VALUES})


def test_brackets_keep_the_value_of_random_formulas():
    generator, compared = random.Random(0), 0
    for _ in range(1500):
        term = random_term(generator, 5)
        try:
            expected = value_of(term)
        except ZeroDivisionError:
            continue
        assert read_latex(TermWriter()(term).latex) == expected, TermWriter()(term)
        compared += 1
    assert compared > 1000


def test_mathml_is_well_formed_and_keeps_text_as_text():
    root = ElementTree.fromstring(mathml.math(r"\text{<b>a\_b & c}\sum _{m}\widehat{X}_{m}^{2}"))
    assert [each.text for each in root.iter("mtext")] == ["<b>a_b\xa0&\xa0c"]
    assert [len(each) for tag in ("munder", "mover", "msubsup") for each in root.iter(tag)] == [2, 2, 3]


def test_fixed_decimals_are_only_those_that_are_certain():
    assert fixed(Enclosure.of_floats(-1e-15, 1e-15), 6) == "0.000000"
    assert fixed(Enclosure.of_floats(0.123441, 0.123449), 6) == "0.1234"
    assert fixed(Enclosure.of_floats(0.25, 0.75), 6) == "[0.25, 0.75]"


def test_a_number_with_no_digits_is_described_without_a_sign_of_comparison():
    unbounded = [(-float("inf"), -5.0), (5.0, float("inf")), (-float("inf"), float("inf"))]
    assert [brief(Enclosure.of_floats(*ends)) for ends in unbounded] == ["at most −5", "at least 5", "of unknown size"]


def test_a_long_vector_says_that_it_goes_on():
    assert listed([Fraction(1, 2)] * 7) == "(1/2, 1/2, 1/2, 1/2, 1/2, 1/2, …)"
