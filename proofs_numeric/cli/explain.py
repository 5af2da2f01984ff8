import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from proofs_numeric.cli import options
from proofs_numeric.cli.output import show, working


def explain(
    instance: options.InstanceFile = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Also write proof.html or proof.tex.")
    ] = None,
    actions: Annotated[str | None, Option(metavar="0,1,1", help="Also work this path, round by round.")] = None,
    eta: options.Eta = None,
    variant: options.Variant = None,
    gamma: options.Gamma = None,
    delta: options.Delta = None,
    digits: Annotated[int, Option(metavar="D", help="Enclose each line of the proof to 10^-D.")] = 9,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Walk through the regret proof on an instance, with a certified number at every step."""
    from proofs_numeric import explanation
    from proofs_numeric.checker.report import EXIT_CODES
    from proofs_numeric.explanation.result import checked_suffix

    if output:
        checked_suffix(output)
    with working() as progress:
        result = explanation.explain(
            options.instance_from(instance),
            algorithm=options.algorithm_from(eta, variant, gamma, delta),
            actions=options.actions_from(actions),
            digits=digits,
            jobs=jobs,
            progress=progress,
        )
        if output:
            result.save(output, command=shlex.join(["exp4-exact", *sys.argv[1:]]), jobs=jobs, progress=progress)
    show(result, json)
    raise Exit(EXIT_CODES[result.verdict])
