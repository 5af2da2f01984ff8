"""The `exp4-exact` command. Each subcommand has a module here, and holds no mathematics."""

import atexit
import gc
import sys
import traceback
from typing import Annotated

import typer

from exp4_exact.errors import InputError
from proofs_numeric.cli.audit import audit
from proofs_numeric.cli.check import check
from proofs_numeric.cli.explain import explain
from proofs_numeric.cli.output import tell
from proofs_numeric.cli.run import run
from proofs_numeric.cli.search import search
from proofs_numeric.workers import WorkerLost

BAD_INPUT = 2

app = typer.Typer(
    help="Run Exp4 in exact arithmetic, and decide each lemma of its regret proof on every action path.",
    epilog="Exit codes: 0 holds, 1 fails, 2 bad input, 3 undecided.",
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(short_help="Decide the lemmas, or your own claims, on every action path.")(check)
app.command(short_help="Run Exp4 along one path, round by round.")(run)
app.command(short_help="Look for a counterexample, or for the worst instance.")(search)
app.command(short_help="Audit floating-point code against the exact algorithm.")(audit)
app.command(short_help="Walk through the regret proof with certified numbers.")(explain)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"exp4-exact {version('exp4-exact')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")] = False,
) -> None:
    pass


def main() -> None:
    gc.set_threshold(100_000)  # Graphs are many small objects that stay. Rescanning them took a third of the time.
    atexit.register(gc.freeze)  # Nor need they be scanned on the way out.
    try:
        app()
    except (InputError, WorkerLost) as error:
        tell(f"error: {error}")
        sys.exit(BAD_INPUT)
    except Exception:
        # Python's own exit code for an exception is 1, which here means "proved false".
        traceback.print_exc()
        sys.exit(BAD_INPUT)
