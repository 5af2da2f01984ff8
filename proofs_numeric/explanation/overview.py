"""What every view of an explanation says first. It is plain text, because a variant's name is in it."""

from collections.abc import Sequence

from exp4_exact.writing.decimals import counted
from proofs_numeric.checker.report import TONES, Report
from proofs_numeric.explanation.chain_values import ChainLink
from proofs_numeric.explanation.numerals import is_pinned, percent, short, span
from proofs_numeric.explanation.waterfall import waterfall


class Overview:
    def __init__(self, report: Report, chain: Sequence[ChainLink]):
        self.report, self.chain = report, chain
        self.verdict, self.tone = report.verdict, TONES[report.verdict]
        assert report.paths is not None  # `explain` refuses a support that depends on the history.
        self.path_count = report.paths
        self.paths = counted(report.paths, "action path", "action paths")
        self.bars = waterfall(chain, report.digits)
        self._has_ranges = not all(is_pinned(link.value) for link in chain)

    @property
    def finding(self) -> str:
        if self.verdict == "holds":
            return "every lemma of the proof is true on this instance, whatever the learner draws."
        names = [f"“{name}”" for name, claim in self.report.claims.items() if claim.verdict == self.verdict]
        subject = f"the lemma {names[0]} is" if len(names) == 1 else f"the lemmas {' and '.join(names)} are"
        return f"{subject} {'false' if self.verdict == 'fails' else 'neither proved nor refuted'} on this instance."

    @property
    def scope(self) -> str:
        return f"{self.report.instance.dimensions}; {self.paths}; {self.report.algorithm}."

    @property
    def sizes(self) -> str:
        regret = short(self.chain[0].value).replace("[", "in [")
        return f"The regret is {regret} and the bound is {short(self.chain[-1].value)}."

    @property
    def moral(self) -> str:
        """Where the proof breaks, or else where it loses most. It is empty if that is not known."""
        if broken := [f"“{link.step.name}”" for link in self.chain if link.breaks]:
            return f"For this algorithm the proof breaks at {' and '.join(broken)}."
        shares = [(link.share, link.step.name) for link in self.chain if link.share is not None]
        if self._has_ranges or not shares:
            return ""
        share, name = max(shares, key=lambda each: span(each[0]))
        return f"The step “{name}” loses most: {percent(share)} of the gap."

    @property
    def notes(self) -> list[str]:
        claims = self.report.claims.items()
        notes = [f"Of {name}, the check command says: {claim.reason}." for name, claim in claims if claim.reason]
        if self._has_ranges:
            notes.append("Some values are known only as ranges. An instance with fewer paths would pin them down.")
        return [*notes, *self.report.notes]
