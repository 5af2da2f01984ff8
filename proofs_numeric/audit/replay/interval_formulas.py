"""Formulas in named unknowns, evaluated on bounds for many rounds at a time."""

from collections.abc import Iterable, Mapping

import numpy as np

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.batch import Batch, Batched
from exp4_exact.arithmetic.graph import GRAPH, variable
from exp4_exact.arithmetic.node import Node, variables
from exp4_exact.arithmetic.program import Program
from exp4_exact.formula.number import Number
from proofs_numeric.audit.logs.round_block import Array, Bounds

LIBRARY_ROUNDINGS = 8  # NumPy's exp and log are taken to be within so many.


def unknown(name: str, *index: int, sign: signs.Sign = signs.NONNEGATIVE) -> Number:
    """Stands for `values[name][:, *index]` when a formula is evaluated."""
    return Number(GRAPH, variable((name, *index), sign))


def names_in(*nodes: Node) -> set[str]:
    return {node.label[0] for node in variables(*nodes)}


class FullRange(Batched):
    """Trusts NumPy's exp, as the audited code does, and so follows a weight down to 1e-300."""

    def exp(self, a: Batch) -> Batch:
        a = self.settle(a)
        return self._rounded(lambda x, _: np.exp(x), a.lo, None, a.hi, None, signs.EXP[a.sign], LIBRARY_ROUNDINGS)

    def log(self, a: Batch) -> Batch:
        a = self.settle(a)
        lo, hi = np.log(np.maximum(a.lo, 0.0)), np.log(np.maximum(a.hi, np.finfo(float).tiny))
        return Batch(lo, hi, signs.LOG[a.sign], LIBRARY_ROUNDINGS)


class BoundsFormula:
    def __init__(self, outputs: Iterable[Node]):
        nodes = list(outputs)
        self._arithmetic, self._inputs = FullRange(), variables(*nodes)
        self._program = Program(self._inputs, nodes, self._arithmetic)
        self.uses, self.size = names_in(*nodes), len(nodes)

    def __call__(self, values: Mapping[str, Bounds], rounds: Array | slice = slice(None)) -> Bounds:
        chosen = {name: values[name][..., rounds] for name in self.uses | {"t"}}
        ends = [(chosen[node.label[0]][:, *node.label[1:]], node.sign) for node in self._inputs]
        outputs = self._program([Batch(lo, hi, sign) for (lo, hi), sign in ends])
        bounds = np.empty((2, len(outputs), chosen["t"].shape[-1]))
        for index, output in enumerate(map(self._arithmetic.settle, outputs)):
            bounds[0, index], bounds[1, index] = output.lo, output.hi
        return bounds
