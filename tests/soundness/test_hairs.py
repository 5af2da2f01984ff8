"""Claims that are true or false by a hair get the right verdict."""

from fractions import Fraction
from functools import cache

import pytest
from made_instances import IDENTITY, dense, reference, towers
from plain_walk import Arb, plain_walk
from small_checks import result_of

from exp4_exact import Instance, dot, exp, lecture, log, sqrt
from proofs_numeric import history_claim, instance_claim, path_claim, step_claim
from proofs_numeric.lemmas import potential, regret_bound, second_moment, unbiased

HAIRS = {f"{sign}1e-{digits}": Fraction(f"{sign}1e-{digits}") for digits in (10, 30, 100) for sign in "+-"}
INSTANCES = {"lecture": lecture(), "dense": dense(4, 2, 3), "towers": towers(5)}
MOVED = {
    "second_moment": lambda by: history_claim(lambda h: second_moment(h).slack >= by),
    "potential": lambda by: path_claim(lambda path, m: potential(path, m).slack >= by),
    "regret_bound": lambda by: instance_claim(lambda game: regret_bound(game).slack >= by),
}
THIRD, HALVES = Fraction(1, 3), [["1/2", "1/2"]] * 2


@cache
def least_slack(name, lemma):
    """To 120 digits."""
    with Arb(1000) as numbers:
        scaled = getattr(plain_walk(INSTANCES[name], numbers), lemma) * 10**120
        assert scaled.rad() < 1
        return Fraction(int(scaled.mid().floor().unique_fmpz()), 10**120)


@pytest.mark.parametrize("hair", HAIRS.values(), ids=HAIRS)
@pytest.mark.parametrize("lemma", MOVED)
@pytest.mark.parametrize("name", INSTANCES)
def test_a_bound_moved_to_its_least_slack(name, lemma, hair):
    claim = MOVED[lemma](least_slack(name, lemma) + hair)
    assert result_of(INSTANCES[name], claim).verdict == ("fails" if hair > 0 else "holds")


@pytest.mark.parametrize("hair", HAIRS.values(), ids=HAIRS)
def test_a_bound_that_towers_reach_exactly(hair):
    assert result_of(reference("tower"), MOVED["second_moment"](hair)).verdict == ("fails" if hair > 0 else "holds")


IDENTITIES = {
    "history": lambda off: history_claim(lambda h, m: unbiased(h, m).slack == off),
    "step": lambda off: step_claim(lambda r: dot(r.Q, r.X_tilde) == r.X + off),
    "path": lambda off: path_claim(lambda p: p.sum(lambda r: dot(r.Q, r.X_tilde)) == p.sum(lambda r: r.X) + off),
    "instance": lambda off: instance_claim(
        lambda g, m: g.expect(lambda p: p.sum(lambda r: r.X_tilde[m])) == g.expert_rewards[m] + off
    ),
    "scaled by a weight": lambda off: history_claim(lambda h: h.P.sum() == 1 + off * h.Q[0]),
    "logarithms": lambda off: history_claim(lambda h: log(4) * h.Q[0] == 2 * log(2) * h.Q[0] + off),
    "roots": lambda off: instance_claim(lambda g: sqrt(2) * sqrt(8 * exp(2)) == 4 * exp(1) + off),
}


@pytest.mark.parametrize("off", ["0", "1e-100", "-1e-100"])
@pytest.mark.parametrize("identity", IDENTITIES.values(), ids=IDENTITIES)
@pytest.mark.parametrize("name", ["lecture", "towers"])
def test_an_identity_that_is_off_by_a_hair(name, identity, off):
    assert result_of(INSTANCES[name], identity(Fraction(off))).verdict == ("holds" if off == "0" else "fails")


@pytest.mark.parametrize("options", [{}, {"arithmetic": "exact"}], ids=["batch", "exact"])
@pytest.mark.parametrize("advice", [HALVES, IDENTITY], ids=["agreeing", "opposed"])
@pytest.mark.parametrize("higher", [0, 1])
def test_two_paths_whose_rewards_differ_by_a_hair(higher, advice, options):
    top = THIRD + Fraction(1, 10**30)
    instance = Instance([[THIRD, top] if higher else [top, THIRD]], advice)

    def result(relation):
        return result_of(instance, path_claim(lambda p: relation(p.sum(lambda r: r.X))), **options)

    for relation, action in [
        (lambda x: x <= THIRD, higher),
        (lambda x: x < top, higher),
        (lambda x: x >= top, 1 - higher),
    ]:
        assert (result(relation).verdict, result(relation).witness.path) == ("fails", (action,))
    assert result(lambda x: [x >= THIRD, x <= top]).verdict == "holds"


@pytest.mark.parametrize("higher", [0, 1])
def test_a_hair_in_a_reward_reaches_the_weights(higher):
    """After one round the played expert's weight is 1 / (1 + e^(4/3)), or a hair more."""
    rewards = [THIRD + Fraction(action == higher, 10**30) for action in (0, 1)]
    bound = 1 / (1 + exp("4/3"))
    instance, claim = Instance([rewards], IDENTITY, eta=1), step_claim(lambda r: r.next_Q[r.A] <= bound + "1e-40")
    result = result_of(instance, claim)
    assert (result.verdict, result.witness.path) == ("fails", (higher,))
