"""Loading the Python files that users name."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

from exp4_exact.errors import InputError
from exp4_exact.user_code import blamed_on_user


def load_module(path: Path) -> SimpleNamespace:
    """Run a file as `python FILE` would, but not as __main__, and return what it defines."""
    if path.suffix != ".py" or not path.is_file():
        raise InputError(f"{path}: expected a Python file, ending in .py, and found none")
    sys.path.append(str(path.resolve().parent))
    with blamed_on_user(str(path)):
        return SimpleNamespace(**runpy.run_path(str(path)))
