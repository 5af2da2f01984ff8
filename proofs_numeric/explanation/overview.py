"""What every view of an explanation says first, and the waterfall that each of them draws."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Literal

from exp4_exact import Real
from exp4_exact.decimals import is_tight
from proofs_numeric.checker.report import TONES, counted
from proofs_numeric.explanation.numerals import fixed, percent, short, span

if TYPE_CHECKING:
    from proofs_numeric.explanation.result import Explanation

VISIBLE_DIGITS = 2  # A value with fewer is drawn as a range.

Kind = Literal["total", "rise", "fall", "range"]


@dataclass(frozen=True)
class Bar:
    """A row of the waterfall, with its numbers as text. It runs from `start` to `end`, on a scale of 0 to 1."""

    name: str
    value: str
    rise: str
    share: str
    kind: Kind
    start: float
    end: float
    level: float


class Overview:
    def __init__(self, explanation: Explanation):
        self.explanation, self.report, self.chain = explanation, explanation.report, explanation.chain
        self.verdict, self.tone = self.report.verdict, TONES[self.report.verdict]

    @property
    def paths(self) -> str:
        return counted(self.report.paths, "action path", "action paths")

    @property
    def finding(self) -> str:
        if self.verdict == "holds":
            return "every lemma of the proof is true on this instance, whatever the learner draws."
        names = [name for name, claim in self.report.claims.items() if claim.verdict == self.verdict]
        state = "false" if self.verdict == "fails" else "neither proved nor refuted"
        return f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} {state} on this instance."

    @property
    def scope(self) -> str:
        """It has a variant's name in it, so it is plain text and not prose."""
        instance = self.explanation.instance
        return f"n = {instance.n:,}, k = {instance.k:,}, M = {instance.M:,}; {self.paths}; {self.report.algorithm}."

    @property
    def lesson(self) -> str:
        sizes = f"The regret is {self._about(self.chain[0].value)} and the bound is {short(self.chain[-1].value)}."
        if fallen := [f"“{link.step.name}”" for link in self.chain if link.falls]:
            return f"{sizes} For this algorithm the chain falls, and so the proof breaks, at {' and '.join(fallen)}."
        shares = [(link.share, link.step.name) for link in self.chain if link.share is not None]
        if not shares or not all(_is_visible(link.value) for link in self.chain):
            return sizes
        share, name = max(shares, key=lambda each: span(each[0]))
        return f"{sizes} The step that loses most is “{name}”, with {percent(share)} of the gap."

    @property
    def notes(self) -> list[str]:
        notes = [f"{name} is undecided: {claim.reason}." for name, claim in self.report.claims.items() if claim.reason]
        if not all(_is_visible(link.value) for link in self.chain):
            notes.append(
                "There are too many paths to sum over, so some values are ranges. Fewer rounds would pin them."
            )
        return [*notes, *self.report.notes]

    def value(self, value: Real) -> str:
        return short(value, self.explanation.digits + 1)

    @property
    def bars(self) -> list[Bar]:
        """One for each link, and a last one for the whole bound."""
        ends = [0.0, *(end for link in self.chain if _is_visible(link.value) for end in span(link.value))]
        low, high = min(*ends, span(self.chain[0].value)[0]), max(ends)

        def placed(value: Real) -> list[float]:
            return [round(min(max((end - low) / (high - low), 0), 1), 4) for end in span(value)]

        zero, bound = placed(Fraction(0))[0], self.chain[-1].value
        bars = []
        for before, link in zip([Fraction(0), *(link.value for link in self.chain)], self.chain, strict=False):
            covered = [*placed(before), *placed(link.value)]
            kind: Kind = "total" if link.rise is None else "fall" if link.falls else "rise"
            if not (_is_visible(before) and _is_visible(link.value)):
                kind, covered = "range", placed(link.value)
            rise = "" if link.rise is None or kind == "range" else fixed(link.rise, 6)
            share = "" if link.share is None or kind == "range" else percent(link.share)
            level = placed(link.value)[1]
            bars.append(
                Bar(link.step.name, self.value(link.value), rise, share, kind, min(covered), max(covered), level)
            )
        top = placed(bound)[1]
        return [*bars, Bar("the bound", self.value(bound), "", "", "total", zero, top, top)]

    @staticmethod
    def _about(value: Real) -> str:
        text = short(value)
        return f"in {text}" if text.startswith("[") else text


def _is_visible(value: Real) -> bool:
    return is_tight(value, VISIBLE_DIGITS)
