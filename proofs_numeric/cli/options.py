"""The arguments and options that several commands share, and what they name."""

from pathlib import Path
from typing import Annotated, Any, TypeGuard

from typer import Argument, Option

from exp4_exact import Exp4, InputError, Instance, lecture
from exp4_exact.errors import quoted
from proofs_numeric.user_files import load_module

InstanceFile = Annotated[
    Path | None,
    Argument(metavar="INSTANCE", help="A JSON or TOML file. Left out: the built-in lecture instance."),
]
Eta = Annotated[str | None, Option(metavar="ETA", help="The learning rate: a number, tuned or anytime.")]
Variant = Annotated[str | None, Option(metavar="NAME", help="exp4, ix, auer, exp4p, exp3s, or your own FILE.py:NAME.")]
Gamma = Annotated[str | None, Option(metavar="NUMBER", help="The exploration γ of ix, auer, exp4p and exp3s.")]
Delta = Annotated[str | None, Option(metavar="NUMBER", help="The confidence δ, for exp4p or for claims.")]
Prior = Annotated[str | None, Option(metavar="0.7,0.2,0.1", help="The experts' first weights. Left out: uniform.")]
Share = Annotated[str | None, Option(metavar="NUMBER", help="The fixed share α that goes back to the prior.")]
Discount = Annotated[str | None, Option(metavar="NUMBER", help="The factor ρ on past losses, in each round.")]
Json = Annotated[bool, Option("--json", help="Write the result as JSON.")]
ClaimsFile = Annotated[Path | None, Option(metavar="FILE.py", help="A Python file of your own claims.")]
Only = Annotated[str | None, Option(metavar="NAME,…", help="These claims: lemmas, yours or the gallery's.")]
Arithmetic = Annotated[str, Option(metavar="batch|exact", help="exact uses Fraction and mpmath alone.")]
Confirm = Annotated[bool, Option("--confirm", help="Walk every path again, by an independent method.")]
TableFile = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Also write it as .csv, .json, or a page (.html).")
]
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="Processes to use. Left out: every core, on large work.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")]


def instance_from(path: Path | None) -> Instance:
    if path and path.suffix == ".py":
        raise InputError(f"{path}: an instance is a JSON or TOML file; a file of claims goes after --claims")
    return lecture() if path is None else Instance.load(path)


def is_own(variant: str | None) -> TypeGuard[str]:
    return variant is not None and ".py" in variant


def algorithm_from(
    eta: str | None,
    variant: str | None,
    gamma: str | None,
    delta: str | None,
    prior: str | None = None,
    share: str | None = None,
    discount: str | None = None,
) -> Exp4:
    given: dict[str, Any] = {"gamma": gamma, "delta": delta, "prior": prior, "share": share, "discount": discount}
    if not is_own(variant):
        return Exp4(eta, variant=variant, **given)
    file, _, name = variant.rpartition(":")
    if not file.endswith(".py"):
        raise InputError(f"variant: write FILE.py:NAME, not {quoted(variant)}")
    algorithm = getattr(load_module(Path(file)), name, None)
    if not isinstance(algorithm, Exp4):
        hint = f"; make one from that function, such as mine = Exp4(estimator={name})" if callable(algorithm) else ""
        raise InputError(f"{file}: found no Exp4(…) named {quoted(name)}{hint}")
    return algorithm.with_parameters(eta=eta, **given)


def ends_from(text: str | None) -> Any:
    """The ends of a range that is written A..B. Whoever takes them checks them."""
    return None if text is None else text.split("..")


def actions_from(text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(action) for action in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"actions: expected whole numbers such as 0,1,1, not {quoted(text)}") from None
