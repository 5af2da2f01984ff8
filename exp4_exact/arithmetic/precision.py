"""The one ladder of precisions, which every exact computation climbs until its result is sharp enough."""

import math

from exp4_exact.arithmetic.exact import Exact

SPARE_BITS = 96  # For what rounding and cancellation use up on the way.
USUAL_TOP_BITS = 4096  # What is still wide here is nearly always a tie, or the difference of two towers.
LEAST_RUNGS = 3


def ladder(digits: int, top_bits: int = USUAL_TOP_BITS) -> list[Exact]:
    """Arithmetics to try in turn for `digits` decimal digits. Each has twice the bits of the last."""
    bits = [SPARE_BITS + math.ceil(digits * math.log2(10))]
    while bits[-1] < top_bits or len(bits) < LEAST_RUNGS:
        bits.append(2 * bits[-1])
    return [Exact(count) for count in bits]
