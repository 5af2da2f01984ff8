from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from exp4_exact.writing.destination import check_destination
from proofs_numeric import explanation
from proofs_numeric.checker.options import DIGITS
from proofs_numeric.checker.report import EXIT_CODES
from proofs_numeric.cli import options
from proofs_numeric.cli.output import command_line, show, show_sheet, tell, working


def explain(
    instance: options.InstanceFile = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write it as a page (.html) or as LaTeX (.tex).")
    ] = None,
    actions: Annotated[str | None, Option(metavar="0,1,1", help="Also work this path, round by round.")] = None,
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
    """Walk through the regret proof on an instance, with a certified number at every step."""
    from proofs_numeric.explanation.views.lecture_sheet import opening
    from proofs_numeric.explanation.walkthrough import SUFFIXES

    if output:
        check_destination(output, SUFFIXES)
    with working() as progress:
        result = explanation.explain(
            options.instance_from(instance),
            algorithm=options.algorithm_from(eta, variant, gamma, delta, prior, share, discount),
            actions=options.actions_from(actions),
            digits=digits,
            jobs=jobs,
            progress=progress,
        )
    if output and not json:
        show_sheet(opening(result.overview))
    else:
        show(result, json)
    if output:
        with working() as progress:
            result.save(output, command=command_line(), jobs=jobs, progress=progress)
        tell(f"Wrote {output}.")
    raise Exit(EXIT_CODES[result.verdict])
