"""Vectors and matrices of exact numbers, and the functions that formulas may use."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import Any, overload

from exp4_exact.errors import FormulaError
from exp4_exact.formula.number import Exactness, Number, Relation, Scalar, number


def _entrywise(op: Callable[[Any, Any], Number]) -> Callable[[Vector, Any], Vector]:
    return lambda self, other: Vector([op(a, b) for a, b in self.paired(other)])


def _compared(op: Callable[[Any, Any], Any]) -> Callable[[Vector, Any], Any]:
    return lambda self, other: Relations(op(a, b) for a, b in self.paired(other))


class Relations(tuple[Relation, ...]):
    """What comparing a vector gives: one relation for each entry."""

    __bool__ = Exactness.__bool__


class Vector(Exactness):
    """Numbers, one for each action or expert. Operators act entry by entry, as in NumPy."""

    __slots__ = ("entries",)

    def __init__(self, entries: Iterable[Scalar]):
        self.entries = tuple([entry if type(entry) is Number else number(entry) for entry in entries])

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Number]:
        return iter(self.entries)

    @overload
    def __getitem__(self, index: int) -> Number: ...
    @overload
    def __getitem__(self, index: slice) -> Vector: ...
    def __getitem__(self, index: int | slice) -> Number | Vector:
        return Vector(self.entries[index]) if isinstance(index, slice) else self.entries[index]

    def paired(self, other: Any) -> Iterable[tuple[Number, Number]]:
        if not isinstance(other, Vector | list | tuple) and not getattr(other, "ndim", 0):
            scalar = number(other)
            return [(entry, scalar) for entry in self.entries]
        if len(other) != len(self):
            raise FormulaError(
                f"vectors of {len(self)} and {len(other)} entries cannot be combined; "
                "is one over the actions and the other over the experts?"
            )
        return zip(self.entries, other.entries if isinstance(other, Vector) else map(number, other), strict=True)

    __add__, __radd__ = _entrywise(operator.add), _entrywise(lambda a, b: b + a)
    __sub__, __rsub__ = _entrywise(operator.sub), _entrywise(lambda a, b: b - a)
    __mul__, __rmul__ = _entrywise(operator.mul), _entrywise(lambda a, b: b * a)
    __truediv__, __rtruediv__ = _entrywise(operator.truediv), _entrywise(lambda a, b: b / a)
    __pow__ = _entrywise(operator.pow)
    __le__, __lt__ = _compared(operator.le), _compared(operator.lt)
    __ge__, __gt__ = _compared(operator.ge), _compared(operator.gt)
    __eq__ = _compared(operator.eq)

    def __neg__(self) -> Vector:
        return Vector([-entry for entry in self])

    def __abs__(self) -> Vector:
        return Vector([abs(entry) for entry in self])

    def __matmul__(self, other: Any) -> Any:
        if isinstance(other, Matrix):
            return Vector([self.dot(column) for column in other.columns])
        return self.dot(Vector(other))

    def __rmatmul__(self, other: Iterable[Scalar]) -> Number:
        return Vector(other).dot(self)

    def dot(self, other: Vector) -> Number:
        return (self * other).sum()

    def sum(self) -> Number:
        return reduce(operator.add, self.entries) if self.entries else number(0)

    def with_entry(self, index: int, value: Scalar) -> Vector:
        entries: list[Scalar] = list(self.entries)
        entries[index] = value
        return Vector(entries)

    def __repr__(self) -> str:
        return f"Vector({list(self.entries)!r})"


class Normalised(Vector):
    """Weights divided by their sum."""

    __slots__ = ()

    def __init__(self, weights: Vector):
        super().__init__(weights * (1 / weights.sum()))

    def dot(self, other: Vector) -> Number:
        # Where the experts agree, the average is rational even though the weights are not.
        agreed = other[0].rational
        if agreed is not None and len(other) == len(self) and all(entry.rational == agreed for entry in other):
            return other[0]
        return super().dot(other)


class Matrix:
    """A round's advice: `advice[m]` is expert m's row, `advice[m, i]` an entry, `advice.columns[i]` a column."""

    def __init__(self, rows: Iterable[Iterable[Scalar]]):
        self.rows = tuple(map(Vector, rows))
        self.columns = tuple(map(Vector, zip(*self.rows, strict=True)))

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Vector]:
        return iter(self.rows)

    @overload
    def __getitem__(self, index: int) -> Vector: ...
    @overload
    def __getitem__(self, index: tuple[int | slice, int]) -> Any: ...
    def __getitem__(self, index: int | tuple[int | slice, int]) -> Any:
        return self.columns[index[1]][index[0]] if isinstance(index, tuple) else self.rows[index]

    def __matmul__(self, vector: Iterable[Scalar]) -> Vector:
        entries = Vector(vector)
        return Vector([row.dot(entries) for row in self.rows])


def dot(a: Iterable[Scalar], b: Iterable[Scalar]) -> Number:
    """The inner product ⟨a, b⟩."""
    return (a if isinstance(a, Vector) else Vector(a)).dot(Vector(b))


@overload
def exp(x: Vector) -> Vector: ...
@overload
def exp(x: Scalar) -> Number: ...
def exp(x: Vector | Scalar) -> Vector | Number:
    return _mapped("exp", x)


@overload
def log(x: Vector) -> Vector: ...
@overload
def log(x: Scalar) -> Number: ...
def log(x: Vector | Scalar) -> Vector | Number:
    """The natural logarithm."""
    return _mapped("log", x)


@overload
def sqrt(x: Vector) -> Vector: ...
@overload
def sqrt(x: Scalar) -> Number: ...
def sqrt(x: Vector | Scalar) -> Vector | Number:
    return _mapped("sqrt", x)


def minimum(*values: Any) -> Any:
    """The least entry of one vector or iterable, or the least of several arguments, entry by entry."""
    return _extreme("min", values)


def maximum(*values: Any) -> Any:
    """The greatest entry of one vector or iterable, or the greatest of several arguments, entry by entry."""
    return _extreme("max", values)


def finite(x: Vector | Scalar) -> Relations:
    """The statement that a number, or each entry of a vector, is a real number: no x/0, no log 0."""
    entries = x if isinstance(x, Vector) else [number(x)]
    return Relations(Relation(entry, "finite", number(0)) for entry in entries)


def _mapped(op: str, x: Vector | Scalar) -> Vector | Number:
    return Vector([entry.apply(op) for entry in x]) if isinstance(x, Vector) else number(x).apply(op)


def _extreme(op: str, values: tuple[Any, ...]) -> Any:
    def of_two(a: Any, b: Any) -> Any:
        if isinstance(a, Vector):
            return Vector([x.combine(op, y) for x, y in a.paired(b)])
        return of_two(b, a) if isinstance(b, Vector) else a.combine(op, b)

    if len(values) == 1 and isinstance(values[0], Iterable) and not isinstance(values[0], str):
        values = tuple(values[0])
    if not values:
        raise FormulaError(f"the {op}imum of nothing is undefined")
    return reduce(of_two, [value if isinstance(value, Vector) else number(value) for value in values])
