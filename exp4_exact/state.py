"""All that a learner carries from one round to the next."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from exp4_exact.errors import FormulaError, InputError, quoted
from exp4_exact.formula.number import Number
from exp4_exact.formula.number_or_vector import as_numbers, have_one_shape, numbers_in, shaped_like
from exp4_exact.formula.vector import Vector
from exp4_exact.tracing.placeholders import Readable


class Memory(Readable):
    """A learner's own named numbers, as in `r.memory.V`. Each is a number or a vector."""

    def __init__(self, values: Mapping[str, Number | Vector]):
        vars(self).update(values)

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)


@dataclass(frozen=True, eq=False)
class State:
    """`losses` is each expert's cumulative estimated loss.

    `weights` are the weights before they are normalised, or None where they follow from the losses.
    """

    losses: Vector
    weights: Vector | None
    memory: Memory

    def numbers(self) -> list[Number]:
        """The losses, then the weights, then the memory."""
        parts = [self.losses, *([] if self.weights is None else [self.weights]), *vars(self.memory).values()]
        return [entry for part in parts for entry in numbers_in(part)]

    def with_numbers(self, numbers: Iterable[Number]) -> State:
        """A state of the same shape, from numbers in that order."""
        rest = iter(numbers)
        losses = shaped_like(self.losses, rest)
        weights = None if self.weights is None else shaped_like(self.weights, rest)
        return State(losses, weights, Memory({name: shaped_like(x, rest) for name, x in vars(self.memory).items()}))


def first_memory(given: object) -> dict[str, Number | Vector]:
    if not isinstance(given, Mapping) or not given:
        raise InputError("memory: expected a dict of names and first values, such as {'V': 0}")
    for name in given:
        if not isinstance(name, str) or not name.isidentifier() or name.startswith("_"):
            raise InputError(f"memory: {quoted(name)} cannot be a name; use one such as V or total_loss")
    return {name: as_numbers(value) for name, value in given.items()}


def next_memory(first: Mapping[str, Number | Vector], returned: object) -> Memory:
    if not isinstance(returned, Mapping) or returned.keys() != first.keys():
        found = ", ".join(map(str, returned)) if isinstance(returned, Mapping) else "no dict"
        raise FormulaError(f"remember must return the names {', '.join(first)}, and gave {found or 'none'}")
    values = {name: as_numbers(returned[name]) for name in first}
    for name, value in values.items():
        if not have_one_shape(value, first[name]):
            raise FormulaError(f"remember must keep the shape of {name}: one number, or a vector of the same length")
    return Memory(values)
