import math

from proofs_numeric.pages import environment
from proofs_numeric.pages.plot import Axis, Line, Mark, Plot


def test_ticks_are_round_and_in_their_places():
    assert Axis("", 0, 10).ticks == [(0, "0"), (20, "2"), (40, "4"), (60, "6"), (80, "8"), (100, "10")]
    assert Axis("", 1e-16, 1e4, log=True).ticks == [(5, "1e−15"), (30, "1e−10"), (55, "1e−5"), (80, "1")]


def test_an_axis_spans_only_what_it_can_show():
    assert Axis.around("", [0, math.inf, math.nan, 1, 100], log=True) == Axis("", 1, 100, log=True)
    assert Axis.around("", [3]).place(3) == 50


def test_a_plot_escapes_its_labels_and_survives_values_off_the_scale():
    line = Line("<b>\x1b", [(0, 0), (1, math.nan), (2, math.inf), (4, 10)])
    plot = Plot('"', Axis("x", 0, 4), Axis("y", 1, 100, log=True), [line], [Mark("<i>", 2)])
    template = environment("proofs_numeric.pages").from_string('{% import "plot.html" as p %}{{ p.figure(plot) }}')
    drawn = template.render(plot=plot)
    assert 'points="0,1100 50,-900 100,50"' in drawn
    assert "&lt;b&gt;\\x1b" in drawn
    assert "<i>" not in drawn
