"""Two arithmetics for the linearised replay: one float at a time, and bounds on a value with bounds on its gradient."""

import math
from typing import NamedTuple

import numpy as np

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.batch import Batch
from exp4_exact.arithmetic.graph import ROUGH, ZERO
from exp4_exact.arithmetic.node import Arithmetic, Node
from proofs_numeric.audit.replay.interval_formulas import FullRange

GREATEST_EXPONENT = 700


class SingleFloats(Arithmetic[float]):
    """It only finds the point to linearise about, so where a result is undefined any float will do."""

    def add(self, a: float, b: float) -> float:
        return a + b

    def sub(self, a: float, b: float) -> float:
        return a - b

    def mul(self, a: float, b: float) -> float:
        return a * b

    def neg(self, a: float) -> float:
        return -a

    def min(self, a: float, b: float) -> float:
        return a if a < b else b

    def max(self, a: float, b: float) -> float:
        return a if a > b else b

    def constant(self, node: Node) -> float:
        return float(ROUGH.enclose(ROUGH.constant(node))) if node.is_defined else 0.0

    def reciprocal(self, a: float) -> float:
        return 1 / a if a else 0.0

    def square(self, a: float) -> float:
        return a * a

    def sqrt(self, a: float) -> float:
        return math.sqrt(a) if a > 0 else 0.0

    def exp(self, a: float) -> float:
        return math.exp(a if a < GREATEST_EXPONENT else GREATEST_EXPONENT)

    def log(self, a: float) -> float:
        return math.log(a) if a > 0 else -GREATEST_EXPONENT

    def pow(self, a: float, b: float) -> float:
        return self.exp(b * self.log(a))

    def where(self, condition: float, a: float, b: float) -> float:
        return a if condition > 0 else b

    def defined(self, a: float) -> float:
        return 1.0

    def narrow(self, a: float, sign: signs.Sign) -> float:
        return a


class Sloped(NamedTuple):
    """`gradient` is at [coordinate, round], and None for a value that does not depend on the state.

    Where a value may jump, its gradient is unbounded.
    """

    value: Batch
    gradient: Batch | None = None


class Gradients(Arithmetic[Sloped]):
    """Forward differentiation on bounds."""

    def __init__(self) -> None:
        self.bounds = FullRange()
        self._zero = self.bounds.constant(ZERO)

    def constant(self, node: Node) -> Sloped:
        return Sloped(self.bounds.constant(node))

    def add(self, a: Sloped, b: Sloped) -> Sloped:
        return Sloped(self.bounds.add(a.value, b.value), self._sum(a.gradient, b.gradient))

    def neg(self, a: Sloped) -> Sloped:
        return Sloped(self.bounds.neg(a.value), a.gradient and self.bounds.neg(a.gradient))

    def mul(self, a: Sloped, b: Sloped) -> Sloped:
        return Sloped(self.bounds.mul(a.value, b.value), self._sum(self._times(a, b.value), self._times(b, a.value)))

    def reciprocal(self, a: Sloped) -> Sloped:
        value = self.bounds.reciprocal(a.value)
        return Sloped(value, self._times(a, self.bounds.neg(self.bounds.square(value))))

    def square(self, a: Sloped) -> Sloped:
        return Sloped(self.bounds.square(a.value), self._times(a, self.bounds.add(a.value, a.value)))

    def sqrt(self, a: Sloped) -> Sloped:
        value = self.bounds.sqrt(a.value)
        return Sloped(value, self._times(a, self.bounds.reciprocal(self.bounds.add(value, value))))

    def exp(self, a: Sloped) -> Sloped:
        return Sloped(value := self.bounds.exp(a.value), self._times(a, value))

    def log(self, a: Sloped) -> Sloped:
        return Sloped(self.bounds.log(a.value), self._times(a, self.bounds.reciprocal(a.value)))

    def pow(self, a: Sloped, b: Sloped) -> Sloped:
        return Sloped(self.bounds.pow(a.value, b.value), self.exp(self.mul(self.log(a), b)).gradient)

    def min(self, a: Sloped, b: Sloped) -> Sloped:
        return Sloped(self.bounds.min(a.value, b.value), self._either(self.bounds.sub(b.value, a.value), a, b))

    def max(self, a: Sloped, b: Sloped) -> Sloped:
        return Sloped(self.bounds.max(a.value, b.value), self._either(self.bounds.sub(a.value, b.value), a, b))

    def where(self, condition: Sloped, a: Sloped, b: Sloped) -> Sloped:
        gradient = self._either(condition.value, a, b)
        if condition.gradient:
            may_jump = (condition.value.lo <= 0) & (condition.value.hi > 0)
            may_jump = may_jump & ((condition.gradient.lo != 0) | (condition.gradient.hi != 0))
            lo, hi = np.where(may_jump, -np.inf, gradient.lo), np.where(may_jump, np.inf, gradient.hi)
            gradient = Batch(lo, hi, signs.REAL, gradient.owed)
        return Sloped(self.bounds.where(condition.value, a.value, b.value), gradient)

    def defined(self, a: Sloped) -> Sloped:
        return Sloped(self.bounds.defined(a.value))

    def narrow(self, a: Sloped, sign: signs.Sign) -> Sloped:
        return Sloped(self.bounds.narrow(a.value, sign), a.gradient)

    def _times(self, a: Sloped, factor: Batch) -> Batch | None:
        return a.gradient and self.bounds.mul(factor, a.gradient)

    def _sum(self, a: Batch | None, b: Batch | None) -> Batch | None:
        return self.bounds.add(a, b) if a and b else a or b

    def _either(self, condition: Batch, a: Sloped, b: Sloped) -> Batch:
        return self.bounds.where(condition, a.gradient or self._zero, b.gradient or self._zero)
