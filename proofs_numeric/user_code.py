"""Loading the Python files that users name, and telling their errors from ours."""

import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import exp4_exact
from exp4_exact.errors import FormulaError, InputError
from exp4_exact.round import Setting

_OUR_FOLDERS = (Path(exp4_exact.__file__).parent, Path(__file__).parent)


class LocatedError(FormulaError):
    """Its message needs nothing more to say where the mistake is."""


def load_module(path: Path) -> SimpleNamespace:
    """Run a file as `python FILE` would, but not as __main__, and return what it defines."""
    if path.suffix != ".py" or not path.is_file():
        raise InputError(f"{path}: expected a Python file, ending in .py, and found none")
    sys.path.append(str(path.resolve().parent))
    with blamed_on_user(str(path)):
        return SimpleNamespace(**runpy.run_path(str(path)))


@contextmanager
def blamed_on_user(subject: str) -> Iterator[None]:
    """Turn whatever users' code raises into one line that names their file and line."""
    try:
        yield
    except LocatedError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if _is_users(frame.filename)]
        if not theirs and isinstance(error, InputError) and not isinstance(error, FormulaError):
            raise
        place = f"{theirs[-1].filename}, line {theirs[-1].lineno}" if theirs else subject
        raise LocatedError(f"{place}: {' '.join(_cause(error).split())}") from error


def _cause(error: BaseException) -> str:
    if isinstance(error, AttributeError) and isinstance(error.obj, Setting):
        return f"AttributeError: the round has no {error.name!r} here; it has {', '.join(_readable(error.obj))}"
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def _readable(r: Setting) -> Iterator[str]:
    """What a round has depends on how far it has got, and on the variant."""
    for name in dir(r):
        if not name.startswith(("_", "rule", "for_each")):
            with suppress(AttributeError, InputError):
                getattr(r, name)
                yield name


def _is_users(filename: str) -> bool:
    libraries = (*_OUR_FOLDERS, Path(traceback.__file__).parent)
    is_library = "site-packages" in filename or any(map(Path(filename).is_relative_to, libraries))
    return not is_library and not filename.startswith(("<frozen", "<dynamic-code>"))
