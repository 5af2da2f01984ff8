"""The power to prove, and that nothing false is proved. `EXP4_EXACT_EVERY_PROOF=1` adds the claims that take longer."""

import os

import pytest
from false_claims_sweep import batch
from proving_by_hand import certificate_for
from true_claims import TRUE
from worlds import World

from exp4_exact import Exp4
from proofs_numeric import GALLERY, history_claim, path_claim
from proofs_numeric.lemmas import spread
from proofs_numeric.prover.kernel.certificate import verified

SLOW = {"Azuma", "Azuma's tail", "ix regret", "auer regret", "auer regret, rounded", "Hoeffding"}
SLOW |= {"rounded theorem", "another rate", "ix exponential", "prior in numbers", "loop over experts", "another update"}
SLOW |= {"ix tail", "a rate in numbers", "regret by the best advice", "logarithm", "scaled potential", "best expert"}
NAMES = [name for name in TRUE if name not in SLOW or os.environ.get("EXP4_EXACT_EVERY_PROOF")]
WITH_EVERY_RULE = [
    "exponential mean",
    "no loss, no move",
    "estimate of an action",
    "weights stay below 1",
    "telescope",
    "loop",
]
WITH_EVERY_RULE += ["sharpened potential", "best advice", "entropy of P", "roots", "martingale"]

FALSE = {
    "only for small k": history_claim(lambda h: h.expect(spread) <= 20),
    "not strictly": history_claim(lambda h: h.expect(spread) < h.k),
    "an action may have no vote": history_claim(lambda h: (h.P / h.P).sum() == h.k),
    "a power 0 is no indicator": history_claim(lambda h, i: h.P[i] ** 0 == h.P[i] / h.P[i]),
    "undefined where there is no vote": history_claim(lambda h, i: 1 / h.P[i] >= 0),
    "two experts may be one": history_claim(lambda h, m, j: h.Q[m] + h.Q[j] <= 1),
    "or may be two": history_claim(lambda h, m, j: h.Q[m] == h.Q[j]),
    "only in the first round": history_claim(lambda h, m: h.Q[m] == 1 / h.M),
    "only for short horizons": path_claim(lambda path: path.sum(lambda r: r.X) <= 100),
    "only in expectation": path_claim(lambda path: path.sum(spread) <= path.n * path.k),
}


@pytest.mark.parametrize("name", NAMES)
def test_a_true_claim_is_proved(name):
    claim, algorithm, coverage = TRUE[name]
    certificate = certificate_for([claim], algorithm, **coverage)
    assert certificate is not None
    if name in WITH_EVERY_RULE:
        theorem = verified(certificate)
        worlds = (World(theorem.process, seed, certificate["in_losses"]) for seed in range(20))
        world = next(world for world in worlds if world.is_assumed and world.sizes["t"] == 2)
        assert [fact.rule for fact in theorem.facts if not world.bears_out(fact)] == []


@pytest.mark.parametrize("name", FALSE)
def test_a_false_claim_is_not(name):
    assert certificate_for([FALSE[name]], work=300) is None


@pytest.mark.parametrize("exhibit", GALLERY.values(), ids=GALLERY)
def test_nor_is_any_of_the_gallery(exhibit):
    assert certificate_for([exhibit.claim], exhibit.completed(Exp4()), work=300) is None


def test_nor_are_the_first_random_claims_that_check_refutes():
    assert batch(0, size=16)["refuted"] >= 6
