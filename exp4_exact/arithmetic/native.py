"""Listings compiled by LLVM. llvmlite is the extra `native`, and is imported only here, when there is work for it.

A `Kernel` takes each entry of its inputs down a tree of stages, depth first and a few entries at a time,
so that all its work stays in the processor's cache. It keeps only minima and sums over each entry's tree.
"""

import ctypes
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache, reduce
from importlib.util import find_spec
from operator import and_
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exp4_exact.arithmetic.batch import OUT_OF_RANGE, Ends, flags_work, raises_a_flag
from exp4_exact.arithmetic.llvm_listing import FLOATS, WIDTH, Listing

ENTRIES_PER_CALL = 256  # A raised flag spoils all the entries of one call.
LINES_PER_BLOCK = 500
ALIGNMENT = 64  # Bytes in the widest value.

_LOOP = """
define void @walk(ptr %inputs, ptr %results, ptr %spare, i64 %first, i64 %end) strictfp {{
start:
  br label %next
next:
  %group = phi i64 [%first, %start], [%following, %next]
  %own_inputs = getelementptr [{inputs} x {floats}], ptr %inputs, i64 %group
  %own_results = getelementptr [{results} x {floats}], ptr %results, i64 %group
  call void @stage0(ptr %own_inputs, ptr %own_results, ptr %spare) strictfp
  %following = add i64 %group, 1
  %is_more = icmp ult i64 %following, %end
  br i1 %is_more, label %next, label %done
done:
  ret void
}}"""
_LOOP_TYPE = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3, ctypes.c_int64, ctypes.c_int64)
_GUARDS = "guards"  # The name of the first result: a minimum that is 1 while every guard has held.
_compiling = Lock()


class Processor(NamedTuple):
    """As LLVM names it. `width` is the number of entries that are computed at a time."""

    name: str
    features: str
    width: int

    @classmethod
    def host(cls) -> "Processor":
        import llvmlite.binding as llvm

        features = llvm.get_host_cpu_features()
        return cls(llvm.get_host_cpu_name(), features.flatten(), 8 if features.get("avx512f") else 4)


class Stage:
    """What is done at one depth. Each of the `children` is a list of inputs for the next stage.

    Each of the `minima` and `sums` is taken over all visits to the stages that have its name.
    A sum is rounded once a visit.
    """

    def __init__(self, inputs: int, *, has_guards: bool = True):
        self.listing = Listing(has_guards=has_guards)
        self.inputs = [self.listing.load("inputs", index) for index in range(inputs)]
        self.children: list[Sequence[Ends]] = []
        self.minima: dict[Hashable, Ends] = {}
        self.sums: dict[Hashable, Ends] = {}


class KernelResults(NamedTuple):
    """For each entry, its minima and sums. They mean nothing unless it `is_valid`: no guard failed, and no flag."""

    by_name: dict[Hashable, NDArray[np.float64]]
    is_valid: NDArray[np.bool_]


