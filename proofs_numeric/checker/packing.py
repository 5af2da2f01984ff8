"""Levels as bytes, for tasks that go to other processes."""

import io
import pickle
from collections.abc import Iterable
from typing import Any

from exp4_exact.arithmetic.graph import variable
from exp4_exact.arithmetic.node import Node, ordered
from proofs_numeric.checker.transition import Level


class _WithoutNames(pickle.Pickler):
    """A variable's name can hold whole formulas. A worker needs only to tell one variable from another."""

    def reducer_override(self, value: Any) -> Any:
        is_variable = isinstance(value, Node) and value.op == "variable"
        return (variable, (id(value), value.sign)) if is_variable else NotImplemented


def packed(contents: object, levels: Iterable[Level]) -> bytes:
    """`levels` are all those that the contents have."""
    roots = [
        node for level in levels for node in (*level.weights, *level.outputs(), *(each.offset for each in level.probes))
    ]
    # With the nodes listed from the leaves up, pickle never recurses into a formula, however deep.
    _WithoutNames(file := io.BytesIO()).dump((list(ordered(roots, lambda _: False)), contents))
    return file.getvalue()


def unpacked(data: bytes) -> Any:
    return pickle.loads(data)[1]
