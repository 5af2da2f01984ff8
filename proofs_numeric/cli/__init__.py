"""The `exp4-exact` command. Each subcommand has a module here, and holds no mathematics."""

import atexit
import gc
import signal
import sys
import traceback
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from exp4_exact.errors import Disagreement, InputError
from proofs_numeric.cli.audit import audit
from proofs_numeric.cli.check import check
from proofs_numeric.cli.confirm import confirm
from proofs_numeric.cli.distribution import distribution
from proofs_numeric.cli.explain import explain
from proofs_numeric.cli.output import tell
from proofs_numeric.cli.prove import prove
from proofs_numeric.cli.run import run
from proofs_numeric.cli.search import search
from proofs_numeric.cli.streams import forgiving_streams
from proofs_numeric.cli.sweep import sweep
from proofs_numeric.workers import WorkerLost

BAD_INPUT, DISAGREEMENT, TERMINATED = 2, 4, 128 + signal.SIGTERM


class _Terminated(BaseException):
    """SIGTERM unwinds as Ctrl-C does, so that workers are stopped and no half-written file stays."""


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, EOFError, typer.Abort) as error:  # Typer would answer these with exit code 1.
            raise RuntimeError("the command was cut short") from error


app = typer.Typer(
    cls=_Commands,
    help="Run Exp4 in exact arithmetic, and decide each lemma of its regret proof on every action path.",
    epilog="Exit codes: 0 holds, 1 fails, 2 bad input, 3 undecided, 4 the toolkit disagrees with itself.",
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(short_help="Decide the lemmas, or your own claims, on every action path.")(check)
app.command(short_help="Run Exp4 along one path, round by round.")(run)
app.command(short_help="Prove the lemmas, or your own claims, for every instance.")(prove)
app.command(short_help="Check a certificate from prove.")(confirm)
app.command(short_help="Look for a counterexample, or for the worst instance.")(search)
app.command(short_help="Give the certified law of the regret, or of any quantity.")(distribution)
app.command(short_help="Give the regret and each claim's least slack against η.")(sweep)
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
    with forgiving_streams() as output:
        code = _exit_code()
        if output.failure:
            tell(f"error: the output cannot be written: {output.failure}")
    sys.exit(BAD_INPUT if output.failure else code)


def _exit_code() -> int | str | None:
    """Runs the command. Python's own exit code for an exception is 1, which here would mean "proved false"."""
    usual_handler = signal.signal(signal.SIGTERM, _terminate)
    try:
        app()
    except SystemExit as stop:
        return stop.code
    except _Terminated:
        return TERMINATED
    except Disagreement as error:
        tell(f"error: the toolkit's own methods disagree, so there is no verdict: {error}")
        tell("This is a fault in exp4-exact. Please report it, with the command and the files that it names.")
        return DISAGREEMENT
    except (InputError, WorkerLost) as error:
        tell(f"error: {error}")
    except Exception:
        traceback.print_exc()
    finally:
        signal.signal(signal.SIGTERM, usual_handler)
    return BAD_INPUT


def _terminate(*_: object) -> None:
    raise _Terminated
