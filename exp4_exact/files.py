"""Reading and writing data files. Nothing read is executed, and nothing is left half written."""

import json
import os
import secrets
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from exp4_exact.errors import InputError, quoted

LARGEST_FILE = 64 * 2**20


def read_table(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The keys and values of a JSON or TOML file. Decimals stay text, so that none is rounded."""
    is_toml = _is_toml(path)
    try:
        with open(path, "rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    if len(content) > LARGEST_FILE:
        raise InputError(f"the file is larger than {LARGEST_FILE // 2**20} MiB")
    try:
        if is_toml:
            parsed = tomllib.loads(content.decode("utf-8-sig"), parse_float=lambda text: text.replace("_", ""))
            table: object = _folded(parsed.items())
        else:
            table = json.loads(content, parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_folded)
    except InputError:
        raise
    except RecursionError:
        raise InputError("brackets are nested too deeply; an instance needs three levels") from None
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text; save it as UTF-8") from None
    except ValueError as error:
        raise InputError(f"not valid {'TOML' if is_toml else 'JSON'}: {error}") from None
    if not isinstance(table, dict):
        raise InputError('expected an object such as {"rewards": …, "advice": …}')
    return table


def write_table(path: str | os.PathLike[str], table: dict[str, Any]) -> None:
    """Write a line a key. Lists of integers and plain strings are spelled alike in JSON and TOML."""
    with whole_file(path) as file:
        if _is_toml(path):
            file.writelines(f"{key} = {json.dumps(value)}\n" for key, value in table.items())
        else:
            lines = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in table.items()]
            file.write("{\n" + ",\n".join(lines) + "\n}\n")


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """Open a text file for writing. It takes the place of `path` only once it is complete."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"{path}: cannot be written: it is not a regular file")
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with open(draft, "x", encoding="utf-8", newline="") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()


def _is_toml(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".toml"


def _folded(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Keys without regard to letter case or stray spaces. A repeated key is ambiguous."""
    table: dict[str, Any] = {}
    for typed, value in pairs:
        if (key := typed.strip().lower()) in table:
            raise InputError(f"the key {quoted(key)} is given twice")
        table[key] = value
    return table
