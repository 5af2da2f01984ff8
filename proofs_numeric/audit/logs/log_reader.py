"""A log, read in blocks so that memory does not grow with its length."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from exp4_exact.errors import InputError, quoted
from exp4_exact.progress import Progress, silent
from proofs_numeric.audit.logs.columns import CHUNK, Columns, FieldArrays, refuse
from proofs_numeric.audit.logs.file_formats import LogFile, LogRecord, NumberedRecord
from proofs_numeric.audit.logs.layout import LogLayout, plain_name
from proofs_numeric.audit.logs.named_arms import NamedArms
from proofs_numeric.audit.logs.printed_precision import FULL, PrintedPrecision
from proofs_numeric.audit.logs.round_block import Array, Bounds, LogShape, RoundBlock, around

Source = str | os.PathLike[str] | Iterable[LogRecord]

MOST_ACTIONS_OR_EXPERTS = 256
MOST_ADVICE = 4096
PLAYS_TO_SHOW = 20  # In so many rounds for each action, one that starts at 1/k is sure to be played.
MOST_RUNS = 1000
LAST_ROUND = 10**12
BLOCK_ROUNDS, BLOCK_ENTRIES = 2048, 2**20
TYPED_DIGITS = 3  # A reward or advice with no more digits may have been typed so, and not rounded.
FEW_VALUES = 12  # One that takes no more values surely was.
FLOAT32_ERROR = 1e-6  # Relative. Numbers that should agree may differ so much if one has been a float32.
FLOAT64_ERROR = 1e-12
MOST_ROW_SLACK = 0.02  # However few its digits, a row of advice must sum to 1 this nearly.


class Log:
    """`first_action` is what the log calls action 0. `digits` is how many it was printed to, if known.

    `records` may be iterated many times. They are in `file`, if they come from one.
    """

    def __init__(
        self,
        records: Iterable[NumberedRecord],
        layout: LogLayout,
        digits: int | None = None,
        *,
        first_action: int | None = None,
        file: LogFile | None = None,
    ):
        self.layout, self.file, self._records = layout, file, records
        self.short_inputs: set[str] = set()  # Those that have fewer digits than P, and yet take many values.
        self.are_inputs_rounded = False
        self._heads: dict[tuple[int, bool], RoundBlock] = {}
        self._precision: dict[str, PrintedPrecision] = defaultdict(lambda: PrintedPrecision(digits))
        with _located(file):
            if not (top := next(iter(records), None)):
                raise InputError("the log has no rounds")
            named = NamedArms(records, top, layout)
            self.arms = tuple(named.names)
            if self.arms:
                self._records, top, first_action = named, next(iter(named)), 0
            self.columns = Columns(top, layout)
            given = [field for field in ("p", "propensity") if field in self.columns]
            self._p = max(given, key=lambda field: len(self.columns.shapes[field]))
            opening = next(self._tables(1))
            self.shape = self._shape(opening)
            numbered = opening["round"][0] if "round" in opening else 1
            self.first_round = int(numbered) if 1 <= numbered < LAST_ROUND else 1
            self._lag = int(numbered == 0)  # What makes the log's numbers for rounds count from 1.
            self.possible_first_actions = self._possible_first_actions() if first_action is None else (first_action,)
        self.first_action, self.is_read = self.possible_first_actions[0], False
        self.block_rounds = min(BLOCK_ROUNDS, BLOCK_ENTRIES // (self.shape.M * max(self.shape.k, self.shape.M)))

    @classmethod
    def of(cls, source: Source, layout: LogLayout, digits: int | None = None, progress: Progress = silent) -> Log:
        records, file = _opened(source, layout, progress)
        return cls(records, layout, digits, file=file)

    @classmethod
    def runs_of(
        cls, source: Source, group: str, layout: LogLayout, digits: int | None, progress: Progress
    ) -> dict[str, Log]:
        """A log for each value of the column `group`. They are held in memory."""
        records, file = _opened(source, layout, progress)
        runs: dict[str, list[NumberedRecord]] = defaultdict(list)
        column = None
        with _located(file):
            for line, record in records:
                column = column or next((key for key in record if plain_name(key) == plain_name(group)), None)
                if column not in record:
                    raise InputError(f"line {line}: there is no {quoted(group)} to group by")
                runs[str(record[column])].append((line, {key: cell for key, cell in record.items() if key != column}))
                if len(runs) > MOST_RUNS:
                    raise InputError(f"line {line}: a file may hold {MOST_RUNS:,} runs, and {quoted(group)} has more")
            if not runs:
                raise InputError("the log has no rounds")
        return {name: cls(run, layout, digits, file=file) for name, run in runs.items()}

    @property
    def precision(self) -> PrintedPrecision:
        """The precision of the logged probabilities."""
        return self._precision[self._p]

    @property
    def has_own_timing(self) -> bool:
        """Whether it says of any round when its reward was applied, or that it was not."""
        return "applied" in self.columns or self.layout.skip_missing

    @property
    def reward_field(self) -> str:
        return "reward" if "reward" in self.columns else "loss"

    @property
    def reward_words(self) -> str:
        """The reward in [0, 1], as a formula in the log's own column."""
        name, (least, most) = self.columns.name_of(self.reward_field), self.layout.rewards
        scaled = f"({name} {'−' if least > 0 else '+'} {abs(least):g})" if least else name
        scaled += f"/{most - least:g}" * (most - least != 1)
        return scaled if self.reward_field == "reward" else f"(1 − {scaled})"

    @property
    def propensity_words(self) -> str:
        name = self.columns.name_of(self._p)
        return f"{name}[{self.columns.name_of('action')}]" if self.shape.has_all_of_P else name

    @property
    def notes(self) -> Iterator[str]:
        """What a report should say of how the log was read."""
        if self.columns.ignored:
            yield f"Ignored columns: {', '.join(map(quoted, self.columns.ignored))}."
        if self.arms:
            yield f"Actions are numbered from 0 in this order: {', '.join(map(quoted, self.arms))}."
        if self.first_action:
            yield "The log counts actions from 1; this report counts them from 0."
        if self.are_inputs_rounded:
            yield f"The {' and '.join(sorted(self.short_inputs))} must have been rounded to fewer digits than P."
        if self.file and self.file.is_cut_off:
            yield "The file ends in the middle of a record, which was left out."

    @cached_property
    def rounds(self) -> int:
        with _located(self.file):
            return sum(1 for _ in self._records)

    def head(self) -> RoundBlock:
        """The first block, which is kept because every fit starts on it."""
        if (reading := (self.first_action, self.are_inputs_rounded)) not in self._heads:
            self._heads[reading] = next(self.blocks())
        return self._heads[reading]

    def blocks(self) -> Iterator[RoundBlock]:
        done = 0
        with _located(self.file):
            for table in self._tables(self.block_rounds):
                yield (block := self._block(table, done + self.first_round + np.arange(len(table["line"]))))
                done += len(block)
        self.rounds, self.is_read = done, True

    def _tables(self, size: int) -> Iterator[FieldArrays]:
        return self.columns.tables(iter(self._records), size)

    def _shape(self, top: FieldArrays) -> LogShape:
        shapes = self.columns.shapes
        if "advice" in shapes:
            M, k = shapes["advice"]
        elif sizes := shapes[self._p] or shapes.get("q"):
            k = M = sizes[0]
        else:
            opening = next(self._tables(BLOCK_ROUNDS))
            k = M = _actions_of_exp3(opening["action"], opening[self._p])
            k = M = max(k, len(self.arms))
        if not 2 <= min(k, M) <= max(k, M) <= MOST_ACTIONS_OR_EXPERTS or ("advice" in shapes and M * k > MOST_ADVICE):
            limits = f"k and M may be from 2 to {MOST_ACTIONS_OR_EXPERTS}, with {MOST_ADVICE:,} entries of advice"
            raise InputError(f"line {top['line'][0]}: k = {k:,} and M = {M:,}; {limits}")
        for field, size, of in ((self._p, k, "actions"), ("q", M, "experts")):
            if shapes.get(field) not in (None, (), (size,)):
                hint = "advice has a row for each expert" if "advice" in shapes else "with no advice, a log is Exp3"
                raise InputError(
                    f"line {top['line'][0]}: {field} has {shapes[field][0]} entries for {size} {of}; {hint}"
                )
        return LogShape(k, M, "advice" not in shapes, bool(shapes[self._p]))

    def _possible_first_actions(self) -> tuple[int, ...]:
        for table in self._tables(CHUNK):
            actions = table["action"]
            if len(telling := actions[(actions == 0) | (actions == self.shape.k)]):
                return (1,) if telling.all() else (0,)
        return 0, 1

    def _block(self, table: FieldArrays, t: Array) -> RoundBlock:
        columns, k, M = self.columns, self.shape.k, self.shape.M
        if "round" in columns:
            named = table["round"]
            cure = "if the file holds several runs, pass --group NAME; to ignore the numbers, --column round="
            refuse(table, named + self._lag != t, f"round {{}} is out of turn; {cure}", named)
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
            differs = (
                abs(propensity - logged[action, rounds])
                > its_slack + slack[action, rounds] + FLOAT32_ERROR * propensity
            )
            stray[differs] = propensity[differs]
        forced = table["forced"] == 1 if "forced" in columns else np.zeros(len(t), bool)
        applied = self._applied(table, t)
        reward, advice = self._reward(table, applied), self._advice(table)
        line, exception = table["line"], table["exception"]
        return RoundBlock(t, line, action, reward, advice, logged, slack, stray, forced, exception, applied)

    def _applied(self, table: FieldArrays, t: Array) -> Array:
        applied = np.full(len(t), np.nan)
        if "applied" in table:
            applied = np.where(np.isnan(table["applied"]), np.inf, table["applied"] + self._lag)
            cause = "applied is {}; it must be the number of this round or a later one, or null"
            refuse(table, (applied < t) | (applied != np.rint(applied)), cause, table["applied"])
        if self.layout.skip_missing:
            applied[np.isnan(table[self.reward_field])] = np.inf
        return applied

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
        if is_typed and (field != "advice" or abs(values.sum(1) - 1).max() < FLOAT64_ERROR):
            digits = max(digits, self.precision.digits)
            slack = precision.slack(values, at_least=digits)
        return values, slack * (values != np.rint(values)) if digits == FULL or not precision.digits else slack

    def _reward(self, table: FieldArrays, applied: Array) -> Bounds:
        field, (least, most) = self.reward_field, self.layout.rewards
        table[field] = np.where(np.isnan(table[field]) & (applied == np.inf), least, table[field])
        values, slack = self._input(field, table)
        cause = f"the {field} {{}} is not a number in [{least:g}, {most:g}]"
        refuse(table, np.isnan(values), f"{cause}; if it never came, pass --skip-missing", values)
        refuse(table, (values < least) | (values > most), f"{cause}; give their range, as in --rewards 0..5", values)
        scaled = (values - least) / (most - least)
        return np.minimum(around(scaled if field == "reward" else 1 - scaled, slack / (most - least)), 1)

    def _advice(self, table: FieldArrays) -> Bounds | None:
        if self.shape.is_exp3:
            return None
        advice, slack = self._input("advice", table)
        least = advice.min((0, 1))
        refuse(table, ~(least >= 0), "the advice has {}, which is no probability", least)
        totals = advice.sum(1)
        excess = abs(totals - 1) - np.minimum(slack.sum(1), MOST_ROW_SLACK)
        worst = np.take_along_axis(totals, excess.argmax(0)[None], 0)[0]
        refuse(table, ~(excess.max(0) <= FLOAT32_ERROR), "a row of the advice sums to {}, not 1", worst)
        # Code may or may not divide a row by its sum, so the bounds hold both.
        return around(advice, slack + advice * abs(1 / totals - 1)[:, None])


