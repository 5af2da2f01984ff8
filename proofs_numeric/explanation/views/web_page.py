"""A document as one web page. All its numbers are written here; its script only chooses which to show."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence
from functools import cache
from statistics import fmean

from jinja2 import Environment
from markupsafe import Markup

from exp4_exact.writing.sheet import Marked, printable
from proofs_numeric import pages
from proofs_numeric.checker.report import TONES
from proofs_numeric.checker.slack_requirement import Actions
from proofs_numeric.explanation import numerals, witness_words
from proofs_numeric.explanation.blocks import (
    Block,
    CrossLink,
    Document,
    Inline,
    Prose,
    Section,
    anchor_of,
    as_prose,
    prose,
)
from proofs_numeric.explanation.path_tree import PathTree, node_anchor
from proofs_numeric.explanation.slider_stops import SliderStop
from proofs_numeric.notation.typeset import Typeset
from proofs_numeric.pages import mathml
from proofs_numeric.pages.plot import Axis, Line, Mark, Plot

HEADROOM = 1.15
SMOOTH_POINTS = 80
_BEFORE_PUNCTUATION = re.compile(r"<math(?:(?!<math).)*?</math>[.,:;)]+")  # A line must not break between the two.


def render(document: Document, command: str) -> str:
    return _environment().get_template("document.html").render(title=document.title, document=document, command=command)


def for_notebook(blocks: Sequence[Block | Section]) -> str:
    """With a few styles of its own, which take their colours from the notebook."""
    return _environment().get_template("notebook.html").render(blocks=blocks)


@cache
def _environment() -> Environment:
    environment = pages.environment(__package__)
    environment.filters |= {
        "shown": shown,
        "said": lambda sentence: shown(prose(sentence)),
        "kind": lambda block: type(block).__name__,
        "tone": TONES.__getitem__,
        "anchor": anchor_of,
        "node_anchor": node_anchor,
        "brief": numerals.brief,
        "decimal": numerals.decimal,
        "listed": lambda values: numerals.listed(values, numerals.brief),
        "is_pinned": numerals.is_pinned,
        "span": numerals.span,
        "sides_of": witness_words.sides_of,
        "places": _places,
        "rate_plot": _rate_plot,
    }
    environment.globals |= {"font_face": mathml.font_face(), "tower_words": numerals.TOWER_WORDS}
    return environment


def shown(content: Inline | Prose, is_display: bool = False) -> Markup:
    def text(words: str) -> str:
        return html.escape(printable(words)).replace("   ", "&emsp;").replace("  ", "&ensp;")

    def inline(each: Inline) -> str:
        match each:
            case Typeset():
                return mathml.math(each.latex, is_display=is_display)
            case Marked(word, tone):
                return f'<b class="{"term" if tone == "plain" else f"badge {tone}"}">{text(word)}</b>'
            case CrossLink(words, anchor):
                return f'<a href="#{html.escape(anchor)}">{text(words)}</a>'
        return text(each)

    markup = "".join(map(inline, as_prose(content)))
    return Markup(_BEFORE_PUNCTUATION.sub(r'<span class="unbroken">\g<0></span>', markup))


def _places(tree: PathTree) -> dict[Actions, tuple[float, float]]:
    """Each node's x and y in per cent: leaves are evenly spaced, and a parent is midway between its leaves."""

    def y(path: Actions) -> float:
        return fmean(row + 0.5 for row, leaf in enumerate(tree.leaves) if leaf[: len(path)] == path) / len(tree.leaves)

    return {
        each.path: (round(100 * len(each.path) / tree.depth, 2), round(100 * y(each.path), 2)) for each in tree.nodes
    }


def _rate_plot(stops: Sequence[SliderStop]) -> Plot:
    """It has room for the bound at every stop. Its scale is logarithmic, unless the regret may be 0 or less."""
    span = numerals.span
    regret, floor = ([(span(stop.eta)[1], span(stop.regret)[end]) for stop in stops] for end in (1, 0))
    x = Axis.around("learning rate η, on a logarithmic scale", [eta for eta, _ in regret], log=True)
    least, greatest = min(y for _, y in floor), max(max(span(stop.bound)[1], span(stop.regret)[1]) for stop in stops)
    least = min(least, *(span(stop.bound)[0] for stop in stops))
    y = Axis("regret, on a logarithmic scale", least / HEADROOM, greatest * HEADROOM, log=True)
    # The bound needs no walk, so it is drawn smoothly. Its two terms are equal at the tuned rate, and scale from there.
    tuned = next(stop for stop in stops if stop.is_tuned)
    best, half = span(tuned.eta)[1], span(tuned.noise)[1]
    ratios = [x.low / best * (x.high / x.low) ** (step / SMOOTH_POINTS) for step in range(SMOOTH_POINTS + 1)]
    return Plot(
        "The regret and its bound against η. The control below gives their values.",
        x,
        y if least > 0 else Axis("regret", least, greatest * HEADROOM),
        [
            Line("the bound", [(best * ratio, half / ratio + half * ratio) for ratio in ratios], "second"),
            Line("its two terms", [(best * ratio, half / ratio) for ratio in ratios], "second", dashed=True),
            Line("", [(best * ratio, half * ratio) for ratio in ratios], "second", dashed=True),
            Line("the regret", regret, floor=floor),
        ],
        [Mark(f"tuned: {numerals.short(tuned.eta)}", best)],
    )
