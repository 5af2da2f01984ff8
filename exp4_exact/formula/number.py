"""The numbers that Exp4 and its claims are written in.

A `Number` is a value together with the arithmetic that it belongs to, so one formula runs under
any of them. It has no truth value and no float: a formula cannot branch on it or round it.
"""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any, NoReturn, TypeAlias

from exp4_exact.arithmetic.graph import GRAPH, literal
from exp4_exact.arithmetic.node import Arithmetic, Node, variables
from exp4_exact.errors import FormulaError, quoted
from exp4_exact.formula.condition import NEEDS_BRACKETS, NO_BRANCHING, NOT_A_NUMBER, Logic, Relation
from exp4_exact.reading.literals import rational

Scalar: TypeAlias = "Number | int | float | Fraction | Decimal | str"

# By a float's size in bytes: the most digits that it may have and still be taken for typed, not computed.
TYPED_DIGITS = {2: 1, 4: 4, 8: 10, 16: 10}
NUMPY_OPERATORS = {
    **{"add": operator.add, "subtract": operator.sub, "multiply": operator.mul, "divide": operator.truediv},
    **{"power": operator.pow, "matmul": operator.matmul, "equal": operator.eq, "not_equal": operator.ne},
    **{"less": operator.lt, "less_equal": operator.le, "greater": operator.gt, "greater_equal": operator.ge},
}

NO_FLOATS = "an exact number cannot become a float; use exp, log and sqrt from exp4_exact, not math's or NumPy's"
NO_FLOAT_BASE = (
    "Python rounds a float or a Fraction that stands before ** an exact number; "
    "wrap the base, as in number(0.5) ** x or number('1/3') ** x"
)


class Placeholder(ABC):
    """The name of a variable that stands for a number while a function is traced."""

    @abstractmethod
    def rational(self, node: Node) -> Fraction | None:
        """The value of a formula in such variables, if it is rational in the round that is being traced."""


class Exactness:
    """What numbers, vectors and matrices all refuse, each with advice on what to write instead."""

    __slots__ = ()
    rank = 0  # The number of indices.

    def __bool__(self) -> NoReturn:
        raise FormulaError(NO_BRANCHING)

    def __float__(self) -> NoReturn:
        raise FormulaError(NO_FLOATS)

    def _refuse_logic(self, *_: object) -> NoReturn:
        raise FormulaError(NEEDS_BRACKETS)

    __and__ = __rand__ = __or__ = __ror__ = __invert__ = _refuse_logic

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        """NumPy's scalars and arrays may stand on the left of an operator; its functions may not be used."""
        if ufunc.__name__ not in NUMPY_OPERATORS or method != "__call__" or options:
            raise FormulaError(NO_FLOATS)
        return NUMPY_OPERATORS[ufunc.__name__](*map(_from_numpy, inputs))


def _operator(op: str, *, reflected: bool = False) -> Callable[[Number, Scalar], Number]:
    def method(self: Number, other: Scalar) -> Number:
        if type(other) is not Number:
            if isinstance(other, Exactness) and not isinstance(other, Number):
                return NotImplemented
            other = number(other)
        return other.combine(op, self) if reflected else self.combine(op, other)

    return method


def _comparison(kind: Any) -> Callable[[Number, Any], Any]:
    def method(self: Number, other: Any) -> Any:
        if isinstance(other, Exactness) and not isinstance(other, Number):
            return NotImplemented
        return Relation(self, kind, number(other))

    return method


