"""The batch arithmetic: float64 enclosures in NumPy arrays, with an entry for each history.

Rounding outward after every operation would triple the work, so rounding is *owed* instead. A
`Batch` counts the roundings that its ends have been through, and the count is paid, by moving the
ends outward, only before an operation that could magnify it: a sum of mixed signs, exp or log.

The invariant. Let u = 2^−53 (1 + 2^−52), so that rounding to nearest multiplies a normal number by
a factor between e^−u and e^u. Each true value lies between `lo` and `hi` after each has been moved
outward by a factor of at most e^(u × owed). In that measure, products and reciprocals add the
counts, while minima, maxima and sums of one sign take the larger count.

Underflow and overflow break the premise. The processor's flags report them, and the operation is
then repeated with its ends flushed outward. No end is ever NaN, `lo` is never +∞, nor `hi` −∞.
The ends of an entry have no sign that `sign` rules out, unless it is undefined: then they mean nothing.

Native code is this same text, run on ends that write instructions (`llvm_listing.py`). So the text looks at
its entries only through `.all()`, where False is always safe, and `.any()`, where True is.
"""

from collections.abc import Callable, Sequence
from contextvars import Context
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exp4_exact.arithmetic import float_exp, signs
from exp4_exact.arithmetic.enclosure import Enclosure, Real
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.arithmetic.node import Arithmetic, Node
from exp4_exact.arithmetic.signs import NEGATIVE, POSITIVE, UNDEFINED, Sign

Ends = Any  # An array of float64, or one float64 that stands for every entry.

TINY, HUGE = 2.0**-1000, 2.0**1000
# After r roundings of relative size u, an end is off by a factor of at most e^(u r). `settle` widens it by
# 1 + 2u r, which covers that as long as r stays below this.
MOST_OWED = 2**20


def flagged_caller() -> Callable[..., Any]:
    """Calls a function, and raises `FloatingPointError` if NumPy meets underflow, overflow or a NaN in it."""
    # NumPy keeps its error handling in a context variable, so the caller's cannot weaken ours.
    call = Context().run
    call(np.seterr, all="raise", divide="ignore")
    return call


def raises_a_flag(function: Callable[..., Any], *arguments: Any) -> bool:
    try:
        flagged_caller()(function, *arguments)
    except FloatingPointError:
        return True
    return False


OUT_OF_RANGE = ((TINY, TINY), (HUGE, HUGE), (0.0, np.inf))  # Factors whose product must raise a flag.


@cache
def flags_work() -> bool:
    """They do not on WebAssembly, or where floats are emulated."""
    return all(raises_a_flag(np.multiply, np.full(size, a), b) for a, b in OUT_OF_RANGE for size in ((), 64))


class Batch:
    """Enclosures of many numbers. `sign` and `owed` hold for all of them."""

    __slots__ = ("hi", "lo", "owed", "sign")

    def __init__(self, lo: Ends, hi: Ends, sign: Sign = signs.REAL, owed: int = 0):
        self.lo = lo
        self.hi = hi
        self.sign = sign
        self.owed = owed

    @classmethod
    def of(cls, value: Real) -> "Batch":
        enclosure = ROUGH.enclose(value)
        lo, hi = enclosure.floats()
        return cls(np.float64(lo), np.float64(hi), enclosure.sign)

    @classmethod
    def interleaved(cls, parts: Sequence["Batch"], size: int) -> "Batch":
        """The first entry of each part, then the second of each, and so on. Each part has `size`."""
        lo, hi, sign = np.empty((size, len(parts))), np.empty((size, len(parts))), 0
        for index, part in enumerate(parts):
            lo[:, index], hi[:, index] = part.lo, part.hi
            sign |= part.sign
        return cls(lo.ravel(), hi.ravel(), sign, max(part.owed for part in parts))

    def repeated(self, size: int) -> "Batch":
        """With arrays for its ends, even if one number stands for every entry."""
        return Batch(np.broadcast_to(self.lo, size), np.broadcast_to(self.hi, size), self.sign, self.owed)

    def __getitem__(self, entries: int | slice | NDArray[Any]) -> "Batch":
        return Batch(self.lo[entries], self.hi[entries], self.sign, self.owed) if np.ndim(self.lo) else self


