"""The logarithms of weights, taken factor by factor, so that their form shows and small weights do not underflow."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from operator import and_

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.graph import GRAPH, all_substituted
from exp4_exact.arithmetic.node import Node, ordered


def log_terms(weights: Sequence[Node], *, up_to_scale: bool) -> list[list[Node]]:
    """For each weight, terms that sum to its logarithm. `up_to_scale` leaves out those that all weights share."""
    inner = [node for node in ordered(weights, lambda node: node.is_constant) if node.op == "log"]
    weights = all_substituted(weights, {node: GRAPH.sum(_terms(node.args[0])) for node in inner})
    counts = [Counter(_terms(weight)) for weight in weights]
    shared = reduce(and_, counts) if up_to_scale else Counter[Node]()
    return [list((count - shared).elements()) for count in counts]


def remainders(weights: Sequence[Node], own_terms: Sequence[Node]) -> list[Node] | None:
    """What each weight's logarithm has besides its own term, up to scale. None if one lacks that term."""
    found = []
    for terms, own in zip(log_terms(weights, up_to_scale=True), own_terms, strict=True):
        if own not in terms:
            return None
        terms.remove(own)
        found.append(GRAPH.sum(terms))
    return found


def _terms(node: Node) -> list[Node]:
    if node.op == "mul" and not node.is_constant and any(arg.sign == signs.POSITIVE for arg in node.args):
        return [term for factor in node.args for term in _terms(factor)]
    return [GRAPH.log(node)]
