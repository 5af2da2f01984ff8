"""What a search found. Every number here is the checker's."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any

from exp4_exact import Instance, Real
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.reading.data_files import SUFFIXES
from exp4_exact.writing.decimals import as_json, written
from exp4_exact.writing.destination import check_destination
from exp4_exact.writing.display import Displayed
from exp4_exact.writing.sheet import Cell, Sheet, Table, headline
from proofs_numeric.checker.report import Report, Verdict
from proofs_numeric.counterexamples.shapes import Shape
from proofs_numeric.counterexamples.task import Task
from proofs_numeric.explanation import views

SEARCH_SUFFIXES = (*SUFFIXES, *views.SUFFIXES)


@dataclass(frozen=True)
class CheckedInstance:
    """An instance, and the checker's report on the one claim."""

    instance: Instance
    report: Report

    @property
    def verdict(self) -> Verdict:
        return self.report.verdict

    @property
    def slack(self) -> Real | None:
        return next(iter(self.report.claims.values())).slack

    @property
    def regret(self) -> Real:
        return self.report.regret

    def to_json(self) -> dict[str, Any]:
        return {"instance": self.instance.to_dict(), "check": self.report.to_json()}


@dataclass(frozen=True, repr=False)
class Outcome(Displayed):
    """`findings` has the worst instance for each n, if that was asked for; else a counterexample or the nearest miss.

    `tried` counts the instances of each shape that were scored in floats.
    """

    task: Task
    findings: tuple[CheckedInstance, ...]
    tried: Mapping[Shape, int]
    is_cut_short: bool

    @property
    def verdict(self) -> Verdict:
        """Never `holds`: an empty search proves nothing."""
        return "fails" if self._chosen.verdict == "fails" else "undecided"

    @property
    def instance(self) -> Instance:
        """The counterexample, or else the worst instance or the nearest miss."""
        return self._chosen.instance

    @property
    def report(self) -> Report:
        return self._chosen.report

    @property
    def counterexample(self) -> Instance | None:
        return self.instance if self.verdict == "fails" else None

    def save(self, path: str | PathLike[str], *, command: str | None = None) -> None:
        """Write `instance` as .json or .toml; or as .tex or .html, with the claim and the arithmetic of its witness."""
        check_destination(path, SEARCH_SUFFIXES)
        if Path(path).suffix.lower() in SUFFIXES:
            self.instance.save(path)
        else:
            from proofs_numeric.explanation.walkthrough import ClaimsExplanation

            document = ClaimsExplanation(self.report, (self.task.claim,), self.task.algorithm.rule_for(self.instance))
            document.save(path, command=command or f"search(…).save({Path(path).name!r})")

    def to_json(self) -> dict[str, Any]:
        task = self.task
        by_n = [
            {"n": finding.instance.n, task.worst: None if (x := self._value(finding)) is None else as_json(x)}
            | finding.to_json()
            for finding in self.findings
            if task.worst
        ]
        return {
            "claim": task.claim.name,
            "verdict": self.verdict,
            "counterexample": self.counterexample and self.counterexample.to_dict(),
            **self._chosen.to_json(),
            "worst": by_n or None,
            "scope": str(task.space),
            "tried": [{**shape._asdict(), "instances": count} for shape, count in sorted(self.tried.items())],
            "seed": task.seed,
            "cut_short": self.is_cut_short,
            "notes": list(self._notes()),
        }

    def sheet(self) -> Sheet:
        name, worst = self.task.claim.name, self.task.worst
        sheet: list[Cell | Table] = []
        if self.counterexample:
            sheet.append(headline("Counterexample", f"{name} is false, as the checker proves on this instance", "bad"))
        elif worst:
            found = f"{self._text(self._chosen)}, and no counterexample to {name}; a worse instance may exist"
            sheet.append(headline(f"Worst {worst} found", found, "open"))
        else:
            sheet.append(headline("No counterexample found", f"{name} may still be false", "open"))
        if worst or not self.counterexample:
            sheet.append(
                f"Tried {sum(self.tried.values()):,} instances in floats, counting repeats: {self.task.space}."
            )
            sheet.append(Table(["k", "M", "n"], list(self._shapes_tried())))
        if worst:
            rows = [[*map(str, (f.instance.n, f.instance.k, f.instance.M)), self._text(f)] for f in self.findings]
            title = "greatest regret found" if worst == "regret" else "least slack found"
            sheet.append(Table(["n", "k", "M", title], rows))
        if not self.counterexample:
            sheet.append("The worst of them:" if worst else "The nearest miss:")
        return [*sheet, *self.instance.sheet(), *self.report.sheet(), *self._notes()]

    @property
    def _chosen(self) -> CheckedInstance:
        """A failure before all else, and of equals the first."""

        def badness(finding: CheckedInstance) -> tuple[bool, float]:
            value, sign = self._value(finding), 1 if self.task.worst == "regret" else -1
            return finding.verdict == "fails", float("-inf") if value is None else sign * float(ROUGH.enclose(value))

        return max(self.findings, key=badness)

    def _value(self, finding: CheckedInstance) -> Real | None:
        return finding.regret if self.task.worst == "regret" else finding.slack

    def _text(self, finding: CheckedInstance) -> str:
        return "not known" if (value := self._value(finding)) is None else written(value)

    def _shapes_tried(self) -> Iterator[list[str]]:
        """A row for each k and each set of n, with all the M that were tried so."""
        rounds, experts = defaultdict(list), defaultdict(list)
        for n, k, M in sorted(self.tried):
            rounds[k, M].append(n)
        for (k, M), ns in sorted(rounds.items()):
            experts[k, _listed(ns)].append(M)
        return ([str(k), _listed(Ms), ns] for (k, ns), Ms in experts.items())

    def _notes(self) -> Iterator[str]:
        algorithm, saved = self.task.algorithm, vars(self.instance.parameters)
        formulas = [
            key for key, value in vars(algorithm.parameters).items() if value is not None and saved[key] is None
        ]
        if code := [*algorithm.own_code, *formulas]:
            yield f"An instance file cannot hold your {' and '.join(code)}, so give `check` the same algorithm."
        if self.is_cut_short:
            yield "The time ran out before the planned work did, so another run may give another result."


def _listed(values: list[int]) -> str:
    runs = [[value for _, value in run] for _, run in groupby(enumerate(values), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}..{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)
