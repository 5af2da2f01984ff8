"""What a claim about a path, or about the whole instance, gets to work with."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

from exp4_exact import FormulaError, Number, Vector, indicator, maximum
from exp4_exact.arithmetic.graph import ZERO
from exp4_exact.arithmetic.node import Node, ordered, variables
from exp4_exact.formula.fold_values import folded
from exp4_exact.formula.number_or_vector import as_numbers, have_one_shape, nodes_of, shaped_like, vector_of
from exp4_exact.stages import Constants
from exp4_exact.tracing.tracer import Argument, of_this_call
from exp4_exact.user_code import LocatedError
from proofs_numeric.claims.history_and_round import Play
from proofs_numeric.claims.path_variables import Fold, Folded, Given, Mean, Sum
from proofs_numeric.claims.rounds import Rounds

NESTED_SUM = (
    "a function of the round must depend on that round alone, not on another sum or an expectation; "
    "for a running value use path.fold"
)
NESTED_MEAN = (
    "an expectation, such as the game's regret, cannot stand inside another or in an event; "
    "write E[(S − E S)²] as E[S²] − (E S)², and in an event put a fraction that bounds the mean"
)


class NeedsConstantRate(LocatedError):
    """A claim speaks of the one η, or γ, of a run in which it changes from round to round."""


class Facts:
    """What is fixed before anything is drawn. `rewards[0]` and `advice[0]` are round 1's."""

    def __init__(self, rounds: Rounds):
        self._rounds, self._constants = rounds, Constants(rounds.rule)
        self.rewards, self.advice = rounds.rewards, rounds.advice
        self.n, self.k, self.M = self._constants.n, self._constants.k, self._constants.M
        self.actions, self.experts = self._constants.actions, self._constants.experts
        self.prior, self.share, self.discount = self._constants.prior, self._constants.share, self._constants.discount

    @property
    def delta(self) -> Number:
        return self._constants.delta

    @cached_property
    def eta(self) -> Number:
        return self._same_in_every_round("eta", is_schedule=self._rounds.rule.is_schedule)

    @cached_property
    def gamma(self) -> Number:
        return self._same_in_every_round("gamma", is_schedule=False)

    @property
    def expert_rewards(self) -> Vector:
        return self._rounds.expert_rewards

    if not TYPE_CHECKING:  # It would hide our own misspellings from the type checker.

        def __getattr__(self, name: str) -> NoReturn:
            names = ", ".join(each for each in dir(self) if not each.startswith("_"))
            raise AttributeError(f"the {type(self).__name__.lower()} has no {name!r}; it has {names}")

    def _same_in_every_round(self, name: str, *, is_schedule: bool) -> Number:
        values: list[Number] = [getattr(history, name) for history in self._rounds]
        varies = len(set(nodes_of(*values))) > 1 or not _has_only((Given,), nodes_of(values[0]))
        if is_schedule or varies:
            raise NeedsConstantRate(f"it is stated for a constant {name}, and this one changes with the round")
        return values[0]


class Path(Facts):
    """Any one action path."""

    def __init__(self, rounds: Rounds):
        super().__init__(rounds)
        self._of_one_round: set[Node] = set()

    def sum(self, term: Callable[[Play], Any]) -> Any:
        """Σ_t term(round t). The term is a number or a vector."""
        traced = self._rounds.tracer.traced(term, as_numbers)
        table = [[traced(step) for step in history.steps] for history in self._rounds]
        return self._total(table[0][0], self._as_nodes(table, table[0][0], "the term of a sum"))

    def fold(self, update: Callable[[Any, Play], Any], first: Any) -> Any:
        """Start from `first`, and in each round replace the value by update(value, round)."""
        return folded(self._fold_of_numbers, update, first)

    def _fold_of_numbers(self, update: Callable[[Any, Play], Any], start: Number | Vector) -> Any:
        traced = self._rounds.tracer.traced(update, as_numbers)
        if not _has_only((Given,), nodes_of(start)):
            raise FormulaError("a fold must start from a constant")
        carried = shaped_like(start, iter(vector_of(Fold.carried(len(nodes_of(start))))))
        table = [[traced(carried, step) for step in history.steps] for history in self._rounds]
        fold = Fold(nodes_of(start), self._as_nodes(table, start, "the value of a fold"))
        return self._at_end(start, [fold.after(self._rounds.n, index) for index in range(len(table[-1]))])

    @property
    def final_Q(self) -> Vector:
        """The weights after the last round."""
        last = self._rounds[self._rounds.n]
        final: Vector = self._at_end(last.Q, [nodes_of(step.next_Q) for step in last.steps])
        return final

    @property
    def regret(self) -> Number:
        """The random regret: the best expert's reward, less what this path earned."""
        regret: Number = maximum(self.expert_rewards) - self.sum(lambda r: r.X)
        return regret

    def _as_nodes(self, table: Sequence[Sequence[Any]], model: Number | Vector, subject: str) -> Any:
        if not all(have_one_shape(value, model) for row in table for value in row):
            raise FormulaError(f"{subject} must have the same number of entries in every round")
        nodes = tuple(tuple(map(nodes_of, row)) for row in table)
        known = self._of_one_round
        for node in ordered([node for row in nodes for each in row for node in each], known.__contains__):
            if isinstance(node.label, Sum | Mean | Folded | Argument):
                raise FormulaError(NESTED_SUM)
            known.add(node)
        return nodes

    def _at_end(self, model: Number | Vector, after_each_step: Sequence[Sequence[Node]]) -> Any:
        """A value of the last round, as a sum whose other terms are 0."""
        zeros = (ZERO,) * len(after_each_step[0])
        earlier = [[zeros] * len(history.steps) for history in self._rounds][:-1]
        return self._total(model, [*earlier, after_each_step])

    def _total(self, model: Number | Vector, table: Sequence[Sequence[Sequence[Node]]]) -> Any:
        """`table[t − 1][step]` has the entries of that step's term."""
        by_entry = zip(*(zip(*row, strict=True) for row in table), strict=True)
        return shaped_like(model, (of_this_call(Sum(terms).variable()) for terms in by_entry))


class Game(Facts):
    """The instance, with the algorithm playing it."""

    def __init__(self, rounds: Rounds):
        super().__init__(rounds)
        self._path = Path(rounds)

    def expect(self, quantity: Callable[[Path], Any]) -> Any:
        """E[quantity], over all paths. It is a function of the path, to a number or a vector."""
        return self._mean(self._rounds.tracer.traced(quantity, as_numbers)(self._path))

    def probability(self, event: Callable[[Path], Any]) -> Any:
        """P(event), over all paths. It is a function of the path, to a comparison."""
        return self._mean(self._rounds.tracer.traced(event, indicator)(self._path))

    @property
    def regret(self) -> Number:
        """R_n."""
        regret: Number = maximum(self.expert_rewards) - self.expect(lambda path: path.sum(lambda r: r.X))
        return regret

    def _mean(self, value: Number | Vector) -> Any:
        if not _has_only((Sum, Given), nodes_of(value)):
            raise FormulaError(NESTED_MEAN)
        return shaped_like(value, (of_this_call(Mean(node).variable()) for node in nodes_of(value)))


def _has_only(kinds: tuple[type, ...], nodes: Iterable[Node]) -> bool:
    return all(isinstance(node.label, kinds) for node in variables(*nodes))
