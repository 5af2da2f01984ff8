"""Finding a log's fields among its columns, and reading their cells as arrays of floats."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice, product, repeat
from operator import contains, itemgetter
from typing import Any, NoReturn

import numpy as np

from exp4_exact.errors import InputError, quoted
from proofs_numeric.audit.logs.file_formats import LogRecord, NumberedRecord
from proofs_numeric.audit.logs.layout import LogLayout
from proofs_numeric.audit.logs.round_block import Array

FieldArrays = dict[str, Array]  # Each field, and the "line" that each round is on.

CHUNK = 128  # Records that become arrays together, while they are still in the processor's cache.

# What Python, NumPy, PyTorch and R print around a number or a list.
_WRAPPER = re.compile(r"(?:np\.|numpy\.)?(?:float\d+|int\d+|array|tensor)(?=\()|,\s*dtype=[\w.]+|\bc(?=\()")
_SCALAR_WRAPPER = re.compile(r"(?:np|numpy)\.\w+\(([^()]*)\)")
_INNERMOST = re.compile(r"[\[(]([^\[\]()]*)[\])]")
_MISSING = re.compile(r"None|null|NA\b")
_PUNCTUATION = str.maketrans(",;'\"", "    ")
_WORDS = {"": "nan", "na": "nan", "null": "nan", "none": "nan", "true": "1", "false": "0"}


class Columns:
    """Where the first record keeps each field: in one cell, or spread over `p_0`, `p_1`, …."""

    def __init__(self, first: NumberedRecord, layout: LogLayout):
        self._keys: dict[str, dict[tuple[int, ...], Any]] = {}
        line, record = first
        for key in record:
            field, index = layout.field_of(key)
            if field and (other := self._keys.setdefault(field, {}).setdefault(index, key)) != key:
                raise InputError(f"line {line}: {quoted(other)} and {quoted(key)} both give {field}; keep one")
        self.ignored = tuple(str(key) for key in record if not layout.field_of(key)[0] and str(key).strip())
        absent = [[field] for field, name in layout.columns.items() if name and field not in self]
        for choice in (*absent, ["action"], ["reward", "loss"], ["p", "propensity"]):
            if not any(field in self for field in choice):
                wanted = layout.columns.get(choice[0]) or " or ".join(choice)
                cure = f"pass --column {choice[0]}=NAME with one of {quoted(', '.join(map(str, record)))}"
                raise InputError(f"line {line}: there is no {wanted}; {cure}")
        self.shapes = {field: self._shape(field, line, record) for field in self._keys if field != "exception"}

    def __contains__(self, field: str) -> bool:
        return field in self._keys

    def name_of(self, field: str) -> str:
        """What the log calls a field that it keeps in one column."""
        return str(self._keys.get(field, {}).get((), field)).strip()

    def tables(self, records: Iterator[NumberedRecord], size: int) -> Iterator[FieldArrays]:
        """The records, `size` at a time."""
        while True:
            some, parts = islice(records, size), []
            while chunk := list(islice(some, CHUNK)):
                lines, rows = zip(*chunk, strict=True)
                numbers = {field: self._read(field, lines, rows) for field in self.shapes}
                parts.append(numbers | {"line": np.array(lines), "exception": _exceptions(rows)})
            if not parts:
                return
            joined = {field: np.concatenate([part[field] for part in parts]) for field in parts[0]}
            yield {field: np.ascontiguousarray(np.moveaxis(values, 0, -1)) for field, values in joined.items()}

    def _read(self, field: str, lines: Sequence[int], records: Sequence[LogRecord]) -> Array:
        keys, shape = self._keys[field], self.shapes[field]
        cell = itemgetter(*[keys[index] for index in sorted(keys)])
        expected = shape if () in keys else (len(keys),)
        try:
            values = np.array(list(map(cell, records)), dtype=float)
        except (LookupError, TypeError, ValueError, OverflowError):
            values = np.empty(0)
        if values.shape != (len(records), *expected):
            values = np.array(
                [self._read_one(field, cell, expected, each) for each in zip(lines, records, strict=True)]
            )
        return values.reshape(-1, *shape)

    def _read_one(self, field: str, cell: Any, shape: tuple[int, ...], numbered: NumberedRecord) -> Array:
        line, record = numbered
        try:
            values = _numbers(cell(record), field, line)
        except KeyError as error:
            raise InputError(f"line {line}: there is no {quoted(error.args[0])}") from None
        if values.shape == shape or (not shape and values.size == 1):
            return values.reshape(shape)
        raise InputError(f"line {line}: {field} should be {_size(shape)}, as before, not {_size(values.shape)}")

    def _shape(self, field: str, line: int, record: LogRecord) -> tuple[int, ...]:
        keys = self._keys[field]
        if list(keys) == [()]:
            shape = _numbers(record[keys[()]], field, line).shape
        else:
            axes = [sorted(set(axis)) for axis in zip(*keys, strict=False)]
            shape = tuple(map(len, axes))
            is_gapless = all(axis[0] <= 1 and axis[-1] - axis[0] < len(axis) for axis in axes)
            if not is_gapless or math.prod(shape) != len(keys) or set(product(*axes)) != set(keys):
                raise InputError(f"line {line}: the numbered columns of {field} have a gap, or one too many")
        shape = () if math.prod(shape) == 1 else shape
        ranks = {"advice": (2,), "q": (1,), "p": (0, 1), "propensity": (0, 1)}.get(field, (0,))
        if len(shape) not in ranks:
            wanted = ("one number", "a list of numbers", "a list of rows, one for each expert")[ranks[-1]]
            raise InputError(f"line {line}: {field} should be {wanted}, not {_size(shape)}")
        return shape


def refuse(table: FieldArrays, wrong: Array, cause: str, values: Array) -> None:
    """Raise for the first wrong round, if any. `cause` has a place for its value."""
    if wrong.any():
        first = int(wrong.argmax())
        raise InputError(f"line {table['line'][first]}: {cause.format(f'{values[first]:.9g}')}")


def _exceptions(records: Sequence[LogRecord]) -> Array:
    """Any record may have one, though the first does not."""
    texts = np.full(len(records), "", object)
    if any(map(contains, records, repeat("exception"))):
        texts[:] = [text.strip() if isinstance(text := record.get("exception"), str) else "" for record in records]
    return texts


def _numbers(cell: Any, field: str, line: int) -> Array:
    try:
        return np.array(_parsed(cell), dtype=float)
    except (TypeError, ValueError, OverflowError, RecursionError):
        _unreadable(cell, field, line)


def _unreadable(cell: Any, field: str, line: int) -> NoReturn:
    if isinstance(cell, str) and "..." in cell:
        raise InputError(f"line {line}: {field} was shortened with '...' when it was printed; log it as a list")
    if isinstance(cell, dict):
        raise InputError(f"line {line}: {field} is an object; from pandas, write with orient='records', lines=True")
    shown = quoted(cell) if isinstance(cell, str) else "it"
    raise InputError(f"line {line}: cannot read {field}: {shown} is not a number, or a list of numbers in equal rows")


def _parsed(cell: Any) -> Any:
    if isinstance(cell, list | tuple):
        return [_parsed(entry) for entry in cell]
    if not isinstance(cell, str):
        return cell
    text = _WRAPPER.sub("", _SCALAR_WRAPPER.sub(r"\1", cell)) if "(" in cell else cell
    if not (rows := _INNERMOST.findall(text)):
        word = text.strip().lower().replace("−", "-")
        return _WORDS.get(word, word.replace(",", "."))
    if _INNERMOST.sub("", text).strip("[](),; \n"):
        raise ValueError(text)
    if "." not in text and re.search(r"\d,\d*(e[+-]\d+)?[,;]?\s+-?\d", text):
        rows = [re.sub(r"(?<=\d),(?=\d)", ".", row) for row in rows]
    entries = [_MISSING.sub("nan", row).translate(_PUNCTUATION).split() for row in rows]
    return entries if len(entries) > 1 else entries[0]


def _size(shape: tuple[int, ...]) -> str:
    return f"{'×'.join(map(str, shape))} numbers" if shape else "one number"
