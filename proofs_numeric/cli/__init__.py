"""The `exp4-exact` command. Each subcommand has a module here, and holds no mathematics."""

import gc
import sys
import traceback

import typer

from exp4_exact.display import printable
from exp4_exact.errors import InputError
from proofs_numeric.cli.audit import audit
from proofs_numeric.cli.check import check
from proofs_numeric.cli.explain import explain
from proofs_numeric.cli.run import run
from proofs_numeric.cli.search import search

BAD_INPUT = 2

app = typer.Typer(
    help="Run Exp4 in exact arithmetic, and decide each lemma of its regret proof on every action path.",
    epilog="Exit codes: 0 holds, 1 fails, 2 bad input, 3 undecided.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (check, run, search, audit, explain):
    app.command()(command)


def main() -> None:
    gc.set_threshold(100_000)  # Graphs are many small objects that stay. Rescanning them took a third of the time.
    try:
        app()
    except InputError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except Exception:
        # Python's own exit code for an exception is 1, which here means "proved false".
        traceback.print_exc()
        sys.exit(BAD_INPUT)
