"""Auditing running code: play hard scenarios with it, audit what it did, and shorten what goes wrong."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from exp4_exact import Exp4, InputError
from exp4_exact.config import algorithm_or_default
from exp4_exact.progress import Progress, silent
from exp4_exact.writing.decimals import counted
from proofs_numeric.audit.audit_report import AuditReport
from proofs_numeric.audit.diagnosis.causes import evident_cause, likeliest_cause
from proofs_numeric.audit.findings import Finding, Kind
from proofs_numeric.audit.live.adapter_run import Adapter, AdapterRun, RunEnded, settings_of
from proofs_numeric.audit.live.scenarios import Scenario, hard_scenarios, late_rewards, random_rounds
from proofs_numeric.audit.live.shortest_run import reproduced
from proofs_numeric.audit.log_audit import LogAudit
from proofs_numeric.audit.logs.log_reader import MOST_ACTIONS_OR_EXPERTS
from proofs_numeric.audit.logs.round_block import LogShape
from proofs_numeric.audit.logs.timing import Timing
from proofs_numeric.audit.replay.allowance import DOUBLE, Rounding, rounding_in
from proofs_numeric.audit.replay.error_summary import ErrorSummary
from proofs_numeric.audit.replay.log_replay import LogReplay
from proofs_numeric.audit.replay.model import Model, StatedAlgorithm
from proofs_numeric.audit.replay.round_formulas import RoundFormulas

HORIZON, LEAST_HORIZON, MOST_HORIZON = 60_000, 10, 10**6
USUAL_SHAPES = ((2, 2), (3, 4))


def audit_live(
    adapter: Adapter,
    algorithm: Exp4 | None = None,
    *,
    dtype: DTypeLike | None = None,
    n: int = HORIZON,
    k: int | None = None,
    M: int | None = None,
    seed: int = 0,
    fit: bool = True,
    delay: int = 0,
    batch: int = 1,
    fit_eta: bool = False,
    fit_prior: bool = False,
    progress: Progress = silent,
) -> AuditReport:
    """Drive the code behind `adapter` through hard scenarios of up to `n` rounds.

    Give `k` and `M` if the code supports only one shape. With `fit`, parameters that `algorithm`
    leaves out are fitted; without, they are the variant's defaults. With a `delay` or a `batch`, rewards are
    handed over that late, unless the code holds them back itself. `fit_eta` and `fit_prior` are as in `audit_log`.
    """
    if not LEAST_HORIZON <= n <= MOST_HORIZON:
        raise InputError(f"horizon: a live audit needs one from {LEAST_HORIZON} to {MOST_HORIZON:,}, not {n:,}")
    if any(size is not None and not 2 <= size <= MOST_ACTIONS_OR_EXPERTS for size in (k, M)):
        raise InputError(f"k and M may be from 2 to {MOST_ACTIONS_OR_EXPERTS}")
    is_exp3 = M is None and "M" not in settings_of(adapter)
    if k is None and "k" not in settings_of(adapter):
        raise InputError("the adapter does not take k; let it, or state the k that it is made for")
    stated = StatedAlgorithm(algorithm_or_default(algorithm), Timing(delay, batch), n, fit, fit_eta, fit_prior)
    if prior := stated.algorithm.parameters.prior:
        k, M = (k or len(prior), M) if is_exp3 else (k, M or len(prior))
    sizes = [(k or usual_k, M or usual_M) for usual_k, usual_M in USUAL_SHAPES]
    shapes = list(dict.fromkeys(LogShape(k, k if is_exp3 else M, is_exp3) for k, M in sizes))
    with np.errstate(all="ignore"):
        return _LiveAudit(adapter, stated, rounding_in(dtype), seed, progress).report(shapes)


def assert_matches(adapter: Adapter, algorithm: Exp4 | None = None, **options: Any) -> AuditReport:
    """For a test: fail unless a live audit finds the code consistent with `algorithm`, defaults included."""
    __tracebackhide__ = True
    report = audit_live(adapter, algorithm, **{"fit": False, **options})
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
    def __init__(
        self, adapter: Adapter, stated: StatedAlgorithm, rounding: Rounding | None, seed: int, progress: Progress
    ):
        self._adapter, self._stated, self._rounding, self._n = adapter, stated, rounding, stated.n or HORIZON
        self._handover = Timing()  # When the code is given each reward.
        self._seeds, self._progress = count(seed), progress
        self._findings: dict[Kind, Finding] = {}
        self._lengths: list[int] = []
        self._biases: list[float] = []
        self._longest, self._has_flaw = ErrorSummary(), False

    def report(self, shapes: Sequence[LogShape]) -> AuditReport:
        reports = []
        for shape in shapes:
            # Parameters may depend on the shape, so each opens with a run that they can be fitted to.
            run, opening = self._opening(shape)
            reports.append(opening.report)
            self._lengths.append(len(run.records))
            model = (opening.instead.replay if opening.instead else opening.held).model.widened
            self._rounding = Rounding(opening.held.model.rounding.dtype)
            for finding in opening.report.findings:
                is_first = bool(opening.findings) and finding.kind == opening.findings[0].kind
                self._keep(finding, "random rounds", run, opening.held.model if is_first else model)
            is_unexplained = opening.held.is_mismatch and not opening.follows_another
            if is_unexplained or self._findings.keys() & {Kind.NEVER_LEARNS, Kind.STALE_PROPENSITY}:
                break  # Harder runs would show nothing more, or only what follows from this.
            if model.is_pinned("eta"):
                self._play_hard(opening, model, shape, shapes, run.names_rounds)
        main = next((report for report in reports if report.findings), reports[-1])
        if not main.findings and self._longest.rounds > main.rounds:
            main = replace(main, worst=self._longest.worst, series=self._longest.series)
        runs, rounds, sizes = len(self._lengths), sum(self._lengths), " and ".join(map(str, shapes[: len(reports)]))
        return replace(
            main,
            rounds=rounds,
            scope=f"{rounds:,} rounds in {counted(runs, 'run', 'runs')} with {sizes}",
            findings=tuple(self._findings.values()),
            sampler_bias=min(self._biases, default=main.sampler_bias),
            doubt=next((report.doubt for report in reports if report.doubt), None),
        )

    def _opening(self, shape: LogShape) -> tuple[AdapterRun, LogAudit]:
        """Code that is said to learn late either holds rewards back itself, or must be given them late."""
        stated = self._stated
        run = self._played(shape, random_rounds)
        if stated.timing != self._handover:
            at_once = LogAudit(run.log(), stated, self._rounding, self._progress)
            if not at_once.instead or at_once.instead.member.timing.is_late:
                return run, at_once
            self._handover = stated.timing
            run = self._played(shape, random_rounds)
        return run, LogAudit(run.log(), stated, self._rounding, self._progress)

    def _play_hard(
        self, opening: LogAudit, model: Model, shape: LogShape, shapes: Sequence[LogShape], names_rounds: bool
    ) -> None:
        hard = hard_scenarios(model, self._n, is_first=shape is shapes[0], is_last=shape is shapes[-1])
        runs = [(name, scenario, model) for name, scenario in hard]
        if names_rounds and self._handover == model.timing:
            late = RoundFormulas(model.rule, model.formulas.shape, is_late=True)
            runs.insert(0, ("late and missing rewards", late_rewards, replace(model, formulas=late)))
        for done, (name, scenario, against) in enumerate(runs):
            self._progress(name, (shapes.index(shape) + done / len(runs)) / len(shapes))
            run = self._played(shape, scenario)
            self._lengths.append(len(run.records))
            replay = LogReplay(against, run.log().blocks())
            self._longest = max(self._longest, replay.summary, key=lambda summary: summary.rounds)
            self._biases += filter(None, [replay.sampler.hidden_bias])
            if finding := replay.bad_draw or replay.breakdown or self._new_mismatch(replay):
                self._keep(opening.with_cure(replay.shown(finding)), name, run, against)

    def _new_mismatch(self, replay: LogReplay) -> Finding | None:
        """One flaw in the update shows in many runs, and would get a different name in some."""
        if replay.fault is None or self._has_flaw:
            return None
        finding = evident_cause(replay.fault, replay.summary.moves) or likeliest_cause(replay.fault)
        self._has_flaw = finding.kind not in (Kind.LOST_WEIGHT, Kind.UNIFORM_FALLBACK)
        return finding

    def _played(self, shape: LogShape, scenario: Scenario) -> AdapterRun:
        run = AdapterRun(self._adapter, shape, self._n, next(self._seeds), self._rounding or DOUBLE, self._handover)
        with suppress(RunEnded):
            scenario(run)
        return run

    def _keep(self, finding: Finding, scenario: str, run: AdapterRun, model: Model) -> None:
        """Each kind is reported once, with the shortest run that shows it."""
        if finding.kind not in self._findings or finding.round < self._findings[finding.kind].round:
            self._findings[finding.kind] = reproduced(finding, scenario, run, model, partial(self._played, run.shape))
