"""Formulas with indices: ordinary graphs, in which each symbol and each sum is a variable with a telling name."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import count

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.graph import GRAPH, all_substituted, literal, variable
from exp4_exact.arithmetic.node import Node, variables
from exp4_exact.formula.number import Number, Placeholder
from proofs_numeric.prover.front.refusals import NO_VALUES, MemoryFound, refuse
from proofs_numeric.prover.kernel.language import ARITY, Term

LARGEST_TERM, DEEPEST_TERM = 50_000, 120


@dataclass(frozen=True, eq=False)
class Variable:
    """An index that stands for every path, round, expert or action. It is equal only to itself."""

    sort: str


Position = Variable | str  # A string is a fixed index, such as "m=0".


@dataclass(frozen=True)
class Indexed(Placeholder):
    """A symbol at its indices. With a `body`, it is a sum or the like, which binds the last of them."""

    word: str
    indices: tuple[Position, ...]
    body: Node | None = None
    known_value: int | None = None  # Of k and M, at a fixed shape.

    def rational(self, node: Node) -> Fraction | None:
        values = {each: getattr(each.label, "known_value", None) for each in variables(node)}
        if None in values.values():
            refuse(NO_VALUES)
        return all_substituted([node], {each: literal(value or 0) for each, value in values.items()})[0].rational


def symbol(word: str, *indices: Position, body: Number | None = None, known_value: int | None = None) -> Number:
    name = Indexed(word, indices, None if body is None else body.node, known_value)
    return Number(GRAPH, variable(name, signs.ANYTHING))


def term_of(value: Number, names: Mapping[Variable, str], *, is_closed: bool = True) -> Term:
    """Bound variables are named by their depth, so formulas that differ only in those give equal terms.

    In a closed formula, a variable with no name can only have come from another call of the user's function.
    """
    size = count()

    def name_of(index: Position, names: Mapping[Variable, str]) -> Position:
        if is_closed and isinstance(index, Variable) and index not in names:
            raise MemoryFound
        return names.get(index, index) if isinstance(index, Variable) else index

    def converted(node: Node, names: Mapping[Variable, str], depth: int) -> Term:
        if next(size) > LARGEST_TERM or depth > DEEPEST_TERM:
            refuse("the formula is too large for a proof; prove it in parts")
        if node.op == "literal":
            return "number", str(node.label)
        if node.op == "narrow":
            return converted(node.args[0], names, depth)
        if node.op in ARITY:
            return node.op, *[converted(argument, names, depth + 1) for argument in node.args]
        if not isinstance(label := node.label, Indexed):
            raise MemoryFound
        if label.body is None:
            return label.word, *[name_of(index, names) for index in label.indices]
        *at, bound = label.indices
        assert isinstance(bound, Variable)
        fresh = next(name for number in count() if (name := f"{bound.sort}{number}") not in names.values())
        body = converted(label.body, {**names, bound: fresh}, depth + 1)
        return label.word, *[name_of(index, names) for index in at], fresh, body

    return converted(value.node, names, 0)
