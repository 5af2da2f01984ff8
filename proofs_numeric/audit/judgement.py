"""Auditing a log: what it is held against, what it matches instead, and the report."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, reduce
from itertools import islice, product
from operator import add

import numpy as np

from exp4_exact import Exp4, InputError
from exp4_exact.progress import Progress, silent
from exp4_exact.variants import VARIANTS
from proofs_numeric.audit.block import Block, first
from proofs_numeric.audit.diagnosis import CONFIRMING_ROUNDS, diagnosed
from proofs_numeric.audit.examination import Examination
from proofs_numeric.audit.findings import Finding, Kind
from proofs_numeric.audit.fit import fitted
from proofs_numeric.audit.log import Log, Source
from proofs_numeric.audit.model import Model, models
from proofs_numeric.audit.printing import FULL
from proofs_numeric.audit.replay import clears
from proofs_numeric.audit.report import AuditReport
from proofs_numeric.audit.rounding import Rounding

MOST_FITTED_BLOCKS = 16
FLOAT32_DIGITS = 9


def audit_log(
    log: Source,
    algorithm: Exp4 | None = None,
    *,
    dtype: str | None = None,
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
        return Judgement(Log(log, digits, progress), algorithm or Exp4(), dtype, n).report


class Judgement:
    """`held` is the log against the stated algorithm, in the reading that suits the log best."""

    def __init__(self, log: Log, algorithm: Exp4, dtype: str | None, n: int | None, *, fit: bool = True):
        self.log, self._n = log, n
        self._heads: dict[int, Block] = {}
        self._head()
        printing = log.printing
        may_be_single = dtype is None and (printing.is_float32 or printing.digits <= FLOAT32_DIGITS)
        is_single = may_be_single and printing.is_float32 and printing.digits > FLOAT32_DIGITS
        names = [dtype] if dtype else ["float64"] * (not is_single) + ["float32"] * may_be_single
        self._roundings = list(map(Rounding, names))
        self.held = self._best(algorithm, fit)
        if self.held.is_mismatch and log.short_inputs and not self.instead:
            first_action, log.are_inputs_rounded, self._heads = log.first_action, True, {}
            if (lenient := self._best(algorithm, fit)).reach > 2 * self.held.reach + CONFIRMING_ROUNDS:
                self.held = lenient
            else:
                log.first_action, log.are_inputs_rounded = first_action, False

    @cached_property
    def instead(self) -> Examination | None:
        """Another built-in algorithm that the log matches for longer, as far as it can match any."""
        if not (scene := self.held.scene) or not self.held.is_mismatch or scene.lost_weight():
            return None
        stated = self.held.model.rule.variant.name
        first_action = self.log.first_action
        for name in sorted(VARIANTS, key=lambda name: name != stated):
            for model in self._readings(Exp4(variant=name), True, scene.round + CONFIRMING_ROUNDS):
                if scene.is_excused_by(model):
                    other = Examination(model, self.log.blocks())
                    is_lost = other.scene and other.reach > 2 * scene.round and other.scene.lost_weight()
                    if (is_lost or not other.is_mismatch) and other.tally.rounds > scene.round and not other.doubt:
                        return other
        self.log.first_action = first_action
        return None

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        held, instead = self.held, self.instead
        if held.scene is None or not held.is_mismatch:
            return (held.breakdown,) if held.breakdown else ()
        if instead is None:
            return () if self._is_unfitted else (diagnosed(held.scene),)
        later = instead.breakdown or (instead.scene.lost_weight() if instead.scene else None)
        return tuple(filter(None, [diagnosed(held.scene, instead.model), later]))

    @property
    def _is_unfitted(self) -> bool:
        """exp4p's δ trades off against η, and a search for both can fail where they exist."""
        held = self.held
        is_unconfirmed = not held.model.is_pinned("eta") or held.tally.moves < CONFIRMING_ROUNDS
        return held.is_mismatch and {"eta", "confidence"} <= set(held.model.fitted) and is_unconfirmed

    @cached_property
    def report(self) -> AuditReport:
        held, log = self.held, self.log
        findings, model = self.findings, held.model
        if not log.is_read:  # A malformed record is an error, even after a fault.
            all(self.log.blocks())
        digits = "full precision" if log.printing.digits == FULL else f"{log.printing.digits} digits"
        return AuditReport(
            algorithm=model.description,
            is_pinned=model.is_pinned("eta"),
            fitted=tuple("delta" if name == "confidence" else name for name in model.fitted),
            dtype=model.rounding.dtype,
            rounds=log.rounds,
            scope=f"{log.rounds:,} round{'s' * (log.rounds > 1)}, {log.shape}, logged to {digits}",
            findings=findings,
            matches_instead=self.instead.model.description if self.instead else None,
            doubt="no parameters were found that fit; state them" if self._is_unfitted else held.doubt,
            worst=held.tally.worst,
            series=held.tally.series,
            notes=tuple(self._notes()),
        )

    def _notes(self) -> Iterator[str]:
        if self.log.first_action:
            yield "The log counts actions from 1; this report counts them from 0."
        if self.log.are_inputs_rounded:
            yield f"The {' and '.join(sorted(self.log.short_inputs))} must have been rounded to fewer digits than P."
        if self.instead or self.held.reach == np.inf or any(each.kind == Kind.LOST_WEIGHT for each in self.findings):
            return
        single = replace(self.held.model, rounding=Rounding("float32"))
        if single.rounding not in self._roundings and clears(single, self.log.blocks()) == np.inf:
            yield "The error is within float32 rounding; if any part runs in float32, state that dtype."
        elif self.held.is_mismatch and self.findings:
            yield f"It matches no variant: none of {', '.join(VARIANTS)}, at any constant or 1/√t rate."

    def _best(self, algorithm: Exp4, fit: bool) -> Examination:
        """The first reading of the log that matches, or else the one that matches longest."""
        tried = []
        for model in self._readings(algorithm, fit):
            examination = Examination(model, self.log.blocks())
            if examination.reach == np.inf:
                return examination
            tried.append((examination, self.log.first_action))
        # A coarser dtype always lasts a little longer; it is the better reading only if it lasts far longer.
        best, self.log.first_action = max(
            tried, key=lambda each: (each[0].reach + 1) * (2 if each[0].model.rounding == self._roundings[0] else 1)
        )
        return best

    def _readings(self, algorithm: Exp4, fit: bool, all_of: int = 0) -> Iterator[Model]:
        """Each model that the log may be held against, with the log's actions numbered to suit it."""
        try:
            n = self._n
            next(models(algorithm, self.log.shape, n, self._roundings[0], fit=fit)).formulas.losses(0)
        except InputError:
            n = self._n or self.log.rounds
        for rounding, first_action in product(self._roundings, self.log.possible_first_actions):
            self.log.first_action = first_action
            for model in models(algorithm, self.log.shape, n, rounding, fit=fit):
                found, explains = self._fitted(model, all_of)
                yield found
                if model.fitted and (explains or found.is_pinned(*model.fitted)):
                    yield found.with_parameters(**found.bounds)

    def _fitted(self, model: Model, all_of: int) -> tuple[Model, bool]:
        head = self._head()
        found, explains = fitted(model, head[: first(head.is_broken)], all_of=all_of)
        if explains and not found.is_pinned("eta") and len(head) == self.log.block_rounds:
            longer = reduce(add, islice(self.log.blocks(), MOST_FITTED_BLOCKS))
            return fitted(model, longer[: first(longer.is_broken)], all_of=all_of)
        return found, explains

    def _head(self) -> Block:
        if self.log.first_action not in self._heads:
            self._heads[self.log.first_action] = next(self.log.blocks())
        return self._heads[self.log.first_action]
