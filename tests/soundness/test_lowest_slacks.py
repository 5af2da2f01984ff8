"""What the walk in floats remembers, and when a subtree is closed."""

import math
from fractions import Fraction

import numpy as np
import pytest
from made_instances import dense

from exp4_exact import Enclosure, Exp4
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.batch import Batch
from exp4_exact.arithmetic.enclosure import ANY_REAL, UNKNOWN
from exp4_exact.arithmetic.graph import ROUGH, ZERO
from proofs_numeric import path_claim
from proofs_numeric.checker.running_sums import Totals
from proofs_numeric.checker.slack_requirement import Case, Requirement, or_more
from proofs_numeric.checker.slacks import slack_sets
from proofs_numeric.checker.transition import Probe
from proofs_numeric.checker.walk_summary import Block, LowestSlacks
from proofs_numeric.claims.rounds import Rounds

SIGN_ONLY, MEASURED = Requirement(signs.NONNEGATIVE, None), Requirement(signs.NONNEGATIVE, 9)
CERTAIN = Batch.of(Fraction(1))


def batch(*ends, sign=signs.REAL):
    return Batch(*np.array(ends, float).T, sign)


def lowest_of(requirement, *blocks, most_suspects=500, is_reached=CERTAIN):
    """Each block is a site and its slacks. Row r of block b has the path (b, r)."""
    lowest = LowestSlacks(requirement, most_suspects)
    for index, (site, slacks) in enumerate(blocks):
        if lowest.may_matter(Batch.of(Fraction(0)), slacks):
            paths = np.array([(index, row) for row in range(len(slacks.lo))])
            lowest.record(slacks, is_reached, Probe(0, site, (), ZERO, ZERO, ZERO), Block(3, [], paths))
    return lowest


def test_the_quick_test_passes_over_nothing_that_rounding_could_bring_down():
    lowest, one = LowestSlacks(SIGN_ONLY, 500), Batch.of(Fraction(1))
    assert not lowest.may_matter(one, batch((-0.5, 9), (0, 1)))
    assert lowest.may_matter(one, batch((0, 1), (-1 + 1e-12, 9)))
    assert lowest.may_matter(Batch(np.float64(-1), np.float64(5)), batch((0.5, 1)))
    assert lowest.may_matter(Batch.of(Fraction(0)), batch((0, 1)))
    assert lowest.may_matter(one, batch((5, 6), sign=signs.ANYTHING))
    assert lowest.may_matter(Batch(one.lo, one.hi, signs.ANYTHING), batch((5, 6)))


def test_the_walk_keeps_every_path_that_may_be_the_least():
    lowest = lowest_of(MEASURED, (0, batch((1, 4), (3, 5), (4.5, 6))), (0, batch((2, 3), (3, 9), (3.5, 4))))
    assert (lowest.least[0].lo, lowest.least[0].hi) == (1, 3)
    assert lowest.suspects == [(0, 0), (0, 1), (1, 0), (1, 1)]


def test_a_row_that_may_be_no_history_bounds_the_least_slack_from_below_only():
    slacks = batch((-9, -9), (-5, -5), (-1, -1), sign=signs.NEGATIVE)
    lowest = lowest_of(MEASURED, (0, slacks), is_reached=batch((0, 0), (0, 1), (1, 1)))
    assert (lowest.least[0].floats(), lowest.witness.path) == ((-5, -1), (0, 2))
    lowest = lowest_of(MEASURED, (0, slacks), is_reached=batch((0, 0), (0, 1), (0, 0)))
    assert (lowest.least[0].floats(), lowest.witness) == ((-5, math.inf), None)


def test_a_site_with_skipped_blocks_reports_no_least_slack():
    lowest = lowest_of(MEASURED, (0, batch((5, 5))), (1, batch((1, 1))), (0, batch((3, 3))))
    assert list(lowest.least) == [1]


def test_the_walk_keeps_a_tie_and_what_may_be_undefined():
    assert list(lowest_of(Requirement(signs.POSITIVE, None), (0, batch((0, 0)))).least) == [0]
    perhaps = batch((1, 2), sign=signs.POSITIVE | signs.UNDEFINED)
    assert list(lowest_of(Requirement(signs.REAL, None), (0, perhaps)).least) == [0]
    assert lowest_of(MEASURED, (0, batch((0.5, 0.5))), (0, perhaps)).suspects == [(0, 0), (1, 0)]


@pytest.mark.parametrize("sizes", [[3], [2, 1], [3, 1], [3, 3]])
def test_forgotten_suspects_count_until_the_ceiling_is_below_them_all(sizes):
    blocks = [(0, batch(*[(2 + index + row / 10, 9) for row in range(size)])) for index, size in enumerate(sizes)]
    assert lowest_of(MEASURED, *blocks, most_suspects=2).suspects is None
    assert lowest_of(MEASURED, *blocks, (0, batch((1, 2))), most_suspects=2).suspects is None
    assert lowest_of(MEASURED, *blocks, (0, batch((1, 1.5))), most_suspects=2).suspects == [(len(sizes), 0)]


def test_what_is_met_broken_and_neither():
    strict, is_finite = Requirement(signs.POSITIVE, None), Requirement(signs.REAL, None)
    undefined = Enclosure.of_floats(-math.inf, math.inf, signs.UNDEFINED)
    perhaps_negative = Enclosure.of_floats(-2, -1, signs.ANYTHING)
    values = [Fraction(-1), Fraction(0), Fraction(1), ANY_REAL, UNKNOWN, undefined, perhaps_negative]
    for requirement, expected in [(SIGN_ONLY, "bmm????"), (strict, "bbm????"), (is_finite, "mmmm?b?")]:
        assert ["m" * requirement.is_met(x) + "b" * requirement.is_broken(x) or "?" for x in values] == list(expected)


def test_a_subtree_is_closed_only_if_it_can_change_nothing():
    def is_closed(requirement, lo, witness):
        return requirement.is_closed(Enclosure.of_floats(lo, 9), witness and Case((), 0, Fraction(witness)), ROUGH)

    assert [is_closed(SIGN_ONLY, lo, witness) for lo, witness in [(0, None), (-1, "-1/2")]] == [True] * 2
    assert [is_closed(MEASURED, lo, witness) for lo, witness in [(2, "1"), (1 - 1e-12, "1")]] == [True] * 2
    for requirement, lo, witness in [
        (SIGN_ONLY, -1, "1"),
        (MEASURED, -1e-30, "0"),
        (MEASURED, 1, "2"),
        (MEASURED, 1, None),
    ]:
        assert not is_closed(requirement, lo, witness)


def test_a_least_slack_bounds_the_others_only_from_below():
    assert or_more(Enclosure.of_floats(-2, -1), ROUGH).floats() == (-2, math.inf)
    assert 5 in or_more(Enclosure.of_floats(-2, -1), ROUGH)
    assert 5 in or_more(Enclosure.of_floats(-math.inf, math.inf, signs.UNDEFINED), ROUGH)


def test_an_outlook_covers_every_last_action():
    instance = dense(2, 2, 2)
    totals = Totals(Rounds.of(Exp4().rule_for(instance), instance))
    (slack_set,) = slack_sets(
        path_claim(lambda p: p.sum(lambda r: r.X - r.Q[0]) >= 0).statements(totals.rounds), 9, totals
    )
    at_start = {each.variable: Fraction(0) for each in slack_set.sums}
    for lows in [(-0.125, 0.125), (0.125, -0.125)]:
        known = {site: Enclosure.of_floats(low, math.inf) for site, low in enumerate(lows)}
        assert slack_set.outlook(known, ROUGH)(1, at_start).lo == -0.125
