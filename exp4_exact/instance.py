"""An instance: the rewards and advice of every round, fixed before the learner draws anything."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, field
from fractions import Fraction
from os import PathLike
from typing import Any

from exp4_exact import files
from exp4_exact.decimals import written
from exp4_exact.display import Displayed, Sheet, Table, headline
from exp4_exact.errors import InputError, quoted
from exp4_exact.literals import as_text, exact_sum, is_decimal, rational
from exp4_exact.parameters import Parameters

Row = tuple[Fraction, ...]
Advice = tuple[Row, ...]

KEYS = ("rewards", "advice", "eta", "variant", "gamma", "delta")
ROUNDING = Fraction(1, 10**6)
MOST_ROUNDS, MOST_ACTIONS_OR_EXPERTS = 1_000_000, 10_000


@dataclass(frozen=True, init=False, repr=False)
class Instance(Displayed):
    """`rewards` is n×k. `advice` is n×M×k, or one M×k matrix for all rounds.

    Both may be lists or NumPy arrays, of numbers or of text such as "1/3". The other arguments are
    defaults for whichever algorithm runs on the instance.
    """

    rewards: tuple[Row, ...]
    advice: tuple[Advice, ...]
    parameters: Parameters
    rescaled_rows: int = field(compare=False)

    def __init__(
        self,
        rewards: Any,
        advice: Any,
        *,
        eta: object = None,
        variant: str | None = None,
        gamma: object = None,
        delta: object = None,
    ):
        rounds = _entries(rewards, "rewards", "a row for each round")
        if not 1 <= len(rounds) <= MOST_ROUNDS:
            raise InputError(f"rewards: there must be from 1 to {MOST_ROUNDS:,} rounds, not {len(rounds):,}")
        k = _counted(_entries(rounds[0], "rewards, round 1", "a reward for each action"), "rewards", "actions")
        matrices = _matrices(advice, len(rounds))
        M = _counted(_entries(next(iter(matrices.values())), "advice", "a row for each expert"), "advice", "experts")
        if (len(rounds) + len(matrices) * M) * k > files.MOST_NUMBERS:
            raise InputError(f"the instance has more than {files.MOST_NUMBERS:,} numbers")

        read = [read_advice(matrix, M, k, place) for place, matrix in matrices.items()]
        vars(self).update(
            rewards=tuple(_read_rewards(row, k, f"rewards, round {t}") for t, row in enumerate(rounds, 1)),
            advice=tuple(matrix for matrix, _ in read) * (len(rounds) // len(read)),
            parameters=Parameters.read(eta, variant, gamma, delta),
            rescaled_rows=sum(rescaled for _, rescaled in read),
        )

    @property
    def n(self) -> int:
        return len(self.rewards)

    @property
    def k(self) -> int:
        return len(self.rewards[0])

    @property
    def M(self) -> int:
        return len(self.advice[0])

    @property
    def notes(self) -> tuple[str, ...]:
        """What a report on this instance must tell its reader."""
        if not self.rescaled_rows:
            return ()
        rows = "1 row of advice" if self.rescaled_rows == 1 else f"{self.rescaled_rows:,} rows of advice"
        return (f"{rows} missed 1 by rounding alone; each was divided by its exact sum.",)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Instance:
        """Read a JSON or TOML file."""
        try:
            return cls.from_dict(files.read_table(path))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @classmethod
    def from_dict(cls, table: Mapping[str, Any]) -> Instance:
        for key in table:
            if key not in KEYS:
                raise InputError(f"unknown key {quoted(key)}; the keys are {', '.join(KEYS)}")
        for key in ("rewards", "advice"):
            if key not in table:
                raise InputError(f"the key {key!r} is missing")
        return cls(**table)

    def to_dict(self) -> dict[str, Any]:
        table: dict[str, Any] = {}
        for key, value in vars(self.parameters).items():
            if isinstance(value, Fraction | str):
                table[key] = value if isinstance(value, str) else as_text(value)
            elif value is not None:
                raise InputError(f"{key}: a formula cannot be saved in a data file")
        advice = [[list(map(as_text, row)) for row in matrix] for matrix in self._distinct_advice]
        table["rewards"] = [list(map(as_text, row)) for row in self.rewards]
        return table | {"advice": advice[0] if len(advice) == 1 else advice}

    def save(self, path: str | PathLike[str]) -> None:
        """Write a JSON file, or TOML if the name ends in .toml."""
        files.write_table(path, self.to_dict())

    def sheet(self) -> Sheet:
        columns = ["round", "rewards", *(f"expert {m}" for m in range(self.M))]
        rows = Table.abridged(
            self.n, lambda t: [str(t + 1), *(row_text(row) for row in (self.rewards[t], *self.advice[t]))]
        )
        given = "".join(f", {key} = {value}" for key, value in vars(self.parameters).items() if value is not None)
        return [
            headline("Instance", f"n = {self.n}, k = {self.k}, M = {self.M}{given}"),
            Table(columns, rows),
            *self.notes,
        ]

    @property
    def _distinct_advice(self) -> Sequence[Advice]:
        return self.advice[:1] if all(matrix == self.advice[0] for matrix in self.advice) else self.advice


def row_text(row: Sequence[Any], digits: int = 6) -> str:
    return f"({', '.join(written(entry, digits) for entry in row)})"


def read_advice(matrix: Any, M: int, k: int, place: str) -> tuple[Advice, int]:
    """One round's advice, and how many of its rows had to be divided by their sums."""
    rows, rescaled = [], 0
    for m, typed in enumerate(_entries(matrix, place, "a row for each expert", M)):
        where = f"{place}, expert {m}"
        entries = _entries(typed, where, "a probability for each action", k)
        row = tuple(rational(entry, f"{where}, action {i}") for i, entry in enumerate(entries))
        if any(entry.numerator < 0 for entry in row):
            raise InputError(f"{where}, action {row.index(min(row))}: the probability {written(min(row))} is negative")
        if (total := exact_sum(row, where)) != 1:
            if abs(total - 1) > ROUNDING or not any(map(is_decimal, entries)):
                off = f"1 {'+' if total > 1 else '−'} {written(abs(total - 1), 3)}"
                raise InputError(
                    f"{where}: the row sums to {off if abs(total - 1) < ROUNDING else written(total)}, not 1"
                )
            row, rescaled = tuple(entry / total for entry in row), rescaled + 1
        rows.append(row)
    return tuple(rows), rescaled


