"""The arithmetic that computes nothing and records everything: its values are graph nodes.

Equal formulas become one node, constants are folded, and every node knows its possible signs.
"""

import copyreg
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import Any
from weakref import WeakValueDictionary

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Enclosure, sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.node import Arithmetic, Node, ordered, suits_squaring
from exp4_exact.arithmetic.operations import OPERATIONS
from exp4_exact.arithmetic.signs import Sign
from exp4_exact.errors import Disagreement

ROUGH = Exact(128)

_nodes: WeakValueDictionary[Hashable, Node] = WeakValueDictionary()
_EXACT_ON_FRACTIONS = ("add", "sub", "mul")


def literal(value: Fraction | int) -> Node:
    key = value.as_integer_ratio()
    if (node := _nodes.get(key)) is None:
        if type(value) is not Fraction or type(key[0]) is not int or type(key[1]) is not int:
            value = Fraction(*map(int, key))  # A Fraction can be made of NumPy's integers, which overflow.
        node = _nodes[key] = Node("literal", (), sign_of(value), value, value)
    return node


def variable(name: Hashable, sign: Sign = signs.REAL) -> Node:
    key = ("variable", name, sign)
    if (node := _nodes.get(key)) is None:
        node = _nodes[key] = Node("variable", (), sign, None, name)
    return node


def _operation(op: str, *args: Node, proved: Sign | None = None) -> Node:
    is_on_fractions = op in _EXACT_ON_FRACTIONS and args[0].op == args[1].op == "literal"
    if is_on_fractions and not isinstance(value := getattr(ROUGH, op)(args[0].label, args[1].label), Enclosure):
        return literal(value)
    key = (op, args, proved)
    if (node := _nodes.get(key)) is not None:
        return node
    sign = OPERATIONS[op].sign(*[arg.sign for arg in args])
    node = Node(op, args, sign if proved is None else sign & proved, None, proved)
    if not node.sign:
        raise Disagreement("a formula was proved to have a sign that its parts rule out")
    if args[0].rough is not None and all(arg.rough is not None for arg in args):
        rough = ROUGH.operation(node)(*[arg.rough for arg in args])
        if not isinstance(rough, Enclosure):
            return literal(rough)
        node.rough, node.sign, node.is_constant = rough, rough.sign, True
    _nodes[key] = node
    return node


ZERO, ONE = literal(0), literal(1)


class Graph(Arithmetic[Node]):
    def constant(self, node: Node) -> Node:
        return node

    def add(self, a: Node, b: Node) -> Node:
        if a is ZERO or b is ZERO:
            return b if a is ZERO else a
        return _operation("add", a, b)

    def sub(self, a: Node, b: Node) -> Node:
        if b is ZERO:
            return a
        if a is b and a.is_defined:
            return ZERO
        if a.op == "sub" and a.args[0] is b and b.is_defined:  # (b − c) − b
            return self.neg(a.args[1])
        if b.op == "sub" and b.args[0] is a and a.is_defined:  # a − (a − c)
            return b.args[1]
        return _operation("sub", a, b)

    def neg(self, a: Node) -> Node:
        return a.args[0] if a.op == "neg" else _operation("neg", a)

    def mul(self, a: Node, b: Node) -> Node:
        if a is ZERO or b is ONE:
            return a
        if b is ZERO or a is ONE:
            return b
        return self.square(a) if a is b else _operation("mul", a, b)

    def reciprocal(self, a: Node) -> Node:
        return _operation("reciprocal", a)

    def square(self, a: Node) -> Node:
        return _operation("square", a)

    def exp(self, a: Node) -> Node:
        return _operation("exp", a)

    def log(self, a: Node) -> Node:
        return a.args[0] if a.op == "exp" else _operation("log", a)

    def sqrt(self, a: Node) -> Node:
        return _operation("sqrt", a)

    def pow(self, a: Node, b: Node) -> Node:
        if (exponent := b.rational) is not None and suits_squaring(exponent):
            return self.by_squaring(a, exponent)
        if b is ZERO and a.is_defined:
            return ONE
        # Zero times an undefined exponent would be zero, and so hide it.
        if a.sign == signs.POSITIVE and b.is_defined:
            return self.exp(self.mul(self.log(a), b))
        return _operation("pow", a, b)

    def where(self, condition: Node, a: Node, b: Node) -> Node:
        if condition.sign == signs.POSITIVE or (a is b and condition.is_defined):
            return a
        return b if signs.implies(condition.sign, signs.NONPOSITIVE) else _operation("where", condition, a, b)

    def defined(self, a: Node) -> Node:
        return ONE if a.is_defined else ZERO if a.sign == signs.UNDEFINED else _operation("defined", a)

    def min(self, a: Node, b: Node) -> Node:
        return a if _at_most(a, b) else b if _at_most(b, a) else _operation("min", a, b)

    def max(self, a: Node, b: Node) -> Node:
        return b if _at_most(a, b) else a if _at_most(b, a) else _operation("max", a, b)

    def narrow(self, a: Node, sign: Sign) -> Node:
        return a if signs.implies(a.sign, sign) else _operation("narrow", a, proved=sign)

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
    return partial(_operation, proved=node.label), (node.op, *node.args)


copyreg.pickle(Node, _rebuilding)
