"""Reading and writing data files. Nothing read is executed, and nothing is left half written."""

import json
import os
import re
import secrets
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from exp4_exact.errors import InputError, quoted

SUFFIXES = (".json", ".toml")
MOST_MEBIBYTES = {"JSON": 64, "TOML": 4}  # Python parses TOML far more slowly.
MOST_NUMBERS = 5_000_000

_OTHER_FORMATS = (".csv", ".tsv", ".xlsx", ".yaml", ".yml", ".npy", ".npz", ".mat", ".pkl")
_NESTED_TOO_DEEPLY = "the data is nested too deeply; an instance needs three levels of brackets"
_LONG_DOTTED_KEY = re.compile(r"""(?:\.[ \t]*[\w"'-]++[ \t]*){100}""")  # tomllib is quadratic in a key's parts.


def read_table(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The keys and values of a JSON or TOML file. Decimals stay text, so that none is rounded."""
    kind = _kind(path)
    try:
        with open(path, "rb") as file:
            content = file.read(MOST_MEBIBYTES[kind] * 2**20 + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    _check_size(content, kind)
    if not content.strip():
        raise InputError("the file is empty")
    try:
        table = _parsed_toml(content) if kind == "TOML" else _parsed_json(content)
    except RecursionError:
        raise InputError(_NESTED_TOO_DEEPLY) from None
    except (UnicodeDecodeError, InputError) as error:
        if Path(path).suffix.lower() in _OTHER_FORMATS:
            raise InputError("expected JSON or TOML; Instance(rewards, advice).save('my.json') writes it") from None
        if isinstance(error, InputError):
            raise
        raise InputError("the file is not UTF-8 text; save it as UTF-8") from None
    if not isinstance(table, dict):
        raise InputError('expected an object such as {"rewards": …, "advice": …}')
    return table


def write_table(path: str | os.PathLike[str], table: dict[str, Any]) -> None:
    """Write a line a key. Lists of integers and plain strings are spelled alike in JSON and TOML."""
    check_destination(path, SUFFIXES)
    if (kind := _kind(path)) == "TOML":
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


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """Open a text file for writing. It takes the place of `path` only once it is complete."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{secrets.token_hex(6)}.part"
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise InputError(f"{path}: cannot be written: it is read-only, or not a regular file")
        with open(draft, "x", encoding="utf-8", newline="") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _kind(path: str | os.PathLike[str]) -> str:
    return "TOML" if Path(path).suffix.lower() == ".toml" else "JSON"


def _check_size(content: bytes, kind: str) -> None:
    """Refuse before parsing, which takes many times the file's size in memory."""
    if len(content) > MOST_MEBIBYTES[kind] * 2**20:
        raise InputError(f"the file is larger than {MOST_MEBIBYTES[kind]} MiB, the limit for {kind}")
    # The other keys of an instance add a few commas.
    if max(content.count(b",") - 10, content.count(b"[") + content.count(b"{")) > MOST_NUMBERS:
        raise InputError(f"the file has more than {MOST_NUMBERS:,} numbers or lists")


def _parsed_json(content: bytes) -> object:
    try:
        return json.loads(content, parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_folded)
    except json.JSONDecodeError as error:
        near = quoted(" ".join(error.doc[max(error.pos - 15, 0) : error.pos + 15].split()))
        raise InputError(
            f"line {error.lineno}, column {error.colno}: not valid JSON near {near}: {error.msg}"
        ) from None


def _parsed_toml(content: bytes) -> object:
    text = content.decode("utf-8-sig")
    if _LONG_DOTTED_KEY.search(text):
        raise InputError(_NESTED_TOO_DEEPLY)
    try:
        table = tomllib.loads(text, parse_float=lambda text: text.replace("_", ""))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"not valid TOML: {error}") from None
    except ValueError:  # Python's own limit on the digits of an integer.
        raise InputError("a whole number in the file is too long") from None
    return _folded(table.items())


def _folded(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Keys without regard to letter case or stray spaces. A repeated key is ambiguous."""
    table: dict[str, Any] = {}
    for typed, value in pairs:
        if (key := typed.strip().lower()) in table:
            raise InputError(f"the key {quoted(key)} is given twice")
        table[key] = value
    return table
