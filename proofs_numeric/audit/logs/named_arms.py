"""Logs that call their actions by name: finding the names, and numbering them."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from exp4_exact.errors import InputError, quoted
from proofs_numeric.audit.logs.file_formats import NumberedRecord
from proofs_numeric.audit.logs.layout import LogLayout, plain_name

BY_ARM = ("p", "propensity", "q", "advice")
MOST_RECORDS_SEARCHED = 100_000  # For the names, where only the actions that were played show them.


class NamedArms:
    """A log's records, with actions as numbers from 0, and objects as lists. `names` may be empty."""

    def __init__(self, records: Iterable[NumberedRecord], first: NumberedRecord, layout: LogLayout):
        self._records, self._layout = records, layout
        self._columns = {layout.field_of(column)[0]: column for column in first[1]}
        self._spread: dict[str, Any] = {}  # Each arm's column, where p is spread over `p_red`, `p_blue`, ….
        self.names = list(map(str, layout.arms or self._found_names(*first))) if "action" in self._columns else []

    def __iter__(self) -> Iterator[NumberedRecord]:
        numbers, action = {name: number for number, name in enumerate(self.names)}, self._columns["action"]
        by_arm = [self._columns[field] for field in BY_ARM if field in self._columns]
        for line, record in self._records:
            if (name := _name(record.get(action))) not in numbers:
                raise InputError(f"line {line}: there is no action {quoted(name)}; they are {quoted(self.names)}")
            numbered = {**record, action: numbers[name]}
            numbered |= {column: self._listed(record[column]) for column in by_arm if column in record}
            if self._spread:
                numbered["p"] = [numbered.pop(column, None) for column in self._spread.values()]
            yield line, numbered

    def _found_names(self, line: int, record: Mapping[Any, Any]) -> Iterable[Any]:
        action = record[self._columns["action"]]
        cells = {field: _unquoted(record[column]) for field, column in self._columns.items() if field in BY_ARM}
        advice = cells.get("advice")
        rows = advice.values() if isinstance(advice, Mapping) else advice if isinstance(advice, list) else ()
        for cell in (cells.get("p"), cells.get("propensity"), *islice(rows, 1)):
            if isinstance(cell, Mapping) and _name(action) in map(str, cell):
                return cell
        if not isinstance(action, str) or _is_number(action):
            return ()
        for prefix in (str(column).removesuffix(action) for column in record if str(column).endswith(action)):
            if self._layout.field_of(plain_name(prefix).rstrip("_"))[0] in ("p", "propensity"):
                self._spread = {str(name).removeprefix(prefix): name for name in record if str(name).startswith(prefix)}
                return self._spread
        if not all(map(_is_number, cells.values())):
            cure = "give the names in the order of p, as in --arms red,green,blue"
            raise InputError(f"line {line}: the action {quoted(action)} is a name; {cure}")
        searched = islice(self._records, MOST_RECORDS_SEARCHED)
        return dict.fromkeys(_name(record.get(self._columns["action"])) for _, record in searched)

    def _listed(self, cell: Any) -> Any:
        if isinstance(cell := _unquoted(cell), Mapping):
            named = {str(name): value for name, value in cell.items()}
            cell = [named[name] for name in self.names] if named.keys() == set(self.names) else list(cell.values())
        is_nested = isinstance(cell, list) and cell and isinstance(cell[0], Mapping)
        return [self._listed(row) for row in cell] if is_nested else cell


def _name(action: Any) -> str:
    return str(action).strip()


def _unquoted(cell: Any) -> Any:
    """An object that a CSV cell holds as text."""
    if isinstance(cell, str) and "{" in cell:
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return ast.literal_eval(cell.replace("np.float64", "").replace("np.float32", ""))
    return cell


def _is_number(cell: Any) -> bool:
    """Whether it is one number, perhaps as NumPy prints it or with a decimal comma."""
    try:
        float(str(cell).rpartition("(")[2].strip(") ").replace(",", ".", 1) or "nan")
    except ValueError:
        return False
    return True
