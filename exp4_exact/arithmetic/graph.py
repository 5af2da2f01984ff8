"""The arithmetic that computes nothing and records everything: its values are graph nodes.

Equal formulas become one node, constants are folded, and every node knows its possible signs.
"""

import copyreg
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any
from weakref import WeakValueDictionary

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Enclosure, sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.node import Arithmetic, Node, ordered
from exp4_exact.arithmetic.signs import Sign

ROUGH = Exact(128)

_nodes: WeakValueDictionary[Hashable, Node] = WeakValueDictionary()


def literal(value: Fraction | int) -> Node:
    key = value.as_integer_ratio()
    if (node := _nodes.get(key)) is None:
        value = Fraction(value)
        node = _nodes[key] = Node("literal", (), sign_of(value), value, value)
    return node


def variable(name: Hashable, sign: Sign = signs.REAL) -> Node:
    key = ("variable", name, sign)
    if (node := _nodes.get(key)) is None:
        node = _nodes[key] = Node("variable", (), sign, None, name)
    return node


def _operation(op: str, sign: Sign, args: tuple[Node, ...], label: Any = None) -> Node:
    key = (op, args, label)
    if (node := _nodes.get(key)) is not None:
        return node
    node = Node(op, args, sign, None, label)
    if args[0].rough is not None and args[-1].rough is not None:
        rough = ROUGH.operation(node)(*[arg.rough for arg in args])
        if not isinstance(rough, Enclosure):
            return literal(rough)
        node.rough, node.sign = rough, rough.sign
    _nodes[key] = node
    return node


ZERO, ONE = literal(0), literal(1)


class Graph(Arithmetic[Node]):
    def constant(self, node: Node) -> Node:
        return node

    def add(self, a: Node, b: Node) -> Node:
        if a is ZERO or b is ZERO:
            return b if a is ZERO else a
        return _operation("add", signs.ADD[a.sign][b.sign], (a, b))

    def sub(self, a: Node, b: Node) -> Node:
        if b is ZERO:
            return a
        if a is b and a.is_defined:
            return ZERO
        if a.op == "sub" and a.args[0] is b and b.is_defined:  # (b − c) − b
            return self.neg(a.args[1])
        if b.op == "sub" and b.args[0] is a and a.is_defined:  # a − (a − c)
            return b.args[1]
        return _operation("sub", signs.SUB[a.sign][b.sign], (a, b))

    def neg(self, a: Node) -> Node:
        return a.args[0] if a.op == "neg" else _operation("neg", signs.NEG[a.sign], (a,))

    def mul(self, a: Node, b: Node) -> Node:
        if a is ZERO or b is ONE:
            return a
        if b is ZERO or a is ONE:
            return b
        return self.square(a) if a is b else _operation("mul", signs.MUL[a.sign][b.sign], (a, b))

    def reciprocal(self, a: Node) -> Node:
        return _operation("reciprocal", signs.RECIPROCAL[a.sign], (a,))

    def square(self, a: Node) -> Node:
        return _operation("square", signs.SQUARE[a.sign], (a,))

    def exp(self, a: Node) -> Node:
        return _operation("exp", signs.EXP[a.sign], (a,))

    def log(self, a: Node) -> Node:
        return a.args[0] if a.op == "exp" else _operation("log", signs.LOG[a.sign], (a,))

    def sqrt(self, a: Node) -> Node:
        return _operation("sqrt", signs.SQRT[a.sign], (a,))

    def min(self, a: Node, b: Node) -> Node:
        return a if _at_most(a, b) else b if _at_most(b, a) else _operation("min", signs.MIN[a.sign][b.sign], (a, b))

    def max(self, a: Node, b: Node) -> Node:
        return b if _at_most(a, b) else a if _at_most(b, a) else _operation("max", signs.MAX[a.sign][b.sign], (a, b))

    def narrow(self, a: Node, sign: Sign) -> Node:
        return a if signs.implies(a.sign, sign) else _operation("narrow", a.sign & sign, (a,), sign)

    def sum(self, terms: Iterable[Node]) -> Node:
        return reduce(self.add, terms, ZERO)

    def product(self, factors: Iterable[Node]) -> Node:
        return reduce(self.mul, factors, ONE)

    def __reduce__(self) -> str:
        return "GRAPH"


GRAPH = Graph()


def substituted(root: Node, replacements: Mapping[Node, Node]) -> Node:
    return all_substituted([root], replacements)[0]


def all_substituted(roots: Sequence[Node], replacements: Mapping[Node, Node]) -> list[Node]:
    known = dict(replacements)
    for node in ordered(roots, lambda node: node in replacements or node.is_constant):
        if node not in known:
            keep = node.is_constant or not node.args
            known[node] = node if keep else GRAPH.operation(node)(*[known[arg] for arg in node.args])
    return [known[root] for root in roots]


def _at_most(a: Node, b: Node) -> bool:
    return a is b or (a.rough is not None and b.rough is not None and ROUGH.at_most(a.rough, b.rough))


def _rebuilding(node: Node) -> tuple[Any, ...]:
    """A node that arrives in another process joins the nodes there, so equal stays identical."""
    if node.op == "literal":
        return literal, (node.label,)
    if node.op == "variable":
        return variable, (node.label, node.sign)
    return _operation, (node.op, node.sign, node.args, node.label)


copyreg.pickle(Node, _rebuilding)
