"""An instance: the rewards and advice of every round, fixed before the learner draws anything."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from exp4_exact.errors import InputError, quoted
from exp4_exact.parameters import Parameters
from exp4_exact.reading.data_files import MOST_NUMBERS, read_table
from exp4_exact.reading.literals import as_text
from exp4_exact.reading.rows import Advice, Row, checked_count, entries_of, matrices_by_place, read_advice, read_rewards
from exp4_exact.writing.decimals import written
from exp4_exact.writing.destination import write_table
from exp4_exact.writing.display import Displayed
from exp4_exact.writing.sheet import Sheet, Table, headline

KEYS = ("rewards", "advice", "eta", "variant", "gamma", "delta", "prior", "share", "discount")
MOST_ROUNDS = 1_000_000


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
        prior: object = None,
        share: object = None,
        discount: object = None,
    ):
        rounds = entries_of(rewards, "rewards", "a row for each round")
        if not 1 <= len(rounds) <= MOST_ROUNDS:
            raise InputError(f"rewards: there must be from 1 to {MOST_ROUNDS:,} rounds, not {len(rounds):,}")
        k = checked_count(entries_of(rounds[0], "rewards, round 1", "a reward for each action"), "rewards", "actions")
        matrices = matrices_by_place(advice, len(rounds))
        first_matrix = next(iter(matrices.values()))
        M = checked_count(entries_of(first_matrix, "advice", "a row for each expert"), "advice", "experts")
        if (len(rounds) + len(matrices) * M) * k > MOST_NUMBERS:
            raise InputError(f"the instance has more than {MOST_NUMBERS:,} numbers")

        read = [read_advice(matrix, M, k, place) for place, matrix in matrices.items()]
        given = Parameters.read(eta, variant, gamma=gamma, delta=delta, prior=prior, share=share, discount=discount)
        given.require_experts(M)
        vars(self).update(
            rewards=tuple(read_rewards(row, k, f"rewards, round {t}") for t, row in enumerate(rounds, 1)),
            advice=tuple(matrix for matrix, _ in read) * (len(rounds) // len(read)),
            parameters=given,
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
    def dimensions(self) -> str:
        return f"n = {self.n}, k = {self.k}, M = {self.M}"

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
            return cls.from_dict(read_table(path))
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
        table = self.parameters.as_data
        if formulas := self.parameters.given.keys() - table.keys():
            raise InputError(f"{min(formulas)}: a formula cannot be saved in a data file")
        advice = [[list(map(as_text, row)) for row in matrix] for matrix in self._distinct_advice]
        table["rewards"] = [list(map(as_text, row)) for row in self.rewards]
        return table | {"advice": advice[0] if len(advice) == 1 else advice}

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file whose name ends in .json or .toml."""
        write_table(path, self.to_dict())

    def sheet(self) -> Sheet:
        columns = ["round", "rewards", *(f"expert {m}" for m in range(self.M))]
        rows = Table.abridged(
            self.n, lambda t: [str(t + 1), *(row_text(row) for row in (self.rewards[t], *self.advice[t]))]
        )
        shown = {key: row_text(value) if key == "prior" else value for key, value in self.parameters.given.items()}
        given = "".join(f", {key} = {value}" for key, value in shown.items())
        return [
            headline("Instance", f"{self.dimensions}{given}"),
            Table(columns, rows),
            *self.notes,
        ]

    @property
    def _distinct_advice(self) -> Sequence[Advice]:
        return self.advice[:1] if all(matrix == self.advice[0] for matrix in self.advice) else self.advice


def row_text(row: Sequence[Any], digits: int = 6) -> str:
    return f"({', '.join(written(entry, digits) for entry in row)})"


def lecture() -> Instance:
    """The built-in instance: mixed advice, and a round whose better action has probability 0."""
    return Instance(
        rewards=[[1, 0], [1, 0], [0, "1/2"], [1, 0]],
        advice=[[[1, 0], [0, 1]], [[1, 0], ["1/2", "1/2"]], [[1, 0], [1, 0]], [[1, 0], [0, 1]]],
    )
