"""Reading JSON and TOML files, of a bounded size."""

import json
import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from exp4_exact.errors import InputError, quoted

SUFFIXES = (".json", ".toml")
MOST_MEBIBYTES = {"JSON": 64, "TOML": 4}  # Python parses TOML far more slowly.
MOST_NUMBERS = 5_000_000

_OTHER_FORMATS = (".csv", ".tsv", ".xlsx", ".yaml", ".yml", ".npy", ".npz", ".mat", ".pkl")
_NESTED_TOO_DEEPLY = "the data is nested too deeply; an instance needs three levels of brackets"
_LONG_DOTTED_KEY = re.compile(r"""(?:\.[ \t]*[\w"'-]++[ \t]*){100}""")  # tomllib is quadratic in a key's parts.


def read_table(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The keys and values of a JSON or TOML file. Decimals stay text, so that none is rounded."""
    kind = kind_of(path)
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


def kind_of(path: str | os.PathLike[str]) -> str:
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
