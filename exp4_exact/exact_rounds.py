"""The rule's rounds on exact numbers. Once a run proves long, its round is traced into straight-line code."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import NamedTuple, NoReturn

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.degrees import degrees
from exp4_exact.arithmetic.enclosure import Real, sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.graph import GRAPH, all_substituted, variable
from exp4_exact.arithmetic.node import Node
from exp4_exact.arithmetic.program import Program
from exp4_exact.errors import FormulaError, InputError
from exp4_exact.formula.distributions import StochasticMatrix
from exp4_exact.formula.number import Number, Placeholder
from exp4_exact.formula.number_or_vector import nodes_of, vector_of
from exp4_exact.formula.vector import Matrix, Vector
from exp4_exact.reading.rows import Advice
from exp4_exact.round import Rule
from exp4_exact.stages import Round, not_positive
from exp4_exact.state import State

Reals = tuple[Real, ...]

ROUNDS_PER_ACTION = 10  # Tracing the round for one action costs about as much as it saves in so many.
MOST_TRACED = 20_000  # k × k × M, which is about the size of the traces.


class AfterReward(NamedTuple):
    X_hat: Reals
    X_tilde: Reals
    state: Reals


class BeforeDraw(NamedTuple):
    """`finish` takes the action and its reward."""

    Q: Reals
    P: Reals
    finish: Callable[[int, Fraction], AfterReward]


class ExactRounds:
    """At one precision. A state is its numbers, in the order of `State.numbers`."""

    def __init__(self, rule: Rule, exact: Exact):
        self.rule, self.exact = rule, exact
        self.first_state = self._values(rule.first_state.numbers())

    def weights(self, state: Reals, advice: Advice, t: int) -> Reals:
        return self._values(self.rule.weights(self._state(state), t, self._matrix(advice)))

    def before_draw(self, state: Reals, advice: Advice, t: int) -> BeforeDraw:
        # Where the experts agree on an action its probability is exact, which a trace for any advice cannot know.
        may_trace = t > ROUNDS_PER_ACTION * self.rule.k and not any(map(_are_equal, zip(*advice, strict=True)))
        if may_trace and self._traced and (found := self._traced.before_draw(state, advice, t)):
            return found
        r = self.rule.distribution(self._state(state), self._matrix(advice), t)
        if not sign_of(r.eta.value_in(self.exact)) & signs.POSITIVE:
            raise not_positive(r)

        def finish(action: int, X: Fraction) -> AfterReward:
            return AfterReward(*map(self._values, _rest_of_round(self.rule, r, action, Number(self.exact, X))))

        return BeforeDraw(self._values(r.Q), self._values(r.P), finish)

    @cached_property
    def _traced(self) -> _TracedRound | None:
        """None if it would be too large, or if a part of the rule needs a number's value, as `int(r.t)` does."""
        try:
            return _TracedRound(self.rule, self.exact) if self.rule.k**2 * self.rule.M <= MOST_TRACED else None
        except InputError:
            return None

    def _state(self, state: Reals) -> State:
        return self.rule.first_state.with_numbers(Number(self.exact, value) for value in state)

    def _matrix(self, advice: Advice) -> Matrix:
        return StochasticMatrix([Number(self.exact, entry) for entry in row] for row in advice)

    def _values(self, numbers: Iterable[Number]) -> Reals:
        return tuple([each.value_in(self.exact) for each in numbers])


@dataclass(frozen=True)
class _AnyValue(Placeholder):
    name: str
    index: int

    def rational(self, node: Node) -> NoReturn:
        raise FormulaError("the value differs from round to round")


class _AnyAdvice(StochasticMatrix):
    def __matmul__(self, other: Vector) -> Vector:
        """The product asks which entries are constant. That is no question about a round, so plain variables answer."""
        plain = [
            node if node.is_constant else variable(("entry", i), node.sign) for i, node in enumerate(nodes_of(other))
        ]
        product = nodes_of(super().__matmul__(vector_of(plain)))
        return vector_of(all_substituted(product, dict(zip(plain, nodes_of(other), strict=True))))


class _TracedRound:
    """One program up to the draw, and one for the rest of the round under each action."""

    def __init__(self, rule: Rule, exact: Exact):
        self._k, self._M = k, M = rule.k, rule.M
        numbers, entries = _unknowns("state", len(rule.first_state.numbers())), _unknowns("advice", M * k)
        Q, P, (t, X) = _unknowns("Q", M), _unknowns("P", k), _unknowns("t and X", 2)
        state, time = rule.first_state.with_numbers(vector_of(numbers)), Number(GRAPH, t)
        advice = _AnyAdvice(vector_of(entries[m * k : (m + 1) * k]) for m in range(M))
        r = rule.distribution(state, advice, time, Q=vector_of(Q))
        weights = nodes_of(rule.weights(state, time, advice))
        chances = all_substituted(nodes_of(r.P), dict(zip(Q, weights, strict=True)))
        inputs, r.P = [*numbers, *entries, t], vector_of(P)
        self._before = Program(inputs, [r.eta.node, *weights, *chances], exact)
        self._after = []
        for action in range(k):
            X_hat, X_tilde, following = map(nodes_of, _rest_of_round(rule, r, action, Number(GRAPH, X)))
            outputs = [*X_hat, *X_tilde, *_from_stored_weights(rule, following, Q, numbers)]
            self._after.append(Program([*inputs, r.eta.node, *Q, *P, X], outputs, exact))

    def before_draw(self, state: Reals, advice: Advice, t: int) -> BeforeDraw | None:
        """None if η is not positive."""
        k, M, inputs = self._k, self._M, [*state, *chain.from_iterable(advice), Fraction(t)]
        eta, *others = self._before(inputs)

        def finish(action: int, X: Fraction) -> AfterReward:
            values = tuple(self._after[action]([*inputs, eta, *others, X]))
            return AfterReward(values[:k], values[k : k + M], values[k + M :])

        return BeforeDraw(tuple(others[:M]), tuple(others[M:]), finish) if sign_of(eta) & signs.POSITIVE else None


def _rest_of_round(rule: Rule, r: Round, action: int, X: Number) -> tuple[Vector, Vector, Vector]:
    step = rule.update(r, action, X)
    return step.X_hat, step.X_tilde, Vector(rule.next_state(step).numbers())


def _from_stored_weights(rule: Rule, following: Sequence[Node], Q: list[Node], state: list[Node]) -> Sequence[Node]:
    """The next state. If its weights scale with Q, they are taken from the stored ones, of which Q is a multiple.

    That changes them only by a common factor. Dividing by their sum would double their width in every round.
    """
    if not rule.stores_weights or "normalise" in rule.variant.departs:
        return following
    place = slice(rule.M, 2 * rule.M)
    found = degrees(following[place], set(Q))
    if any(found.get(weight) != 1 for weight in following[place]):
        return following
    scaled = all_substituted(following[place], dict(zip(Q, state[place], strict=True)))
    return [*following[: place.start], *scaled, *following[place.stop :]]


def _unknowns(name: str, count: int) -> list[Node]:
    return [variable(_AnyValue(name, index), signs.ANYTHING) for index in range(count)]


def _are_equal(entries: Sequence[Fraction]) -> bool:
    return all(entry == entries[0] for entry in entries[1:])