_ZERO = Batch(np.float64(0), np.float64(0), signs.ZERO)


class Batched(Arithmetic[Batch]):
    """The operations on batches. Each thread needs its own instance.

    Where the flags are not to be used, or do not work, every result is flushed.
    """

    def __init__(self, *, uses_flags: bool = True) -> None:
        self._uses_flags = uses_flags and flags_work()
        self._flagged, self._quiet = flagged_caller(), Context().run
        self._quiet(np.seterr, all="ignore")

    def constant(self, node: Node) -> Batch:
        assert node.rough is not None
        return Batch.of(node.rough)

    def enclosure(self, a: Batch) -> Enclosure:
        """A batch of one entry, for the exact arithmetic."""
        a = self.settle(a)
        return Enclosure.of_floats(a.lo, a.hi, a.sign)

    def settle(self, a: Batch) -> Batch:
        """Pay the roundings owed, and the two that paying costs: the ends then enclose as they stand."""
        if not a.owed:
            return a
        step = (a.owed + 2) * 2.0**-52
        if not a.sign & NEGATIVE:
            return self._rounded(np.multiply, a.lo, 1 - step, a.hi, 1 + step, a.sign, 0)
        if not a.sign & POSITIVE:
            return self._rounded(np.multiply, a.lo, 1 + step, a.hi, 1 - step, a.sign, 0)
        return self._rounded(_moved, a.lo, -step, a.hi, step, a.sign, 0)

    def add(self, a: Batch, b: Batch) -> Batch:
        either = a.sign | b.sign
        if either & NEGATIVE and either & POSITIVE:
            a, b = self.settle(a), self.settle(b)
        return self._rounded(np.add, a.lo, b.lo, a.hi, b.hi, signs.ADD[a.sign][b.sign], max(a.owed, b.owed) + 1)

    def sub(self, a: Batch, b: Batch) -> Batch:
        a, b = self.settle(a), self.settle(b)
        return self._rounded(np.subtract, a.lo, b.hi, a.hi, b.lo, signs.SUB[a.sign][b.sign], 1)

    def neg(self, a: Batch) -> Batch:
        return Batch(-a.hi, -a.lo, signs.NEG[a.sign], a.owed)

    def mul(self, a: Batch, b: Batch) -> Batch:
        sign, owed = signs.MUL[a.sign][b.sign], a.owed + b.owed + 1
        if (a.sign | b.sign) & UNDEFINED:  # Zero times an undefined entry is zero, whatever its ends.
            a, b = _clipped(a), _clipped(b)
        if not (a.sign | b.sign) & NEGATIVE:
            return self._rounded(np.multiply, a.lo, b.lo, a.hi, b.hi, sign, owed)
        if a.sign & NEGATIVE and not b.sign & NEGATIVE:
            a, b = b, a
        if not a.sign & NEGATIVE and not b.sign & POSITIVE:
            return self._rounded(np.multiply, a.hi, b.lo, a.lo, b.hi, sign, owed)
        corners = [self._rounded(np.multiply, p, q, p, q, sign, 0) for p in (a.lo, a.hi) for q in (b.lo, b.hi)]
        lo = np.minimum(np.minimum(corners[0].lo, corners[1].lo), np.minimum(corners[2].lo, corners[3].lo))
        hi = np.maximum(np.maximum(corners[0].hi, corners[1].hi), np.maximum(corners[2].hi, corners[3].hi))
        return self._repaid(Batch(lo, hi, sign, owed))

    def reciprocal(self, a: Batch) -> Batch:
        if not a.sign & NEGATIVE:
            a = self._observed(a, POSITIVE)
            # abs turns −0.0 into 0.0, whose reciprocal is +∞.
            a = self._rounded(np.divide, 1.0, abs(a.hi), 1.0, abs(a.lo), signs.RECIPROCAL[a.sign], a.owed + 1)
            return Batch(np.minimum(a.lo, HUGE), a.hi, a.sign, a.owed) if a.sign & UNDEFINED else a
        if not a.sign & POSITIVE:
            return self.neg(self.reciprocal(self.neg(a)))
        apart = (a.lo > 0) & (a.hi > 0) | (a.lo < 0) & (a.hi < 0)
        sign = signs.RECIPROCAL[a.sign & ~signs.ZERO if apart.all() else a.sign]
        a = self._rounded(np.divide, 1.0, a.hi, 1.0, a.lo, sign, a.owed + 1)
        return Batch(np.where(apart, a.lo, -np.inf), np.where(apart, a.hi, np.inf), sign, a.owed)

    def square(self, a: Batch) -> Batch:
        if a.sign & NEGATIVE:
            lo, hi = np.maximum(np.maximum(a.lo, -a.hi), 0.0), np.maximum(-a.lo, a.hi)
            a = Batch(lo, hi, signs.SQUARE[a.sign], a.owed)
        return self.mul(a, a)

    def exp(self, a: Batch) -> Batch:
        a = self.settle(a)
        lo, hi = self._quiet(float_exp.enclose, a.lo, a.hi)
        return Batch(lo, hi, signs.EXP[a.sign], float_exp.ROUNDINGS)

    def log(self, a: Batch) -> Batch:
        """For any guess g, log x = g + log z with z = x / e^g, and 1 − 1/z ≤ log z ≤ z − 1."""
        a = self._observed(a, POSITIVE)
        one = Batch(np.float64(1), np.float64(1), POSITIVE)
        ends = []
        for end in (a.lo, a.hi):
            x = np.clip(end, TINY, HUGE)
            point = np.clip(np.log(x), -float_exp.CUT_OFF, float_exp.CUT_OFF)
            guess = Batch(point, point)
            ends.append((guess, self.mul(Batch(x, x, POSITIVE, a.owed), self.exp(self.neg(guess)))))
        (low_guess, low_z), (high_guess, high_z) = ends
        lo = self.add(low_guess, self.sub(one, self.reciprocal(low_z))).lo
        hi = self.add(high_guess, self.sub(high_z, one)).hi
        return Batch(np.where(a.lo < TINY, -np.inf, lo), np.where(a.hi > HUGE, np.inf, hi), signs.LOG[a.sign], 1)

    def sqrt(self, a: Batch) -> Batch:
        a = self._observed(a, signs.NONNEGATIVE)
        lo, hi = np.sqrt(np.maximum(a.lo, 0.0)), np.sqrt(np.maximum(a.hi, 0.0))
        return Batch(lo, hi, signs.SQRT[a.sign], a.owed + 1)

    def pow(self, a: Batch, b: Batch) -> Batch:
        a = self._observed(self._observed(a, POSITIVE), signs.NONNEGATIVE)
        sign = signs.POW[a.sign][b.sign]
        if a.sign & NEGATIVE or not a.sign & POSITIVE:
            return self.narrow(Batch(np.float64(-np.inf), np.float64(np.inf), sign), sign)
        power = self.exp(self.mul(self.log(a), b))  # At a base of 0 the logarithm's lower end is −∞, as is needed.
        return Batch(power.lo, power.hi, sign, power.owed)

    def where(self, condition: Batch, a: Batch, b: Batch) -> Batch:
        """Rounding that is owed changes no end's sign, so the condition need not be settled."""
        may_be_true = (condition.hi > 0) & bool(condition.sign & POSITIVE)
        may_be_false = (condition.lo <= 0) & bool(condition.sign & signs.NONPOSITIVE)
        may_be_false |= ~may_be_true  # An undefined entry needs ends too.
        lo = np.minimum(np.where(may_be_true, a.lo, np.inf), np.where(may_be_false, b.lo, np.inf))
        hi = np.maximum(np.where(may_be_true, a.hi, -np.inf), np.where(may_be_false, b.hi, -np.inf))
        seen = POSITIVE * bool(may_be_true.any()) | signs.ZERO * bool(may_be_false.any()) | condition.sign & UNDEFINED
        return Batch(lo, hi, signs.of_choice(seen, a.sign, b.sign), max(a.owed, b.owed))

    def defined(self, a: Batch) -> Batch:
        """A batch does not know which of its entries are undefined."""
        sign = signs.DEFINED[a.sign]
        return Batch(np.float64(not sign & signs.ZERO), np.float64(bool(sign & POSITIVE)), sign)

    def min(self, a: Batch, b: Batch) -> Batch:
        return Batch(np.minimum(a.lo, b.lo), np.minimum(a.hi, b.hi), signs.MIN[a.sign][b.sign], max(a.owed, b.owed))

    def max(self, a: Batch, b: Batch) -> Batch:
        return Batch(np.maximum(a.lo, b.lo), np.maximum(a.hi, b.hi), signs.MAX[a.sign][b.sign], max(a.owed, b.owed))

    def narrow(self, a: Batch, sign: Sign) -> Batch:
        lo = a.lo if sign & NEGATIVE else np.maximum(a.lo, 0.0)
        hi = a.hi if sign & POSITIVE else np.minimum(a.hi, 0.0)
        return Batch(lo, hi, a.sign & sign, a.owed)

    def parts(self, a: Batch) -> tuple[Batch, Batch]:
        """max(a, 0) and max(−a, 0). Terms of one sign can be added up without paying on the way."""
        return (self.max(a, _ZERO), self.max(self.neg(a), _ZERO)) if a.sign & NEGATIVE else (a, _ZERO)

    def total(self, a: Batch) -> Batch:
        """The sum of an array's entries, added in pairs so that few roundings are owed."""
        if a.sign & NEGATIVE:
            return self.sub(*map(self.total, self.parts(a)))
        if (size := len(a.lo)) <= 64:
            return self._rounded(np.add.reduce, a.lo, 0, a.hi, 0, a.sign, a.owed + size) if size else _ZERO
        half = size // 2
        paired = self.total(self.add(a[:half], a[half : 2 * half]))
        return self.add(paired, a[-1]) if size % 2 else paired

    def _observed(self, a: Batch, domain: Sign) -> Batch:
        """The batch with a narrower sign, if its entries all turn out to be positive, or not negative, as asked."""
        if signs.implies(a.sign, domain | UNDEFINED):
            return a
        is_inside = np.greater(a.lo, 0) if domain == POSITIVE else np.greater_equal(a.lo, 0)
        return Batch(a.lo, a.hi, a.sign & (domain | UNDEFINED), a.owed) if is_inside.all() else a

    def _rounded(self, op: Any, lo_a: Ends, lo_b: Ends, hi_a: Ends, hi_b: Ends, sign: Sign, owed: int) -> Batch:
        if self._uses_flags:
            try:
                return self._repaid(Batch(self._flagged(op, lo_a, lo_b), self._flagged(op, hi_a, hi_b), sign, owed))
            except FloatingPointError:
                pass
        lo, hi = _flushed_down(self._quiet(op, lo_a, lo_b)), _flushed_up(self._quiet(op, hi_a, hi_b))
        return self._repaid(self.narrow(Batch(lo, hi, sign, owed), sign))

    def _repaid(self, a: Batch) -> Batch:
        return a if a.owed < MOST_OWED else self.settle(a)


def _clipped(a: Batch) -> Batch:
    least, greatest = -np.inf if a.sign & NEGATIVE else 0.0, np.inf if a.sign & POSITIVE else 0.0
    return Batch(np.clip(a.lo, least, greatest), np.clip(a.hi, least, greatest), a.sign, a.owed)


def _moved(end: Ends, step: float) -> Ends:
    return end + step * abs(end)


def _flushed_down(end: Ends) -> Ends:
    """A lower end that is safe whether it underflowed, overflowed, or was the NaN of 0 × ∞, which is 0."""
    return np.where(abs(end) >= TINY, np.minimum(end, HUGE), -2 * TINY)


def _flushed_up(end: Ends) -> Ends:
    return np.where(abs(end) >= TINY, np.maximum(end, -HUGE), 2 * TINY)
