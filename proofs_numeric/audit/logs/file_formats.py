"""A log file as a stream of records, whether it is JSON Lines or CSV."""

import csv
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import orjson

from exp4_exact.errors import InputError, quoted
from exp4_exact.progress import Progress

LogRecord = Mapping[Any, Any]
NumberedRecord = tuple[int, LogRecord]

LONGEST_LINE = 2**20
MOST_TITLE_LINES = 20
NAMES = {
    "action": ("action", "arm", "chosen_action", "chosen_arm"),
    "reward": ("reward",),
    "loss": ("loss", "cost"),
    "p": ("p", "probs", "probabilities"),
    "propensity": ("propensity", "propensity_score", "probability", "prob"),
    "advice": ("advice", "expert_advice"),
    **{name: (name,) for name in ("q", "round", "forced", "exception")},
}

_FIELDS = {name: field for field, names in NAMES.items() for name in names}
_INDEXED = re.compile(r"(.*?)[_\[]*((?:\d{1,6}[_\[\]]*){0,2})")


def field_of(key: object) -> tuple[str | None, tuple[int, ...]]:
    """The field that a column holds, and which entry of it: `Advice_0_1` is ("advice", (0, 1))."""
    match = _INDEXED.fullmatch(re.sub(r"[\s.-]+", "_", str(key).strip().lower()[:100]))
    assert match
    field, index = _FIELDS.get(match[1]), tuple(map(int, re.findall(r"\d+", match[2])))
    return (field, index) if not index or field in ("p", "q", "advice") else (None, ())


def read_records(path: Path, progress: Progress) -> Iterator[NumberedRecord]:
    """Each record, with the number of the line that it starts on."""
    if path.exists() and not path.is_file():
        raise InputError("a log must be a regular file, because it is read more than once")
    try:
        with open(path, encoding="utf-8-sig") as file:
            lines = _lines(file, progress)
            top = list(islice(lines, MOST_TITLE_LINES + 1))
            for skipped, line in enumerate(top):
                rest = chain(top[skipped:], lines)
                if line.lstrip().startswith("{"):
                    yield from _json_records(chain(top, lines))
                    return
                if re.match(r"\s*\[\s*(\{|$)", line):
                    raise InputError(f"line {skipped + 1}: this is a JSON array; write one object a line instead")
                if delimiter := _delimiter(line):
                    yield from _csv_records(rest, delimiter, skipped)
                    return
            raise InputError("found neither JSON Lines nor a CSV header with an action column")
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text; save it as UTF-8") from None


def _lines(file: TextIO, progress: Progress) -> Iterator[str]:
    for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE + 1), ""), 1):
        if len(line) > LONGEST_LINE:
            raise InputError(f"line {number}: a line may have {LONGEST_LINE:,} characters")
        if not number % 4096:
            progress("reading the log", file.buffer.tell() / os.fstat(file.fileno()).st_size)
        yield line


def _json_records(lines: Iterable[str]) -> Iterator[NumberedRecord]:
    for number, line in enumerate(lines, 1):
        try:
            record = orjson.loads(line)
        except ValueError:
            if line.isspace():
                continue
            record = _as_python_writes_it(line, number)
        if type(record) is not dict:
            raise InputError(f"line {number}: expected a JSON object, not {quoted(line.strip())}")
        yield number, record


def _as_python_writes_it(line: str, number: int) -> object:
    """NaN and Infinity are not JSON, but `json.dumps` writes them, and they are findings."""
    try:
        return json.loads(line)
    except RecursionError:
        raise InputError(f"line {number}: brackets are nested too deeply; a record needs three levels") from None
    except ValueError as error:
        raise InputError(f"line {number}: not valid JSON: {getattr(error, 'msg', 'too many digits')}") from None


def _delimiter(line: str) -> str | None:
    """What separates the columns, if this line is the header."""
    for delimiter in ",;\t|":
        fields = {field_of(cell.strip('" \n'))[0] for cell in line.split(delimiter)}
        if "action" in fields and delimiter in line:
            return delimiter
    return None


def _csv_records(lines: Iterable[str], delimiter: str, skipped: int) -> Iterator[NumberedRecord]:
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    number = skipped + 1
    try:
        header = next(rows)
        if repeated := next((name for name in header if field_of(name)[0] and header.count(name) > 1), None):
            raise InputError(f"line {number}: the column {quoted(repeated)} is given twice")
        number = skipped + rows.line_num + 1
        for row in rows:
            if "".join(row).strip():
                if len(row) < len(header) or "".join(row[len(header) :]).strip():
                    raise InputError(f"line {number}: expected {len(header)} cells and found {len(row)}")
                yield number, dict(zip(header, row, strict=False))
            number = skipped + rows.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {number}: not valid CSV: {error}") from None
