"""Claims: functions that return relations between exact numbers.

The first argument is what the claim is about. Each further one ranges over all experts, if it is
named m, j or expert, or over all actions, if it is named i, a or action. A claim may return one
relation, a list of them, or a dict that names them.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import Any, Literal, Protocol, overload

from exp4_exact import FormulaError, Number, indicator, number
from exp4_exact.formula.condition import Condition, Known, Relation
from exp4_exact.formula.vector import Conditions
from exp4_exact.round import Rule
from exp4_exact.user_code import LocatedError, blamed_on_user, place_of
from proofs_numeric.claims.path_and_game import Game, Path
from proofs_numeric.claims.rounds import Rounds

Scope = Literal["history", "step", "path", "instance"]

EXPERT_NAMES, ACTION_NAMES = ("m", "j", "expert"), ("i", "a", "action")


class NothingClaimed(LocatedError):
    """A claim returns no comparison on an instance."""


@dataclass(frozen=True, eq=False, slots=True)
class Statement:
    """One relation of a claim: the `ordinal`-th that its function returns for these `indices`.

    A history's has its round `t`, and a step's its `action` too.
    """

    relation: Relation
    indices: Mapping[str, int]
    ordinal: int
    part: str | None
    t: int | None = None
    action: int | None = None
    is_tie: bool = False  # Its two sides have been proved equal.


@dataclass(frozen=True, eq=False)
class Claim:
    """Made by the decorators below. With `slack` off, only the verdict is sought."""

    function: Callable[..., Any]
    scope: Scope
    name: str
    slack: bool = True

    @property
    def summary(self) -> str:
        """The first paragraph of the function's docstring."""
        return " ".join((inspect.getdoc(self.function) or "").split("\n\n")[0].split())

    def __call__(self, *arguments: Any) -> Any:
        """Lets one claim build on another."""
        return self.function(*arguments)

    def statements(self, rounds: Rounds, skipped: Collection[int] = ()) -> Iterator[Statement]:
        """In the order of the rounds, without those whose ordinals are `skipped`."""
        is_empty, place = True, place_of(self.function)
        with blamed_on_user(place):
            traced, names = rounds.tracer.traced(self.function, partial(_as_sides, skipped)), self.index_names
        for subject, t, action in self._subjects(rounds):
            for values in product(*self.ranges(rounds.rule)):
                with blamed_on_user(place):
                    indices, found = dict(zip(names, values, strict=True)), traced(subject, *values)
                for (ordinal, part, kind), (lhs, rhs) in found.items():
                    is_empty = False
                    yield Statement(Relation(lhs, kind, rhs), indices, ordinal, part, t, action)
        if is_empty:
            raise NothingClaimed(f"{place}: {self.name} has no comparison in it on this instance")

    def ranges(self, rule: Rule) -> list[range]:
        """What each further argument ranges over."""
        return [range(rule.M if name in EXPERT_NAMES else rule.k) for name in self.index_names]

    def _subjects(self, rounds: Rounds) -> Iterator[tuple[Any, int | None, int | None]]:
        if self.scope in ("path", "instance"):
            yield Path(rounds) if self.scope == "path" else Game(rounds), None, None
        elif self.scope == "history":
            yield from ((history, t, None) for t, history in enumerate(rounds, 1))
        else:
            yield from ((step, t, step.A) for t, history in enumerate(rounds, 1) for step in history.steps)

    @cached_property
    def index_names(self) -> list[str]:
        parameters = list(inspect.signature(self.function).parameters.values())[1:]
        names = [parameter.name for parameter in parameters if parameter.default is parameter.empty]
        if unknown := [name for name in names if name not in EXPERT_NAMES + ACTION_NAMES]:
            raise FormulaError(
                f"what does {unknown[0]!r} range over? Name it m, j or expert for every expert, "
                "or i, a or action for every action"
            )
        return names


class Decorator(Protocol):
    @overload
    def __call__(self, function: Callable[..., Any], *, name: str | None = None, slack: bool = True) -> Claim: ...
    @overload
    def __call__(self, *, name: str | None = None, slack: bool = True) -> Callable[[Callable[..., Any]], Claim]: ...


def _decorator(scope: Scope) -> Decorator:
    def decorate(function: Callable[..., Any] | None = None, *, name: str | None = None, slack: bool = True) -> Any:
        if function is None:
            return partial(decorate, name=name, slack=slack)
        if not callable(function):
            raise FormulaError(f"@{scope}_claim goes on a function; to name the claim, write @{scope}_claim(name=…)")
        return Claim(function, scope, name or getattr(function, "__name__", "claim"), slack)

    return decorate


history_claim = _decorator("history")
"""For every history: the function gets a `History`, and may take conditional expectations."""
step_claim = _decorator("step")
"""For every history and every supported action: the function gets the `Play`, which is the round after the draw."""
path_claim = _decorator("path")
"""For every path: the function gets a `Path`, and may sum over rounds."""
instance_claim = _decorator("instance")
"""For the instance: the function gets a `Game`, with the regret and other expectations."""


def relations_in(returned: Any, part: str | None = None) -> Iterator[tuple[str | None, Relation]]:
    """What a claim's function returned, as a flat list with the name of each part."""
    if isinstance(returned, Relation):
        yield part, returned
    elif isinstance(returned, Condition) and not isinstance(returned, Known):
        yield part, Relation(indicator(returned), ">=", number(1))
    elif isinstance(returned, Conditions) and len(returned) > 1:
        for index, each in enumerate(returned):
            yield from relations_in(each, f"{part}, entry {index}" if part else f"entry {index}")
    elif isinstance(returned, Mapping):
        for name, value in returned.items():
            yield from relations_in(value, str(name))
    elif isinstance(returned, Iterable) and not isinstance(returned, str):
        for value in returned:
            yield from relations_in(value, part)
    else:
        found = "nothing" if returned is None else f"a {type(returned).__name__}"
        raise FormulaError(f"a claim must return a comparison of exact numbers, such as lhs <= rhs, and gave {found}")


def _as_sides(skipped: Collection[int], returned: Any) -> dict[tuple[int, str | None, str], list[Number]]:
    numbered = enumerate(relations_in(returned))
    return {
        (ordinal, part, each.kind): [each.lhs, each.rhs] for ordinal, (part, each) in numbered if ordinal not in skipped
    }
