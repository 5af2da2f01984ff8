from pathlib import Path
from typing import Annotated

from typer import Argument

from proofs_numeric import prover
from proofs_numeric.cli import options
from proofs_numeric.cli.output import show


def confirm(
    certificate: Annotated[Path, Argument(metavar="CERTIFICATE.json", help="A file from prove -o.")],
    json: options.Json = False,
) -> None:
    """Check a certificate with the kernel alone, and print what it proves. Exits 2 if it does not check."""
    show(prover.confirm(certificate), json)
