"""Vectors and matrices of unknown length: each is a function of its indices. At a fixed shape they have entries too."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from exp4_exact.errors import FormulaError
from exp4_exact.formula.condition import Condition, Known
from exp4_exact.formula.number import Number, number
from exp4_exact.formula.vector import Conditions, Matrix, Vector, entrywise
from proofs_numeric.prover.front.indexed_terms import Position, Variable, symbol
from proofs_numeric.prover.front.refusals import NO_INDEX_VALUES, NO_LOOPS, refuse, refusing

OUR_MODULES = ("_operator", "exp4_exact.", "proofs_numeric.")
MIXED_UP = f"a vector over the actions meets one over the experts, or one of a given length; {NO_LOOPS}"


@dataclass(frozen=True)
class IndexRange:
    """The experts or the actions. `size` is None where it is left open."""

    sort: str
    size: int | None

    def positions(self) -> list[str]:
        return [f"{self.sort}={place}" for place in range(self.size or refuse(NO_LOOPS))]

    def position(self, index: Any) -> Position:
        if isinstance(index, AnyIndex):
            return index._variable if index._variable.sort == self.sort else refuse(MIXED_UP)
        return self.positions()[operator.index(index)]

    def same(self, a: Position, b: Position) -> Number:
        return symbol(f"same {self.sort}", a, b)

    def spread(self, index: Position, values: list[Number]) -> Number:
        """The value, of one for each position, that belongs to the index."""
        pairs = zip(self.positions(), values, strict=True)
        return Vector([self.same(index, place) * value for place, value in pairs]).sum()  # type: ignore[no-any-return]


class AnyIndex:
    """What users' code gets for m, i and r.A."""

    def __init__(self, axis: IndexRange, variable: Variable):
        self._axis, self._variable = axis, variable

    def __eq__(self, other: Any) -> Any:
        if not isinstance(other, AnyIndex) and not 0 <= operator.index(other) < len(self._axis.positions()):
            return Known(False)  # Only a subscript counts from the end.
        return self._axis.same(self._variable, self._axis.position(other)) > 0

    def __ne__(self, other: Any) -> Any:
        return ~(self == other)

    def __getattr__(self, name: str) -> Any:
        return object.__getattribute__(self, name) if name in ("ndim", "rank") else refuse(NO_INDEX_VALUES)


_OF_WHOLE_NUMBERS = "index int float bool hash str repr format lt le gt ge neg pos abs invert"
_OPERATORS = "add sub mul truediv floordiv mod divmod pow and or xor lshift rshift"
for _name in [*_OF_WHOLE_NUMBERS.split(), *[side + name for name in _OPERATORS.split() for side in ("", "r")]]:
    setattr(AnyIndex, f"__{_name}__", refusing(NO_INDEX_VALUES))


class Opaque:
    """Stands for a sequence that a proof cannot look into."""

    def __init__(self, advice: str):
        self._advice = advice

    def _refuse(self, *_: object) -> Any:
        refuse(self._advice)

    __iter__ = __len__ = __getitem__ = __contains__ = __bool__ = __eq__ = __ne__ = __getattr__ = _refuse
    __hash__ = __repr__ = __reversed__ = __neg__ = __pow__ = __matmul__ = __rmatmul__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _refuse


class AnyVector(Vector):
    __slots__ = ("at", "axis")

    def __init__(self, axis: IndexRange, at: Callable[[Position], Any]):
        self.axis, self.at = axis, cache(at)

    @property
    def entries(self) -> tuple[Number, ...]:  # type: ignore[override]
        return tuple(map(self.at, self.axis.positions()))

    def __getitem__(self, index: Any) -> Any:
        return Vector(self.entries[index]) if isinstance(index, slice) else self.at(self.axis.position(index))

    def mapped(self, function: Callable[..., Any], *operands: Any) -> Any:
        return _mapped(self.axis, function, operands)

    def reduced(self, op: str, axis: int | None = None) -> Any:
        Vector([0]).reduced(op, axis)  # It refuses an axis that a vector does not have.
        index = Variable(self.axis.sort)
        if op == "min":
            return -symbol("greatest", index, body=-self.at(index))
        return symbol({"add": "sum", "max": "greatest"}[op], index, body=self.at(index))


