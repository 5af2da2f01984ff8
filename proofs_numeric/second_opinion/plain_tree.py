"""What claims are given, with concrete numbers: one history, one step, one path, and the game of all paths.

Each round is the algorithm's own, called as it is written. Nothing is traced, simplified, merged or cut.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, reduce
from operator import add, mul
from typing import Any

from exp4_exact import Instance, Matrix, Number, Vector, indicator, maximum
from exp4_exact.formula.fold_values import folded
from exp4_exact.formula.number_or_vector import as_numbers, numbers_in, shaped_like
from exp4_exact.round import Rule
from exp4_exact.stages import Constants, Round, Step
from exp4_exact.state import State
from proofs_numeric.second_opinion.balls import Abstention, Ball, Balls, is_number, side_of


class NoDistribution(Abstention):
    """P is certainly not a distribution, so paths have no probabilities."""


class TooManyPaths(Abstention):
    def __init__(self, limit: int):
        super().__init__(f"it would have to walk more than {limit:,} paths")


class PlainTree:
    def __init__(self, rule: Rule, instance: Instance, balls: Balls, most_paths: int):
        self.rule, self.n, self.balls, self._most_paths = replace(rule), instance.n, balls, most_paths
        if "normalise" in rule.variant.departs:  # It gets its weights as promised, whatever has been proved of it.
            vars(self.rule)["ignores_scale"] = False
        self.is_incomplete = False
        self.rewards = tuple(map(self._vector, instance.rewards))
        distinct = {id(advice): advice for advice in instance.advice}
        matrices = {key: Matrix(map(self._vector, advice)) for key, advice in distinct.items()}
        self.advice = tuple(matrices[id(advice)] for advice in instance.advice)

    def value(self, number: Number) -> Ball:
        value: Ball = number.value_in(self.balls)
        return value

    def concrete(self, value: Any) -> Any:
        """What a user's function returned, with its constants in this arithmetic too."""
        value = as_numbers(value)
        return shaped_like(value, (Number(self.balls, self.value(entry)) for entry in numbers_in(value)))

    def history_after(self, steps: Sequence[PlainStep]) -> PlainHistory:
        if steps:
            return PlainHistory(self, len(steps) + 1, steps[-1].next_state)
        first = self.rule.first_state
        return PlainHistory(self, 1, first.with_numbers(map(self.concrete, first.numbers())))

    def walk(self) -> Iterator[tuple[tuple[PlainStep, ...], PlainHistory | PlainPath]]:
        """Every history and every path of positive probability, in path order, with the steps that lead to it.

        It leaves out what follows a probability that Arb cannot tell from 0, and says so in `is_incomplete`.
        """
        waiting: list[tuple[PlainStep, ...]] = [()]
        paths = 0
        while waiting:
            if len(steps := waiting.pop()) == self.n:
                if (paths := paths + 1) > self._most_paths:
                    raise TooManyPaths(self._most_paths)
                yield steps, PlainPath(self, steps)
                continue
            history = self.history_after(steps)
            history.require_distribution()
            yield steps, history
            sides = [side_of(history.chance_of(i)) for i in history.actions]
            self.is_incomplete |= None in sides
            waiting += [(*steps, history.step(i)) for i in reversed(history.actions) if sides[i] == 1]

    @cached_property
    def expert_rewards(self) -> Vector:
        total: Vector = reduce(add, (advice @ x for advice, x in zip(self.advice, self.rewards, strict=True)))
        return total

    def _vector(self, entries: Iterable[Fraction]) -> Vector:
        return Vector(Number(self.balls, entry) for entry in entries)


class _Supporting(Round):
    _tree: PlainTree
    _state: State

    @property
    def supported(self) -> tuple[int, ...]:
        return tuple(i for i in self.actions if self.is_possible(i))

    def is_possible(self, action: int) -> bool:
        if (side := side_of(self.chance_of(action))) is None:
            raise Abstention(f"Arb cannot tell a probability from 0 in round {int(self.t)}")
        return side == 1

    def chance_of(self, action: int) -> Ball:
        if (probability := self._tree.value(self.P[action])) is None or side_of(probability) == -1:
            raise NoDistribution(f"a probability is negative or undefined in round {int(self.t)}")
        return probability


