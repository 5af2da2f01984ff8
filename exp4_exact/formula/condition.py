"""What comparing numbers gives. A claim returns conditions, and `where` chooses by one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NoReturn

from exp4_exact.errors import FormulaError

if TYPE_CHECKING:
    from exp4_exact.formula.number import Number

NO_BRANCHING = (
    "a formula cannot branch on a number (if, and, or, not, min, max, sorted, a < b < c); use where(…), "
    "minimum(…) and maximum(…) from exp4_exact, and combine comparisons with &, | and ~"
)
NOT_A_NUMBER = "a comparison is not a number, and a formula cannot branch on it; use indicator(…) or where(…)"
NEEDS_BRACKETS = "&, | and ~ combine comparisons, each in brackets of its own, as in (a > 0) & (b > 0)"


class Logic:
    """What one condition and a vector of them both refuse."""

    __slots__ = ()
    rank = 0  # The number of indices.
    __array_ufunc__ = None  # NumPy's scalars then leave an operator to us.

    def __bool__(self) -> NoReturn:
        raise FormulaError(NO_BRANCHING)

    def _refuse_arithmetic(self, *_: object) -> NoReturn:
        raise FormulaError(NOT_A_NUMBER)

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _refuse_arithmetic
    __eq__ = __ne__ = _refuse_arithmetic


class Condition(Logic, ABC):
    """True or false at each history, or undefined. `&` and `|` look at their right side only if they must."""

    @abstractmethod
    def choose(self, if_true: Number, if_false: Number) -> Number: ...

    def __and__(self, other: Any) -> Any:
        return Both(self, as_condition(other)) if _is_single(other) else NotImplemented

    def __rand__(self, other: Any) -> Any:
        return Both(as_condition(other), self)

    def __or__(self, other: Any) -> Any:
        return Either(self, as_condition(other)) if _is_single(other) else NotImplemented

    def __ror__(self, other: Any) -> Any:
        return Either(as_condition(other), self)

    def __invert__(self) -> Condition:
        return Not(self)


@dataclass(frozen=True, eq=False)
class Relation(Condition):
    lhs: Number
    kind: Literal["<=", "<", "==", ">=", ">", "finite"]
    rhs: Number

    @property
    def slack(self) -> Number:
        """By how much the relation holds; for an identity, how far it is off in one direction."""
        return self.lhs - self.rhs if self.kind in (">=", ">") else self.rhs - self.lhs

    def choose(self, if_true: Number, if_false: Number) -> Number:
        if self.kind == "finite":
            return self.lhs.apply("defined").apply("where", if_true, if_false)
        if self.kind in ("<", ">"):
            return self.slack.apply("where", if_true, if_false)
        if self.kind == "==":
            if_true = self.slack.apply("where", if_false, if_true)
        return (-self.slack).apply("where", if_false, if_true)


@dataclass(frozen=True, eq=False)
class Not(Condition):
    condition: Condition

    def choose(self, if_true: Number, if_false: Number) -> Number:
        return self.condition.choose(if_false, if_true)


@dataclass(frozen=True, eq=False)
class Both(Condition):
    first: Condition
    second: Condition

    def choose(self, if_true: Number, if_false: Number) -> Number:
        return self.first.choose(self.second.choose(if_true, if_false), if_false)


@dataclass(frozen=True, eq=False)
class Either(Condition):
    first: Condition
    second: Condition

    def choose(self, if_true: Number, if_false: Number) -> Number:
        return self.first.choose(if_true, self.second.choose(if_true, if_false))


@dataclass(frozen=True, eq=False)
class Known(Condition):
    """A comparison that Python has already made, such as `r.A == 0`."""

    is_true: bool

    def choose(self, if_true: Number, if_false: Number) -> Number:
        return if_true if self.is_true else if_false


def as_condition(value: object) -> Condition:
    if isinstance(value, Condition):
        return value
    if isinstance(value, bool) or (getattr(value, "dtype", None) == "bool" and not getattr(value, "ndim", 0)):
        return Known(bool(value))
    raise FormulaError(f"expected a comparison, and found a {type(value).__name__}; {NEEDS_BRACKETS}")


def _is_single(value: object) -> bool:
    return isinstance(value, Condition) or not isinstance(value, Logic)
