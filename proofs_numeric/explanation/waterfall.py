"""The chain as a waterfall, for every view to draw in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Literal

from exp4_exact import Real
from exp4_exact.arithmetic.graph import ROUGH
from proofs_numeric.explanation.chain_values import ChainLink
from proofs_numeric.explanation.numerals import fixed, is_pinned, percent, short, span

RISE_PLACES = 6

Kind = Literal["total", "rise", "fall", "range"]


@dataclass(frozen=True)
class Bar:
    """A row, with its numbers as text. `start`, `end` and the value's own `level` are on a scale from 0 to 1."""

    name: str
    value: str
    rise: str
    share: str
    kind: Kind
    start: float
    end: float
    level: float


def waterfall(chain: Sequence[ChainLink], digits: int) -> list[Bar]:
    """One bar for each link, and a last one for the whole bound."""
    regret, bound = chain[0].value, chain[-1].value
    drawn = [Fraction(0), regret, *(link.value for link in chain if is_pinned(link.value))]
    ends = [end for value in drawn for end in span(ROUGH.div(value, bound))]
    low, high = min(ends), max(ends)

    def placed(value: Real) -> list[float]:
        return [round(min(max((end - low) / (high - low), 0), 1), 4) for end in span(ROUGH.div(value, bound))]

    def bar(
        name: str, before: Real, value: Real, kind: Kind, rise: Real | None = None, share: Real | None = None
    ) -> Bar:
        if not (is_pinned(before) and is_pinned(value)):
            before, kind, rise = value, "range", None
        covered = placed(before) + placed(value)
        rise_text = "" if rise is None or not is_pinned(rise) else fixed(rise, RISE_PLACES)
        share_text = "" if rise is None or share is None or not is_pinned(regret) else percent(share)
        return Bar(name, short(value, digits + 1), rise_text, share_text, kind, min(covered), max(covered), covered[-1])

    steps = [
        bar(link.step.name, before.value, link.value, "fall" if link.breaks else "rise", link.rise, link.share)
        for before, link in pairwise(chain)
    ]
    return [
        bar(chain[0].step.name, Fraction(0), regret, "total"),
        *steps,
        bar("the bound", Fraction(0), bound, "total"),
    ]