class PlainHistory(_Supporting):
    def __init__(self, tree: PlainTree, t: int, state: State):
        vars(self).update(vars(tree.rule.distribution(state, tree.advice[t - 1], t)))
        self._tree, self._state, self.x = tree, state, tree.rewards[t - 1]
        self._steps: dict[int, PlainStep] = {}

    def step(self, action: int) -> PlainStep:
        if action not in self._steps:
            self._steps[action] = PlainStep(self.rule.update(self, action, self.x[action]))
            del vars(self._steps[action])["_steps"]  # The cycle would keep a walk's histories in memory.
        return self._steps[action]

    def require_distribution(self) -> None:
        excess = self._tree.value(self.P.sum() - 1)
        if is_number(excess) and side_of(excess):
            raise NoDistribution(f"the probabilities do not sum to 1 in round {int(self.t)}")

    def expect(self, quantity: Callable[[PlainStep], Any]) -> Any:
        steps = [self.step(i) for i in self.actions if side_of(self.chance_of(i)) != 0]
        return reduce(add, (r.propensity * self._tree.concrete(quantity(r)) for r in steps))

    def probability(self, event: Callable[[PlainStep], Any]) -> Any:
        return self.expect(lambda r: indicator(event(r)))


class PlainStep(Step, _Supporting):
    def expect(self, quantity: Callable[[PlainStep], Any]) -> Any:
        return PlainHistory(self._tree, int(self.t), self._state).expect(quantity)

    probability = PlainHistory.probability

    @cached_property
    def next_state(self) -> State:
        return self.rule.next_state(self)

    @cached_property
    def next_Q(self) -> Vector:
        t, advice = int(self.t), self._tree.advice
        return self.rule.weights(self.next_state, t + 1, advice[min(t, len(advice) - 1)])


class _PlainFacts(Constants):
    def __init__(self, tree: PlainTree):
        super().__init__(tree.rule)
        self._tree, self.rewards, self.advice = tree, tree.rewards, tree.advice

    @property
    def expert_rewards(self) -> Vector:
        return self._tree.expert_rewards

    @cached_property
    def eta(self) -> Number:
        return self._tree.history_after(()).eta

    @cached_property
    def gamma(self) -> Number:
        return self._tree.history_after(()).gamma


class PlainPath(_PlainFacts):
    def __init__(self, tree: PlainTree, steps: Sequence[PlainStep]):
        super().__init__(tree)
        self._steps = steps

    def sum(self, term: Callable[[PlainStep], Any]) -> Any:
        return reduce(add, (self._tree.concrete(term(r)) for r in self._steps))

    def fold(self, function: Callable[[Any, PlainStep], Any], first: Any) -> Any:
        return folded(self._fold_of_numbers, function, first)

    def _fold_of_numbers(self, function: Callable[[Any, PlainStep], Any], first: Number | Vector) -> Any:
        concrete = self._tree.concrete
        return reduce(lambda value, r: concrete(function(value, r)), self._steps, concrete(first))

    @property
    def final_Q(self) -> Vector:
        return self._steps[-1].next_Q

    @property
    def regret(self) -> Any:
        return maximum(self.expert_rewards) - self.sum(lambda r: r.X)


class PlainGame(_PlainFacts):
    def expect(self, quantity: Callable[[PlainPath], Any]) -> Any:
        paths = ((steps, path) for steps, path in self._tree.walk() if isinstance(path, PlainPath))
        terms = (path_probability(steps) * self._tree.concrete(quantity(path)) for steps, path in paths)
        total = sum(terms)
        if self._tree.is_incomplete:
            raise Abstention("Arb cannot tell some probabilities from 0")
        return total

    def probability(self, event: Callable[[PlainPath], Any]) -> Any:
        return self.expect(lambda path: indicator(event(path)))

    @cached_property
    def regret(self) -> Any:
        return self.expect(lambda path: path.regret)


def path_probability(steps: Sequence[PlainStep]) -> Number:
    return reduce(mul, (r.propensity for r in steps))
