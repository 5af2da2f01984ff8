import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from exp4_exact import InputError
from exp4_exact.errors import quoted
from exp4_exact.writing.destination import check_destination
from proofs_numeric import catalogue, counterexamples
from proofs_numeric.checker.report import EXIT_CODES
from proofs_numeric.claims.claim import Claim
from proofs_numeric.cli import options
from proofs_numeric.cli.output import command_line, show, tell, working
from proofs_numeric.lemmas import LEMMAS


def search(
    claim: Annotated[
        str | None,
        Argument(metavar="CLAIM", help="Yours, a lemma or the gallery's. Left out: the only one in --claims."),
    ] = None,
    claims: options.ClaimsFile = None,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="Save what is found: .json or .toml; or written up, .tex or .html."
        ),
    ] = None,
    worst: Annotated[
        str | None, Option(metavar="slack|regret", help="Find the least slack, or the greatest regret, for each n.")
    ] = None,
    n: Annotated[str | None, Option("--n", metavar="1..8", help="Rounds: a number, a range or a list.")] = None,
    k: Annotated[str | None, Option("--k", metavar="2..4", help="Actions, likewise.")] = None,
    M: Annotated[str | None, Option("--M", metavar="2,4,8", help="Experts, likewise.")] = None,
    assume: Annotated[
        str | None, Option(metavar="CONDITION", help="Keep to the shapes that meet it, such as 'M <= k and n >= 2'.")
    ] = None,
    advice: Annotated[
        str | None, Option(metavar="ROWS", help="Fix the advice: identity, or rows such as '1,0; 1/2,1/2'.")
    ] = None,
    binary: Annotated[bool, Option("--binary", help="Try rewards of 0 and 1 only.")] = False,
    eta: Annotated[
        str | None, Option(metavar="ETA", help="Fix η: a number, tuned or anytime. Left out: it is searched.")
    ] = None,
    eta_range: Annotated[str | None, Option(metavar="LOW..HIGH", help="Search η in this range only.")] = None,
    variant: options.Variant = None,
    gamma: options.Gamma = None,
    delta: options.Delta = None,
    prior: options.Prior = None,
    share: options.Share = None,
    discount: options.Discount = None,
    budget: Annotated[float, Option(metavar="SECONDS", help="The most time to spend.")] = 60,
    seed: Annotated[int, Option(metavar="S", help="Another seed tries other instances.")] = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Look for a counterexample to a claim. Exits 1 with one, and 3 without: an empty search proves nothing."""
    from proofs_numeric.counterexamples.outcome import SEARCH_SUFFIXES

    if output:
        check_destination(output, SEARCH_SUFFIXES)
    bounds: dict[str, Any] = {"n": _sizes(n, "n"), "k": _sizes(k, "k"), "M": _sizes(M, "M"), "worst": worst}
    bounds |= {"advice": _rows(advice), "eta_range": options.ends_from(eta_range), "binary": binary, "assume": assume}
    with working() as progress:
        outcome = counterexamples.search(
            _chosen(claim, catalogue.claims_in(claims)),
            options.algorithm_from(eta, variant, gamma, delta, prior, share, discount),
            **bounds,
            budget=budget,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    show(outcome, json)
    if output and (worst or outcome.counterexample):
        with working():
            outcome.save(output, command=command_line())
        tell(f"Wrote {output}.")
    elif output:
        tell(f"There is no counterexample to save, so {output} was not written.")
    raise Exit(EXIT_CODES[outcome.verdict])


def _chosen(name: str | None, own: list[Claim]) -> Claim:
    if name is not None:
        return catalogue.named(name, own)
    if len(own) != 1:
        raise InputError(f"name the claim to search: {', '.join(claim.name for claim in own or LEMMAS)}")
    return own[0]


def _sizes(text: str | None, name: str) -> range | list[int] | None:
    if text is None:
        return None
    if match := re.fullmatch(r"\s*(\d{1,9})\s*(?:\.\.|-)\s*(\d{1,9})\s*", text):
        first, last = sorted(map(int, match.groups()))
        return range(first, last + 1)
    try:
        return [int(size) for size in text.split(",")]
    except ValueError:
        raise InputError(
            f"{name}: expected 4, a range such as 2..6, or a list such as 2,4, not {quoted(text)}"
        ) from None


def _rows(text: str | None) -> list[list[str]] | str | None:
    return [row.split(",") for row in text.split(";")] if text and ";" in text else text
