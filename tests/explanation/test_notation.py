from fractions import Fraction
from xml.etree import ElementTree

import pytest

from exp4_exact import Enclosure
from proofs_numeric.explanation.notation import as_prose
from proofs_numeric.explanation.numerals import fixed, listed
from proofs_numeric.explanation.proof_steps import STEPS
from proofs_numeric.explanation.views import handout, mathml
from proofs_numeric.gallery import GALLERY


@pytest.mark.parametrize(
    ("plain", "typeset"),
    [
        ("log M / η + η n k / 2", r"\frac{\log M}{\eta }+\frac{\eta nk}{2}"),
        ("(η/2) Σ_j Q_j L̃_j²", r"\frac{\eta }{2}\sum_{j}Q_{j}\tilde{L}_{j}^2"),
        ("1 − (1 − X) / P_0", r"1-\frac{1-X}{P_{0}}"),
        ("1 + z + z²/2", r"1+z+\frac{z^{2}}{2}"),
        ("√(2 n k)", r"\sqrt{2nk}"),
        ("E[X̂_i] = E_mi", r"\mathbb{E}[\hat{X}_{i}]=E_{mi}"),
        ("−1.5e-300 < 1e7", r"-1.5\times 10^{-300}<10^{7}"),
    ],
)
def test_notation_becomes_the_formula_that_it_means(plain, typeset):
    assert handout.formula(plain) == typeset


def test_every_formula_is_well_formed_mathml():
    texts = [f"${step.line}$ {step.reason}" for step in STEPS] + [as_prose(e.claim.summary) for e in GALLERY.values()]
    arguments = {"mfrac": 2, "msub": 2, "msup": 2, "mover": 2, "munder": 2, "msubsup": 3}
    for text in texts:
        root = ElementTree.fromstring(f"<p>{str(mathml.prose(text)).replace('<wbr>', '')}</p>")
        assert root.find("math") is not None
        assert all(len(element) == arguments[element.tag] for element in root.iter() if element.tag in arguments)


def test_fixed_decimals_are_only_those_that_are_certain():
    assert fixed(Enclosure.of_floats(-1e-15, 1e-15), 6) == "0.000000"
    assert fixed(Enclosure.of_floats(0.123441, 0.123449), 6) == "0.1234"
    assert fixed(Enclosure.of_floats(0.25, 0.75), 6) == "[0.25, 0.75]"


def test_a_long_vector_says_that_it_goes_on():
    assert listed([Fraction(1, 2)] * 7) == "(1/2, 1/2, 1/2, 1/2, 1/2, 1/2, …)"