def _opened(source: Source, layout: LogLayout, progress: Progress) -> tuple[Iterable[NumberedRecord], LogFile | None]:
    if isinstance(source, str | os.PathLike):
        return (file := LogFile(Path(source), layout, progress)), file
    return list(enumerate(source.to_dict("records") if hasattr(source, "to_dict") else source, 1)), None


@contextmanager
def _located(file: LogFile | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{file.path}: {error}" if file else str(error)) from None


def _actions_of_exp3(actions: Array, propensities: Array) -> int:
    """Exp3 starts uniform, so its first propensity is 1/k. If that is vague or wrong, the actions played settle it."""
    propensity, slack = propensities[0], PrintedPrecision().slack(propensities)[0]
    implied = max(round(1 / propensity), 2) if FLOAT64_ERROR < propensity <= 1 else 2
    played = int(actions[actions <= MOST_ACTIONS_OR_EXPERTS].max(initial=1)) + int(0 in actions)
    if len(actions) > PLAYS_TO_SHOW * implied and implied > played == len(
        np.unique(actions)
    ):  # The start was not uniform.
        return played
    fitting = (k for k in (max(played, 2), implied) if abs(1 / k - propensity) <= slack + FLOAT32_ERROR * propensity)
    return next(fitting, max(played, implied))


def _normalised(weights: Array, slack: Array) -> tuple[Array, Array]:
    """Weights may be logged before they are divided by their sum."""
    total, total_slack = weights.sum(0), slack.sum(0)
    is_raw = (abs(total - 1) > total_slack) & (weights >= 0).all(0) & (total < np.inf)
    shares = weights / np.maximum(total, np.finfo(float).tiny)
    spread = np.where(total > total_slack, (slack + shares * total_slack) / (total - total_slack), np.inf)
    return np.where(is_raw, shares, weights), np.where(is_raw, spread, slack)
