"""A sheet as text that fits the terminal. A number is never broken across lines while there is another way."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from rich import box, table
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.text import Text

from exp4_exact.writing.ascii_fallback import spelled
from exp4_exact.writing.sheet import Cell, Sheet, Table, printable

WIDTH_WITHOUT_TERMINAL = 120
LONGEST_UNBROKEN_LIST = 17  # Past this, a word with commas is a path and not a count.
_STYLES = {"good": "bold green", "bad": "bold red", "open": "bold yellow", "plain": "bold"}


def as_text(sheet: Sheet, **console_options: Any) -> str:
    console = Console(width=_width(), force_jupyter=False, **console_options)
    with console.capture() as captured:
        console.print(as_renderable(sheet, console.width))
    return "\n".join(line.rstrip() for line in captured.get().rstrip().splitlines())


def as_renderable(sheet: Sheet, width: int) -> RenderableType:
    def block(content: Cell | Table) -> RenderableType:
        return _fitted(content, width) if isinstance(content, Table) else _text(content)

    spaced = [block(sheet[0])]
    for before, content in pairwise(sheet):
        spaced += ["", block(content)] if Table in (type(before), type(content)) else [block(content)]
    return Group(*spaced)


def _width() -> int:
    """Output that is piped to a pager still ends up on the terminal that standard error is on."""
    for descriptor in (1, 2):
        with suppress(OSError):
            return os.get_terminal_size(descriptor).columns or WIDTH_WITHOUT_TERMINAL
    return WIDTH_WITHOUT_TERMINAL


def _text(cell: Cell) -> Text:
    if isinstance(cell, str):
        return Text(_writable(cell))
    return Text.assemble((_writable(cell.word), _STYLES[cell.tone]), _writable(cell.rest))


def _writable(text: str) -> str:
    """Symbols that standard output lacks are spelled out before the layout, so that columns stay aligned."""
    return spelled(printable(text), getattr(sys.stdout, "encoding", None) or "utf-8")


def _fitted(content: Table, width: int) -> RenderableType:
    """First the gaps narrow, then cells wrap between words, and at last each row becomes a list."""
    heads, *rows = ([_text(cell) for cell in row] for row in (content.columns, *content.rows))
    columns = ["\n".join(cell.plain for cell in column) for column in zip(heads, *rows, strict=True)]
    widths = [max(map(cell_len, column.split("\n"))) for column in columns]
    least = [max(map(_unbroken_width, column.split()), default=0) for column in columns]
    gaps = len(columns) - 1
    gap = 3 if sum(widths) + 3 * gaps <= width else 2
    if sum(least) + gap * gaps > width and gaps:
        return _listed(heads, rows)
    while sum(widths) + gap * gaps > width:
        widths[max(range(len(widths)), key=lambda index: widths[index] - least[index])] -= 1

    grid = table.Table(box=box.SIMPLE_HEAD, padding=(0, gap - 1, 0, 0), pad_edge=False, show_edge=False)
    for head, size in zip(heads, widths, strict=True):
        grid.add_column(head, width=size, overflow="fold")  # A cropped number would mislead.
    for row in rows:
        grid.add_row(*row)
    return grid


def _unbroken_width(word: str) -> int:
    return min(cell_len(word), LONGEST_UNBROKEN_LIST) if word.count(",") > 1 else cell_len(word)


def _listed(heads: Sequence[Text], rows: Sequence[Sequence[Text]]) -> RenderableType:
    grid = table.Table(box=None, show_header=False, pad_edge=False)
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for index, row in enumerate(rows):
        if index:
            grid.add_row()
        for head, cell in zip(heads, row, strict=True):
            if cell.plain:
                grid.add_row(head, cell)
    return grid
