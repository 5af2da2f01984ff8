"""Rearranging a claim about sums or expectations, so that its terms can cancel round by round."""

from itertools import product
from math import prod

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.graph import GRAPH
from exp4_exact.arithmetic.node import Node, ordered

MOST_PIECES = 256


def linear_parts(*roots: Node) -> list[Node]:
    """The largest subformulas that are a constant plus multiples of variables."""
    linear: set[Node] = set()
    used = list(roots)
    for node in ordered(roots, lambda node: node.is_constant):
        unknowns = [arg for arg in node.args if not arg.is_constant]
        # With c undefined, c (a + b) is 0 where a + b is 0, while c a + c b is undefined. So c must be defined.
        is_multiple = node.op == "mul" and any(arg.is_constant and arg.is_defined for arg in node.args)
        keeps_linear = is_multiple or node.op in ("variable", "add", "sub", "neg")
        if not node.is_constant and keeps_linear and linear.issuperset(unknowns):
            linear.add(node)
        else:
            used += unknowns
    return [node for node in dict.fromkeys(used) if node in linear]


def pieces(root: Node) -> list[Node]:
    """Formulas whose minimum is `root`: c − max(a, b) gives c − a and c − b."""
    if not root.is_defined:  # One piece might be false where another, and so the whole, is undefined.
        return [root]
    least: dict[Node, list[Node]] = {}
    greatest: dict[Node, list[Node]] = {}
    for node in ordered([root], lambda node: node.is_constant):
        least[node] = _split(node, "min", least, greatest)
        greatest[node] = _split(node, "max", greatest, least)
    return least[root]


def _split(node: Node, extreme: str, same: dict[Node, list[Node]], opposite: dict[Node, list[Node]]) -> list[Node]:
    if node.is_constant or not node.args:
        return [node]
    first, last = node.args[0], node.args[-1]
    constant_signs = [arg.sign for arg in node.args if arg.is_constant]
    if node.op == extreme:
        return same[first] + same[last]
    if node.op == "add" or (node.op == "mul" and constant_signs == [signs.POSITIVE]):
        choices = [same[first], same[last]]
    elif node.op == "neg" or (node.op == "mul" and constant_signs == [signs.NEGATIVE]):
        choices = [opposite[arg] for arg in node.args]
    elif node.op == "sub":
        choices = [same[first], opposite[last]]
    else:
        return [node]
    if prod(map(len, choices)) > MOST_PIECES:
        return [node]
    return [GRAPH.operation(node)(*args) for args in product(*choices)]
