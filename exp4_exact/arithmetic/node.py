"""Expression graphs, and the interface of an arithmetic that can evaluate one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from fractions import Fraction
from operator import attrgetter
from typing import Any, Generic, TypeVar

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Real
from exp4_exact.arithmetic.operations import OPERATIONS
from exp4_exact.arithmetic.signs import Sign

V = TypeVar("V")

GREATEST_SQUARED_POWER = 10_000


class Node:
    """One operation on other nodes. `graph` builds them, so that equal formulas are one object.

    `op` is "literal", "variable", or a key of `OPERATIONS`. `rough` is the value of a
    node that has no variable below it, to about 40 digits; other nodes have None.
    """

    __slots__ = ("__weakref__", "args", "is_constant", "label", "op", "rough", "sign")

    def __init__(self, op: str, args: tuple[Node, ...], sign: Sign, rough: Real | None, label: Any = None):
        self.op = op
        self.args = args
        self.sign = sign
        self.rough = rough
        self.label = label
        self.is_constant = rough is not None

    @property
    def is_defined(self) -> bool:
        return not self.sign & signs.UNDEFINED

    @property
    def rational(self) -> Fraction | None:
        return self.label if self.op == "literal" else None

    def __repr__(self) -> str:
        return f"{self.op}({', '.join(map(repr, self.args))})" if self.args else str(self.label)


class Arithmetic(ABC, Generic[V]):
    """The operations of `OPERATIONS` on values of type V. Those declared here are what the derived ones need."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        present = {name for name in dir(cls) if not hasattr(getattr(cls, name, None), "__isabstractmethod__")}
        if missing := sorted(OPERATIONS.keys() - present):
            raise TypeError(f"{cls.__name__} lacks the operations {', '.join(missing)}")

    @abstractmethod
    def constant(self, node: Node) -> V: ...
    @abstractmethod
    def add(self, a: V, b: V) -> V: ...
    @abstractmethod
    def neg(self, a: V) -> V: ...
    @abstractmethod
    def mul(self, a: V, b: V) -> V: ...
    @abstractmethod
    def reciprocal(self, a: V) -> V: ...
    @abstractmethod
    def square(self, a: V) -> V: ...
    @abstractmethod
    def sqrt(self, a: V) -> V: ...
    @abstractmethod
    def narrow(self, a: V, sign: Sign) -> V: ...

    def sub(self, a: V, b: V) -> V:
        return self.add(a, self.neg(b))

    def div(self, a: V, b: V) -> V:
        return self.mul(a, self.reciprocal(b))

    def by_squaring(self, a: V, exponent: Fraction) -> V:
        """a to a power for which `suits_squaring` is true."""
        if exponent.denominator == 2:
            return self.by_squaring(self.sqrt(a), 2 * exponent)
        if exponent < 0:
            return self.reciprocal(self.by_squaring(a, -exponent))
        if exponent == 1:
            return a
        even_part = self.square(self.by_squaring(a, Fraction(exponent // 2)))
        return self.mul(even_part, a) if exponent % 2 else even_part

    def operation(self, node: Node) -> Callable[..., V]:
        """The function that computes `node` from the values of its arguments."""
        if node.op == "narrow":
            return lambda a: self.narrow(a, node.label)
        method: Callable[..., V] = getattr(self, node.op)
        return method


def suits_squaring(exponent: Fraction) -> bool:
    """Whether a power is a few products and at most one root, which keep a rational base exact."""
    return exponent.denominator <= 2 and 0 < abs(exponent) <= GREATEST_SQUARED_POWER


def ordered(roots: Iterable[Node], is_leaf: Callable[[Node], bool]) -> list[Node]:
    """Each node under `roots` once, arguments first, without going below a leaf."""
    seen: set[Node] = set()
    order: list[Node] = []
    parents: list[Node] = []
    waiting = [iter(roots)]
    while waiting:
        for node in waiting[-1]:
            if node not in seen:
                seen.add(node)
                if node.args and not is_leaf(node):
                    parents.append(node)
                    waiting.append(iter(node.args))
                    break
                order.append(node)
        else:
            waiting.pop()
            if parents:
                order.append(parents.pop())
    return order


def variables(*roots: Node) -> list[Node]:
    return [node for node in ordered(roots, _is_constant) if node.op == "variable"]


def evaluate(root: Node, arithmetic: Arithmetic[V], known: dict[Node, V]) -> V:
    """The value of `root`, given those of its variables. Adds each value on the way to `known`."""
    if root not in known:
        for node in ordered([root], lambda node: node.is_constant or node in known):
            if node in known:
                continue
            if node.is_constant:
                known[node] = arithmetic.constant(node)
            else:
                known[node] = arithmetic.operation(node)(*[known[arg] for arg in node.args])
    return known[root]


_is_constant = attrgetter("is_constant")
