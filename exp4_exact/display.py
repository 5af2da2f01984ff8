"""One description of a result, shown in a terminal, by `print` and in Jupyter.

Everything in a sheet is plain text. Neither view lets it become markup or a control sequence.
"""

from __future__ import annotations

import html
import io
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, TypeAlias

Tone = Literal["good", "bad", "open", "plain"]

MOST_ROWS = 40
_TERMINAL_STYLES = {"good": "bold green", "bad": "bold red", "open": "bold yellow", "plain": "bold"}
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
        if count <= MOST_ROWS:
            return [row(index) for index in range(count)]
        first = [row(index) for index in range(MOST_ROWS // 4)]
        return [*first, ["⋮"] * len(first[0]), *(row(index) for index in range(count - MOST_ROWS // 4, count))]


Sheet: TypeAlias = Sequence[Cell | Table]


def headline(word: str, rest: str, tone: Tone = "plain") -> Marked:
    return Marked(word, tone, f": {rest}")


def printable(text: str) -> str:
    """The text with its control characters spelled out."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


class Displayed(ABC):
    """A result that can describe itself."""

    @abstractmethod
    def sheet(self) -> Sheet: ...

    def __rich__(self) -> Any:
        return for_terminal(self.sheet())

    def __repr__(self) -> str:
        from rich.console import Console

        text = io.StringIO()
        Console(file=text, width=120, force_jupyter=False, color_system=None).print(self)
        return "\n".join(line.rstrip() for line in text.getvalue().splitlines())

    def _repr_html_(self) -> str:
        return as_html(self.sheet())


def for_terminal(sheet: Sheet) -> Any:
    from rich import box, console, table, text

    def cell(content: Cell) -> text.Text:
        if isinstance(content, str):
            return text.Text(printable(content))
        return text.Text.assemble((printable(content.word), _TERMINAL_STYLES[content.tone]), printable(content.rest))

    def block(content: Cell | Table) -> console.RenderableType:
        if not isinstance(content, Table):
            return cell(content)
        grid = table.Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for column in content.columns:
            grid.add_column(cell(column), overflow="fold")  # A cropped number would mislead.
        for row in content.rows:
            grid.add_row(*map(cell, row))
        return grid

    spaced = [block(sheet[0])]
    for before, content in pairwise(sheet):
        spaced += ["", block(content)] if Table in (type(before), type(content)) else [block(content)]
    return console.Group(*spaced)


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
