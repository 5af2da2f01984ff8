"""Expectations to many digits: in Arb where it serves, and the same as in exact arithmetic."""

import math
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
from flint import ctx
from made_instances import IDENTITY, dense, towers
from plain_walk import Arb, plain_walk

from exp4_exact import Exp4, Instance
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.writing.decimals import is_tight
from proofs_numeric import check, enclose
from proofs_numeric.checker import arb_walk, exact_expectations
from proofs_numeric.checker.limits import Limits
from proofs_numeric.second_opinion.evaluation import can_be

IN_ARB, NEVER = Limits(worth_arb=0, arb_task_leaves=4), Limits(worth_arb=math.inf)
MERGING = Instance([[1, "1/2"]] * 6, [["1/4", "3/4"], ["2/3", "1/3"]])


def quantities(game):
    return [game.regret, game.expect(lambda p: (p.sum(lambda r: r.X - r.Q[0]) - 1) ** 2)]


@pytest.fixture
def served(monkeypatch):
    """Whether each attempt in Arb gave the values."""
    attempts, as_usual = [], arb_walk.enclose_in_arb

    def noted(*arguments):
        attempts.append((values := as_usual(*arguments)) is not None)
        return values

    monkeypatch.setattr(arb_walk, "enclose_in_arb", noted)
    return attempts


@pytest.mark.parametrize(
    ("instance", "algorithm"),
    [(dense(4, 3, 3), None), (MERGING, None), (dense(4, 2, 2), Exp4(share="1/10"))],
    ids=["dense", "merging", "with state"],
)
def test_arb_agrees_with_the_exact_arithmetic(instance, algorithm, served):
    ours, exact = (enclose(quantities, instance, algorithm=algorithm, digits=40, limits=x) for x in (IN_ARB, NEVER))
    assert served == [True]
    for own, other in zip(ours, exact, strict=True):
        assert is_tight(Exact(300).hull(own, other), 40)


def test_a_report_to_forty_digits_contains_the_plain_walks_values(served):
    report, plain = check(instance := dense(6, 3, 4), digits=40), plain_walk(instance, Arb(300))
    found = [report.regret, report.claims["second-moment"].slack, report.claims["potential"].slack]
    with ctx.workprec(300):
        assert all(map(can_be, found, [plain.regret, plain.second_moment, plain.potential]))
    assert all(is_tight(value, 40) for value in found)
    assert served == [True]


def test_towers_go_back_to_the_exact_arithmetic(served):
    assert is_tight(
        enclose(lambda game: game.expect(lambda p: p.sum(lambda r: r.Q[0] ** 2)), towers(8, eta=2), digits=30)[0], 30
    )
    assert served == [False, False]


def test_exact_arithmetic_on_request_and_rational_values_never_use_arb(served):
    enclose(quantities, dense(3, 2, 2), digits=30, arithmetic="exact", limits=IN_ARB)
    rational = Exp4(update=lambda r: r.Q / (1 + r.L_tilde), eta=1)
    (regret,) = enclose(
        lambda game: game.regret, Instance([[1, 0]] * 3, IDENTITY), algorithm=rational, digits=30, limits=IN_ARB
    )
    assert isinstance(regret, Fraction)
    assert served == []


def test_the_values_do_not_depend_on_the_split():
    def ends(**options):
        return [(x.low, x.high) for x in enclose(quantities, dense(5, 2, 2), digits=40, limits=IN_ARB, **options)]

    with ThreadPoolExecutor(3) as threads:
        assert ends(jobs=1) == ends(jobs=2) == ends(executor=threads)


@pytest.mark.parametrize("instance", [dense(6, 2, 3), MERGING], ids=["dense", "merging"])
def test_a_start_in_arb_and_a_finish_in_floats_count_each_history_once(instance, monkeypatch):
    exact = enclose(quantities, instance, digits=30, limits=NEVER)
    monkeypatch.setattr(exact_expectations, "_walk", None)
    ours = enclose(quantities, instance, digits=30, limits=Limits(worth_arb=0, arb_leaves_on_request=1, in_one_round=4))
    for own, other in zip(ours, exact, strict=True):
        assert own.lo <= other.lo <= other.hi <= own.hi
        assert is_tight(own, 11)


def test_a_probability_that_is_rational_stays_a_fraction_though_its_event_is_not():
    def chance(game):
        return game.probability(lambda p: p.sum(lambda r: r.Q[0]) >= "1.499")

    uniform = Exp4(mixing=lambda r: r.vote * 0 + "1/2")
    (value,) = enclose(chance, dense(3, 2, 2), algorithm=uniform, digits=30, limits=IN_ARB)
    assert isinstance(value, Fraction)
    assert 0 < value < 1
