"""The second opinion's arithmetic: a `Fraction` while a value is a short rational, and else a ball of Arb's.

None is a number that is certainly undefined. A ball that is not finite is *unknown*: it may be any
number, or undefined. As everywhere in the toolkit, an exact 0 times or over anything is 0.
"""

import math
from fractions import Fraction
from typing import TypeAlias

from flint import arb, fmpq

from exp4_exact.arithmetic.node import Arithmetic, Node, ordered
from exp4_exact.arithmetic.signs import Sign

Ball: TypeAlias = Fraction | arb | None

NOT_KNOWN = arb.nan()
LONGEST_RATIONAL_BITS = 4096


class Abstention(Exception):
    """The second opinion cannot tell, for the reason given."""


def as_arb(a: Fraction | arb) -> arb:
    return a if isinstance(a, arb) else arb(fmpq(a.numerator, a.denominator))


def is_number(a: Ball) -> bool:
    return a is not None and (not isinstance(a, arb) or a.is_finite())


def side_of(a: Ball) -> int | None:
    """−1, 0 or 1, if the number is defined and its sign is certain. Arb's comparisons are true only if certain."""
    if a is None or not is_number(a):
        return None
    return 1 if a > 0 else -1 if a < 0 else 0 if a == 0 else None


class Balls(Arithmetic[Ball]):
    """It works at Arb's current precision, and abstains after `work` sums and products."""

    def __init__(self, work: int):
        self.work = work
        self._constants: dict[Node, Ball] = {}

    def constant(self, node: Node) -> Ball:
        """From the formula alone: neither a node's rough value nor its sign is read."""
        if node.op == "literal":
            return node.rational
        for part in ordered([node], self._constants.__contains__):
            if part.op == "variable":
                raise Abstention("a number has been kept from another calculation")
            if part.args and part not in self._constants:
                self._constants[part] = self.operation(part)(*map(self.constant, part.args))
        return self._constants[node]

    def add(self, a: Ball, b: Ball) -> Ball:
        self._spend()
        if a is None or b is None:
            return None
        if type(a) is Fraction and type(b) is Fraction:
            return _kept(a + b)
        return as_arb(a) + as_arb(b)

    def neg(self, a: Ball) -> Ball:
        return None if a is None else -a

    def mul(self, a: Ball, b: Ball) -> Ball:
        self._spend()
        if (type(a) is Fraction and not a) or (type(b) is Fraction and not b):
            return Fraction(0)
        if a is None or b is None:
            return None if a is b or side_of(a) or side_of(b) else NOT_KNOWN  # The other factor may be 0.
        if type(a) is Fraction and type(b) is Fraction:
            return _kept(a * b)
        return as_arb(a) * as_arb(b)

    def reciprocal(self, a: Ball) -> Ball:
        return None if a is None or side_of(a) == 0 else 1 / a if side_of(a) else NOT_KNOWN

    def square(self, a: Ball) -> Ball:
        return self.mul(a, a)

    def exp(self, a: Ball) -> Ball:
        if a is None or not is_number(a):
            return None if a is None else NOT_KNOWN
        return Fraction(1) if a == 0 else as_arb(a).exp()

    def log(self, a: Ball) -> Ball:
        if a is None or side_of(a) in (-1, 0):
            return None
        return Fraction(0) if a == 1 else as_arb(a).log() if side_of(a) else NOT_KNOWN

    def sqrt(self, a: Ball) -> Ball:
        if a is None or side_of(a) == -1:
            return None
        if isinstance(a, arb):
            return NOT_KNOWN if side_of(a) is None else a.sqrt()
        exact = Fraction(math.isqrt(a.numerator), math.isqrt(a.denominator))
        return exact if exact * exact == a else as_arb(a).sqrt()

    def pow(self, a: Ball, b: Ball) -> Ball:
        if a is None or b is None or not is_number(a) or not is_number(b):
            return None if a is None or b is None else NOT_KNOWN
        if b == 0:
            return Fraction(1)
        if type(b) is Fraction and b.denominator <= 2 and abs(b) <= LONGEST_RATIONAL_BITS:
            return self.by_squaring(a, b)
        if side_of(a) == 1:
            return self.exp(self.mul(self.log(a), b))
        if side_of(a) == 0 and side_of(b):
            return Fraction(0) if b > 0 else None
        return None if side_of(a) == -1 and type(b) is Fraction and b.denominator > 1 else NOT_KNOWN

    def min(self, a: Ball, b: Ball) -> Ball:
        return self.where(self.sub(a, b), b, a)

    def max(self, a: Ball, b: Ball) -> Ball:
        return self.where(self.sub(a, b), a, b)

    def where(self, condition: Ball, a: Ball, b: Ball) -> Ball:
        if not is_number(condition):
            return None if condition is None else NOT_KNOWN
        if (side := side_of(condition)) is not None:
            return a if side == 1 else b
        if a is None or b is None or not is_number(a) or not is_number(b):
            return NOT_KNOWN
        return a if type(a) is type(b) is Fraction and a == b else as_arb(a).union(as_arb(b))

    def defined(self, a: Ball) -> Ball:
        return Fraction(0) if a is None else Fraction(1) if is_number(a) else arb(0).union(arb(1))

    def narrow(self, a: Ball, sign: Sign) -> Ball:
        return a

    def _spend(self) -> None:
        self.work -= 1
        if self.work < 0:
            raise Abstention("it would take too long")


def _kept(a: Fraction) -> Ball:
    return a if a.numerator.bit_length() + a.denominator.bit_length() <= LONGEST_RATIONAL_BITS else as_arb(a)
