from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from exp4_exact import InputError
from exp4_exact.errors import quoted
from exp4_exact.writing.destination import check_destination
from proofs_numeric import catalogue, explanation, prover
from proofs_numeric.checker.report import EXIT_CODES
from proofs_numeric.cli import options
from proofs_numeric.cli.output import command_line, show, show_sheet, tell, working
from proofs_numeric.explanation import views
from proofs_numeric.lemmas import LEMMAS
from proofs_numeric.user_files import load_module


def prove(
    only: Annotated[str | None, Option(metavar="NAME,…", help="These claims: lemmas, yours or the gallery's.")] = None,
    claims: options.ClaimsFile = None,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="Save the certificate (.json), or write the proof out (.html, .tex)."
        ),
    ] = None,
    steps: Annotated[bool, Option("--steps", help="Also show each proof in short.")] = False,
    k: Annotated[int | None, Option("--k", metavar="K", help="Prove it for this many actions only.")] = None,
    M: Annotated[int | None, Option("--M", metavar="M", help="Prove it for this many experts only.")] = None,
    eta: Annotated[str | None, Option(metavar="ETA", help="A number, tuned or anytime. Left out: every η > 0.")] = None,
    variant: options.Variant = None,
    gamma: Annotated[str | None, Option(metavar="NUMBER", help="The exploration γ. Left out: every γ.")] = None,
    delta: Annotated[str | None, Option(metavar="NUMBER", help="The confidence δ. Left out: every δ.")] = None,
    prior: Annotated[
        str | None, Option(metavar="any|0.7,0.2,0.1", help="The experts' first weights. Left out: uniform.")
    ] = None,
    share: options.Share = None,
    discount: options.Discount = None,
    using: Annotated[
        str | None, Option(metavar="NAME,…", help="Prove these claims first, and use them as facts.")
    ] = None,
    potential: Annotated[
        str | None, Option(metavar="FILE.py:NAME", help="A function of r and m, as a hint for induction.")
    ] = None,
    budget: Annotated[float, Option(metavar="SECONDS", help="About the most time for one claim.")] = prover.BUDGET,
    json: options.Json = False,
) -> None:
    """Prove the lemmas, or your own claims, for every instance, size and horizon; or refute them."""
    from proofs_numeric.prover.proof import SUFFIXES

    if output:
        check_destination(output, (*SUFFIXES, *views.SUFFIXES))
    is_any_prior = prior is not None and prior.strip().lower() == "any"
    with working() as progress:
        own = catalogue.claims_in(claims)
        proof = prover.prove(
            (own or LEMMAS) if only is None else [catalogue.named(name, own) for name in only.split(",")],
            algorithm=options.algorithm_from(
                eta, variant, gamma, delta, None if is_any_prior else prior, share, discount
            ),
            using=[catalogue.named(name, own) for name in using.split(",")] if using else (),
            k=k,
            M=M,
            prior="any" if is_any_prior else None,
            potential=_function(potential) if potential else None,
            budget=budget,
            progress=progress,
        )
    show(proof, json)
    is_document = output is not None and output.suffix.lower() in views.SUFFIXES
    if proof.certificate and (steps or is_document) and not json:
        show_sheet(["", *explanation.explain_proof(proof).sheet()])
    if output and proof.certificate:
        if is_document:
            explanation.explain_proof(proof).save(output, command=command_line())
        else:
            proof.save(output)
        tell(f"Wrote {output}.")
    elif output:
        tell(f"There is no certificate to save, so {output} was not written.")
    raise Exit(EXIT_CODES[proof.verdict])


def _function(place: str) -> Any:
    file, _, name = place.rpartition(":")
    if not file.endswith(".py"):
        raise InputError(f"potential: write FILE.py:NAME, not {quoted(place)}")
    if not callable(function := getattr(load_module(Path(file)), name, None)):
        raise InputError(f"{file}: found no function named {quoted(name)}")
    return function
