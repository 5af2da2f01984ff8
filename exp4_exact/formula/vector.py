"""Vectors and matrices of exact numbers. Whatever they accept means what it means in NumPy.

Every operation on a whole vector goes through `mapped`, `reduced` or an index, so a vector of
unknown length needs to replace only those.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from typing import Any, overload

from exp4_exact.errors import FormulaError
from exp4_exact.formula.condition import NOT_A_NUMBER, Condition, Logic, as_condition
from exp4_exact.formula.number import Exactness, Number, Scalar, as_base, number

_NAMES = {"min": "minimum", "max": "maximum"}
_RANK = operator.attrgetter("rank")


def entrywise(function: Callable[..., Any], *values: Any) -> Any:
    """`function` of numbers or conditions, applied entry by entry, with smaller operands repeated to fit."""
    operands = list(map(as_operand, values))
    largest = max(operands, key=_RANK)
    return largest.mapped(function, *operands) if largest.rank else function(*operands)


def as_operand(value: Any) -> Any:
    """A number, vector, matrix or condition, from whatever a user wrote for one."""
    if isinstance(value, (Exactness, Logic)):
        return value
    if not _is_sequence(value):
        return number(value)
    if len(value) and _is_sequence(value[0]):
        return Matrix(value)
    return Conditions(value) if any(isinstance(entry, Condition) for entry in value) else Vector(value)


def _operator(function: Callable[[Any, Any], Any], *, reflected: bool = False) -> Callable[[Any, Any], Any]:
    if reflected:
        return lambda self, other: entrywise(function, other, self)
    return lambda self, other: entrywise(function, self, other)


class Array(Exactness):
    """The operators of vectors and matrices, which act entry by entry."""

    __slots__ = ()

    __add__, __radd__ = _operator(operator.add), _operator(operator.add, reflected=True)
    __sub__, __rsub__ = _operator(operator.sub), _operator(operator.sub, reflected=True)
    __mul__, __rmul__ = _operator(operator.mul), _operator(operator.mul, reflected=True)
    __truediv__, __rtruediv__ = _operator(operator.truediv), _operator(operator.truediv, reflected=True)
    __pow__ = _operator(operator.pow)
    __le__, __lt__ = _operator(operator.le), _operator(operator.lt)
    __ge__, __gt__ = _operator(operator.ge), _operator(operator.gt)
    __eq__, __ne__ = _operator(operator.eq), _operator(operator.ne)

    def __rpow__(self, base: Any) -> Any:
        return entrywise(operator.pow, base if _is_sequence(base) else as_base(base), self)

    def __neg__(self) -> Any:
        return entrywise(operator.neg, self)

    def __pos__(self) -> Any:
        return self

    def __abs__(self) -> Any:
        return entrywise(abs, self)

    def __rmatmul__(self, other: Any) -> Any:
        return as_array(other) @ self

    def reduced(self, op: str, axis: int | None = None) -> Any:
        raise NotImplementedError

    def sum(self, axis: int | None = None) -> Any:
        return self.reduced("add", axis)


class Vector(Array):
    """Numbers, one for each action or expert."""

    __slots__ = ("entries",)
    rank = 1

    def __init__(self, entries: Iterable[Scalar]):
        if type(entries) is not list and isinstance(entries, str | Mapping | Set):
            raise FormulaError(f"expected a vector or a list of numbers, and found a {type(entries).__name__}")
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
        return Vector(self.entries[index]) if isinstance(index, slice) else self.entries[_position(index)]

    def mapped(self, function: Callable[..., Any], *operands: Any) -> Any:
        return _entry_by_entry(function, operands, len(self))

    def reduced(self, op: str, axis: int | None = None) -> Any:
        _check_axis(axis, rank=1)
        if not self.entries and op != "add":
            raise FormulaError(f"the {_NAMES[op]} of nothing is undefined")
        return _in_pairs(lambda a, b: a.combine(op, b), self.entries or [number(0)])

    def __matmul__(self, other: Any) -> Any:
        other = as_array(other)
        return other.T.by_rows(self.dot) if isinstance(other, Matrix) else self.dot(other)

    def dot(self, other: Any) -> Any:
        other = as_array(other)
        return self @ other if isinstance(other, Matrix) else (self * other).sum()

    def with_entry(self, index: int, value: Scalar) -> Vector:
        entries: list[Scalar] = list(self.entries)
        entries[index] = value
        return Vector(entries)

    def __repr__(self) -> str:
        return f"Vector({list(self.entries)!r})"


class Matrix(Array):
    """A round's advice: `advice[m]` is expert m's row, `advice[m, i]` an entry, `advice[:, i]` a column."""

    rank = 2

    def __init__(self, rows: Iterable[Iterable[Scalar]]):
        self.rows = tuple(row if isinstance(row, Vector) else Vector(row) for row in rows)
        if len(set(map(len, self.rows))) != 1 or not len(self.rows[0]):
            raise FormulaError("a matrix needs rows of one length, and at least one entry")

    @cached_property
    def columns(self) -> Any:
        return tuple(map(Vector, zip(*self.rows, strict=True)))

    @cached_property
    def T(self) -> Matrix:
        return Matrix(self.columns)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Vector]:
        return iter(self.rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Matrix(self.rows[index])
        if not isinstance(index, tuple):
            return self.rows[_position(index)]
        if len(index) != 2:
            raise FormulaError("a matrix takes one index or two, as in advice[m] or advice[m, i]")
        row, column = index
        if not isinstance(row, slice):
            return self[_position(row)][column]
        if isinstance(column, slice):
            return Matrix(each[column] for each in self.rows[row])
        return self.columns[_position(column)][row]

    def by_rows(self, function: Callable[[Vector], Number]) -> Vector:
        return Vector(map(function, self.rows))

    def mapped(self, function: Callable[..., Any], *operands: Any) -> Any:
        if any(isinstance(each, Matrix) and len(each) != len(self) for each in operands):
            raise FormulaError("matrices of different shapes cannot be combined")
        by_row = zip(*(each if isinstance(each, Matrix) else [each] * len(self) for each in operands), strict=True)
        rows = [entrywise(function, *row) for row in by_row]
        if isinstance(rows[0], Conditions):
            raise FormulaError("a whole matrix cannot be compared; take a row, a column or an entry")
        return Matrix(rows)

    def reduced(self, op: str, axis: int | None = None) -> Any:
        _check_axis(axis, rank=2)
        along = (self.T if axis in (0, -2) else self).by_rows(lambda row: row.reduced(op))
        return along.reduced(op) if axis is None else along

    def __matmul__(self, other: Any) -> Any:
        other = as_array(other)
        return (
            Matrix(row @ other for row in self) if isinstance(other, Matrix) else self.by_rows(lambda row: row @ other)
        )


class Conditions(Logic):
    """What comparing a vector gives: one condition for each entry."""

    rank = 1

    def __init__(self, entries: Iterable[object]):
        self.entries = tuple(map(as_condition, entries))

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Condition]:
        return iter(self.entries)

    def __getitem__(self, index: int | slice) -> Any:
        return Conditions(self.entries[index]) if isinstance(index, slice) else self.entries[_position(index)]

    def mapped(self, function: Callable[..., Any], *operands: Any) -> Any:
        return _entry_by_entry(function, operands, len(self))

    def __and__(self, other: Any) -> Any:
        return entrywise(operator.and_, self, as_conditions(other))

    def __rand__(self, other: Any) -> Any:
        return entrywise(operator.and_, as_conditions(other), self)

    def __or__(self, other: Any) -> Any:
        return entrywise(operator.or_, self, as_conditions(other))

    def __ror__(self, other: Any) -> Any:
        return entrywise(operator.or_, as_conditions(other), self)

    def __invert__(self) -> Any:
        return entrywise(operator.invert, self)

    def all(self) -> Condition:
        return _in_pairs(operator.and_, self.entries) if self.entries else as_condition(True)

    def any(self) -> Condition:
        return ~(~self).all() if self.entries else as_condition(False)


def as_conditions(value: Any) -> Any:
    """One condition, or a vector of them."""
    if isinstance(value, Logic):
        return value
    return Conditions(value) if _is_sequence(value) and not isinstance(value, Exactness) else as_condition(value)


def _entry_by_entry(function: Callable[..., Any], operands: tuple[Any, ...], size: int) -> Any:
    columns = [each.entries if each.rank else (each,) * size for each in operands]
    for column in columns:
        if len(column) != size:
            raise FormulaError(
                f"vectors of {size} and {len(column)} entries cannot be combined; "
                "is one over the actions and the other over the experts?"
            )
    entries = list(map(function, *columns))
    if size:
        return Conditions(entries) if isinstance(entries[0], Condition) else Vector(entries)
    stand_ins = [as_condition(True) if isinstance(each, Logic) else number(1) for each in operands]
    return Conditions(()) if isinstance(function(*stand_ins), Condition) else Vector(())


def _in_pairs(function: Callable[[Any, Any], Any], entries: Sequence[Any]) -> Any:
    """All entries combined in their order, in a formula that is shallow however many they are."""
    while len(entries) > 1:
        entries = [*map(function, entries[::2], entries[1::2]), *entries[len(entries) // 2 * 2 :]]
    return entries[0]


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple | range | Array) or getattr(value, "ndim", 0) > 0


def as_array(value: Any) -> Any:
    """A vector or a matrix, from any ordered collection of numbers or of rows."""
    is_lazy = isinstance(value, Iterable) and not _is_sequence(value) and not isinstance(value, str | Mapping | Set)
    array = as_operand(list(value) if is_lazy else value)
    if not isinstance(array, Array):
        raise FormulaError(NOT_A_NUMBER if isinstance(array, Logic) else "expected a vector, and found one number")
    return array


def _position(index: Any) -> int:
    if isinstance(index, bool) or _is_sequence(index) or not hasattr(index, "__index__"):
        raise FormulaError(f"an index must be a whole number or a slice, not a {type(index).__name__}")
    return operator.index(index)


def _check_axis(axis: object, rank: int) -> None:
    if axis is not None and (isinstance(axis, bool) or axis not in range(-rank, rank)):
        raise FormulaError(f"a {'vector' if rank == 1 else 'matrix'} has no axis {axis!r}")
