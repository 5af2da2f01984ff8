from typing import Annotated

from typer import Exit, Option

from proofs_numeric import catalogue, sweeps
from proofs_numeric.checker.options import DIGITS
from proofs_numeric.checker.report import EXIT_CODES
from proofs_numeric.cli import options
from proofs_numeric.cli.output import check_table_destination, show_and_save, working
from proofs_numeric.lemmas import LEMMAS


def sweep(
    instance: options.InstanceFile = None,
    eta_range: Annotated[
        str | None, Option(metavar="A..B", help="The least and greatest η. Left out: around the tuned rate.")
    ] = None,
    points: Annotated[int | None, Option(metavar="N", help="How many values of η to try. Left out: 21.")] = None,
    output: options.TableFile = None,
    only: options.Only = None,
    claims: options.ClaimsFile = None,
    variant: options.Variant = None,
    gamma: options.Gamma = None,
    delta: options.Delta = None,
    prior: options.Prior = None,
    share: options.Share = None,
    discount: options.Discount = None,
    digits: Annotated[int, Option(metavar="D", help="Enclose the regret and the slacks to 10^-D.")] = DIGITS,
    arithmetic: options.Arithmetic = "batch",
    max_paths: Annotated[int | None, Option(metavar="N", help="Walk up to N paths. Left out: 2^32.")] = None,
    confirm: options.Confirm = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Give the regret, and each claim's verdict and least slack, at each of several learning rates."""
    check_table_destination(output)
    with working() as progress:
        own = catalogue.claims_in(claims)
        result = sweeps.sweep(
            None if instance is None else options.instance_from(instance),
            (own or LEMMAS) if only is None else [catalogue.named(name, own) for name in only.split(",")],
            eta_range=options.ends_from(eta_range),
            points=points,
            algorithm=options.algorithm_from(None, variant, gamma, delta, prior, share, discount),
            digits=digits,
            arithmetic=arithmetic,
            max_paths=max_paths,
            confirm=confirm,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    show_and_save(result, json, output)
    raise Exit(EXIT_CODES[result.verdict])