class AnyConditions(Conditions):
    def __init__(self, axis: IndexRange, at: Callable[[Position], Any]):
        self.axis, self.at = axis, cache(at)

    @property
    def entries(self) -> tuple[Condition, ...]:  # type: ignore[override]
        return tuple(map(self.at, self.axis.positions()))

    def __getitem__(self, index: Any) -> Any:
        return Conditions(self.entries[index]) if isinstance(index, slice) else self.at(self.axis.position(index))

    def mapped(self, function: Callable[..., Any], *operands: Any) -> Any:
        return _mapped(self.axis, function, operands)

    def all(self) -> Condition:
        return Every(self)

    def any(self) -> Condition:
        return ~Every(~self)


@dataclass(frozen=True, eq=False)
class Every(Condition):
    conditions: AnyConditions

    def choose(self, if_true: Number, if_false: Number) -> Number:
        failures = AnyVector(self.conditions.axis, lambda v: self.conditions.at(v).choose(number(0), number(1)))
        chosen: Number = (failures.sum() > 0).choose(if_false, if_true)
        return chosen


def _require_ours(function: Any) -> None:
    """An entry is computed only when it is wanted. By then a function of the user's might give something else."""
    if isinstance(function, partial):
        for each in filter(callable, [function.func, *function.args]):
            _require_ours(each)
    elif function is not abs and not str(getattr(function, "__module__", "")).startswith(OUR_MODULES):
        refuse(f"a function cannot be applied to each entry or row; {NO_LOOPS}")


def _mapped(axis: IndexRange, function: Callable[..., Any], operands: tuple[Any, ...]) -> Any:
    _require_ours(function)
    vectors = [each for each in operands if getattr(each, "rank", 0)]
    if any(getattr(each, "axis", None) != axis for each in vectors):
        if any(getattr(each, "axis", axis).size is None for each in vectors):
            refuse(MIXED_UP)
        return entrywise(function, *[list(each.entries) if getattr(each, "rank", 0) else each for each in operands])

    def at(index: Position) -> Any:
        return function(*[each.at(index) if getattr(each, "rank", 0) else each for each in operands])

    return (AnyConditions if isinstance(at(Variable(axis.sort)), Condition) else AnyVector)(axis, at)


class AnyMatrix(Matrix):
    def __init__(self, down: IndexRange, across: IndexRange, at: Callable[[Position, Position], Number]):
        self.down, self.across, self.at = down, across, cache(at)

    def row(self, index: Position) -> AnyVector:
        return AnyVector(self.across, lambda other: self.at(index, other))

    @property
    def rows(self) -> Any:  # type: ignore[override]
        return Rows(self)

    @property
    def columns(self) -> Any:
        return Rows(self.T)

    @property
    def T(self) -> AnyMatrix:
        return AnyMatrix(self.across, self.down, lambda a, b: self.at(b, a))

    def __getitem__(self, index: Any) -> Any:
        row, column = index if isinstance(index, tuple) else (index, slice(None))
        if not isinstance(row, slice):
            entries = self.row(self.down.position(row))
            return entries if isinstance(column, slice) and column == slice(None) else entries[column]
        if row == slice(None) and not isinstance(column, slice):
            return self.T[column]
        return Matrix(map(Vector, self.rows))[index]

    def by_rows(self, function: Callable[[Vector], Number]) -> Vector:
        _require_ours(function)
        vector = AnyVector(self.down, lambda index: function(self.row(index)))
        vector.at(Variable(self.down.sort))  # A mistake is to show on the line that makes it.
        return vector

    def mapped(self, function: Callable[..., Any], *operands: Any) -> Any:
        if any(isinstance(each, Matrix) and getattr(each, "down", None) != self.down for each in operands):
            refuse(MIXED_UP)

        def row(index: Position) -> Any:
            return entrywise(function, *[each.row(index) if isinstance(each, AnyMatrix) else each for each in operands])

        if isinstance(first := row(Variable(self.down.sort)), Conditions):
            raise FormulaError("a whole matrix cannot be compared; take a row, a column or an entry")
        if not isinstance(first, AnyVector):
            return Matrix(map(row, self.down.positions()))
        return AnyMatrix(self.down, self.across, lambda a, b: row(a).at(b))


class Rows:
    """Like the tuple that a matrix of known shape has."""

    def __init__(self, matrix: AnyMatrix):
        self._matrix = matrix

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index] if isinstance(index, slice) else self._matrix[index]

    def __iter__(self) -> Iterator[AnyVector]:
        return map(self._matrix.row, self._matrix.down.positions())

    def __len__(self) -> int:
        return len(self._matrix.down.positions())
