import importlib
import re
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from exp4_exact import InputError
from exp4_exact.errors import quoted
from exp4_exact.user_code import blamed_on_user
from exp4_exact.writing.destination import check_destination
from proofs_numeric.cli import options
from proofs_numeric.cli.output import command_line, show, working
from proofs_numeric.user_files import load_module


def audit(
    target: Annotated[
        str, Argument(metavar="LOG | MODULE:NAME", help="A JSON Lines or CSV log, or an adapter to audit live.")
    ],
    eta: options.Eta = None,
    variant: options.Variant = None,
    gamma: options.Gamma = None,
    delta: options.Delta = None,
    dtype: Annotated[
        str | None, Option(metavar="NAME", help="float64 or float32. Left out: what the numbers suggest.")
    ] = None,
    horizon: Annotated[
        int | None,
        Option(min=1, metavar="N", help="The n that the code is told. Left out: the log's length, or 60,000."),
    ] = None,
    digits: Annotated[
        int | None, Option(min=1, metavar="D", help="A log's printed digits. Left out: as many as it shows.")
    ] = None,
    shape: Annotated[str | None, Option(metavar="K[,M]", help="Live: the only shape that the code supports.")] = None,
    seed: Annotated[int, Option(min=0, metavar="S", help="Live: the seed of the scenarios.")] = 0,
    save: Annotated[
        Path | None, Option(metavar="FOLDER", help="Live: where reproductions go. Left out: a temporary folder.")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Also write report.html.")] = None,
    json: options.Json = False,
) -> None:
    """Audit floating-point code against the exact algorithm. Parameters that are left out are fitted."""
    from proofs_numeric.audit import audit_live, audit_log, with_saved_logs
    from proofs_numeric.audit.audit_report import SUFFIXES
    from proofs_numeric.audit.live.live_audit import HORIZON

    if output:
        check_destination(output, SUFFIXES)
    if target.endswith(".py"):
        raise InputError(f"{target}: name the adapter in it, as in {target}:MyExp4")
    with working() as progress:
        algorithm = options.algorithm_from(eta, variant, gamma, delta)
        if Path(target).exists() or not re.fullmatch(r".+:\w+", target):
            report = audit_log(target, algorithm, dtype=dtype, n=horizon, digits=digits, progress=progress)
        else:
            sizes = _sizes(shape)
            report = audit_live(
                _adapter(target), algorithm, dtype=dtype, n=horizon or HORIZON, seed=seed, progress=progress, **sizes
            )
            report = with_saved_logs(report, save)
    if output:
        report.save(output, command=command_line())
    show(report, json)
    raise Exit(report.exit_code)


def _adapter(target: str) -> Any:
    place, _, name = target.rpartition(":")
    if place.endswith(".py"):
        module: object = load_module(Path(place))
    else:
        sys.path.insert(0, "")  # As `python -m` would.
        with blamed_on_user(place):
            module = importlib.import_module(place)
    if not hasattr(module, name):
        raise InputError(f"{place}: found no adapter named {quoted(name)}")
    return getattr(module, name)


def _sizes(shape: str | None) -> dict[str, Any]:
    if shape is not None and not re.fullmatch(r"\d{1,9}(,\d{1,9})?", shape):
        raise InputError(f"shape: expected k, or k and M as in 3,5, not {quoted(shape)}")
    return {} if shape is None else dict(zip("kM", map(int, shape.split(",")), strict=False))
