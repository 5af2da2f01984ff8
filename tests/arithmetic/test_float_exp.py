import numpy as np
import pytest
from arithmetic.arb_truth import precise_arb  # noqa: F401
from flint import arb, ctx

from exp4_exact.arithmetic.float_exp import CLOSE, CUT_OFF, ROUNDINGS, STEPS, enclose


def errors(x):
    """Each result's relative error, in units of 2^−53."""
    below, above = enclose(x, x)
    assert np.array_equal(below, above)
    with ctx.workprec(100):
        return [abs(float((arb(y).log() - arb(point)) * 2**53)) for point, y in zip(x, below, strict=True)]


def test_the_error_is_within_its_bound_where_the_series_is_worst():
    steps = np.random.default_rng(0).integers(-CUT_OFF * STEPS, CUT_OFF * STEPS, 20_000)
    assert max(errors((steps + 0.5) / STEPS)) < ROUNDINGS


def test_the_error_is_within_its_bound_at_random_and_at_the_edges():
    edges = [0.0, -0.0, 5e-324, -5e-324, 2.0**-52, -1.9309829080981096, CUT_OFF, -CUT_OFF]
    with np.errstate(under="ignore"):
        assert max(errors(np.array([*edges, *np.random.default_rng(1).uniform(-CUT_OFF, CUT_OFF, 5000)]))) < ROUNDINGS


@pytest.mark.parametrize("width", [2.0**-50, 1e-9, 1e-4, CLOSE * 0.999, 3.0])
def test_one_exp_for_close_ends_bounds_the_upper_end_and_adds_only_the_square_of_the_width(width):
    lo = np.random.default_rng(2).uniform(-5, 5, 2000)
    _, above = enclose(lo, hi := lo + width)
    with ctx.workprec(100):
        excess = [float((arb(y).log() - arb(x)) * 2**53) for x, y in zip(hi, above, strict=True)]
    assert min(excess) > -ROUNDINGS
    assert max(excess) < ROUNDINGS + (width**2 * 2**53 if width < CLOSE else 0)


@pytest.mark.parametrize("size", [np.nextafter(CUT_OFF, np.inf), 1e308, np.inf])
def test_past_the_cut_off_one_end_is_open(size):
    x = np.array([-size, 0.0, size])
    with np.errstate(invalid="ignore"):
        below, above = enclose(x, x)
    assert list(below) == pytest.approx([0, 1, np.exp(CUT_OFF)], rel=1e-14, abs=0)
    assert list(above) == pytest.approx([np.exp(-CUT_OFF), 1, np.inf], rel=1e-14, abs=0)
    assert list(x) == [-size, 0.0, size]
