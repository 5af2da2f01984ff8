"""The one tracer.

A traced function is called on variables, and its result is kept as a *template*: a graph in those
variables. Later calls only evaluate the template, in whichever arithmetic their arguments have. What
is not a number, such as `r.A`, `int(r.t)` or `x.rational`, is a *query*: the function gets the
true answer, and is traced again for each other answer.

That is right only for a function with no memory. So it is traced twice, on two copies of the
variables: a number that it carries from one call to another is then of the wrong copy, and a counter
makes the templates differ. Memory of plain values, such as a running maximum of `r.A`, can show later
or never. So a function that changes its own variables, if only to keep a log, is watched: a copy of
it is called at every use, and must agree with the template, as must a copy that was never called.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.graph import GRAPH, variable
from exp4_exact.arithmetic.node import Node, ordered, variables
from exp4_exact.errors import FormulaError
from exp4_exact.formula.number import Number, Placeholder
from exp4_exact.formula.number_or_vector import as_numbers, nodes_of
from exp4_exact.formula.vector import Matrix, Vector
from exp4_exact.tracing.placeholders import Address, CachingVector, Proxy, Readable
from exp4_exact.tracing.snapshot import Snapshot
from exp4_exact.user_code import LocatedError, blamed_on_user, place_of

NO_MEMORY = (
    "a function of the round must depend on that round alone, and this one depends on its earlier calls; "
    "keep a running value along a path with path.fold, and a learner's own with memory= and remember="
)

Query = Address | Node  # An attribute that is no number, or a formula whose `.rational` was asked for.


class Copy(NamedTuple):
    """Which variables a call has. `depth` counts the traced calls that are open around it."""

    depth: int
    number: int


@dataclass(frozen=True)
class Argument(Placeholder):
    copy: Copy
    address: Address

    def rational(self, node: Node) -> Fraction | None:
        depth = max(each.label.copy.depth for each in variables(node) if isinstance(each.label, Argument))
        calls = _open_calls.get()[: depth + 1]
        if len(calls) <= depth:
            raise FormulaError(NO_MEMORY)
        (query,) = calls[-1].tracer.in_first_copy([node], calls)
        answer: Fraction | None = calls[-1].ask(query)
        return answer


@dataclass
class Call:
    """One call of a function that is being traced."""

    tracer: Tracer
    copy: Copy
    arguments: tuple[Any, ...]
    answers: dict[Query, Any] = field(default_factory=dict)

    def ask(self, query: Query) -> Any:
        return self.answers.setdefault(query, _answer(query, self.arguments, self.copy.depth))

    def stand_in(self, address: Address, value: Any) -> Any:
        if isinstance(value, Number | Vector | Matrix):
            return self.tracer.placeholder(self.copy, address, value)
        if isinstance(value, Readable):
            return Proxy(self, address, value)
        answer = self.ask(address)
        if _is_tuple_of_readables(value):
            return tuple(Proxy(self, (*address, index), each) for index, each in enumerate(value))
        return answer


_open_calls: ContextVar[tuple[Call, ...]] = ContextVar("open_calls", default=())


@dataclass(frozen=True)
class Template:
    """`shape` is None for a number, a length for a vector, and for a dict each key with its value's shape."""

    shape: Any
    nodes: tuple[Node, ...]

    @cached_property
    def parts(self) -> list[Node]:
        return list(ordered(self.nodes, lambda node: node.is_constant))


@dataclass
class Branching:
    """The next query that a function makes, and what follows each answer that has been seen."""

    query: Query
    by_answer: dict[Hashable, Branching | Template] = field(default_factory=dict)


