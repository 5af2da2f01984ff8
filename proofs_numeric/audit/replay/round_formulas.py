"""A `Rule`'s round, traced once and then evaluated on bounds for many rounds at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.batch import Batch, Batched
from exp4_exact.arithmetic.graph import GRAPH, variable
from exp4_exact.arithmetic.node import variables
from exp4_exact.arithmetic.program import Program
from exp4_exact.errors import FormulaError
from exp4_exact.formula.number import Number, Scalar
from exp4_exact.formula.vector import Matrix, Vector
from exp4_exact.round import Round, Rule, Setting
from proofs_numeric.audit.logs.round_block import Array, Bounds

EXP_ROUNDINGS = 8


def unknown(name: str, *index: int, sign: signs.Sign = signs.NONNEGATIVE) -> Number:
    """Stands for `values[name][:, *index]` when a formula is evaluated."""
    return Number(GRAPH, variable((name, *index), sign))


T, ETA = unknown("t", sign=signs.POSITIVE), unknown("eta", sign=signs.POSITIVE)


class FullRange(Batched):
    """Trusts NumPy's exp, as the audited code does, and so follows a weight down to 1e-300."""

    def exp(self, a: Batch) -> Batch:
        a = self.settle(a)
        return self._rounded(lambda x, _: np.exp(x), a.lo, None, a.hi, None, signs.EXP[a.sign], EXP_ROUNDINGS)


class BoundsFormula:
    def __init__(self, outputs: Iterable[Number]):
        nodes = [output.node for output in outputs]
        self._arithmetic, self._inputs = FullRange(), variables(*nodes)
        self._program = Program(self._inputs, nodes, self._arithmetic)
        self.uses = {node.label[0] for node in self._inputs}

    def __call__(self, values: Mapping[str, Bounds], rounds: Array | slice = slice(None)) -> Bounds:
        chosen = {name: values[name][..., rounds] for name in self.uses | {"t"}}
        ends = [(chosen[node.label[0]][:, *node.label[1:]], node.sign) for node in self._inputs]
        outputs = self._program([Batch(lo, hi, sign) for (lo, hi), sign in ends])
        bounds = np.empty((2, len(outputs), chosen["t"].shape[-1]))
        for index, output in enumerate(map(self._arithmetic.settle, outputs)):
            bounds[0, index], bounds[1, index] = output.lo, output.hi
        return bounds


class IdentityAdvice(Matrix):
    """Exp3's advice, which costs nothing to multiply by."""

    def __init__(self, size: int):
        super().__init__([int(m == i) for i in range(size)] for m in range(size))

    def __matmul__(self, vector: Iterable[Scalar]) -> Vector:
        return Vector(vector)


class RoundFormulas:
    """`divisor` turns the logged propensity into the one that the update is given."""

    def __init__(self, rule: Rule, is_exp3: bool, divisor: Callable[[Number], Number] = lambda p: p):
        self.rule, self.is_exp3, self._divisor = rule, is_exp3, divisor
        self._rule = replace(rule, rate=lambda _: ETA)
        self._behind = Vector(unknown("behind", m, sign=signs.REAL) for m in range(rule.M))  # η (L_m − L_leader)
        self._losses: dict[int, BoundsFormula] = {}

    @cached_property
    def distribution(self) -> BoundsFormula:
        """P, then Q."""
        r = self._round(replace(self.rule, rate=lambda _: 1).weights(self._behind, T))
        return BoundsFormula([*r.P, *r.Q])

    @cached_property
    def floor(self) -> BoundsFormula:
        """What P is where no expert votes."""
        return BoundsFormula(self._round(Vector([0] * self.rule.M)).P)

    def losses(self, action: int) -> BoundsFormula:
        """L̃, after `action`."""
        if action not in self._losses:
            propensity = self._divisor(unknown("propensity", sign=signs.POSITIVE))
            step = self._rule.update(self._before, action, unknown("reward"), propensity=propensity)
            self._losses[action] = BoundsFormula(step.L_tilde)
        return self._losses[action]

    def decay(self, t: Array) -> Array:
        """η_t / η_1."""
        if not self.rule.is_schedule:
            return np.ones(len(t))
        t = np.append(1, t)
        if self._rate is None:
            rates = np.array([float(Setting(self.rule, int(each)).eta.node.rough or 0) for each in t])
        else:
            rates = self._rate({"t": np.stack([t, t]).astype(float)}).mean(0)[0]
        decay: Array = rates[1:] / rates[0]
        return decay

    @cached_property
    def _rate(self) -> BoundsFormula | None:
        try:
            return BoundsFormula([Setting(self.rule, T).eta])
        except FormulaError:  # The schedule uses t as an integer.
            return None

    @cached_property
    def _before(self) -> Round:
        """A round's first half, with whatever is known of its P and Q."""
        k, M = self.rule.k, self.rule.M
        r = self._round(Vector(unknown("known", k + m) for m in range(M)))
        r.P = Vector(unknown("known", i) for i in range(k))
        return r

    def _round(self, Q: Vector) -> Round:
        k, M = self.rule.k, self.rule.M
        advice = (
            IdentityAdvice(k) if self.is_exp3 else Matrix([unknown("advice", m, i) for i in range(k)] for m in range(M))
        )
        return self._rule.distribution(self._behind / ETA, advice, T, Q=Q)
