"""The regret, and each claim's verdict and least slack, at each of several learning rates."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from exp4_exact import Exp4, Instance
from proofs_numeric.catalogue import Wanted
from proofs_numeric.lemmas import LEMMAS

if TYPE_CHECKING:
    from proofs_numeric.sweeps.curves import Sweep

__all__ = ["sweep"]


def sweep(
    instance: Instance | None = None,
    claims: Wanted | Iterable[Wanted] = LEMMAS,
    *,
    eta_range: tuple[object, object] | None = None,
    points: int | None = None,
    etas: Iterable[object] | None = None,
    algorithm: Exp4 | None = None,
    **options: Any,
) -> Sweep:
    """Check the claims at about `points` round values of η in `eta_range`, or else at each of `etas`.

    Left out, the range is from a tenth of the tuned rate to ten times it. Any η of the algorithm or the instance
    is set aside. With `claims=[]` only the regret is found. The other options are those of `check`.
    """
    from proofs_numeric.sweeps.sweeper import swept

    return swept(instance, claims, algorithm, eta_range, points, etas, options)
