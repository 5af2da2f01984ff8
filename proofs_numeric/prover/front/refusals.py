"""What cannot be followed for every shape. A refusal counts even if the user's code catches it."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import dropwhile
from typing import Any, NoReturn

from exp4_exact.tracing.snapshot import Snapshot
from exp4_exact.user_code import is_users_file, place_of

AT_ONE_SHAPE = "or prove it at one shape, with --k and --M"
NO_LOOPS = (
    "a loop, a length or a numbered entry needs a known k and M; write whole vectors, as in dot(h.Q, v), v.sum() "
    f"and maximum(h.advice, axis=0), or give the claim an argument m or i; {AT_ONE_SHAPE}"
)
NO_INDEX_VALUES = (
    f"an expert or an action that stands for all of them has no value; use it as v[m], or in where(i == r.A, …); "
    f"{AT_ONE_SHAPE}"
)
NO_CHANGES = "a function that changes its own variables, or reads an iterator, may not be the same in every round"
NO_VALUES = f"n, k, M, t and the data have no one value in a proof; use where(…) to choose by them, {AT_ONE_SHAPE}"


class Inexpressible(Exception):
    """The message says where, why, and what to write instead."""


class MemoryFound(Exception):
    """A function gave different formulas on different calls."""


_refusals: ContextVar[list[Inexpressible] | None] = ContextVar("refusals", default=None)
_changes: ContextVar[list[Inexpressible] | None] = ContextVar("changes", default=None)


def refuse(advice: str) -> NoReturn:
    refusal = Inexpressible(_located(traceback.extract_stack(), advice))
    if (refusals := _refusals.get()) is not None:
        refusals.append(refusal)
    raise refusal


def refusing(advice: str) -> Callable[..., Any]:
    """A method that refuses."""
    return lambda *_: refuse(advice)


def _located(frames: traceback.StackSummary, message: str) -> str:
    within = dropwhile(lambda frame: frame.name != call_users.__name__, frames)
    theirs = [frame for frame in within if is_users_file(frame.filename)]
    return f"{theirs[-1].filename}, line {theirs[-1].lineno}: {message}" if theirs else message


def call_users(function: Callable[..., Any], *arguments: Any) -> Any:
    """Marks the stack, so that a refusal names a line of the function and not of whoever asked for the proof."""
    before, result = Snapshot(function), function(*arguments)
    if Snapshot(function) != before and (changes := _changes.get()) is not None:
        changes.append(Inexpressible(f"{place_of(function)}: {NO_CHANGES}"))
    return result


@contextmanager
def watching() -> Iterator[None]:
    """Raises `Inexpressible` for the first refusal within, or for any error. `check` says if that is the user's own.

    A function that changed itself is refused last, so that memory which has shown is reported as the error that it is.
    """
    refusals, changes = list[Inexpressible](), list[Inexpressible]()
    tokens = _refusals.set(refusals), _changes.set(changes)
    try:
        yield
    except (MemoryFound, Inexpressible):
        if not refusals:
            raise
    except (Exception, SystemExit) as error:
        if not refusals:
            cause = " ".join(str(error).split()) or type(error).__name__
            raise Inexpressible(_located(traceback.extract_tb(error.__traceback__), cause)) from error
    finally:
        _refusals.reset(tokens[0])
        _changes.reset(tokens[1])
    if refusals or changes:
        raise (refusals or changes)[0]
