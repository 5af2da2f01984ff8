"""Proving claims for every instance, every size and every horizon.

`front` turns a claim into a statement, `search` looks for a proof of it, and `kernel` checks that proof. Only the
first and the last are trusted. None of them is imported until it is needed.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from exp4_exact import Exp4
from exp4_exact.progress import Progress, silent
from proofs_numeric.lemmas import LEMMAS

if TYPE_CHECKING:
    from proofs_numeric.catalogue import Wanted
    from proofs_numeric.prover.confirming import CheckedCertificate
    from proofs_numeric.prover.proof import Proof

__all__ = ["confirm", "prove"]

BUDGET = 10


def prove(
    claims: Wanted | Iterable[Wanted] = LEMMAS,
    *,
    algorithm: Exp4 | None = None,
    using: Wanted | Iterable[Wanted] = (),
    k: int | None = None,
    M: int | None = None,
    prior: Literal["any"] | None = None,
    potential: Callable[..., Any] | None = None,
    budget: float = BUDGET,
    progress: Progress = silent,
) -> Proof:
    """Prove each claim for every n, k, M and instance, and every η, γ and δ that `algorithm` leaves out, or refute it.

    `using` are proved first, and then serve as facts. `k` and `M` narrow the proof to one shape, and `prior="any"`
    widens it to every prior. `potential` is a hint for induction, such as `lambda r, m: log(r.Q[m]) / r.eta`.
    `budget` is about the most seconds for one claim. It fixes the work, so the result does not depend on the clock.
    """
    from proofs_numeric.prover.proving import Prover, Request

    return Prover(Request.read(claims, algorithm, using, k, M, prior, potential, budget), progress).run()


def confirm(certificate: str | os.PathLike[str] | Mapping[str, Any]) -> CheckedCertificate:
    """Check a certificate, or a file with one, by the kernel alone. Raises `InputError` if it does not check."""
    from proofs_numeric.prover.confirming import confirmed

    return confirmed(certificate)
