"""What a user's function could remember: its closures, globals, defaults, containers and attributes."""

import copy
import dis
import sys
from array import array
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache, partial
from io import IOBase
from numbers import Number
from types import CellType, CodeType, FunctionType, MethodType, SimpleNamespace
from typing import Any

from exp4_exact.user_code import is_users_file

LONGEST_COPIED = 1_000  # A longer container is taken for a table of constants, and only its length is noted.
DEEPEST_COPIED = 12


class Snapshot:
    """`function` is a copy with variables of its own. Two snapshots are equal if nothing changed between them.

    Whatever belongs to a library is shared with the original, and is not looked into.
    """

    def __init__(self, function: Any):
        self._copies: dict[int, Any] = {}
        self._contents: list[Any] = []
        self.function = self._copied(function, DEEPEST_COPIED)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Snapshot) and self._contents == other._contents

    def _copied(self, value: Any, depth: int) -> Any:
        kind: Any = type(value)
        inner = partial(self._copied, depth=depth - 1)
        if id(value) in self._copies:
            return self._copies[id(value)]
        if depth and kind is MethodType:
            return MethodType(inner(value.__func__), inner(value.__self__))
        if depth and kind is partial:
            return partial(inner(value.func), *inner(value.args), **inner(value.keywords))
        if depth and kind is FunctionType and is_users_file(value.__code__.co_filename):
            return self._function(value, inner)
        if depth and _is_plain_container(kind):
            self._contents.append(size := value.size if kind.__name__ == "ndarray" else len(value))
            return self._container(value, inner) if size <= LONGEST_COPIED else value
        if depth and (kind is SimpleNamespace or _is_users_plain_class(kind)):
            twin = self._copies[id(value)] = kind.__new__(kind)
            vars(twin).update(inner(vars(value)))
            return twin
        if isinstance(value, Iterator) and not isinstance(value, IOBase):
            self._contents.append(object())  # How far it has got cannot be seen, so it counts as changed.
        self._contents.append(value if issubclass(kind, Number | str) else id(value))
        return value

    def _container(self, value: Any, inner: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(inner, value))
        self._copies[id(value)] = twin = copy.copy(value)
        if isinstance(value, list | dict | deque):
            for key in value if isinstance(value, dict) else range(len(value)):
                twin[key] = inner(value[key])
        else:
            self._contents.append(value.tobytes() if hasattr(value, "tobytes") else copy.copy(value))
        return twin

    def _function(self, function: FunctionType, inner: Any) -> FunctionType:
        cells, code, copies = function.__closure__ or (), function.__code__, self._copies
        new_cells = [cell for cell in cells if id(cell) not in copies]
        closure = tuple(copies.setdefault(id(cell), CellType()) for cell in cells)
        namespace = copies.setdefault(id(function.__globals__), dict(function.__globals__))
        twin = copies[id(function)] = FunctionType(code, namespace, function.__name__, None, closure)
        for cell in new_cells:
            with suppress(ValueError):  # The variable has no value yet.
                copies[id(cell)].cell_contents = inner(cell.cell_contents)
        for name in sorted(function.__globals__.keys() & globals_read_by(code)):
            namespace[name] = inner(function.__globals__[name])
        twin.__defaults__, twin.__kwdefaults__ = inner(function.__defaults__), inner(function.__kwdefaults__)
        vars(twin).update(inner(vars(function)))
        return twin


@lru_cache(maxsize=1024)
def globals_read_by(code: CodeType) -> frozenset[str]:
    """Those of the functions inside it too. `co_names` would add attributes, such as the t of `r.t`."""
    uses = [each for each in dis.get_instructions(code) if each.opname.endswith(("_GLOBAL", "_NAME", "_GLOBALS"))]
    inner = [globals_read_by(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return frozenset(each.argval for each in uses).union(*inner)


@cache
def _is_plain_container(kind: Any) -> bool:
    """Not a subclass of the user's, which may do anything when it is copied."""
    is_container = kind is tuple or issubclass(kind, list | dict | deque | set | bytearray | array)
    is_standard = kind.__module__ in ("builtins", "collections", "array", "numpy")
    return is_standard and (is_container or kind.__name__ == "ndarray")


@cache
def _is_users_plain_class(kind: Any) -> bool:
    """A script or a notebook may have no file, and no module that can be found."""
    if kind.__module__ in sys.stdlib_module_names or kind.__new__ is not object.__new__ or not kind.__dictoffset__:
        return False
    return is_users_file(getattr(sys.modules.get(kind.__module__), "__file__", None) or "")
