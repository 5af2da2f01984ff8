"""The value of a fold, which may be a tuple or a dict of numbers and vectors, as one flat vector."""

from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from typing import Any

from exp4_exact.errors import FormulaError
from exp4_exact.formula.number import Number
from exp4_exact.formula.number_or_vector import as_numbers, have_one_shape, numbers_in, shaped_like
from exp4_exact.formula.vector import Vector

Update = Callable[[Any, Any], Any]

CHANGES_SHAPE = "a fold's function must return a value of the same shape as its first value"


def folded(fold_of_numbers: Callable[[Update, Number | Vector], Any], update: Update, first: Any) -> Any:
    """A fold of any value, by one that takes only a number or a vector."""
    if not _has_parts(first):
        return fold_of_numbers(update, as_numbers(first))
    model = _read(first)

    @wraps(update)
    def on_numbers(numbers: Vector, r: Any) -> Vector:
        return Vector(_flattened(update(_shaped(model, iter(numbers)), r), model))

    return _shaped(model, iter(fold_of_numbers(on_numbers, Vector(_flattened(model, model)))))


def _has_parts(value: Any) -> bool:
    """A tuple of plain numbers is a vector, as it is everywhere else."""
    if isinstance(value, tuple | list):
        return any(isinstance(part, Mapping | tuple | list) or isinstance(as_numbers(part), Vector) for part in value)
    return isinstance(value, Mapping)


def _read(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _read(part) for name, part in value.items()}
    return tuple(map(_read, value)) if _has_parts(value) else as_numbers(value)


def _flattened(value: Any, model: Any) -> list[Number]:
    if isinstance(model, dict) and isinstance(value, Mapping) and value.keys() == model.keys():
        return [entry for name in model for entry in _flattened(value[name], model[name])]
    if isinstance(model, tuple) and isinstance(value, tuple | list) and len(value) == len(model):
        return [entry for pair in zip(value, model, strict=True) for entry in _flattened(*pair)]
    if isinstance(model, dict | tuple) or _has_parts(value) or not have_one_shape(as_numbers(value), model):
        raise FormulaError(CHANGES_SHAPE)
    return list(numbers_in(as_numbers(value)))


def _shaped(model: Any, numbers: Iterator[Number]) -> Any:
    if isinstance(model, dict):
        return {name: _shaped(part, numbers) for name, part in model.items()}
    return tuple(_shaped(part, numbers) for part in model) if isinstance(model, tuple) else shaped_like(model, numbers)
