"""The law of a quantity of the path: the values that it takes, each with its probability.

The walk is the checker's own, carried one step further, to the ends of the paths. `float_law` follows
it in float enclosures and `exact_law` in exact arithmetic. Both sort the paths into groups, each with an
enclosure of its values and one of its probability, and `atoms` joins the groups that cannot be told apart.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from exp4_exact import Exp4, Instance

if TYPE_CHECKING:
    from proofs_numeric.claims.path_and_game import Path
    from proofs_numeric.laws.law import Law

__all__ = ["distribution"]

MAX_ATOMS = 4096


def distribution(
    instance: Instance | None = None,
    quantity: Callable[[Path], Any] | None = None,
    *,
    algorithm: Exp4 | None = None,
    name: str | None = None,
    max_atoms: int = MAX_ATOMS,
    **options: Any,
) -> Law:
    """The certified law of `quantity`, a function of the path to one number. Left out, it is the random regret.

    More values than `max_atoms` are binned. `name` labels tables and plots. The other options are those of `check`.
    """
    from proofs_numeric.laws.law_finder import law_of

    return law_of(instance, quantity, algorithm, name, max_atoms, options)
