"""Telling users' errors from ours, and saying where they are."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from exp4_exact.errors import Disagreement, FormulaError, InputError

_PACKAGES = Path(__file__).parents[1]
_LIBRARY_FOLDERS = (_PACKAGES / "exp4_exact", _PACKAGES / "proofs_numeric", Path(traceback.__file__).parent)


class LocatedError(FormulaError):
    """Its message needs nothing more to say where the mistake is."""


@contextmanager
def blamed_on_user(subject: str) -> Iterator[None]:
    """Turn whatever users' code raises into one line that names their file and line."""
    try:
        yield
    except (LocatedError, Disagreement):
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if is_users_file(frame.filename)]
        if not theirs and isinstance(error, InputError) and not isinstance(error, FormulaError):
            raise
        place = f"{theirs[-1].filename}, line {theirs[-1].lineno}" if theirs else subject
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise LocatedError(f"{place}: {' '.join(cause.split())}") from error


def place_of(function: Callable[..., Any]) -> str:
    """The file and line on which a function begins."""
    code = getattr(body_of(function), "__code__", None)
    return f"{code.co_filename}, line {code.co_firstlineno}" if code else type(function).__name__


def body_of(function: Any) -> Any:
    """The plain function behind a partial, a wrapper, a method or an object that can be called."""
    for link in ("func", "__wrapped__", "__func__"):
        if hasattr(function, link):
            return body_of(getattr(function, link))
    return function if hasattr(function, "__code__") else type(function).__call__


@cache
def is_users_file(filename: str) -> bool:
    is_library = "site-packages" in filename or any(map(Path(filename).is_relative_to, _LIBRARY_FOLDERS))
    return not is_library and not filename.startswith(("<frozen", "<dynamic-code>"))
