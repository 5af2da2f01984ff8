"""Showing a result in a terminal, by `print` and in Jupyter, with all that it needs to describe itself."""

import html
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from exp4_exact.writing.sheet import (
    Cell,
    Sheet,
    Table,
    printable,
)

_COLOURS = {"good": "#1f883d", "bad": "#d1242f", "open": "#b07500", "plain": "inherit"}


class Displayed(ABC):
    """A result that can describe itself."""

    @abstractmethod
    def sheet(self) -> Sheet: ...

    def __rich_console__(self, _console: Any, options: Any) -> Any:
        from exp4_exact.writing import terminal  # Rich is slow to import.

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
