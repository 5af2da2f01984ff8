"""A sheet: the one description of a result, in lines and tables.

Everything in a sheet is plain text. No view lets it become markup or a control sequence.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

Tone = Literal["good", "bad", "open", "plain"]

MOST_ROWS, AT_EACH_END = 40, 10
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Marked:
    """A word in bold and in the colour of its tone, with plain text after it."""

    word: str
    tone: Tone = "plain"
    rest: str = ""


Cell: TypeAlias = str | Marked


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    @staticmethod
    def abridged(count: int, row: Callable[[int], Sequence[Cell]]) -> list[Sequence[Cell]]:
        """All rows of a short table; the first and last of a long one."""
        rows = [row(index) for index in shown_of(count)]
        if count > MOST_ROWS:
            rows.insert(AT_EACH_END, ["⋮"] * len(rows[0]))
        return rows


Sheet: TypeAlias = Sequence[Cell | Table]


def shown_of(count: int) -> Sequence[int]:
    """Which of so many rows to show."""
    return range(count) if count <= MOST_ROWS else [*range(AT_EACH_END), *range(count - AT_EACH_END, count)]


def headline(word: str, rest: str, tone: Tone = "plain") -> Marked:
    return Marked(word, tone, f": {rest}")


def printable(text: str) -> str:
    """The text with its control characters spelled out."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)
