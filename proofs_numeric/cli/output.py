"""Results go to standard output, and progress to standard error."""

import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from threading import Event, Thread
from typing import Any, Protocol

from exp4_exact.progress import Progress
from exp4_exact.writing.destination import check_destination
from exp4_exact.writing.sheet import Sheet, printable
from proofs_numeric.plotted import TABLE_SUFFIXES, Plotted

QUIET_SECONDS, REFRESH_SECONDS = 0.5, 0.2


class Printable(Protocol):
    def sheet(self) -> Sheet: ...
    def to_json(self) -> dict[str, Any]: ...


def show(result: Printable, as_json: bool) -> None:
    sys.set_int_max_str_digits(0)  # A long instance has a count of paths with thousands of digits.
    if as_json:
        print(json.dumps(result.to_json()))
    else:
        show_sheet(result.sheet())


def check_table_destination(output: Path | None) -> None:
    if output:
        check_destination(output, TABLE_SUFFIXES)


def show_and_save(result: Plotted, as_json: bool, output: Path | None) -> None:
    """In that order, so that a write that fails does not lose the result."""
    show(result, as_json)
    if output:
        result.save(output, command=command_line())
        tell(f"Wrote {output}.")


def show_sheet(sheet: Sheet) -> None:
    from exp4_exact.writing import terminal

    print(terminal.as_text(sheet))


@contextmanager
def working() -> Iterator[Progress]:
    """A progress bar that appears once the work proves long. What users' code prints stays out of the result."""
    latest, is_over = ("Working", 0.0), Event()

    def report(task: str, share: float) -> None:
        nonlocal latest
        latest = task, share

    def draw() -> None:
        """It runs in a thread of its own, so that the bar appears however seldom the work reports."""
        if not is_over.wait(QUIET_SECONDS):
            from rich import console, markup, progress

            with progress.Progress(console=console.Console(stderr=True), transient=True, auto_refresh=False) as bar:
                handle = bar.add_task("", total=1)
                while not is_over.is_set():
                    task, share = latest
                    bar.update(handle, description=markup.escape(printable(task)), completed=share, refresh=True)
                    is_over.wait(REFRESH_SECONDS)

    with redirect_stdout(sys.stderr), ExitStack() as stack:
        if sys.stderr.isatty():
            (drawer := Thread(target=draw, daemon=True)).start()
            stack.callback(drawer.join)
            stack.callback(is_over.set)
        yield report


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def command_line() -> str:
    return shlex.join(["exp4-exact", *sys.argv[1:]])
