"""The exact arithmetic: a `Fraction` while a value is rational, else an enclosure on mpmath.

Only mpmath's +, ×, ÷ and √ are trusted to round in the direction asked, and only on operands no
longer than the precision. Its exp and log round an approximation, so they are evaluated with guard
bits and padded outward by far more than their error.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

from mpmath import libmp
from mpmath.libmp import finf, fninf, fone, fzero, mpf_add, mpf_cmp, mpf_mul, mpf_neg, mpf_pos

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Enclosure, Real, sign_of
from exp4_exact.arithmetic.ends import DOWN, UP, End, magnitude
from exp4_exact.arithmetic.node import Arithmetic, Node, ordered, suits_squaring
from exp4_exact.arithmetic.signs import Sign
from exp4_exact.errors import Disagreement

# A longer fraction becomes an enclosure: it would be slow, and too long for Python to print.
LONGEST_FRACTION = 14_000
GREATEST_POINT_EXPONENT = 1000  # An enclosure of one point becomes a fraction, unless that would be this long.
GUARD_BITS = 40
PADDING_BITS = 8  # exp and log are widened by 2^−8 of their last bit, which allows mpmath an error of 2^32 ulps.
CLOSE_BITS = 20  # The ends of an argument of exp are close if they agree to so many bits after the point.

ZERO, ONE = Fraction(0), Fraction(1)


class Exact(Arithmetic[Real]):
    """Exact arithmetic whose enclosures have ends of `bits` bits."""

    def __init__(self, bits: int):
        self.bits = bits
        self._constants: dict[Node, Real] = {}
        # exp never works on an argument beyond this. It grows with the precision, so that more
        # precision also tells more about a tower-small weight.
        self._cut_off: End = libmp.from_man_exp(1, bits // 2)

    def constant(self, node: Node) -> Real:
        if (rational := node.rational) is not None:
            return rational
        known = self._constants
        if node not in known:
            for part in ordered([node], known.__contains__):
                if part.args and part not in known:
                    known[part] = self.operation(part)(*map(self.constant, part.args))
        return known[node]

    def enclose(self, a: Real) -> Enclosure:
        bits = self.bits
        if not isinstance(a, Enclosure):
            return _of_ratio(*a.as_integer_ratio(), bits)
        if a.low[3] > bits or a.high[3] > bits:
            return Enclosure(mpf_pos(a.low, bits, DOWN), mpf_pos(a.high, bits, UP), a.sign)
        return a

    def add(self, a: Real, b: Real) -> Real:
        if not isinstance(a, Enclosure):
            if not isinstance(b, Enclosure):
                return self._kept(a + b)
            if not a:
                return b
        elif not isinstance(b, Enclosure) and not b:
            return a
        x, y = self.enclose(a), self.enclose(b)
        low, high = mpf_add(x.low, y.low, self.bits, DOWN), mpf_add(x.high, y.high, self.bits, UP)
        return Enclosure(low, high, signs.ADD[x.sign][y.sign])

    def neg(self, a: Real) -> Real:
        return Enclosure(mpf_neg(a.high), mpf_neg(a.low), signs.NEG[a.sign]) if isinstance(a, Enclosure) else -a

    def mul(self, a: Real, b: Real) -> Real:
        if not isinstance(a, Enclosure) and not isinstance(b, Enclosure):
            return self._kept(a * b)
        x, y = self.enclose(a), self.enclose(b)
        sign = signs.MUL[x.sign][y.sign]
        if sign == signs.ZERO:
            return ZERO
        if x.low[0]:
            x, y = y, x
        if not x.low[0]:  # One factor is not negative, so the other's signs tell which ends meet.
            low = self._times(x.high if y.low[0] else x.low, y.low, DOWN)
            return Enclosure(low, self._times(x.low if y.high[0] else x.high, y.high, UP), sign)
        corners = [(p, q) for p in (x.low, x.high) for q in (y.low, y.high)]
        low = _least(*[self._times(p, q, DOWN) for p, q in corners])
        high = _greatest(*[self._times(p, q, UP) for p, q in corners])
        return Enclosure(low, high, sign)

    def reciprocal(self, a: Real) -> Real:
        if not isinstance(a, Enclosure) and a:
            return 1 / a
        x = self.enclose(a)
        sign = signs.RECIPROCAL[x.sign]
        if signs.implies(signs.NONZERO, x.sign):
            return Enclosure(fninf, finf, sign)
        low = fninf if x.high == fzero else libmp.mpf_div(fone, x.high, self.bits, DOWN)
        high = finf if x.low == fzero else libmp.mpf_div(fone, x.low, self.bits, UP)
        return Enclosure(low, high, sign)

    def square(self, a: Real) -> Real:
        size = self.abs(a)
        return self.mul(size, size)

    def abs(self, a: Real) -> Real:
        if not isinstance(a, Enclosure):
            return abs(a)
        low, high = _greatest(a.low, mpf_neg(a.high)), _greatest(mpf_neg(a.low), a.high)
        return Enclosure(low, high, signs.SQUARE[a.sign])

    def exp(self, a: Real) -> Real:
        if sign_of(a) == signs.ZERO:
            return ONE
        x, above, below = self.enclose(a), self._cut_off, mpf_neg(self._cut_off)
        width = libmp.mpf_sub(x.high, x.low, self.bits, UP) if x.low[1] else finf
        if magnitude(width) < -CLOSE_BITS and magnitude(x.low) < magnitude(above):
            # One exp serves both ends: e^width ≤ 1 + width + width².
            value = _exp(x.low, self.bits + GUARD_BITS)
            excess = mpf_add(width, mpf_mul(width, width, self.bits, UP), self.bits, UP)
            growth = mpf_add(fone, excess, self.bits + GUARD_BITS, UP)
            low, high = self._pad(value, DOWN), self._pad(mpf_mul(value, growth), UP)
        else:
            low = fzero if mpf_cmp(x.low, below) < 0 else self._padded(_exp, _least(x.low, above), DOWN)
            high = finf if mpf_cmp(x.high, above) > 0 else self._padded(_exp, _greatest(x.high, below), UP)
        if not x.sign & signs.POSITIVE:
            high = _least(high, fone)
        return Enclosure(low, high, signs.EXP[x.sign])

    def log(self, a: Real) -> Real:
        if a == ONE:
            return ZERO
        x = self.enclose(a)
        low = self._padded(libmp.mpf_log, x.low, DOWN) if mpf_cmp(x.low, fzero) > 0 else fninf
        high = self._padded(libmp.mpf_log, x.high, UP) if x.sign & signs.POSITIVE else finf
        return Enclosure(low, high, signs.LOG[x.sign])

    def sqrt(self, a: Real) -> Real:
        if not isinstance(a, Enclosure) and a >= 0:
            root = Fraction(math.isqrt(a.numerator), math.isqrt(a.denominator))
            if root * root == a:
                return root
        x = self.enclose(a)
        low = libmp.mpf_sqrt(_greatest(x.low, fzero), self.bits, DOWN)
        high = libmp.mpf_sqrt(_greatest(x.high, fzero), self.bits, UP)
        return Enclosure(low, high, signs.SQRT[x.sign])

    def pow(self, a: Real, b: Real) -> Real:
        if not isinstance(b, Enclosure) and suits_squaring(b):
            return self.by_squaring(a, b)
        base, sign = self.enclose(a), signs.POW[sign_of(a)][sign_of(b)]
        if sign_of(b) == signs.ZERO:
            return ONE if sign == signs.POSITIVE else Enclosure(fone, fone, sign)
        if base.sign == signs.NEGATIVE and not isinstance(b, Enclosure) and b.denominator > 1:
            return Enclosure(fninf, finf, signs.UNDEFINED)
        if base.sign & signs.NEGATIVE or not base.sign & signs.POSITIVE:
            return ZERO if sign == signs.ZERO else Enclosure(fninf, finf, sign)
        value = self.exp(self.mul(self.log(a), b))  # At a base of 0 the logarithm's lower end is −∞, as is needed.
        ends = self.enclose(value)
        return value if sign == signs.POSITIVE else Enclosure(ends.low, ends.high, sign)

    def where(self, condition: Real, a: Real, b: Real) -> Real:
        known = sign_of(condition)
        if known == signs.POSITIVE:
            return a
        if signs.implies(known, signs.NONPOSITIVE):
            return b
        x, y = self.enclose(a), self.enclose(b)
        return Enclosure(_least(x.low, y.low), _greatest(x.high, y.high), signs.of_choice(known, x.sign, y.sign))

    def defined(self, a: Real) -> Real:
        sign = signs.DEFINED[sign_of(a)]
        return ONE if sign == signs.POSITIVE else ZERO if sign == signs.ZERO else Enclosure(fzero, fone)

    def min(self, a: Real, b: Real) -> Real:
        if self.at_most(a, b):
            return a
        if self.at_most(b, a):
            return b
        x, y = self.enclose(a), self.enclose(b)
        return Enclosure(_least(x.low, y.low), _least(x.high, y.high), signs.MIN[x.sign][y.sign])

    def max(self, a: Real, b: Real) -> Real:
        if self.at_most(b, a):
            return a
        if self.at_most(a, b):
            return b
        x, y = self.enclose(a), self.enclose(b)
        return Enclosure(_greatest(x.low, y.low), _greatest(x.high, y.high), signs.MAX[x.sign][y.sign])

    def narrow(self, a: Real, sign: Sign) -> Real:
        return a if signs.implies(sign_of(a), sign) else self.intersect(a, Enclosure(fninf, finf, sign))

    def intersect(self, a: Real, b: Real) -> Real:
        """What two descriptions of one number say together. If they contradict each other, one is wrong."""
        if isinstance(a, Enclosure) and isinstance(b, Enclosure):
            low, high = _greatest(a.low, b.low), _least(a.high, b.high)
            both = Enclosure(
                low, high, a.sign & b.sign & (signs.UNDEFINED if mpf_cmp(low, high) > 0 else signs.ANYTHING)
            )
            if both.sign:
                return _as_fraction_if_point(both)
        else:
            point, other = (b, a) if isinstance(a, Enclosure) else (a, b)
            assert not isinstance(point, Enclosure)
            if point in other if isinstance(other, Enclosure) else point == other:
                return point
        raise Disagreement(f"one number was found to be both {self.enclose(a)!r} and {self.enclose(b)!r}")

    def hull(self, a: Real, b: Real) -> Real:
        """A number that is known only to lie between two others, in either order."""
        if not isinstance(a, Enclosure) and a == b:
            return a
        x, y = self.enclose(a), self.enclose(b)
        sign = x.sign | y.sign
        if signs.implies(signs.NONZERO, sign):
            sign |= signs.ZERO
        return Enclosure(_least(x.low, y.low), _greatest(x.high, y.high), sign)

    def at_most(self, a: Real, b: Real) -> bool:
        """Whether a ≤ b is certain."""
        if not isinstance(a, Enclosure) and not isinstance(b, Enclosure):
            return a <= b
        x, y = self.enclose(a), self.enclose(b)
        return not (x.sign | y.sign) & signs.UNDEFINED and mpf_cmp(x.high, y.low) <= 0

    def _kept(self, a: Fraction) -> Real:
        longest = max(a.numerator.bit_length(), a.denominator.bit_length())
        return a if longest <= LONGEST_FRACTION else self.enclose(a)

    def _times(self, p: End, q: End, direction: str) -> End:
        # An infinite end is open, so 0 × ∞ is 0.
        product: End = fzero if p == fzero or q == fzero else mpf_mul(p, q, self.bits, direction)
        return product

    def _padded(self, function: Callable[[End, int], End], x: End, direction: str) -> End:
        return self._pad(function(x, self.bits + GUARD_BITS), direction)

    def _pad(self, value: End, direction: str) -> End:
        if not value[1]:  # log 1 and log ∞ are exact.
            return value
        pad = libmp.mpf_shift(libmp.mpf_abs(value), -self.bits - PADDING_BITS)
        exact_sum = mpf_add(value, pad if direction == UP else mpf_neg(pad))
        rounded: End = mpf_pos(exact_sum, self.bits, direction)
        return rounded


def _as_fraction_if_point(a: Enclosure) -> Real:
    if a.low == a.high and a.is_bounded and (a.low == fzero or abs(magnitude(a.low)) < GREATEST_POINT_EXPONENT):
        return Fraction(*map(int, libmp.to_rational(a.low)))
    return a


def _exp(x: End, bits: int) -> End:
    """mpmath takes a huge whole number by repeated squaring. A nudge far within the pad avoids that."""
    nudged = mpf_add(x, libmp.from_man_exp(1, -bits)) if magnitude(x) > 64 else x
    value: End = libmp.mpf_exp(nudged, bits)
    return value


@lru_cache(maxsize=2**14)
def _of_ratio(top: int, bottom: int, bits: int) -> Enclosure:
    x, y = libmp.from_int(top), libmp.from_int(bottom)
    return Enclosure(libmp.mpf_div(x, y, bits, DOWN), libmp.mpf_div(x, y, bits, UP))


def _least(first: End, *others: End) -> End:
    for other in others:
        if mpf_cmp(other, first) < 0:
            first = other
    return first


def _greatest(first: End, *others: End) -> End:
    for other in others:
        if mpf_cmp(other, first) > 0:
            first = other
    return first


def bits_for(digits: int) -> int:
    """A working precision to try first when `digits` decimal digits are wanted."""
    return 64 + math.ceil(digits * math.log2(10))
