from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from exp4_exact.writing.destination import check_destination
from proofs_numeric import catalogue, explanation
from proofs_numeric.checker.options import DIGITS
from proofs_numeric.checker.report import EXIT_CODES
from proofs_numeric.cli import options
from proofs_numeric.cli.output import command_line, show, show_sheet, tell, working
from proofs_numeric.explanation import views


def explain(
    instance: options.InstanceFile = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write it as a page (.html) or as LaTeX (.tex).")
    ] = None,
    actions: Annotated[str | None, Option(metavar="0,1,1", help="Also work this path, round by round.")] = None,
    claims: options.ClaimsFile = None,
    eta: options.Eta = None,
    variant: options.Variant = None,
    gamma: options.Gamma = None,
    delta: options.Delta = None,
    prior: options.Prior = None,
    share: options.Share = None,
    discount: options.Discount = None,
    digits: Annotated[int, Option(metavar="D", help="Enclose each line of the proof to 10^-D.")] = DIGITS,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Walk through the regret proof, or your own claims, on an instance, with a certified number at every step."""
    if output:
        check_destination(output, views.SUFFIXES)
    with working() as progress:
        result = explanation.explain(
            options.instance_from(instance),
            catalogue.claims_in(claims) or None,
            algorithm=options.algorithm_from(eta, variant, gamma, delta, prior, share, discount),
            actions=options.actions_from(actions),
            digits=digits,
            jobs=jobs,
            progress=progress,
        )
    if output and not json:
        show_sheet(result.opening())
    else:
        show(result, json)
    if output:
        with working() as progress:
            result.save(output, command=command_line(), jobs=jobs, progress=progress)
        tell(f"Wrote {output}.")
    raise Exit(EXIT_CODES[result.verdict])
