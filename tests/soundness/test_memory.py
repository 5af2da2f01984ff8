"""A function is traced once for all histories, so one that remembers another round must get no verdict."""

import pytest
from made_instances import IDENTITY

from exp4_exact import Exp4, FormulaError, Instance, dot
from proofs_numeric import LEMMAS, check, history_claim, instance_claim, path_claim, step_claim

INSTANCE = Instance([[0, 1]] * 12, IDENTITY)


def earlier(read, *, lag=1):
    """What `read` gave `lag` rounds ago, kept in a table as a researcher might keep it."""
    table = {}

    def recall(r):
        table[int(r.t)] = read(r)
        return table.get(int(r.t) - lag, read(r))

    return recall


def weights_never_move(lag):
    before = earlier(lambda h: h.Q[0], lag=lag)
    return history_claim(lambda h: h.Q[0] == before(h))


def rewards_never_rise(decorate):
    before = earlier(lambda r: r.X)
    return decorate(lambda r: r.X - before(r))


REMEMBERING = {
    "the last weights": weights_never_move(1),
    "the first weights, in the last round": weights_never_move(11),
    "the last reward, in a step": rewards_never_rise(lambda rise: step_claim(lambda r: rise(r) <= 0)),
    "the last reward, in a sum": rewards_never_rise(lambda rise: path_claim(lambda p: p.sum(rise) <= 0)),
    "the last reward, in a conditional expectation": rewards_never_rise(
        lambda rise: history_claim(lambda h: h.expect(rise) <= 0)
    ),
    "the last reward, in an expectation": rewards_never_rise(
        lambda rise: instance_claim(lambda g: g.expect(lambda p: p.sum(rise)) <= 0)
    ),
    "a sum in a sum, behind a zero": path_claim(lambda p: p.sum(lambda r: r.X * p.sum(lambda s: s.X)) >= 1),
}


@pytest.mark.parametrize("claim", REMEMBERING.values(), ids=REMEMBERING)
def test_a_claim_that_remembers_is_refused(claim):
    with pytest.raises(FormulaError, match="that round alone"):
        check(INSTANCE, claim)


def test_an_algorithm_that_remembers_is_refused():
    baseline, stale = earlier(lambda r: r.X), earlier(lambda r: r.vote)
    for algorithm in (
        Exp4(estimator=lambda r: baseline(r) + r.played * (r.X - baseline(r)) / r.propensity),
        Exp4(mixing=stale),
    ):
        with pytest.raises(FormulaError, match="that round alone"):
            check(INSTANCE, LEMMAS, algorithm=algorithm)


def test_a_table_of_constants_is_no_memory():
    table = {t: t for t in range(1, 13)}
    assert check(INSTANCE, history_claim(lambda h: dot(h.Q, h.Q) - h.losses.sum() <= table[int(h.t)]))
