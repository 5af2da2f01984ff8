"""Auditing a log: holding it against the stated algorithm, finding what it follows instead, and the report."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from itertools import islice
from operator import add

import numpy as np
from numpy.typing import DTypeLike

from exp4_exact import Exp4, InputError
from exp4_exact.config import algorithm_or_default
from exp4_exact.progress import Progress, silent
from exp4_exact.writing.decimals import counted
from proofs_numeric.audit.audit_report import AuditReport
from proofs_numeric.audit.diagnosis.candidate_models import CandidateModels, likely_roundings, sound_rounds
from proofs_numeric.audit.diagnosis.causes import CONFIRMING_ROUNDS, evident_cause, likeliest_cause
from proofs_numeric.audit.diagnosis.confirmed_rule import ConfirmedRule, confirmed_rule
from proofs_numeric.audit.diagnosis.cures import cure
from proofs_numeric.audit.diagnosis.differences import named_difference
from proofs_numeric.audit.diagnosis.identification import FLOAT32_MISFIT, RuleSearch
from proofs_numeric.audit.diagnosis.rule_as_formulas import formulas, meant_formulas, meant_member
from proofs_numeric.audit.findings import Finding, Kind
from proofs_numeric.audit.logs.layout import LogLayout
from proofs_numeric.audit.logs.log_reader import Log, Source
from proofs_numeric.audit.logs.printed_precision import FULL
from proofs_numeric.audit.logs.timing import Timing
from proofs_numeric.audit.replay.allowance import SINGLE, Rounding, rounding_in
from proofs_numeric.audit.replay.log_replay import LogReplay
from proofs_numeric.audit.replay.model import StatedAlgorithm
from proofs_numeric.audit.replay.sampler_bets import first_bad_draw

SEARCHED_BLOCKS = 2
DIGITS_TO_SEE_LEARNING = 5  # In a coarser log, a small η may look like none.
MIXED_PRECISION = (
    "the errors are too large for float64 and right for float32; state the dtype of the least precise step"
)


def audit_log(
    log: Source,
    algorithm: Exp4 | None = None,
    *,
    dtype: DTypeLike | None = None,
    n: int | None = None,
    digits: int | None = None,
    delay: int = 0,
    batch: int = 1,
    fit_eta: bool = False,
    fit_prior: bool = False,
    columns: Mapping[str, str] | None = None,
    group: str | None = None,
    rewards: tuple[float, float] = (0, 1),
    arms: Sequence[str] | None = None,
    skip_missing: bool = False,
    progress: Progress = silent,
) -> AuditReport:
    """Could a correct implementation of `algorithm` have written this log?

    `log` is a file's path, a list of records or a data frame. Parameters that `algorithm` leaves out
    are fitted. `dtype` and the `digits` printed are read from the log unless given. `n` is the
    horizon that the tuned rate and exp4p use, if it is not the log's length.

    `delay` and `batch` say when rewards are applied. `fit_eta` frees an η that the variant ties to γ, and
    `fit_prior` lets the log start from any weights. `columns` names the column of each field that has an
    unusual one, `rewards` is their range, and `arms` names the actions in the order of p. With `skip_missing`,
    a round may have no reward. Each value of the column `group` is a run of its own: the report is then the
    worst run's, and has them all in `runs`.
    """
    layout, rounding = LogLayout(columns or {}, rewards, arms, skip_missing), rounding_in(dtype)
    stated = StatedAlgorithm(algorithm_or_default(algorithm), Timing(delay, batch), n, True, fit_eta, fit_prior)
    with np.errstate(all="ignore"):
        if group is None:
            return LogAudit(Log.of(log, layout, digits, progress), stated, rounding, progress).report
        runs = Log.runs_of(log, group, layout, digits, progress)
        return AuditReport.of_runs(
            {name: LogAudit(run, stated, rounding, progress).report for name, run in runs.items()}
        )


class LogAudit:
    """`held` is the log against the stated algorithm, in the model that suits the log best.

    `instead` is another rule, if the log follows one for longer.
    """

    def __init__(self, log: Log, stated: StatedAlgorithm, rounding: Rounding | None, progress: Progress = silent):
        if "applied" in log.columns and stated.timing.is_late:
            raise InputError("the log says when each reward was applied; leave out the delay and the batch")
        self.log, self._stated, self._progress = log, stated, progress
        self._search: RuleSearch | None = None
        self._candidates = CandidateModels(log, [rounding] if rounding else likely_roundings(log))
        self._hold(self._candidates.best(stated))
        if self._may_never_learn():
            self._try_usual_rate()
        is_explained = self.follows_another or (not self._search and self.held.summary.moves >= CONFIRMING_ROUNDS)
        if self.held.is_mismatch and log.short_inputs and not is_explained:
            log.are_inputs_rounded = True
            if lenient := self._far_better(self._candidates):
                self._hold(lenient)
            log.are_inputs_rounded = bool(lenient)
        single, may_mix = CandidateModels(log, [SINGLE]), self._may_mix_precisions()
        coarser = self._far_better(single) if may_mix else None
        self._suits_float32 = bool(coarser)
        is_nearly_right = self._search.nearest_error < FLOAT32_MISFIT if self._search else self.held.breakdown
        if not rounding and (coarser or (may_mix and is_nearly_right)):
            self._candidates = single
            self._hold(coarser or single.best(stated))

    @property
    def follows_another(self) -> bool:
        """Whether the log follows another rule to its end, or until its numbers break down."""
        if not self.instead:
            return False
        replay = self.instead.replay
        return not (replay.fault and replay.is_mismatch) or self.findings[-1].kind in _NUMERICAL

    @cached_property
    def report(self) -> AuditReport:
        held, log, model = self.held, self.log, self.held.model
        last = self.instead.replay if self.instead else held
        findings = [*self.findings, *filter(None, [last.bad_draw or self._later_bad_draw(last)])]
        if not log.is_read:  # A malformed record is an error, even after a fault.
            all(log.blocks())
        digits = "full precision" if log.precision.digits == FULL else counted(log.precision.digits, "digit", "digits")
        fitted = ("delta" if name == "confidence" else "prior" if "start" in name else name for name in model.fitted)
        return AuditReport(
            algorithm=model.description,
            timing=model.timing,
            is_pinned=model.is_pinned("eta"),
            fitted=tuple(dict.fromkeys([*fitted, *["prior"] * self._stated.fit_prior])),
            dtype=model.rounding.dtype,
            rounds=log.rounds,
            scope=f"{counted(log.rounds, 'round', 'rounds')}, {log.shape}, logged to {digits}",
            findings=tuple(self.with_cure(each) for each in sorted(findings, key=lambda finding: finding.round)),
            matches_instead=self.instead.written if self.instead and self.follows_another else None,
            doubt=self._doubt,
            worst=held.summary.worst,
            series=held.summary.series,
            sampler_bias=held.sampler.hidden_bias,
            ignored_columns=log.columns.ignored,
            notes=(*log.notes, *self._notes()),
        )

    def with_cure(self, finding: Finding) -> Finding:
        instead = self.instead.written if self.instead else None
        is_first_difference = bool(instead) and finding is self.findings[0]
        if instead and not is_first_difference:
            return replace(finding, cure=cure(finding.kind, self.log, instead.parts, None))
        meant = meant_member(self._stated, self.held.model.description, None)
        parts = instead.meant if instead else meant_formulas(self._stated, meant, self.log)
        return replace(finding, cure=cure(finding.kind, self.log, parts, instead if self.follows_another else None))

    def _hold(self, replay: LogReplay) -> None:
        self.held, fault = replay, replay.fault
        self.instead: ConfirmedRule | None = None
        self.findings: list[Finding] = []
        if not fault:
            return
        if not (finding := replay.breakdown or evident_cause(fault, replay.summary.moves)):
            self.instead = self._identified()
        if self.instead:
            self.findings = [replay.shown(fault.finding(*named_difference(self.instead, fault.has_moved)))]
            replay, fault = self.instead.replay, self.instead.replay.fault
            finding = replay.breakdown or (evident_cause(fault, replay.summary.moves) if fault else None)
        if fault and (finding or self.instead or not self._is_unfitted):
            self.findings.append(replay.shown(finding or likeliest_cause(fault)))

    def _identified(self) -> ConfirmedRule | None:
        log, held, first_action = self.log, self.held, self.log.first_action
        opening = sound_rounds(reduce(add, islice(log.blocks(), SEARCHED_BLOCKS)))
        if len(opening) <= max(held.summary.rounds, 2):
            return None
        rounding, timing = self._candidates.roundings[-1], self._stated.timing
        self._search = RuleSearch(opening, log.shape.k, rounding, timing, self._progress)
        candidates = CandidateModels(log, self._candidates.roundings)
        if rule := confirmed_rule(self._search, log, self._stated, held, candidates):
            replay = rule.replay
            lasts = replay.summary.rounds > held.summary.rounds + CONFIRMING_ROUNDS * replay.is_mismatch
            is_tested = (
                replay.summary.moves * (log.shape.M - 1) > len(rule.member.terms)
                if rule.member["eta"]
                else self._has_lessons(replay)
            )
            if lasts and is_tested:
                return rule
        log.first_action = first_action
        return None

    def _has_lessons(self, replay: LogReplay) -> bool:
        """Whether any usual estimator would have learnt from these rewards."""
        least, most = self.log.head().reward[:, :-1]
        return not replay.is_mismatch and min((least > 0).sum(), (most < 1).sum()) >= CONFIRMING_ROUNDS

    def _may_never_learn(self) -> bool:
        model, is_precise = self.held.model, self.log.precision.digits >= DIGITS_TO_SEE_LEARNING
        return (
            not self.findings
            and not model.is_pinned("eta")
            and (is_precise or len(set(self.log.head().logged[0])) == 1)
        )

    def _try_usual_rate(self) -> None:
        """A fit explains a log that never learns by η = 0, so the log is held against the variant's own rate."""
        held, stated = self.held, self._stated
        usual = replace(stated, algorithm=stated.algorithm.with_parameters(eta="tuned"), fit_eta=False)
        self._hold(self._candidates.best(usual))
        if [finding.kind for finding in self.findings[:1]] != [Kind.NEVER_LEARNS]:
            self.held, self.instead, self.findings = held, None, []

    def _may_mix_precisions(self) -> bool:
        """Float32 weights behind a float64 P would show as soon as they move, in errors of either sign."""
        held, head, k = self.held, self.log.head(), self.log.shape.k
        if held.reach == np.inf or held.summary.moves >= CONFIRMING_ROUNDS or SINGLE in self._candidates.roundings:
            return False
        totals = np.unique(head.bounds[1, :k].sum(0))
        is_always_short = len(totals) > 3 * CONFIRMING_ROUNDS and totals.max() < 1  # As with an ε in the normaliser.
        is_floored = any(each.kind == Kind.HIDDEN_FLOOR for each in self.findings)
        return not (self.instead or self._is_unfitted or is_always_short or is_floored)

    def _far_better(self, candidates: CandidateModels) -> LogReplay | None:
        """A more lenient model always lasts a little longer, so it counts only if it lasts far longer."""
        first_action = self.log.first_action
        other = candidates.best(self._stated)
        if other.reach == np.inf or other.summary.rounds > 2 * self.held.summary.rounds + CONFIRMING_ROUNDS:
            return other
        self.log.first_action = first_action
        return None

    def _later_bad_draw(self, replay: LogReplay) -> Finding | None:
        """A logged P shows a wrong sampler even past the round where the replay had to stop."""
        if not (replay.is_mismatch and self.log.shape.has_all_of_P):
            return None
        found = first_bad_draw(self.log.blocks(), self.log.shape.k)
        return found and replay.shown(found)

    @property
    def _is_unfitted(self) -> bool:
        """With δ or the first weights free as well as η, a fit can fail where the parameters exist."""
        held, free = self.held, set(self.held.model.fitted)
        is_unconfirmed = not held.model.is_pinned(*free) or held.summary.moves < CONFIRMING_ROUNDS
        is_hard = {"eta", "confidence"} <= free or any("start" in name for name in free)
        return held.is_mismatch and is_hard and is_unconfirmed

    @property
    def _doubt(self) -> str | None:
        if self._is_unfitted:
            return "no parameters were found that fit; state them"
        return MIXED_PRECISION if self._suits_float32 else self.held.doubt

    def _notes(self) -> Iterator[str]:
        held, search = self.held, self._search
        if self._suits_float32 and held.model.rounding != SINGLE:
            yield "The error is within float32 rounding; if any part runs in float32, state that dtype."
        elif self.instead and not self.follows_another:
            rule = self.instead.written
            yield f"Before round {self.findings[-1].round:,} it follows {rule}. That is, {rule.rule}."
        elif search and self.findings and not self.instead:
            yield "It matches no variant, and no rule was found that explains the whole log."
            if held.summary.moves >= CONFIRMING_ROUNDS and held.model.is_pinned("eta"):
                yield f"It follows the stated algorithm before round {self.findings[0].round:,}."
            elif search.nearest:
                yield from search.nearest.sentences(formulas(search.nearest.member, self.log))


_NUMERICAL = (Kind.LOST_WEIGHT, Kind.UNIFORM_FALLBACK)
