from typing import Annotated

from typer import Exit, Option

from proofs_numeric import laws
from proofs_numeric.checker.options import DIGITS
from proofs_numeric.checker.report import EXIT_CODES
from proofs_numeric.cli import options
from proofs_numeric.cli.output import check_table_destination, show_and_save, working
from proofs_numeric.user_files import function_in


def distribution(
    instance: options.InstanceFile = None,
    output: options.TableFile = None,
    quantity: Annotated[
        str | None, Option(metavar="FILE.py:NAME", help="A function of the path. Left out: the random regret.")
    ] = None,
    eta: options.Eta = None,
    variant: options.Variant = None,
    gamma: options.Gamma = None,
    delta: options.Delta = None,
    prior: options.Prior = None,
    share: options.Share = None,
    discount: options.Discount = None,
    digits: Annotated[int, Option(metavar="D", help="Enclose each probability to 10^-D.")] = DIGITS,
    arithmetic: options.Arithmetic = "batch",
    max_atoms: Annotated[int, Option(metavar="N", help="Bin the values if there are more than N.")] = laws.MAX_ATOMS,
    max_paths: Annotated[int | None, Option(metavar="N", help="Walk up to N paths. Left out: 2^26.")] = None,
    confirm: options.Confirm = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Give the certified law of the random regret, or of any quantity of the path."""
    check_table_destination(output)
    with working() as progress:
        law = laws.distribution(
            options.instance_from(instance),
            None if quantity is None else function_in(quantity, "quantity"),
            algorithm=options.algorithm_from(eta, variant, gamma, delta, prior, share, discount),
            name=quantity and quantity.rpartition(":")[2],
            max_atoms=max_atoms,
            digits=digits,
            arithmetic=arithmetic,
            max_paths=max_paths,
            confirm=confirm,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    show_and_save(law, json, output)
    raise Exit(0 if law.is_sharp else EXIT_CODES["undecided"])
