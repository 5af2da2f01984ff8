"""A copy of a user's function that has variables of its own, so that calling one does not change the other."""

import copy
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

from exp4_exact.user_code import is_users_file

LONGEST_COPIED = 1_000  # A longer list is a table of constants, and copying it for every round would be slow.


def fresh_copy(value: Any, copies: dict[int, Any] | None = None) -> Any:
    """It follows closures, globals, defaults and attributes through the user's own code, and shares all else."""
    copies = {} if copies is None else copies
    if id(value) in copies:
        return copies[id(value)]
    if isinstance(value, list | dict | set) and len(value) <= LONGEST_COPIED:
        return copies.setdefault(id(value), copy.copy(value))
    if isinstance(value, MethodType):
        return MethodType(fresh_copy(value.__func__, copies), fresh_copy(value.__self__, copies))
    if isinstance(value, partial):
        keywords = {name: fresh_copy(each, copies) for name, each in value.keywords.items()}
        return partial(fresh_copy(value.func, copies), *[fresh_copy(each, copies) for each in value.args], **keywords)
    if isinstance(value, FunctionType):
        return _function(value, copies) if is_users_file(value.__code__.co_filename) else value
    if hasattr(value, "__dict__") and _is_users_class(type(value)):
        twin = copies[id(value)] = copy.copy(value)
        vars(twin).update({name: fresh_copy(each, copies) for name, each in vars(value).items()})
        return twin
    return value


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


def _is_users_class(kind: type) -> bool:
    methods = [each for each in vars(kind).values() if isinstance(each, FunctionType)]
    return any(is_users_file(method.__code__.co_filename) for method in methods)
