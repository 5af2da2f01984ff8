"""How far printing may have moved the numbers in a log, judged by the digits that they show.

A number is good to half a unit in its own last place. A short one, such as 0.5, has only dropped
its zeros, and is good to the places that its column shows elsewhere, less one: NumPy prints some
rows with a digit fewer than others. This covers fixed decimals and significant digits alike.
"""

import numpy as np

from proofs_numeric.audit.logs.round_block import Array

FULL = 14  # Digits past these are not counted. Many tools print 15, and some read back only as many.
SHORT_FLOAT32 = 7  # Digits that survive being stored as a float32.
SMALLEST = 1e-280

_GREATEST_POWER = 308
_POWERS = 10.0 ** np.arange(-_GREATEST_POWER, _GREATEST_POWER + 1)


class PrintedPrecision:
    """The precision of one column, from all of it that has been read."""

    def __init__(self, digits: int | None = None):
        self.digits = min(digits or 0, FULL)
        self.may_be_float32 = True  # Whether each number so far is a float32, as far as its digits show.
        self._is_float32 = True  # Whether it is one exactly.
        self._finest = _GREATEST_POWER if self.digits == FULL else self.digits

    def slack(self, values: Array, *, at_least: int = 0) -> Array:
        """The greatest error of each value, in a column that has `at_least` so many digits."""
        sizes = np.nan_to_num(abs(values), nan=0, posinf=0)
        from_float32 = abs(sizes.astype(np.float32) - sizes) if self.may_be_float32 else np.inf
        self._is_float32 = self._is_float32 and not np.any(from_float32)
        safe = np.where(sizes > 0, np.maximum(sizes, SMALLEST), 1)
        whole_digits = np.floor(np.log10(safe)).astype(np.intp) + 1
        significant = self._significant(safe, whole_digits)
        places = significant - whole_digits
        self.digits = max(self.digits, int(np.minimum(significant, places).max()))
        self._finest = max(self._finest, int(places.max()))
        digits = max(self.digits, at_least)
        usual = max(digits - 1, min(digits, 2), 1) - np.maximum(whole_digits, 0) * (sizes > 1)
        places = np.where(sizes > 0, np.maximum(places, usual), max(self._finest, digits, 1))
        slack: Array = _power(-places) / 2 + (sizes < SMALLEST) * sizes * 10.0**-FULL
        self.may_be_float32 = self.may_be_float32 and bool((from_float32 <= 1.01 * slack).all())
        return slack

    def _significant(self, sizes: Array, whole_digits: Array) -> Array:
        count = FULL
        if self._is_float32:  # Rounded as a float32 and printed as a float64, 0.3 reads 0.30000001192092896.
            scale = _power(SHORT_FLOAT32 - whole_digits)
            if ((np.rint(sizes * scale) / scale).astype(np.float32) == sizes).all():
                count = SHORT_FLOAT32
        mantissa = np.rint(sizes * _power(count - whole_digits))
        significant = np.full(sizes.shape, count)
        ends_in_zero = np.nonzero(np.rint(mantissa / 10) * 10 == mantissa)
        mantissa, zeros = mantissa[ends_in_zero], 0
        for step in (8, 4, 2, 1):
            shorter = mantissa / 10**step
            divides = shorter == np.rint(shorter)
            mantissa, zeros = np.where(divides, shorter, mantissa), zeros + step * divides
        significant[ends_in_zero] -= zeros
        return significant


def _power(exponents: Array) -> Array:
    return _POWERS.take(exponents + _GREATEST_POWER, mode="clip")
