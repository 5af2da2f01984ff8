"""The allowance: how far rounding can move a correct implementation. docs/allowance.md derives it."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from exp4_exact.arithmetic.batch import TINY
from exp4_exact.errors import InputError, quoted
from exp4_exact.round import Rule
from proofs_numeric.audit.logs.round_block import Array, Bounds

DTYPES = ("float64", "float32")
OWN_UNIT = 2.0**-53  # The replay's own sums are in float64.

# How many roundings each of these goes through.
OF_THE_SUM = 4  # Adding to it, and scaling and shifting it, in the round before and in this one.
OF_A_SCHEDULE = 6  # Computing η_t, in both rounds.
OF_A_DISCOUNT = 2  # ρ itself, and the product.
OF_THE_ESTIMATE = 6  # Besides its sum over the actions: a division, η and the advice.
OF_STORED_WEIGHTS = 8  # exp, a product and a division.
OF_A_SUBNORMAL = 4


@dataclass(frozen=True)
class Rounding:
    """`is_rescaled` matters only to a rule that is not additive: whether its log weights stay near 0 or may grow."""

    dtype: str
    is_rescaled: bool = True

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

    def drift(self, rule: Rule, sizes: Array, steps: Array, decay: Array) -> Array:
        """How far one update can move each η₁L_m, where its terms are at most `sizes` and `steps`."""
        of_sum = OF_THE_SUM + OF_A_SCHEDULE * rule.is_schedule + OF_A_DISCOUNT * (rule.discount is not None)
        roundings = of_sum * sizes + (rule.k + OF_THE_ESTIMATE) * steps + OF_STORED_WEIGHTS / decay
        return np.asarray((self.unit + OWN_UNIT) * roundings)

    def drift_of_any(self, rule: Rule, before: Array, after: Array, stored: Array) -> Array:
        """The same for the coordinates of any rule. The code may keep each deficit plus a sum as large as `stored`."""
        M, sizes = rule.M, np.maximum(abs(before), abs(after))
        sizes[:M] += stored
        changes = abs(after - before)
        changes[:M] += 1
        return np.asarray(
            (self.unit + OWN_UNIT) * (OF_THE_SUM * sizes + (rule.k + M + OF_THE_ESTIMATE + OF_STORED_WEIGHTS) * changes)
        )

    def subnormal_drift(self, behind: Array, movement: Array) -> Array:
        """The same for a stored weight of exp(−behind), which has few digits just before it reaches 0."""
        spacings = np.exp(behind + np.log(float(np.finfo(self.dtype).smallest_subnormal)))
        return np.where(spacings < OF_A_SUBNORMAL, np.minimum(OF_A_SUBNORMAL * spacings, movement), 0)

    def readout(self, bounds: Bounds, leader_size: Array, terms: int) -> Bounds:
        """Probabilities, widened by the rounding that turns a state into them. It does not accumulate."""
        factor = np.exp(self.unit * (2 * leader_size + terms + OF_STORED_WEIGHTS))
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
