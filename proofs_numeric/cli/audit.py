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
from proofs_numeric.cli.output import command_line, show, tell, working
from proofs_numeric.user_files import load_module


def audit(
    target: Annotated[
        str, Argument(metavar="LOG | MODULE:NAME", help="A log in JSON, CSV or Parquet, or an adapter to audit live.")
    ],
    eta: Annotated[
        str | None, Option(metavar="ETA", help="A number, tuned, anytime, or fit to free one that is tied to γ.")
    ] = None,
    variant: options.Variant = None,
    gamma: options.Gamma = None,
    delta: options.Delta = None,
    prior: Annotated[
        str | None,
        Option(metavar="0.7,0.2,0.1", help="The first weights, or fit if they may be any. Left out: uniform."),
    ] = None,
    share: options.Share = None,
    discount: options.Discount = None,
    delay: Annotated[int, Option(min=0, metavar="D", help="Each reward is applied after D more draws.")] = 0,
    batch: Annotated[int, Option(min=1, metavar="B", help="Rewards are applied after every B-th draw.")] = 1,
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
    column: Annotated[
        list[str] | None, Option(metavar="FIELD=NAME", help="A log's own name for a field. May be repeated.")
    ] = None,
    group: Annotated[str | None, Option(metavar="NAME", help="The column that tells a log's runs apart.")] = None,
    rewards: Annotated[str, Option(metavar="A..B", help="The range of a log's rewards or losses.")] = "0..1",
    arms: Annotated[str | None, Option(metavar="A,B,…", help="A log's names for actions, in the order of p.")] = None,
    skip_missing: Annotated[bool, Option("--skip-missing", help="A round with no reward made no update.")] = False,
    shape: Annotated[str | None, Option(metavar="K[,M]", help="Live: the only shape that the code supports.")] = None,
    seed: Annotated[int, Option(min=0, metavar="S", help="Live: the seed of the scenarios.")] = 0,
    save: Annotated[
        Path | None, Option(metavar="FOLDER", help="Live: where reproductions go. Left out: a temporary folder.")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Also write report.html.")] = None,
    save_rule: Annotated[
        Path | None, Option(metavar="FILE.py", help="Write the rule that the code follows instead, if it does.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Audit floating-point code against the exact algorithm. Parameters that are left out are fitted."""
    from proofs_numeric.audit import audit_live, audit_log, with_saved_logs
    from proofs_numeric.audit.audit_report import SUFFIXES
    from proofs_numeric.audit.live.live_audit import HORIZON

    if output:
        check_destination(output, SUFFIXES)
    if save_rule:
        check_destination(save_rule, (".py",))
    if target.endswith(".py"):
        raise InputError(f"{target}: name the adapter in it, as in {target}:MyExp4")
    is_log = Path(target).exists() or not re.fullmatch(r".+:\w+", target)
    fit_eta, fit_prior = (value is not None and value.strip().lower() == "fit" for value in (eta, prior))
    layout: dict[str, Any] = {"columns": _columns(column or []), "group": group, "rewards": _range(rewards)}
    layout |= {"arms": arms and [name.strip() for name in arms.split(",")], "skip_missing": skip_missing}
    if not is_log and (column or group or arms or skip_missing or layout["rewards"] != (0, 1)):
        raise InputError("--column, --group, --rewards, --arms and --skip-missing are for logs, and not for an adapter")
    if save and not is_log:
        _check_folder(save)
    with working() as progress:
        eta, prior = None if fit_eta else eta, None if fit_prior else prior
        algorithm = options.algorithm_from(eta, variant, gamma, delta, prior, share, discount)
        common: dict[str, Any] = {"dtype": dtype, "delay": delay, "batch": batch, "progress": progress}
        common |= {"fit_eta": fit_eta, "fit_prior": fit_prior}
        if is_log:
            report = audit_log(target, algorithm, n=horizon, digits=digits, **layout, **common)
        else:
            report = audit_live(_adapter(target), algorithm, n=horizon or HORIZON, seed=seed, **_sizes(shape), **common)
    try:
        report = with_saved_logs(report, save)
    finally:
        show(report, json)
    if output:
        report.save(output, command=command_line())
    if save_rule and report.matches_instead and report.matches_instead.python:
        report.save_rule(save_rule)
    elif save_rule:
        tell(f"{save_rule}: not written, as the report has no other rule in Python")
    raise Exit(report.exit_code)


def _check_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
    check_destination(folder / "run.jsonl", (".jsonl",))


def _columns(pairs: list[str]) -> dict[str, str]:
    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f"column: expected FIELD=NAME, as in action=choice, not {quoted(wrong[0])}")
    return {field.strip().lower(): name for field, _, name in (pair.partition("=") for pair in pairs)}


def _range(text: str) -> tuple[float, float]:
    try:
        least, most = map(float, text.split(".."))
    except ValueError:
        raise InputError(f"rewards: expected a range such as 0..5, not {quoted(text)}") from None
    return least, most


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
