"""A claim is checked as what it says, or is refused."""

from fractions import Fraction

import numpy as np
import pytest
from made_instances import IDENTITY

from exp4_exact import InputError, Instance, exp, finite, log, number, sqrt
from proofs_numeric import check, history_claim, instance_claim, path_claim, step_claim

INSTANCE = Instance([[1, 0]] * 3, [[1, 0], ["1/2", "1/2"]])
TINY = log(1 + exp(-80)) - log(1 + exp(-81))
ABOVE_ONE = 1 + Fraction(1, 10**30)


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        (instance_claim(lambda g: sqrt(TINY**2) <= 0), "fails"),
        (instance_claim(lambda g: abs(TINY) ** 3 == 0), "fails"),
        (history_claim(lambda h, m: h.advice[m, :].sum() == 1), "holds"),
        (history_claim(lambda h: h.advice[0, :] > 0), "fails"),
        (history_claim(lambda h: h.advice[::-1][0, -1:] == "1/2"), "holds"),
        (step_claim(lambda r: finite(r.X**r.eta)), "holds"),
        (step_claim(lambda r: r.X ** r.Q[0] == r.X), "holds"),
        (step_claim(lambda r: finite(r.X**-r.eta)), "fails"),
        (history_claim(lambda h: log(-h.Q[0]) ** 0 == 1), "undecided"),
        (history_claim(lambda h: number(1) ** log(-h.Q[0]) == 1), "undecided"),
        (history_claim(lambda h: (-h.Q[0]) ** h.t < 0), "fails"),
        (history_claim(lambda h: number(ABOVE_ONE) ** h.t <= 1), "fails"),
    ],
)
def test_the_verdict(claim, verdict):
    assert check(INSTANCE, claim, confirm=True).verdict == verdict


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        (history_claim(lambda h: ABOVE_ONE**h.t <= 1), "wrap the base"),
        (history_claim(lambda h: log(h.M) >= np.log(np.float32(2))), "looks rounded"),
        (history_claim(lambda h: h.Q[2:] < 0), "no comparison"),
        (step_claim(lambda r: {"part": [r.X < 0 for _ in ()]}, slack=False), "no comparison"),
        (path_claim(lambda p, m: []), "no comparison"),
        (instance_claim(lambda g: {}), "no comparison"),
    ],
)
@pytest.mark.parametrize("n", [3, 20], ids=["tiny", "with the prover"])
def test_the_refusal(claim, cause, n):
    with pytest.raises(InputError, match=rf"test_meanings\.py, line \d+: .*{cause}"):
        check(Instance([[1, 0]] * n, IDENTITY), claim)
