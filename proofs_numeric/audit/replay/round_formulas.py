"""A `Rule`'s round, traced on unknowns, and what its formulas prove about its form.

The replay keeps the learner's state as *coordinates*. The first M are the experts' *deficits*: minus the log of
each weight if the rule stores its weights, and otherwise the cumulative losses. The rest are whatever else of the
state is read. If each update only adds to the deficits, the rule is *additive*, and has a faster and sharper replay.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from exp4_exact import exp
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.batch import Batch
from exp4_exact.arithmetic.graph import GRAPH, ROUGH, ZERO
from exp4_exact.arithmetic.node import Node
from exp4_exact.errors import FormulaError
from exp4_exact.formula.number import Number, Scalar
from exp4_exact.formula.vector import Matrix, Vector
from exp4_exact.round import Rule
from exp4_exact.stages import Round, Setting
from exp4_exact.state import State
from proofs_numeric.audit.logs.round_block import Array, Bounds, LogShape
from proofs_numeric.audit.replay.interval_formulas import BoundsFormula, names_in, unknown
from proofs_numeric.audit.replay.log_weights import log_terms, remainders, with_normaliser_outside
from proofs_numeric.audit.replay.state_map import StateMap, StateMaps

T, ETA = unknown("t", sign=signs.POSITIVE), unknown("eta", sign=signs.POSITIVE)
STATE_NAMES = {"deficit", "other", "Q"}


class IdentityAdvice(Matrix):
    """Exp3's advice, which costs nothing to multiply by."""

    def __init__(self, size: int):
        super().__init__([int(m == i) for i in range(size)] for m in range(size))

    def __matmul__(self, vector: Iterable[Scalar]) -> Vector:
        return Vector(vector)