class Tracer:
    """Keeps what the traces of related functions share. All of them must be about one shape (n, k, M)."""

    def __init__(self) -> None:
        self.answers: set[tuple[Query, Hashable]] = set()  # Every question that was asked, with each of its answers.
        self._placeholders: dict[tuple[Copy, Address, int], Any] = {}
        self._renamed: dict[tuple[Copy, ...], dict[Node, Node]] = defaultdict(dict)
        self._values: WeakKeyDictionary[Readable, dict[int, dict[Node, Any]]] = WeakKeyDictionary()
        self._values_at_proxies: dict[Hashable, dict[int, dict[Node, Any]]] = {}

    def traced(self, function: Callable[..., Any], read_result: Callable[[Any], Any] = lambda result: result) -> Traced:
        """`read_result` must give a number, a vector or list of them, or a dict of those."""
        return Traced(self, function, read_result)

    def keep_values_of(self, subject: Readable) -> None:
        """Promise that a subject is in graphs and will not change, so that its formulas can share their work."""
        self._values[subject] = defaultdict(dict)

    def values_at(self, arguments: Sequence[Any], depth: int) -> dict[Node, Any] | None:
        subject, *others = arguments
        if not isinstance(subject, Readable) or not all(isinstance(each, int) for each in others):
            return None
        if isinstance(subject, Proxy) and isinstance(call := subject._lender, Call):
            return self._values_at_proxies.setdefault((call.copy, subject._address), defaultdict(dict))[depth]
        return self._values[subject][depth] if subject in self._values else None

    def placeholder(self, copy: Copy, address: Address, value: Any) -> Any:
        if isinstance(value, Number):
            return Number(GRAPH, variable(Argument(copy, address), signs.ANYTHING))
        if (key := (copy, address, len(value))) not in self._placeholders:
            entries = [self.placeholder(copy, (*address, index), each) for index, each in enumerate(value)]
            self._placeholders[key] = Matrix(entries) if isinstance(value, Matrix) else CachingVector(entries)
        return self._placeholders[key]

    def in_first_copy(self, nodes: Sequence[Node], calls: Sequence[Call]) -> tuple[Node, ...]:
        """The formulas with the innermost call's variables renamed. Those of a call that is over are refused."""
        copies = tuple(call.copy for call in calls)
        known = self._renamed[copies]
        for node in ordered(nodes, lambda node: node.is_constant or node in known):
            if node in known:
                continue
            if node.args and not node.is_constant:
                known[node] = GRAPH.operation(node)(*[known[arg] for arg in node.args])
            elif not isinstance(label := node.label, Argument) or label.copy in copies[:-1]:
                known[node] = node
            elif label.copy == copies[-1]:
                known[node] = variable(Argument(Copy(label.copy.depth, 0), label.address), node.sign)
            else:
                raise FormulaError(NO_MEMORY)
        return tuple([known[node] for node in nodes])


class Traced:
    """Called like the function itself."""

    def __init__(self, tracer: Tracer, function: Callable[..., Any], read_result: Callable[[Any], Any]):
        self._tracer, self.__wrapped__, self._read_result = tracer, function, read_result
        self._uncalled = Snapshot(function)
        self._watched: Callable[..., Any] | None = None
        self._by_depth: dict[Hashable, Branching | Template] = {}

    def __call__(self, *arguments: Any) -> Any:
        depth = len(_open_calls.get())
        found = self._by_depth.get(depth)
        while isinstance(found, Branching):
            found = found.by_answer.get(_answer(found.query, arguments, depth))
        template = found or self._learnt(arguments, depth)
        if self._watched:
            for twin in (self._watched, Snapshot(self._uncalled.function).function):
                if self._trace(twin, arguments, Copy(depth, 1))[0] != template:
                    raise self._has_memory
        if (known := self._tracer.values_at(arguments, depth)) is None:
            return _shaped(template.shape, _evaluated(template.nodes, template.parts, arguments, depth, {}))
        new = [node for node in ordered(template.nodes, lambda n: n.is_constant or n in known) if node not in known]
        return _shaped(template.shape, _evaluated(template.nodes, new, arguments, depth, known))

    def may_read(self, name: str) -> bool:
        """False only if it has been traced, makes no queries, and has nothing of that name in its formulas."""
        templates = [each for each in self._by_depth.values() if isinstance(each, Template)]
        if len(templates) < max(len(self._by_depth), 1):
            return True
        labels = [node.label for each in templates for node in each.parts]
        return any(isinstance(label, Argument) and name in label.address for label in labels)

    def _learnt(self, arguments: tuple[Any, ...], depth: int) -> Template:
        template, answers = self._trace(self.__wrapped__, arguments, Copy(depth, 0))
        if self._trace(self.__wrapped__, arguments, Copy(depth, 1)) != (template, answers):
            raise self._has_memory
        if not self._watched and (now := Snapshot(self.__wrapped__)) != self._uncalled:
            self._watched = now.function
        self._tracer.answers.update(answers)
        choices, key = self._by_depth, depth
        for query, answer in answers:
            branching = choices.setdefault(key, Branching(query))
            if not isinstance(branching, Branching) or branching.query != query:
                raise self._has_memory
            choices, key = branching.by_answer, answer
        if choices.setdefault(key, template) is not template:
            raise self._has_memory
        return template

    @property
    def _has_memory(self) -> LocatedError:
        return LocatedError(f"{place_of(self.__wrapped__)}: {NO_MEMORY}")

    def _trace(
        self, function: Callable[..., Any], arguments: tuple[Any, ...], copy: Copy
    ) -> tuple[Template, list[Any]]:
        call = Call(self._tracer, copy, arguments)
        token = _open_calls.set(calls := (*_open_calls.get(), call))
        try:
            with blamed_on_user(place_of(self.__wrapped__)):
                given = [call.stand_in((position,), each) for position, each in enumerate(arguments)]
                shape, nodes = _flattened(self._read_result(function(*given)))
                return Template(shape, self._tracer.in_first_copy(nodes, calls)), list(call.answers.items())
        finally:
            _open_calls.reset(token)


