"""An explanation as one web page. All its numbers are written here; its script only chooses which to show."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from jinja2 import Template

from exp4_exact.progress import Progress
from proofs_numeric import pages
from proofs_numeric.checker.requirements import Actions
from proofs_numeric.explanation import lemma_dependencies
from proofs_numeric.explanation.numerals import short, span
from proofs_numeric.explanation.overview import Overview
from proofs_numeric.explanation.path_tree import PathTree, grow
from proofs_numeric.explanation.proof_steps import LEGEND, ROUND, STEPS
from proofs_numeric.explanation.slider_stops import SliderStop, sweep
from proofs_numeric.explanation.views import mathml, template_context
from proofs_numeric.lemmas import potential
from proofs_numeric.pages.plot import Axis, Line, Mark, Plot

if TYPE_CHECKING:
    from proofs_numeric.explanation.walkthrough import Explanation

HEADROOM = 2.6  # The plot against η reaches this many times the least bound.


def render(explanation: Explanation, command: str, jobs: int | None, progress: Progress) -> str:
    instance, algorithm, report = explanation.instance, explanation.algorithm, explanation.report
    witness = report.claims[potential.name].witness
    worked = [explanation.worked.trace.actions] if explanation.worked else []
    tree = grow(
        algorithm.rule_for(instance),
        instance,
        explanation.overview.path_count,
        witness.path if witness else None,
        worked,
    )
    rates = sweep(instance, algorithm, explanation.overview.path_count, jobs, progress)
    return _template("proof.html").render(
        template_context.context(explanation, command),
        tree=tree,
        places=_places(tree),
        rates=rates,
        plot=_plot(rates),
        boxes=lemma_dependencies.outline(explanation.facts),
    )


def for_notebook(overview: Overview) -> str:
    return _template("notebook.html").render(bars=overview.bars, round=ROUND, legend=LEGEND, steps=STEPS)


def _template(name: str) -> Template:
    environment = pages.environment(template_context.PACKAGE)
    environment.filters |= template_context.FILTERS | {"math": mathml.math, "prose": mathml.prose, "node_id": _node_id}
    return environment.get_template(name)


def _node_id(path: Actions) -> str:
    return "-".join(["h", *map(str, path)])


def _places(tree: PathTree) -> dict[Actions, tuple[float, float]]:
    """Each fork's x and y in per cent: leaves are evenly spaced, and a parent is midway between its leaves."""

    def y(path: Actions) -> float:
        return fmean(row + 0.5 for row, leaf in enumerate(tree.leaves) if leaf[: len(path)] == path) / len(tree.leaves)

    return {
        fork.path: (round(100 * len(fork.path) / tree.depth, 2), round(100 * y(fork.path), 2)) for fork in tree.forks
    }


def _plot(rates: Sequence[SliderStop]) -> Plot:
    regret, floor = ([(span(rate.eta)[1], span(rate.regret)[end]) for rate in rates] for end in (1, 0))
    x = Axis.around("learning rate η, on a logarithmic scale", [eta for eta, _ in regret], log=True)
    # The bound needs no walk, so it is drawn smoothly. Its two terms are equal at the tuned rate, and scale from there.
    tuned = next(rate for rate in rates if rate.is_tuned)
    best, half = span(tuned.eta)[1], span(tuned.noise)[1]
    ratios = sorted([x.low / best, *(1.1**step for step in range(-40, 41)), x.high / best])
    return Plot(
        "The regret and its bound against η. The control below gives their values.",
        x,
        Axis("", min(0, *(y for _, y in floor)), max(HEADROOM * 2 * half, *(1.05 * y for _, y in regret))),
        [
            Line("the bound", [(best * ratio, half / ratio + half * ratio) for ratio in ratios], "second"),
            Line("its two terms", [(best * ratio, half / ratio) for ratio in ratios], "second", dashed=True),
            Line("", [(best * ratio, half * ratio) for ratio in ratios], "second", dashed=True),
            Line("the regret", regret, floor=floor),
        ],
        [Mark(f"tuned: {short(tuned.eta)}", best)],
    )
