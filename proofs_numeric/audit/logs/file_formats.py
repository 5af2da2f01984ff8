"""A log file as a stream of records: JSON Lines, CSV or a JSON array, each perhaps gzipped, or Parquet."""

import csv
import gzip
import io
import json
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import orjson

from exp4_exact.errors import InputError, quoted
from exp4_exact.progress import Progress
from proofs_numeric.audit.logs.layout import LogLayout

LogRecord = Mapping[Any, Any]
NumberedRecord = tuple[int, LogRecord]

LONGEST_LINE = 2**20
LONGEST_ARRAY = 2**28  # In characters. A JSON array is read whole.
MOST_TITLE_LINES, MOST_DIGITS = 20, 1000
LINES_PER_PROGRESS = 4096
GZIP_MAGIC, PARQUET_MAGIC = b"\x1f\x8b", b"PAR1"

_ARRAY_START = re.compile(r"\s*\[\s*(\{|$)")


class LogFile:
    """Iterating gives each record with the number of its first line, or its place in an array or a Parquet table.

    `is_cut_off` is set once the file is found to end in the middle of a record, which is left out.
    """

    def __init__(self, path: Path, layout: LogLayout, progress: Progress):
        self.path, self.is_cut_off = path, False
        self._layout, self._progress = layout, progress
        self._is_at_open_end = False  # Whether the line that was read last is the file's last, with no newline.

    def __iter__(self) -> Iterator[NumberedRecord]:
        if self.path.exists() and not self.path.is_file():
            raise InputError("a log must be a regular file, because it is read more than once")
        try:
            with open(self.path, "rb") as raw:
                magic, size = raw.peek(), os.fstat(raw.fileno()).st_size
                if magic.startswith(PARQUET_MAGIC):
                    yield from enumerate(_parquet_rows(raw), 1)
                    return
                unpacked: Any = gzip.GzipFile(fileobj=raw) if magic.startswith(GZIP_MAGIC) else raw
                with io.TextIOWrapper(unpacked, encoding="utf-8-sig") as text:
                    yield from self._text_records(text, lambda: raw.tell() / size)
        except EOFError:
            self.is_cut_off = True
        except (gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"the gzip file is damaged: {error}") from None
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}") from None
        except UnicodeDecodeError:
            raise InputError("the file is not UTF-8 text, gzip or Parquet; save it as one of those") from None

    def _text_records(self, text: IO[str], share_read: Callable[[], float]) -> Iterator[NumberedRecord]:
        lines, title = self._lines(text, share_read), list[str]()
        for line in islice(lines, MOST_TITLE_LINES + 1):
            if line.lstrip().startswith("{"):
                return self._json_records(chain(title, [line], lines))
            if _ARRAY_START.match(line):
                return _array_records(line + text.read(LONGEST_ARRAY))
            if delimiter := self._delimiter(line):
                return self._csv_records(chain([line], lines), delimiter, len(title))
            title.append(line)
        cure = "if it has another name, pass --column action=NAME"
        raise InputError(f"found neither JSON nor a CSV header with an action column; {cure}")

    def _lines(self, text: IO[str], share_read: Callable[[], float]) -> Iterator[str]:
        for number, line in enumerate(iter(partial(text.readline, LONGEST_LINE + 1), ""), 1):
            if len(line) > LONGEST_LINE and not (number == 1 and _ARRAY_START.match(line)):
                raise InputError(f"line {number}: a line may have {LONGEST_LINE:,} characters")
            if not number % LINES_PER_PROGRESS:
                self._progress("reading the log", share_read())
            self._is_at_open_end = line[-1] != "\n"
            yield line

    def _json_records(self, lines: Iterable[str]) -> Iterator[NumberedRecord]:
        for number, line in enumerate(lines, 1):
            try:
                record = orjson.loads(line)
            except ValueError:
                if line.isspace():
                    continue
                try:
                    record = _as_python_writes_it(line, number)
                except InputError:
                    if number == 1 or not self._is_at_open_end:
                        raise
                    self.is_cut_off = True
                    return
            if type(record) is not dict:
                raise InputError(f"line {number}: expected a JSON object, not {quoted(line.strip())}")
            yield number, record

    def _delimiter(self, line: str) -> str | None:
        """What separates the columns, if this line is the header."""
        for delimiter in ",;\t|":
            fields = {self._layout.field_of(cell.strip('" \n'))[0] for cell in line.split(delimiter)}
            if "action" in fields and delimiter in line:
                return delimiter
        return None

    def _csv_records(self, lines: Iterable[str], delimiter: str, skipped: int) -> Iterator[NumberedRecord]:
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        number, previous = skipped + 1, list[str]()
        try:
            header = next(rows)
            fields = [name for name in header if self._layout.field_of(name)[0]]
            if repeated := next((name for name in fields if fields.count(name) > 1), None):
                raise InputError(f"line {number}: the column {quoted(repeated)} is given twice")
            number = skipped + rows.line_num + 1
            for row in rows:
                if "".join(row).strip():
                    if self._is_at_open_end and previous and _seems_cut_off(row, previous):
                        self.is_cut_off = True
                        return
                    if len(row) < len(header) or "".join(row[len(header) :]).strip():
                        raise InputError(f"line {number}: expected {len(header)} cells and found {len(row)}")
                    yield number, dict(zip(header, previous := row, strict=False))
                number = skipped + rows.line_num + 1
        except csv.Error as error:
            raise InputError(f"line {number}: not valid CSV: {error}") from None


def _seems_cut_off(row: list[str], previous: list[str]) -> bool:
    """A number that was cut short still reads as a number, so a last cell is suspect if it is shorter than usual."""
    is_unclosed = row[-1].count("[") > row[-1].count("]")
    return is_unclosed or (len(row), len(row[-1])) < (len(previous), len(previous[-1]))


def _array_records(text: str) -> Iterator[NumberedRecord]:
    if len(text) >= LONGEST_ARRAY:
        raise InputError(f"a JSON array may have {LONGEST_ARRAY:,} characters; write one object a line instead")
    for number, record in enumerate(_as_python_writes_it(text, 1), 1):
        if type(record) is not dict:
            raise InputError(f"entry {number} of the array is not a JSON object")
        yield number, record


def _as_python_writes_it(text: str, first_line: int) -> Any:
    """NaN and Infinity are not JSON, but `json.dumps` writes them, and they are findings."""
    try:
        return json.loads(text.rstrip(), parse_int=_short_integer)
    except RecursionError:
        raise InputError(f"line {first_line}: brackets are nested too deeply; a record needs three levels") from None
    except json.JSONDecodeError as error:
        raise InputError(f"line {first_line + error.lineno - 1}: not valid JSON: {error.msg}") from None
    except ValueError:
        raise InputError(f"line {first_line}: not valid JSON: too many digits") from None


def _short_integer(text: str) -> int:
    if len(text) > MOST_DIGITS:
        raise ValueError(text)
    return int(text)


def _parquet_rows(file: IO[bytes]) -> Iterator[LogRecord]:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise InputError("this is a Parquet file; to read it, pip install 'exp4-exact[parquet]'") from None
    try:
        for batch in parquet.ParquetFile(file).iter_batches(LINES_PER_PROGRESS):
            yield from batch.to_pylist()
    except (ArrowException, OSError) as error:
        raise InputError(f"the Parquet file is damaged: {' '.join(str(error).split())}") from None
