from typing import Annotated

from typer import Exit, Option

from proofs_numeric import catalogue, checker
from proofs_numeric.checker.options import DIGITS
from proofs_numeric.checker.report import EXIT_CODES
from proofs_numeric.cli import options
from proofs_numeric.cli.output import show, tell, working
from proofs_numeric.lemmas import LEMMAS


def check(
    instance: options.InstanceFile = None,
    only: options.Only = None,
    claims: options.ClaimsFile = None,
    eta: options.Eta = None,
    variant: options.Variant = None,
    gamma: options.Gamma = None,
    delta: options.Delta = None,
    prior: options.Prior = None,
    share: options.Share = None,
    discount: options.Discount = None,
    digits: Annotated[int, Option(metavar="D", help="Enclose the regret and the slacks to 10^-D.")] = DIGITS,
    arithmetic: options.Arithmetic = "batch",
    sample: Annotated[int | None, Option(metavar="N", help="Try N random paths. It refutes, never proves.")] = None,
    seed: Annotated[int, Option(metavar="S", help="The seed of --sample.")] = 0,
    max_paths: Annotated[int | None, Option(metavar="N", help="Walk up to N paths. Left out: 2^32.")] = None,
    confirm: options.Confirm = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Decide the lemmas of the regret proof, or your own claims, on every action path."""
    with working() as progress:

        def report_progress(task: str, done: float) -> None:
            if task in checker.NOTICES:
                tell(task)
            else:
                progress(task, done)

        own = catalogue.claims_in(claims)
        chosen = (own or LEMMAS) if only is None else [catalogue.named(name, own) for name in only.split(",")]
        report = checker.check(
            None if instance is None else options.instance_from(instance),
            chosen,
            algorithm=options.algorithm_from(eta, variant, gamma, delta, prior, share, discount),
            digits=digits,
            arithmetic=arithmetic,
            sample=sample,
            seed=seed,
            max_paths=max_paths,
            confirm=confirm,
            jobs=jobs,
            scheduler=scheduler,
            progress=report_progress,
        )
    show(report, json)
    raise Exit(EXIT_CODES[report.verdict])