def read_reward(value: object, place: str) -> Fraction:
    reward = rational(value, place)
    if not 0 <= reward.numerator <= reward.denominator:
        raise InputError(f"{place}: the reward {quoted(value)} is outside [0, 1]")
    return reward


def _read_rewards(row: Any, k: int, place: str) -> Row:
    entries = _entries(row, place, "a reward for each action", k)
    return tuple(read_reward(entry, f"{place}, action {i}") for i, entry in enumerate(entries))


def _matrices(advice: Any, n: int) -> dict[str, Any]:
    """The advice of each round, or of all at once, under the name that an error should give it."""
    outer = _entries(advice, "advice", "an M×k matrix, or one for each round")
    if not (len(outer) and _is_list(outer[0]) and len(outer[0]) and _is_list(next(iter(outer[0])))):
        return {"advice, every round": outer}
    if len(outer) != n:
        raise InputError(f"advice: there are matrices for {len(outer):,} rounds, but rewards for {n:,}")
    return {f"advice, round {t}": matrix for t, matrix in enumerate(outer, 1)}


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _entries(value: Any, place: str, expected: str, count: int | None = None) -> Sequence[Any]:
    if not _is_list(value):
        raise InputError(f"{place}: expected a list with {expected}")
    if count is not None and len(value) != count:
        raise InputError(f"{place}: expected {count} entries ({expected}) and found {len(value)}")
    entries: Sequence[Any] = value if isinstance(value, list | tuple) else value.__array__()
    return entries


def _counted(entries: Sized, place: str, what: str) -> int:
    if not 2 <= len(entries) <= MOST_ACTIONS_OR_EXPERTS:
        raise InputError(f"{place}: there must be from 2 to {MOST_ACTIONS_OR_EXPERTS:,} {what}, not {len(entries):,}")
    return len(entries)


def lecture() -> Instance:
    """The built-in instance: mixed advice, and a round whose better action has probability 0."""
    return Instance(
        rewards=[[1, 0], [1, 0], [0, "1/2"], [1, 0]],
        advice=[[[1, 0], [0, 1]], [[1, 0], ["1/2", "1/2"]], [[1, 0], [1, 0]], [[1, 0], [0, 1]]],
    )
