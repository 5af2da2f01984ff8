"""Auditing running code: play hard scenarios with it, audit what it did, and shorten what goes wrong."""

from __future__ import annotations

import math
import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from exp4_exact import Exp4, InputError
from exp4_exact.progress import Progress, silent
from proofs_numeric.audit.block import Shape
from proofs_numeric.audit.diagnosis import Scene
from proofs_numeric.audit.examination import Examination
from proofs_numeric.audit.findings import Finding, Kind, Reproduction
from proofs_numeric.audit.game import Adapter, Game, GameOver, settings_of
from proofs_numeric.audit.judgement import Judgement, diagnosed
from proofs_numeric.audit.log import Log
from proofs_numeric.audit.model import Model
from proofs_numeric.audit.printing import FULL
from proofs_numeric.audit.records import Record
from proofs_numeric.audit.report import AuditReport
from proofs_numeric.audit.scenarios import Scenario, hard_scenarios, random_rounds

HORIZON, LEAST_HORIZON = 60_000, 10
SHRINKING_TRIES, SHRINKING_ROUNDS = 60, 20_000


def audit_live(
    adapter: Adapter,
    algorithm: Exp4 | None = None,
    *,
    dtype: str | None = None,
    n: int = HORIZON,
    k: int | None = None,
    M: int | None = None,
    seed: int = 0,
    fit: bool = True,
    progress: Progress = silent,
) -> AuditReport:
    """Drive the code behind `adapter` through hard scenarios of up to `n` rounds.

    Give `k` and `M` if the code supports only one shape. With `fit`, parameters that `algorithm`
    leaves out are fitted; without, they are the variant's defaults.
    """
    if n < LEAST_HORIZON or min(k or 2, M or 2) < 2:
        raise InputError(f"a live audit needs n of at least {LEAST_HORIZON}, and k and M of at least 2")
    is_exp3 = M is None and "M" not in settings_of(adapter)
    if k is None and "k" not in settings_of(adapter):
        raise InputError("the adapter does not take k; let it, or state the k that it is made for")
    sizes = [(k or 2, M or 2), (k or 3, M or 4)]
    shapes = list(dict.fromkeys(Shape(k, k if is_exp3 else M, is_exp3) for k, M in sizes))
    with np.errstate(all="ignore"):
        return _LiveAudit(adapter, dtype, n, seed, progress).report(algorithm or Exp4(), shapes, fit)


def assert_matches(adapter: Adapter, algorithm: Exp4 | None = None, **options: object) -> AuditReport:
    """For a test: fail unless a live audit finds the code consistent with `algorithm`, defaults included."""
    __tracebackhide__ = True
    report = audit_live(adapter, algorithm, **{"fit": False, **options})  # type: ignore[arg-type]
    if report.verdict != "consistent":
        raise AssertionError(repr(with_saved_logs(report)))
    return report


def with_saved_logs(report: AuditReport, folder: str | os.PathLike[str] | None = None) -> AuditReport:
    """Save each finding's reproduction in `folder`, or in a new temporary one. The report then names the files."""
    findings = []
    for finding in report.findings:
        if shown := finding.reproduction:
            folder = Path(folder or tempfile.mkdtemp(prefix="exp4-audit-"))
            with suppress(OSError):  # Saving says why.
                folder.mkdir(parents=True, exist_ok=True)
            shown.save(path := folder / f"{finding.kind.replace(' ', '-')}.jsonl")
            finding = replace(finding, reproduction=replace(shown, path=str(path)))
        findings.append(finding)
    return replace(report, findings=tuple(findings))


