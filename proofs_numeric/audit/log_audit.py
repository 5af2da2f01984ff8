"""Auditing a log: what it is held against, what it matches instead, and the report."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from exp4_exact import Exp4
from exp4_exact.config import algorithm_or_default
from exp4_exact.progress import Progress, silent
from exp4_exact.variants import VARIANTS
from exp4_exact.writing.decimals import counted
from proofs_numeric.audit.audit_report import AuditReport
from proofs_numeric.audit.diagnosis.candidate_models import CandidateModels, likely_roundings
from proofs_numeric.audit.diagnosis.causes import CONFIRMING_ROUNDS, diagnosed
from proofs_numeric.audit.findings import Finding, Kind
from proofs_numeric.audit.logs.log_reader import Log, Source
from proofs_numeric.audit.logs.printed_precision import FULL
from proofs_numeric.audit.replay.allowance import SINGLE, Rounding, rounding_in
from proofs_numeric.audit.replay.fault_context import FaultContext
from proofs_numeric.audit.replay.interval_replay import clears
from proofs_numeric.audit.replay.log_replay import LogReplay
from proofs_numeric.audit.replay.model import Model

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
    progress: Progress = silent,
) -> AuditReport:
    """Could a correct implementation of `algorithm` have written this log?

    `log` is a file's path, a list of records or a data frame. Parameters that `algorithm` leaves out
    are fitted. `dtype` and the `digits` printed are read from the log unless given. `n` is the
    horizon that the tuned rate and exp4p use, if it is not the log's length.
    """
    with np.errstate(all="ignore"):
        return LogAudit(Log(log, digits, progress), algorithm_or_default(algorithm), rounding_in(dtype), n).report


class LogAudit:
    """`held` is the log against the stated algorithm, in the reading that suits the log best.

    `instead` is the log against another built-in algorithm, if it matches one for longer.
    """

    def __init__(self, log: Log, algorithm: Exp4, rounding: Rounding | None, n: int | None, *, fit: bool = True):
        self.log, self._algorithm, self._fit = log, algorithm, fit
        self._candidates = CandidateModels(log, n, [rounding] if rounding else likely_roundings(log))
        self._hold(self._candidates.best(algorithm, fit))
        if self.held.is_mismatch and log.short_inputs and not self.instead:
            log.are_inputs_rounded = True
            if lenient := self._far_better(self._candidates):
                self._hold(lenient)
            log.are_inputs_rounded = bool(lenient)
        single = CandidateModels(log, n, [SINGLE])
        coarser = self._far_better(single) if self._may_mix_precisions() else None
        self._suits_float32 = bool(coarser)
        if coarser and not rounding:
            self._candidates = single
            self._hold(coarser)

    @cached_property
    def report(self) -> AuditReport:
        held, log, model = self.held, self.log, self.held.model
        if not log.is_read:  # A malformed record is an error, even after a fault.
            all(log.blocks())
        digits = "full precision" if log.precision.digits == FULL else counted(log.precision.digits, "digit", "digits")
        return AuditReport(
            algorithm=model.description,
            is_pinned=model.is_pinned("eta"),
            fitted=tuple("delta" if name == "confidence" else name for name in model.fitted),
            dtype=model.rounding.dtype,
            rounds=log.rounds,
            scope=f"{counted(log.rounds, 'round', 'rounds')}, {log.shape}, logged to {digits}",
            findings=self.findings,
            matches_instead=self.instead.model.description if self.instead else None,
            doubt=self._doubt,
            worst=held.summary.worst,
            series=held.summary.series,
            notes=tuple(self._notes()),
        )

    def _hold(self, log_replay: LogReplay) -> None:
        self.held, fault = log_replay, log_replay.fault
        self.instead = self._alternative(fault) if fault and log_replay.is_mismatch else None
        self.findings = self._findings()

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
        """A more lenient reading always lasts a little longer, so it counts only if it lasts far longer."""
        first_action = self.log.first_action
        if (other := candidates.best(self._algorithm, self._fit)).reach > 2 * self.held.reach + CONFIRMING_ROUNDS:
            return other
        self.log.first_action = first_action
        return None

    def _alternative(self, fault: FaultContext) -> LogReplay | None:
        if fault.lost_weight():
            return None
        stated, first_action = self.held.model.rule.variant.name, self.log.first_action
        for name in sorted(VARIANTS, key=lambda name: name != stated):
            for model in self._candidates.of(Exp4(variant=name), True, fault.round + CONFIRMING_ROUNDS):
                if self._is_promising(model, fault):
                    other = LogReplay(model, self.log.blocks())
                    is_lost = other.fault and other.reach > 2 * fault.round and other.fault.lost_weight()
                    if (is_lost or not other.is_mismatch) and other.summary.rounds > fault.round and not other.doubt:
                        return other
        self.log.first_action = first_action
        return None

    def _is_promising(self, model: Model, fault: FaultContext) -> bool:
        """Quick tests, the cheapest first, before a model is tried on the whole log."""
        opening = self.log.head()[: min(fault.round, CONFIRMING_ROUNDS)]
        return model.is_pinned("eta") and clears(model, [opening]) == np.inf and fault.is_excused_by(model)

    def _findings(self) -> tuple[Finding, ...]:
        held, instead = self.held, self.instead
        if held.fault is None or not held.is_mismatch:
            return (held.breakdown,) if held.breakdown else ()
        if instead is None:
            return () if self._is_unfitted else (diagnosed(held.fault),)
        later = instead.breakdown or (instead.fault.lost_weight() if instead.fault else None)
        return tuple(filter(None, [diagnosed(held.fault, instead.model), later]))

    @property
    def _is_unfitted(self) -> bool:
        """exp4p's δ trades off against η, and a search for both can fail where they exist."""
        held = self.held
        is_unconfirmed = not held.model.is_pinned("eta") or held.summary.moves < CONFIRMING_ROUNDS
        return held.is_mismatch and {"eta", "confidence"} <= set(held.model.fitted) and is_unconfirmed

    @property
    def _doubt(self) -> str | None:
        if self._is_unfitted:
            return "no parameters were found that fit; state them"
        return MIXED_PRECISION if self._suits_float32 else self.held.doubt

    def _notes(self) -> Iterator[str]:
        if self.log.first_action:
            yield "The log counts actions from 1; this report counts them from 0."
        if self.log.are_inputs_rounded:
            yield f"The {' and '.join(sorted(self.log.short_inputs))} must have been rounded to fewer digits than P."
        if self._suits_float32 and self.held.model.rounding != SINGLE:
            yield "The error is within float32 rounding; if any part runs in float32, state that dtype."
        elif self.held.is_mismatch and not self.instead and any(f.kind != Kind.LOST_WEIGHT for f in self.findings):
            yield f"It matches no variant: none of {', '.join(VARIANTS)}, at any constant or 1/√t rate."
