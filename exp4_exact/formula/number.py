"""The numbers that Exp4 and its claims are written in.

A `Number` is a value together with the arithmetic that it belongs to, so one formula runs under
any of them. It has no truth value and no float: a formula cannot branch on it or round it.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any, Literal, NoReturn, TypeAlias

from exp4_exact.arithmetic.graph import GRAPH, literal
from exp4_exact.arithmetic.node import Arithmetic, Node
from exp4_exact.errors import FormulaError, quoted
from exp4_exact.reading.literals import rational

Scalar: TypeAlias = "Number | int | float | Fraction | Decimal | str"

SHORT_DECIMAL_DIGITS = 10
GREATEST_POWER = 10_000

NO_BRANCHING = (
    "a formula cannot branch on a number (if, and, or, min, max, sorted, a < b < c); "
    "use minimum(…) and maximum(…) from exp4_exact, and return a list to claim several things"
)
NO_INDICATORS = (
    "a comparison is not a number: a formula cannot branch on it, or take its probability; "
    "bound its indicator with exp, minimum or maximum"
)
NO_FLOATS = "an exact number cannot become a float; use exp, log and sqrt from exp4_exact, not math's or NumPy's"


class Exactness:
    """What numbers and vectors both refuse, each with advice on what to write instead."""

    __slots__ = ()

    def __bool__(self) -> NoReturn:
        raise FormulaError(NO_BRANCHING)

    def __float__(self) -> NoReturn:
        raise FormulaError(NO_FLOATS)

    def __ne__(self, other: object) -> NoReturn:
        raise FormulaError("a claim cannot use !=; claim (a - b) ** 2 > 0 instead")

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any) -> Any:
        """NumPy's scalars and arrays may stand on the left of an operator; its functions may not be used."""
        names = {"add": "add", "subtract": "sub", "multiply": "mul", "divide": "truediv", "matmul": "matmul"}
        names |= {"less": "lt", "less_equal": "le", "greater": "gt", "greater_equal": "ge", "equal": "eq"}
        if ufunc.__name__ not in names or method != "__call__":
            raise FormulaError(NO_FLOATS)
        plain = [_from_numpy(value) if hasattr(value, "ndim") else value for value in inputs]
        return getattr(operator, names[ufunc.__name__])(*plain)


@dataclass(frozen=True, eq=False)
class Relation:
    """What comparing two numbers gives: a statement for the checker to decide."""

    lhs: Number
    kind: Literal["<=", "<", "==", ">=", ">", "finite"]
    rhs: Number

    @property
    def slack(self) -> Number:
        """By how much the relation holds; for an identity, how far it is off in one direction."""
        return self.lhs - self.rhs if self.kind in (">=", ">") else self.rhs - self.lhs

    def __bool__(self) -> NoReturn:
        raise FormulaError(NO_BRANCHING)


def _operator(op: str, *, reflected: bool = False) -> Callable[[Number, Scalar], Number]:
    def method(self: Number, other: Scalar) -> Number:
        if type(other) is not Number:
            if isinstance(other, Exactness):
                return NotImplemented  # type: ignore[no-any-return]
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
        value = self.value.rational if self.arithmetic is GRAPH else self.value
        return value if type(value) is Fraction else None

    def value_in(self, arithmetic: Arithmetic[Any]) -> Any:
        """Constants are graph nodes, and join any arithmetic when they meet it."""
        return self.value if self.arithmetic is arithmetic else arithmetic.constant(self.node)

    def apply(self, op: str) -> Number:
        return Number(self.arithmetic, getattr(self.arithmetic, op)(self.value))

    def combine(self, op: str, other: Number) -> Number:
        arithmetic = self.arithmetic
        if arithmetic is other.arithmetic:
            return Number(arithmetic, getattr(arithmetic, op)(self.value, other.value))
        if arithmetic is GRAPH:
            arithmetic = other.arithmetic
        return Number(arithmetic, getattr(arithmetic, op)(self.value_in(arithmetic), other.value_in(arithmetic)))

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", reflected=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", reflected=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", reflected=True)
    __le__, __lt__, __ge__, __gt__ = _comparison("<="), _comparison("<"), _comparison(">="), _comparison(">")
    __eq__ = _comparison("==")

    def __neg__(self) -> Number:
        return self.apply("neg")

    def __pos__(self) -> Number:
        return self

    def __abs__(self) -> Number:
        return self.combine("max", -self).combine("max", number(0))

    def __pow__(self, exponent: Scalar) -> Number:
        power = number(exponent).rational
        if power == 2:
            return self.apply("square")
        if power is None or power.denominator > 2 or abs(power) > GREATEST_POWER:
            if power is not None and power > 0:
                return self * (self.apply("log") * (power - 1)).apply("exp")  # Which is 0 at 0.
            return (self.apply("log") * exponent).apply("exp")
        if power.denominator == 2:
            return self.apply("sqrt") ** (2 * power)
        if power < 0:
            return 1 / self**-power
        if power < 2:
            return self if power else number(1)
        even_part = (self ** (power // 2)).apply("square")
        return even_part * self if power % 2 else even_part

    def __rpow__(self, base: Scalar) -> Number:
        return number(base) ** self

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
    if isinstance(value, Relation):
        raise FormulaError(NO_INDICATORS)
    if isinstance(value, bool):
        return number(int(value))
    if isinstance(value, Exactness | list | tuple):
        raise FormulaError("expected one number and got several; pick an entry, or use dot(…) or sum(…)")
    exact = rational(value, "a constant in the formula")
    if not isinstance(value, Rational | Decimal | str) and _significant_digits(str(value)) > SHORT_DECIMAL_DIGITS:
        raise FormulaError(
            f"the float {quoted(value)} looks rounded; write Fraction(1, 3) or number('1/3') for a ratio, "
            "and use exp, log and sqrt from exp4_exact"
        )
    return Number(GRAPH, literal(exact))


def _from_numpy(array: Any) -> Any:
    return [number(entry) for entry in array] if array.ndim else number(array[()])


def _significant_digits(text: str) -> int:
    return len("".join(map(str, Decimal(text).as_tuple().digits)).rstrip("0"))
