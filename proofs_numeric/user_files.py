"""Loading the Python files that users name."""

import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from exp4_exact.errors import InputError, quoted
from exp4_exact.user_code import blamed_on_user


def load_module(path: Path) -> SimpleNamespace:
    """Run a file as `python FILE` would, but not as __main__, and return what it defines."""
    if path.suffix != ".py" or not path.is_file():
        raise InputError(f"{path}: expected a Python file, ending in .py, and found none")
    sys.path.append(str(path.resolve().parent))
    with blamed_on_user(str(path)):
        return SimpleNamespace(**runpy.run_path(str(path)))


def function_in(reference: str, option: str) -> Callable[..., Any]:
    """The function that an option names as FILE.py:NAME."""
    file, _, name = reference.rpartition(":")
    if not file.endswith(".py"):
        raise InputError(f"{option}: write FILE.py:NAME, not {quoted(reference)}")
    function: Callable[..., Any] | None = getattr(load_module(Path(file)), name, None)
    if not callable(function):
        raise InputError(f"{file}: found no function named {quoted(name)}")
    return function
