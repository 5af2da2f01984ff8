"""How far the exact arithmetic may go. It is counted in histories and bits, so a verdict never depends on the clock."""

import math
from dataclasses import dataclass

from exp4_exact.arithmetic.exact import Exact, bits_for
from exp4_exact.progress import Progress

MOST_BITS = 4096
ESCALATION = 2**16  # Histories, for what the floats left open.
ON_REQUEST = 2**21  # For more digits, or for exact arithmetic throughout.
WIDE = 4000  # In one round.
GLANCE = 200  # Where the paths are too many.


@dataclass(frozen=True)
class Effort:
    """An expectation is also given up once more than `widest` histories of one round cannot be cut."""

    histories: int
    progress: Progress
    widest: float = math.inf


def precisions(digits: int) -> list[Exact]:
    """Each has twice the bits of the last."""
    bits = [bits_for(digits) + 32]
    while bits[-1] < MOST_BITS or len(bits) < 3:
        bits.append(2 * bits[-1])
    return [Exact(count) for count in bits]
