from fractions import Fraction

import pytest

from exp4_exact import Exp4, InputError, lecture
from proofs_numeric import GALLERY, check, enclose


def test_claims_can_be_named():
    assert list(check(lecture(), ["potential", "second_moment"]).claims) == ["potential", "second-moment"]


@pytest.mark.parametrize("wanted", ["unbiased-ix", GALLERY["unbiased-ix"], GALLERY["unbiased-ix"].claim])
def test_a_gallery_claim_keeps_its_algorithm(wanted):
    assert check(claims=wanted).verdict == check(lecture(), wanted).verdict == "fails"


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: check(lecture(), Exp4(eta=1)), "algorithm="),
        (lambda: check(lecture(), eta=1), r"Exp4\(eta="),
        (lambda: check(lecture(), digit=1), "there are digits"),
        (lambda: check(lecture(), algorithm="ix"), "variant='ix'"),
        (lambda: check(lecture(), lambda h: h.Q > 0), "@history_claim"),
        (lambda: check("lecture.json"), "Instance.load"),
    ],
)
def test_a_slip_gets_advice(call, advice):
    with pytest.raises(InputError, match=advice):
        call()


def test_an_enclosure_compares_and_formats_only_what_is_certain():
    (regret,) = enclose(lambda game: game.regret, lecture())
    assert 1 < regret <= 1.07
    assert not regret >= Fraction(11, 10)
    assert f"{regret:.4f}" == "1.0623"
    assert len(f"{regret:.30f}") < 20
    with pytest.raises(InputError, match="too close"):
        assert regret < "1.062267310254745491801"
