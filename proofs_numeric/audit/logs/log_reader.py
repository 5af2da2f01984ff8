"""A log, read in blocks so that memory does not grow with its length."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from exp4_exact.errors import InputError
from exp4_exact.progress import Progress, silent
from proofs_numeric.audit.logs.columns import CHUNK, Columns, FieldArrays, refuse
from proofs_numeric.audit.logs.file_formats import LogRecord, NumberedRecord, read_records
from proofs_numeric.audit.logs.printed_precision import FULL, PrintedPrecision
from proofs_numeric.audit.logs.round_block import Array, Bounds, LogShape, RoundBlock, around

Source = str | os.PathLike[str] | Iterable[LogRecord]

MOST_ACTIONS_OR_EXPERTS = 256
MOST_ADVICE = 4096
BLOCK_ROUNDS, BLOCK_ENTRIES = 2048, 2**19
TYPED_DIGITS, FEW_VALUES = 3, 12
ROW_ROUNDING = 1e-6


class Log:
    """`first_action` is what the log calls action 0. `digits` is how many it was printed to, if known."""

    def __init__(
        self, source: Source, digits: int | None = None, progress: Progress = silent, *, first_action: int | None = None
    ):
        self._progress = progress
        self.short_inputs: set[str] = set()  # Those that have fewer digits than P, and yet take many values.
        self.are_inputs_rounded = False
        self._heads: dict[tuple[int, bool], RoundBlock] = {}
        if isinstance(source, str | os.PathLike):
            self._source: Path | list[LogRecord] = Path(source)
        else:
            self._source = source.to_dict("records") if hasattr(source, "to_dict") else list(source)
        self._precision: dict[str, PrintedPrecision] = defaultdict(lambda: PrintedPrecision(digits))
        with self._located():
            if not (top := list(islice(self._records(), 1))):
                raise InputError("the log has no rounds")
            self._columns = Columns(top[0])
            given = [field for field in ("p", "propensity") if field in self._columns]
            self._p = max(given, key=lambda field: len(self._columns.shapes[field]))
            self.shape = self._shape(next(self._tables(1)))
            self.possible_first_actions = self._possible_first_actions() if first_action is None else (first_action,)
        self.first_action, self.is_read = self.possible_first_actions[0], False
        self.block_rounds = min(BLOCK_ROUNDS, BLOCK_ENTRIES // (self.shape.M * max(self.shape.k, self.shape.M)))

    @property
    def precision(self) -> PrintedPrecision:
        """The precision of the logged probabilities."""
        return self._precision[self._p]

    @cached_property
    def rounds(self) -> int:
        with self._located():
            return sum(1 for _ in self._records())

    def head(self) -> RoundBlock:
        """The first block, which is kept because every fit starts on it."""
        if (reading := (self.first_action, self.are_inputs_rounded)) not in self._heads:
            self._heads[reading] = next(self.blocks())
        return self._heads[reading]

    def blocks(self) -> Iterator[RoundBlock]:
        done = 0
        with self._located():
            for table in self._tables(self.block_rounds):
                yield (block := self._block(table, done + 1 + np.arange(len(table["line"]))))
                done += len(block)
        self.rounds, self.is_read = done, True

    def _records(self) -> Iterator[NumberedRecord]:
        if isinstance(self._source, Path):
            return read_records(self._source, self._progress)
        return enumerate(self._source, 1)

    def _tables(self, size: int) -> Iterator[FieldArrays]:
        return self._columns.tables(self._records(), size)

    @contextmanager
    def _located(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self._source}: {error}" if isinstance(self._source, Path) else str(error)) from None

    def _shape(self, top: FieldArrays) -> LogShape:
        shapes = self._columns.shapes
        if "advice" in shapes:
            M, k = shapes["advice"]
        elif sizes := shapes[self._p] or shapes.get("q"):
            k = M = sizes[0]
        else:
            opening = next(self._tables(BLOCK_ROUNDS))
            k = M = _actions_of_exp3(opening["action"], opening[self._p])
        if not 2 <= min(k, M) <= max(k, M) <= MOST_ACTIONS_OR_EXPERTS or ("advice" in shapes and M * k > MOST_ADVICE):
            limits = f"k and M may be from 2 to {MOST_ACTIONS_OR_EXPERTS}, with {MOST_ADVICE:,} entries of advice"
            raise InputError(f"line {top['line'][0]}: k = {k:,} and M = {M:,}; {limits}")
        for field, size, of in ((self._p, k, "actions"), ("q", M, "experts")):
            if shapes.get(field) not in (None, (), (size,)):
                hint = "advice has a row for each expert" if "advice" in shapes else "with no advice, a log is Exp3"
                raise InputError(
                    f"line {top['line'][0]}: {field} has {shapes[field][0]} entries for {size} {of}; {hint}"
                )
        return LogShape(k, M, "advice" not in shapes)

    def _possible_first_actions(self) -> tuple[int, ...]:
        for table in self._tables(CHUNK):
            actions = table["action"]
            if len(telling := actions[(actions == 0) | (actions == self.shape.k)]):
                return (1,) if telling.all() else (0,)
        return 0, 1

    def _block(self, table: FieldArrays, t: Array) -> RoundBlock:
        columns, k, M = self._columns, self.shape.k, self.shape.M
        if "round" in columns:
            named = table["round"]
            if t[0] == 1:
                self._lag = int(named[0] == 0)
            refuse(table, named + self._lag != t, "round {} is out of turn; a log needs every round, in order", named)
        named, last = table["action"], self.first_action + k - 1
        cause = f"there is no action {{}}; they are {self.first_action} to {last}"
        refuse(table, ~np.isin(named, np.arange(self.first_action, last + 1)), cause, named)
        action, rounds = named.astype(np.intp) - self.first_action, np.arange(len(t))

        logged, slack, stray = np.zeros((k + M, len(t))), np.full((k + M, len(t)), np.inf), np.full(len(t), np.nan)
        entries: Any = slice(k) if columns.shapes[self._p] else (action, rounds)
        logged[entries], slack[entries] = self._printed(self._p, table)
        if "q" in columns:
            logged[k:], slack[k:] = _normalised(*self._printed("q", table))
        if columns.shapes[self._p] and columns.shapes.get("propensity") == ():
            propensity, its_slack = self._printed("propensity", table)
            differs = abs(propensity - logged[action, rounds]) > its_slack + slack[action, rounds] + 1e-6 * propensity
            stray[differs] = propensity[differs]
        forced = table["forced"] == 1 if "forced" in columns else np.zeros(len(t), bool)
        reward, advice = self._reward(table), self._advice(table)
        return RoundBlock(t, action, reward, advice, logged, slack, stray, forced, table["exception"])

    def _printed(self, field: str, table: FieldArrays) -> tuple[Array, Array]:
        values = table[field]
        return values, self._precision[field].slack(values)

    def _input(self, field: str, table: FieldArrays) -> tuple[Array, Array]:
        """Rewards or advice. Values that are short or recur, such as 0.75, were chosen so and not rounded."""
        values, slack = self._printed(field, table)
        precision, digits = self._precision[field], self._precision[field].digits
        is_typed = digits <= TYPED_DIGITS or (digits < FULL and 2 * len(np.unique(values)) <= values.size)
        if is_typed and digits < self.precision.digits and len(np.unique(values)) > FEW_VALUES:
            self.short_inputs.add(field)
            is_typed = not self.are_inputs_rounded
        if is_typed and (field != "advice" or abs(values.sum(1) - 1).max() < 1e-12):
            digits = max(digits, self.precision.digits)
            slack = precision.slack(values, at_least=digits)
        return values, slack * (values != np.rint(values)) if digits == FULL or not precision.digits else slack

    def _reward(self, table: FieldArrays) -> Bounds:
        field = "reward" if "reward" in self._columns else "loss"
        values, slack = self._input(field, table)
        refuse(table, ~((values >= 0) & (values <= 1)), f"the {field} {{}} is not a number in [0, 1]", values)
        return np.minimum(around(values if field == "reward" else 1 - values, slack), 1)

    def _advice(self, table: FieldArrays) -> Bounds | None:
        if self.shape.is_exp3:
            return None
        advice, slack = self._input("advice", table)
        least = advice.min((0, 1))
        refuse(table, ~(least >= 0), "the advice has {}, which is no probability", least)
        totals = advice.sum(1)
        excess = abs(totals - 1) - np.minimum(slack.sum(1), 0.02)
        worst = np.take_along_axis(totals, excess.argmax(0)[None], 0)[0]
        refuse(table, ~(excess.max(0) <= ROW_ROUNDING), "a row of the advice sums to {}, not 1", worst)
        # Code may or may not divide a row by its sum, so the bounds hold both.
        return around(advice, slack + advice * abs(1 / totals - 1)[:, None])


def _actions_of_exp3(actions: Array, propensities: Array) -> int:
    """Exp3 starts uniform, so its first propensity is 1/k. If that is vague or wrong, the actions played settle it."""
    propensity, slack = propensities[0], PrintedPrecision().slack(propensities)[0]
    implied = max(round(1 / propensity), 2) if 1e-9 < propensity <= 1 else 2
    played = int(actions[actions <= MOST_ACTIONS_OR_EXPERTS].max(initial=1)) + int(0 in actions)
    fitting = (k for k in (max(played, 2), implied) if abs(1 / k - propensity) <= slack + 1e-6 * propensity)
    return next(fitting, max(played, implied))


def _normalised(weights: Array, slack: Array) -> tuple[Array, Array]:
    """Weights may be logged before they are divided by their sum."""
    total, total_slack = weights.sum(0), slack.sum(0)
    is_raw = (abs(total - 1) > total_slack) & (weights >= 0).all(0) & (total < np.inf)
    shares = weights / np.maximum(total, np.finfo(float).tiny)
    spread = np.where(total > total_slack, (slack + shares * total_slack) / (total - total_slack), np.inf)
    return np.where(is_raw, shares, weights), np.where(is_raw, spread, slack)
