"""One description of a result, shown in a terminal, by `print` and in Jupyter.

Everything in a sheet is plain text. Neither view lets it become markup or a control sequence.
"""

from __future__ import annotations

import html
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

Tone = Literal["good", "bad", "open", "plain"]

MOST_ROWS, AT_EACH_END = 40, 10
_COLOURS = {"good": "#1f883d", "bad": "#d1242f", "open": "#b07500", "plain": "inherit"}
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


class Displayed(ABC):
    """A result that can describe itself."""

    @abstractmethod
    def sheet(self) -> Sheet: ...

    def __rich_console__(self, _console: Any, options: Any) -> Any:
        from exp4_exact.writing import terminal

        yield terminal.as_renderable(self.sheet(), options.max_width)

    def __repr__(self) -> str:
        from exp4_exact.writing import terminal

        return terminal.as_text(self.sheet(), color_system=None)

    def _repr_html_(self) -> str:
        return as_html(self.sheet())


def as_html(sheet: Sheet) -> str:
    def cell(content: Cell) -> str:
        if isinstance(content, str):
            return html.escape(printable(content)).replace("\n", "<br>")
        return f'<strong style="color:{_COLOURS[content.tone]}">{cell(content.word)}</strong>{cell(content.rest)}'

    def row(tag: str, cells: Sequence[Cell]) -> str:
        return "<tr>" + "".join(f'<{tag} style="text-align:left">{cell(each)}</{tag}>' for each in cells) + "</tr>"

    def block(content: Cell | Table) -> str:
        if not isinstance(content, Table):
            return f"<p>{cell(content)}</p>"
        body = "".join(row("td", cells) for cells in content.rows)
        return f"<table><thead>{row('th', content.columns)}</thead><tbody>{body}</tbody></table>"

    # The classes keep Jupyter from reading a dollar sign in a user's text as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(block, sheet))}</div>'
