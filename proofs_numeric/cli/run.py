from contextlib import nullcontext
from typing import Annotated

from typer import Option

from exp4_exact.user_code import blamed_on_user
from proofs_numeric.cli import options
from proofs_numeric.cli.output import show, working


def run(
    instance: options.InstanceFile = None,
    actions: Annotated[str | None, Option(metavar="0,1,1", help="The action of each round.")] = None,
    seed: Annotated[int | None, Option(metavar="S", help="Draw the actions exactly, from this seed.")] = None,
    eta: options.Eta = None,
    variant: options.Variant = None,
    gamma: options.Gamma = None,
    delta: options.Delta = None,
    prior: options.Prior = None,
    share: options.Share = None,
    discount: options.Discount = None,
    digits: Annotated[int, Option(metavar="D", help="Significant digits, all of them certified.")] = 12,
    json: options.Json = False,
) -> None:
    """Run Exp4 along one path, and show each round's weights and estimates."""
    with working() as progress, blamed_on_user(variant) if options.is_own(variant) else nullcontext():
        trace = options.algorithm_from(eta, variant, gamma, delta, prior, share, discount).run(
            options.instance_from(instance),
            actions=options.actions_from(actions),
            seed=seed,
            digits=digits,
            progress=progress,
        )
    show(trace, json)
