"""Refusing code that could tell a stand-in from the number that it stands for, without ever asking it."""

from __future__ import annotations

import dis
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from types import CodeType
from typing import Any

from exp4_exact.tracing.snapshot import globals_read_by
from exp4_exact.user_code import body_of, is_users_file
from proofs_numeric.prover.front.refusals import Inexpressible

TYPE_TESTS = {"isinstance", "issubclass", "type", "id", "isscalar", "__class__", "suppress"}
ADVICE = "a proof cannot follow try, is, or a test of a type; compare with ==, and choose with where(…)"


def require_formula(function: Any, seen: set[CodeType] | None = None) -> None:
    """The user's functions that it names, or closes over, are read too."""
    seen, function = set() if seen is None else seen, body_of(function)
    code = getattr(function, "__code__", None)
    if code is None or code in seen or not is_users_file(code.co_filename):
        return
    seen.add(code)
    reached = []
    for each in _nested(code):
        for before, instruction in pairwise(dis.get_instructions(each)):
            is_identity = instruction.opname == "IS_OP" and (before.opname, before.argval) != ("LOAD_CONST", None)
            is_named = instruction.opname in ("LOAD_GLOBAL", "LOAD_ATTR", "LOAD_METHOD")
            is_test = instruction.opname in ("PUSH_EXC_INFO", "MATCH_CLASS")
            if is_identity or is_test or (is_named and instruction.argval in TYPE_TESTS):
                line = (instruction.positions and instruction.positions.lineno) or each.co_firstlineno
                raise Inexpressible(f"{each.co_filename}, line {line}: {ADVICE}")
        reached += [function.__globals__.get(name) for name in globals_read_by(each)]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The variable has no value yet.
            reached.append(cell.cell_contents)
    for value in filter(callable, reached):
        require_formula(getattr(value, "function", value), seen)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