class Kernel:
    """Stages that have no guards must flush their results, for then the flags are ignored too."""

    def __init__(self, stages: Sequence[Stage], processor: Processor | None = None):
        processor = processor or Processor.host()
        self._width, self._heeds_flags = processor.width, stages[0].listing.has_guards
        self._spare = sum(len(child) for stage in stages for child in stage.children)
        self._tables = [table for stage in stages for table in stage.listing.tables]
        self._first_values: dict[Hashable, float] = {_GUARDS: 1.0}
        for stage in stages:
            self._first_values |= dict.fromkeys(stage.minima, np.inf) | dict.fromkeys(stage.sums, 0.0)
        slots = {name: slot for slot, name in enumerate(self._first_values)}
        texts = [_LOOP.format(inputs=len(stages[0].inputs), results=len(slots), floats=FLOATS)]
        read_next: list[int] = []
        for depth in reversed(range(len(stages))):
            text, read_next = _function(depth, stages[depth], slots, read_next)
            texts.append(text)
        self._engine = _compiled("\n".join(texts).replace(WIDTH, str(processor.width)), processor)
        # NumPy reads the flags after any ufunc, and so after this one.
        self._walk = np.frompyfunc(_LOOP_TYPE(self._engine.get_function_address("walk")), 5, 1)

    def __call__(self, inputs: Sequence[Ends], size: int) -> KernelResults:
        groups = -(-size // self._width)
        given, results = self._array(groups, len(inputs)), self._array(groups, len(self._first_values))
        padded, spare = np.empty(groups * self._width), self._array(1, self._spare)
        for index, values in enumerate(inputs):
            padded[:size] = values
            padded[size:] = padded[size - 1]
            given[:, index] = padded.reshape(groups, self._width)
        results[:] = np.array([*self._first_values.values()])[:, np.newaxis]
        addresses = [array.ctypes.data for array in (given, results, spare)]
        for first in range(0, groups, step := ENTRIES_PER_CALL // self._width):
            if raises_a_flag(self._walk, *addresses, first, min(first + step, groups)) and self._heeds_flags:
                results[first : first + step, 0] = 0
        by_name = {name: results[:, slot].ravel()[:size] for slot, name in enumerate(self._first_values)}
        return KernelResults(by_name, by_name.pop(_GUARDS) > 0)

    def _array(self, groups: int, values: int) -> NDArray[np.float64]:
        size = groups * values * self._width
        memory = np.empty(size + ALIGNMENT)
        start = -memory.ctypes.data % ALIGNMENT // memory.itemsize
        return memory[start : start + size].reshape(groups, values, self._width)


def is_installed() -> bool:
    return find_spec("llvmlite") is not None


@cache
def is_usable() -> bool:
    """Whether llvmlite is there, and the flags that its code raises come through."""
    if not is_installed() or not flags_work():
        return False
    stage = Stage(2)
    stage.minima["product"] = stage.inputs[0] * stage.inputs[1]
    product = Kernel([stage])
    return not any(product(factors, 1).is_valid[0] for factors in OUT_OF_RANGE)


def _function(depth: int, stage: Stage, slots: Mapping[Hashable, int], read_next: list[int]) -> tuple[str, list[int]]:
    """A stage's text, and which of its inputs it reads. What the next stage does not read is not computed."""
    listing, minima, stores = stage.listing, dict(stage.minima), []
    if listing.guards:
        minima[_GUARDS] = np.where(reduce(and_, listing.guards), 1.0, 0.0)
    for combine, terms in ((np.minimum, minima), (np.add, stage.sums)):
        for name, term in terms.items():
            stores.append(listing.store("results", slots[name], combine(listing.load("results", slots[name]), term)))
    calls, used = [], 0
    for number, child in enumerate(stage.children):
        stores += [listing.store("spare", used + index, child[index]) for index in read_next]
        calls.append(f"%child{number} = getelementptr {FLOATS}, ptr %spare, i64 {used}")
        calls.append(f"call void @stage{depth + 1}(ptr %child{number}, ptr %results, ptr %rest) strictfp")
        used += len(child)
    lines, constants = listing.lines(stores), listing.constants
    text = [
        f"@constants{depth} = internal global [{len(constants)} x {FLOATS}] [{', '.join(constants)}]",
        f"define internal void @stage{depth}(ptr noalias %inputs, ptr %results, ptr noalias %spare)",
        f"strictfp alignstack({ALIGNMENT}) {{",
        f"%constants = freeze ptr @constants{depth}",
        *_in_blocks(list(lines.values())),
        f"%rest = getelementptr {FLOATS}, ptr %spare, i64 {used}",
        *calls,
        "br label %end\nend: ret void }",
    ]
    return "\n".join(text), [index for index, value in enumerate(stage.inputs) if value.number in lines]


def _in_blocks(lines: Sequence[str]) -> Iterator[str]:
    """LLVM's time grows as the square of a block's length. A branch that is never taken keeps the blocks apart."""
    yield "%go_on = icmp ne ptr %inputs, null"
    for start in range(0, len(lines), LINES_PER_BLOCK):
        yield from [f"br i1 %go_on, label %block{start}, label %end", f"block{start}:"] if start else []
        yield from lines[start : start + LINES_PER_BLOCK]


def _compiled(text: str, processor: Processor) -> Any:
    import llvmlite.binding as llvm

    with _compiling:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        target = llvm.Target.from_triple(llvm.get_process_triple())
        machine = target.create_target_machine(processor.name, processor.features, jit=True)
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(text), machine)
        engine.finalize_object()
    return engine
