"""Treating one number and a vector alike, where a user's function may return either."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from exp4_exact.arithmetic.graph import GRAPH
from exp4_exact.arithmetic.node import Node
from exp4_exact.errors import FormulaError
from exp4_exact.formula.number import Number, number
from exp4_exact.formula.vector import Vector, as_operand


def as_numbers(value: Any) -> Number | Vector:
    if value is None:
        raise FormulaError("the function returned nothing; it must return a number or a vector")
    operand = as_operand(value)
    return operand if isinstance(operand, Vector) else number(operand)


def numbers_in(value: Number | Vector) -> tuple[Number, ...]:
    return value.entries if isinstance(value, Vector) else (value,)


def shaped_like(model: Number | Vector, numbers: Iterator[Number]) -> Any:
    return Vector(islice(numbers, len(model))) if isinstance(model, Vector) else next(numbers)


def have_one_shape(a: Number | Vector, b: Number | Vector) -> bool:
    return isinstance(a, Vector) == isinstance(b, Vector) and len(numbers_in(a)) == len(numbers_in(b))


def nodes_of(*values: Number | Vector) -> tuple[Node, ...]:
    return tuple([entry.node for value in values for entry in numbers_in(value)])


def vector_of(nodes: Iterable[Node]) -> Vector:
    return Vector([Number(GRAPH, node) for node in nodes])
