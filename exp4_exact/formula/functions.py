"""The functions that formulas may use. Each works on a number, and entry by entry on a vector."""

from collections.abc import Iterable
from functools import partial, reduce
from typing import Any, overload

from exp4_exact.errors import FormulaError
from exp4_exact.formula.condition import Condition, Relation
from exp4_exact.formula.number import Number, Scalar, number
from exp4_exact.formula.vector import Matrix, Vector, as_array, as_conditions, as_operand, entrywise


def _applied(op: str, first: Number, *others: Number) -> Number:
    return number(first).apply(op, *map(number, others))


_EXP, _LOG, _SQRT, _MIN, _MAX = (partial(_applied, op) for op in ("exp", "log", "sqrt", "min", "max"))


def dot(a: Iterable[Scalar], b: Iterable[Scalar]) -> Number:
    """The inner product ⟨a, b⟩."""
    product: Number = as_array(a) @ b
    return product


@overload
def exp(x: Vector) -> Vector: ...
@overload
def exp(x: Scalar) -> Number: ...
def exp(x: Any) -> Any:
    return entrywise(_EXP, x)


@overload
def log(x: Vector) -> Vector: ...
@overload
def log(x: Scalar) -> Number: ...
def log(x: Any) -> Any:
    """The natural logarithm."""
    return entrywise(_LOG, x)


@overload
def sqrt(x: Vector) -> Vector: ...
@overload
def sqrt(x: Scalar) -> Number: ...
def sqrt(x: Any) -> Any:
    return entrywise(_SQRT, x)


def minimum(*values: Any, axis: int | None = None) -> Any:
    """The least entry of one vector or iterable, or the least of several arguments, entry by entry."""
    return _extreme("min", values, axis)


def maximum(*values: Any, axis: int | None = None) -> Any:
    """The greatest entry of one vector or iterable, or the greatest of several arguments, entry by entry.

    Of a matrix, `maximum(advice, axis=0)` is max_m E_mi for each action i.
    """
    return _extreme("max", values, axis)


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    """One of two values. The one that is not taken may be undefined."""
    return entrywise(_chosen, as_conditions(condition), if_true, if_false)


def indicator(condition: Any) -> Any:
    """1 where the condition is true, and 0 where it is false."""
    return where(condition, 1, 0)


def implies(premise: Any, conclusion: Any) -> Any:
    return ~as_conditions(premise) | as_conditions(conclusion)


def finite(x: Any) -> Any:
    """The statement that a number, or each entry of a vector, is a real number: no x/0, no log 0."""
    return entrywise(_is_finite, x)


def _is_finite(x: Number) -> Relation:
    return Relation(number(x), "finite", number(0))


def _chosen(condition: Condition, if_true: Number, if_false: Number) -> Number:
    return condition.choose(number(if_true), number(if_false))


def _extreme(op: str, values: tuple[Any, ...], axis: int | None) -> Any:
    if len(values) == 1 and isinstance(values[0], Iterable) and not isinstance(values[0], str):
        array = as_array(values[0])
        if isinstance(array, Matrix) and axis is None:  # Python would go over its rows, and NumPy over its entries.
            raise FormulaError(f"the {op}imum of a matrix needs axis=0, down its columns, or axis=1, along its rows")
        return array.reduced(op, axis)
    if axis is not None:
        raise FormulaError(f"{op}imum takes axis= only with one vector or matrix")
    if not values:
        raise FormulaError(f"the {op}imum of nothing is undefined")
    first, *others = values
    return reduce(partial(entrywise, _MIN if op == "min" else _MAX), others, as_operand(first))
