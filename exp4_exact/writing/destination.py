"""Writing files. Nothing is left half written."""

import json
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from exp4_exact.errors import InputError
from exp4_exact.reading.data_files import MOST_MEBIBYTES, SUFFIXES, kind_of


def write_table(path: str | os.PathLike[str], table: dict[str, Any]) -> None:
    """Write a line a key. Lists of integers and plain strings are spelled alike in JSON and TOML."""
    check_destination(path, SUFFIXES)
    if (kind := kind_of(path)) == "TOML":
        text = "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())
    else:
        text = "{\n" + ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in table.items()) + "\n}\n"
    if len(text) > MOST_MEBIBYTES[kind] * 2**20:
        raise InputError(f"{path}: not written, as {kind} of more than {MOST_MEBIBYTES[kind]} MiB cannot be read back")
    with whole_file(path) as file:
        file.write(text)


def check_destination(path: str | os.PathLike[str], suffixes: Sequence[str]) -> None:
    """A slip in the name must neither replace a file of another kind, nor come to light only after long work."""
    if Path(path).suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name must end in {' or '.join(suffixes)}")
    if not os.path.isdir(folder := Path(path).parent):
        raise InputError(f"{path}: cannot be written: there is no folder {folder}")
    with _draft_of(path):
        pass


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """Open a text file for writing. It takes the place of `path` only once it is complete."""
    with _draft_of(path) as (draft, target):
        with open(draft, "w", encoding="utf-8", newline="") as file:
            yield file
        draft.replace(target)


@contextmanager
def _draft_of(path: str | os.PathLike[str]) -> Iterator[tuple[Path, Path]]:
    """A new empty file, which is removed afterwards, and beside it the file that `path` leads to."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{secrets.token_hex(6)}.part"
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise InputError(f"{path}: cannot be written: it is read-only, or not a regular file")
        draft.touch(exist_ok=False)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        yield draft, target
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
