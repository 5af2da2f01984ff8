"""A function is traced once for all histories, so one that remembers another round must get no verdict."""

from collections import deque
from fractions import Fraction
from functools import cache
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from made_instances import IDENTITY, dense

from exp4_exact import Exp4, FormulaError, Instance, dot, log, maximum, number
from proofs_numeric import LEMMAS, check, history_claim, instance_claim, path_claim, search, step_claim
from proofs_numeric.lemmas import gain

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


def running(first, update):
    """A function of the round that keeps a running value, as one might write it in a loop."""
    value = first

    def advance(r):
        nonlocal value
        value = update(value, r)
        return value

    return advance


def the_first(read):
    kept = []

    def recall(subject):
        kept[:] = kept or [read(subject)]
        return kept[0]

    return recall


class EverPlayed:
    def __init__(self):
        self.has_played = False

    def __call__(self, r):
        self.has_played |= r.A == 0
        return int(self.has_played)


class WarmUp:
    calls = 0

    def __call__(self, r):
        self.calls += 1
        return 1 if self.calls <= 10 else "1/10"


def ever_played(make_store, cell_of=lambda store: store):
    """Whether action 0 has been played, kept in entry 0 of something."""
    store = make_store()

    def term(r):
        cell_of(store)[0] |= r.A == 0
        return int(cell_of(store)[0])

    return term


def best_reward():
    return running(0, lambda best, r: maximum(best, r.X))


def summed(make_term):
    return path_claim(lambda p: p.sum(make_term()) >= p.n)


FIRST_SUM, EVER_PLAYED = the_first(lambda p: p.sum(lambda r: r.X)), EverPlayed()
BEST_REWARD = best_reward()
REMEMBERING = {
    "a running maximum": summed(best_reward),
    "a running maximum of plain fractions": summed(lambda: running(0, lambda best, r: max(best, 1 - r.X.rational))),
    "a flag that the first action sets": summed(lambda: running(False, lambda seen, r: seen or r.A == 0)),
    "such a flag in an object": summed(lambda: EVER_PLAYED),
    "such a flag in an array": summed(lambda: ever_played(lambda: np.zeros(1, bool))),
    "such a flag in a deque": summed(lambda: ever_played(lambda: deque([False]))),
    "such a flag, nested": summed(lambda: ever_played(lambda: SimpleNamespace(a={1: ([False],)}), lambda s: s.a[1][0])),
    "a running maximum of the action": summed(lambda: running(0, lambda best, r: max(best, r.A))),
    "a counter that matters only late": summed(lambda: WarmUp()),
    "a counter": summed(lambda: running(0, lambda total, r: total + 1)),
    "a cache of a round's reward": summed(lambda: the_first(lambda r: r.X)),
    "a cache of a path's sum": instance_claim(lambda g: g.expect(FIRST_SUM) <= 0),
    "a running maximum in a fold": path_claim(lambda p: p.fold(lambda _, r: BEST_REWARD(r), 0) >= 1),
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
    with pytest.raises(FormulaError, match=r"test_memory\.py, line \d+: .*that round alone.*path\.fold"):
        check(INSTANCE, claim)


def remembering_algorithms():
    baseline, stale, top, calls = earlier(lambda r: r.X), earlier(lambda r: r.vote), best_reward(), count(2)
    total = running(0, lambda total, r: total + r.X)
    return {
        "a baseline": Exp4(estimator=lambda r: baseline(r) + r.played * (r.X - baseline(r)) / r.propensity),
        "a stale vote": Exp4(mixing=stale),
        "a scale": Exp4(estimator=lambda r: 1 - r.played * (1 - r.X) / (1 + top(r)) / r.propensity),
        "normalise": Exp4(normalise=lambda w: (v := w + Fraction(1, next(calls))) / v.sum()),
        "the rate": Exp4(lambda r: Fraction(1, next(calls))),
        "gamma": Exp4(1, variant="ix", gamma=lambda r: Fraction(1, next(calls))),
        "the bonus": Exp4(bonus=lambda r: 0 * r.Q + total(r)),
        "the update": Exp4(update=lambda r: r.Q + total(r)),
        "remember": Exp4(memory={"V": 0}, remember=lambda r: {"V": total(r)}),
    }


@pytest.mark.parametrize("use", ["check", "run", "search"])
@pytest.mark.parametrize("name", remembering_algorithms())
def test_an_algorithm_that_remembers_is_refused(name, use):
    algorithm = remembering_algorithms()[name]
    uses = {
        "check": lambda: check(INSTANCE, LEMMAS, algorithm=algorithm),
        "run": lambda: algorithm.run(INSTANCE, seed=0),
        "search": lambda: search("unbiased", algorithm, n=3, budget=1, jobs=1),
    }
    with pytest.raises(FormulaError, match=r"test_memory\.py, line \d+: .*that round alone.*memory="):
        uses[use]()


def test_a_rate_that_counts_its_calls_is_refused_however_late_that_shows():
    with pytest.raises(FormulaError, match="that round alone"):
        check(INSTANCE, "unbiased", algorithm=Exp4(WarmUp()))


def test_a_built_in_function_gets_no_exemption():
    class Stateful:
        calls = count()

        def __index__(self):
            return next(self.calls) % 2

    with pytest.raises(FormulaError, match="that round alone"):
        check(INSTANCE, path_claim(lambda p: gain(p, Stateful()) <= 100))


def test_a_cache_of_constants_or_a_list_that_is_only_written_is_no_memory():
    constant, seen = cache(lambda t: log(number(t))), []

    def claim(h):
        seen.append(int(h.t))
        return h.expect(lambda r: r.A * constant(int(r.t))) <= 3

    assert check(INSTANCE, history_claim(claim))


def test_an_object_of_settings_is_no_memory():
    class Settings:
        def __init__(self, **values):
            self.values = values

        def __getattr__(self, name):
            return self.values[name]

    settings = Settings(bound=12)
    assert check(INSTANCE, history_claim(lambda h: h.expect(lambda r: int(r.t)) <= settings.bound))


def test_a_function_is_traced_once_for_all_rounds():
    calls = []
    algorithm = Exp4(estimator=lambda r: calls.append(1) or 1 - r.played * (1 - r.X) / r.propensity)
    algorithm.run(dense(50, 3, 2), seed=0)
    assert len(calls) == 2


def test_a_table_of_constants_is_no_memory():
    table = {t: t for t in range(1, 13)}
    assert check(INSTANCE, history_claim(lambda h: dot(h.Q, h.Q) - h.losses.sum() <= table[int(h.t)]))