class _LiveAudit:
    def __init__(self, adapter: Adapter, dtype: str | None, n: int, seed: int, progress: Progress):
        self._adapter, self._dtype, self._n, self._seed, self._progress = adapter, dtype, n, seed, progress
        self._findings: dict[Kind, Finding] = {}
        self._runs = self._rounds = 0
        self._has_flaw = False

    def report(self, algorithm: Exp4, shapes: Sequence[Shape], fit: bool) -> AuditReport:
        reports, examined = [], []
        for index, shape in enumerate(shapes):
            game = self._played(random_rounds, shape)
            opening = Judgement(_log(game.records), algorithm, self._dtype, self._n, fit=fit)
            reports.append(opening.report)
            self._dtype, model = opening.report.dtype, (opening.instead or opening.held).model.widened
            for finding in opening.findings:
                self._keep(
                    finding, "random rounds", game, opening.held.model if finding is opening.findings[0] else model
                )
            if opening.held.is_mismatch and not opening.instead:
                break  # No model can follow this code, so harder runs would show nothing more.
            scenarios = list(hard_scenarios(model, self._n, is_first=not index, is_last=shape is shapes[-1]))
            for done, (name, scenario) in enumerate(scenarios * model.is_pinned("eta")):
                self._progress(name, (index + done / len(scenarios)) / len(shapes))
                game = self._played(scenario, shape)
                examined.append(examination := _examined(model, game.records))
                if found := examination.breakdown or self._new_mismatch(examination.scene):
                    self._keep(found, name, game, model)
        main = next((report for report in reports if report.findings), reports[-1])
        tallies = [each.tally for each in examined if each.tally.worst]
        shown = max(tallies, key=lambda tally: tally.rounds, default=None)
        worst = max(
            filter(None, [main.worst, *(tally.worst for tally in tallies)]), key=lambda p: p.error, default=None
        )
        sizes = " and ".join(f"k = {s.k}" if s.is_exp3 else f"k = {s.k}, M = {s.M}" for s in shapes[: len(reports)])
        return replace(
            main,
            rounds=self._rounds,
            scope=f"{self._rounds:,} rounds in {self._runs:,} run{'s' * (self._runs > 1)} with {sizes}",
            findings=tuple(self._findings.values()),
            doubt=next((report.doubt for report in reports if report.doubt), None),
            worst=worst,
            series=shown.series if shown and not main.findings else main.series,
        )

    def _new_mismatch(self, scene: Scene | None) -> Finding | None:
        """One flaw in the update shows in many runs, and would get a different name in some."""
        if scene is None:
            return None
        if self._has_flaw:
            return scene.lost_weight() if Kind.LOST_WEIGHT in self._findings else None
        finding = diagnosed(scene, None)
        self._has_flaw = finding.kind != Kind.LOST_WEIGHT
        return finding

    def _played(self, scenario: Scenario, shape: Shape) -> Game:
        game = Game(self._adapter, shape, self._n, self._seed + self._runs, self._dtype or "float64")
        with suppress(GameOver):
            scenario(game)
        self._runs, self._rounds = self._runs + 1, self._rounds + len(game.records)
        return game

    def _keep(self, finding: Finding, scenario: str, game: Game, model: Model) -> None:
        """Each kind is reported once, with the shortest run that shows it."""
        known = self._findings.get(finding.kind)
        if known and known.round <= max(finding.round, 3):
            return
        records: Sequence[Record] = game.records[: finding.round]
        if game.is_forceable and finding.kind != Kind.WRONG_SAMPLER:
            finding, records = self._shrunk(finding, records, game.shape, model)
        played = records if "exception" in records[-1] and records[-1]["p"].sum() > 0 else records[:-1]
        chances = [record["p"][record["action"]] if record["p"].ndim else record["p"] for record in played]
        log10 = sum(math.log10(min(max(chance, 1e-300), 1)) for chance in chances)
        self._findings[finding.kind] = replace(finding, reproduction=Reproduction(scenario, log10, tuple(records)))

    def _shrunk(
        self, finding: Finding, records: Sequence[Record], shape: Shape, model: Model
    ) -> tuple[Finding, Sequence[Record]]:
        """Leave out ever shorter runs of rounds, for as long as the same thing goes wrong."""
        size, start, tries, budget = len(records) - 2, 0, SHRINKING_TRIES, SHRINKING_ROUNDS
        runs, rounds = self._runs, self._rounds
        symptom = _symptom(_examined(model, records))
        while size > 0 and tries and (budget := budget - len(records) + size) > 0:
            game = self._played(partial(_repeated, [*records[:start], *records[start + size :]]), shape)
            examination, tries = _examined(model, game.records), tries - 1
            if examination.scene and _symptom(examination) == symptom:
                finding = examination.breakdown or examination.scene.finding(finding.kind, finding.detail)
                records = game.records[: finding.round]
            else:
                start += size
            if start + size >= len(records):
                size, start = min(size // 2, len(records) - 1), 0
        self._runs, self._rounds = runs, rounds
        return finding, records


def _examined(model: Model, records: Sequence[Record]) -> Examination:
    return Examination(model, _log(records).blocks())


def _log(records: Sequence[Record]) -> Log:
    return Log(records, FULL, is_ours=True)


def _symptom(examination: Examination) -> object:
    scene = examination.scene
    return examination.breakdown.kind if examination.breakdown else scene and bool(scene.lost_weight())


def _repeated(records: Sequence[Record], game: Game) -> None:
    for record in records:
        game.offer(record.get("advice"))  # type: ignore[arg-type]
        game.play([record["reward"]] * game.shape.k, record["action"])
