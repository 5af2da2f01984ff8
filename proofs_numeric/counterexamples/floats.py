"""Plain floats, as an arithmetic. Unlike the others it promises nothing: it only says where to look."""

import random
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.arithmetic.node import Arithmetic, Node
from exp4_exact.arithmetic.signs import Sign

Array: TypeAlias = NDArray[np.float64]

SHAKE, SHAKEN_TIE = 1e-11, 1e-9


class Floats(Arithmetic[Array]):
    """NaN stands for undefined. exp stops near 10^±100, so a weight is never 0 and a tower never overflows."""

    greatest_exponent = 230.0

    def reseed(self, seed: int) -> None:
        """For an arithmetic whose errors are random."""

    def constant(self, node: Node) -> Array:
        assert node.rough is not None
        return np.array(float(ROUGH.enclose(node.rough)) if node.is_defined else np.nan)

    def add(self, a: Array, b: Array) -> Array:
        return a + b

    def sub(self, a: Array, b: Array) -> Array:
        return a - b

    def neg(self, a: Array) -> Array:
        return -a

    def mul(self, a: Array, b: Array) -> Array:
        return a * b

    def mul_undefined(self, a: Array, b: Array) -> Array:
        """As everywhere, zero times an undefined number is zero."""
        return np.where((a == 0) | (b == 0), 0.0, a * b)

    def reciprocal(self, a: Array) -> Array:
        return np.where(a == 0, np.nan, 1 / a)

    def square(self, a: Array) -> Array:
        return a * a

    def exp(self, a: Array) -> Array:
        return np.exp(np.maximum(np.minimum(a, self.greatest_exponent), -self.greatest_exponent))

    def log(self, a: Array) -> Array:
        return np.where(a == 0, np.nan, np.log(a))

    def sqrt(self, a: Array) -> Array:
        return np.sqrt(a)

    def min(self, a: Array, b: Array) -> Array:
        return np.minimum(a, b)

    def max(self, a: Array, b: Array) -> Array:
        return np.maximum(a, b)

    def pow(self, a: Array, b: Array) -> Array:
        return np.where(np.isnan(a) | ((a == 0) & (b < 0)), np.nan, a**b)

    def where(self, condition: Array, a: Array, b: Array) -> Array:
        return np.where(np.isnan(condition), np.nan, np.where(condition > 0, a, b))

    def defined(self, a: Array) -> Array:
        return np.where(np.isnan(a), 0.0, 1.0)

    def narrow(self, a: Array, sign: Sign) -> Array:
        return a

    def operation(self, node: Node) -> Callable[..., Array]:
        return self.mul_undefined if node.op == "mul" and not node.is_defined else super().operation(node)


class Shaken(Floats):
    """Floats with far worse rounding, and another limit on exp. If a result moves much under them, it is noise."""

    greatest_exponent = 200.0

    def __init__(self) -> None:
        self._generator = random.Random(0)

    def reseed(self, seed: int) -> None:
        self._generator.seed(seed)

    def where(self, condition: Array, a: Array, b: Array) -> Array:
        """A threshold often sits exactly on a value, as in regret ≥ 2. Shaking must not push it to one side."""
        return super().where(np.where(abs(condition) < SHAKEN_TIE, 0, condition), a, b)

    def operation(self, node: Node) -> Callable[..., Array]:
        plain = super().operation(node)
        if node.op not in ("add", "sub", "mul", "reciprocal", "exp", "log", "sqrt"):
            return plain
        return lambda *arguments: plain(*arguments) * (1 + self._generator.uniform(-SHAKE, SHAKE))