class Number(Exactness):
    """A real number in a formula. It supports + − × /, powers, abs and comparisons."""

    __slots__ = ("arithmetic", "value")

    def __init__(self, arithmetic: Arithmetic[Any], value: Any):
        self.arithmetic = arithmetic
        self.value = value

    @property
    def node(self) -> Node:
        assert self.arithmetic is GRAPH
        node: Node = self.value
        return node

    @property
    def rational(self) -> Fraction | None:
        """The value, if it is known to be rational."""
        if self.arithmetic is not GRAPH:
            return self.value if type(self.value) is Fraction else None
        for variable in variables(self.node):
            if isinstance(variable.label, Placeholder):
                return variable.label.rational(self.node)
        return self.node.rational

    def value_in(self, arithmetic: Arithmetic[Any]) -> Any:
        """Constants are graph nodes, and join any arithmetic when they meet it."""
        return self.value if self.arithmetic is arithmetic else arithmetic.constant(self.node)

    def apply(self, op: str, *others: Number) -> Number:
        """Any of the operations, with this number as its first argument."""
        arithmetic = self.arithmetic
        for other in others:
            if arithmetic is GRAPH:
                arithmetic = other.arithmetic
        values = [each.value_in(arithmetic) for each in (self, *others)]
        return Number(arithmetic, getattr(arithmetic, op)(*values))

    def combine(self, op: str, other: Number) -> Number:
        """`apply`, made quick for the usual case."""
        if (arithmetic := self.arithmetic) is other.arithmetic:
            return Number(arithmetic, getattr(arithmetic, op)(self.value, other.value))
        return self.apply(op, other)

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", reflected=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", reflected=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", reflected=True)
    __pow__ = _operator("pow")
    __le__, __lt__, __ge__, __gt__ = _comparison("<="), _comparison("<"), _comparison(">="), _comparison(">")
    __eq__ = _comparison("==")

    def __ne__(self, other: Any) -> Any:
        return ~(self == other)

    def __neg__(self) -> Number:
        return self.apply("neg")

    def __pos__(self) -> Number:
        return self

    def __abs__(self) -> Number:
        return self.combine("max", -self).combine("max", number(0))

    def __rpow__(self, base: Scalar) -> Number:
        return as_base(base) ** self

    def __index__(self) -> int:
        """Lets n, k, M and t serve in range() and as subscripts."""
        if (value := self.rational) is None or value.denominator != 1:
            raise FormulaError("only a whole constant, such as n, k, M or t, can serve as an integer")
        return value.numerator

    def __repr__(self) -> str:
        return f"Number({self.value!r})"


def number(value: Scalar) -> Number:
    """An exact constant. A float must be a short decimal such as 0.25: 1/3 in Python is not a third."""
    if isinstance(value, Number):
        return value
    if type(value) is int or type(value) is Fraction:
        return Number(GRAPH, literal(value))
    if isinstance(value, Logic):
        raise FormulaError(NOT_A_NUMBER)
    if isinstance(value, bool):
        return number(int(value))
    if isinstance(value, Exactness | list | tuple) or getattr(value, "ndim", 0) > 0:
        raise FormulaError("expected one number and got several; pick an entry, or use dot(…) or sum(…)")
    if not isinstance(value, Rational | Decimal | str):
        _require_typed(value)
    return Number(GRAPH, literal(rational(value, "a constant in the formula")))


def as_base(value: Scalar) -> Number:
    """What stands before ** an exact number. Fraction's own ** has made itself a float by the time it gets here."""
    if isinstance(value, float):
        raise FormulaError(NO_FLOAT_BASE)
    return number(value)


def _require_typed(value: Any) -> None:
    size = 8 if isinstance(value, float) else getattr(value, "itemsize", None)
    if size not in TYPED_DIGITS:
        raise FormulaError(f"expected an exact number, and found {'none' if value is None else type(value).__name__}")
    rational(value, "a constant in the formula")
    if len("".join(map(str, Decimal(str(value)).as_tuple().digits)).rstrip("0")) > TYPED_DIGITS[size]:
        raise FormulaError(
            f"the float {quoted(value)} looks rounded; write Fraction(1, 3) or number('1/3') for a ratio, "
            "and use exp, log and sqrt from exp4_exact"
        )


def _from_numpy(value: Any) -> Any:
    if not hasattr(value, "ndim"):
        return value
    return [_from_numpy(entry) for entry in value] if value.ndim else number(value[()])
