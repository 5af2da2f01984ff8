"""Ends that write instructions: a `Lanes` acts as a NumPy array would, and records each operation as LLVM text.

`Batched`, run on them, writes its own rules of rounding as native code. Each instruction is the IEEE
operation that NumPy would do. The one exception is a product that is then added: a processor may fuse
the two, and so leave out a rounding that has been counted.

The entries cannot be tested while the code is written. `.any()` gives True, which is always safe.
`.all()` gives True as well, and leaves a *guard* that the code tests for each entry when it runs. In
a listing that is to have no guards it gives False.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from exp4_exact.arithmetic import float_exp
from exp4_exact.arithmetic.batch import Ends

WIDTH = "WIDTH"  # Stands for the number of lanes, until the processor is known.
FLOATS, MASK, INDICES, POINTERS = (f"<{WIDTH} x {kind}>" for kind in ("double", "i1", "i32", "ptr"))


def _call(name: str, arity: int = 1, rules: str = "") -> str:
    return f"call {FLOATS} @llvm.{name}({', '.join([f'{FLOATS} {{}}'] * arity)}{rules}) strictfp"


def _strict(name: str, arity: int = 2) -> str:
    """LLVM may not fuse or regroup an operation in this form, and must keep the flags that it raises."""
    rules = ', metadata !"round.tonearest", metadata !"fpexcept.strict"'
    return _call(f"experimental.constrained.{name}", arity, rules)


_ON_FLOATS: dict[np.ufunc, str] = {
    np.add: _strict("fadd"),
    np.subtract: _strict("fsub"),
    np.multiply: _strict("fmul"),
    np.divide: _strict("fdiv"),
    np.sqrt: _strict("sqrt", 1),
    np.negative: f"fneg {FLOATS} {{}}",
    np.absolute: _call("fabs"),
    np.rint: _call("rint"),
    np.log: _call("log"),  # Not trusted: `Batched` takes it as a guess, and bounds its error with exp.
    np.less: f"fcmp olt {FLOATS} {{}}, {{}}",
    np.less_equal: f"fcmp ole {FLOATS} {{}}, {{}}",
    np.greater: f"fcmp ogt {FLOATS} {{}}, {{}}",
    np.greater_equal: f"fcmp oge {FLOATS} {{}}, {{}}",
}
_ON_MASKS: dict[np.ufunc, str] = {np.bitwise_and: "and", np.bitwise_or: "or", np.bitwise_xor: "xor"}


class Listing:
    """Straight-line code, in which equal instructions are written once. It reads its `constants` from `%constants`."""

    def __init__(self, *, has_guards: bool = True):
        self.has_guards = has_guards
        self.guards: list[Ends] = []
        self.constants: dict[str, int] = {}
        self.tables: list[NDArray[np.float64]] = []  # The code has their addresses, so they must live as long as it.
        self._numbers: dict[tuple[str, tuple[int, ...]], int] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    def write(self, template: str, *operands: Any) -> Lanes:
        """The result of an instruction that has `{}` for each operand."""
        key = template, tuple(self._written(operand).number for operand in operands)
        return Lanes(self, self._numbers.setdefault(key, len(self._numbers)))

    def load(self, array: str, index: int) -> Ends:
        return self.write(f"load {FLOATS}, ptr {{}}", self._place(array, index))

    def store(self, array: str, index: int, value: Any) -> Lanes:
        # Unless it is volatile, LLVM turns the store of a minimum into a masked one, which is slow on some processors.
        return self.write(f"store volatile {FLOATS} {{}}, ptr {{}}", value, self._place(array, index))

    def lines(self, stores: Iterable[Lanes]) -> dict[int, str]:
        """The instructions that these stores need, by number. Independent ones are side by side, so they overlap."""
        steps_before_end, lines = {store.number: 0 for store in stores}, {}
        for (template, operands), number in reversed(self._numbers.items()):
            if number in steps_before_end:
                text = template.format(*(f"%v{operand}" for operand in operands))
                lines[number] = f"%v{number} = {text}" if steps_before_end[number] else text
                for operand in operands:
                    steps_before_end[operand] = max(steps_before_end.get(operand, 0), steps_before_end[number] + 1)
        return {number: lines[number] for number in sorted(lines, key=lambda each: (-steps_before_end[each], each))}

    def _place(self, array: str, index: int) -> Lanes:
        return self.write(f"getelementptr {FLOATS}, ptr %{array}, i64 {index}")

    def _written(self, value: Any) -> Lanes:
        if isinstance(value, Lanes):
            return value
        if isinstance(value, bool | np.bool_):
            return self.write(f"freeze {MASK} splat (i1 {int(value)})")
        text = f"{FLOATS} splat (double 0x{struct.pack('>d', float(value)).hex()})"
        constant: Lanes = self.load("constants", self.constants.setdefault(text, len(self.constants)))
        return constant


class Lanes(NDArrayOperatorsMixin):
    """The result of one instruction. An operation that has no instruction here raises `TypeError`."""

    def __init__(self, listing: Listing, number: int):
        self.listing, self.number = listing, number
        self.factors: tuple[Any, ...] = ()  # If it is a product.

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, out: Any = None) -> Any:
        """`out` comes from `x += y`, which binds x to the result in any case."""
        write = self.listing.write
        if method != "__call__":
            return NotImplemented
        if ufunc is np.add:
            for term, other in (operands, operands[::-1]):
                if isinstance(term, Lanes) and term.factors:
                    return write(_strict("fmuladd", 3), *term.factors, other)
        if ufunc in _ON_FLOATS:
            result = write(_ON_FLOATS[ufunc], *operands)
            result.factors = operands if ufunc is np.multiply else ()
            return result
        if ufunc in _ON_MASKS:
            return write(f"{_ON_MASKS[ufunc]} {MASK} {{}}, {{}}", *operands)
        if ufunc in (np.minimum, np.maximum):
            a, b = operands
            return np.where(a < b if ufunc is np.minimum else a > b, a, b)
        return self ^ True if ufunc is np.invert else NotImplemented

    def __array_function__(self, function: Any, types: Any, operands: Any, keywords: Any) -> Any:
        if function is np.where and not keywords:
            return self.listing.write(f"select {MASK} {{}}, {FLOATS} {{}}, {FLOATS} {{}}", *operands)
        if function is np.clip and not keywords:
            x, least, greatest = operands
            return np.minimum(np.maximum(x, least), greatest)
        return NotImplemented

    def all(self) -> bool:
        if self.listing.has_guards:
            self.listing.guards.append(self)
        return self.listing.has_guards

    def any(self) -> bool:
        return True

    def __bool__(self) -> bool:
        raise TypeError("the entries are not known while code is written; ask through .all() or .any()")


@float_exp.looked_up.register
def _gathered(index: Lanes, table: NDArray[np.float64]) -> Lanes:
    """An entry that has failed its guard may have any index, so every index is kept within the table."""
    write = index.listing.write
    index.listing.tables.append(table)
    whole = write(f"freeze {INDICES} {{}}", write(f"fptosi {FLOATS} {{}} to {INDICES}", index))
    within = write(f"call {INDICES} @llvm.umin({INDICES} {{}}, {INDICES} splat (i32 {len(table) - 1})) strictfp", whole)
    places = write(f"getelementptr double, ptr inttoptr (i64 {table.ctypes.data} to ptr), {INDICES} {{}}", within)
    arguments = f"{POINTERS} align 8 {{}}, {MASK} splat (i1 true), {FLOATS} poison"
    return write(f"call {FLOATS} @llvm.masked.gather({arguments}) strictfp", places)
