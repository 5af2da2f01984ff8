"""Whole reports from native code, against NumPy's and against the plain walk in Arb."""

import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from flint import ctx
from made_instances import dense, towers
from plain_walk import Arb, plain_walk

from exp4_exact import Exp4, Instance, dot, log, maximum, sqrt, where
from exp4_exact.arithmetic import native
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.writing.decimals import is_tight
from proofs_numeric import LEMMAS, check, history_claim, instance_claim, path_claim
from proofs_numeric.checker import float_walk
from proofs_numeric.checker.limits import Limits
from proofs_numeric.checker.native_walk import Sieve
from proofs_numeric.checker.walk_summary import WalkSummary
from proofs_numeric.second_opinion.evaluation import can_be

NATIVE, NUMPY = (Limits(worth_compiling=count, block=64, task_leaves=16) for count in (0, math.inf))
OWN = [
    path_claim(lambda p, m: p.sum(lambda r: r.X_tilde[m] - dot(r.Q, r.X_tilde)) <= 1, name="false"),
    history_claim(lambda h: -dot(h.Q, log(h.Q)) + sqrt(h.P[0]) >= "1/100", name="entropy"),
    instance_claim(
        lambda g: g.expect(lambda p: p.sum(lambda r: where(r.Q[0] > r.Q[1], -r.X, r.X**3))) <= 9, name="signed"
    ),
]
TINY_ADVICE = [[1, 0], ["1e-160", "0." + "9" * 160]]
CASES = {
    "dense": (dense(6, 3, 3), None, LEMMAS),
    "own claims": (dense(8, 2, 2), None, OWN),
    "towers": (towers(9), None, LEMMAS),
    "large eta": (dense(8, 2, 3, eta=300), None, LEMMAS),
    "subnormal": (Instance([["1/3", "1/2"]] * 9, TINY_ADVICE, eta=1), None, LEMMAS),
    "gains": (dense(8, 2, 2), Exp4(variant="auer", gamma="1/10"), LEMMAS),
    "share": (dense(8, 2, 2), Exp4(share="1/10"), LEMMAS),
    "pruning": (dense(8, 2, 2), Exp4(mixing=lambda r: (v := maximum(r.vote - "1/5", 0)) / v.sum()), LEMMAS),
}


@pytest.fixture
def sifted(monkeypatch):
    """How many rows native code has walked, and how many paths NumPy has."""
    counts, sift, expand = {"native": 0, "numpy": 0}, Sieve.__call__, WalkSummary.expand

    def counted_sift(sieve, block):
        counts["native"] += (result := sift(sieve, block)).is_valid.sum()
        return result

    def counted_expand(summary, block, stage, batched):
        counts["numpy"] += len(block) * (not stage.level.branches)
        return expand(summary, block, stage, batched)

    monkeypatch.setattr(Sieve, "__call__", counted_sift)
    monkeypatch.setattr(WalkSummary, "expand", counted_expand)
    return counts


@pytest.mark.parametrize("name", CASES)
def test_the_report_agrees_with_numpys(name, sifted):
    instance, algorithm, claims = CASES[name]
    ours = check(instance, claims, algorithm=algorithm, limits=NATIVE)
    assert sifted["native"] > 0
    numpys = check(instance, claims, algorithm=algorithm, limits=NUMPY)
    pairs = [(ours.regret, numpys.regret)]
    for own, other in zip(ours.claims.values(), numpys.claims.values(), strict=True):
        assert (own.verdict, own.witness and own.witness.place) == (
            other.verdict,
            other.witness and other.witness.place,
        )
        pairs += [] if own.slack is None else [(own.slack, other.slack)]
    for own, other in pairs:
        ROUGH.intersect(own, other)  # It raises if they disagree.
        assert is_tight(own, 9) == is_tight(other, 9)


def test_the_report_contains_arbs_values_and_numpy_walks_few_paths(sifted):
    instance = dense(9, 3, 4, seed=5)
    report, plain = check(instance, limits=Limits(worth_compiling=700, block=200)), plain_walk(instance, Arb(100))
    found = [report.regret, report.claims["second-moment"].slack, report.claims["potential"].slack]
    with ctx.workprec(100):
        assert all(map(can_be, found, [plain.regret, plain.second_moment, plain.potential]))
    assert all(is_tight(value, 9) for value in found)
    assert sifted["numpy"] < 3**8 / 20


def test_the_report_does_not_depend_on_the_split():
    def checked(**options):
        return check(dense(11, 2, 2), limits=Limits(worth_compiling=128, block=32, task_leaves=32), **options).to_json()

    with ThreadPoolExecutor(3) as threads:
        assert checked(jobs=1) == checked(jobs=2) == checked(executor=threads)


def test_without_the_extra_a_long_walk_says_so_and_gives_numpys_report(monkeypatch):
    monkeypatch.setattr(native, "find_spec", lambda name: None)
    told = []
    report = check(dense(9, 2, 2), limits=NATIVE, progress=lambda task, _: told.append(task))
    assert told.count(float_walk.WITHOUT_THE_EXTRA) == 1
    assert report.to_json() == check(dense(9, 2, 2), limits=NUMPY).to_json()
