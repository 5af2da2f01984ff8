"""A copy of a user's function that has variables of its own, so that calling one does not change the other."""

import copy
import sys
from array import array
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from types import CellType, CodeType, FunctionType, MethodType, SimpleNamespace
from typing import Any

from exp4_exact.user_code import is_users_file

LONGEST_COPIED = 1_000  # A longer list is a table of constants, and copying it for every round would be slow.


def fresh_copy(value: Any, copies: dict[int, Any] | None = None) -> Any:
    """It follows the user's closures, globals, defaults, containers and attributes, and shares all else."""
    copies = {} if copies is None else copies
    kind: Any = type(value)
    if id(value) in copies:
        return copies[id(value)]
    if issubclass(kind, list | dict | deque | set | bytearray | array | tuple) or kind.__name__ == "ndarray":
        size = value.size if kind.__name__ == "ndarray" else len(value)
        return _container(value, copies) if size <= LONGEST_COPIED else value
    if kind is MethodType:
        return MethodType(fresh_copy(value.__func__, copies), fresh_copy(value.__self__, copies))
    if kind is partial:
        function, arguments, keywords = (fresh_copy(each, copies) for each in (value.func, value.args, value.keywords))
        return partial(function, *arguments, **keywords)
    if kind is FunctionType:
        return _function(value, copies) if is_users_file(value.__code__.co_filename) else value
    if kind is SimpleNamespace or (_is_users_class(kind) and kind.__new__ is object.__new__ and kind.__dictoffset__):
        twin = copies[id(value)] = kind.__new__(kind)
        vars(twin).update({name: fresh_copy(each, copies) for name, each in vars(value).items()})
        return twin
    return value


def _container(value: Any, copies: dict[int, Any]) -> Any:
    if isinstance(value, tuple):
        return tuple([fresh_copy(each, copies) for each in value]) if type(value) is tuple else value
    if type(value).__module__ not in ("builtins", "collections", "array", "numpy"):
        return value  # A subclass may do anything when it is copied.
    twin = copies[id(value)] = copy.copy(value)
    if isinstance(value, list | dict | deque):
        for key in value if isinstance(value, dict) else range(len(value)):
            twin[key] = fresh_copy(value[key], copies)
    return twin


def _function(function: FunctionType, copies: dict[int, Any]) -> FunctionType:
    cells, code = function.__closure__ or (), function.__code__
    new_cells = [cell for cell in cells if id(cell) not in copies]
    closure = tuple(copies.setdefault(id(cell), CellType()) for cell in cells)
    namespace = copies.setdefault(id(function.__globals__), dict(function.__globals__))
    twin = copies[id(function)] = FunctionType(code, namespace, function.__name__, None, closure)
    for cell in new_cells:
        with suppress(ValueError):  # The variable has no value yet.
            copies[id(cell)].cell_contents = fresh_copy(cell.cell_contents, copies)
    for name in function.__globals__.keys() & set(_names_in(code)):
        namespace[name] = fresh_copy(function.__globals__[name], copies)
    twin.__defaults__ = tuple(fresh_copy(each, copies) for each in function.__defaults__ or ())
    twin.__kwdefaults__ = {name: fresh_copy(each, copies) for name, each in (function.__kwdefaults__ or {}).items()}
    vars(twin).update({name: fresh_copy(each, copies) for name, each in vars(function).items()})
    return twin


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


@cache
def _is_users_class(kind: type) -> bool:
    """A script or a notebook may have no file, and no module that can be found."""
    if kind.__module__ in sys.stdlib_module_names:
        return False
    return is_users_file(getattr(sys.modules.get(kind.__module__), "__file__", None) or "")
