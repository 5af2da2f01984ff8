"""The allowance: how far rounding can move a correct implementation. docs/audit.md derives it."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from exp4_exact.arithmetic.batch import TINY
from exp4_exact.errors import InputError, quoted
from proofs_numeric.audit.logs.round_block import Array, Bounds

DTYPES = ("float64", "float32")
OWN_UNIT = 2.0**-53  # The replay's own sums are in float64.


@dataclass(frozen=True)
class Rounding:
    dtype: str

    @property
    def unit(self) -> float:
        return float(np.finfo(self.dtype).eps) / 2

    @property
    def underflow(self) -> float:
        """exp(−x) starts to lose digits past this x. Overflow is within 2 of it."""
        return -float(np.log(np.finfo(self.dtype).smallest_normal))

    def stored(self, reward: Bounds) -> Bounds:
        """A reward, or 1 minus it, once it is in the dtype. 0 and 1 stay exact."""
        stored: Bounds = reward + np.array([[-self.unit], [self.unit]]) * (reward != np.rint(reward))
        return stored.clip(0, 1)

    def drift(self, sizes: Array, steps: Array, decay: Array, k: int, *, is_schedule: bool) -> Array:
        """How far one round can move each η₁L_m, where its terms are at most `sizes` and `steps`."""
        drift: Array = (self.unit + OWN_UNIT) * ((10 if is_schedule else 4) * sizes + (k + 6) * steps + 8 / decay)
        return drift

    def subnormal_drift(self, behind: Array, movement: Array) -> Array:
        """The same for a stored weight of exp(−behind), which has few digits just before it reaches 0."""
        spacings = np.exp(behind + np.log(float(np.finfo(self.dtype).smallest_subnormal)))
        return np.where(spacings < 4, np.minimum(4 * spacings, movement), 0)

    def readout(self, bounds: Bounds, leader_size: Array, terms: int) -> Bounds:
        """Probabilities, widened by the rounding that turns a state into them. It does not accumulate."""
        factor = np.exp(self.unit * (2 * leader_size + terms + 8))
        flushed = terms * max(float(np.finfo(self.dtype).smallest_normal), 4 * TINY)
        return np.stack([np.maximum(bounds[0] / factor - flushed, 0), bounds[1] * factor + flushed])


DOUBLE, SINGLE = map(Rounding, DTYPES)


def rounding_in(dtype: DTypeLike | None) -> Rounding | None:
    """Any of NumPy's names for the two will do, such as "double" or `np.float32`."""
    if dtype is None:
        return None
    with suppress(TypeError, ValueError, SyntaxError):
        if (name := np.dtype(dtype).name) in DTYPES:
            return Rounding(name)
    raise InputError(f"dtype: expected {' or '.join(DTYPES)}, not {quoted(str(dtype))}")