def of_this_call(node: Node) -> Number:
    """A number for the function that is being traced, which it may use in this call only."""
    calls = _open_calls.get()
    if node.is_constant or not calls:
        return Number(GRAPH, node)
    return Number(GRAPH, variable(Argument(calls[-1].copy, (node,)), signs.ANYTHING))


def _fetched(address: Address, arguments: tuple[Any, ...]) -> Any:
    if isinstance(address[0], Node):
        return Number(GRAPH, address[0])
    value: Any = arguments
    for key in address:
        value = getattr(value, key) if isinstance(key, str) else value[key]
    return value


def _answer(query: Query, arguments: tuple[Any, ...], depth: int) -> Any:
    if isinstance(query, Node):
        return next(_evaluated([query], Template(None, (query,)).parts, arguments, depth, {})).rational
    value = _fetched(query, arguments)
    return len(value) if _is_tuple_of_readables(value) else value


def _is_tuple_of_readables(value: Any) -> bool:
    return isinstance(value, tuple) and bool(value) and isinstance(value[0], Readable)


def _evaluated(
    nodes: Sequence[Node], parts: Sequence[Node], arguments: tuple[Any, ...], depth: int, known: dict[Node, Any]
) -> Iterator[Number]:
    """`parts` are those of the nodes' parts that are not yet `known`, in order."""
    own = [node for node in parts if isinstance(node.label, Argument) and node.label.copy.depth == depth]
    given = {node: _fetched(node.label.address, arguments) for node in own}
    arithmetic = next((each.arithmetic for each in given.values() if each.arithmetic is not GRAPH), GRAPH)
    for node in parts:
        if node.args and not node.is_constant:
            known[node] = arithmetic.operation(node)(*[known[arg] for arg in node.args])
        else:
            known[node] = given[node].value_in(arithmetic) if node in given else arithmetic.constant(node)
    return (Number(arithmetic, known[node]) for node in nodes)


def _flattened(result: Any) -> tuple[Any, tuple[Node, ...]]:
    if isinstance(result, Mapping):
        parts = {key: _flattened(value) for key, value in result.items()}
        shape = tuple((key, part[0]) for key, part in parts.items())
        return shape, tuple(node for _, nodes in parts.values() for node in nodes)
    numbers = as_numbers(result)
    return len(numbers) if isinstance(numbers, Vector) else None, nodes_of(numbers)


def _shaped(shape: Any, numbers: Iterator[Number]) -> Any:
    if isinstance(shape, tuple):
        return {key: _shaped(part, numbers) for key, part in shape}
    return next(numbers) if shape is None else Vector([next(numbers) for _ in range(shape)])
