"""Proving that a formula is homogeneous: multiplying some unknowns by one c > 0 multiplies it by c^degree."""

from collections.abc import Collection, Iterable
from fractions import Fraction

from exp4_exact.arithmetic.node import Node, ordered
from exp4_exact.arithmetic.operations import OPERATIONS


def degrees(roots: Iterable[Node], scaled: Collection[Node]) -> dict[Node, Fraction]:
    """The degree in the `scaled` variables of each part of `roots` that visibly has one."""
    found: dict[Node, Fraction] = {}
    for node in ordered(roots, lambda node: node.is_constant):
        if node.is_constant or not node.args:
            found[node] = Fraction(node in scaled)
        elif all(arg in found for arg in node.args):
            degree = OPERATIONS[node.op].degree(*(found[arg] for arg in node.args))
            if degree is not None:
                found[node] = degree
    return found
