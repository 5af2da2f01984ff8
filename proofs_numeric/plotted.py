"""A result that is a table with plots. It can be saved as CSV, JSON or a page, and draws itself in Jupyter."""

from __future__ import annotations

import csv
import html
import json
import math
import sys
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exp4_exact import Real
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.writing.decimals import as_json
from exp4_exact.writing.destination import check_destination, whole_file
from exp4_exact.writing.display import Displayed, as_html
from exp4_exact.writing.sheet import Sheet, Table

if TYPE_CHECKING:
    from proofs_numeric.pages.plot import Plot

TABLE_SUFFIXES = (".csv", ".json", ".html")
FARTHEST_POSITION = 1e100
PLOT_HEIGHT = 410  # In pixels, with its labels.


class Plotted(Displayed):
    @property
    @abstractmethod
    def title(self) -> str: ...
    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...
    @abstractmethod
    def csv_rows(self) -> Iterator[Sequence[str]]: ...
    @abstractmethod
    def plots(self) -> Sequence[Plot]: ...

    def full_sheet(self) -> Sheet:
        """For a page, which has room for every row."""
        return self.sheet()

    def save(self, path: str | PathLike[str], *, command: str = "exp4-exact, from Python") -> None:
        """Write a file whose name ends in .csv, .json or .html. A page ends with the `command` that made it."""
        check_destination(path, TABLE_SUFFIXES)
        suffix = Path(path).suffix.lower()
        with whole_file(path) as file:
            if suffix == ".csv":
                csv.writer(file, lineterminator="\n").writerows(self.csv_rows())
            elif suffix == ".json":
                sys.set_int_max_str_digits(0)  # A long instance has a count of paths with thousands of digits.
                file.write(json.dumps(self.to_json()) + "\n")
            else:
                sheet = self.full_sheet()
                split = next(index for index, block in enumerate(sheet) if isinstance(block, Table))
                parts = {"opening": as_html(sheet[:split]), "tables": as_html(sheet[split:])}
                file.write(_rendered("plotted.html", title=self.title, command=command, plots=self.plots(), **parts))

    def _repr_html_(self) -> str:
        """The plots have a frame of their own, so that their styles and the notebook's keep apart."""
        plots = self.plots()
        source = html.escape(_rendered("plotted_frame.html", plots=plots))
        style = f"width:100%;height:{PLOT_HEIGHT * len(plots)}px;border:0"
        return f'{as_html(self.sheet())}<iframe title="Plots" sandbox style="{style}" srcdoc="{source}"></iframe>'


def ends(value: Real | None, digits: int) -> tuple[str, str]:
    """Two decimals that enclose the value, for a CSV file."""
    if value is None:
        return "", ""
    real = as_json(value, digits + 3)
    return real["lo"], real["hi"]


def position(value: Real | None) -> float:
    """Where to draw a value. NaN if it has no place on an axis."""
    lo, hi = (-math.inf, math.inf) if value is None else ROUGH.enclose(value).floats()
    return (lo + hi) / 2 if max(-lo, hi) < FARTHEST_POSITION else math.nan


def _rendered(template: str, **values: Any) -> str:
    from proofs_numeric.pages import environment  # Jinja is slow to import.

    return environment("proofs_numeric.pages").get_template(template).render(**values)