class RoundFormulas:
    """`divisor` turns the logged propensity into the one that the update is given.

    With `is_late`, an update may come after other updates, so it reads the P of its draw from the log alone.
    """

    def __init__(self, rule: Rule, shape: LogShape, is_late: bool, divisor: Callable[[Number], Number] = lambda p: p):
        self.rule, self.shape, self.is_late, self._divisor = rule, shape, is_late, divisor
        k, M, first = rule.k, rule.M, rule.first_state
        advice = ([unknown("advice", m, i) for i in range(k)] for m in range(M))
        self._advice = IdentityAdvice(k) if shape.is_exp3 else Matrix(advice)
        self._deficits = Vector(unknown("deficit", m, sign=signs.REAL) for m in range(M))
        self._others = others = [unknown("other", j, sign=signs.REAL) for j in range(len(first.numbers()) - M)]
        ordered = (
            [*others[:M], *exp(-self._deficits), *others[M:]] if rule.stores_weights else [*self._deficits, *others]
        )
        self._state = first.with_numbers(ordered)
        self._Q = Vector(unknown("Q", m, sign=signs.POSITIVE) for m in range(M))
        self._steps: dict[int, BoundsFormula | None] = {}
        self._updates: dict[int, tuple[BoundsFormula, StateMap]] = {}
        self._rule = rule.traced
        self._rate, self._gamma = self._formula_of(lambda r: r.eta), rule.gamma and self._formula_of(lambda r: r.gamma)
        # A schedule that is a function of t alone is evaluated apart, which lets η be fitted, and t be an integer.
        self.has_own_rate = self._rate is not None and bool(self._rate.uses - {"t"})
        if not self.has_own_rate:
            self._rule = replace(self._rule, rate=lambda _: ETA)
        if rule.gamma and not self._gamma:
            self._rule = replace(self._rule, gamma=lambda _: unknown("scheduled gamma"))

    def trace(self) -> None:
        """Trace every part now, so that any mistake in one is raised here."""
        if not self.is_additive:
            self.update(0)
        _ = self.distribution

    def with_parts(self, rule: Rule | None = None, divisor: Callable[[Number], Number] = lambda p: p) -> RoundFormulas:
        return RoundFormulas(rule or self.rule, self.shape, self.is_late, divisor)

    def schedules(self, t: Array) -> dict[str, Array]:
        """η_t / η_1 as "decay", and γ_t if it takes t as an integer."""
        if self.has_own_rate or not self.rule.is_schedule:
            rates = np.ones(len(t) + 1)
        elif self._rate:
            rates = self._rate({"t": np.array([[1, *t]] * 2, float)}).mean(0)[0]
        else:
            rates = self._tabulated(lambda r: r.eta, np.append(1, t))
        found = {"decay": rates[1:] / rates[0]}
        if self.rule.gamma and not self._gamma:
            found["scheduled gamma"] = self._tabulated(lambda r: r.gamma, t)
        return found

    @cached_property
    def first_coordinates(self) -> Bounds:
        batches = [Batch.of(ROUGH.constant(node)) for node in self._coordinates(self.rule.first_state)]
        return np.array([[batch.lo for batch in batches], [batch.hi for batch in batches]])

    @cached_property
    def is_additive(self) -> bool:
        rule = self.rule
        if rule.memory or self.has_own_rate or not rule.ignores_scale:
            return False
        if names_in(*(entry.node for entry in self._round(self._Q).P)) & {"deficit", "other"}:
            return False
        if rule.stores_weights and (self.log_prior is None or self.log_prior.any()):
            return False
        return all(self.step(action) for action in self._actions_unlike)

    @property
    def ignores_shift(self) -> bool:
        """Whether it stores weights whose scale changes nothing, so that one number may be added to all deficits."""
        return self.rule.stores_weights and self.rule.ignores_scale

    @property
    def shows_votes(self) -> bool:
        """Whether P is the vote, or is declared to be the vote mixed with a uniform floor that is known."""
        variant = self.rule.variant
        return ("mixing" not in variant.departs or variant.mixes_uniformly) and not self.floor.uses & STATE_NAMES

    @property
    def treats_actions_alike(self) -> bool:
        """Whether renumbering the actions, in the advice and in P, changes no update. Exp3's advice is not an input."""
        return len(self._actions_unlike) == 1 and not self.shape.is_exp3

    @cached_property
    def log_prior(self) -> Array | None:
        """The c_m for which Q_m ∝ exp(c_m − deficit_m) at a rate of 1, if there are such."""
        weights = exp(-self._deficits)
        Q = self._rule.variant.normalise(weights if self.rule.stores_weights else self.rule.prior_weights * weights)
        found = remainders([entry.node for entry in Q], [entry.node for entry in -self._deficits])
        if found is None or not all(node.is_constant and node.is_defined for node in found):
            return None
        logs = np.array([float(ROUGH.enclose(ROUGH.constant(node))) for node in found])
        return np.asarray(logs - logs.max())

    @cached_property
    def distribution(self) -> BoundsFormula:
        """P, then Q. An additive rule's deficits are given times η_t."""
        rule = replace(self._rule, rate=lambda _: 1) if self.is_additive else self._rule
        r = self._round(rule.weights(self._state, T, self._advice))
        return BoundsFormula(entry.node for entry in (*r.P, *r.Q))

    @cached_property
    def floor(self) -> BoundsFormula:
        """What P is where no expert votes."""
        return BoundsFormula(entry.node for entry in self._round(Vector([0] * self.rule.M)).P)

    def step(self, action: int) -> BoundsFormula | None:
        """What an update adds to each discounted deficit, in terms of the round's Q and P. None if it does not add."""
        if action not in self._steps:
            Q, after = self._Q, self._next_state(self._known_round, action)
            if after.weights is None:
                kept = (1 if self.rule.discount is None else self.rule.discount) * self._deficits
                steps = [_added(node.node, old.node) for node, old in zip(after.losses, kept, strict=True)]
                forbidden = STATE_NAMES if self.is_late else STATE_NAMES - {"Q"}
            else:
                logs = remainders([entry.node for entry in after.weights], [GRAPH.log(entry.node) for entry in Q])
                steps, forbidden = [GRAPH.neg(node) for node in logs or [self._deficits[0].node]], STATE_NAMES
            self._steps[action] = None if names_in(*steps) & forbidden else BoundsFormula(steps)
        return self._steps[action]

    def update(self, action: int) -> tuple[BoundsFormula, StateMap]:
        """The next coordinates, for any rule."""
        if action not in self._updates:
            after = self._coordinates(self._next_state(self._before, action), up_to_scale=self.rule.ignores_scale)
            self._updates[action] = self._maps.split(after)
        return self._updates[action]

    def named(self, coordinates: Bounds) -> dict[str, Bounds]:
        """Bounds on the coordinates, as the values of the unknowns that stand for them."""
        M = self.rule.M
        if coordinates.shape[1] == M:
            return {"deficit": coordinates}
        others = np.zeros((2, len(self._others), coordinates.shape[-1]))
        others[:, self._others_kept] = coordinates[:, M:]
        return {"deficit": coordinates[:, :M], "other": others}

    @cached_property
    def _maps(self) -> StateMaps:
        return StateMaps([entry.node for entry in (*self._deficits, *(self._others[j] for j in self._others_kept))])

    @cached_property
    def _others_kept(self) -> list[int]:
        """Which of the numbers in the state, besides the deficits, are coordinates."""
        count, M = len(self._state.numbers()) - self.rule.M, self.rule.M
        return list(range(M if self.rule.stores_weights and not self._reads_losses else 0, count))

    @property
    def _actions_unlike(self) -> range:
        """Actions that stand for all. The book's own parts treat every action alike."""
        return range(self.rule.k if self.rule.variant.departs or self.rule.remember else 1)

    @cached_property
    def _reads_losses(self) -> bool:
        """Whether a part reads the cumulative losses themselves, and not only the weights."""
        losses = Vector(unknown("losses", m, sign=signs.REAL) for m in range(self.rule.M))
        r = self._rule.distribution(replace(self._state, losses=losses), self._advice, T, Q=self._Q)
        read = [*r.P]
        for action in self._actions_unlike:
            step = self._rule.update(r, action, unknown("reward"))
            read += [*step.L_tilde, *self._rule.next_state(step).numbers()[self.rule.M :]]
        return "losses" in names_in(*(entry.node for entry in read))

    @cached_property
    def _known_round(self) -> Round:
        return self._round(self._Q, known_P=True)

    @cached_property
    def _before(self) -> Round:
        Q = self._rule.weights(self._state, T, self._advice)
        return self._round(Q, known_P=self.is_late or self.shape.has_all_of_P)

    def _round(self, Q: Vector, *, known_P: bool = False) -> Round:
        r = self._rule.distribution(self._state, self._advice, T, Q=Q)
        if known_P:
            r.P = Vector(unknown("P", i) for i in range(self.rule.k))
        return r

    def _next_state(self, before: Round, action: int) -> State:
        propensity = self._divisor(unknown("propensity", sign=signs.POSITIVE))
        return self._rule.next_state(self._rule.update(before, action, unknown("reward"), propensity=propensity))

    def _coordinates(self, state: State, *, up_to_scale: bool = False) -> list[Node]:
        M, nodes = self.rule.M, [entry.node for entry in state.numbers()]
        if state.weights is None:
            return nodes
        if up_to_scale:
            nodes[M : 2 * M] = with_normaliser_outside(nodes[M : 2 * M], [entry.node for entry in self._before.Q])
        deficits = [GRAPH.neg(GRAPH.sum(terms)) for terms in log_terms(nodes[M : 2 * M], up_to_scale=up_to_scale)]
        others = nodes[:M] + nodes[2 * M :]
        return deficits + [others[j] for j in self._others_kept]

    def _formula_of(self, read: Callable[[Setting], Number]) -> BoundsFormula | None:
        try:
            return BoundsFormula([read(Setting(self._rule, T, self._advice, self._state.memory)).node])
        except FormulaError:  # It takes t as an integer. Any other mistake will show again in round 1.
            return None

    def _tabulated(self, read: Callable[[Setting], Number], t: Array) -> Array:
        values = [read(Setting(self.rule.traced, int(each))).node.rough for each in t]
        return np.array([float(ROUGH.enclose(value or ZERO.label)) for value in values])


def _added(node: Node, old: Node) -> Node:
    """The term that `node` adds to `old`, or else the node itself."""
    return ZERO if node is old else node.args[1] if node.op == "add" and node.args[0] is old else node
