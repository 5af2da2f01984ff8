"""What a function is given while it is traced: variables in place of the numbers that it reads."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from types import MethodType
from typing import Any, ClassVar, Protocol

from exp4_exact.errors import InputError
from exp4_exact.formula.vector import Vector

Address = tuple[Any, ...]
"""How to reach a value from a call's arguments: a position, then names of attributes and indices."""


class Readable:
    """An object that traced functions read. The attributes in `FIXED` are the same in all of their calls."""

    FIXED: ClassVar[frozenset[str]] = frozenset()


class Lender(Protocol):
    def stand_in(self, address: Address, value: Any) -> Any: ...


class Proxy(Readable):
    """A `Readable` whose attributes are stand-ins. Its methods run on it too, and so become part of the trace."""

    def __init__(self, lender: Lender, address: Address, original: Readable):
        self._lender, self._address, self._original = lender, address, original
        self._fixed: frozenset[str] = original._fixed if isinstance(original, Proxy) else original.FIXED

    def __getattr__(self, name: str) -> Any:
        try:
            value = getattr(self._original, name)
        except AttributeError as error:
            if error.name != name or isinstance(self._original, Proxy):
                raise
            subject = "the memory" if self._address[-1] == "memory" else "the round"
            raise AttributeError(f"{subject} has no {name!r} here; it has {', '.join(self._names())}") from None
        if isinstance(value, MethodType):
            return MethodType(value.__func__, self)
        return value if name in self._fixed else self._lender.stand_in((*self._address, name), value)

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def _names(self) -> Iterator[str]:
        """What a round has depends on how far it has got, and on the variant."""
        for name in dir(self._original):
            if not name.startswith(("_", "rule", "steps", "FIXED")):
                with suppress(AttributeError, InputError):
                    getattr(self._original, name)
                    yield name


class CachingVector(Vector):
    """It keeps the result of each operation. A claim about each of M experts repeats its sums over all of them."""

    __slots__ = ("_results",)

    def __init__(self, entries: Any):
        super().__init__(entries)
        self._results: dict[tuple[Any, ...], tuple[Any, Any]] = {}

    def mapped(self, function: Callable[..., Any], *operands: Any) -> Any:
        key = (function, *[id(getattr(each, "value", each)) for each in operands])
        if key not in self._results:
            result = super().mapped(function, *operands)
            # The operands are kept, so that no other object can take their identities.
            self._results[key] = CachingVector(result) if isinstance(result, Vector) else result, operands
        return self._results[key][0]

    def reduced(self, op: str, axis: int | None = None) -> Any:
        if (op, axis) not in self._results:
            self._results[op, axis] = super().reduced(op, axis), ()
        return self._results[op, axis][0]
