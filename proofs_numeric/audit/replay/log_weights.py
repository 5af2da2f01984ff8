"""The logarithms of weights, taken factor by factor, so that their form shows and small weights do not underflow."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from operator import and_

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.graph import GRAPH, ONE, all_substituted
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


def with_normaliser_outside(weights: Sequence[Node], Q: Sequence[Node]) -> list[Node]:
    """The same weights, with the 1/Σw that is in each Q moved out of their sums: a/Σw + b becomes (a + b Σw)/Σw.

    It is then a factor that they share. Inside, its error would count once for each weight, and not cancel.
    """
    shared = [node for node in Q[0].args if node.op == "reciprocal" and all(node in each.args for each in Q)]
    if not shared:
        return list(weights)
    normaliser, total = shared[0], shared[0].args[0]
    found = {normaliser: (ONE, 1)}  # Each node, as another node times a power of the normaliser.

    def whole(node: Node) -> Node:
        rest, power = found[node]
        return GRAPH.product([rest, *[normaliser] * power])

    for node in ordered(weights, lambda node: node.is_constant or node is normaliser):
        if node.is_constant or not node.args or node is normaliser:
            found.setdefault(node, (node, 0))
            continue
        operation, parts = GRAPH.operation(node), [found[arg] for arg in node.args]
        if node.op == "mul":
            found[node] = operation(*(rest for rest, _ in parts)), sum(power for _, power in parts)
        elif node.op in ("add", "sub", "min", "max"):
            most = max(power for _, power in parts)
            found[node] = operation(*(GRAPH.product([rest, *[total] * (most - power)]) for rest, power in parts)), most
        else:
            found[node] = operation(*map(whole, node.args)), 0
    return [whole(weight) for weight in weights]


def _terms(node: Node) -> list[Node]:
    if node.op == "mul" and not node.is_constant and any(arg.sign == signs.POSITIVE for arg in node.args):
        return [term for factor in node.args for term in _terms(factor)]
    return [GRAPH.log(node)]
